"""Play in a joint's gears."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import mujoco
import numpy as np

from realgap.arrays import Array, Named, namespace
from realgap.effects.drives.transmission import Transmission
from realgap.effects.part import quantity
from realgap.parameters import Distribution
from realgap.parameters.distributions import Amount
from realgap.robot.effect import Field

_TIGHT = 1e-9  # MuJoCo refuses a range of no width


@dataclass(frozen=True)
class Backlash(Transmission):
    """On turning round, the motor moves by `backlash` before the link follows."""

    suspect: ClassVar = True
    added: ClassVar = "play"
    backlash: float = quantity(0.0, "{length}")

    def edit(self, spec: mujoco.MjSpec) -> None:
        joint = self.add_joint(spec)
        joint.limited, joint.range = mujoco.mjtLimited.mjLIMITED_TRUE, [-_TIGHT, _TIGHT]
        joint.solref_limit = [2 * spec.option.timestep, 1]
        joint.solimp_limit[:2] = 0.9999

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {"backlash": Amount.around(self.backlash, scales[f"{self.stem}.position"] / 5)}

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        ends = self.value(parameters, "backlash")[:, None] * np.array([-0.5, 0.5])
        yield Field("jnt_range", model.joint(self.inner).id, ends, "add")

    def lead(self, load: Array, parameters: Named) -> Array:
        return -namespace(load).sign(load) * self.value(parameters, "backlash") / 2
