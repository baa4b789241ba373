"""The table that staff keep of what was where and when."""

import math
import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, at, listed
from realgap.logs import units
from realgap.logs.readers import cells, moments
from realgap.logs.readers.formats import format_of
from realgap.logs.readers.headers import fold, is_unit, split_unit, words
from realgap.logs.readers.layout import Row, trimmed
from realgap.logs.readers.sheets import Score, Sheet, columns_of, read_sheets
from realgap.logs.readers.table import Field, Table
from realgap.people.observations import NOTHING, Entry, Observations
from realgap.people.patterns import DAY
from realgap.people.readers.clocks import LONGEST

_ROLES = {
    "date": "date|day",
    "time": "time|from|start|since|when|date ?time|time ?stamp|start time|time from",
    "until": "until|till|to|end|end time|time to",
    "what": "what|thing|object|item|event|kind",
    "place": "place|where|location",
    "state": "state|status",
    "there": "there|present|seen",
    "x": "x",
    "y": "y",
    "angle": "angle|yaw|heading",
    "length": "length",
    "width": "width",
    "passage": "(passage|corridor)( width)?",
    "blocked": "blocked( share)?",
    "note": "notes?|remarks?|comments?",
}
_LENGTHS = ("x", "y", "length", "width", "passage")
_NONE = re.compile(r"nothing( seen)?|none|(all )?clear|empty|-+")
_RULE = re.compile(r"[-=_`:+]*|```\w+")
_LIMITS = {"angle": 2 * math.pi, "length": 200, "width": 200, "passage": 200, "blocked": 1}
_EPOCH = date(1970, 1, 1)


def read_observations(path: str | Path) -> Observations:
    """Read a text table or a workbook with the columns `time` and `what`, and any of `date`,
    `until`, `place`, `state`, `there`, `x`, `y`, `angle`, `length`, `width`, `passage`, `blocked`.
    """
    path, notes = Path(path), list[str]()
    with at(path):
        if (kind := format_of(path).name) not in ("text", "xlsx"):
            raise InputError(f"it is {kind}. Save the table as CSV or xlsx.")
    sheets = read_sheets(path, _headers)
    with at(path):
        if not sheets:
            raise InputError('no row names the columns "time" and "what". Put those above them.')
        found = [pair for sheet in sheets for pair in _entries(sheet, notes)]
        if not found:
            raise InputError("it has no rows below its header.")
        days = [day for day, _ in found if day is not None]
        first = min(days, default=0)
        if (max(days, default=0) - first) * DAY > LONGEST:
            raise InputError(
                f"its dates span {max(days) - first:,} days, past the limit of "
                f"{LONGEST / DAY:.0f}. One of them may be wrong."
            )
    entries = []
    for day, entry in found:
        shift = ((first if day is None else day) - first) * DAY
        end = None if entry.end is None else entry.end + shift
        entries.append(Entry(**{**vars(entry), "start": entry.start + shift, "end": end}))
    dated = first if first > 366 else None  # "day 3" is no date
    return Observations(tuple(dict.fromkeys(entries)), dated, str(path), tuple(notes))


def _named(heading: str) -> tuple[str, str | None]:
    """A heading's words, and its unit: as in `angle (deg)`, `angle_deg` or `blocked %`."""
    name, unit = split_unit(heading)
    found = re.fullmatch(r"(.+?)[_ /]+(\S+)|(.+)(%)", name)
    if unit is None and found and is_unit(found[2] or found[4]):
        name, unit = found[1] or found[3], found[2] or found[4]
    return " ".join(words(name)), unit


def _roles(headings: list[str]) -> dict[str, list[int]]:
    return columns_of(_ROLES, [_named(heading[:100])[0] for heading in headings[:100]])


def _headers(rows: list[Row]) -> Iterator[tuple[Score, Row]]:
    for row in rows:
        roles = _roles(row.cells)
        if "what" in roles and roles.keys() & {"time", "date"}:
            yield (True, True, len(roles), len(trimmed(row.cells))), row
            return


def _entries(sheet: Sheet, notes: list[str]) -> Iterator[tuple[int | None, Entry]]:
    """Each row's day, and its entry with times since that day's midnight."""
    found = _roles(sheet.headings)
    for role, columns in found.items():
        if len(columns) > 1 and role != "note":
            names = " and ".join(f'"{sheet.headings[column]}"' for column in columns[:2])
            raise InputError(f'the columns {names} may each be "{role}". Rename one.')
    roles = {role: columns[0] for role, columns in found.items()}
    if unused := [h for i, h in enumerate(sheet.headings) if h and i not in roles.values()]:
        notes.append(f"These columns are not used: {listed(unused)}.")
    rows = list(_rows(sheet, roles))
    typed = [{role: row.cells[column] for role, column in roles.items()} for row in rows]
    places = [sheet.place(row) for row in rows]
    values = _numbers(sheet, roles, rows, notes)
    for index, (day, start, end) in enumerate(_times(typed, places)):
        own = typed[index]
        with at(places[index]):
            if not (thing := fold(own["what"])):
                raise InputError(
                    f'it does not say what was seen. Write "{NOTHING}" for an empty round.'
                )
            there = fold(own.get("there", "")) not in ("no", "n", "0", "false")
            thing = f"{thing} {fold(own.get('state', ''))}".strip()
            thing = thing if there and not _NONE.fullmatch(thing) else NOTHING
            number = {r: float(v[index]) for r, v in values.items() if not np.isnan(v[index])}
            position, size = _pair(number, "x", "y"), _pair(number, "length", "width")
        rest = number.get("angle"), size, number.get("passage"), number.get("blocked")
        yield day, Entry(start, thing, end, fold(own.get("place", "")), position, *rest)


