"""Where each signal lives in MuJoCo's arrays."""

from collections.abc import Iterable
from typing import NamedTuple

import mujoco

from realgap.errors import InputError, at
from realgap.parameters.names import split, whole
from realgap.robot import Model
from realgap.robot.model import free_bodies, scalar_joints
from realgap.robot.signals import components, measurement_unit

_SENSORS = {
    "position": "FRAMEPOS",
    "orientation": "FRAMEQUAT",
    "velocity": "FRAMELINVEL",
    "velocimeter": "VELOCIMETER",
    "gyro": "GYRO",
    "accelerometer": "ACCELEROMETER",
}


class Address(NamedTuple):
    field: str  # of MjData
    slot: int


def state_addresses(model: mujoco.MjModel) -> dict[str, Address]:
    """The signals that are entries of `qpos` and `qvel`."""
    found = {}
    for name in scalar_joints(model):
        joint = model.joint(name)
        found[f"joint.{name}.position"] = Address("qpos", int(joint.qposadr[0]))
        found[f"joint.{name}.velocity"] = Address("qvel", int(joint.dofadr[0]))
    for body, joint in free_bodies(model).items():
        for field, first, quantities in (
            ("qpos", model.jnt_qposadr[joint], ("position", "orientation")),
            ("qvel", model.jnt_dofadr[joint], ("velocity", "gyro")),
        ):
            names = [part for q in quantities for part in components(f"body.{body}.{q}")]
            found |= {name: Address(field, int(first) + i) for i, name in enumerate(names)}
    return found


def force_address(model: mujoco.MjModel, name: str) -> Address:
    """Where an effect's added force goes."""
    kind, owner, quantity, axis = split(name)
    try:
        if (kind, quantity) == ("joint", "load"):
            return Address("qfrc_applied", int(model.joint(owner).dofadr[0]))
        if kind == "body" and quantity in ("force", "torque") and axis in ("x", "y", "z"):
            first = 6 * model.body(owner).id + 3 * (quantity == "torque")
            return Address("xfrc_applied", first + "xyz".index(axis))
    except KeyError:
        pass
    raise InputError(
        f'an effect gave "{name}", which is neither a command of this robot, nor the '
        "joint.<name>.load, body.<name>.force[x] or body.<name>.torque[x] of one of its parts."
    )


def sensor_name(signal: str) -> str:
    _, owner, quantity, _ = split(signal)
    return f"{owner}.{quantity}"


def add_sensors(spec: mujoco.MjSpec, model: Model, signals: Iterable[str]) -> None:
    """Give the spec one sensor for each signal, or for the vector that it is part of."""
    for signal in dict.fromkeys(map(whole, signals)):
        with at(f'"{signal}"'):
            measurement_unit(model, signal)
        kind, owner, quantity, _ = split(signal)
        if (earlier := spec.sensor(sensor_name(signal))) is not None:
            spec.delete(earlier)
        if kind == "joint":
            sensor, target = ("JOINTPOS" if quantity == "position" else "JOINTVEL"), "JOINT"
        else:
            sensor, target = _SENSORS[quantity], "SITE"
            if kind == "body":
                body, owner = owner, f"{owner}.origin"
                if spec.site(owner) is None:
                    spec.body(body).add_site(name=owner, pos=[0, 0, 0], quat=[1, 0, 0, 0], group=5)
        spec.add_sensor(
            name=sensor_name(signal),
            type=getattr(mujoco.mjtSensor, f"mjSENS_{sensor}"),
            objtype=getattr(mujoco.mjtObj, f"mjOBJ_{target}"),
            objname=owner,
        )


def sensor_addresses(model: mujoco.MjModel, signals: Iterable[str]) -> dict[str, Address]:
    return {
        part: Address(
            "sensordata",
            int(model.sensor(sensor_name(part)).adr[0]) + components(whole(part)).index(part),
        )
        for signal in signals
        for part in components(signal)
    }
