"""A vehicle's drive, which weakens with speed and never brakes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco

from realgap.arrays import Named, namespace
from realgap.effects.part import OnActuator, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Amount


@dataclass(frozen=True)
class Freewheel(OnActuator):
    """At the speed v, a throttle u acts as u - (`droop` + `fade` × u) × v, and never against u.

    So the vehicle coasts when the throttle is closed. With `droop` each throttle has a top speed of
    its own, as a motor's back-EMF gives it; with `fade` all have the same.
    """

    stage: ClassVar = "physics"

    droop: float = quantity(0.0, "{signal}·s/{length}")
    fade: float = quantity(0.0, "s/{length}")

    @property
    def reads(self) -> tuple[str, ...]:
        return (f"{self.stem}.velocity",)

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        speed = scales[f"{self.stem}.velocity"]
        return {
            "droop": Amount.around(self.droop, scales[self.ctrl] / speed),
            "fade": Amount.around(self.fade, 1 / speed),
        }

    def idle(self, parameters: Named) -> bool:
        return not (self.value(parameters, "droop").any() or self.value(parameters, "fade").any())

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        throttle = signals[self.ctrl]
        way = namespace(throttle).sign(throttle)
        loss = self.value(parameters, "droop") + self.value(parameters, "fade") * abs(throttle)
        left = abs(throttle) - loss * way * signals[f"{self.stem}.velocity"]
        return state, {self.ctrl: way * left.clip(0)}
