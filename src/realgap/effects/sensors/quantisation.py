"""A sensor that counts in steps."""

from dataclasses import dataclass
from typing import Any, ClassVar

from realgap.arrays import Named, namespace
from realgap.effects.part import OnSensor, quantity
from realgap.parameters import Randomness


@dataclass(frozen=True)
class Quantisation(OnSensor):
    """The measurement is rounded to a multiple of `resolution`."""

    random: ClassVar = True  # a replay cannot repeat on which side of a step a value falls
    last: ClassVar = True
    resolution: float = quantity(0.0, "{signal}")

    def idle(self, parameters: Named) -> bool:
        return not self.value(parameters, "resolution").any()

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        step = self.value(parameters, "resolution")[:, None]
        xp, safe = namespace(step), step + (step == 0)
        return state, {
            name: xp.where(step > 0, xp.round(signals[name] / safe) * step, signals[name])
            for name in self.channels(signals)
        }
