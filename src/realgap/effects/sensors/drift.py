"""A sensor whose zero wanders."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from realgap.arrays import Named, namespace
from realgap.effects.part import OnSensor, quantity
from realgap.parameters import Randomness
from realgap.robot.effect import TIMESTEP


@dataclass(frozen=True)
class SensorDrift(OnSensor):
    """The zero of an IMU or a force sensor wanders in two ways.

    One part has the deviation `instability` and forgets itself over `instability_time`. The other
    is a random walk, whose deviation after t seconds is `walk` × √t.
    """

    random: ClassVar = True
    instability: float = quantity(0.0, "{signal}")
    instability_time: float = quantity(10.0, "s", low=1e-3)
    walk: float = quantity(0.0, "{signal}/√s")

    def idle(self, parameters: Named) -> bool:
        return not (
            self.value(parameters, "instability").any() or self.value(parameters, "walk").any()
        )

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        names, timestep = list(self.channels(signals)), parameters[TIMESTEP]
        rows, walk = np.arange(len(names))[:, None], self.value(parameters, "walk")
        bound = self.value(parameters, "instability") * randomness.normal(rows)
        if state is None:
            free = 0 * bound
        else:
            kept = namespace(bound).exp(-timestep / self.value(parameters, "instability_time"))
            bound, free = kept * state[0].T + (1 - kept**2) ** 0.5 * bound, state[1].T
            if walk.any():  # the draws are most of the cost
                free = free + walk * timestep**0.5 * randomness.normal(rows + len(names))
        error = bound + free
        return (bound.T, free.T), {name: signals[name] + error[i] for i, name in enumerate(names)}
