"""Recording logs from a stand-in, as an engineer would from a robot."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from realgap import files, plugins
from realgap.arrays import Array, Named
from realgap.errors import InputError, at, listed
from realgap.logs import Log, units
from realgap.logs.mapping import SIMULATED, is_simulated
from realgap.logs.source import Source
from realgap.monitoring import attempts
from realgap.parameters import Randomness
from realgap.parameters.names import split
from realgap.progress import logger
from realgap.project.command_files import csv_text, read_commands
from realgap.project.project import Project
from realgap.project.stand_in import StandIn
from realgap.project.tables import expanded
from realgap.tasks import Policy
from realgap.worlds import Twin, Worlds
from realgap.worlds.assembly import assemble
from realgap.worlds.playing import play, rest
from realgap.worlds.worlds import Trace, ticks_per_period

_PER_WILDCARD = 3  # logs
_BAND = (0.2, 4.0)  # Hz
_TONES = 12
_MOST_ROWS = 1_000_000
_LADDER = 2.0 ** np.arange(-7, 5.5, 0.5)
_FASTEST = {"rad/s": 10.0, "m/s": 1.5}
_TRIAL = 6.0  # s


def record(project: Project, *, seed: int = 0, commands: Path | None = None) -> list[Path]:
    """Drive the stand-in with sines or a controller, and write the logs that `[logs]` names.

    It replaces only logs that it wrote itself. With `commands`, a file as `excite` writes, it
    plays those instead, and adds one log to those that `[logs] fit` matches.
    """
    stand_in, signals = project._stand_in, project._signals
    with at(project.path):
        if stand_in is None:
            raise InputError("`record` needs a [stand_in] table: the hidden values of the robot.")
        if not stand_in.robot.commands:
            raise InputError("`record` needs [commands] to drive the stand-in with.")
        as_angles = any(source.angles for source in signals.measurement_sources.values())
        if signals.in_world or as_angles or len(signals.command_sources) > len(signals.commands):
            raise InputError(
                '`record` needs numbers for kp and kd, and no enable, frame = "world" or '
                'order = "rpy".'
            )
    for cached in ("logs", "robot", "_as_modelled"):
        vars(project).pop(cached, None)
    if stand_in.controller and not commands:
        with at(project.path):
            return _controlled(project, stand_in, seed)
    played = read_commands(commands, stand_in.robot) if commands else None
    with at(project.path):
        hidden = stand_in.hidden(seed)
        if commands and played:
            paths = [_new_path(project, commands.stem)]
            keys = Randomness.seeded(seed, 1, f"record {paths[0].name}")
            seconds = min(series.time[-1] for series in played.commands.values())
            time = _times(stand_in, seconds)
            sent = {name: series.held(time)[None] for name, series in played.commands.items()}
            pose = rest(hidden, played.start)[0]
        else:
            paths = _paths(project)
            keys = Randomness.seeded(seed, len(paths), "record")
            level = stand_in.amplitude or _tame_level(stand_in, hidden, keys)
            time = _times(stand_in, stand_in.seconds)
            pose, sent = _sines(stand_in, hidden, keys, np.full(len(paths), level), time)
        trace = _drive(stand_in, hidden, keys, pose, sent)
        if lacking := [name for name in signals.prescribed if name not in trace.true]:
            raise InputError(f"[stand_in]: none of its effects gives {listed(lacking)}.")
        measured = {**trace.measured, **{name: trace.true[name] for name in signals.prescribed}}
    with files.together(project._files.folder):  # each seed hides another robot
        for i, path in enumerate(paths):
            _write(project, path, time, {n: v[i] for n, v in {**sent, **measured}.items()})
    return paths


def _controlled(project: Project, stand_in: StandIn, seed: int) -> list[Path]:
    """One log for each episode in which the project's controller drives the stand-in."""
    assert stand_in.controller and stand_in.task
    paths, seconds = _paths(project), stand_in.seconds
    with at("[record]"):
        controller = plugins.find(stand_in.controller, project.path.parent)
        task = replace(stand_in.task, seconds=seconds, hold=min(stand_in.task.hold, seconds))
        keys, hidden = Randomness.seeded(seed, len(paths), "record"), stand_in.hidden(seed)
        tried = attempts(controller, task, hidden, keys, rate=stand_in.rate)
    with files.together(project._files.folder):
        for path, (log, _) in zip(paths, tried, strict=True):
            if log.seconds < seconds - 1 / task.rate:
                logger.warning(
                    f"{path} ends after {log.seconds:.3g} s, where the controller failed."
                )
            _write_log(project, path, log)
    return paths