def _rows(sheet: Sheet, roles: dict[str, int]) -> Iterator[Row]:
    for row in sheet.rows:
        ruled = all(_RULE.fullmatch(cell) or is_unit(cell.strip("[]()")) for cell in row.cells)
        if not (row.comment or ruled):
            yield sheet.fitted(row, roles.get("note"))


def _pair(number: dict[str, float], first: str, second: str) -> tuple[float, float] | None:
    if (first in number) != (second in number):
        raise InputError(f"it has only one of {first} and {second}. Give both, or neither.")
    return (number[first], number[second]) if first in number else None


def _times(
    typed: list[dict[str, str]], places: list[str]
) -> Iterator[tuple[int | None, float, float | None]]:
    """A date or a time that is written once holds for the rows below it."""
    dates, parts, day, clock = dict[str, str](), [], "", ""
    for own, place in zip(typed, places, strict=True):
        with at(place):
            (first, early), (second, time), (last, until) = (
                moments.parted("" if fold(cell) in cells.MISSING else cell)
                for cell in (own.get(role, "") for role in ("date", "time", "until"))
            )
            for text in (
                text for text, read in ((second, time), (last, until)) if text and not read
            ):
                raise InputError(f'"{text}" is no time of day. Write it as 14:30.')
            clock = (
                time
                or ("" if early == "00:00:00" else early)
                or ("" if first not in ("", day) else clock)
            )
            if not clock:
                raise InputError("it has no time of day. Write one as 14:30.")
        day = second or first or day
        dates |= {text: place for text in (day, last) if text and text not in dates}
        parts.append((day, clock, last, until))
    numbers = {text: _day(read, dates[text]) for text, read in moments.days(dates).items()}
    for (day, clock, last, until), place in zip(parts, places, strict=True):
        start, end = moments.seconds(clock), moments.seconds(until) if until else None
        if end is not None:
            end += DAY * (numbers[last] - numbers[day] if last and day else end < start)
            if not 0 <= end - start <= (LONGEST if last else 0.75 * DAY):
                raise InputError(
                    f"{place}: it ends at {until[:5]}, before its start at {clock[:5]}."
                )
        yield numbers.get(day), start, end


def _day(read: str, place: str) -> int:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", read):
        return (date.fromisoformat(read) - _EPOCH).days
    if found := re.search(r"\d+", read):
        return int(found[0])
    raise InputError(f'{place}: "{read}" does not say which week. Write a date, as 2025-03-14.')


def _numbers(
    sheet: Sheet, roles: dict[str, int], rows: list[Row], notes: list[str]
) -> dict[str, Array]:
    """In metres, radians and shares; NaN where a cell is empty."""
    numeric = {r: roles[r] for r in (*_LENGTHS, "angle", "blocked") if r in roles}
    mark = cells.decimal_mark(row.cells[column] for row in rows for column in numeric.values())
    lines = np.array([row.line for row in rows])
    table, found = Table([], len(rows), None, lines, sheet.row_word, mark), {}
    for role, column in numeric.items():
        heading = sheet.headings[column]
        field = Field(heading, np.array([row.cells[column] for row in rows], cells.TEXT))
        read = cells.numbers(field, table)
        unit = read.unit or _named(heading)[1]
        with at(f'column "{heading}"'):
            if role == "blocked":
                scale = 0.01 if unit or (read.values > 1).any() else 1.0
            elif role == "angle":
                scale = units.factor(unit or "deg", "rad")
                if not unit and 0 < np.abs(np.nan_to_num(read.values)).max(initial=0) <= math.pi:
                    notes.append(
                        'Angles are taken as degrees. For radians, head them "angle (rad)".'
                    )
            else:
                scale = units.factor(unit or "m", "m")
        found[role] = values = read.values * scale
        wrong = read.unreadable | (np.abs(values) > _LIMITS.get(role, 1e8) + 1e-9)
        wrong |= (values <= 0) if role in _LENGTHS[2:] else (values < 0) & (role == "blocked")
        for row in (rows[index] for index in np.flatnonzero(wrong)):
            raise InputError(
                f'{sheet.row_word} {row.line}: "{row.cells[column]}" cannot be the {role}. Write a '
                "number in metres, degrees or per cent, or name another unit in the heading."
            )
    return found
