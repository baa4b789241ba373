"""A drive that takes time to follow its command."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco

from realgap.arrays import Array, Named
from realgap.effects.part import OnActuator, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Amount
from realgap.robot.effect import TIMESTEP

LONGEST = 5.0  # s


def smoothed(state: Array, value: Array, lag: Array, timestep: Array) -> Array:
    """One step of a first-order filter whose mean delay is `lag` at any time step."""
    return state + (value - state) * timestep / (timestep + lag)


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

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        state = smoothed(
            state, signals[self.ctrl], self.value(parameters, "lag"), parameters[TIMESTEP]
        )
        return state, {self.ctrl: state}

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
