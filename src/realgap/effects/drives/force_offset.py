"""A drive that pushes when it is told not to."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import mujoco

from realgap.arrays import Named
from realgap.effects.part import OnActuator, quantity
from realgap.parameters import Distribution
from realgap.parameters.distributions import Near
from realgap.robot.effect import Field


@dataclass(frozen=True)
class ForceOffset(OnActuator):
    """The actuator adds `offset` to its force."""

    suspect: ClassVar = True
    offset: float = quantity(0.0, "{force}", low=-math.inf)

    def edit(self, spec: mujoco.MjSpec) -> None:
        self.allow_bias(spec)

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        actuator, size = model.actuator(self.actuator), scales[f"{self.stem}.force"]
        if actuator.trntype[0] == mujoco.mjtTrn.mjTRN_JOINT:
            load = scales.get(f"joint.{model.joint(actuator.trnid[0]).name}.load", 0.0)
            size = max(size, load / abs(actuator.gear[0]))
        return {"offset": Near(self.offset, size / 10)}

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        yield Field(
            "actuator_biasprm",
            (model.actuator(self.actuator).id, 0),
            self.value(parameters, "offset"),
            "add",
        )
