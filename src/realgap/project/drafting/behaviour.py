"""Matching columns by what they do, where their names do not say."""

import itertools
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import scipy

from realgap.arrays import Array
from realgap.logs import Recording, gaps

_MOST_COLUMNS, _MOST_ROWS = 80, 20_000


class Behaviour:
    """The varying columns of a recording's longest episode, smoothed on one grid."""

    def __init__(self, recording: Recording, names: Sequence[str]) -> None:
        episode = max(
            recording.episodes, key=lambda e: sum(len(c.values) for c in e.columns.values())
        )
        series: dict[str, tuple[Array, Array]] = {}
        for name in names:
            column = episode.columns.get(name)
            if column is not None and column.time is not None and len(column.time) > 20:
                rows = gaps.rising(column.time)
                rows = rows[np.isfinite(column.values[rows])]
                if len(rows) > 20 and np.ptp(column.values[rows]) and len(series) < _MOST_COLUMNS:
                    series[name] = (column.time[rows], column.values[rows])
        self.values: dict[str, Array] = {}
        if series:
            periods = [np.median(np.diff(time)) for time, _ in series.values()]
            self.step = max(float(np.median(periods)), 0.004)
            start, end = (np.median([time[i] for time, _ in series.values()]) for i in (0, -1))
            grid = start + self.step * np.arange(min(int((end - start) / self.step), _MOST_ROWS))
            sigma = max(0.012 / self.step, 1)
            if len(grid) > 20:
                self.values = {
                    n: scipy.ndimage.gaussian_filter1d(np.interp(grid, *s), sigma)
                    for n, s in series.items()
                }
                self.values = {n: values for n, values in self.values.items() if np.ptp(values)}

    def rate(self, values: Array) -> Array:
        return np.gradient(values, self.step)

    def velocity_of(self, position: str, among: Collection[str]) -> str | None:
        if position not in self.values:
            return None
        speed = self.rate(self.values[position])
        alike = {
            n: _likeness(speed, v) for n, v in self.values.items() if n in among and n != position
        }
        best = max(alike, key=alike.__getitem__, default=None)
        return best if best and alike[best] > 0.97 else None

    def positions(self, among: Collection[str]) -> Iterator[tuple[str, str | None]]:
        """Columns that move like a joint, each with any column that it follows as a target.

        Those whose derivative is logged too come first, then the smoothest; copies are left out.
        """
        names = [
            name for name in self.values if name in among and np.ptp(self.rate(self.values[name]))
        ]
        names = [name for name in names if np.ptp(np.sign(self.rate(self.values[name]))) == 2]
        speeds = {name: self.velocity_of(name, among) for name in names}
        # Of a sine wave's position, speed and torque, each is the derivative of another.
        chosen = [
            n for n in names if speeds[n] and abs(np.log(self._ratio(n, speeds[n] or ""))) < 0.1
        ]
        chosen = chosen or sorted(
            names, key=lambda n: self.rate(self.values[n]).std() / self.values[n].std()
        )
        taken: set[str] = set()
        for name in chosen:
            if name not in taken:
                twins = [
                    n
                    for n in names
                    if (self.values[n] - self.values[name]).std() < 0.3 * self.values[name].std()
                ]
                taken.update(twins, filter(None, map(speeds.get, twins)))
                twins.sort(key=lambda n: self._lead(n, name))
                leads = len(twins) > 1 and self._lead(twins[-1], twins[0]) > 0.003
                yield (twins[0], twins[-1]) if leads else (name, None)

    def torque_of(self, position: str, others: Sequence[str], among: Collection[str]) -> str | None:
        """The column that the joint's inertia, friction and weight explain best."""
        if position not in self.values:
            return None
        place = self.values[position]
        speed = self.rate(place)
        terms = [
            self.rate(speed),
            speed,
            np.tanh(20 * speed / speed.std()),
            np.sin(place),
            np.cos(place),
        ]
        terms += [
            self.rate(self.rate(self.values[n]))
            for n in others
            if n in self.values and n != position
        ]
        shares = {
            name: _explained(terms, values)[0]
            for name, values in self.values.items()
            if name in among
            and np.ptp(np.sign(self.rate(values))) == 2  # no counter
            and max(_likeness(values, place), _likeness(values, speed)) < 0.995
        }
        best = max(shares, key=shares.__getitem__, default=None)
        return best if best and shares[best] > 0.6 else None

    def mixture_of(self, position: str, among: Sequence[str]) -> dict[str, float] | None:
        """Weights on commands, such as a base's speed and turn, that give a joint's speed."""
        names = [name for name in among if name in self.values]
        if position not in self.values or not names:
            return None
        speed, fits = self.rate(self.values[position]), []
        for lag in itertools.takewhile(lambda k: k * self.step < 0.6, range(len(speed) // 2)):
            fits.append(
                _explained([self.values[n][: len(speed) - lag] for n in names], speed[lag:])
            )
        share, weights = max(fits, key=lambda fit: fit[0])
        return (
            {n: float(f"{w:.3g}") for n, w in zip(names, weights, strict=False)}
            if share > 0.8
            else None
        )

    def lag(self, position: str, target: str) -> float | None:
        """The seconds by which a position trails its target, whatever the units of either."""
        if position not in self.values or target not in self.values:
            return None
        place = self.values[position]
        share, (gain, lead, _) = _explained([place, self.rate(place)], self.values[target])
        return float(lead / gain) if share > 0.8 and lead * gain > 0 else None

    def _ratio(self, position: str, velocity: str) -> float:
        return float(self.rate(self.values[position]).std() / self.values[velocity].std())

    def _lead(self, name: str, other: str) -> float:
        """The seconds by which one column is ahead of another that is nearly the same."""
        speed = self.rate(self.values[other])
        return float((self.values[name] - self.values[other]) @ speed / (speed @ speed))


def _likeness(a: Array, b: Array) -> float:
    return float(abs(np.cov(a, b)[0, 1]) / (a.std() * b.std() + 1e-300))


def _explained(terms: Sequence[Array], values: Array) -> tuple[float, Array]:
    table = np.column_stack([*terms, np.ones(len(values))])
    weights = np.linalg.lstsq(table, values)[0]
    return float(1 - (values - table @ weights).var() / (values.var() + 1e-300)), weights
