"""What URDF cannot hold of one twin."""

from collections.abc import Iterable, Iterator, Sequence

import mujoco
import numpy as np

from realgap.errors import listed
from realgap.parameters.names import split
from realgap.robot.effect import UNLIMITED
from realgap.worlds.assembly import assemble
from realgap.worlds.links import Link, mimics, moving
from realgap.worlds.twin import Twin
from realgap.worlds.urdf_shapes import ENDLESS, collides

_HELD = {"body": ("mass", "com", "inertia"), "joint": ("damping", "friction")}


def in_urdf(twin: Twin, parameter: str) -> bool:
    """Whether the URDF has a place for a parameter."""
    kind, owner, quantity, _ = split(parameter)
    return quantity in _HELD.get(kind, ()) and owner in twin.robot.model.names(kind)


def best_values(twin: Twin) -> dict[str, float]:
    """Every parameter in the best world."""
    full = assemble(twin.robot).complete(twin.spread.best, 1)
    return {name: float(value[0]) for name, value in full.items()}


def left_out(
    twin: Twin, model: mujoco.MjModel, links: Sequence[Link], welded: Sequence[int], alone: bool
) -> Iterator[str]:
    """`alone` is whether a floating robot is the root link."""
    best = best_values(twin)
    kinds = model.geom_type
    geared = model.dof_jntid[model.dof_armature > 0].tolist()
    geared += model.actuator_trnid[
        (model.actuator_armature > 0) & (model.actuator_trntype == 0), 0
    ].tolist()
    unused = ~moving(model)[model.geom_bodyid] if alone else np.isin(kinds, ENDLESS)

    def joints(ids: Iterable[int]) -> list[str]:
        return [model.joint(i).name for i in ids if i not in welded]

    def bodies(ids: Iterable[int]) -> list[str]:
        return [model.body(i).name for i in ids]

    def having(quantity: str) -> list[str]:
        return [
            n.rpartition(".")[0] for n, v in best.items() if v and split(n).quantity == quantity
        ]

    coupled = [i for i in np.flatnonzero(model.eq_active0) if i not in mimics(model)]
    for sentence, names in (
        ("URDF has no armature: add that of {} in the trainer.", joints(geared)),
        (
            "URDF has no drives: the gains, loops and filters of {} are left out.",
            [model.actuator(i).name for i in range(model.nactuator)],
        ),
        ("The delays of {} are left out.", having("delay")),
        ("The noise of {} is left out.", having("noise")),
        (
            "The effects {} are left out, except for what they do to masses, damping, friction and "
            "effort limits.",
            [type(effect).__name__ for effect in twin.robot.effects],
        ),
        ("The joints {}, which effects added, are rigid.", [model.joint(i).name for i in welded]),
        ("The springs of {} are left out.", joints(np.flatnonzero(model.jnt_stiffness))),
        (
            "The gravity compensation of {} is left out.",
            bodies(np.flatnonzero(model.body_gravcomp)),
        ),
        ("The tendons {} are left out.", [model.tendon(i).name for i in range(model.ntendon)]),
        (
            "The equalities {} are left out: URDF couples joints only linearly, and has no loops.",
            [model.equality(i).name or f"number {i}" for i in coupled],
        ),
        (
            "The ball joints {} are three hinges each, with no limits.",
            joints(np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_BALL)),
        ),
        (
            "Links of almost no mass lead to {}, since a link has one joint, at its origin.",
            bodies(link.owner for link in links if not link.whole),
        ),
        (
            "{} is the root link, and floats: import it with a free base."
            if alone
            else "The joints of {} are floating, which some importers take for fixed.",
            bodies(model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE]),
        ),
        ("The floor and scenery on {} are left out.", bodies(model.geom_bodyid[unused])),
        (
            "The friction, softness and contact filters of the shapes of {} are left out.",
            bodies(model.geom_bodyid[collides(model) & ~unused]),
        ),
    ):
        if names:
            yield sentence.format(listed(dict.fromkeys(names)))
    if not np.allclose(model.opt.gravity, (0, 0, -9.81)):
        yield f"URDF has no gravity: set it to {model.opt.gravity.tolist()} m/s² in the trainer."
    if model.opt.density or model.opt.viscosity:
        yield "The drag of the model's air or water is left out."
    if twin.robot.model.names("joint"):
        yield f"A speed, effort or travel with no limit is written as {UNLIMITED:.0e}."
