"""Finding where a signal is not known: gaps, missing values and clocks that turn back."""

from collections.abc import Iterable

import numpy as np

from realgap.arrays import Array

Span = tuple[float, float]


def longest_step(time: Array) -> float:
    """The longest time between two samples that is not yet a gap."""
    steps = np.diff(time)
    steps = steps[steps > 0]
    if not len(steps):
        return np.inf
    usual, long = np.percentile(steps, [50, 90], method="lower")
    return float(max(5.5 * usual, 3 * long, 0.02))  # bursts are not gaps


def is_regular(time: Array) -> bool:
    """Whether samples come at a rate, and not only when the value changes."""
    steps = np.diff(time)
    return len(steps) > 10 and bool(np.percentile(steps, 90) <= 2 * np.median(steps))


def straightened(time: Array) -> tuple[Array, Array]:
    """A clock without its large steps back, and the rows at which it made them.

    What follows such a step is moved to after a gap, so that the two parts are never mixed.
    """
    steps, limit = np.diff(time), longest_step(time)
    back = steps < -limit
    if not back.any():
        return time, np.empty(0, int)
    shifts = np.concatenate([[0], np.cumsum(np.where(back, 2 * limit - steps, 0))])
    return time + shifts, np.flatnonzero(back) + 1


def rising(time: Array) -> Array:
    """The rows in the order of their stamps; of rows with one stamp, the last."""
    order = np.argsort(time, kind="stable")
    return order[np.append(np.diff(time[order]) > 0, True)]


def unknown_spans(time: Array, known: Array, limit: float, gaps_count: bool) -> list[Span]:
    """The spans longer than `limit` between known samples of a rising clock.

    Unless `gaps_count`, only those that hold a missing value: a command stands until the next.
    """
    rows = np.flatnonzero(known)
    long = np.diff(time[rows]) > limit
    if not gaps_count:
        long &= np.diff(rows) > 1
    return [(float(time[rows[i]]), float(time[rows[i + 1]])) for i in np.flatnonzero(long)]


def remaining(start: float, end: float, holes: Iterable[Span]) -> list[Span]:
    """What is left of a span without its holes."""
    left = []
    for first, last in sorted(holes):
        if first > start:
            left.append((start, min(first, end)))
        start = max(start, last)
    return [(first, last) for first, last in (*left, (start, end)) if last > first]
