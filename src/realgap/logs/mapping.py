"""From a recording's columns to a log of the robot's signals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import scipy

from realgap.arrays import Array
from realgap.errors import InputError, at, listed
from realgap.logs import gaps
from realgap.logs.log import Log, Series, Stretch
from realgap.logs.readers.reading import read_recording
from realgap.logs.recording import Column, Episode, Recording
from realgap.logs.source import Source
from realgap.parameters.names import split, whole

SIMULATED = "simulated"
"""The last column of a stand-in's log, so that no copy of it can pass for a real one."""


def read_log(
    path: str | Path | Sequence[Path],
    commands: Mapping[str, Source],
    measurements: Mapping[str, Source],
    *,
    time: str | None = None,
    time_unit: str | None = None,
    rate: float | None = None,
) -> Log:
    """Read a file, a folder, or several files that were recorded together."""
    wanted = {name for s in (*commands.values(), *measurements.values()) for name in s.columns}
    path = Path(path) if isinstance(path, str) else path
    recording = read_recording(
        path, time=time, time_unit=time_unit, rate=rate, columns=sorted(wanted)
    )
    return map_recording(recording, commands, measurements)


def is_simulated(path: Path) -> bool:
    """Whether `record` wrote this file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.readline(1 << 20).rstrip().endswith(f",{SIMULATED}".encode())


def map_recording(
    recording: Recording, commands: Mapping[str, Source], measurements: Mapping[str, Source]
) -> Log:
    stretches: list[Stretch] = []
    clocks: dict[str, list[Array]] = {}
    warnings = list(recording.warnings)
    reason = ""
    if not commands and not measurements:
        raise InputError("[commands] and [measurements] are empty. Map the logs' columns there.")
    with at(recording.path):
        for number, episode in enumerate(recording.episodes):
            mapper = _Mapper(episode)
            stretches += mapper.stretches(commands, measurements, number)
            reason = mapper.shortage
            place = f"episode {number}: " if len(recording.episodes) > 1 else ""
            warnings += [f"{recording.path}: {place}{text}" for text in mapper.warnings()]
            for label, stamps in mapper.clocks():
                clocks.setdefault(label, []).append(stamps)
        if not stretches:
            raise InputError(f"there is no time at which all the mapped signals are known.{reason}")
    return Log(
        recording.path,
        tuple(stretches),
        warnings=tuple(warnings),
        simulated=is_simulated(recording.path),
        clocks={label: tuple(stamps) for label, stamps in clocks.items()},
    )


@dataclass
class _Mapper:
    """Maps one episode, and keeps account of what is wrong with it."""

    episode: Episode
    holes: dict[gaps.Span, list[str]] = field(default_factory=dict)
    problems: dict[str, None] = field(default_factory=dict)
    used: dict[str, Column] = field(default_factory=dict)
    shortage: str = ""  # the likeliest reason, should there be no stretch

    def stretches(
        self, commands: Mapping[str, Source], measurements: Mapping[str, Source], number: int
    ) -> list[Stretch]:
        sent = {name: self._signal(name, source, True) for name, source in commands.items()}
        seen = {name: self._signal(name, source, False) for name, source in measurements.items()}
        few = [n for n, series in (sent | seen).items() if len(series.time) < 1 + (n in seen)]
        self.shortage = f" It has fewer than two values of {listed(few)}." if few else ""
        if not all(len(series.time) for series in (*sent.values(), *seen.values())):
            self.problems["a mapped signal has no values, so it is left out."] = None
            return []
        seen |= _unit_quaternions(seen)
        start = max(series.time[0] for series in (*sent.values(), *seen.values()))
        end = min(series.time[-1] for series in (seen or sent).values())
        for series in sent.values():
            if gaps.is_regular(series.time):
                end = min(end, series.time[-1] + gaps.longest_step(series.time))
        if start >= end and not few:
            last = max(sent | seen, key=lambda name: (sent | seen)[name].time[0])
            self.shortage = f" {last} starts at {start:.6g} s, and another ends at {end:.6g} s."
        unbroken = Stretch(start, end, sent, seen, episode=number)
        parts = (unbroken.cut(*span) for span in gaps.remaining(start, end, self.holes))
        return [part for part in parts if part]

    def warnings(self) -> list[str]:
        found = list(self.problems)
        if self.holes:
            (first, last), names = min(self.holes.items())
            others = f", and {len(self.holes) - 1} more after it" if len(self.holes) > 1 else ""
            found.append(
                f"a gap of {last - first:.3g} s from {first:.6g} s in "
                f"{listed(dict.fromkeys(names))}{others}. Nothing is interpolated or "
                "replayed across a gap."
            )
        return found

    def clocks(self) -> list[tuple[str, Array]]:
        first = {id(column.time): (n, column) for n, column in reversed(self.used.items())}
        return [
            (f"{column.clock} of {name}" if len(first) > 1 else str(column.clock), column.time)
            for name, column in reversed(first.values())
            if column.time is not None
        ]

    def _signal(self, name: str, source: Source, is_command: bool) -> Series:
        if source.angles:
            turn = _quaternion([self._signal(name, angle, False) for angle in source.angles])
            return turn["wxyz".index(split(name).component or "")]
        with at(f'"{name}"'):
            is_position = split(name).quantity == "position" or (
                split(name).quantity == "target" and bool(source.wrap)
            )
            terms = [self._column(c, source, is_command, is_position) for c in source.columns]
        time = max(terms, key=lambda term: len(term.time)).time
        if not all(len(term.time) for term in terms):
            return Series(np.empty(0), np.empty(0))
        total = np.zeros(len(time))
        for term, weight in zip(terms, source.columns.values(), strict=True):
            total += weight * (term.held(time) if is_command else term.at(time))
        if source.repeats and (fresh := np.flatnonzero(np.diff(total)) + 1).size > 1:
            time, total = time[fresh], total[fresh]  # the first value is of unknown age
        return Series(time, total * source.scale + source.offset)

    def _column(self, name: str, source: Source, is_command: bool, is_position: bool) -> Series:
        if name not in self.episode.columns:
            if name not in self.episode.constants:
                return Series(np.empty(0), np.empty(0))
            if not is_command:
                raise InputError(f'"{name}" is a single number in the header, not a series.')
            return Series(np.zeros(1), np.array([float(self.episode.constants[name])]))
        column = self.used[name] = self.episode.columns[name]
        if column.time is None:
            raise InputError(
                'the log has no clock. Name it with [logs] time = "...", or give [logs] rate.'
            )
        if not len(column.time):
            return Series(np.empty(0), np.empty(0))
        time, turns = gaps.straightened(column.time)
        if len(turns):
            self.problems[
                f"the clock runs backwards at {_place(column, turns[0])}. What follows is taken "
                "as a separate stretch."
            ] = None
        rows = gaps.rising(time)
        time, values = time[rows], column.values[rows].astype(float)
        known = np.abs(values) < 1e100
        if not known.all():
            self.problems[
                f'the column "{name}" has {(~known).sum()} missing or NaN values, the first at '
                f"{_place(column, rows[~known][0])}. They are left out."
            ] = None
        gaps_count = not is_command or gaps.is_regular(time)
        for span in gaps.unknown_spans(time, known, gaps.longest_step(time), gaps_count):
            self.holes.setdefault(span, []).append(name)
        values = source.unwrapped(values[known], is_position) * source.factor(name, column)
        return Series(time[known], values)


def _place(column: Column, row: int) -> str:
    line = f"line {column.lines[row]}, " if column.lines is not None else ""
    return f"{line}{column.time[row]:.6g} s" if column.time is not None else line


def _quaternion(angles: Sequence[Series]) -> list[Series]:
    """w, x, y and z of turns about the world's x, then y, then z, as in a URDF's `rpy`."""
    time = max(angles, key=lambda angle: len(angle.time)).time
    if not all(len(angle.time) for angle in angles):
        return [Series(np.empty(0), np.empty(0))] * 4
    table = np.column_stack([np.interp(time, a.time, np.unwrap(a.values)) for a in angles])
    turns = scipy.spatial.transform.Rotation.from_euler("xyz", table).as_quat(scalar_first=True)
    return [Series(time, part.copy()) for part in turns.T]


def _unit_quaternions(signals: Mapping[str, Series]) -> dict[str, Series]:
    """Each orientation at unit length, and without the flips between q and -q."""
    mended: dict[str, Series] = {}
    for stem in {whole(name) for name in signals if split(name).quantity == "orientation"}:
        names = [f"{stem}[{part}]" for part in "wxyz"]
        if not all(name in signals for name in names):
            raise InputError(f'"{stem}" needs all four components.')
        time = signals[names[0]].time
        for name in names:
            time = np.intersect1d(time, signals[name].time)
        turns = np.stack([signals[name].at(time) for name in names], axis=1)
        length = np.linalg.norm(turns, axis=1)
        if not (length > 0).any():
            raise InputError(f'"{stem}" is never a quaternion: its components are all zero.')
        time, turns = time[length > 0], turns[length > 0] / length[length > 0, None]
        flips = np.concatenate([[turns[0, 0] < 0], (turns[1:] * turns[:-1]).sum(axis=1) < 0])
        turns *= np.where(np.cumsum(flips) % 2, -1, 1)[:, None]
        mended |= {name: Series(time, turns[:, i].copy()) for i, name in enumerate(names)}
    return mended
