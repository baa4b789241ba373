"""A sensor that reports at its own rate."""

from dataclasses import dataclass
from typing import ClassVar

from realgap.arrays import Array, Named
from realgap.effects.part import OnSensor, quantity
from realgap.effects.timing.messages import SLACK, Held
from realgap.parameters import Randomness
from realgap.robot.effect import TIMESTEP, UNLIMITED


@dataclass(frozen=True)
class SampleRate(Held, OnSensor):
    """The measurement is renewed `sample_rate` times a second, and held in between."""

    turns: ClassVar = True
    sample_rate: float = quantity(UNLIMITED, "Hz", low=1e-3, high=UNLIMITED)

    def idle(self, parameters: Named) -> bool:
        return bool((self.value(parameters, "sample_rate") >= UNLIMITED).all())

    def arrives(
        self, clock: Array, fresh: Array, parameters: Named, randomness: Randomness
    ) -> tuple[Array, Array]:
        due = clock < SLACK * parameters[TIMESTEP]
        left = clock + due / self.value(parameters, "sample_rate") - parameters[TIMESTEP]
        return left.clip(-parameters[TIMESTEP]), due
