"""Closing a linkage's loops, where a state gives only some of its joints."""

import copy
import math
from collections.abc import Container

import mujoco
import numpy as np

from realgap.arrays import Array
from realgap.robot.model import FREE, HINGE, carriers

_CLOSING = (int(mujoco.mjtEq.mjEQ_CONNECT), int(mujoco.mjtEq.mjEQ_WELD))
_STRIDE = 0.2  # rad or m: short enough that a linkage does not flip into its other assembly
_ROUNDS = 4


def looped(model: mujoco.MjModel) -> set[int]:
    """The joints in loops that a `connect` or a `weld` closes."""
    bodies: set[int] = set()
    for i in np.flatnonzero(np.isin(model.eq_type, _CLOSING) & model.eq_active0.astype(bool)):
        ends = [model.eq_obj1id[i], model.eq_obj2id[i]]
        at_mounts = model.eq_objtype[i] == mujoco.mjtObj.mjOBJ_SITE
        one, other = (carriers(model, b) for b in (model.site_bodyid[ends] if at_mounts else ends))
        bodies |= set(one) ^ set(other)
    within = np.isin(model.jnt_bodyid, list(bodies)) & (model.jnt_type != FREE)
    return set(np.flatnonzero(within).tolist())


def close_loops(model: mujoco.MjModel, qpos: Array, qvel: Array, given: Container[str]) -> None:
    """Move the loops' joints that were not `given`, (world, ...), to where the others put them."""
    joints = sorted(looped(model)) if model.neq and not model.nflex else []
    led = [j for j in joints if f"joint.{model.joint(j).name}.position" in given]
    if not led or len(led) == len(joints):
        return
    linkage = _Linkage(model, led, [j for j in joints if j not in led])
    sped = [j for j in joints if f"joint.{model.joint(j).name}.velocity" in given]
    idle = np.isin(model.dof_jntid, joints) & ~np.isin(model.dof_jntid, sped)
    poses, rows = np.unique(qpos, axis=0, return_inverse=True)
    solved, speeds = np.vstack([model.qpos0, poses]), []
    for count, pose in enumerate(poses, 1):
        solved[count], slopes = linkage.closed(pose, solved[:count])
        speeds.append(-np.linalg.pinv(slopes[:, idle], rcond=1e-8) @ slopes[:, ~idle])
    qpos[:] = solved[1:][rows]
    qvel[:, idle] = np.einsum("wij,wj->wi", np.array(speeds)[rows], qvel[:, ~idle])


class _Linkage:
    def __init__(self, model: mujoco.MjModel, led: list[int], free: list[int]) -> None:
        self._model = model = copy.copy(model)
        model.opt.jacobian = mujoco.mjtJacobian.mjJAC_DENSE
        self._data, self._led = mujoco.MjData(model), model.jnt_qposadr[led]
        self._turns = model.jnt_type[led] == HINGE
        self._dofs = np.isin(model.dof_jntid, free)
        owners = np.searchsorted(model.jnt_qposadr, np.arange(model.nq), "right") - 1
        self._free = np.isin(owners, free)

    def closed(self, pose: Array, known: Array) -> tuple[Array, Array]:
        """The pose with its loops closed, by way of the nearest `known` one, and the constraints'
        derivatives there."""
        apart = pose[self._led] - known[:, self._led]
        apart = np.where(self._turns, (apart + np.pi) % (2 * np.pi) - np.pi, apart)
        nearest, qpos = np.abs(apart).max(axis=1).argmin(), self._data.qpos
        qpos[:] = np.where(self._free, known[nearest], pose)
        strides = max(math.ceil(min(np.abs(apart[nearest]).max(), np.pi) / _STRIDE), 1)
        for left in reversed(range(strides)):
            qpos[self._led] = pose[self._led] - apart[nearest] * left / strides
            for _ in range(_ROUNDS):
                errors, slopes = self._constraints()
                move = np.zeros(self._model.nv)
                move[self._dofs] = np.linalg.lstsq(slopes[:, self._dofs], -errors, rcond=1e-8)[0]
                mujoco.mj_integratePos(self._model, qpos, move.clip(-1, 1), 1)
        return qpos.copy(), self._constraints()[1]

    def _constraints(self) -> tuple[Array, Array]:
        model, data = self._model, self._data
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_tendon):
            stage(model, data)
        mujoco.mj_makeConstraint(model, data)
        return data.efc_pos[: data.ne].copy(), data.efc_J.reshape(-1, model.nv)[: data.ne].copy()
