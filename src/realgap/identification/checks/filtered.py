"""All the logs on one even grid, with one low-pass filter on every signal.

Since commands and measurements pass the same filter, a linear law between them still holds, and
positions can be differentiated twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.identification.windows import sample_period
from realgap.logs import Log

_FINEST = 0.005  # s
_WIDTH = 0.035  # s, of the Gaussian filter: wide enough to hide backlash and vibration
_PIECE, _MOST_PIECES = 4000, 60  # grid steps in a piece of a log, and how many pieces are used


@dataclass(frozen=True, eq=False)
class Filtered:
    step: float  # s
    width: float  # s, of the filter
    period: float  # of the logs' own samples
    signals: dict[str, Array]  # on the grid, piece after piece
    whole: frozenset[str]  # the signals whose logged values are all whole numbers
    usable: Array  # the rows that are clear of a piece's ends
    first: Array  # for each row, the first and last row of its piece
    last: Array

    @property
    def seconds(self) -> float:
        return len(self.usable) * self.step

    def rows(self, count: int, among: Array | None = None) -> Array:
        """Up to `count` usable rows, spread over the logs out of step with any rhythm in them."""
        among = self.usable if among is None else among
        if len(among) <= count:
            return among
        places = (np.arange(count) + np.arange(count) * 0.6180339887 % 1) / count
        return among[(places * len(among)).astype(int)]

    def at(self, name: str, rows: Array, lag: float = 0.0) -> Array:
        """A signal, `lag` seconds before each row."""
        if not lag:
            return self.signals[name][rows]
        places = np.clip(rows - lag / self.step, self.first[rows], self.last[rows] - 1)
        before, part = places.astype(int), places % 1
        return self.signals[name][before] * (1 - part) + self.signals[name][before + 1] * part

    def rate(self, name: str, rows: Array) -> Array:
        return (self.signals[name][rows + 1] - self.signals[name][rows - 1]) / (2 * self.step)

    def acceleration(self, name: str, rows: Array) -> Array:
        values = self.signals[name]
        return (values[rows + 1] - 2 * values[rows] + values[rows - 1]) / self.step**2


def filter_logs(logs: Sequence[Log]) -> Filtered | None:
    """None if the logs are too short to say anything."""
    if not any(log.stretches for log in logs):
        return None
    step = max(_FINEST, min(sample_period(logs), 0.1))
    sigma = max(_WIDTH / step, 1.0)
    margin = int(3 * sigma) + 2
    stretches = [stretch for log in logs for stretch in log.stretches]
    pieces = [
        (stretch, start, min(_PIECE, int((stretch.end - start) / step)))
        for stretch in stretches
        for start in np.arange(stretch.start, stretch.end - (2 * margin + 3) * step, _PIECE * step)
    ]
    chosen = np.unique(np.linspace(0, len(pieces) - 1, min(len(pieces), _MOST_PIECES)).astype(int))
    parts: dict[str, list[Array]] = {}
    usable, first, last, row = [], [], [], 0
    for stretch, start, count in (pieces[i] for i in chosen):
        edges = start + step * np.arange(count + 1)
        sampled = {name: series.mean_between(edges) for name, series in stretch.commands.items()}
        sampled |= {name: s.at(edges[1:] - step / 2) for name, s in stretch.measurements.items()}
        for name, values in sampled.items():
            parts.setdefault(name, []).append(_blurred(values, sigma))
        usable.append(row + np.arange(margin, count - margin))
        first.append(np.full(count, row))
        last.append(np.full(count, row + count - 1))
        row += count
    if sum(map(len, usable)) < 20:
        return None
    logged = {**stretches[0].commands, **stretches[0].measurements}
    return Filtered(
        step,
        sigma * step,
        sample_period(logs),
        {name: np.concatenate(values) for name, values in parts.items()},
        frozenset(name for name, series in logged.items() if not (series.values % 1).any()),
        np.concatenate(usable),
        np.concatenate(first),
        np.concatenate(last),
    )


def _blurred(values: Array, sigma: float) -> Array:
    """A Gaussian filter, with the ends held. `scipy.ndimage` is slower to import than a check."""
    reach = round(4 * sigma)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.convolve(np.pad(values, reach, "edge"), kernel / kernel.sum(), "valid")
