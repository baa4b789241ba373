"""A second joint between a motor and its link, for play and for twist."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.effects.part import OnJoint, Parts
from realgap.errors import InputError, choices
from realgap.parameters import Randomness
from realgap.robot.model import SLIDE

_LIGHT = 0.005  # of the joint's inertia; two joints on one axis need some inertia between them


def _is_last(model: mujoco.MjModel, joint: int) -> bool:
    later = np.flatnonzero(model.jnt_bodyid == model.jnt_bodyid[joint])
    later = later[later > joint]
    return not len(later) or bool((model.jnt_type[[joint, *later]] == SLIDE).all())


def _with_zero(values: Iterable[float], place: int) -> list[float]:
    """A keyframe's values with one for the added joint. An empty list stays so."""
    given = list(values)
    return [*given[:place], 0.0, *given[place:]] if len(given) >= place else given


@dataclass(frozen=True)
class Transmission(OnJoint):
    """The model's joint becomes the motor's side, and the added one is the link's lead on it."""

    stage: ClassVar = "measurements"
    added: ClassVar[str]  # how the added joint's name ends
    _: KW_ONLY
    encoder: str = "motor"  # or "link": the side on which the joint is measured
    sensor: str = ""
    """A measurement of the load that it passes on. A rigid model that presses on something gives a
    wrong load, since the motor's position puts it inside that thing."""

    @classmethod
    def targets(cls, parts: Parts) -> list[str]:
        """A joint can only be added last on a body, where a later hinge would turn its axis."""
        model = parts.robot.model.compiled
        return [
            name
            for name in super().targets(parts)
            if f"joint.{name}.position" not in parts.robot.prescribed
            if _is_last(model, model.joint(name).id)
        ]

    @classmethod
    def suspects(cls, parts: Parts) -> list[Self]:
        joints = [effect.joint for effect in super().suspects(parts)]
        return [cls(joint, encoder=encoder) for joint in joints for encoder in ("motor", "link")]

    def check(self, parts: Parts) -> None:
        super().check(parts)
        if self.sensor and self.sensor not in (measured := parts.robot.measurements):
            hint = choices(self.sensor, measured, "The measurements")
            raise InputError(f'its sensor "{self.sensor}" is not measured. {hint}')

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
        last = model.body(motor.parent.name).jntadr[0] + model.body(motor.parent.name).jntnum[0] - 1
        for key in spec.keys:
            key.qpos = _with_zero(key.qpos, model.jnt_qposadr[last] + 1)
            key.qvel = _with_zero(key.qvel, model.jnt_dofadr[last] + 1)
        return joint

    def lead(self, load: Array, parameters: Named) -> Array:
        """Where the added joint rests while it passes `load` on to the link."""
        raise NotImplementedError

    def settle(self, signals: Named, parameters: Named) -> Named:
        lead = self.lead(signals[self.sensor or f"{self.stem}.transmitted"], parameters)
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