def record_attempts(project: Project, policy: Policy, count: int, seed: int) -> list[Path]:
    """Let a policy try its task on the stand-in, with a log of each attempt in `attempts/`."""
    if project._stand_in is None or project.task is None or not 1 <= count <= 1000:
        raise InputError(f"{project.path}: --attempts takes 1 to 1000, a [stand_in] and a [task].")
    hidden, paths = project._stand_in.placed(seed), []
    hidden = replace(hidden, coverage=getattr(policy, "ranges", {}))
    tried = attempts(policy, project.task, hidden, Randomness.seeded(seed, count, "attempts"))
    with files.together(project.out):
        for log, _ in tried:
            paths.append(project.out / "attempts" / f"{log.path}.csv")
            _write_log(project, paths[-1], log)
    return paths


def _write_log(project: Project, path: Path, log: Log) -> None:
    (stretch,) = log.stretches
    series = {**stretch.commands, **stretch.measurements, **stretch.goals}
    time, values = next(iter(series.values())).time, {n: s.values for n, s in series.items()}
    _write(project, path, time, values, list(stretch.goals))


def _write(
    project: Project, path: Path, time: Array, values: Named, goals: Sequence[str] = ()
) -> None:
    sources = {**project._signals.command_sources, **project._signals.measurement_sources}
    ticks = {None: 1, "s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[project._files.time_unit]
    clock = {project._files.time or "time": time * ticks}
    columns = {**_columns(sources, values), **{name: values[name] for name in goals}}
    files.write(path, csv_text({**clock, **columns, SIMULATED: np.ones(len(time))}))


def has_real_logs(project: Project) -> bool:
    found = project._files
    return not all(map(is_simulated, found.existing((*found.fit, *found.holdout))))


def _paths(project: Project) -> list[Path]:
    found, paths = project._files, []
    for entry in (*found.fit, *found.holdout):
        if not isinstance(entry, str) or not entry.lower().endswith(".csv"):
            raise InputError(f"[logs]: `record` writes single .csv files, and {entry} is none.")
        existing = found.matches(entry)
        for path in existing:
            if not is_simulated(path):
                raise InputError(
                    f"[logs]: {path} was not written by `record`, so it stays. Name others."
                )
        numbers = range(1, _PER_WILDCARD + 1)
        paths += [
            *(found.folder / expanded(entry).replace("*", str(n)) for n in numbers),
            *existing,
        ]
    return list(dict.fromkeys(paths))


def _new_path(project: Project, stem: str) -> Path:
    """A free name that one of the patterns in `[logs] fit` matches."""
    found = project._files
    for entry in found.fit:
        if isinstance(entry, str) and "*" in entry and entry.lower().endswith(".csv"):
            names = (expanded(entry).replace("*", f"{stem}-{n}") for n in itertools.count(1))
            return next(found.folder / name for name in names if not (found.folder / name).exists())
    raise InputError('[logs] fit needs a pattern such as "logs/fit-*.csv", to name the new log by.')


def _times(stand_in: StandIn, seconds: float) -> Array:
    if not 10 <= seconds * stand_in.rate <= _MOST_ROWS:
        raise InputError(
            f"[record]: {seconds:g} s at {stand_in.rate:g} Hz is not from 10 to a million rows."
        )
    return np.arange(round(seconds * stand_in.rate) + 1) / stand_in.rate


def _drive(
    stand_in: StandIn, hidden: Twin, keys: Randomness, pose: Mapping[str, float], commands: Named
) -> Trace:
    """The true state and the measurements at each row of the commands, (world, row)."""
    ticks = ticks_per_period(stand_in.rate, assemble(hidden.robot).model.opt.timestep)
    worlds = Worlds(
        hidden.robot, hidden.spread.best, timestep=1 / (stand_in.rate * ticks), randomness=keys
    )
    trace = play(worlds, pose, commands, ticks)
    return Trace(
        *({n: v[:, ::ticks] for n, v in of.items()} for of in (trace.true, trace.measured))
    )


def _sines(
    stand_in: StandIn, hidden: Twin, keys: Randomness, levels: Array, time: Array
) -> tuple[dict[str, float], dict[str, Array]]:
    """A pose to start in, and a sum of sines for each command, (world, row)."""
    assembly = assemble(hidden.robot)
    commands, (pose, holding) = {}, rest(hidden)
    for name in hidden.robot.command_names:
        tones = keys.fold(name)[:, None].fold(np.arange(_TONES))
        places = (np.arange(_TONES) + tones.uniform("pitch")) / _TONES
        pitches, phases = _BAND[0] * (_BAND[1] / _BAND[0]) ** places, tones.uniform("phase")
        # Force rises with pitch, or the slowest tones would make nearly all the motion.
        weights = np.ones_like(pitches) if ".target" in name else np.sqrt(pitches)
        wave = sum(
            weights[:, [k]] * np.sin(2 * np.pi * (pitches[:, [k]] * time + phases[:, [k]]))
            for k in range(_TONES)
        ) * np.minimum(time, 1)
        low, high = assembly.command_limits(name)
        size = levels * (1.0 if stand_in.amplitude else _natural_size(hidden, name))
        swing = size[:, None] * wave / np.abs(wave).max()
        commands[name] = np.clip(holding[name] + swing, low, high)
    return pose, commands


def _natural_size(hidden: Twin, command: str) -> float:
    """A command that moves its joint at a moderate pace, so that one level suits all joints."""
    assembly = assemble(hidden.robot)
    model = assembly.model
    actuator = model.actuator(assembly.actuators[command])
    if ".target" in command or actuator.biasprm[1:3].any() or actuator.trntype[0]:
        low, high = assembly.command_limits(command)
        return (high - low) / 8 if np.isfinite(high - low) else 0.2
    dof = model.jnt_dofadr[actuator.trnid[0]]
    force = 20 * model.dof_M0[dof] + 2 * model.dof_frictionloss[dof] + model.dof_damping[dof]
    return float(force / abs(actuator.gear[0] * actuator.gainprm[0]))


def _tame_level(stand_in: StandIn, hidden: Twin, keys: Randomness) -> float:
    """The strongest of a ladder of levels at which no joint is too fast or at its stops."""
    same = keys[np.zeros(len(_LADDER), int)]
    time = _times(stand_in, min(max(_TRIAL, 10 / stand_in.rate), stand_in.seconds))
    true = _drive(stand_in, hidden, same, *_sines(stand_in, hidden, same, _LADDER, time)).true
    model, excess = hidden.robot.model, np.zeros(len(_LADDER))
    for name, values in true.items():
        kind, joint, quantity, _ = split(name)
        if kind == "joint" and joint not in model.names("joint"):  # one that an effect added
            continue
        if quantity == "velocity":
            fastest = _FASTEST["rad/s" if kind == "joint" and not model.slides(joint) else "m/s"]
            excess = np.maximum(excess, np.percentile(np.abs(values), 99, axis=1) / fastest)
        elif (kind, quantity) == ("joint", "position") and (limits := model.limits(joint)):
            stopped = (values <= limits[0]) | (values >= limits[1])
            excess = np.maximum(excess, stopped.mean(axis=1) / 0.02)
    if np.isnan(excess).all():
        raise InputError("[stand_in]: its simulation blows up at any level of command.")
    # A robot that falls over by itself is fast at every level; then allow a little more than that.
    tame = excess <= max(1.0, 1.3 * np.nanmedian(excess[:4]))
    return float(_LADDER[np.flatnonzero(tame)[-1] if tame.any() else np.nanargmin(excess)])


def _columns(sources: Mapping[str, Source], signals: Named) -> dict[str, Array]:
    """The columns that these sources would turn back into these signals."""
    names = list(dict.fromkeys(name for source in sources.values() for name in source.columns))
    weights, wanted = np.zeros((len(sources), len(names))), []
    for row, (signal, source) in enumerate(sources.items()):
        factor = source.scale * (units.factor(source.unit, source.si) if source.unit else 1)
        for name, weight in source.columns.items():
            weights[row, names.index(name)] = weight * factor
        wanted.append(signals[signal] - source.offset)
    if not np.isfinite(wanted).all():
        raise InputError("[stand_in]: its simulation blew up. Lower [record] amplitude.")
    if np.linalg.matrix_rank(weights) < len(sources):
        raise InputError("`record` needs a column of its own for each signal.")
    inverse = np.linalg.inv(weights) if len(names) == len(sources) else np.linalg.pinv(weights)
    return dict(zip(names, inverse @ np.array(wanted), strict=True))
