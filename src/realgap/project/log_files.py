"""`[logs]`: which files there are, and reading them."""

import glob
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from realgap.errors import InputError, at, choices
from realgap.identification.resting import DRIFTING
from realgap.identification.starts import rotations
from realgap.logs import Log, Logs, Series, Stretch, read_recording
from realgap.logs.mapping import read_log
from realgap.logs.source import Source
from realgap.parameters.distributions import is_number
from realgap.parameters.names import split
from realgap.progress import logger, progress
from realgap.project.signals import Signals
from realgap.project.tables import Table, expanded
from realgap.robot.signals import components

Entry = str | tuple[str, ...]  # a pattern, of which each match is a log; or the files of one log
Files = tuple[Path, ...]


@dataclass(frozen=True)
class LogFiles:
    folder: Path  # paths are relative to it
    fit: tuple[Entry, ...] = ()
    holdout: tuple[Entry, ...] = ()
    time: str | None = None
    time_unit: str | None = None
    rate: float | None = None
    window: float | None = None
    exclude: Mapping[str, list[tuple[float, float]]] = field(default_factory=dict)
    rest: tuple[Entry, ...] = ()

    def matches(self, pattern: str) -> list[Path]:
        """The files or folders that a pattern names. `*` is the only wildcard."""
        whole = str(self.folder / expanded(pattern))
        escaped = "*".join(map(glob.escape, whole.split("*")))
        return sorted(map(Path, glob.glob(escaped, recursive=True)))  # noqa: PTH207

    def existing(self, entries: Iterable[Entry]) -> Iterator[Path]:
        """The files that these entries match now. Unlike in `find`, there may be none."""
        for entry in entries:
            for pattern in (entry,) if isinstance(entry, str) else entry:
                yield from self.matches(pattern)

    def find(self, role: str) -> list[Files]:
        """The files of each log in `fit`, `holdout` or `rest`."""
        found: dict[Files, Files] = {}
        for entry in getattr(self, role):
            paths = []
            for pattern in (entry,) if isinstance(entry, str) else entry:
                with at(f"[logs] {role}"):
                    paths += self.matches(pattern) or self._missing(pattern)
            for files in [(p,) for p in paths] if isinstance(entry, str) else [tuple(paths)]:
                found.setdefault(tuple(path.resolve() for path in files), files)
        return list(found.values())

    def read(self, signals: Signals) -> Logs:
        held, fitted = self.find("holdout"), self.find("fit")
        kept_out = {path.resolve() for files in held for path in files}
        for files in [files for files in fitted if files[0].resolve() in kept_out]:
            logger.warning(f"{files[0]} is in both fit and holdout, so it is only held out.")
            fitted.remove(files)
        if not fitted:
            raise InputError('[logs] leaves no log to fit. Name some: fit = ["logs/*.csv"].')
        for pattern in self.exclude:
            if not any(self._names(pattern, files) for files in (*fitted, *held)):
                raise InputError(f'[logs] exclude: "{pattern}" is not among the logs.')
        logs = []
        with progress("Reading", len(fitted) + len(held), "log") as advance:
            for files in (*fitted, *held):
                logs.append(self.read_one(files, signals))
                advance()
        rest = tuple(self.read_one(files, _drifting(signals)) for files in self.find("rest"))
        return Logs(
            tuple(logs[: len(fitted)]), tuple(logs[len(fitted) :]), window=self.window, rest=rest
        )

    def read_run(self, files: Files, signals: Signals, goals: Sequence[str]) -> Log:
        """With a policy's `goals` too, if the log has them all under their own names."""
        try:
            return self.read_one(files, signals, goals)
        except InputError as error:
            if not goals:
                raise
            log = self.read_one(files, signals)
            logger.info(f"The task's goals are not read. {error}")
            return log

    def read_one(self, files: Files, signals: Signals, goals: Sequence[str] = ()) -> Log:
        """As the project maps it; or, if it is a runner's log, as the runner wrote it."""
        try:
            log = self._mapped(files, signals, goals)
        except InputError:
            if not _is_from_runner(files, signals):
                raise
            signals = signals.as_run()
            log = replace(self, time="time", time_unit="s", rate=None)._mapped(
                files, signals, goals
            )
        for name in signals.in_world:
            log = log.edited(lambda stretch, name=name: _into_body_frame(stretch, name))  # type: ignore[misc]
        spans = [s for key, own in self.exclude.items() if self._names(key, files) for s in own]
        log = _excluded(log, spans)
        for warning in log.warnings:
            logger.warning(warning)
        return log

    def _mapped(self, files: Files, signals: Signals, goals: Sequence[str]) -> Log:
        log = read_log(
            files[0] if len(files) == 1 else files,
            {**signals.command_sources, **{name: Source({name: 1.0}) for name in goals}},
            signals.measurement_sources,
            time=self.time,
            time_unit=self.time_unit,
            rate=self.rate,
        )
        return log.edited(partial(_goals_apart, goals)) if goals else log

    def _names(self, pattern: str, files: Files) -> bool:
        """Whether a key of `exclude` means this log, by its path or its file's name alone."""
        meant = {path.resolve() for path in self.matches(pattern)}
        return any(path.resolve() in meant or path.name == pattern for path in files)

    def _missing(self, pattern: str) -> list[Path]:
        path = self.folder / expanded(pattern)
        if not path.parent.is_dir():
            raise InputError(f'no file matches "{pattern}": there is no folder {path.parent}.')
        names = sorted(other.name for other in path.parent.iterdir())
        hint = choices(path.name, names, f"The files in {path.parent}")
        raise InputError(f'no file matches "{pattern}". {hint}')


