"""A servo's own position loop."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco

from realgap.arrays import Named
from realgap.effects.drives.saturation import limit_prior
from realgap.effects.part import OnActuator, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Amount
from realgap.robot.effect import UNLIMITED, Field


@dataclass(frozen=True)
class Servo(OnActuator):
    """The loop sets a voltage, not a force.

    So the loop's force stops at `stall` (times the actuator's gain), and `back_emf` brakes the
    joint on top of that for as long as the servo is enabled.
    """

    stage: ClassVar = "physics"
    suspect: ClassVar = True
    loops: ClassVar = True
    native: ClassVar = ("back_emf",)
    stall: float = quantity(UNLIMITED, "{force}", low=1e-9, high=UNLIMITED)
    back_emf: float = quantity(0.0, "{force}·s/{length}")

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        usual, peak = scales[f"{self.stem}.force"], scales[f"{self.stem}.force.peak"]
        actuator = model.actuator(self.actuator)
        speed = scales.get(f"joint.{model.joint(actuator.trnid[0]).name}.velocity", 1.0)
        return {
            "stall": limit_prior(self.stall, usual, peak),
            "back_emf": Amount.around(self.back_emf, usual / speed),
        }

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        index = (model.actuator(self.actuator).id, 2)
        yield Field("actuator_biasprm", index, -self.value(parameters, "back_emf"), "add")

    def idle(self, parameters: Named) -> bool:
        return bool((self.value(parameters, "stall") >= UNLIMITED).all())

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        place = signals[f"{self.stem}.position"]
        reach = self.value(parameters, "stall") / signals[f"{self.stem}.kp"].clip(1e-9)
        return state, {self.ctrl: signals[self.ctrl].clip(place - reach, place + reach)}
