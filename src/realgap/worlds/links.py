"""A model as links with one joint each at their origin, which is all that URDF and Bullet know."""

from collections.abc import Container
from dataclasses import dataclass

import mujoco
import numpy as np

from realgap.arrays import Array
from realgap.robot.model import FREE, HINGE, SLIDE, couplings

UNTURNED = np.array([1.0, 0.0, 0.0, 0.0])
_SLIGHT = 1e-7  # of what a joint carries: the mass of a link that has none, and must have some


@dataclass(frozen=True, eq=False)
class Link:
    """Its joint's position is the model's `qpos`, and the link of a body has that body's frame."""

    parent: int  # its place in the list; -1 is the world
    pos: Array  # m, in the parent's frame, with the joint at zero
    quat: Array
    owner: int  # the body that it is part of
    whole: bool  # it is that body, and not a link on the way to it
    joint: int = -1  # -1 is fixed
    axis: Array | None = None


def links_of(model: mujoco.MjModel, welded: Container[int] = ()) -> list[Link]:
    """Every link, depth first, without the `welded` joints. A ball becomes hinges about x, y, z."""
    links: list[Link] = []
    places = {0: -1}
    for body in range(1, model.nbody):
        parent = places[model.body_parentid[body]]
        pos, quat, anchor = model.body_pos[body].copy(), model.body_quat[body].copy(), np.zeros(3)
        first = model.body_jntadr[body]
        axes = [
            (joint, axis)
            for joint in range(first, first + model.body_jntnum[body])
            if joint not in welded
            for axis in _axes(model, joint)
        ]
        for place, (joint, axis) in enumerate(axes):
            kind, zero = model.jnt_type[joint], model.qpos0[model.jnt_qposadr[joint]]
            if kind == SLIDE:  # it is the same wherever it lies
                pos = pos - turned(quat, zero * axis)
            elif kind != FREE:
                pos = pos + turned(quat, model.jnt_pos[joint] - anchor)
                anchor = model.jnt_pos[joint].copy()
            if kind == HINGE:
                quat = product(quat, np.r_[np.cos(zero / 2), -np.sin(zero / 2) * axis])
            whole = place == len(axes) - 1 and not anchor.any()
            links.append(Link(parent, pos, quat, body, whole, joint, axis))
            parent, pos, quat = len(links) - 1, np.zeros(3), UNTURNED
        if not axes or anchor.any():
            links.append(Link(parent, pos - anchor, quat, body, True))
        places[body] = len(links) - 1
    return links


def inertial(model: mujoco.MjModel, link: Link) -> tuple[float, Array, Array, Array]:
    """A link's mass, centre, principal axes and principal moments."""
    body = link.owner
    if link.whole and (model.body_mass[body] > 0 or link.joint < 0):
        mass = float(model.body_mass[body])
        return mass, model.body_ipos[body], model.body_iquat[body], model.body_inertia[body]
    carried = model.body_weldid == model.body_weldid[body]
    mass = max(_SLIGHT * model.body_mass[carried].sum(), 1e-12)
    moment = max(_SLIGHT * model.body_inertia[carried].max(), 1e-14)
    return mass, np.zeros(3), UNTURNED, np.full(3, moment)


def mimics(model: mujoco.MjModel) -> dict[int, tuple[int, int, float, float]]:
    """By equality: the joint that follows, its leader, and the factor and offset between them."""
    found = {}
    for i in couplings(model):
        if not model.eq_data[i, 2:5].any():
            pair = [int(model.eq_obj1id[i]), int(model.eq_obj2id[i])]
            (offset, factor), zeros = model.eq_data[i, :2], model.qpos0[model.jnt_qposadr[pair]]
            offset += zeros[0] - factor * zeros[1]
            found[i] = pair[0], pair[1], float(factor), float(offset)
    return found


def hull_of(model: mujoco.MjModel, geom: int) -> Array:
    """The points, in its own frame, of a mesh or on an ellipsoid."""
    if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_ELLIPSOID:
        height = np.linspace(-1, 1, 201)
        around, ring = np.pi * (3 - 5**0.5) * np.arange(len(height)), np.sqrt(1 - height**2)
        return np.c_[ring * np.cos(around), ring * np.sin(around), height] * model.geom_size[geom]
    mesh = model.geom_dataid[geom]
    return model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]].astype(float)


def moving(model: mujoco.MjModel) -> Array:
    """Which bodies a joint can move."""
    return model.body_dofnum[model.body_weldid] > 0


def turned(quat: Array, vector: Array) -> Array:
    result = np.empty(3)
    mujoco.mju_rotVecQuat(result, vector, quat)
    return result


def product(first: Array, second: Array) -> Array:
    result = np.empty(4)
    mujoco.mju_mulQuat(result, first, second)
    return result


def _axes(model: mujoco.MjModel, joint: int) -> Array:
    is_ball = model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_BALL
    return np.eye(3) if is_ball else model.jnt_axis[joint][None].copy()
