"""Finding the header and the rows of a table of attempts, in a text file or a workbook."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from realgap import extras, files
from realgap.errors import InputError, at
from realgap.logs.readers import limits, text
from realgap.logs.readers.formats import cause, format_of
from realgap.logs.readers.layout import Row, trimmed
from realgap.monitoring.trials import words
from realgap.monitoring.trials.attempts import one_line

MOST_BYTES = 20 << 20
MOST_ROWS = 20_000
MOST_COLUMNS = 100
MOST_CHARACTERS = 10_000  # in a cell
_HEAD = 50  # rows, among which the header must be
_SEPARATORS = (",", ";", "\t", "|", None)
_SHEET_NUMBER = re.compile(r"(-?\d+\.\d+)e0")


@dataclass(frozen=True)
class Sheet:
    row_word: str  # "line", or 'sheet "Monday", row'
    headings: list[str]
    rows: list[Row]  # below the header


def headings_of(path: Path) -> list[str]:
    """Those of a table with a column of outcomes; none for any other file. It reads little."""
    with at(path):
        kind = "" if path.is_dir() else format_of(path).name
        if kind == "xlsx":
            return next((s.headings for s in _workbook(path, whole=False)), [])
    if kind != "text":
        return []
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        found = _separated(file.read(1 << 16).split("\n"))
    return found[1].cells if found else []


def read_sheets(path: Path) -> list[Sheet]:
    if format_of(path).name == "xlsx":
        with at(path):
            return _workbook(path, whole=True)
    lines = files.read_text(path, MOST_BYTES).split("\n")
    if not (found := _separated(lines)):
        return []
    with at(path):
        if any(len(line) > 10 * MOST_CHARACTERS for line in lines):
            raise InputError(f"a line is past the limit of {10 * MOST_CHARACTERS:,} characters.")
        rows = (
            row._replace(comment=False) if re.match(r"\s*#\d", lines[row.line - 1]) else row
            for row in text._rows(lines, 1, found[0])  # "#3" numbers a row, and is no remark
        )
        return [_sheet("line", found[1], rows)]


def _separated(lines: list[str]) -> tuple[str | None, Row] | None:
    """The separator that shows the best header. A log's is told by numbers, which these lack."""
    head = [line[:MOST_CHARACTERS] for line in lines[: 4 * _HEAD]]
    scored = [
        (score, separator, row)
        for separator in _SEPARATORS
        for score, row in _headers(list(islice(text._rows(head, 1, separator), _HEAD)))
        if separator or score[0]  # split at spaces, any sentence about results would be a header
    ]
    best = max(scored, key=lambda one: (one[0][:3], one[1] is not None, one[0]), default=None)
    return best[1:] if best else None


def _headers(rows: list[Row]) -> Iterator[tuple[tuple[bool, bool, int, int], Row]]:
    """Each row that may be the header, and its score: outcomes below, no title, roles, width."""
    for index, row in enumerate(rows):
        found = words.roles(row.cells[:MOST_COLUMNS])
        if (column := words.outcome_column(found)) is None:
            continue
        below = [one_line(r.cells[column]) for r in rows[index + 1 :] if column < len(r.cells)]
        follows = any(words.outcome(cell)[0] is not None for cell in below)
        is_header = len(found) > 1 or not _is_title(rows[index:], below)
        yield (follows, is_header, len(found), len(trimmed(row.cells))), row
        if follows and is_header:
            return  # further down, "success" is an outcome and no heading


def _is_title(rows: list[Row], below: list[str]) -> bool:
    """Whether the first row, such as "Results", stands above the true header."""
    if any(len(trimmed(row.cells)) > len(trimmed(rows[0].cells)) for row in rows[1:3]):
        return True
    if len(below) < 2 or words.outcome_column(words.roles(below[:1])) is None:
        return False
    answers = all(words.answer(cell) is not None for cell in below[1:] if cell)
    return answers or words.outcome(below[0])[0] is None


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


def _workbook(path: Path, whole: bool) -> list[Sheet]:
    """Every visible sheet that has a column of outcomes."""
    try:
        import openpyxl

        from realgap.logs.readers import xlsx
    except ModuleNotFoundError:
        raise InputError(f"reading xlsx needs openpyxl. Run {extras.line('logs')}.") from None
    found = []
    try:
        limits.hold_archive(path, 5 * MOST_BYTES if whole else limits.DOCUMENT_BYTES)
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            for sheet in (one for one in book.worksheets if one.sheet_state == "visible"):
                head = list(islice(xlsx._rows(sheet), _HEAD))
                if best := max(_headers(head), key=lambda one: one[0], default=None):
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
