"""A drive whose command can change only so fast."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco

from realgap.arrays import Named, scanned
from realgap.effects.drives.saturation import limit_prior
from realgap.effects.part import OnActuator, quantity
from realgap.parameters import Distribution, Randomness
from realgap.robot.effect import TIMESTEP, UNLIMITED

_CATCHES_UP = 0.3  # s of history after which a limited command has met the real one again


@dataclass(frozen=True)
class RateLimit(OnActuator):
    """The command changes by at most `rate_limit` in a second."""

    stage: ClassVar = "commands"
    suspect: ClassVar = True
    rate_limit: float = quantity(UNLIMITED, "{signal}/s", low=1e-9, high=UNLIMITED)

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        # Steps make a command's own rate of change as large as its log is fast.
        usual = min(scales[f"{self.ctrl}.slew"], 10 * scales[self.ctrl])
        peak = min(3 * scales[f"{self.ctrl}.slew"], 100 * scales[f"{self.ctrl}.peak"])
        return {"rate_limit": limit_prior(self.rate_limit, usual, peak)}

    def idle(self, parameters: Named) -> bool:
        return bool((self.value(parameters, "rate_limit") >= UNLIMITED).all())

    def memory(self, parameters: Named) -> float:
        return _CATCHES_UP

    def start(self, signals: Named, parameters: Named) -> Any:
        return signals[self.ctrl]

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        most = self.value(parameters, "rate_limit") * parameters[TIMESTEP]
        reached = scanned(
            lambda last, sent: last + (sent - last).clip(-most, most), state, signals[self.ctrl].T
        )
        return reached[-1].copy(), {self.ctrl: reached.T}
