"""A drive that takes time to follow its command."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco

from realgap.arrays import Array, Named, scanned
from realgap.effects.filters import smoothed
from realgap.effects.part import OnActuator, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Amount
from realgap.robot.effect import TIMESTEP

LONGEST = 5.0  # s


def lagged(state: Array, values: Array, lag: Array, timestep: Array) -> Array:
    """A first-order filter's state after each tick of `values`, (tick, ..., world)."""
    return scanned(lambda last, value: smoothed(last, value, lag, timestep), state, values)


def lag_prior(nominal: float, scales: Mapping[str, float]) -> Distribution:
    return Amount.around(nominal, max(0.08, 3 * scales["world.period"]))


@dataclass(frozen=True)
class Lag(OnActuator):
    """The command reaches the actuator through a first-order filter."""

    stage: ClassVar = "commands"
    suspect: ClassVar = True
    lag: float = quantity(0.0, "s", high=LONGEST)

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {"lag": lag_prior(self.lag, scales)}

    def idle(self, parameters: Named) -> bool:
        return not self.value(parameters, "lag").any()

    def memory(self, parameters: Named) -> float:
        return 5 * float(self.value(parameters, "lag").max())

    def start(self, signals: Named, parameters: Named) -> Any:
        return signals[self.ctrl]

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        lag, timestep = self.value(parameters, "lag"), parameters[TIMESTEP]
        reached = lagged(state, signals[self.ctrl].T, lag, timestep)
        return reached[-1].copy(), {self.ctrl: reached.T}

    def bake(self, spec: mujoco.MjSpec, parameters: Mapping[str, float]) -> bool:
        actuator, timestep = spec.actuator(self.actuator), spec.option.timestep
        if actuator.dyntype != mujoco.mjtDyn.mjDYN_NONE:
            return False
        actuator.dyntype, actuator.actearly = mujoco.mjtDyn.mjDYN_FILTEREXACT, True
        actuator.actdim = 1
        actuator.dynprm[0] = timestep / math.log1p(timestep / parameters[f"{self.stem}.lag"])
        for key in spec.keys:
            key.act = []
        return True
