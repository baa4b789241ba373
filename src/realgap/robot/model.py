"""A robot model after import."""

import functools
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace

import mujoco
import numpy as np

from realgap.errors import InputError, choices
from realgap.parallel.pieces import sent_once

HINGE, SLIDE, FREE = (
    int(kind)
    for kind in (
        mujoco.mjtJoint.mjJNT_HINGE,
        mujoco.mjtJoint.mjJNT_SLIDE,
        mujoco.mjtJoint.mjJNT_FREE,
    )
)

SPEED_LIMIT = "joint.{}.speed_limit"  # the MJCF <numeric> that keeps a URDF's
FREEING = (
    'To let it move, give it a joint of type="floating" from a link "world" with a floor (URDF), '
    "or a <freejoint/> and a floor (MJCF)."
)

# MuJoCo would print its warnings on standard output and leave a log file in the working folder.
# Worlds reads its warning counters instead.
_logging = mujoco.MjLogConfig.get()
_logging.logto_console = _logging.logto_file = False
_logging.set()


@sent_once
@dataclass(frozen=True)
class Model:
    """Self-contained MJCF in which every object has a name."""

    name: str  # of the file that it came from
    xml: str = field(repr=False)
    assets: Mapping[str, bytes] = field(default_factory=dict, repr=False)  # meshes and textures
    notes: tuple[str, ...] = ()  # what the import dropped or changed
    source: str = ""  # a fingerprint of the files that it came from, which later edits keep
    imported: str = ""  # and of the MJCF that they gave, which depends on MuJoCo's version

    def spec(self) -> mujoco.MjSpec:
        """A copy to edit."""
        spec = mujoco.MjSpec.from_string(self.xml, assets=dict(self.assets))
        spec.compiler.savecompiled = False  # keeps every digit on saving
        return spec

    @functools.cached_property
    def compiled(self) -> mujoco.MjModel:
        """For looking things up; do not change it."""
        return self.spec().compile()

    def names(self, kind: str) -> list[str]:
        """The names of every `body`, `joint` (hinges and slides), `actuator` or `mount`."""
        model = self.compiled
        if kind == "joint":
            return scalar_joints(model)
        if kind == "body":
            return [model.body(i).name for i in range(1, model.nbody)]
        if kind == "mount":
            return [model.site(i).name for i in range(model.nsite)]
        return [model.actuator(i).name for i in range(model.nactuator)]

    def require(self, kind: str, name: str) -> None:
        names = self.names(kind)
        if name not in names:
            balls = np.flatnonzero(self.compiled.jnt_type == mujoco.mjtJoint.mjJNT_BALL)
            if kind == "joint" and name in (self.compiled.joint(i).name for i in balls):
                raise InputError(
                    f'"{name}" is a ball joint, which cannot be measured or driven by name. Model '
                    "it as two or three hinges."
                )
            plural = "bodies" if kind == "body" else f"{kind}s"
            raise InputError(
                f'{self.name} has no {kind} "{name}". {choices(name, names, f"Its {plural}")}'
            )

    def slides(self, joint: str) -> bool:
        return int(self.compiled.joint(joint).type[0]) == SLIDE

    def limits(self, joint: str) -> tuple[float, float] | None:
        found = self.compiled.joint(joint)
        return (float(found.range[0]), float(found.range[1])) if found.limited[0] else None

    def without_limits(self, reasons: Mapping[str, str]) -> "Model":
        """This model with the limits of some joints lifted, and the reason for each noted."""
        if not reasons:
            return self
        spec = self.spec()
        for joint in reasons:
            spec.joint(joint).limited = mujoco.mjtLimited.mjLIMITED_FALSE
        return replace(self, xml=spec.to_xml(), notes=(*self.notes, *reasons.values()))


def scalar_joints(model: mujoco.MjModel) -> list[str]:
    """The hinges and slides."""
    return [model.joint(i).name for i in range(model.njnt) if model.jnt_type[i] in (HINGE, SLIDE)]


def speed_limit(model: mujoco.MjModel, joint: str) -> float | None:
    found = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_NUMERIC, SPEED_LIMIT.format(joint))
    return None if found < 0 else float(model.numeric(found).data[0])


def carriers(model: mujoco.MjModel, body: int) -> list[int]:
    """A body, and each one between it and the world."""
    return [body, *carriers(model, int(model.body_parentid[body]))] if body else []


def couplings(model: mujoco.MjModel) -> list[int]:
    """The active constraints by which one joint follows another."""
    coupled = (model.eq_type == mujoco.mjtEq.mjEQ_JOINT) & (model.eq_obj2id >= 0)
    return np.flatnonzero(coupled & model.eq_active0.astype(bool)).tolist()


def coupled_joints(model: mujoco.MjModel) -> list[tuple[str, str]]:
    """For each of those, the joint that follows and the one that leads."""
    return [
        (model.joint(model.eq_obj1id[i]).name, model.joint(model.eq_obj2id[i]).name)
        for i in couplings(model)
    ]


def followers(model: mujoco.MjModel) -> set[str]:
    """The joints that follow another through a constraint."""
    return {follower for follower, _ in coupled_joints(model)}


def tied_to(model: mujoco.MjModel, signals: Container[str]) -> set[str]:
    """The joints whose position follows from another's: those that follow, and those whose
    follower's position is among `signals`."""
    pairs = coupled_joints(model)
    leaders = (leader for follower, leader in pairs if f"joint.{follower}.position" in signals)
    return {*followers(model), *leaders}


def independent(model: mujoco.MjModel) -> list[str]:
    """The hinges and slides that follow no other."""
    following = followers(model)
    return [joint for joint in scalar_joints(model) if joint not in following]


def motorised(model: mujoco.MjModel) -> list[str]:
    """The joints that have an actuator, or a URDF's limit on their effort."""
    driven = model.actuator_trnid[model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT, 0]
    joints = map(model.joint, scalar_joints(model))
    return [own.name for own in joints if own.id in driven or model.jnt_actfrclimited[own.id]]


def free_bodies(model: mujoco.MjModel) -> dict[str, int]:
    """The joint of each body that floats."""
    return {
        model.body(model.jnt_bodyid[i]).name: i
        for i in range(model.njnt)
        if model.jnt_type[i] == FREE
    }
