"""A sensor that smooths what it reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import mujoco
import numpy as np

from realgap.arrays import Named
from realgap.effects.drives.lag import LONGEST, lag_prior, lagged
from realgap.effects.filters import block, by_name
from realgap.effects.part import OnSensor, Parts, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.names import split
from realgap.robot.effect import TIMESTEP


@dataclass(frozen=True)
class SensorFilter(OnSensor):
    """The measurement passes a first-order low-pass filter with the time constant `lag`."""

    suspect: ClassVar = True
    lag: float = quantity(0.0, "s", high=LONGEST)

    @classmethod
    def suspects(cls, parts: Parts) -> list[Self]:
        """Positions set the clock, so their filter would only be a lag of the drives."""
        return [e for e in super().suspects(parts) if split(e.signal).quantity != "position"]

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {"lag": lag_prior(self.lag, scales)}

    def idle(self, parameters: Named) -> bool:
        return not self.value(parameters, "lag").any()

    def memory(self, parameters: Named) -> float:
        return 3 * float(self.value(parameters, "lag").max())

    def start(self, signals: Named, parameters: Named) -> Any:
        return np.array([signals[name] for name in self.channels(signals)]).T

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        names, lag = self.channels(signals), self.value(parameters, "lag")
        reported = lagged(state.T, block(signals, names), lag, parameters[TIMESTEP])
        return reported[-1].copy().T, by_name(names, reported)

    def undo(self, signals: Named, parameters: Named) -> Named:
        ticks = self.value(parameters, "lag")[:, None] / parameters[TIMESTEP]
        return {
            name: signals[name] + ticks * np.gradient(signals[name], axis=1)
            for name in self.channels(signals)
        }
