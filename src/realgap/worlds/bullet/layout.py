"""How a model is split into Bullet's multibodies. It is the same in every world."""

from dataclasses import dataclass

import mujoco
import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, listed
from realgap.robot.model import FREE
from realgap.worlds.bullet.shapes import disabled, touching
from realgap.worlds.links import links_of, mimics, moving

_MOST_LINKS = 127  # in one multibody
_DYN = mujoco.mjtDyn
_PLAIN = (_DYN.mjDYN_INTEGRATOR, _DYN.mjDYN_FILTER, _DYN.mjDYN_FILTEREXACT, _DYN.mjDYN_MUSCLE)


@dataclass(frozen=True)
class Tree:
    """One multibody."""

    base: int  # the link that floats, or -1 for the world
    order: list[tuple[str, int]]  # its links, depth first: ("link", "geom" or "spare", which)
    joints: list[int]  # the places in `order` of its hinges and slides
    span: slice  # where those are among the layout's `dofs`


class Layout:
    """Each geom that collides has a link of its own, and so its own friction and partners."""

    def __init__(self, model: mujoco.MjModel) -> None:
        _refuse(model)
        self.unit = 100 * float(model.dof_M0.max(initial=1e-9))
        """Bullet's unit of mass, in kg. Its direct solver gives up on an impulse above 1,000."""
        self.pairs: Array = touching(model)
        geoms = np.unique(self.pairs)
        self.scenery: list[int] = geoms[~moving(model)[model.geom_bodyid[geoms]]].tolist()
        links, carried = links_of(model), np.setdiff1d(geoms, self.scenery)
        orders: dict[int, list[tuple[str, int]]] = {}
        bases: dict[int, int] = {}
        for i, link in enumerate(links):
            floats = link.joint >= 0 and model.jnt_type[link.joint] == FREE
            root = model.body_rootid[link.owner]
            bases.setdefault(root, i if floats else -1)
            if moving(model)[model.body_rootid == root].any():
                # Bullet takes what is fixed to the first link of an anchored tree for scenery.
                order = orders.setdefault(root, [] if floats else [("spare", -1)])
                order += [("link", i)] * (not floats)
                if link.whole:
                    own = carried[model.geom_bodyid[carried] == link.owner]
                    order += [("geom", geom) for geom in own.tolist()]
        self.trees: list[Tree] = []
        joints: list[int] = []
        for root, order in orders.items():
            if len(order) > _MOST_LINKS:
                raise InputError(
                    f"Bullet takes {_MOST_LINKS} links and collision shapes in one robot, and this "
                    f"one has {len(order)}. Give the model fewer collision shapes."
                )
            places = [k for k, (of, i) in enumerate(order) if of == "link" and links[i].joint >= 0]
            span = slice(len(joints), len(joints) + len(places))
            self.trees.append(Tree(bases[root], order, places, span))
            joints += [links[order[k][1]].joint for k in places]
        self.joints: Array = np.array(joints, int)
        """The hinges and slides."""
        self.dofs: Array = model.jnt_dofadr[self.joints]
        off = disabled(model, mujoco.mjtDisableBit.mjDSBL_LIMIT)
        self.limited: Array = (model.jnt_limited[self.joints] > 0) & (not off)
        off = disabled(model, mujoco.mjtDisableBit.mjDSBL_EQUALITY)
        self.follows: Array = np.isin(joints, [m[0] for m in mimics(model).values()]) & (not off)
        self.lightest: Array = _lightest(model)[self.dofs]
        """The inertia that each joint meets when all others are loose, without armature."""
        self.free: list[int] = [links[tree.base].joint for tree in self.trees if tree.base >= 0]


def _lightest(model: mujoco.MjModel) -> Array:
    data, matrix = mujoco.MjData(model), np.empty((model.nv, model.nv))
    for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_crb):
        stage(model, data)
    for row, unit in zip(matrix, np.eye(model.nv), strict=True):
        mujoco.mj_mulM(model, data, row, unit)
    matrix += np.diag(1e-9 * model.dof_M0 - model.dof_armature)
    return 1 / np.diag(np.linalg.inv(matrix))


def _refuse(model: mujoco.MjModel) -> None:
    """Raise InputError for what would be another machine in Bullet."""
    geared, off = mimics(model), disabled(model, mujoco.mjtDisableBit.mjDSBL_EQUALITY)
    held = np.flatnonzero(
        model.eq_active0 & (model.eq_type != mujoco.mjtEq.mjEQ_CONNECT) & (not off)
    )
    stateful = (model.actuator_actnum > 0) & ~np.isin(model.actuator_dyntype, [*map(int, _PLAIN)])
    for what, kind, found in (
        ("ball joints", model.joint, np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_BALL)),
        (
            "equalities other than connect and a linear joint coupling",
            model.equality,
            [i for i in held if i not in geared],
        ),
        ("limits on tendons", model.tendon, np.flatnonzero(model.tendon_limited)),
        ("the state of a dcmotor, pid or user actuator", model.actuator, np.flatnonzero(stateful)),
        ("SDF shapes", model.geom, np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_SDF)),
    ):
        if len(found):
            names = listed(kind(i).name or f"number {i}" for i in found)
            raise InputError(
                f"{what} cannot be carried into Bullet ({names}), and without them it would be "
                "another robot. Use the engine mujoco."
            )
    if model.nflex or model.npluginstate:
        raise InputError(
            "flexible bodies and plugins with a state cannot be carried into Bullet. "
            "Use the engine mujoco."
        )
