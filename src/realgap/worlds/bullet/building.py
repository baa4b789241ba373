"""Putting one world's model into a client."""

from typing import NamedTuple

import mujoco
import numpy as np

from realgap.robot.model import SLIDE
from realgap.worlds.bullet.client import Client, xyzw
from realgap.worlds.bullet.layout import Layout, Tree
from realgap.worlds.bullet.shapes import disabled, lift_of, shape_of
from realgap.worlds.links import UNTURNED, Link, inertial, links_of

Place = tuple[int, int]  # a multibody, and a link of it; -1 is its base
STRONG = 1e20  # a force or a speed that no bound should stop short of
_ORIGIN, _LEVEL, _UP = [0.0, 0.0, 0.0], xyzw(UNTURNED), [0.0, 0.0, 1.0]


class _Row(NamedTuple):
    """One link. The names are those of `createMultiBody`."""

    linkParentIndices: int
    linkPositions: list[float]
    linkOrientations: list[float]
    linkJointTypes: int
    linkJointAxis: list[float] = _UP
    linkMasses: float = 1e-14  # Bullet takes a link with none for scenery
    linkInertialFramePositions: list[float] = _ORIGIN
    linkInertialFrameOrientations: list[float] = _LEVEL
    linkCollisionShapeIndices: int = -1
    linkVisualShapeIndices: int = -1


