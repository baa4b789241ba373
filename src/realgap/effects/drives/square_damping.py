"""Drag on a joint from air, water or churned oil."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import mujoco

from realgap.arrays import Named
from realgap.effects.part import OnJoint, quantity
from realgap.parameters import Distribution
from realgap.parameters.distributions import Amount
from realgap.robot.effect import Field


@dataclass(frozen=True)
class SquareDamping(OnJoint):
    """The joint is braked by `square_damping` times the square of its speed."""

    suspect: ClassVar = True
    square_damping: float = quantity(0.0, "{force}·s²/{length}²")

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        large = scales[f"{self.stem}.load"] / scales[f"{self.stem}.velocity"] ** 2 / 4
        return {"square_damping": Amount.around(self.square_damping, large)}

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        yield Field(
            "dof_dampingpoly", (self.dof(model), 0), self.value(parameters, "square_damping"), "add"
        )
