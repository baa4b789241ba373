"""Giving each command an actuator whose `ctrl` is that command in SI units."""

from collections.abc import Sequence

import mujoco
import numpy as np

from realgap.errors import InputError, at, listed
from realgap.parameters.names import split
from realgap.robot.gathering import drop_sensors
from realgap.robot.importing import unused
from realgap.robot.robot import Command

_JOINT = mujoco.mjtTrn.mjTRN_JOINT
_AFFINE = mujoco.mjtBias.mjBIAS_AFFINE


def add_drives(
    spec: mujoco.MjSpec, commands: Sequence[Command]
) -> tuple[dict[str, str], list[str]]:
    """Edit the spec. Returns the actuator of each command, and what was changed."""
    notes: list[str] = []
    actuators = {c.name: split(c.name).owner for c in commands if split(c.name).kind == "actuator"}
    on_joints = [command for command in commands if command.name not in actuators]
    spare = [a for a in spec.actuators if a.name not in actuators.values()]
    for command in on_joints:
        joint = split(command.name).owner
        own = [a for a in spare if a.trntype == _JOINT and a.target == joint]
        if found := next((a for a in own if _suits(a, command)), None):
            spare.remove(found)
            actuators[command.name] = found.name
            notes += _convert(found, command)
    driven = {split(command.name).owner for command in on_joints}
    for actuator in [a for a in spare if a.trntype == _JOINT and a.target in driven]:
        notes.append(f'Removed the actuator "{actuator.name}": its joint is commanded otherwise.')
        spare.remove(actuator)
        # The rotor is still there, whatever commands it.
        spec.joint(actuator.target).armature += actuator.armature * actuator.gear[0] ** 2
        spec.joint(actuator.target).damping[0] += actuator.damping[0] * actuator.gear[0] ** 2
        drop_sensors(spec, mujoco.mjtObj.mjOBJ_ACTUATOR, actuator.name)
        spec.delete(actuator)
    if notes:  # an actuator is gone, or its ctrl means something else
        for key in spec.keys:
            key.ctrl, key.act = [], []
    for command in on_joints:
        if command.name not in actuators:
            with at(f'[commands] "{command.name}"'):
                actuators[command.name] = _add(spec, command)
            notes.append(f'Added the actuator "{actuators[command.name]}" for {command.name}.')
    if pulling := [a.name for a in spare if a.biastype != mujoco.mjtBias.mjBIAS_NONE]:
        notes.append(f"No command drives {listed(pulling)}, whose targets stay at 0.")
    return {command.name: actuators[command.name] for command in commands}, notes


def _suits(actuator: mujoco.MjsActuator, command: Command) -> bool:
    """Whether the model's own actuator is of the kind that the command needs."""
    if (
        actuator.gaintype != mujoco.mjtGain.mjGAIN_FIXED
        or not actuator.gainprm[0] * actuator.gear[0]
    ):
        return False
    if actuator.dyntype in (mujoco.mjtDyn.mjDYN_INTEGRATOR, mujoco.mjtDyn.mjDYN_MUSCLE):
        return False
    gain, (_, stiffness, damping) = actuator.gainprm[0], actuator.biasprm[:3]
    quantity = split(command.name).quantity
    if quantity == "target":
        return actuator.biastype == _AFFINE and stiffness == -gain
    if quantity == "target_velocity":
        return actuator.biastype == _AFFINE and stiffness == 0 and damping == -gain
    return actuator.biastype == mujoco.mjtBias.mjBIAS_NONE


def _convert(actuator: mujoco.MjsActuator, command: Command) -> list[str]:
    """Move the gear out of an actuator, without changing what it does to its joint."""
    gear, is_loop = float(actuator.gear[0]), actuator.biastype == _AFFINE
    ratio = 1 / gear if is_loop else gear * actuator.gainprm[0]  # the command per unit of ctrl
    actuator.ctrlrange = np.sort(actuator.ctrlrange * ratio)
    actuator.forcerange = np.sort(actuator.forcerange * gear)
    actuator.armature *= gear**2
    actuator.damping[0] *= gear**2
    actuator.gear[0] = 1
    if is_loop:
        actuator.gainprm[0] *= gear**2
        actuator.biasprm[1] *= gear**2
        if actuator.biasprm[2] < 0:  # a positive value is a damping ratio
            actuator.biasprm[2] *= gear**2
        _set_gains(actuator, command)
    else:
        actuator.gainprm[0] = 1
    return [f'Rescaled "{actuator.name}" so that its ctrl is {command.name}.'] if ratio != 1 else []


def _add(spec: mujoco.MjSpec, command: Command) -> str:
    _, joint, quantity, _ = split(command.name)
    taken = {actuator.name for actuator in spec.actuators}
    actuator = spec.add_actuator(
        name=unused(joint if joint not in taken else f"{joint}_{quantity}", taken),
        target=joint,
        trntype=_JOINT,
    )
    actuator.set_to_motor()  # whatever the model's defaults say
    actuator.gear[0], actuator.ctrlrange, actuator.forcerange = 1, [0, 0], [0, 0]
    actuator.armature, actuator.damping[:] = 0, 0
    actuator.ctrllimited = actuator.forcelimited = mujoco.mjtLimited.mjLIMITED_AUTO
    if quantity.startswith("target"):
        needed = "kp" if quantity == "target" else "kd"
        if getattr(command, needed) is None:
            raise InputError(f"the model has no such loop on {joint}, so give its gain, {needed}.")
        actuator.biastype, actuator.biasprm[:3] = _AFFINE, 0
        _set_gains(actuator, command)
        if spec.option.integrator == mujoco.mjtIntegrator.mjINT_EULER:
            spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST  # stable at any kd
    return str(actuator.name)


def _set_gains(actuator: mujoco.MjsActuator, command: Command) -> None:
    if command.kd is not None:
        actuator.biasprm[2] = -command.kd
    if split(command.name).quantity == "target_velocity":
        actuator.gainprm[0] = -actuator.biasprm[2]
    elif command.kp is not None:
        actuator.gainprm[0], actuator.biasprm[1] = command.kp, -command.kp
