"""Joint torques as a linear function of the bodies' inertial parameters."""

import mujoco
import numpy as np
from mujoco.batch import Batch

from realgap.arrays import Array
from realgap.effects.vectors import cross
from realgap.robot.model import carriers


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
            self._carries[row] = np.isin(model.dof_bodyid, carriers(model, body))

    def __call__(self, qpos: Array, qvel: Array, qacc: Array) -> tuple[Array, Array]:
        """The coefficients (state, dof, body, 10), and the torque of springs (state, dof)."""
        batch, bodies = self._batch, self._bodies
        batch.qpos, batch.qvel = qpos, qvel
        batch.forward(stage=mujoco.mjtStage.mjSTAGE_VEL)
        # From here on a vector is (3, ..., body, state), so that NumPy's inner loops are long.
        turns = np.ascontiguousarray(batch.xmat[:, bodies].T).reshape(3, 3, len(bodies), -1)
        arm = (batch.xpos[:, bodies] - batch.subtree_com[:, self._model.body_rootid[bodies]]).T

        def local(motion: Array) -> Array:
            """MuJoCo's spatial vectors, (6, ...), as two at each body's origin and in its axes."""
            parts = np.array([motion[:3], motion[3:] + _cross(motion[:3], arm)], order="C")
            return np.einsum("ikbs,pi...bs->pk...bs", turns, parts)

        change = self._carries @ (batch.cdof_dot * qvel[..., None] + batch.cdof * qacc[..., None])
        change[..., 3:] -= self._model.opt.gravity
        spin, speed = local(batch.cvel[:, bodies].T)
        spin_up, pushed = local(change.T)
        pushed = pushed + _cross(spin, speed)
        axes = np.ascontiguousarray(batch.cdof[:, self._dofs].T)
        about, along = local(axes[:, :, None] * self._carries.T[self._dofs, :, None])
        first = _cross(along, spin_up) + _cross(spin, _cross(spin, along)) + _cross(pushed, about)
        swept = _cross(about, spin)

        def outer(i: int, k: int) -> Array:
            return about[i] * spin_up[k] + swept[i] * spin[k]

        second = [outer(i, i) for i in range(3)]
        second += [outer(i, k) + outer(k, i) for i, k in ((0, 1), (0, 2), (1, 2))]
        mass = (along * pushed[:, None]).sum(axis=0)
        coefficients = np.stack([mass, *first, *second], axis=2).transpose(3, 0, 1, 2)
        return coefficients, (batch.qfrc_spring + batch.qfrc_gravcomp)[:, self._dofs]


def _cross(a: Array, b: Array) -> Array:
    """Along the first axis. The others broadcast."""
    return np.array(cross(list(a), list(b)))
