"""Recording logs from a stand-in, as an engineer would from a robot."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path

import mujoco
import numpy as np

from realgap import files
from realgap.arrays import Array, Named
from realgap.errors import InputError, at
from realgap.logs import Source, units
from realgap.logs.mapping import SIMULATED, is_simulated
from realgap.parameters import Randomness
from realgap.parameters.names import split
from realgap.project.project import Project
from realgap.project.stand_in import StandIn
from realgap.project.tables import expanded
from realgap.worlds import Twin, Worlds
from realgap.worlds.assembly import assemble
from realgap.worlds.storing import best_world
from realgap.worlds.worlds import ticks_per_period

_PER_WILDCARD = 3  # logs
_BAND = (0.2, 4.0)  # Hz
_TONES = 12
_LADDER = 2.0 ** np.arange(-7, 5.5, 0.5)
_FASTEST = {"rad/s": 10.0, "m/s": 1.5}
_TRIAL = 6.0  # s
_CLEAR = 0.1  # of a joint's range: nearer to a stop than this, it starts in the middle instead


def record(project: Project, seed: int = 0) -> list[Path]:
    """Drive the stand-in with sums of sines, and write the logs that `[logs]` names.

    It replaces only logs that it wrote itself.
    """
    stand_in, signals = project._stand_in, project._signals
    with at(project.path):
        if stand_in is None:
            raise InputError("`record` needs a [stand_in] table: the hidden values of the robot.")
        if not stand_in.robot.commands:
            raise InputError("`record` needs [commands] to drive the stand-in with.")
        if signals.in_world or len(signals.command_sources) > len(signals.commands):
            raise InputError(
                '`record` needs numbers for kp and kd, no enable, and no frame = "world".'
            )
        paths = _paths(project)
        hidden = stand_in.hidden(seed)
        keys = Randomness.seeded(seed, len(paths), "record")
        level = stand_in.amplitude or _tame_level(stand_in, hidden, keys)
        time, commands, _, measured = _drive(
            stand_in, hidden, keys, np.full(len(paths), level), stand_in.seconds
        )
        sources = {**signals.command_sources, **signals.measurement_sources}
        clock = project._files.time or "time"
        ticks = {None: 1, "s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[project._files.time_unit]
        for i, path in enumerate(paths):
            columns = _columns(sources, {n: v[i] for n, v in {**commands, **measured}.items()})
            files.write(path, _csv({clock: time * ticks, **columns, SIMULATED: np.ones(len(time))}))
    for cached in ("logs", "robot", "_as_modelled"):
        vars(project).pop(cached, None)
    return paths


def has_real_logs(project: Project) -> bool:
    found = project._files
    patterns = [
        p for e in (*found.fit, *found.holdout) for p in ((e,) if isinstance(e, str) else e)
    ]
    return not all(is_simulated(path) for pattern in patterns for path in found.matches(pattern))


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


def _drive(
    stand_in: StandIn, hidden: Twin, keys: Randomness, levels: Array, seconds: float
) -> tuple[Array, Named, Named, Named]:
    """Each row's time, and its commands, true state and measurements, (world, row)."""
    assembly = assemble(hidden.robot)
    ticks = ticks_per_period(stand_in.rate, assembly.model.opt.timestep)
    time = np.arange(round(seconds * stand_in.rate) + 1) / stand_in.rate
    commands, (pose, holding) = {}, _rest(hidden)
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
        middle = (low + high) / 2 if not low < 0 < high and np.isfinite(high - low) else 0.0
        middle = holding.get(name, middle)
        size = levels * (1.0 if stand_in.amplitude else _natural_size(hidden, name))
        commands[name] = np.clip(middle + size[:, None] * wave / np.abs(wave).max(), low, high)
    worlds = Worlds(
        hidden.robot, hidden.spread.best, timestep=1 / (stand_in.rate * ticks), randomness=keys
    )
    start = worlds.reset(pose, commands={name: v[:, :1] for name, v in commands.items()})
    held = {name: np.repeat(values[:, :-1], ticks, axis=1) for name, values in commands.items()}
    trace = worlds.advance(held, (len(time) - 1) * ticks)
    true, measured = (
        {
            name: np.where(
                worlds.diverged[:, None],
                np.nan,
                np.hstack([first[name], rest[name][:, ticks - 1 :: ticks]]),
            )
            for name in rest
        }
        for first, rest in ((start.true, trace.true), (start.measured, trace.measured))
    )
    return time, commands, true, measured


def _rest(hidden: Twin) -> tuple[dict[str, float], dict[str, float]]:
    """A pose clear of the stops, and the commands that keep it from falling onto them."""
    robot, actuators = hidden.robot, assemble(hidden.robot).actuators
    model = best_world(robot, hidden.spread.best)[0].compile()
    data, pose, holding = mujoco.MjData(model), {}, {}
    for joint in robot.model.names("joint"):
        if limits := robot.model.limits(joint):
            share = (data.joint(joint).qpos[0] - limits[0]) / (limits[1] - limits[0])
            if not _CLEAR < share < 1 - _CLEAR:
                data.joint(joint).qpos = pose[f"joint.{joint}.position"] = sum(limits) / 2
    mujoco.mj_forward(model, data)
    for name in robot.command_names:
        _, joint, quantity, _ = split(name)
        if quantity == "target":
            holding[name] = float(data.joint(joint).qpos[0])
        elif quantity in ("torque", "force") and (quantity == "force" or robot.model.limits(joint)):
            load = data.joint(joint).qfrc_bias[0] - data.joint(joint).qfrc_passive[0]
            holding[name] = float(load / (model.actuator(actuators[name]).gainprm[0] or 1))
    return pose, holding


def _natural_size(hidden: Twin, command: str) -> float:
    """A command that moves its joint at a moderate pace, so that one level suits all joints."""
    assembly = assemble(hidden.robot)
    model = assembly.model
    actuator = model.actuator(assembly.actuators[command])
    if ".target" in command or actuator.biastype[0] or actuator.trntype[0]:
        low, high = assembly.command_limits(command)
        return (high - low) / 8 if np.isfinite(high - low) else 0.2
    dof = model.jnt_dofadr[actuator.trnid[0]]
    force = 20 * model.dof_M0[dof] + 2 * model.dof_frictionloss[dof] + model.dof_damping[dof]
    return float(force / abs(actuator.gear[0] * actuator.gainprm[0]))


def _tame_level(stand_in: StandIn, hidden: Twin, keys: Randomness) -> float:
    """The strongest of a ladder of levels at which no joint is too fast or at its stops."""
    same = keys[np.zeros(len(_LADDER), int)]
    _, _, true, _ = _drive(stand_in, hidden, same, _LADDER, min(_TRIAL, stand_in.seconds))
    model, excess = hidden.robot.model, np.zeros(len(_LADDER))
    for name, values in true.items():
        kind, joint, quantity, _ = split(name)
        if quantity == "velocity":
            fastest = _FASTEST["rad/s" if kind == "joint" and not model.slides(joint) else "m/s"]
            excess = np.maximum(excess, np.percentile(np.abs(values), 99, axis=1) / fastest)
        elif kind == "joint" and (limits := model.limits(joint)):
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


def _csv(columns: Named) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(columns)
    np.savetxt(text, np.column_stack(list(columns.values())), "%.10g", ",")
    return text.getvalue()
