"""An untrained network that suits a robot and its logs: what it sees, and what it moves."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np

from realgap.arrays import Array
from realgap.effects.learned.effect import Learned
from realgap.effects.learned.inputs import Input
from realgap.effects.learned.network import Layers
from realgap.errors import InputError
from realgap.identification.learning.motion import STRIDE, Motion
from realgap.identification.scales import rms
from realgap.parameters.names import split
from realgap.robot.model import free_bodies
from realgap.robot.signals import components
from realgap.worlds.assembly import Assembly

_LAGS = (0.0, 0.02, 0.08)  # of a window's length
_SLOW = 0.1  # of a joint's usual speed
_WIDTH = 32  # units in each of two hidden layers, at least
_LEAST_RADIUS = 1e-3  # of an input that the logs hardly vary, so that its noise is not magnified
_LEAST_ACCELERATION = 1e-3
_SPEEDS = {"load": "velocity", "force": "velocity", "torque": "gyro"}


def speed_moved_by(output: str) -> str:
    kind, owner, quantity, axis = split(output)
    return f"{kind}.{owner}.{_SPEEDS[quantity]}" + (f"[{axis}]" if axis else "")


def blank_network(assembly: Assembly, motion: Motion, generator: np.random.Generator) -> Learned:
    """A black box whose outputs are still zero, and are in units of the logged accelerations."""
    outputs = tuple(_outputs(assembly, motion))
    if not outputs:
        raise InputError(
            "learning needs the state in the logs. Add a joint's position or velocity, or a free "
            "body's pose, to [measurements]."
        )
    inputs = (*_state_inputs(assembly, motion), *_command_inputs(assembly, motion))
    width = max(_WIDTH, 8 * len(outputs))
    layers = [
        generator.normal(0, 1.5 / np.sqrt(len(inputs)), (len(inputs) + 1, width)),
        generator.normal(0, 1 / np.sqrt(width), (width + 1, width)),
        np.zeros((width + len(inputs) + 1, len(outputs))),
    ]
    accelerations = (motion.acceleration(speed_moved_by(name)) for name in outputs)
    sizes = [max(rms(values[motion.covered]), _LEAST_ACCELERATION) for values in accelerations]
    unscaled = Learned(
        "black",
        motion.period,
        inputs,
        numbers(np.zeros(len(inputs))),
        numbers(np.ones(len(inputs))),
        outputs,
        numbers(np.array(sizes)),
        tuple(map(numbers, layers)),
    )
    return rescaled(unscaled, logged_inputs(unscaled, motion)[motion.covered[:, :-1]])


def rescaled(network: Learned, seen: Array) -> Learned:
    """The network with its inputs scaled so that what it has `seen` would span -1 to 1."""
    seen = seen.reshape(-1, len(network.inputs)) * network.radii + network.centres
    low, high = np.percentile(seen[np.isfinite(seen).all(axis=1)], [0.2, 99.8], axis=0)
    radii = np.maximum((high - low) / 2, _LEAST_RADIUS)
    return replace(network, centres=numbers((low + high) / 2), radii=numbers(radii))


def with_layers(network: Learned, layers: Layers) -> Learned:
    return replace(network, layers=tuple(numbers(np.asarray(layer)) for layer in layers))


def numbers(array: Array) -> Any:
    """Nested tuples, with no more digits than training gives."""
    return tuple(numbers(row) if array.ndim > 1 else float(f"{row:.7g}") for row in array)


def filtered_commands(network: Learned, motion: Motion) -> list[Array]:
    """Each of a network's filters of the commands, (window, step)."""
    columns = [{n: v[:, k] for n, v in motion.commands.items()} for k in range(2 * motion.steps)]
    states = [network.start(columns[0], {})]
    for sent in columns:
        states.append(network.filtered(states[-1], sent, np.asarray(motion.period)))
    return [np.stack(steps, axis=1) for steps in zip(*states[-motion.steps :], strict=True)]


def logged_inputs(network: Learned, motion: Motion) -> Array:
    """What a network would see along the logs: (window, look, input), but for the last look."""
    commands = [values[:, ::STRIDE] for values in filtered_commands(network, motion)]
    return network.seen({name: values[:, :-1] for name, values in motion.state.items()}, commands)


def _outputs(assembly: Assembly, motion: Motion) -> Iterator[str]:
    groups = [[f"joint.{joint}.load"] for joint in assembly.robot.model.names("joint")]
    for body in free_bodies(assembly.model):
        groups += [[f"body.{body}.{q}[{axis}]" for axis in "xyz"] for q in ("force", "torque")]
    for group in groups:
        if any(speed_moved_by(name) in motion.known - motion.followed for name in group):
            yield from group


def _state_inputs(assembly: Assembly, motion: Motion) -> Iterator[Input]:
    model = assembly.robot.model
    for joint in model.names("joint"):
        position, velocity = f"joint.{joint}.position", f"joint.{joint}.velocity"
        if position in motion.known:
            forms = ("value",) if model.slides(joint) else ("sin", "cos")
            yield from (Input(form, position) for form in forms)
        if velocity in motion.known:
            yield Input("value", velocity)
            yield Input("sign", velocity, max(_SLOW * rms(motion.state[velocity]), _LEAST_RADIUS))
    # Where a free body is, and which way it heads, changes nothing about how it moves.
    for body in free_bodies(assembly.model):
        velocities, gyros = (components(f"body.{body}.{q}") for q in ("velocity", "gyro"))
        yield from (Input("value", name) for name in gyros if name in motion.known)
        if motion.known.intersection(velocities):
            yield from (Input("own", name) for name in velocities)
        if f"body.{body}.orientation[w]" in motion.known:
            yield from (Input("down", name) for name in velocities)


def _command_inputs(assembly: Assembly, motion: Motion) -> Iterator[Input]:
    model, seconds = assembly.model, motion.steps * motion.period
    for name, values in motion.commands.items():
        actuator, less = model.actuator(split(name).owner), ""
        if not name.endswith(".ctrl"):
            if np.ptp(values) > 1e-6 * np.abs(values).max():
                yield Input("command", name)
            continue
        on_joint = actuator.trntype[0] == mujoco.mjtTrn.mjTRN_JOINT and actuator.gear[0] == 1
        if on_joint and actuator.biastype[0] and actuator.biasprm[1] == -actuator.gainprm[0]:
            less = f"joint.{model.joint(actuator.trnid[0]).name}.position"
        for lag in _LAGS:
            yield Input("command", name, round(lag * seconds, 6), less * (less in motion.known))
