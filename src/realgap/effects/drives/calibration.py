"""A link that is not where its encoder says."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import mujoco
import scipy

from realgap.arrays import Named
from realgap.effects.part import OnJoint, Parts, quantity
from realgap.parameters import Distribution
from realgap.parameters.distributions import Near
from realgap.robot.effect import Field
from realgap.robot.model import SLIDE


def moves_with_body(model: mujoco.MjModel, name: str) -> bool:
    """Whether moving a joint's body in its parent is like moving the joint: so for the body's first
    joint, and for a slide that follows only slides."""
    joint = model.joint(name)
    first = model.body_jntadr[joint.bodyid[0]]
    return bool(first == joint.id or (model.jnt_type[first : joint.id + 1] == SLIDE).all())


@dataclass(frozen=True)
class Miscalibration(OnJoint):
    """The link is at the joint's position plus `calibration`.

    Unlike a sensor's offset, this misleads the drive's own loop and the joint's limits too.
    """

    calibration: float = quantity(0.0, "{length}", low=-math.inf)

    @classmethod
    def targets(cls, parts: Parts) -> list[str]:
        return [name for name in super().targets(parts) if moves_with_body(parts.model, name)]

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        usual = 0.001 if self.units(model)["length"] == "m" else 0.01
        return {"calibration": Near(self.calibration, usual)}

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        joint, error = model.joint(self.joint), self.value(parameters, "calibration")
        body, along = model.body(joint.bodyid[0]), error[:, None] * joint.axis
        own = scipy.spatial.transform.Rotation.from_quat(body.quat, scalar_first=True)
        if joint.type[0] == SLIDE:
            yield Field("body_pos", body.id, own.apply(along), "add")
        else:
            turn = scipy.spatial.transform.Rotation.from_rotvec(along)
            yield Field("body_pos", body.id, own.apply(joint.pos - turn.apply(joint.pos)), "add")
            yield Field("body_quat", body.id, (own * turn).as_quat(scalar_first=True))
