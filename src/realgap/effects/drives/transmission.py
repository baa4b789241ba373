"""A second joint between a motor and its link, for play and for twist."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import mujoco

from realgap.arrays import Array, Named
from realgap.effects.part import OnJoint, Parts
from realgap.errors import InputError
from realgap.parameters import Randomness

_LIGHT = 0.005  # of the joint's inertia; two joints on one axis need some inertia between them


@dataclass(frozen=True)
class Transmission(OnJoint):
    """The model's joint becomes the motor's side, and the added one is the link's lead on it."""

    stage: ClassVar = "measurements"
    added: ClassVar[str]  # how the added joint's name ends
    encoder: str = "motor"  # or "link": the side on which the joint is measured

    @classmethod
    def suspects(cls, parts: Parts) -> list[Self]:
        joints = [effect.joint for effect in super().suspects(parts)]
        return [cls(joint, encoder) for joint in joints for encoder in ("motor", "link")]

    @property
    def inner(self) -> str:
        return f"{self.joint}.{self.added}"

    @property
    def reads(self) -> tuple[str, ...]:
        own = (f"joint.{self.inner}.position", f"joint.{self.inner}.velocity")
        return (f"{self.stem}.transmitted", *own)

    def add_joint(self, spec: mujoco.MjSpec) -> mujoco.MjsJoint:
        if self.encoder not in ("motor", "link"):
            raise InputError(f'encoder must be "motor" or "link", not "{self.encoder}".')
        model, motor = spec.compile(), spec.joint(self.joint)
        joint = motor.parent.add_joint(
            name=self.inner, type=motor.type, axis=motor.axis, pos=motor.pos
        )
        joint.armature = _LIGHT * model.dof_M0[self.dof(model)]
        joint.damping[:], joint.stiffness[:], joint.frictionloss = 0, 0, 0
        joint.ref = joint.springref = joint.margin = 0
        joint.limited = mujoco.mjtLimited.mjLIMITED_FALSE
        for key in spec.keys:
            key.qpos, key.qvel = [], []
        return joint

    def lead(self, load: Array, parameters: Named) -> Array:
        """Where the added joint rests while it passes `load` on to the link."""
        raise NotImplementedError

    def settle(self, signals: Named, parameters: Named) -> Named:
        lead = self.lead(signals[f"{self.stem}.transmitted"], parameters)
        motor = signals[f"{self.stem}.position"] - lead * (self.encoder == "link")
        return {f"joint.{self.inner}.position": lead, f"{self.stem}.position": motor}

    def idle(self, parameters: Named) -> bool:
        return self.encoder == "motor"

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        return state, {
            name: signals[name] + signals[f"joint.{self.inner}.{part}"]
            for part in ("position", "velocity")
            if (name := f"{self.stem}.{part}") in signals
        }

    def bake(self, spec: mujoco.MjSpec, parameters: Mapping[str, float]) -> bool:
        return True  # the added joint is there, for a reader of the model to add to the motor's
