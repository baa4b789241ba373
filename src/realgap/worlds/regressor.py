"""Joint torques as a linear function of the bodies' inertial parameters."""

import mujoco
import numpy as np
from mujoco.batch import Batch

from realgap.arrays import Array
from realgap.robot.inertias import to_components


class Regressor:
    """For `count` states at a time. A body's ten parameters are its mass, its mass times its
    centre, and its inertia about its origin (xx, yy, zz, xy, xz, yz), all in its own frame."""

    def __init__(
        self, model: mujoco.MjModel, bodies: list[int], dofs: list[int], count: int
    ) -> None:
        self._model, self._bodies, self._dofs = model, bodies, dofs
        self._batch = Batch(model, count, 1)
        self._batch.expand("opt.disableflags")[:] |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
        for field in (
            "xpos",
            "xmat",
            "cvel",
            "cdof",
            "cdof_dot",
            "subtree_com",
            "qfrc_spring",
            "qfrc_gravcomp",
        ):
            self._batch.bind(field)
        self._carries = np.zeros((len(bodies), model.nv))
        for row, body in enumerate(bodies):
            while body:
                self._carries[row, model.dof_bodyid == body] = 1
                body = model.body_parentid[body]

    def __call__(self, qpos: Array, qvel: Array, qacc: Array) -> tuple[Array, Array]:
        """The coefficients (state, dof, body, 10), and the torque of springs (state, dof)."""
        batch, bodies = self._batch, self._bodies
        batch.qpos, batch.qvel = qpos, qvel
        batch.forward(stage=mujoco.mjtStage.mjSTAGE_VEL)
        turns = batch.xmat[:, bodies].reshape(len(qpos), -1, 3, 3)
        arm = (batch.xpos[:, bodies] - batch.subtree_com[:, self._model.body_rootid[bodies]])[
            :, :, None
        ]

        def local(motion: Array) -> tuple[Array, Array]:
            """MuJoCo's spatial vectors, (state, body, any, 6), at each body's origin and axes."""
            return motion[..., :3] @ turns, (motion[..., 3:] + _cross(motion[..., :3], arm)) @ turns

        change = self._carries @ (batch.cdof_dot * qvel[..., None] + batch.cdof * qacc[..., None])
        change[..., 3:] -= self._model.opt.gravity
        spin, speed = local(batch.cvel[:, bodies, None])
        spin_up, pushed = local(change[:, :, None])
        pushed = pushed + _cross(spin, speed)
        about, along = local(batch.cdof[:, None, self._dofs] * self._carries[:, self._dofs, None])
        first = _cross(along, spin_up) + _cross(spin, _cross(spin, along)) + _cross(pushed, about)
        outer = about[..., None] * spin_up[..., None, :]
        outer += _cross(about, spin)[..., None] * spin[..., None, :]
        second = to_components(outer + np.swapaxes(outer, -1, -2)) * [0.5, 0.5, 0.5, 1, 1, 1]
        mass = (along * pushed).sum(axis=-1, keepdims=True)
        coefficients = np.concatenate([mass, first, second], axis=-1).transpose(0, 2, 1, 3)
        return coefficients, (batch.qfrc_spring + batch.qfrc_gravcomp)[:, self._dofs]


def _cross(a: Array, b: Array) -> Array:
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]
