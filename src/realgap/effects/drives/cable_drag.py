"""Cables and hoses that pull on a joint."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import mujoco

from realgap.arrays import Named
from realgap.effects.part import OnJoint, quantity
from realgap.parameters import Distribution
from realgap.parameters.distributions import Amount, Near
from realgap.robot.effect import Field


@dataclass(frozen=True)
class CableDrag(OnJoint):
    """A spring of `cable_stiffness` pulls the joint towards `cable_rest`.

    The cable's rubbing is part of the joint's own friction and damping.
    """

    suspect: ClassVar = True
    cable_stiffness: float = quantity(0.0, "{force}/{length}")
    cable_rest: float = quantity(0.0, "{length}", low=-math.inf)

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        travel = max(scales[f"{self.stem}.position"], 1e-3)
        large = scales[f"{self.stem}.load"] / travel / 2
        return {
            "cable_stiffness": Amount.around(self.cable_stiffness, large),
            "cable_rest": Near(self.cable_rest, travel),
        }

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        joint, added = model.joint(self.joint), self.value(parameters, "cable_stiffness")
        own = parameters.get(f"{self.stem}.stiffness", joint.stiffness[0])
        rest, total = model.qpos_spring[joint.qposadr[0]], own + added
        moved = (self.value(parameters, "cable_rest") - rest) * added / total.clip(1e-300)
        yield Field("jnt_stiffness", joint.id, added, "add")
        yield Field("qpos_spring", joint.qposadr[0], moved, "add")
