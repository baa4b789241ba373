"""White noise on measurements."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco
import numpy as np

from realgap.arrays import Named
from realgap.parameters import Parameter, Randomness
from realgap.robot.effect import Effect
from realgap.robot.signals import sensor_of


@dataclass(frozen=True)
class SensorNoise(Effect):
    """Independent Gaussian noise on every sample. The parameter is its standard deviation."""

    stage: ClassVar = "measurements"
    random: ClassVar = True
    units: Mapping[str, str]  # of each measurement

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        for sensor, unit in {sensor_of(name): unit for name, unit in self.units.items()}.items():
            yield Parameter(f"{sensor}.noise", 0.0, unit, low=0.0)

    def idle(self, parameters: Named) -> bool:
        return not any(parameters[f"{sensor_of(name)}.noise"].any() for name in self.units)

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        sizes = np.array([parameters[f"{sensor_of(name)}.noise"] for name in self.units])
        noise = sizes[..., None] * randomness.normal(np.arange(len(self.units))[:, None, None])
        return state, {n: signals[n] + part for n, part in zip(self.units, noise, strict=True)}
