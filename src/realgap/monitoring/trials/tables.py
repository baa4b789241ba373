"""The rows of a table that people keep by hand, as attempts."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from realgap.errors import InputError, at
from realgap.logs.readers import cells, headers, moments
from realgap.logs.readers.layout import Row
from realgap.logs.readers.sheets import Sheet
from realgap.logs.readers.table import Field, Table
from realgap.monitoring.trials import words
from realgap.monitoring.trials.attempts import Attempt
from realgap.monitoring.trials.sheets import read_sheets
from realgap.progress import logger
from realgap.tasks.stamps import fingerprint

_SUMMARY = re.compile(r"(grand )?totals?:?|sum:?|average:?|mean:?|success rate:?", re.IGNORECASE)
_RULE = re.compile(r"[-=_`:+]*|```\w+")
_CLOCK_LIKE = re.compile(r":|[ap]\.?m\.?$", re.IGNORECASE)


def read_table(path: Path, source: str) -> list[Attempt]:
    """The attempts, in the table's order. Those that name no policy have an empty one."""
    sheets = read_sheets(path)
    with at(path):
        found = [attempt for sheet in sheets for attempt in _attempts(sheet, source)]
        if not found:
            raise InputError("it has no attempts below its header.")
    return found


def _attempts(sheet: Sheet, source: str) -> Iterator[Attempt]:
    roles = words.roles(sheet.headings)
    if "outcome" in roles:
        roles.pop("failed", None)
    rows = list(_rows(sheet, roles, source))
    if "time" in roles and not any(_CLOCK_LIKE.search(row.cells[roles["time"]]) for row in rows):
        del roles["time"]  # it is how long an attempt took, and so a condition
    places = [sheet.place(row) for row in rows]
    typed = [{role: row.cells[column] for role, column in roles.items()} for row in rows]
    when, seconds = _moments(typed, places), _recoveries(sheet, roles, rows)
    for index, (row, own, place) in enumerate(zip(rows, typed, places, strict=True)):
        conditions: dict[str, str] = {}
        for column, cell in enumerate(row.cells):
            if cell and column not in roles.values():
                heading = headers.fold("".join(sheet.headings[column : column + 1]))
                taken = not heading or heading in conditions
                conditions[f"{heading or 'column'} {column + 1}" if taken else heading] = cell
        with at(place):
            attempt = replace(
                _judged(own),
                recovery=seconds[index],
                day=when[index][0],
                time=when[index][1],
                conditions=conditions,
            )
        yield replace(attempt, source=source, place=place, keys=(_key(attempt),))


def _key(row: Attempt) -> str:
    """By which the row is known in the history, and so the same in every release."""
    outcome = row.success, row.failure, row.damage, row.help, row.recovery
    return fingerprint(
        row.policy, row.simulated, *outcome, row.day, row.time, row.conditions, row.notes
    )


def _rows(sheet: Sheet, roles: dict[str, int], source: str) -> Iterator[Row]:
    """Those that are attempts, each as wide as the header at least."""
    column = words.outcome_column(roles) or 0
    for row in sheet.rows:
        own, place = sheet.filled(row), sheet.place(row)
        if all(_RULE.fullmatch(cell) or headers.time_unit(cell.strip("[]()")) for cell in own) and (
            words.outcome(own[column])[0] is None
        ):
            continue  # a rule, or a row of units
        if row.comment or _SUMMARY.fullmatch(next(filter(None, own))):
            if not row.comment or words.outcome(own[column])[0] is not None:
                logger.warning(f"{source}: {place} is a remark or a total, and is left out.")
            continue
        yield sheet.fitted(row, roles.get("notes"))


def _judged(own: dict[str, str]) -> Attempt:
    said = own.get("outcome", own.get("failed", ""))
    success, remark = words.outcome(said, asks_failed="failed" in own)
    failure, notes = words.something(own.get("failure", "")), own.get("notes", "")
    if success is None and not words.is_undecided(said):
        raise InputError(
            f'the outcome "{said}" is neither a success nor a failure. Write ok or fail, or '
            '"skipped" for an attempt that does not count.'
        )
    if not said and failure:
        raise InputError(f'it names the failure "{failure}", but no outcome. Write ok or fail.')
    if success is None:
        failure = f'its outcome is "{said.casefold()}"' if said else "it has no outcome"
    elif success or failure:
        notes = "; ".join(filter(None, (remark, notes)))
    else:
        failure = remark
    simulated = words.answer(own.get("simulated") or "no")
    if simulated is None:
        raise InputError(f'"{own["simulated"]}" does not say if it is simulated. Write yes or no.')
    damage, aid = (
        words.something(own[role]) if role in own else None for role in ("damage", "help")
    )
    policy = own.get("policy", "")
    return Attempt(
        "", "", success, (), policy, simulated, failure.casefold(), damage, aid, notes=notes
    )


def _moments(typed: list[dict[str, str]], places: list[str]) -> list[tuple[str, str]]:
    """A date that is written once holds for the rows below it."""
    dates: dict[str, str] = {}
    parts, latest = [], ""
    for own, place in zip(typed, places, strict=True):
        with at(place):
            (day, time), (other, clock) = (
                moments.parted(words.something(cell) and cell)
                for cell in (own.get("day", ""), own.get("time", ""))
            )
            if other and not clock:
                raise InputError(f'"{other}" is no time of day. Write it as 14:30.')
        if latest := day or other or latest:
            dates.setdefault(latest, place)
        # A sheet keeps a plain date as its midnight.
        parts.append((latest, clock or ("" if time == "00:00:00" else time)))
    days = moments.days(dates)
    return [(days.get(day, ""), time) for day, time in parts]


def _recoveries(sheet: Sheet, roles: dict[str, int], rows: list[Row]) -> list[float | None]:
    """In seconds, unless the cell or the heading names another unit."""
    if "recovery" not in roles:
        return [None] * len(rows)
    heading = sheet.headings[roles["recovery"]]
    typed = [row.cells[roles["recovery"]] for row in rows]
    stated, decimal = headers.suffix_unit(heading) or "s", cells.decimal_mark(typed)
    found: list[float | None] = []
    for row, cell in zip(rows, typed, strict=True):
        if cell.casefold() in cells.MISSING:
            found.append(None)
            continue
        field = Field(heading, np.array([cell], cells.TEXT))
        table = Table([field], 1, None, np.array([row.line]), sheet.row_word, decimal)
        read = cells.numbers(field, table)
        value, unit = float(read.values[0]), headers.time_unit(read.unit or stated)
        if unit is None or not 0 <= value < math.inf or not cells.is_figure(cell):
            raise InputError(
                f'{sheet.row_word} {row.line}: the recovery time "{cell}" is no number of seconds.'
            )
        found.append(value * headers.NANOSECONDS[unit] / 1e9)
    return found
