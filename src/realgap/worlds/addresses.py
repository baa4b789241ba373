"""Where each signal lives in MuJoCo's arrays."""

from collections.abc import Iterable
from typing import NamedTuple

import mujoco
import numpy as np

from realgap.errors import InputError, at
from realgap.parameters.names import split, whole
from realgap.robot import Model
from realgap.robot.model import free_bodies, scalar_joints
from realgap.robot.signals import components, measurement_unit

POSE = "world.qpos"
"""`world.qpos[k]` is MuJoCo's own entry. No log has it, so no sensor's fault can alter it."""

_SENSORS = {
    "position": "FRAMEPOS",
    "orientation": "FRAMEQUAT",
    "velocity": "FRAMELINVEL",
    "velocimeter": "VELOCIMETER",
    "gyro": "GYRO",
    "accelerometer": "ACCELEROMETER",
    "force": "FORCE",
    "torque": "TORQUE",
}
# True signals that no log holds, for effects to read. (kind, quantity): the sensor's type.
_INNER = {
    ("joint", "effort"): "JOINTACTFRC",  # from its actuators
    ("joint", "transmitted"): "TORQUE",  # along its axis, to the body that it carries
    ("joint", "stop"): "JOINTLIMITFRC",  # from its end stops
    ("world", "impact"): "CONTACT",  # the largest force with which any two shapes touch
    ("body", "contacts"): "CONTACT",  # how many its own shapes have
    ("actuator", "force"): "ACTUATORFRC",
    ("actuator", "velocity"): "ACTUATORVEL",
}

_ADDED = {"load": "qfrc_applied", "friction": "dof_frictionloss", "damping": "dof_damping"}
_ON_TENDON = {"friction": "tendon_frictionloss", "stiffness": "tendon_stiffness"}


class Address(NamedTuple):
    field: str  # of MjData, or of MjModel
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


def output_address(model: mujoco.MjModel, name: str) -> Address:
    """Where a force, friction or damping that an effect adds goes."""
    kind, owner, quantity, axis = split(name)
    try:
        if kind == "joint":
            return Address(_ADDED[quantity], int(model.joint(owner).dofadr[0]))
        if kind == "body" and quantity in ("force", "torque") and axis in ("x", "y", "z"):
            first = 6 * model.body(owner).id + 3 * (quantity == "torque")
            return Address("xfrc_applied", first + "xyz".index(axis))
        if kind == "tendon":
            return Address(_ON_TENDON[quantity], model.tendon(owner).id)
        if (kind, quantity) == ("mount", "move") and axis in ("x", "y", "z"):
            return Address("site_pos", 3 * model.site(owner).id + "xyz".index(axis))
        if (kind, quantity) == ("world", "wind") and axis in ("x", "y", "z"):
            return Address("opt.wind", "xyz".index(axis))
    except KeyError:
        pass
    raise InputError(
        f'an effect gave "{name}", which is not among its `gives`, nor one of this robot\'s '
        "actuator.<name>.ctrl or .strength, joint.<name>.load, .friction or .damping, "
        "body.<name>.force[x] or .torque[x], tendon.<name>.friction or .stiffness, or "
        "mount.<name>.move[x]."
    )


def sensor_name(signal: str) -> str:
    kind, owner, quantity, _ = split(signal)
    return signal if (kind, quantity) in _INNER else f"{owner}.{quantity}"


def add_sensors(spec: mujoco.MjSpec, model: Model, signals: Iterable[str]) -> None:
    """Give the spec one sensor for each signal, or for the vector that it is part of."""
    for signal in dict.fromkeys(map(whole, signals)):
        kind, owner, quantity, _ = split(signal)
        if signal == POSE:
            continue
        if signal == "world.impact":
            force, largest = 1 << int(mujoco.mjtConDataField.mjCONDATA_FORCE), 2
            spec.add_sensor(
                name=signal, type=mujoco.mjtSensor.mjSENS_CONTACT, intprm=[force, largest, 1]
            )
            continue
        if (kind, quantity) == ("body", "contacts") and spec.body(owner):
            found = 1 << int(mujoco.mjtConDataField.mjCONDATA_FOUND)
            spec.add_sensor(
                name=signal, type=mujoco.mjtSensor.mjSENS_CONTACT, intprm=[found, 0, 1],
                objtype=mujoco.mjtObj.mjOBJ_BODY, objname=owner,
            )  # fmt: skip
            continue
        if (kind, quantity) not in _INNER:
            with at(f'"{signal}"'):
                measurement_unit(model, signal)
        elif getattr(spec, kind)(owner) is None:
            raise InputError(f'"{signal}": {model.name} has no {kind} "{owner}".')
        if (earlier := spec.sensor(sensor_name(signal))) is not None:
            spec.delete(earlier)
        if quantity == "transmitted":
            joint, turn = spec.joint(owner), np.empty(4)
            mujoco.mju_quatZ2Vec(turn, joint.axis)
            sensor, target = "FORCE" if model.slides(owner) else "TORQUE", "SITE"
            owner = joint.parent.add_site(name=signal, pos=joint.pos, quat=turn, group=5).name
        elif (kind, quantity) in _INNER:
            sensor, target = _INNER[kind, quantity], kind.upper()
        elif kind == "joint":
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
    found = {}
    for part in (part for signal in signals for part in components(signal)):
        if whole(part) == POSE:
            found[part] = Address("qpos", int(split(part).component))
            continue
        place = 2 if part.endswith(".transmitted") else components(whole(part)).index(part)
        found[part] = Address("sensordata", int(model.sensor(sensor_name(part)).adr[0]) + place)
    return found
