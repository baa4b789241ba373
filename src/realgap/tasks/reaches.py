"""How far it makes sense to move a parameter, in a sweep or in widening its range."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from realgap.parameters import Parameter
from realgap.parameters.names import split
from realgap.robot.effect import UNLIMITED
from realgap.tasks.task import Task
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

_FACTOR = 4.0  # what cannot be zero, such as a mass, is swept this far either way
NOISE = {"rad": 0.1, "m": 0.05, "rad/s": 4.0, "m/s": 1.0}
_DELAY = 0.1  # s


def far_ends(
    name: str,
    centre: Mapping[str, float],
    seen: ArrayLike,
    task: Task,
    twin: Twin,
) -> tuple[float, float] | None:
    """Where a sweep ends: well past the values `seen`, and past what is usual for its kind."""
    parameter = twin.spread.parameters[name]
    low, high = float(np.min(seen, initial=centre[name])), float(np.max(seen, initial=centre[name]))
    value, (_, owner, quantity, component) = centre[parameter.name], split(parameter.name)
    below, above = value - _FACTOR * (value - low), value + _FACTOR * (high - value)
    if low >= UNLIMITED or not parameter.swept:  # the first is a limit that it is not known to have
        return None
    if quantity == "com":
        size = math.hypot(*(centre[f"body.{owner}.com[{axis}]"] for axis in "xyz"))
        size = max(
            size, math.sqrt(centre[f"body.{owner}.inertia[xx]"] / centre[f"body.{owner}.mass"])
        )
        below, above = min(below, value - size / 2), max(above, value + size / 2)
    elif quantity == "inertia" and component[0] != component[1]:
        if low == high:
            return None
    elif quantity in ("mass", "inertia", "gain") or parameter.low > 0:
        below, above = min(value / _FACTOR, low / 2), max(above, value * _FACTOR)
    elif parameter.low == 0:
        below, above = 0.0, max(above, value * _FACTOR, _usual(parameter, task, twin))
    elif low == high:
        below, above = value - (abs(value) or 1), value + (abs(value) or 1)
    below, above = max(below, parameter.low), min(above, parameter.high)
    return (below, above) if below < above else None


def _usual(parameter: Parameter, task: Task, twin: Twin) -> float:
    """A large value of something that the model may lack altogether."""
    kind, owner, quantity, _ = split(parameter.name)
    if parameter.unit == "s":
        return max(_DELAY, 5 / task.rate)
    if quantity in ("noise", "resolution", "backlash", "vibration", "instability", "wander"):
        return NOISE.get(parameter.unit, 1.0)
    if quantity in ("drops", "wear", "load_friction", "backdrive"):
        return 1.0
    if parameter.high == 1 and not parameter.unit:  # a share
        return 1.0
    if kind in ("joint", "tendon") and quantity in ("armature", "damping", "friction"):
        model = assemble(twin.robot).model
        if kind == "joint":
            inertia = float(model.dof_M0[model.joint(owner).dofadr[0]])
        else:
            inertia = 1 / max(float(model.tendon_invweight0[model.tendon(owner).id]), 1e-9)
        # As much again; enough to stop the joint in 0.1 s; and to do so from 1 rad/s or m/s.
        return inertia * (1 if quantity == "armature" else 10)
    return 0.0
