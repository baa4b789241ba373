"""A log: the robot's signals over time, by name and in SI units."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, at, expect


@dataclass(frozen=True, eq=False)
class Series:
    """Finite samples of one signal, on its own strictly rising clock."""

    time: Array
    values: Array

    @property
    def period(self) -> float:
        """The usual seconds between samples."""
        return float(np.median(np.diff(self.time))) if len(self.time) > 1 else np.inf

    def at(self, time: Array) -> Array:
        """As a measurement: interpolated."""
        return np.interp(time, self.time, self.values)

    def held(self, time: Array) -> Array:
        """As a command: the latest value."""
        return self.values[(np.searchsorted(self.time, time + 1e-9) - 1).clip(0)]

    def mean_between(self, edges: Array) -> Array:
        """As a command: its mean between each two neighbours on the last axis of `edges`."""
        first = max(np.searchsorted(self.time, edges.min()) - 1, 0)
        last = np.searchsorted(self.time, edges.max()) + 1
        time, values = self.time[first:last], self.values[first:last]
        level = values[0]  # taken out, so that a constant stays exact
        area = np.concatenate([[0], np.cumsum((values[:-1] - level) * np.diff(time))])
        latest = (np.searchsorted(time, edges, side="right") - 1).clip(0)
        total = area[latest] + (values[latest] - level) * (edges - time[latest])
        return level + np.diff(total) / np.diff(edges)

    def cut(self, start: float, end: float, *, hold: bool = False) -> "Series":
        """The samples from `start` to `end`; with `hold`, also the one in force at `start`."""
        first = np.searchsorted(self.time, start, side="right" if hold else "left")
        part = slice(max(first - hold, 0), np.searchsorted(self.time, end, side="right"))
        return Series(self.time[part], self.values[part])


@dataclass(frozen=True, eq=False)
class Stretch:
    """A part of a log in which every signal is known. Nothing is interpolated between stretches."""

    start: float
    end: float
    commands: Mapping[str, Series]
    measurements: Mapping[str, Series]
    _: KW_ONLY
    episode: int = 0
    goals: Mapping[str, Series] = field(default_factory=dict)  # what a policy was told; held
    whole: "Stretch | None" = field(default=None, repr=False)  # what it was cut from

    def cut(self, start: float, end: float) -> "Stretch | None":
        """The part from `start` to `end`, or None if some signal has too few samples there."""
        start, end = max(start, self.start), min(end, self.end)
        commands = {name: s.cut(start, end, hold=True) for name, s in self.commands.items()}
        measurements = {name: s.cut(start, end) for name, s in self.measurements.items()}
        enough = all(len(series.time) for series in commands.values()) and all(
            len(series.time) > 1 for series in measurements.values()
        )
        whole = self.whole or self
        part = Stretch(
            start, end, commands, measurements, episode=self.episode, goals=self.goals, whole=whole
        )
        return part if enough else None


@dataclass(frozen=True, eq=False)
class Log:
    """One recording's commands and measurements, under the robot's names and in SI units."""

    path: Path
    stretches: tuple[Stretch, ...]
    _: KW_ONLY
    warnings: tuple[str, ...] = ()  # gaps, missing values and whatever else was left out
    simulated: bool = False  # it came from a stand-in
    clocks: Mapping[str, tuple[Array, ...]] = field(default_factory=dict, repr=False)
    """Each episode's time stamps as the file had them, by the name of their clock."""

    @property
    def seconds(self) -> float:
        return sum(stretch.end - stretch.start for stretch in self.stretches)

    @property
    def fingerprint(self) -> str:
        """The same for logs with the same signals, whatever their files are called."""
        digest = hashlib.sha256()
        for stretch in self.stretches:
            for name, series in sorted({**stretch.commands, **stretch.measurements}.items()):
                digest.update(name.encode() + series.time.tobytes() + series.values.tobytes())
        return digest.hexdigest()[:16]

    def between(self, start: float, end: float) -> "Log":
        """The part of each episode from `start` to `end` seconds."""
        parts = (stretch.cut(start, end) for stretch in self.stretches)
        return replace(self, stretches=tuple(part for part in parts if part))

    def without(self, spans: Iterable[tuple[float, float]]) -> "Log":
        log = self
        for start, end in spans:
            kept = log.between(-np.inf, start).stretches + log.between(end, np.inf).stretches
            log = replace(log, stretches=tuple(sorted(kept, key=lambda s: (s.episode, s.start))))
        return log

    def edited(self, edit: Callable[[Stretch], Stretch]) -> "Log":
        return replace(self, stretches=tuple(map(edit, self.stretches)))


@dataclass(frozen=True)
class Logs:
    """Logs to fit to, and logs that are only ever scored on."""

    fit: tuple[Log, ...]
    holdout: tuple[Log, ...] = ()
    _: KW_ONLY
    window: float | None = None  # the seconds to replay at a time, where the default does not suit
    rest: tuple[Log, ...] = ()  # of the robot standing still, with its IMUs and force sensors alone

    @classmethod
    def of(cls, logs: "Logs | Log | Iterable[Log]") -> "Logs":
        if isinstance(logs, Logs):
            return logs
        return cls(tuple(logs) if isinstance(logs, Iterable) else (logs,))

    def __post_init__(self) -> None:
        for log in (*self.fit, *self.holdout, *self.rest):
            expect(log, Log, "`project.read_log(path)` reads one.")
            for stretch in log.stretches:
                for name, series in {**stretch.commands, **stretch.measurements}.items():
                    with at(f'{log.path}: "{name}"'):
                        _require_sound(series)

    @property
    def all(self) -> tuple[Log, ...]:
        return (*self.fit, *self.holdout)


def _require_sound(series: Series) -> None:
    """Logs that a program builds have passed through no reader."""
    time, values = series.time, series.values
    if not all(isinstance(own, np.ndarray) and own.ndim == 1 for own in (time, values)):
        raise InputError("its times and its values must each be a flat array.")
    if len(time) != len(values):
        raise InputError(f"it has {len(time)} times, and {len(values)} values.")
    if not (finite := np.isfinite(time) & np.isfinite(values)).all():
        raise InputError(f"sample {finite.argmin()} is not a finite number. Leave such ones out.")
    if not (rising := time[1:] > time[:-1]).all():
        raise InputError(f"its clock does not rise at sample {rising.argmin() + 1}.")


def samples(logs: Iterable[Log], name: str) -> Array:
    """Every logged value of one signal."""
    found = (
        stretch.measurements.get(name) or stretch.commands.get(name)
        for log in logs
        for stretch in log.stretches
    )
    return np.concatenate([np.empty(0), *(series.values for series in found if series)])
