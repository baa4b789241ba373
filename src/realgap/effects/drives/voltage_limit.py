"""A torque-controlled motor that runs out of voltage at speed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco

from realgap.arrays import Named
from realgap.effects.drives.saturation import limit_prior
from realgap.effects.part import OnActuator, quantity
from realgap.parameters import Distribution, Randomness
from realgap.robot.effect import UNLIMITED


@dataclass(frozen=True)
class VoltageLimit(OnActuator):
    """The command that can be met falls from `stall` at rest to nothing at `free_speed`."""

    stage: ClassVar = "physics"
    suspect: ClassVar = True
    loops: ClassVar = False
    stall: float = quantity(UNLIMITED, "{signal}", low=1e-9, high=UNLIMITED)
    free_speed: float = quantity(UNLIMITED, "{length}/s", low=1e-9, high=UNLIMITED)

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        actuator = model.actuator(self.actuator)
        speed = scales.get(f"joint.{model.joint(actuator.trnid[0]).name}.velocity", 1.0)
        speed *= abs(actuator.gear[0])
        return {
            "stall": limit_prior(
                self.stall, 2 * scales[self.ctrl], 3 * scales[f"{self.ctrl}.peak"]
            ),
            "free_speed": limit_prior(self.free_speed, 3 * speed, 8 * speed),
        }

    def idle(self, parameters: Named) -> bool:
        return bool((self.value(parameters, "stall") >= UNLIMITED).all())

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        stall, pace = (
            self.value(parameters, "stall"),
            signals[f"{self.stem}.velocity"] / self.value(parameters, "free_speed"),
        )
        return state, {self.ctrl: signals[self.ctrl].clip(stall * (-1 - pace), stall * (1 - pace))}
