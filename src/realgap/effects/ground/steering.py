"""The linkage between a steering command and the wheels' angle."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar

import mujoco

from realgap.arrays import Named
from realgap.effects.part import OnActuator, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Near, Times


@dataclass(frozen=True)
class Steering(OnActuator):
    """A command u becomes the angle `ratio` × (u + `asymmetry` × |u| + `curve` × u³) + `offset`.

    Each name has `steering_` before it. The angle is the actuator's `ctrl`, which a `Tyre` or the
    model's own servo then follows.
    """

    stage: ClassVar = "commands"

    steering_ratio: float = quantity(1.0, low=-inf)
    steering_offset: float = quantity(0.0, "rad", low=-inf)
    steering_asymmetry: float = quantity(0.0, low=-1.0, high=1.0)
    steering_curve: float = quantity(0.0, "1/{signal}²", low=-inf)

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        peak = max(scales[f"{self.ctrl}.peak"], 1e-3)
        return {
            "steering_ratio": Times(self.steering_ratio, 1.3),
            "steering_offset": Near(self.steering_offset, 0.1 * abs(self.steering_ratio) * peak),
            "steering_asymmetry": Near(self.steering_asymmetry, 0.1),
            "steering_curve": Near(self.steering_curve, 0.1 / peak**2),
        }

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        ratio, offset, asymmetry, curve = (
            self.value(parameters, f"steering_{name}")[:, None]
            for name in ("ratio", "offset", "asymmetry", "curve")
        )
        sent = signals[self.ctrl]
        return state, {self.ctrl: ratio * (sent + asymmetry * abs(sent) + curve * sent**3) + offset}
