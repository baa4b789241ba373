"""Excel workbooks. A formula gives the value that was saved with it, and is never evaluated."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any

import openpyxl

from realgap.errors import InputError
from realgap.logs.readers import limits
from realgap.logs.readers.cells import is_word
from realgap.logs.readers.grid import read_grid
from realgap.logs.readers.layout import Row, settings, trimmed
from realgap.logs.readers.table import Contents, Request, Table

_MOST_ROWS = 2**20
_SHORT_SHEET = 200


def read(path: Path, request: Request) -> Contents:
    limits.hold_archive(path, limits.DOCUMENT_BYTES)
    contents = Contents()
    tables: dict[str, Table] = {}
    failures = []
    with path.open("rb") as file:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        for sheet in book.worksheets:
            rows = _rows(sheet)
            head = list(islice(rows, _SHORT_SHEET))
            if sheet.sheet_state != "visible":
                contents.notes.append(f'The hidden sheet "{sheet.title}" is not read.')
            elif len(book.worksheets) > 1 and _is_settings(head):
                contents.constants |= settings(head)
            else:
                try:
                    table = read_grid(
                        chain(head, rows), request, contents, row_word="row", ragged=True
                    )
                    tables[sheet.title] = table
                except limits.LimitError:
                    raise
                except InputError as error:
                    failures.append(f'sheet "{sheet.title}": {error}')
    if not tables:
        raise InputError(failures[0] if failures else "no sheet has rows of numbers.")
    contents.notes += [f"Left out {failure}" for failure in failures]
    if len({tuple(field.name for field in table.fields) for table in tables.values()}) == 1:
        contents.episodes = [[table] for table in tables.values()]
    else:
        contents.episodes = [[_prefixed(table, title) for title, table in tables.items()]]
    return contents


def _is_settings(rows: list[Row]) -> bool:
    """Whether a sheet is notes or settings: each row starts with a word."""
    return len(rows) < _SHORT_SHEET and all(
        is_word(next(cell for cell in row.cells if cell.strip())) and len(trimmed(row.cells)) <= 4
        for row in rows
    )


def _prefixed(table: Table, title: str) -> Table:
    fields = [
        replace(field, name=f"{title}/{field.name}", aliases=(field.name, *field.aliases))
        for field in table.fields
    ]
    return replace(table, fields=fields)


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Writers often state them wrongly.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        limits.hold(number, _MOST_ROWS, "rows in a sheet")
        cells = trimmed([_text(value) for value in values]) if values else []
        if cells:
            yield Row(number, cells, cells[0].startswith("# "))


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        # The exponent shows that the point is a decimal point, whatever the cells of text use.
        return repr(value) if "e" in repr(value) else f"{value!r}e0"
    if isinstance(value, datetime | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return f"{value.total_seconds()!r} s"
    return str(value)
