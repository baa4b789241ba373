"""Which column of a table is its clock."""

import re
from dataclasses import dataclass

import numpy as np

from realgap.errors import InputError
from realgap.logs.readers.cells import is_stamp
from realgap.logs.readers.headers import clock_likeness, fold, suffix_unit, words
from realgap.logs.readers.names import matches
from realgap.logs.readers.stamps import Stamps, paired, read_stamps, to_clock
from realgap.logs.readers.table import Clock, Field, Request, Table


@dataclass(frozen=True)
class Timing:
    """A table's clock, if it has one, and the columns that it was made from."""

    clock: Clock | None
    fields: tuple[Field, ...] = ()
    others: tuple[Stamps, ...] = ()  # clocks that stamp other rows than this one does


def named_clock(table: Table, name: str) -> Stamps | None:
    """The stamps that the user calls `name`, if this table has them."""
    found = matches(name, table.fields)
    for pair in _pairs(table):
        if fold(pair.name) == fold(name) or (found and found[0] is pair.fields[0]):
            return pair
    if len(found) > 1:
        raise InputError(
            f'the clock "{name}" may be {" or ".join(field.name for field in found)}. '
            "Name one in `[logs] time` (--time)."
        )
    if not found or found[0].cells is None:
        return None
    stamps = read_stamps(found[0], table)
    if np.isnan(stamps.offsets).all():
        raise InputError(
            f'the clock "{name}" holds neither numbers nor dates with times: it starts with '
            f'"{found[0].cells[0]}". Name another column in `[logs] time` (--time).'
        )
    return stamps


def timing(table: Table, request: Request, notes: list[str]) -> Timing:
    """The format's own clock, else the named column, else the stated rate, else the best found."""
    if table.clock is not None:
        if request.rate is not None:
            notes.append("The stated rate is not used: the log has a clock of its own.")
        return Timing(table.clock)
    if request.time is not None and (stamps := named_clock(table, request.time)):
        return Timing(to_clock(stamps, request.time_unit, notes), stamps.fields)
    if request.rate is not None:
        return Timing(Clock("rate", 0, np.arange(table.rows) / request.rate))
    found = sorted(_candidates(table), key=lambda s: (round(_faults(s), 1), -_likeness(s)))
    if not found:
        notes += [
            f'"{field.name}" is not taken as the clock: it holds no stamps that advance.'
            for field in table.fields
            if table.rows and clock_likeness(field.name, field.unit) == 2
        ]
        return Timing(None)
    best, *rest = found
    if table.unnamed:
        notes.append(
            f'No column is named, so "{best.name}", which rises steadily, is taken as the clock. '
            "If it is a signal, set `[logs] rate`."
        )
    for other in rest:
        worse = _faults(other) > _faults(best) + 0.05
        why = f"which {_worst_fault(other)}" if worse else "which looks as sound"
        notes.append(
            f'The clock is "{best.name}" and not "{other.name}", {why}. '
            "`[logs] time` chooses another."
        )
    apart = [s for s in rest if (np.isnan(s.offsets) != np.isnan(best.offsets)).any()]
    return Timing(to_clock(best, request.time_unit, notes), best.fields, tuple(apart))


def _likeness(stamps: Stamps) -> int:
    if len(stamps.fields) > 1 or "header" in words(stamps.name):  # as exported from a bag
        return 3
    return clock_likeness(stamps.name, stamps.fields[0].unit)


def _candidates(table: Table) -> list[Stamps]:
    found = [pair for pair in _pairs(table) if pair.step]
    taken = [field for pair in found for field in pair.fields]
    for index, field in enumerate(table.fields):
        if field.cells is None or not table.rows or field in taken:
            continue
        likeness = clock_likeness(field.name, field.unit)
        leading = index < 2 and not found
        dated = field.cells.dtype.kind == "M" or (index < 2 and is_stamp(str(field.cells[0])))
        if not (likeness or dated or (table.unnamed and leading)):
            continue
        stamps = read_stamps(field, table)
        steps = stamps.steps
        forward = (steps > 0).sum() / max((steps != 0).sum(), 1)
        counts_rows = not (stamps.unit or field.name == "t") and (steps == 1).all()
        if likeness == 2 or field.name == "t":
            # Kept even if it runs backwards, for `check` to report; but `t` may be a torque.
            sound = stamps.step > 0 and (likeness == 2 or not 0.3 < forward < 0.7)
            sound |= table.rows == 1 and not np.isnan(stamps.offsets[0])
        elif likeness or dated:
            sound = forward >= 0.8 and not counts_rows
        else:
            steady = (np.abs(steps - stamps.step) <= 0.5 * stamps.step).sum() >= 0.8 * len(steps)
            sound = len(steps) >= 2 and forward >= 0.95 and steady and not counts_rows
        if sound:
            found.append(stamps)
    return found


def _pairs(table: Table) -> list[Stamps]:
    """Clocks in two columns, such as `stamp.sec` and `stamp.nanosec`."""
    halves: dict[str, dict[str, Field]] = {}
    for field in table.fields:
        if field.cells is not None and (unit := suffix_unit(field.name)):
            stem = re.sub(rf"(?i)[\W_]*{words(field.name)[-1]}\W*$", "", field.name)
            halves.setdefault(stem, {})[unit] = field
    found = []
    for stem, by_unit in halves.items():
        unit = next((unit for unit in ("ns", "us", "ms") if unit in by_unit), None)
        if unit and "s" in by_unit:
            whole, part = read_stamps(by_unit["s"], table), read_stamps(by_unit[unit], table)
            pair = paired(stem or whole.name, whole, part)
            fraction = pair.offsets - whole.offsets
            if not ((whole.offsets % 1 > 0) | (fraction >= 1) | (fraction < 0)).any():
                found.append(pair)
    return found


def _fault_shares(stamps: Stamps) -> dict[str, float]:
    steps = stamps.steps
    if not steps.any():
        return {"stands still": 1.0}
    size = np.abs(steps)
    return {
        "runs backwards": min(1.0, 10 * float((steps < 0).mean())),
        "repeats its stamps": float((steps == 0).mean()),
        "jumps": float(size[size > 10 * stamps.step].sum() / size.sum()),
        "has empty cells": float(np.isnan(stamps.offsets).mean()),
    }


def _faults(stamps: Stamps) -> float:
    return sum(_fault_shares(stamps).values())


def _worst_fault(stamps: Stamps) -> str:
    shares = _fault_shares(stamps)
    worst = max(shares.values())
    return " and ".join(fault for fault, share in shares.items() if share >= worst / 4)
