"""Friction that is highest at rest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco

from realgap.arrays import Named, namespace
from realgap.effects.part import OnJoint, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Amount, LogUniform


@dataclass(frozen=True)
class Stribeck(OnJoint):
    """Dry friction rises by `stiction` at rest, and that rise fades around `stribeck_speed`."""

    stage: ClassVar = "physics"
    suspect: ClassVar = True
    stiction: float = quantity(0.0, "{force}")
    stribeck_speed: float = quantity(0.1, "{length}/s", low=1e-6)

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        speed = scales[f"{self.stem}.velocity"]
        return {
            "stiction": Amount.around(self.stiction, scales[f"{self.stem}.load"] / 2),
            "stribeck_speed": LogUniform(speed / 50, speed),
        }

    def idle(self, parameters: Named) -> bool:
        return not self.value(parameters, "stiction").any()

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        pace = signals[f"{self.stem}.velocity"] / self.value(parameters, "stribeck_speed")
        return state, {
            f"{self.stem}.friction": self.value(parameters, "stiction")
            * namespace(pace).exp(-(pace**2))
        }
