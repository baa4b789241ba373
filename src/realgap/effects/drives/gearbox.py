"""A gearbox that resists being driven backwards."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco

from realgap.arrays import Named, namespace
from realgap.effects.part import OnJoint, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Amount


@dataclass(frozen=True)
class Gearbox(OnJoint):
    """Of the load that the motor does not hold, the share `backdrive` is met by friction.

    At 1 it locks itself, as a worm gear does. The motor drives it forwards as freely as before.
    """

    stage: ClassVar = "physics"
    suspect: ClassVar = True
    backdrive: float = quantity(0.0, high=2.0)

    @property
    def reads(self) -> tuple[str, ...]:
        return (f"{self.stem}.effort", f"{self.stem}.transmitted")

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {"backdrive": Amount.around(self.backdrive, 0.8)}

    def idle(self, parameters: Named) -> bool:
        return not self.value(parameters, "backdrive").any()

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        effort, load = (signals[name] for name in self.reads)
        unheld = (abs(load) - (effort * namespace(load).sign(load)).clip(0)).clip(0)
        return state, {f"{self.stem}.friction": self.value(parameters, "backdrive") * unheld}
