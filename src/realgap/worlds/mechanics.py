"""Questions about a model that need no stepping: poses, loads and inertias."""

from collections.abc import Container
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.polynomial import polynomial

from realgap.arrays import Array, Named
from realgap.robot.model import couplings
from realgap.worlds.addresses import state_addresses
from realgap.worlds.linkages import close_loops

_NEWTON = 8  # steps


def couple_joints(model: mujoco.MjModel, qpos: Array, qvel: Array, given: Container[str]) -> None:
    """Move each joint that is coupled to another or closes a loop, and was not given itself, to
    where it belongs."""
    pairs = [
        (model.joint(model.eq_obj1id[i]), model.joint(model.eq_obj2id[i]), model.eq_data[i, :5])
        for i in couplings(model)
    ]
    for follower, leader, curve in pairs:
        known = [f"joint.{joint.name}.position" in given for joint in (follower, leader)]
        if known == [True, False] and curve[1]:
            wanted, moved = qpos[:, follower.qposadr[0]] - follower.qpos0[0], np.zeros(len(qpos))
            for _ in range(_NEWTON if curve[2:].any() else 1):
                slope = polynomial.polyval(moved, polynomial.polyder(curve))
                moved = moved + (wanted - polynomial.polyval(moved, curve)) / slope
            qpos[:, leader.qposadr[0]] = leader.qpos0[0] + moved
            qvel[:, leader.dofadr[0]] = qvel[:, follower.dofadr[0]] / slope
    for follower, leader, curve in pairs:
        if f"joint.{follower.name}.position" not in given:
            moved = qpos[:, leader.qposadr[0]] - leader.qpos0[0]
            slope = polynomial.polyval(moved, polynomial.polyder(curve))
            qpos[:, follower.qposadr[0]] = follower.qpos0[0] + polynomial.polyval(moved, curve)
            qvel[:, follower.dofadr[0]] = slope * qvel[:, leader.dofadr[0]]
    close_loops(model, qpos, qvel, given)


def state_arrays(model: mujoco.MjModel, state: Named, count: int) -> tuple[Array, Array]:
    """`qpos` and `qvel`, (count, ...), from the state signals among `state`."""
    arrays = {"qpos": np.tile(model.qpos0, (count, 1)), "qvel": np.zeros((count, model.nv))}
    for name, (field, slot) in state_addresses(model).items():
        if name in state:
            arrays[field][:, slot] = state[name]
    couple_joints(model, arrays["qpos"], arrays["qvel"], state)
    return arrays["qpos"], arrays["qvel"]


def body_poses(model: mujoco.MjModel, qpos: Array) -> tuple[Array, Array]:
    """Each body's position (sample, body, 3) and rotation matrix (sample, body, 3, 3)."""
    data = mujoco.MjData(model)
    places, turns = np.empty((len(qpos), model.nbody, 3)), np.empty((len(qpos), model.nbody, 9))
    for i, pose in enumerate(qpos):
        data.qpos = pose
        mujoco.mj_kinematics(model, data)
        places[i], turns[i] = data.xpos, data.xmat
    return places, turns.reshape(len(qpos), -1, 3, 3)


def tendon_rates(model: mujoco.MjModel, dof: int) -> Array:
    """How fast each tendon runs, in the model's pose, as one degree of freedom moves at 1."""
    data = mujoco.MjData(model)
    data.qvel[dof] = 1
    mujoco.mj_fwdPosition(model, data)
    mujoco.mj_fwdVelocity(model, data)
    return data.ten_velocity.copy()


@dataclass(frozen=True)
class Loads:
    """Forces on each degree of freedom along a motion; each (sample, dof)."""

    rigid: Array  # to accelerate the bodies and hold them against gravity
    driven: Array  # from the actuators
    inertia: Array  # the diagonal of the mass matrix
    actuators: Array  # (sample, actuator): the force that each makes
    speeds: Array  # (sample, actuator): how fast each moves


def loads(model: mujoco.MjModel, qpos: Array, qvel: Array, qacc: Array, ctrl: Array) -> Loads:
    data = mujoco.MjData(model)
    rigid, driven, inertia = (np.empty((len(qpos), model.nv)) for _ in range(3))
    forces, speeds = np.empty((2, len(qpos), model.nactuator))
    diagonal = model.M_rowadr + model.M_rownnz - 1
    for i in range(len(qpos)):
        data.qpos, data.qvel, data.ctrl = qpos[i], qvel[i], ctrl[i]
        mujoco.mj_fwdPosition(model, data)
        mujoco.mj_fwdVelocity(model, data)
        mujoco.mj_fwdActuation(model, data)
        mujoco.mj_mulM(model, data, rigid[i], qacc[i])
        rigid[i] += data.qfrc_bias
        driven[i], inertia[i] = data.qfrc_actuator, data.M[diagonal]
        forces[i] = data.actuator_force[model.actuator_outadr]
        speeds[i] = data.actuator_velocity[model.actuator_outadr]
    return Loads(rigid, driven, inertia, forces, speeds)
