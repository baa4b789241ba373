"""The size of the logged motion, which sets the size of priors on any robot, large or small."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.identification.smoothing import Smooth
from realgap.identification.starts import choose_starts
from realgap.identification.windows import cut_windows, sample_period
from realgap.logs import Log
from realgap.logs.log import samples
from realgap.robot.effect import TIME
from realgap.robot.model import free_bodies
from realgap.worlds.assembly import Assembly
from realgap.worlds.mechanics import loads, state_arrays

_LEAST_SPEED = 0.05  # rad/s or m/s, for a joint that hardly moved


@dataclass(frozen=True)
class Motion:
    """The logs at a number of instants; every array has those on its first axis."""

    measured: dict[str, Smooth]
    commands: dict[str, Array]
    qpos: Array
    qvel: Array
    qacc: Array  # of joints alone
    ctrl: Array


def sample_motion(assembly: Assembly, logs: Sequence[Log], count: int = 200) -> Motion:
    seconds = max(sum(log.seconds for log in logs) / count, 1e-3)
    seconds = min(seconds, max(s.end - s.start for log in logs for s in log.stretches))
    windows = cut_windows(assembly.robot, logs, seconds)
    measured, model = windows.at_start, assembly.model
    state = choose_starts(assembly, measured).first(measured)
    qpos, qvel = state_arrays(model, state, len(windows))
    qacc, ctrl = np.zeros_like(qvel), np.zeros((len(windows), model.nu))
    for joint in assembly.robot.model.names("joint"):
        slot = assembly.state[f"joint.{joint}.velocity"].slot
        if position := measured.get(f"joint.{joint}.position"):
            qacc[:, slot] = position.acceleration[:, 0]
        elif velocity := measured.get(f"joint.{joint}.velocity"):
            qacc[:, slot] = velocity.rate[:, 0]
    commands = {name: sent[:, 0] for name, sent in windows.commands(1e-3, 0, 1).items()}
    for name, actuator in assembly.actuators.items():
        ctrl[:, model.actuator_ctrladr[model.actuator(actuator).id]] = commands[name]
    return Motion(measured, commands, qpos, qvel, qacc, ctrl)


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def _drive_sizes(logs: Sequence[Log], command: str, force: Array) -> dict[str, float]:
    sent = samples(logs, command)
    series = [stretch.commands[command] for log in logs for stretch in log.stretches]
    slews = np.concatenate([[0], *(np.diff(s.values) / np.diff(s.time) for s in series)])
    return {
        "ctrl": rms(sent),
        "ctrl.peak": np.abs(sent).max(),
        "ctrl.slew": rms(slews),
        "force": rms(force),
        "force.peak": np.abs(force).max(),
    }


def scales_of(assembly: Assembly, logs: Sequence[Log]) -> dict[str, float]:
    """See `Effect.priors`."""
    motion = sample_motion(assembly, logs)
    forces = loads(assembly.model, motion.qpos, motion.qvel, motion.qacc, motion.ctrl)
    scales = {"world.period": sample_period(logs)}
    scales[TIME] = max(stretch.end - stretch.start for log in logs for stretch in log.stretches)
    scales |= {name: rms(sent) for name, sent in motion.commands.items()}
    for command, name in assembly.actuators.items():
        force = forces.actuators[:, assembly.model.actuator(name).id]
        scales |= {
            f"actuator.{name}.{key}": max(float(size), 1e-9)
            for key, size in _drive_sizes(logs, command, force).items()
        }
        speed = rms(forces.speeds[:, assembly.model.actuator(name).id])
        scales[f"actuator.{name}.velocity"] = max(speed, _LEAST_SPEED)
    for body, free in free_bodies(assembly.model).items():
        velocity = motion.qvel[:, assembly.model.jnt_dofadr[free] :][:, :3]
        scales[f"body.{body}.speed"] = rms(np.linalg.norm(velocity, axis=1))
    scales |= {name: float(part.value.std()) for name, part in motion.measured.items()}
    for joint in assembly.robot.model.names("joint"):
        stem = f"joint.{joint}"
        if f"{stem}.position" in motion.measured or f"{stem}.velocity" in motion.measured:
            dof = assembly.state[f"{stem}.velocity"].slot
            speed = max(rms(motion.qvel[:, dof]), _LEAST_SPEED)
            inertia = float(forces.inertia[:, dof].mean())
            load = max(rms(forces.rigid[:, dof]), rms(forces.driven[:, dof]), inertia * speed)
            # A placeholder mass says nothing of the rotor, but the load and the motion do.
            felt = load / max(rms(motion.qacc[:, dof]), 10 * speed)
            scales[f"{stem}.velocity"], scales[f"{stem}.load"] = speed, load
            scales[f"{stem}.inertia"] = max(inertia, felt)
            scales.setdefault(f"{stem}.position", speed)
    return scales
