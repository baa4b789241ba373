"""A joint's damping, dry friction and armature, and its spring if the model gives it one."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import mujoco
import numpy as np

from realgap.arrays import Named
from realgap.parameters import Distribution, Parameter
from realgap.parameters.distributions import Amount, Times
from realgap.robot.effect import Effect, Field
from realgap.robot.model import SLIDE

# quantity: (model field, unit for a hinge, unit for a slide)
_QUANTITIES = {
    "damping": ("dof_damping", "N·m·s/rad", "N·s/m"),
    "friction": ("dof_frictionloss", "N·m", "N"),
    "armature": ("dof_armature", "kg·m²", "kg"),
}
SPRING_FACTOR = 1.3


def make_sticking(part: mujoco.MjsJoint | mujoco.MjsTendon, timestep: float) -> None:
    """Stiffen dry friction that has MuJoCo's default settings, with which it creeps."""
    if np.allclose(part.solimp_friction[:2], (0.9, 0.95)):
        part.solimp_friction[:2] = 0.999
        part.solref_friction[0] = 2 * timestep


@dataclass(frozen=True)
class Joint(Effect):
    """Viscous damping, dry friction that sticks, and the motor's own inertia (armature)."""

    joint: str
    stiffness: float = 0.0  # of the model's own spring

    def edit(self, spec: mujoco.MjSpec) -> None:
        make_sticking(spec.joint(self.joint), spec.option.timestep)

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        joint = model.joint(self.joint)
        for quantity, (field, *units) in _QUANTITIES.items():
            nominal = float(getattr(model, field)[joint.dofadr[0]])
            unit = units[int(joint.type[0]) == SLIDE]
            yield Parameter(f"joint.{self.joint}.{quantity}", nominal, unit, low=0.0)
        if self.stiffness:
            unit = "N/m" if int(joint.type[0]) == SLIDE else "N·m/rad"
            prior = Times(self.stiffness, SPRING_FACTOR)
            yield Parameter(f"joint.{self.joint}.stiffness", self.stiffness, unit, 0.0, prior=prior)

    def priors(
        self, model: mujoco.MjModel, scales: Mapping[str, float]
    ) -> Mapping[str, Distribution]:
        stem = f"joint.{self.joint}"
        if f"{stem}.load" not in scales:
            return {}
        load = scales[f"{stem}.load"]
        # Each is large when it alone accounts for half of what the joint had to overcome.
        large = (load / scales[f"{stem}.velocity"] / 2, load / 2, scales[f"{stem}.inertia"] / 2)
        losses = itertools.islice(self.parameters(model), len(_QUANTITIES))  # a spring has its own
        return {
            parameter.name: Amount.around(parameter.nominal, size)
            for parameter, size in zip(losses, large, strict=True)
        }

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        dof = model.joint(self.joint).dofadr[0]
        for quantity, (field, *_) in _QUANTITIES.items():
            yield Field(field, dof, parameters[f"joint.{self.joint}.{quantity}"])
        if self.stiffness:
            stiffness = parameters[f"joint.{self.joint}.stiffness"]
            yield Field("jnt_stiffness", model.joint(self.joint).id, stiffness)
