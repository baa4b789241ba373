"""A sensor that reads too much or too little."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import mujoco

from realgap.arrays import Named
from realgap.effects.part import OnSensor, Parts, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Times
from realgap.parameters.names import split


@dataclass(frozen=True)
class SensorScale(OnSensor):
    """The measurement is `scale` times the true value."""

    suspect: ClassVar = True
    scale: float = quantity(1.0, low=1e-6, axes="*")

    @classmethod
    def suspects(cls, parts: Parts) -> list[Self]:
        """An encoder counts, so its scale is right or grossly wrong; `check` finds the latter."""
        return [e for e in super().suspects(parts) if split(e.signal).quantity != "position"]

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {"scale": Times(self.scale, 1.05)}

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        return state, self._scaled(signals, parameters, 1)

    def undo(self, signals: Named, parameters: Named) -> Named:
        return self._scaled(signals, parameters, -1)

    def _scaled(self, signals: Named, parameters: Named, power: int) -> Named:
        return {
            name: signals[name] * self.value(parameters, f"scale{axis}")[:, None] ** power
            for name, axis in self.channels(signals).items()
        }
