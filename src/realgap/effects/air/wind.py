"""Air that moves: a steady wind, and gusts on top of it."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import mujoco
import numpy as np

from realgap.arrays import Named, namespace, needed
from realgap.effects.air.airframe import flying
from realgap.effects.air.drag import Drag, usual_speed
from realgap.effects.filters import forgetting
from realgap.effects.part import OnWorld, Parts, quantity
from realgap.effects.vectors import by_axis, vector
from realgap.errors import InputError
from realgap.parameters import Distribution, Parameter, Randomness
from realgap.parameters.distributions import Near, is_number
from realgap.robot.effect import TIMESTEP, Field

_TURN = 2 * np.pi


@dataclass(frozen=True)
class Wind(OnWorld):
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
class Gusts(OnWorld):
    """Random changes in the wind, the same everywhere.

    Turbulence is a Gauss-Markov process along each axis: `gusts` is its standard deviation, and
    `gust_time` the time over which it stays alike. Single gusts come on top, one in each
    `gust_interval`. Each is level and from a new side, and swells to `gust_peak` and dies away as
    1 - cos over `gust_length`. An `update_rate` saves time: the air then holds in between.
    """

    stage: ClassVar = "physics"
    random: ClassVar = True

    _: KW_ONLY
    update_rate: float = 0.0  # Hz; 0 is every physics step

    gusts: float = quantity(0.0, "m/s", axes="xyz")
    gust_time: float = quantity(2.0, "s", low=1e-3)
    gust_peak: float = quantity(0.0, "m/s")
    gust_length: float = quantity(2.0, "s", low=1e-3)
    gust_interval: float = quantity(6.0, "s", low=1e-3)

    def __post_init__(self) -> None:
        if not 0 <= self.update_rate < np.inf:
            raise InputError("update_rate must be a number of Hz, or 0 for every physics step.")

    @property
    def rate(self) -> float | None:
        return self.update_rate or None

    @property
    def gives(self) -> tuple[str, ...]:
        return tuple(f"world.gust[{axis}]" for axis in "xyz")

    def idle(self, parameters: Named) -> bool:
        sizes = (*(f"gusts[{axis}]" for axis in "xyz"), "gust_peak")
        return not any(self.value(parameters, name).any() for name in sizes)

    def start(self, signals: Named, parameters: Named) -> Any:
        """The turbulence, the seconds since the last gust began, and its side. The seconds are
        negative until the first step, which has the randomness to draw them all."""
        calm = 0 * self.value(parameters, "gust_peak")
        return np.array([calm] * 3).T, calm - 1, calm

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        fresh, side = randomness.normal(np.arange(3)[:, None]), randomness.uniform("side", 0, _TURN)
        xp, interval = namespace(fresh), self.value(parameters, "gust_interval")
        fresh = xp.asarray(vector(parameters, "world.gusts")) * fresh
        kept, new = forgetting(self.value(parameters, "gust_time"), parameters[TIMESTEP])
        rough, age = kept * state[0].T + new * fresh, (state[1] + parameters[TIMESTEP]) % interval
        first = state[1] < 0
        side = xp.where((age > state[1]) & ~first, state[2], side)
        if needed(first):  # at full strength and at any point between gusts: no start is calm
            rough = xp.where(first, fresh, rough)
            age = xp.where(first, interval * randomness.uniform("age"), age)
        through = (age / xp.minimum(self.value(parameters, "gust_length"), interval)).clip(0, 1)
        swell = self.value(parameters, "gust_peak") * (1 - xp.cos(_TURN * through)) / 2
        gust = [rough[0] + swell * xp.cos(side), rough[1] + swell * xp.sin(side), rough[2]]
        return (rough.T, age, side), by_axis("world.gust", gust) | by_axis("world.wind", gust)
