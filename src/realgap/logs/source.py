"""Where a log has a signal, and how its numbers become SI."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.logs import units
from realgap.logs.recording import Column

_PERIODS = (2 * math.pi, 256.0, 360.0, *(2.0**bits for bits in (10, 12, 13, 14, 15, 16, 24, 32)))


@dataclass(frozen=True)
class Source:
    """signal = (the weighted sum of columns, converted from `unit`) × `scale` + `offset`"""

    columns: Mapping[str, float]  # name: weight
    si: str = ""  # the signal's own unit
    unit: str | None = None  # of the columns; by default what their headers say, else `si`
    scale: float = 1.0
    offset: float = 0.0  # in SI
    wrap: float | bool | None = None  # the columns' period; None finds it, False leaves them
    repeats: bool = False  # the log repeats a slower sensor's last value until the next
    angles: tuple["Source", ...] = ()  # roll, pitch and yaw, where a quaternion is made of those

    def factor(self, name: str, column: Column) -> float:
        """From one column's numbers to SI, before the scale."""
        if self.unit is not None:
            return units.factor(self.unit, self.si)
        if not column.unit or self.si not in units.FACTORS:
            return 1.0
        stated = units.known_factor(column.unit, self.si)
        rescaled = abs(self.scale) != 1 or any(abs(w) != 1 for w in self.columns.values())
        if stated is None and not rescaled:
            raise InputError(
                f'the column "{name}" is in "{column.unit}", which is not a unit of {self.si}. '
                f'Give the scale that converts it, or unit = "{self.si}" to take it as it is.'
            )
        if stated not in (None, 1.0) and rescaled:
            raise InputError(
                f'the column "{name}" is in {column.unit}, and also has a scale. Add unit = '
                f'"{column.unit}" to convert first, or unit = "{self.si}" if the scale converts.'
            )
        return stated or 1.0

    def unwrapped(self, values: Array, is_position: bool) -> Array:
        """A position runs on past its period. Any other wrapped number is read as signed."""
        known = np.isfinite(values)
        period = self.wrap
        if period is None or period is True:
            period = _period(values[known]) if is_position else None
        if not period:
            return values
        if not is_position:
            return (values + period / 2) % period - period / 2
        values = values.copy()
        values[known] = np.unwrap(values[known], period=period)
        return values


def _period(values: Array) -> float | None:
    """The natural period that the values fill and jump across, if each step is small otherwise."""
    if len(values) < 3:
        return None
    steps, span = np.abs(np.diff(values)), np.ptp(values)
    for period in _PERIODS:
        jumps = steps > 0.75 * period
        within = span <= 1.001 * period and np.abs(values).max() <= 1.001 * period
        if within and jumps.any() and (jumps | (steps < 0.25 * period)).all():
            return period
    return None
