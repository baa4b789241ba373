"""Where the names, the units and the data are, in the first rows of a grid of cells."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from realgap.errors import InputError
from realgap.logs.readers.cells import MISSING, is_figure, is_stamp, is_value, is_word
from realgap.logs.readers.headers import is_unit, split_unit

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_SETTING = re.compile(
    rf"(?:^|[,;\t ])([^\W\d][\w .()\[\]/]{{0,60}}?)\s*[=:][\s,;]*({_NUMBER})"
    r"(?:[ ]?([^\s\d,;=:.-][^\s,;=:]*))?(?=$|[;\s]|,(?!\d))(?!\s*[=:])"
)
_SAMPLE = 40


class Row(NamedTuple):
    line: int
    cells: list[str]
    comment: bool = False


@dataclass(frozen=True)
class Layout:
    headings: list[str] | None
    units: list[str]
    start: int  # the index of the first row of data
    width: int
    least: int  # a row with fewer cells is broken
    constants: dict[str, float]


def trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def find_layout(rows: list[Row], *, spaced: bool = False) -> Layout:
    """`rows` are not blank. Where cells are `spaced`, none can be empty, so counts must agree."""
    valued = [r.cells for r in rows if not r.comment and any(map(is_figure, r.cells))]
    if not valued:
        raise InputError("it has no rows of numbers.")
    body = valued[len(valued) // 2 :][-_SAMPLE:]
    widths = Counter(map(len, body))
    usual = max(widths, key=lambda width: (widths[width], width))
    numeric = [
        i
        for i in range(usual)
        if sum(is_word(cells[i]) for cells in body if i < len(cells)) * 2
        < sum(bool(cells[i].strip()) for cells in body if i < len(cells))
    ]
    filled = max(len(trimmed(cells)) for cells in body if len(cells) == usual)
    fewest = min(sum(map(is_value, cells)) for cells in body)

    def is_data(row: Row) -> bool:
        return (
            not row.comment
            and sum(map(is_value, row.cells)) >= min(fewest, 2)
            and not any(is_word(row.cells[i]) for i in numeric if i < len(row.cells))
        )

    def is_heading(row: Row) -> bool:
        cells = trimmed(row.cells)
        if len(cells) < filled or ((spaced or row.comment) and len(cells) > usual):
            return False
        if row.comment and _SETTING.search(" ".join(cells)):
            return False
        if not any(re.search(r"\w", cell) for cell in cells):  # a rule of dashes
            return False
        named = sum(is_word(cells[i]) for i in numeric if i < len(cells))
        if named and (_counts_up(cells[1:]) or not any(map(is_figure, cells))):
            return True
        return 2 * named > len(numeric)

    first = next(
        (
            i
            for i, row in enumerate(rows)
            if is_data(row) and not (i + 1 < len(rows) and i < 20 and _opens(rows, i, is_heading))
        ),
        None,
    )
    if first is None:
        first = next(i for i, row in enumerate(rows) if row.cells is body[0])
    if _counts_up(rows[first].cells, least=3) and not any(map(_whole, body)) and first == 0:
        return Layout(rows[0].cells, [], 1, usual, usual, {})

    above = [i for i in range(first) if is_heading(rows[i])]
    plain = [i for i in above if not rows[i].comment] or above
    header = plain[-1] if plain else None
    if header is not None and header - 1 in above and _is_units(rows[header].cells):
        header -= 1
    if header is None:
        while first and _is_spoiled_data(rows[first - 1], usual):
            first -= 1
        headings = _uneven_headings(rows[:first], body[0], filled, spaced)
        start = end = first
        units: list[str] = []
    else:
        headings, end, start, units = trimmed(rows[header].cells), header, header + 1, []
        if start < first and _is_units(rows[start].cells):
            units = [cell.strip().strip("[]()") for cell in rows[start].cells]
            start += 1
        while start < first and not any(map(is_value, rows[start].cells)):
            start += 1
    common = [width for width, count in widths.items() if count > max(1, len(body) / 10)]
    width = max(len(headings or ()), filled if headings else usual)
    # A row may leave out the remarks at its end, or whatever many other rows leave out.
    least = usual if spaced else min([usual, *common, max(numeric, default=usual) + 1])
    remarks = rows[:end] + [row for row in rows[end:first] if row.comment]
    return Layout(headings, units, start, width, min(least, width), settings(remarks))


def _is_spoiled_data(row: Row, width: int) -> bool:
    figures = sum(map(is_figure, row.cells))
    return not row.comment and len(row.cells) == width and 2 * figures > width


def _opens(rows: list[Row], index: int, is_heading: Callable[[Row], bool]) -> bool:
    """Whether a row of values, such as a date, is part of a title above the real header."""
    if any(is_heading(row) and not row.comment for row in rows[:index]):
        return False
    width = len(trimmed(rows[index].cells))
    return any(
        is_heading(row) and not row.comment and len(trimmed(row.cells)) > width
        for row in rows[index + 1 : index + 6]
    )


def _uneven_headings(
    above: list[Row], data: list[str], width: int, spaced: bool
) -> list[str] | None:
    """No row names every column. One that names most of them cannot be passed over as a title."""
    if not above or above[-1].comment:
        return None
    cells = trimmed(above[-1].cells)
    if not all(map(is_word, cells)) or (spaced and cells[-1].endswith((":", "."))):
        return None
    if len(cells) == width - 1 and is_stamp(data[0]) and is_stamp(data[1]):
        return ["date", *cells]  # one heading over a date and a time with a space between them
    if len(cells) >= max(2, width / 2) and len(cells) != width:
        raise InputError(
            f"line {above[-1].line} has {len(cells)} names, but the rows below it have {width} "
            "cells. Give each column one name, or start the line with # if it is a title. "
            + (
                "A name with a space in it needs quotes."
                if spaced
                else "Decimal commas need semicolons between the cells."
            )
        )
    return None


def _counts_up(cells: list[str], least: int = 2) -> bool:
    """Whether cells are 0, 1, 2 or 1, 2, 3: how columns with no names are numbered."""
    cells = [cell.strip() for cell in cells if cell.strip()]
    runs = ([str(n + start) for n in range(len(cells))] for start in (0, 1))
    return len(cells) >= least and cells in runs


def _whole(cells: list[str]) -> bool:
    return all(cell.strip().lstrip("-").isdigit() for cell in cells[1:])


def _is_units(cells: list[str]) -> bool:
    stated = [cell.strip() for cell in cells if cell.strip().casefold() not in MISSING]
    units = [cell for cell in stated if is_unit(cell) or re.fullmatch(r"\[.*\]|\(.*\)", cell)]
    return bool(units) and 2 * len(units) >= len(stated) + (len(stated) > 2)


def settings(rows: list[Row]) -> dict[str, float]:
    """Settings above the table: `kp = 40`, `kp: 40`, or a name and a number in two cells."""
    found = {}
    for row in rows:
        cells = [cell.strip() for cell in trimmed(row.cells)]
        text = " ".join(cells)[:2000]
        settings = [(m[1], m[2]) for m in _SETTING.finditer(text) if not m[3] or is_unit(m[3])]
        if not settings and len(cells) > 1 and re.fullmatch(_NUMBER, cells[1]):
            alone = len(cells) == 2 or (len(cells) == 3 and is_unit(cells[2]))
            settings = [(cells[0], cells[1])] if alone and is_word(cells[0]) else []
        for name, value in settings:
            found[split_unit(name)[0]] = float(value.replace(",", "."))
    return found
