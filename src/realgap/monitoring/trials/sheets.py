"""Finding the header of a table of attempts."""

from collections.abc import Iterator
from pathlib import Path

from realgap.logs.readers import sheets
from realgap.logs.readers.layout import Row, trimmed
from realgap.logs.readers.sheets import MOST_COLUMNS, Score, Sheet, one_line
from realgap.monitoring.trials import words


def headings_of(path: Path) -> list[str]:
    """Those of a table with a column of outcomes; none for any other file. It reads little."""
    return sheets.headings_of(path, _headers)


def read_sheets(path: Path) -> list[Sheet]:
    return sheets.read_sheets(path, _headers)


def _headers(rows: list[Row]) -> Iterator[tuple[Score, Row]]:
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
