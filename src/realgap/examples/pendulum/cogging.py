"""An effect of the project's own, written as any user would."""

from dataclasses import dataclass
from typing import Any, ClassVar

import realgap as rg


@dataclass(frozen=True)
class Cogging(rg.Effect):
    """A motor's magnets pull its rotor towards a number of resting angles."""

    stage: ClassVar = "physics"
    joint: str
    detents: int = 12  # in one turn

    def parameters(self, model: Any) -> list[rg.Parameter]:
        return [rg.Parameter(f"joint.{self.joint}.cogging", 0.0, "N·m", low=0.0)]

    def step(self, state: Any, signals: Any, parameters: Any, randomness: Any) -> Any:
        angle = signals[f"joint.{self.joint}.position"]
        xp = rg.namespace(angle)  # NumPy, or JAX on a device
        torque = -parameters[f"joint.{self.joint}.cogging"] * xp.sin(self.detents * angle)
        return state, {f"joint.{self.joint}.load": torque}
