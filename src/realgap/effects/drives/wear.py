"""A joint that ages."""

from collections.abc import Iterable
from dataclasses import dataclass

import mujoco
import numpy as np

from realgap.arrays import Named
from realgap.effects.part import OnJoint, quantity
from realgap.robot.effect import Field


@dataclass(frozen=True)
class Wear(OnJoint):
    """One number, `wear`, from 0 when new to 1 when worn out, moves what ages together.

    Worn out, friction and damping have grown by the shares `wear_friction` and `wear_damping`, and
    the joint's drives have lost the share `wear_strength`. If the joint has the effect `backlash`,
    its play has grown by `wear_play`.
    """

    wear: float = quantity(0.0)
    wear_friction: float = quantity(1.0, low=-1.0)
    wear_damping: float = quantity(0.3, low=-1.0)
    wear_strength: float = quantity(0.1, high=1.0)
    wear_play: float = quantity(0.005, "{length}")

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        wear, joint = self.value(parameters, "wear"), model.joint(self.joint)
        for name, growth in (
            ("dof_frictionloss", "wear_friction"),
            ("dof_damping", "wear_damping"),
        ):
            factor = 1 + wear * self.value(parameters, growth)
            yield Field(name, self.dof(model), factor.clip(0), "times")
        strength = (1 - wear * self.value(parameters, "wear_strength")).clip(0)
        on_joints = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
        for index in np.flatnonzero(on_joints & (model.actuator_trnid[:, 0] == joint.id)):
            yield Field("actuator_gainprm", (index, 0), strength, "times")
            yield Field("actuator_biasprm", (index, slice(3)), strength[:, None], "times")
        play = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_JOINT, f"{self.joint}.play")
        if play >= 0:
            ends = (wear * self.value(parameters, "wear_play"))[:, None] * np.array([-0.5, 0.5])
            yield Field("jnt_range", play, ends, "add")
