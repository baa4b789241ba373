"""A drive that ignores small commands."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco

from realgap.arrays import Named
from realgap.effects.part import OnActuator, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Amount


@dataclass(frozen=True)
class DeadZone(OnActuator):
    """A command does nothing up to `dead_zone`, and acts with the rest of its size beyond that.

    In a position loop it is the error, not the target, that must pass it.
    """

    stage: ClassVar = "physics"
    suspect: ClassVar = True
    dead_zone: float = quantity(0.0, "{signal}")

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        stiffness = -model.actuator(self.actuator).biasprm[1]
        size = scales[f"{self.stem}.force"] / stiffness if stiffness > 0 else scales[self.ctrl]
        return {"dead_zone": Amount.around(self.dead_zone, size / 2)}

    def idle(self, parameters: Named) -> bool:
        return not self.value(parameters, "dead_zone").any()

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        ctrl, width = signals[self.ctrl], self.value(parameters, "dead_zone")
        rest = signals.get(f"{self.stem}.position", 0.0) * (signals[f"{self.stem}.kp"] > 0)
        return state, {self.ctrl: ctrl - (ctrl - rest).clip(-width, width)}
