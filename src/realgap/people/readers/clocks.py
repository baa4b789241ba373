"""The seconds of each row of tracks, and the time of day if the file tells it."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.logs.readers import dates
from realgap.logs.readers.cells import is_stamp, numbers
from realgap.logs.readers.headers import NANOSECONDS, words
from realgap.logs.readers.stamps import read_stamps
from realgap.logs.readers.table import Table
from realgap.people.patterns import DAY
from realgap.people.readers.forms import JULICH, OBSMAT, Form

LONGEST = 400 * DAY
_ANNOTATED = 0.4  # s between the rows of one person in ETH and UCY
_JULICH_RATE = 16.0
_SLOWEST = 10.0  # s between rows: a larger number is not in seconds
_UNIX = (6e8, 4.2e9)  # the years 1989 to 2103
_ZONE = re.compile(r"(?<=\d) ?(Z|UTC|GMT|[-+]\d\d:?(\d\d)?)$")


@dataclass(frozen=True, eq=False)
class Clock:
    seconds: Array  # (row,) NaN where unreadable
    daytime: float | None = None
    date: int | None = None


def clock_of(
    form: Form,
    table: Table,
    person: Array,
    position: Array,
    rate: float | None,
    constants: Mapping[str, float],
    notes: list[str],
) -> Clock:
    if rate is not None and not 0 < rate < math.inf:
        raise InputError(f"the rate must be above 0 frames a second, not {rate:g}.")
    cells = form.clock.cells
    assert cells is not None
    if cells.dtype.kind == "T" and any(map(is_stamp, cells[:20].tolist())):
        clock = _wall_clock(form, cells)
    elif form.frames or rate is not None:
        frames = numbers(form.clock, table).values
        rate = rate or _rate(form, table, frames, person, position, constants, notes)
        clock = Clock(frames / rate)
    else:
        clock = _counted(form, table, person, notes)
    known = clock.seconds[np.isfinite(clock.seconds)]
    if len(known) and np.ptp(known) > LONGEST:
        raise InputError(
            f'"{form.clock.name}" spans {np.ptp(known) / DAY:,.0f} days, past the limit of '
            f"{LONGEST / DAY:.0f}. One of its values may be wrong."
        )
    return clock


def _wall_clock(form: Form, cells: Array) -> Clock:
    """People keep to the clock on the wall, so a stamp's zone is left aside."""
    typed = cells.tolist()
    if form.date and form.date.cells is not None and form.date.cells.dtype.kind == "T":
        typed = [f"{day} {time}" for day, time in zip(form.date.cells.tolist(), typed, strict=True)]
    different = list(dict.fromkeys(typed))
    ticks = dates.nanoseconds([_ZONE.sub("", cell.strip()) for cell in different])
    first = min((tick for tick in ticks if tick is not None), default=0)
    seconds = [math.nan if tick is None else (tick - first) / 1e9 for tick in ticks]
    by_cell = dict(zip(different, seconds, strict=True))
    return _since(np.array([by_cell[cell] for cell in typed]), first / 1e9)


def _since(seconds: Array, origin: float) -> Clock:
    day, daytime = divmod(origin, DAY)
    return Clock(seconds, daytime, int(day) or None)


def _counted(form: Form, table: Table, person: Array, notes: list[str]) -> Clock:
    stamps = replace(read_stamps(form.clock, table), wrap=None)
    if np.isnan(stamps.offsets).all():
        return Clock(stamps.offsets)
    first, step = float(np.nanmin(stamps.offsets)), _steps(stamps.offsets, person)[0]
    origin = float(stamps.origin) + first
    for unit in [stamps.unit] if stamps.unit else ["s", "ms", "us", "ns"]:
        tick = NANOSECONDS[unit] / 1e9
        if _UNIX[0] < origin * tick < _UNIX[1]:
            if not stamps.certain:
                notes.append(
                    f'"{stamps.name}" is Unix time, so times of day are in UTC. For local ones, '
                    "give the time of the first row with --daytime."
                )
            return _since((stamps.offsets - first) * tick, origin * tick)
    unit = stamps.unit or ("ms" if step > _SLOWEST else "s")
    if not stamps.unit and unit == "ms":
        notes.append(
            f'"{stamps.name}" steps by {step:g}, so it is taken as milliseconds. If it counts '
            "something else, say how many make a second with --rate."
        )
    return Clock((stamps.offsets + float(stamps.origin)) * NANOSECONDS[unit] / 1e9)


def _rate(
    form: Form,
    table: Table,
    frames: Array,
    person: Array,
    position: Array,
    constants: Mapping[str, float],
    notes: list[str],
) -> float:
    for name, value in constants.items():
        if "".join(words(name)) in ("framerate", "fps", "rate") and value > 0:
            return value
    step, before, after = _steps(frames, person)
    if form.name == JULICH:
        rate, why = _JULICH_RATE, "as in Jülich's older recordings"
    elif form.name == OBSMAT:
        seconds, why = _ANNOTATED, f"since ETH and UCY have a row every {_ANNOTATED} s"
        if form.velocity:
            speed = np.hypot(*(numbers(field, table).values for field in form.velocity))[before]
            moved = np.linalg.norm(position[after] - position[before], axis=1)
            known = (speed > 0) & (moved > 0)
            told = float(np.median(moved[known] / speed[known])) if known.any() else seconds
            if abs(told / seconds - 1) < 0.15 and known.any():
                return (step or 1) / seconds
            seconds, why = float(f"{told:.2g}"), "as its velocities show" if known.any() else why
        rate = (step or 1) / seconds
    else:
        raise InputError(
            f'"{form.clock.name}" counts frames, and nothing says how many make a second. '
            "Give that with --rate."
        )
    notes.append(f"It is taken to have {rate:.4g} frames a second, {why}; --rate sets another.")
    return rate


def _steps(clock: Array, person: Array) -> tuple[float, Array, Array]:
    """The usual step from one row of a person to their next, and the rows that are so far apart."""
    order = np.lexsort((clock, person))
    steps = np.diff(clock[order])
    onward = (np.diff(person[order]) == 0) & (steps > 0)
    usual = float(np.median(steps[onward])) if onward.any() else 0.0
    onward &= steps == usual
    return usual, order[:-1][onward], order[1:][onward]
