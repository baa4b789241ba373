"""Logs cut into short windows, each of which is replayed from its own measured start.

A whole log replayed open loop drifts away on anything unstable, whatever the model. A short
window stays near the log, so that its error says something about the model.
"""

import functools
import itertools
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from realgap.arrays import Array, even_indices
from realgap.errors import InputError, listed
from realgap.identification.smoothing import Smooth, smooth
from realgap.logs import Log, Series, Stretch
from realgap.parallel.pieces import sent_once
from realgap.robot import Robot
from realgap.robot.effect import TIME, Effect

SECONDS = 0.5
SAMPLES = 50  # of each signal in a window, at most
MOST = 1000
_SETTLING = 0.1  # s at the start of a stretch, for which the earlier commands are unknown
_RESAMPLING = threading.Lock()  # or the parts of a replay would all do it at once


@dataclass(frozen=True)
class Resampled:
    """Each array is (window, tick), and its tick `reach` is the window's start."""

    reach: int
    sent: dict[str, Array]  # commands, and prescribed signals
    seen: dict[str, Smooth]  # measurements, as far after the start as before it


@sent_once
@dataclass(frozen=True, eq=False)
class Windows:
    signals: tuple[str, ...]
    prescribed: tuple[str, ...]
    seconds: float
    overlap: int  # how many windows cover each moment
    stretches: tuple[Stretch, ...]  # of each window
    logs: Array  # (window,): which log it is from
    starts: Array  # (window,), on its log's clock
    offsets: Array  # (window, signal, sample): when each sample was taken, after the start
    measured: Array  # (window, signal, sample)
    valid: Array  # (window, signal, sample): false where a signal has fewer samples
    filled: Array  # (window,): the share of it that the log covers

    def __len__(self) -> int:
        return len(self.starts)

    def commands(self, timestep: float, before: int, ticks: int) -> dict[str, Array]:
        """Each command's mean over every physics step, (window, before + ticks)."""
        edges = timestep * np.arange(-before, ticks + 1)
        return {
            name: np.concatenate(
                [
                    s.commands[name].mean_between(starts[:, None] + edges)
                    for s, starts in self._runs()
                ]
            )
            for name in self.stretches[0].commands
        }

    def around_start(self, offsets: Array, names: Iterable[str] | None = None) -> dict[str, Smooth]:
        """Each logged signal, smoothed, at `offsets` from the start; (window, offset)."""
        found = {}
        for name in (*self.signals, *self.prescribed) if names is None else names:
            parts = [smooth(s.measurements[name], t[:, None] + offsets) for s, t in self._runs()]
            columns = zip(*(vars(part).values() for part in parts), strict=True)
            found[name] = Smooth(*map(np.concatenate, columns))
        return found

    @functools.cached_property
    def at_start(self) -> dict[str, Smooth]:
        return self.around_start(np.zeros(1))

    def resampled(self, timestep: float, memory: int, ticks: int) -> Resampled:
        """The logs at every physics step, far enough back for effects with this much memory."""
        # By the memory alone, so that not even rounding depends on what was asked for earlier.
        reach = 2 ** memory.bit_length()
        with _RESAMPLING:
            if (timestep, reach) not in self._resampled:
                ends = timestep * np.arange(1 - reach, ticks + 1)
                followed = {n: p.value for n, p in self.around_start(ends, self.prescribed).items()}
                self._resampled[timestep, reach] = Resampled(
                    reach,
                    self.commands(timestep, reach, ticks) | followed,
                    self.around_start(timestep * np.arange(-reach, reach + 1)),
                )
            return self._resampled[timestep, reach]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_resampled"}

    @functools.cached_property
    def _resampled(self) -> dict[tuple[float, int], Resampled]:
        return {}

    @functools.cached_property
    def pasts(self) -> dict[Effect, Any]:
        """Where the states of lasting effects are kept, once rebuilt."""
        return {}

    @functools.cached_property
    def since(self) -> dict[str, Array]:
        """How long each window's stretch has run, and each command's RMS over that time."""
        found = {TIME: self.starts - [stretch.start for stretch in self.stretches]}
        for name in self.stretches[0].commands:
            parts = []
            for stretch, starts in self._runs():
                series = stretch.commands[name]
                edges = np.stack([np.full(len(starts), stretch.start), starts + 1e-6], axis=1)
                parts.append(Series(series.time, series.values**2).mean_between(edges)[:, 0])
            found[f"{name}.rms"] = np.sqrt(np.concatenate(parts).clip(0))
        return found

    def only(self, rows: Array) -> "Windows":
        """Some of these windows."""
        arrays: Any = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, stretches=tuple(self.stretches[row] for row in rows), **arrays)

    def _runs(self) -> Iterator[tuple[Stretch, Array]]:
        for stretch, run in itertools.groupby(range(len(self)), self.stretches.__getitem__):
            yield stretch, self.starts[list(run)]


