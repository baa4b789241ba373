"""The names and units of the signals that command and measure a robot."""

import functools

from realgap.errors import InputError, choices
from realgap.parameters.names import split
from realgap.robot.model import Model

_XYZ = ("x", "y", "z")

# quantity: (unit for a hinge, unit for a slide)
_JOINT_MEASUREMENTS = {"position": ("rad", "m"), "velocity": ("rad/s", "m/s")}
_JOINT_COMMANDS = {
    "torque": ("N·m", None),
    "force": (None, "N"),
    "target": ("rad", "m"),
    "target_velocity": ("rad/s", "m/s"),
}
COMMANDS = (*_JOINT_COMMANDS, "ctrl")
# quantity: (unit, components). The first three are in the world's frame, the rest in the body's.
FRAME_MEASUREMENTS = {
    "position": ("m", _XYZ),
    "orientation": ("", ("w", *_XYZ)),
    "velocity": ("m/s", _XYZ),
    "velocimeter": ("m/s", _XYZ),
    "gyro": ("rad/s", _XYZ),
    "accelerometer": ("m/s²", _XYZ),
}
# What a force sensor reads: the load on a mount's body from its parent, in the mount's frame.
_MOUNT_MEASUREMENTS = {**FRAME_MEASUREMENTS, "force": ("N", _XYZ), "torque": ("N·m", _XYZ)}
# What effects work out themselves unless a log prescribes it.
_CONDITIONS = {("battery", "voltage"): "V", ("actuator", "temperature"): "°C"}
LOOP_SETTINGS = ("kp", "kd", "enable")


def command_unit(model: Model, name: str) -> str:
    """The SI unit of a command. Raises InputError if the model cannot take it."""
    kind, owner, quantity, component = split(name)
    if kind == "actuator" and quantity == "ctrl" and not component:
        model.require("actuator", owner)
        return ""
    if kind == "joint" and not component:
        return _joint_unit(model, owner, quantity, _JOINT_COMMANDS, "command")
    raise InputError(
        "a command is named joint.<name>.torque, .force, .target or .target_velocity, or "
        "actuator.<name>.ctrl."
    )


def measurement_unit(model: Model, name: str) -> str:
    """The SI unit of a measurement, or of a whole vector. Raises InputError for a wrong name."""
    kind, owner, quantity, component = split(name)
    if kind == "joint" and not component:
        return _joint_unit(model, owner, quantity, _JOINT_MEASUREMENTS, "measurement")
    if is_condition(name):
        return _CONDITIONS[kind, quantity]
    if kind not in ("body", "mount"):
        raise InputError(
            "a measurement is named joint.<name>.position or .velocity, or body.<name>. or "
            f"mount.<name>. and one of {', '.join(FRAME_MEASUREMENTS)}."
        )
    model.require(kind, owner)
    valid = _MOUNT_MEASUREMENTS if kind == "mount" else FRAME_MEASUREMENTS
    if quantity not in valid:
        raise InputError(f'a {kind} has no "{quantity}". {choices(quantity, valid, "Quantities")}')
    unit, parts = valid[quantity]
    if component and component not in parts:
        raise InputError(f"the components of {quantity} are {', '.join(parts)}.")
    return unit


def frame_unit(quantity: str) -> str:
    """The SI unit of something that a body or a mount measures."""
    return _MOUNT_MEASUREMENTS[quantity][0]


def is_condition(name: str) -> bool:
    """Whether a signal is a battery's voltage or a motor's temperature."""
    return (split(name).kind, split(name).quantity) in _CONDITIONS


def components(name: str) -> list[str]:
    """The scalar signals that a name stands for: itself, or each component of a vector."""
    kind, _, quantity, component = split(name)
    if kind not in ("body", "mount") or component or quantity == "contacts":
        return [name]
    return [f"{name}[{part}]" for part in _MOUNT_MEASUREMENTS[quantity][1]]


@functools.cache
def sensor_of(measurement: str) -> str:
    """The stem of a measurement's faults: `sensor.elbow.position` for `joint.elbow.position`."""
    _, owner, quantity, _ = split(measurement)
    return f"sensor.{owner}.{quantity}"


def _joint_unit(model: Model, joint: str, quantity: str, table: dict[str, tuple], what: str) -> str:
    model.require("joint", joint)
    slides = model.slides(joint)
    valid = {key: units[slides] for key, units in table.items() if units[slides]}
    if quantity not in valid:
        raise InputError(
            f'"{quantity}" is no {what} of a {"slide" if slides else "hinge"}. '
            + choices(quantity, valid, f"Its {what}s")
        )
    return valid[quantity]
