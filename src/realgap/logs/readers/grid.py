"""Rows of text cells, from a text file or a sheet, as a table."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.logs.readers import limits
from realgap.logs.readers.cells import TEXT, decimal_mark
from realgap.logs.readers.headers import split_unit
from realgap.logs.readers.layout import Layout, Row, find_layout, trimmed
from realgap.logs.readers.table import Contents, Field, Request, Table, several

HEAD = 400  # rows that are looked at to find the layout
_BATCH = 512


def read_grid(
    rows: Iterator[Row],
    request: Request,
    contents: Contents,
    *,
    row_word: str = "line",
    spaced: bool = False,
    ragged: bool = False,
    decimal: str | None = None,
) -> Table:
    """`rows` are not blank. `decimal` is the mark to assume where the numbers do not show it.

    Rows are `ragged` if they leave out the empty cells at their end, as a sheet's do.
    """
    head = list(islice(rows, HEAD))
    limits.hold(max((len(row.cells) for row in head), default=0), limits.COLUMNS, "columns")
    if ragged:
        width = max((len(row.cells) for row in head), default=0)
        head = [row._replace(cells=row.cells + [""] * (width - len(row.cells))) for row in head]
    layout = find_layout(head, spaced=spaced)
    if ragged:
        layout = replace(layout, width=width, least=1)
    contents.constants |= layout.constants
    fields = _fields(layout)
    needed = [i for i, f in enumerate(fields) if i < 2 or request.needs(f.name, f.unit)]
    batches: dict[int, list[Array]] = {i: [] for i in needed}
    lines = []
    body = _whole_rows(chain(head[layout.start :], rows), layout, contents, row_word)
    while batch := list(islice(body, _BATCH)):
        lines.append(np.array([row.line for row in batch]))
        limits.hold(len(lines) * _BATCH * len(needed), limits.VALUES, "values")
        for i in needed:
            batches[i].append(np.array([row.cells[i] for row in batch], TEXT))
    if not lines:
        raise InputError(" ".join(["it has no whole rows of numbers.", *contents.warnings]))
    for i in needed:
        field = fields[i]
        fields[i] = Field(field.name, np.concatenate(batches.pop(i)), field.unit, field.aliases)
    sample = head[layout.start :: max(1, len(head) * layout.width // 2000)]
    decimal = decimal_mark(c for row in sample if not row.comment for c in row.cells) or decimal
    numbers = np.concatenate(lines)
    return Table(fields, len(numbers), None, numbers, row_word, decimal, layout.headings is None)


def _fields(layout: Layout) -> list[Field]:
    headings = [" ".join(heading.split()) for heading in layout.headings or []]
    fields = []
    for i in range(layout.width):
        heading = headings[i] if i < len(headings) and headings[i] else f"column{i + 1}"
        name, unit = split_unit(heading)
        if unit is None and i < len(layout.units):
            unit = layout.units[i]
        unit = unit if unit not in ("", "-") else None
        fields.append(Field(name, None, unit, (heading,) if heading != name else ()))
    return fields


def _whole_rows(
    rows: Iterator[Row], layout: Layout, contents: Contents, row_word: str
) -> Iterator[Row]:
    """The rows of data. One with too few or too many cells cannot be matched to the names."""
    width, headings = layout.width, layout.headings
    broken: list[Row] = []
    count, repeats = 0, []
    for row in rows:
        cells = row.cells
        if row.comment:
            continue
        if headings and cells[0] == headings[0] and trimmed(cells) == headings:
            repeats.append(row.line)
        elif len(cells) == width:
            yield row
        elif len(cells) >= layout.least and len(trimmed(cells)) <= width:
            yield Row(row.line, cells + [""] * (width - len(cells)))
        else:
            broken = broken or [row]
            count += 1
    if repeats:
        contents.warnings.append(
            f"The header comes again at {row_word} {repeats[0]}: this may be several logs in one."
        )
    if broken:
        contents.warnings.append(
            f"Left out {several(count, row_word)} with the wrong number of cells: "
            f"{row_word} {broken[0].line} has {len(broken[0].cells)} and not {width}."
        )