def sample_period(logs: Sequence[Log]) -> float:
    """The usual seconds between two samples of the slowest measurement."""
    periods = [
        max(series.period for series in stretch.measurements.values())
        for log in logs
        for stretch in log.stretches
    ]
    return float(np.median(periods))


def cut_windows(
    robot: Robot,
    logs: Sequence[Log],
    seconds: float | None = None,
    most: int = MOST,
    overlap: int = 1,
) -> Windows:
    """Windows over the logs, back to back or overlapping; past `most`, that many, evenly spaced."""
    require_signals(robot, logs)
    seconds = seconds or default_seconds(logs)
    places: list[tuple[int, Stretch, float]] = []
    for number, log in enumerate(logs):
        for stretch in log.stretches:
            first = stretch.start + min(_SETTLING, (stretch.end - stretch.start) / 10)
            starts = np.arange(first, stretch.end - seconds / 3, seconds / overlap)
            places += [(number, stretch, start) for start in starts]
    if not places:
        raise InputError(
            f"{listed(str(log.path) for log in logs)}: no unbroken stretch is long enough to "
            f"replay. That takes {seconds / 2.7:.2g} s."
        )
    if len(places) > most:
        places = [places[i] for i in even_indices(len(places), most)]
    shape = (len(places), len(robot.measurements), SAMPLES)
    offsets, measured, valid = np.zeros(shape), np.zeros(shape), np.zeros(shape, bool)
    for w, (_, stretch, start) in enumerate(places):
        for s, name in enumerate(robot.measurements):
            series = stretch.measurements[name]
            first, last = np.searchsorted(series.time, [start + 1e-9, start + seconds + 1e-9])
            count = min(last - first, SAMPLES)
            rows = first - 1 + np.arange(1, count + 1) * (last - first) // max(count, 1)
            offsets[w, s, :count] = series.time[rows] - start
            measured[w, s, :count], valid[w, s, :count] = series.values[rows], True
    numbers, stretches, begins = zip(*places, strict=True)
    filled = np.minimum([(stretch.end - start) / seconds for _, stretch, start in places], 1)
    return Windows(
        robot.measurements,
        robot.prescribed,
        seconds,
        overlap,
        stretches,
        np.array(numbers),
        np.array(begins),
        offsets,
        measured,
        valid,
        filled,
    )


def default_seconds(logs: Sequence[Log]) -> float:
    """Half a second, or longer where that would hold fewer than five samples."""
    return max(SECONDS, float(f"{5 * sample_period(logs):.1g}"))


def require_signals(robot: Robot, logs: Sequence[Log]) -> None:
    if not robot.measurements:
        raise InputError("the robot has no [measurements], so there is nothing to compare with.")
    if not any(log.stretches for log in logs):
        raise InputError('there is no log to replay. Name some with [logs] fit = ["..."].')
    for log in logs:
        for stretch in log.stretches[:1]:
            known = {**stretch.commands, **stretch.measurements}
            needed = (*robot.command_names, *robot.measurements, *robot.prescribed)
            if lacking := [name for name in needed if name not in known]:
                raise InputError(f"{log.path} lacks {listed(lacking)}.")
