"""A sensor whose zero wanders."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from realgap.arrays import Named, namespace
from realgap.effects.part import OnSensor, quantity
from realgap.parameters import Randomness
from realgap.robot.effect import TIMESTEP


@dataclass(frozen=True)
class Drift(OnSensor):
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
        bound, free = randomness.normal(np.arange(2 * len(names)).reshape(2, -1, 1))
        if state is None:
            bound, free = self.value(parameters, "instability") * bound, 0 * free
        else:
            kept = namespace(bound).exp(-timestep / self.value(parameters, "instability_time"))
            renewed = (1 - kept**2) ** 0.5 * self.value(parameters, "instability") * bound
            bound = kept * state[0].T + renewed
            free = state[1].T + self.value(parameters, "walk") * timestep**0.5 * free
        return (bound.T, free.T), {
            name: signals[name] + bound[i] + free[i] for i, name in enumerate(names)
        }
