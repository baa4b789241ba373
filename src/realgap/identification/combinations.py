"""Sums and products that the logs fix although they cannot tell the parts."""

from collections.abc import Iterator, Mapping

import numpy as np

from realgap.arrays import Array, Named
from realgap.effects.body import Body
from realgap.parameters import Parameter
from realgap.robot.inertias import to_matrix
from realgap.robot.model import SLIDE
from realgap.worlds.assembly import Assembly
from realgap.worlds.mechanics import body_poses, tendon_rates


def combinations(assembly: Assembly, values: Named) -> Iterator[tuple[Parameter, Array]]:
    """What each joint feels of all that it carries, in the model's pose, for sets of values.

    `joint.<name>.inertia` is the inertia or mass that it accelerates, with its own armature and
    that of the tendons that it moves.
    `joint.<name>.moment` is, for a hinge, the carried mass times its distance from the axis.
    """
    model = assembly.model
    count = len(next(iter(values.values())))
    full = assembly.complete(values, count)
    (places,), (turns,) = body_poses(model, model.qpos0[None])
    bodies = {model.body(e.body).id: e for e in assembly.effects if isinstance(e, Body)}
    armatures = {
        i: full.get(f"tendon.{model.tendon(i).name}.armature", model.tendon_armature[i])
        for i in np.flatnonzero(model.tendon_armature)
    }
    for name in assembly.robot.model.names("joint"):
        joint = model.joint(name)
        home, slides = int(joint.bodyid[0]), int(joint.type[0]) == SLIDE
        axis, anchor = turns[home] @ joint.axis, places[home] + turns[home] @ joint.pos
        inertia, moment = full[f"joint.{name}.armature"].copy(), np.zeros((count, 3))
        if armatures:
            rates = tendon_rates(model, joint.dofadr[0])
            for tendon, armature in armatures.items():
                inertia += rates[tendon] ** 2 * armature
        for index, body in _carried(model.body_parentid, home, bodies):
            mass = full[body.mass]
            centre = np.stack([full[n] for n in body.centre], 1) @ turns[index].T
            arm = np.cross(axis, centre + places[index] - anchor)
            own = to_matrix(np.stack([full[n] for n in body.inertia], 1))
            local = axis @ turns[index]
            inertia += mass if slides else own @ local @ local + mass * (arm**2).sum(axis=1)
            moment += mass[:, None] * arm
        yield Parameter(f"joint.{name}.inertia", 0.0, "kg" if slides else "kg·m²"), inertia
        if not slides:
            yield Parameter(f"joint.{name}.moment", 0.0, "kg·m"), np.linalg.norm(moment, axis=1)


def _carried(parents: Array, home: int, bodies: Mapping[int, Body]) -> Iterator[tuple[int, Body]]:
    below = {home}
    for index in range(home, len(parents)):  # MuJoCo lists a parent before its children
        if index == home or parents[index] in below:
            below.add(index)
            if index in bodies:
                yield index, bodies[index]
