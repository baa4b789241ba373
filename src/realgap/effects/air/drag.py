"""The air's resistance to a moving body."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import mujoco
import numpy as np

from realgap.arrays import Named, needed
from realgap.effects.air.airframe import flying
from realgap.effects.part import OnBody, Parts, quantity
from realgap.effects.thruster import add_thruster
from realgap.effects.vectors import by_axis, cross, turned, vector
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Amount

_QUANTITIES = ("drag", "quadratic_drag", "angular_drag")
_SLOWING = 1.0  # s; drag is large if it alone takes most of a body's speed in this time
_LEAST_SPEED = 1.0  # m/s, for the priors where the logs tell of none above it


def usual_speed(scales: Mapping[str, float]) -> float:
    """Of the fastest body that the logs measure, in m/s."""
    speeds = (v for n, v in scales.items() if n.startswith("body.") and n.endswith(".speed"))
    return max([_LEAST_SPEED, *speeds])


@dataclass(frozen=True)
class Drag(OnBody):
    """Along each of the body's axes, a force of -(`drag` + `quadratic_drag` × |v|) × v.

    It acts at the centre of mass, and v is the velocity of that point through the wind and its
    gusts. About each axis there is a torque of -`angular_drag` × ω.
    """

    stage: ClassVar = "physics"
    native: ClassVar = ("drag", "angular_drag")

    drag: float = quantity(0.0, "N·s/m", axes="xyz")
    quadratic_drag: float = quantity(0.0, "N·s²/m²", axes="xyz")
    angular_drag: float = quantity(0.0, "N·m·s/rad", axes="xyz")

    @classmethod
    def targets(cls, parts: Parts) -> list[str]:
        bodies = map(parts.model.body, super().targets(parts))
        return [body.name for body in bodies if body.weldid[0] and body.mass[0] > 0]

    @classmethod
    def suspects(cls, parts: Parts) -> list[Self]:
        return [cls(body) for body in cls.targets(parts) if body in flying(parts)]

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(f"{self.stem}.{name}" for name in ("orientation", "velocity", "gyro"))

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        body = model.body(self.body)
        large = float(body.subtreemass[0]) / _SLOWING
        return {
            "drag": Amount.around(self.drag, large),
            "quadratic_drag": Amount.around(self.quadratic_drag, large / usual_speed(scales) / 2),
            "angular_drag": Amount.around(self.angular_drag, 3 * body.inertia.max() / _SLOWING),
        }

    def idle(self, parameters: Named) -> bool:
        return not np.any([vector(parameters, f"{self.stem}.{name}") for name in _QUANTITIES])

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        stem = self.stem
        turn, spin = vector(signals, f"{stem}.orientation", "wxyz"), vector(signals, f"{stem}.gyro")
        through_air = [
            signals[f"{stem}.velocity[{axis}]"]
            - parameters.get(f"world.wind[{axis}]", 0.0)
            - signals.get(f"world.gust[{axis}]", 0.0)
            for axis in "xyz"
        ]
        flow = turned(turn, through_air, back=True)
        if any(map(needed, centre := vector(parameters, f"{stem}.com"))):
            flow = [a + b for a, b in zip(flow, cross(spin, centre), strict=True)]
        speed = (flow[0] ** 2 + flow[1] ** 2 + flow[2] ** 2) ** 0.5
        linear, quadratic, angular = (vector(parameters, f"{stem}.{n}") for n in _QUANTITIES)
        force = [-(a + b * speed) * v for a, b, v in zip(linear, quadratic, flow, strict=True)]
        torque = angular
        if any(map(needed, angular)):
            torque = turned(turn, [-a * rate for a, rate in zip(angular, spin, strict=True)])
        return state, {
            **by_axis(f"{stem}.force", turned(turn, force)),
            **by_axis(f"{stem}.torque", torque),
        }

    def bake(self, spec: mujoco.MjSpec, parameters: Mapping[str, float]) -> bool:
        """The linear terms, in still air, become dampers that take no command."""
        centre = [parameters[f"{self.stem}.com[{axis}]"] for axis in "xyz"]
        site = spec.body(self.body).add_site(
            name=f"{self.body}.drag", pos=centre, quat=[1, 0, 0, 0], group=5
        )
        names = [f"{name}[{axis}]" for name in self.native for axis in "xyz"]
        for name, gear in zip(names, np.eye(6), strict=True):
            if size := parameters[f"{self.stem}.{name}"]:
                damper = add_thruster(spec, f"{self.body}.{name}", site.name, gear)
                damper.biastype = mujoco.mjtBias.mjBIAS_AFFINE
                damper.gainprm[0], damper.biasprm[:3] = 0, (0, 0, -size)
        rest = (f"{self.stem}.quadratic_drag", "world.wind")
        return not any(parameters.get(f"{name}[{axis}]") for name in rest for axis in "xyz")