def _goals_apart(goals: Sequence[str], stretch: Stretch) -> Stretch:
    """They were read among the commands, since they too hold until the next value."""
    commands = {name: series for name, series in stretch.commands.items() if name not in goals}
    told = {name: stretch.commands[name] for name in goals}
    whole = stretch.whole and _goals_apart(goals, stretch.whole)
    return replace(stretch, commands=commands, goals=told, whole=whole)


def _is_from_runner(files: Files, signals: Signals) -> bool:
    """Whether the commands are logged under their own names, which the project does not use."""
    names = {command.name for command in signals.commands}
    if not names or any(names & s.columns.keys() for s in signals.command_sources.values()):
        return False
    try:
        read_recording(files, time="time", time_unit="s", columns=sorted(names))
    except InputError:
        return False
    return True


def _drifting(signals: Signals) -> Signals:
    """The signals that a recording at rest needs to have."""
    sources = signals.measurement_sources
    kept = {name: source for name, source in sources.items() if split(name).quantity in DRIFTING}
    if not kept:
        raise InputError(
            "[logs] rest serves a gyro, accelerometer or force sensor; none is measured."
        )
    return replace(signals, command_sources={}, measurement_sources=kept, in_world=())


def _excluded(log: Log, spans: list[tuple[float, float]]) -> Log:
    first, last = min(s.start for s in log.stretches), max(s.end for s in log.stretches)
    extent = f"{log.path}, which runs from {first:.6g} to {last:.6g} s"
    for start, end in spans:
        if end < first or start > last:
            logger.warning(f"[logs] exclude: {start:.12g} to {end:.12g} s lies outside {extent}.")
    if not (kept := log.without(spans)).stretches:
        raise InputError(f"[logs] exclude leaves nothing of {extent}. Take it off the list.")
    return kept


def _into_body_frame(stretch: Stretch, name: str) -> Stretch:
    kind, owner, *_ = split(name)
    measured, orientation = stretch.measurements, f"{kind}.{owner}.orientation"
    time = measured[components(name)[0]].time
    turn = rotations(orientation, {n: measured[n].at(time) for n in components(orientation)})
    turned = turn.apply(np.stack([measured[n].at(time) for n in components(name)], 1), inverse=True)
    changed = {part: Series(time, turned[:, i].copy()) for i, part in enumerate(components(name))}
    return replace(stretch, measurements={**measured, **changed})


def parse_log_files(entries: Any, folder: Path) -> LogFiles:
    keys = ("fit", "holdout", "rest", "time", "time_unit", "rate", "window", "exclude")
    table = Table(entries, keys)
    roles = []
    for role in ("fit", "holdout", "rest"):
        items = [tuple(item) if isinstance(item, list) else item for item in table.many(role)]
        if not all(item and isinstance(item, str | tuple) for item in items):
            raise InputError(f'{role} must list paths in quotes: {role} = ["logs/*.csv"].')
        roles.append(tuple(items))
    with at("exclude"):
        exclude = {
            k: _spans(k, v) for k, v in Table(table.entries.get("exclude", {})).entries.items()
        }
    window = table.number("window", positive=True)
    if window is not None and not 0.01 <= window <= 600:
        raise InputError("window must be from 0.01 to 600 seconds.")
    return LogFiles(
        folder,
        roles[0],
        roles[1],
        table.text("time"),
        table.text("time_unit", ("s", "ms", "us", "ns")),
        table.number("rate", positive=True),
        window,
        exclude,
        roles[2],
    )


def _spans(path: str, spans: Any) -> list[tuple[float, float]]:
    if isinstance(spans, dict):
        raise InputError(f'put the name in quotes: "{".".join([path, *list(spans)[:1]])}".')
    if isinstance(spans, list) and spans and all(map(is_number, spans)):
        spans = [spans]
    if not isinstance(spans, list) or not all(
        isinstance(span, list)
        and len(span) == 2
        and all(map(is_number, span))
        and span[0] < span[1]
        for span in spans
    ):
        raise InputError(f'"{path}" needs [[from, to], ...] in seconds, each from below its to.')
    return [(start, end) for start, end in spans]
