"""Actuators by which an effect pushes at a mount."""

import mujoco
from numpy.typing import ArrayLike


def add_thruster(spec: mujoco.MjSpec, name: str, mount: str, gear: ArrayLike) -> mujoco.MjsActuator:
    """An unlimited motor whose `ctrl` times `gear` is a force and torque in the mount's frame."""
    motor = spec.add_actuator(name=name, target=mount, trntype=mujoco.mjtTrn.mjTRN_SITE)
    motor.set_to_motor()  # whatever the model's defaults say
    motor.gear, motor.ctrlrange, motor.forcerange = gear, [0, 0], [0, 0]
    motor.armature, motor.damping[:], motor.delay, motor.nsample = 0, 0, 0, 0
    motor.ctrllimited = motor.forcelimited = mujoco.mjtLimited.mjLIMITED_AUTO
    for key in spec.keys:
        if len(key.ctrl):
            key.ctrl = [*key.ctrl, 0]
    return motor
