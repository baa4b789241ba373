"""White noise on measurements."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco

from realgap.arrays import Named, namespace, needed_rows
from realgap.effects.filters import by_name, scores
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
        return not any(parameters[name].any() for name in self._sizes)

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        sizes = [parameters[name] for name in self._sizes]
        table = namespace(*sizes).asarray(sizes)
        rows = needed_rows(table.any(axis=1))
        noise = scores(randomness, rows) * table[rows]
        every = list(self.units)
        names = [every[row] for row in rows.tolist()]
        return state, {name: signals[name] + part for name, part in by_name(names, noise).items()}

    @functools.cached_property
    def _sizes(self) -> list[str]:
        return [f"{sensor_of(name)}.noise" for name in self.units]
