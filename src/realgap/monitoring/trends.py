"""Where a parameter is heading, from its readings over time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from realgap.monitoring.changes import Reading

_FEWEST = 4


@dataclass(frozen=True)
class Trend:
    """A straight line. Times are in the unit of the readings' own."""

    slope: float
    now: float  # the line's value at the last reading
    since: float  # the first reading, from the last; below 0
    clear: bool  # not flat at the 1 % level, and it has moved by more than a reading's doubt
    margin: float | None  # the value at which the policy fails, on the side that it is heading for
    passes_in: float | None  # from the last reading; 0 if it has passed already


def trend(
    times: Sequence[float],
    readings: Sequence[Reading],
    below: float | None = None,
    above: float | None = None,
) -> Trend | None:
    """None with too few readings. The policy fails `below` and `above` those values."""
    if len(set(times)) < _FEWEST:
        return None
    widths = np.array([reading.high - reading.low for reading in readings])
    weights = 1 / np.maximum(widths, widths.max() / 10 + 1e-300)
    (slope, now), covariance = np.polyfit(
        np.subtract(times, max(times)),
        [r.value for r in readings],
        1,
        w=weights / weights.max(),
        cov=True,
    )
    steady = abs(slope) > scipy.special.stdtrit(len(times) - 2, 0.995) * np.sqrt(covariance[0, 0])
    clear = bool(steady and abs(slope) * np.ptp(times) > np.median(widths) / 2)
    margin = (above if slope > 0 else below) if clear else None
    passes_in = None if margin is None else max(float((margin - now) / slope), 0.0)
    return Trend(float(slope), float(now), -float(np.ptp(times)), clear, margin, passes_in)
