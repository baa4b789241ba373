"""A sensor whose zero is off."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco

from realgap.arrays import Named
from realgap.effects.part import OnSensor, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Near


@dataclass(frozen=True)
class SensorOffset(OnSensor):
    """The measurement reads `offset` too high. For an IMU this is its bias."""

    suspect: ClassVar = True
    offset: float = quantity(0.0, "{signal}", low=-math.inf, axes="*")

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {
            f"offset{axis}": Near(self.offset, max(scales[name], 1e-6) / 10)
            for name, axis in self.channels(scales).items()
        }

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        return state, self._moved(signals, parameters, 1)

    def undo(self, signals: Named, parameters: Named) -> Named:
        return self._moved(signals, parameters, -1)

    def _moved(self, signals: Named, parameters: Named, sign: int) -> Named:
        return {
            name: signals[name] + sign * self.value(parameters, f"offset{axis}")[:, None]
            for name, axis in self.channels(signals).items()
        }