class Built:
    """The bodies of one world. Their masses, friction and limits are still to be set."""

    def __init__(self, client: Client, layout: Layout, data: mujoco.MjData, flywheels: int) -> None:
        self._client, model = client, data.model
        self._made: list[int] = []
        self.links: dict[int, Place] = {}
        self.geoms: dict[int, Place] = {}
        self.chain = links_of(model)
        self.trees = [self._tree(model, tree) for tree in layout.trees]
        self.joints = {self.chain[i].joint: place for i, place in self.links.items()}
        rows = [_Row(0, _ORIGIN, _LEVEL, client.JOINT_REVOLUTE, _UP, 1.0)] * flywheels
        self.flywheels = self._create(rows) if rows else -1
        mujoco.mj_resetData(model, data)
        mujoco.mj_kinematics(model, data)
        for geom in layout.scenery:
            quat = np.empty(4)
            mujoco.mju_mat2Quat(quat, data.geom_xmat[geom])
            lift = lift_of(model, geom) * data.geom_xmat[geom, 2::3]
            body = self._create(
                [],
                baseCollisionShapeIndex=shape_of(client, model, geom),
                basePosition=(data.geom_xpos[geom] + lift).tolist(),
                baseOrientation=xyzw(quat),
            )
            self.geoms[geom] = body, -1
        self._pairs = [(self.geoms[a], self.geoms[b]) for a, b in layout.pairs.tolist()]
        self._let_touch(True)
        if not disabled(model, mujoco.mjtDisableBit.mjDSBL_EQUALITY):
            self._connect(model, data)

    def gear(self, follower: Place, leader: Place, factor: float) -> None:
        """Hold one joint's speed at `factor` times another's."""
        client = self._client
        gear = client.createConstraint(*follower, *leader, client.JOINT_GEAR, _UP, _ORIGIN, _ORIGIN)
        client.changeConstraint(gear, gearRatio=-factor, maxForce=STRONG)

    def remove(self) -> None:
        self._let_touch(False)  # or the next bodies to get these numbers would
        for body in self._made:
            self._client.removeBody(body)

    def _let_touch(self, allowed: bool) -> None:
        for (one, link), (other, partner) in self._pairs:
            self._client.setCollisionFilterPair(one, other, link, partner, allowed)

    def _tree(self, model: mujoco.MjModel, tree: Tree) -> int:
        places = {i: k for k, (of, i) in enumerate(tree.order) if of == "link"} | {tree.base: -1}
        bodies = {self.chain[i].owner: k for i, k in places.items() if i >= 0}
        rows, fixed = [], self._client.JOINT_FIXED
        for of, i in tree.order:
            if of == "link":
                rows.append(self._link(model, self.chain[i], places[self.chain[i].parent]))
            elif of == "geom":
                pose = model.geom_pos[i].tolist(), xyzw(model.geom_quat[i])
                row = _Row(bodies[model.geom_bodyid[i]] + 1, *pose, fixed)
                rows.append(
                    row._replace(linkCollisionShapeIndices=shape_of(self._client, model, i))
                )
            else:
                rows.append(_Row(0, _ORIGIN, _LEVEL, fixed))
        if tree.base < 0:
            body = self._create(rows)
        else:
            mass, centre, axes, _ = inertial(model, self.chain[tree.base])
            body = self._create(
                rows,
                baseMass=mass,
                baseInertialFramePosition=centre.tolist(),
                baseInertialFrameOrientation=xyzw(axes),
            )
        self.links |= {i: (body, k) for i, k in places.items() if i >= 0}
        self.geoms |= {i: (body, k) for k, (of, i) in enumerate(tree.order) if of == "geom"}
        return body

    def _link(self, model: mujoco.MjModel, link: Link, parent: int) -> _Row:
        client, (mass, centre, axes, _) = self._client, inertial(model, link)
        kind, axis = client.JOINT_FIXED, _UP
        if link.axis is not None:
            slides = model.jnt_type[link.joint] == SLIDE
            kind = client.JOINT_PRISMATIC if slides else client.JOINT_REVOLUTE
            axis = link.axis.tolist()
        pose = link.pos.tolist(), xyzw(link.quat)
        return _Row(parent + 1, *pose, kind, axis, mass, centre.tolist(), xyzw(axes))

    def _create(self, rows: list[_Row], **base: object) -> int:
        client = self._client
        columns = dict(zip(_Row._fields, zip(*rows, strict=True), strict=False))
        flags = client.URDF_USE_SELF_COLLISION | client.URDF_USE_SELF_COLLISION_INCLUDE_PARENT
        body = client.createMultiBody(flags=flags, **base, **columns)
        self._made.append(body)
        # By default Bullet brakes every body, caps speeds at 100, and holds joints with motors.
        client.changeDynamics(body, -1, linearDamping=0, angularDamping=0, maxJointVelocity=STRONG)
        joints = [k for k, row in enumerate(rows) if row.linkJointTypes != client.JOINT_FIXED]
        if joints:
            free = [0.0] * len(joints)
            client.setJointMotorControlArray(body, joints, client.VELOCITY_CONTROL, forces=free)
        for link in range(-1, len(rows)):  # worlds overlap, so only named pairs may touch
            client.setCollisionFilterGroupMask(body, link, 0, 0)
        return body

    def _connect(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        client = self._client
        bodies = {self.chain[i].owner: place for i, place in self.links.items()}
        for i in np.flatnonzero(model.eq_active0 & (model.eq_type == mujoco.mjtEq.mjEQ_CONNECT)):
            sides = []
            for side, owner in enumerate((model.eq_obj1id[i], model.eq_obj2id[i])):
                point = model.eq_data[i, 3 * side : 3 * side + 3]
                if model.eq_objtype[i] == mujoco.mjtObj.mjOBJ_SITE:
                    owner, point = model.site_bodyid[owner], model.site_pos[owner]
                point = data.xpos[owner] + data.xmat[owner].reshape(3, 3) @ point
                if owner in bodies:  # Bullet wants it from the centre, along the principal axes
                    point = (point - data.xipos[owner]) @ data.ximat[owner].reshape(3, 3)
                sides.append((bodies.get(owner, (-1, -1)), point.tolist()))
            (one, here), (other, there) = sorted(sides, reverse=True)  # the world goes last
            pin = client.createConstraint(*one, *other, client.JOINT_POINT2POINT, _UP, here, there)
            client.changeConstraint(pin, maxForce=STRONG)
