"""A gear, belt or shaft that gives under load."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.effects.drives.transmission import Transmission
from realgap.effects.part import quantity
from realgap.parameters import Distribution
from realgap.parameters.distributions import Amount, Times
from realgap.robot.effect import Field

_FASTEST = 1e4  # rad/s: the ringing of a joint that does not give


@dataclass(frozen=True)
class Compliance(Transmission):
    """A spring between motor and link, which gives by `compliance` for each unit of load."""

    suspect: ClassVar = True
    added: ClassVar = "twist"
    compliance: float = quantity(0.0, "{length}/({force})")
    damping_ratio: float = quantity(0.1)

    def edit(self, spec: mujoco.MjSpec) -> None:
        self.add_joint(spec).stiffness[0] = 1.0
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE  # stable at any stiffness

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        large = scales[f"{self.stem}.position"] / scales[f"{self.stem}.load"] / 10
        return {
            "compliance": Amount.around(self.compliance, large),
            "damping_ratio": Times(max(self.damping_ratio, 0.01), 2.5),
        }

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        joint, inertia = model.joint(self.inner), model.dof_M0[self.dof(model)]
        stiffness = 1 / (self.value(parameters, "compliance") + 1 / (inertia * _FASTEST**2))
        damping = 2 * self.value(parameters, "damping_ratio") * np.sqrt(stiffness * inertia)
        yield Field("jnt_stiffness", joint.id, stiffness)
        yield Field("dof_damping", joint.dofadr[0], damping)

    def lead(self, load: Array, parameters: Named) -> Array:
        return -load * self.value(parameters, "compliance")
