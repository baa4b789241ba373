"""Air that moves: a steady wind, and gusts on top of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import mujoco

from realgap.arrays import Named, namespace
from realgap.effects.air.airframe import flying
from realgap.effects.air.drag import Drag, usual_speed
from realgap.effects.air.vectors import by_axis
from realgap.effects.part import OnPart, Parts, quantity
from realgap.errors import InputError
from realgap.parameters import Distribution, Parameter, Randomness
from realgap.parameters.distributions import Near, is_number
from realgap.robot.effect import TIMESTEP, Field


@dataclass(frozen=True)
class _OnWorld(OnPart):
    kind: ClassVar = "world"

    @property
    def target(self) -> str:
        return "world"

    @property
    def stem(self) -> str:
        return "world"

    def on_each(self, parts: Parts) -> list[Self]:
        return [self]


@dataclass(frozen=True)
class Wind(_OnWorld):
    """The air's mean velocity, `world.wind[x]`, which `Drag` and MuJoCo's own fluid forces feel.

    `velocity` is its nominal value, on top of the model's own wind.
    """

    velocity: tuple[float, float, float] = (0.0, 0.0, 0.0)  # m/s

    @classmethod
    def suspects(cls, parts: Parts) -> list[Self]:
        dragged = any(isinstance(effect, Drag) for effect in parts.robot.effects)
        felt = dragged or parts.model.opt.density > 0 or parts.model.opt.viscosity > 0
        return [cls()] if felt and flying(parts) else []

    def check(self, parts: Parts) -> None:
        if len(self.velocity) != 3 or not all(map(is_number, self.velocity)):
            raise InputError(f"velocity must be three numbers, not {self.velocity}.")

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        for axis, own, more in zip("xyz", model.opt.wind, self.velocity, strict=True):
            yield Parameter(f"world.wind[{axis}]", float(own + more), "m/s")

    def priors(
        self, model: mujoco.MjModel, scales: Mapping[str, float]
    ) -> Mapping[str, Distribution]:
        shares = (1.0, 1.0, 0.1)  # the ground keeps a mean wind level
        return {
            parameter.name: Near(parameter.nominal, share * usual_speed(scales))
            for parameter, share in zip(self.parameters(model), shares, strict=True)
        }

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        for index, axis in enumerate("xyz"):
            yield Field("opt.wind", index, parameters[f"world.wind[{axis}]"])


@dataclass(frozen=True)
class Gusts(_OnWorld):
    """Random changes in the wind, the same everywhere: a Gauss-Markov process along each axis.

    `gusts` is its standard deviation, and `gust_time` the time over which it stays alike.
    """

    stage: ClassVar = "physics"
    random: ClassVar = True

    gusts: float = quantity(0.0, "m/s", axes="xyz")
    gust_time: float = quantity(2.0, "s", low=1e-3)

    @property
    def gives(self) -> tuple[str, ...]:
        return tuple(f"world.gust[{axis}]" for axis in "xyz")

    def idle(self, parameters: Named) -> bool:
        return not any(self.value(parameters, f"gusts[{axis}]").any() for axis in "xyz")

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        gust = [self.value(parameters, f"gusts[{a}]") * randomness.normal(a) for a in "xyz"]
        if state is not None:  # the first draw is at full strength, so no episode starts calm
            pace = parameters[TIMESTEP] / self.value(parameters, "gust_time")
            kept = namespace(pace).exp(-pace)
            fresh = (1 - kept**2) ** 0.5
            gust = [kept * old + fresh * new for old, new in zip(state, gust, strict=True)]
        return gust, by_axis("world.gust", gust) | by_axis("world.wind", gust)
