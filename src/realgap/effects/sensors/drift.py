"""A sensor whose zero wanders."""

import operator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from realgap.arrays import Named, needed, scanned
from realgap.effects.filters import block, by_name, scores, wandered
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

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        """The state is both parts, each (world, axis)."""
        names, timestep = self.channels(signals), parameters[TIMESTEP]
        rows, walk = np.arange(len(names)), self.value(parameters, "walk")
        fresh = self.value(parameters, "instability") * scores(randomness, rows)
        last, free = (None, 0 * fresh[0]) if state is None else (state[0].T, state[1].T)
        bound = wandered(last, fresh, self.value(parameters, "instability_time"), timestep)
        walked = free[None]
        if needed(walk):  # the draws are most of the cost
            strides = walk * timestep**0.5 * scores(randomness, rows + len(names))
            if state is None:
                strides = strides * (np.arange(len(strides)) > 0)[:, None, None]
            walked = scanned(operator.add, free, strides)
        reported = block(signals, names) + (bound + walked)
        return (bound[-1].T, walked[-1].T), by_name(names, reported)
