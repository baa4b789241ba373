"""The header and the rows of a table that people keep by hand, as text or in a workbook."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from realgap import extras, files
from realgap.errors import InputError, at
from realgap.logs.readers import limits, text
from realgap.logs.readers.formats import cause, format_of
from realgap.logs.readers.layout import Row, trimmed

MOST_BYTES = 20 << 20
MOST_ROWS = 20_000
MOST_COLUMNS = 100
MOST_CHARACTERS = 10_000  # in a cell
_HEAD = 50  # rows, among which the header must be
_SEPARATORS = (",", ";", "\t", "|", None)
_SHEET_NUMBER = re.compile(r"(-?\d+\.\d+)e0")
_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

Score = tuple[bool, bool, int, int]
"""Of a row as the header: whether the right cells follow, that it is no title, roles, width."""
Headers = Callable[[list[Row]], Iterator[tuple[Score, Row]]]
"""Yields each of a table's first rows that may be its header."""


@dataclass(frozen=True)
class Sheet:
    row_word: str  # "line", or 'sheet "Monday", row'
    headings: list[str]
    rows: list[Row]  # below the header

    def place(self, row: Row) -> str:
        return f"{self.row_word} {row.line}"

    def filled(self, row: Row) -> list[str]:
        """A row's cells, with empty ones up to the header's width."""
        return row.cells + [""] * (len(self.headings) - len(row.cells))

    def fitted(self, row: Row, notes: int | None) -> Row:
        """A row as wide as the header. In text, only `notes` in the last column may run over."""
        cells, width = self.filled(row), len(self.headings)
        if len(cells) > width and self.row_word == "line":
            if notes != width - 1:
                raise InputError(
                    f"{self.place(row)} has {len(cells)} cells, and the header {width}. Put a cell "
                    "that holds the separator in quotes, or give the last column a heading."
                )
            cells = [*cells[: width - 1], ", ".join(filter(None, cells[width - 1 :]))]
        return Row(row.line, cells)


def columns_of(roles: Mapping[str, str], names: Sequence[str]) -> dict[str, list[int]]:
    """The columns whose names match each role's pattern, for the roles that have any."""
    found = {r: [i for i, n in enumerate(names) if re.fullmatch(p, n)] for r, p in roles.items()}
    return {role: columns for role, columns in found.items() if columns}


def one_line(text: str) -> str:
    """A user's text without the characters that would steer a terminal."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def headings_of(path: Path, headers: Headers) -> list[str]:
    """Those of a table with such a header; none for any other file. It reads little."""
    with at(path):
        kind = "" if path.is_dir() else format_of(path).name
        if kind == "xlsx":
            return next((s.headings for s in _workbook(path, headers, whole=False)), [])
    if kind != "text":
        return []
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        found = _separated(file.read(1 << 16).split("\n"), headers)
    return found[1].cells if found else []


def read_sheets(path: Path, headers: Headers) -> list[Sheet]:
    with at(path):
        if format_of(path).name == "xlsx":
            return _workbook(path, headers, whole=True)
    lines = files.read_text(path, MOST_BYTES).split("\n")
    if not (found := _separated(lines, headers)):
        return []
    with at(path):
        if any(len(line) > 10 * MOST_CHARACTERS for line in lines):
            raise InputError(f"a line is past the limit of {10 * MOST_CHARACTERS:,} characters.")
        rows = (
            row._replace(comment=False) if re.match(r"\s*#\d", lines[row.line - 1]) else row
            for row in text._rows(lines, 1, found[0])  # "#3" numbers a row, and is no remark
        )
        return [_sheet("line", found[1], rows)]


def _separated(lines: list[str], headers: Headers) -> tuple[str | None, Row] | None:
    """The separator that shows the best header. A log's is told by numbers, which these lack."""
    head = [line[:MOST_CHARACTERS] for line in lines[: 4 * _HEAD]]
    scored = [
        (score, separator, row)
        for separator in _SEPARATORS
        for score, row in headers(list(islice(text._rows(head, 1, separator), _HEAD)))
        if separator or score[0]  # split at spaces, any sentence about results would be a header
    ]
    best = max(scored, key=lambda one: (one[0][:3], one[1] is not None, one[0]), default=None)
    return best[1:] if best else None


def _sheet(row_word: str, header: Row, rows: Iterator[Row]) -> Sheet:
    body = list(islice((row for row in rows if row.line > header.line), MOST_ROWS + 1))
    if len(body) > MOST_ROWS:
        raise InputError(f"it is past the limit of {MOST_ROWS:,} rows. Split the table.")
    for row in (header, *body):
        if len(trimmed(row.cells)) > MOST_COLUMNS or max(map(len, row.cells)) > MOST_CHARACTERS:
            raise InputError(
                f"{row_word} {row.line} is past the limit of {MOST_COLUMNS} columns, or of "
                f"{MOST_CHARACTERS:,} characters in a cell."
            )
    headings, *cells = (trimmed([one_line(c) for c in row.cells]) for row in (header, *body))
    kept = [row._replace(cells=own) for row, own in zip(body, cells, strict=True)]
    return Sheet(row_word, headings, [row for row in kept if row.cells not in ([], headings)])


def _workbook(path: Path, headers: Headers, whole: bool) -> list[Sheet]:
    """Every visible sheet that has such a header."""
    with extras.importing("reading xlsx"):
        import openpyxl

        from realgap.logs.readers import xlsx
    found = []
    try:
        limits.hold_archive(path, 5 * MOST_BYTES if whole else limits.DOCUMENT_BYTES)
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            for sheet in (one for one in book.worksheets if one.sheet_state == "visible"):
                head = list(islice(xlsx._rows(sheet), _HEAD))
                if best := max(headers(head), key=lambda one: one[0], default=None):
                    rows = map(_as_shown, xlsx._rows(sheet) if whole else ())
                    word = f'sheet "{one_line(sheet.title)}", row'
                    found.append((best[0][0], _sheet(word, best[1], rows)))
    except InputError:
        raise
    except Exception as error:  # on a damaged file, openpyxl raises nearly every kind
        raise InputError(
            f"it cannot be read as xlsx; it may be damaged ({cause(error)})."
        ) from None
    return [sheet for filled, sheet in found if filled] or [sheet for _, sheet in found]


def _as_shown(row: Row) -> Row:
    shown = [found[1] if (found := _SHEET_NUMBER.fullmatch(c)) else c for c in row.cells]
    return row._replace(cells=shown)
