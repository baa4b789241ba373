"""The parameters that can change on a robot, each as one dial to turn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from realgap.arrays import Array
from realgap.effects.body import Body
from realgap.identification.unknowns import body_size, main_bodies
from realgap.monitoring.lens import Lens, Values
from realgap.parameters import Parameter
from realgap.parameters.distributions import SCORE_95
from realgap.parameters.names import matches, split
from realgap.robot import Robot
from realgap.robot.effect import UNLIMITED
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

_COARSE = np.sinh(np.linspace(-4.2, 4.2, 13))  # in steps; up to 33 either way
_DELAY = 0.004  # s
_LATEST = 0.08  # s
_WEAR = 0.04  # of a joint's life
_SHARES = {"gain": 0.06, "mass": 0.06, "friction": 0.25, "damping": 0.25}
_ODDS = {"gain": 1.0, "delay": 1.0, "wear": 1.0, "friction": 2.0, "mass": 2.0, "damping": 2.5}


@dataclass(frozen=True)
class Dial:
    """It is turned in steps. One step is a change that is small, but worth knowing of."""

    name: str  # a parameter, or a pattern for several that move together
    parameters: tuple[Parameter, ...]
    step: float
    odds: float  # nats against its being the one that changed

    def at(self, steps: float, values: Values) -> dict[str, float]:
        found = {}
        for parameter in self.parameters:
            value, (_, _, quantity, _) = values[parameter.name], split(parameter.name)
            value = (
                value * np.exp(min(steps * self.step, 50))
                if quantity in ("gain", "mass")
                else value + steps * self.step
            )
            found[parameter.name] = float(np.clip(value, parameter.low, parameter.high))
        return found

    def ages(self, steps: float) -> bool:
        """Whether this turn makes a motor weaker or later."""
        kind, _, quantity, _ = split(self.parameters[0].name)
        return kind == "actuator" and steps * {"gain": -1, "delay": 1}.get(quantity, 0) > 0


def dials_of(twin: Twin, values: Values) -> list[Dial]:
    """Gains, delays, friction, wear, masses and centres, and its effects' fitted parameters."""
    assembly, found = assemble(twin.robot), []
    bodies = {body.body: body for body in main_bodies(assembly)}
    of_bodies = {
        n for e in assembly.effects if isinstance(e, Body) for n in (e.mass, *e.centre, *e.inertia)
    }
    for name, parameter in assembly.parameters.items():
        kind, owner, quantity, _ = split(name)
        estimate = twin.parameters.get(name)
        doubt = (estimate.high - estimate.low) / (2 * SCORE_95) if estimate else 0.0
        step = max(_SHARES.get(quantity, 0.15) * abs(values[name]), doubt)
        if name in of_bodies and (owner not in bodies or quantity == "inertia"):
            continue
        if quantity in ("noise", "armature") or values[name] >= UNLIMITED:
            continue
        if quantity in ("gain", "mass"):
            step = _SHARES[quantity]
        elif quantity == "wear":
            step = _WEAR
        elif quantity == "com":
            step = _SHARES["mass"] * body_size(assembly, bodies[owner])
        elif quantity == "delay":
            step = _DELAY
            if kind == "sensor":  # one as late as a window is long would only repeat the log
                parameter = replace(parameter, high=values[name] + _LATEST)
        elif kind in ("joint", "tendon") and quantity in _SHARES and estimate:
            step = max(step, estimate.prior_high / 30)  # it may have been absent
        odds = _ODDS.get(quantity, 4.0 if quantity == "com" else 3.0) + 2 * (kind == "sensor")
        if step > 0 and (estimate or quantity in _ODDS):
            found.append(Dial(name, (parameter,), step, odds))
    for pattern in ("actuator.*.gain", "actuator.*.delay", "joint.*.wear"):
        if len(own := [dial for dial in found if matches(pattern, dial.name)]) > 1:
            found.append(Dial(pattern, tuple(d.parameters[0] for d in own), own[0].step, 1.5))
    return found


def turned(
    lens: Lens,
    settings: Sequence[Callable[[float], Mapping[str, float]]],
    cost: Callable[[Array], Array],
    values: Values,
    robot: Robot | None = None,
    grid: Array = _COARSE,
) -> tuple[Array, Array]:
    """The best number for each of several settings alone, and the errors there.

    Each setting maps a number to changes in `values`. `cost` maps misfits (set, window) to (set,).
    A grid is refined, since a large change is far from linear.
    """
    points = np.tile(grid, (len(settings), 1))
    best, least = np.zeros(len(settings)), np.full(len(settings), np.inf)
    errors, spans = np.zeros((len(settings), *lens.base.shape)), np.zeros(len(settings))
    for turn in range(3):
        tried = lens.errors(
            [{**values, **at(p)} for at, row in zip(settings, points, strict=True) for p in row],
            robot,
        )
        costs = cost(lens.misfit(tried)).reshape(points.shape) + 1e-9 * np.abs(points)
        for i, k in enumerate(costs.argmin(axis=1)):
            if costs[i, k] < least[i]:
                best[i], least[i], errors[i] = (
                    points[i, k],
                    costs[i, k],
                    tried[i * points.shape[1] + k],
                )
            spans[i] = spans[i] / 3 if turn else np.gradient(grid)[k]
        points = best[:, None] + spans[:, None] * np.array([-2, -1, 1, 2]) / 3
    return best, errors


def cost_of(misfits: Array) -> Array:
    """In nats, over the last axis."""
    return weight_of(misfits.shape[-1]) * np.log(misfits + 0.1).mean(axis=-1)


def weight_of(windows: int) -> float:
    """Windows share the model's errors, so many count for no more than a dozen."""
    return 1.5 * min(windows, 12)
