"""Friction that grows with the load on the gears."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco

from realgap.arrays import Named
from realgap.effects.part import OnJoint, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Amount


@dataclass(frozen=True)
class LoadFriction(OnJoint):
    """Dry friction rises by `load_friction` times the load that the joint's gears pass on.

    That load is the mean of what the motor gives and what the link takes.
    """

    stage: ClassVar = "physics"
    suspect: ClassVar = True
    load_friction: float = quantity(0.0, high=1.0)

    @property
    def reads(self) -> tuple[str, ...]:
        return (f"{self.stem}.effort", f"{self.stem}.transmitted")

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {"load_friction": Amount.around(self.load_friction, 0.5)}

    def idle(self, parameters: Named) -> bool:
        return not self.value(parameters, "load_friction").any()

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        effort, load = (signals[name] for name in self.reads)
        return state, {
            f"{self.stem}.friction": self.value(parameters, "load_friction")
            * abs(effort + load)
            / 2
        }
