"""A column of time stamps as a clock: its exact origin, its wraps and its unit."""

from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.logs.readers import dates
from realgap.logs.readers.cells import is_stamp, numbers
from realgap.logs.readers.headers import NANOSECONDS, suffix_unit, time_unit
from realgap.logs.readers.table import Clock, Field, Table

LARGEST_STAMP = 2e19  # in any unit; past it a stamp can only be damage

_UNIT_WORDS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
_UNIX_SECONDS = (6e8, 4.2e9)  # the years 1989 to 2103
# Steps that mean a likely rate for a robot's log in one unit only: 5 Hz to 2 kHz, or wider.
_LIKELY_STEPS = {"s": (0, 0.5), "ms": (1.5, 250), "us": (450, 250e3), "ns": (450e3, 2e9)}
_DAY = 86_400 * 10**9
_DAY_NUMBERS = ((32_874, 73_050), (726_834, 767_011))  # 1990 to 2100, in spreadsheets and MATLAB
_COUNTER_BITS = (16, 24, 31, 32)


@dataclass(frozen=True, eq=False)
class Stamps:
    """Stamps in the file's own unit, as offsets from an exact origin; NaN where unreadable."""

    name: str
    fields: tuple[Field, ...]
    origin: Decimal
    offsets: Array
    unit: str | None  # as the file states it
    certain: bool = False  # dates and pairs, whose unit no setting can change
    wrap: int | None = None  # bits of the counter, if it overflowed

    @property
    def steps(self) -> Array:
        return np.diff(self.offsets[~np.isnan(self.offsets)])

    @property
    def step(self) -> float:
        """The usual size of a tick; 0 for a clock that stands still."""
        moving = np.abs(self.steps[self.steps != 0])
        return float(np.median(moving)) if len(moving) else 0.0


def read_stamps(field: Field, table: Table) -> Stamps:
    cells = field.cells
    assert cells is not None
    if cells.dtype.kind in "mM":
        ticks = cells.astype(f"{cells.dtype.kind}8[ns]").astype(np.int64)
        absent = np.isnat(cells)
        first = int(ticks[absent.argmin()])
        since = np.where(absent, np.nan, ticks - first)
        return Stamps(field.name, (field,), Decimal(first), since, "ns", certain=True)
    if cells.dtype.kind == "T":
        sample = cells[cells != ""][:20].tolist()
        if 2 * sum(map(is_stamp, sample)) > len(sample):
            return _from_nanoseconds(field, dates.nanoseconds(cells.tolist()))
    read = numbers(field, table)
    offsets = np.where(np.abs(read.values) < LARGEST_STAMP, read.values, np.nan)
    known, origin = np.flatnonzero(~np.isnan(offsets)), Decimal(0)
    middle = len(known) // 2
    # A float holds Unix time to 0.2 µs at best, so large stamps lose their origin first.
    if len(known) and abs(offsets[known[middle]]) > 1e6:
        exact = read.exact[known].tolist()
        if read.exact.dtype.kind == "T":
            exact = [Decimal(cell) for cell in exact]
        offsets[known] = [float(stamp - exact[middle]) for stamp in exact]
        origin = Decimal(exact[middle])
    unit = time_unit(field.unit) or time_unit(read.unit) or suffix_unit(field.name)
    return _unwrapped(Stamps(field.name, (field,), origin, offsets, unit))


def paired(name: str, whole: Stamps, part: Stamps) -> Stamps:
    """Whole seconds in one column and their fraction in another."""
    scale = NANOSECONDS[part.unit or "ns"] / 1e9
    offsets = whole.offsets + (part.offsets + float(part.origin)) * scale
    return Stamps(name, whole.fields + part.fields, whole.origin, offsets, "s", certain=True)


def _from_nanoseconds(field: Field, ticks: list[int | None]) -> Stamps:
    origin = next((tick for tick in ticks if tick is not None), 0)
    offsets = np.array([np.nan if tick is None else tick - origin for tick in ticks], float)
    return Stamps(field.name, (field,), Decimal(origin), offsets, "ns", certain=True)


def _unwrapped(stamps: Stamps) -> Stamps:
    """Undo only those falls that land one ordinary step on, modulo a power of two."""
    steps, known = stamps.steps, ~np.isnan(stamps.offsets)
    if not (steps < 0).any() or not (steps > 0).any() or (steps != np.round(steps)).any():
        return stamps
    usual = np.median(steps[steps > 0])
    for bits in _COUNTER_BITS:
        onward = steps + 2**bits
        wraps = (onward > 0) & (onward <= min(10 * usual, 2**bits / 4))
        if wraps.any() and np.ptp(stamps.offsets[known]) < 2**bits:
            offsets = stamps.offsets.copy()
            offsets[known] += np.concatenate([[0], np.cumsum(wraps)]) * 2**bits
            return replace(stamps, offsets=offsets, wrap=bits)
    return stamps


def to_clock(stamps: Stamps, unit: str | None, notes: list[str]) -> Clock:
    """The stamps in seconds. `unit` is the user's; what had to be assumed goes to `notes`."""
    if stamps.certain or unit is None:
        unit = stamps.unit or _assumed_unit(stamps, notes)
    if stamps.wrap:
        notes.append(f'The clock "{stamps.name}" overflows at {stamps.wrap} bits; it is unwrapped.')
    tick = _DAY if unit == "day" else NANOSECONDS[unit]
    seconds = stamps.offsets * (tick / 1e9) if tick >= 1e9 else stamps.offsets / (1e9 / tick)
    return Clock(stamps.name, int(stamps.origin * tick), seconds)


def _assumed_unit(stamps: Stamps, notes: list[str]) -> str:
    step, size = stamps.step, float(stamps.origin) + np.nanmedian(stamps.offsets)
    for unit, word in _UNIT_WORDS.items():
        scale = NANOSECONDS[unit] / 1e9
        if _UNIX_SECONDS[0] < size * scale < _UNIX_SECONDS[1] and step * scale <= 60:
            notes.append(f'The clock "{stamps.name}" is taken as Unix time in {word}.')
            return unit
    if 0 < step * 86_400 < 2.5 and any(low < size < high for low, high in _DAY_NUMBERS):
        notes.append(f'The clock "{stamps.name}" is taken as dates counted in days.')
        return "day"
    for unit, (low, high) in _LIKELY_STEPS.items():
        if low <= step <= high:
            hertz = float(f"{1e9 / NANOSECONDS[unit] / step:.2g}") if step else 0
            rate = f" (about {hertz:g} Hz)" if step else ""
            notes.append(
                f'The clock "{stamps.name}" states no unit; it is taken as {_UNIT_WORDS[unit]}'
                f"{rate}." + ("" if unit == "s" else " If that is wrong, set `[logs] time_unit`.")
            )
            return unit
    rates = {unit: 1e9 / NANOSECONDS[unit] / step for unit in _UNIT_WORDS}
    nearest = sorted(rates, key=lambda unit: abs(np.log(rates[unit] / 50)))[:2]
    readings = " or ".join(f"{_UNIT_WORDS[unit]} ({rates[unit]:.4g} Hz)" for unit in nearest)
    raise InputError(
        f'the clock "{stamps.name}" states no unit, and its step of {step:g} may be {readings}. '
        "Set `[logs] time_unit` (--time-unit) to s, ms, us or ns; "
        "or, if it only counts rows, set `[logs] rate` (--rate) in Hz."
    )
