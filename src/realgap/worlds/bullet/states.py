"""MuJoCo's coordinates in Bullet's terms, and back. Rows are worlds."""

from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from realgap.arrays import Array
from realgap.effects.vectors import composed, cross, turned
from realgap.worlds.bullet.layout import Layout

_INVERSE = np.array([1, -1, -1, -1])


def _by_rows(function: Callable[[Any, Any], list[Array]]) -> Callable[[Array, Array], Array]:
    return lambda first, second: np.stack(function(first.T, second.T), axis=1)


_cross, _turned, _product = _by_rows(cross), _by_rows(turned), _by_rows(composed)


class States:
    """MuJoCo follows a free body's origin, and Bullet its centre of mass and principal axes.

    `centres` and `axes` are `body_ipos` and `body_iquat`, (world, body, ...).
    """

    def __init__(self, model: mujoco.MjModel, layout: Layout) -> None:
        self._places, self._dofs = model.jnt_qposadr[layout.joints], layout.dofs
        self._free = [
            (model.jnt_bodyid[j], model.jnt_qposadr[j], model.jnt_dofadr[j]) for j in layout.free
        ]

    def to_bullet(self, qpos: Array, qvel: Array, centres: Array, axes: Array) -> Array:
        joints = np.stack([qpos[:, self._places], qvel[:, self._dofs]], axis=2)
        parts = [joints.reshape(len(qpos), -1)]
        for body, q, v in self._free:
            quat = _unit(qpos[:, q + 3 : q + 7])
            arm, spin = _turned(quat, centres[:, body]), _turned(quat, qvel[:, v + 3 : v + 6])
            parts += [qpos[:, q : q + 3] + arm, np.roll(_product(quat, axes[:, body]), -1, axis=1)]
            parts += [qvel[:, v : v + 3] + _cross(spin, arm), spin]
        return np.hstack(parts)

    def from_bullet(
        self, state: Array, earlier: Array, centres: Array, axes: Array
    ) -> tuple[Array, Array]:
        """`qpos` and `qvel`. Quaternions keep the sign that they have in the `earlier` qpos."""
        first = 2 * len(self._dofs)
        qpos, qvel = (
            np.empty_like(earlier),
            np.empty((len(state), first // 2 + 6 * len(self._free))),
        )
        qpos[:, self._places], qvel[:, self._dofs] = state[:, :first:2], state[:, 1:first:2]
        for i, (body, q, v) in enumerate(self._free):
            own = state[:, first + 13 * i :]
            quat = _product(own[:, [6, 3, 4, 5]], axes[:, body] * _INVERSE)
            quat *= np.copysign(1, (quat * earlier[:, q + 3 : q + 7]).sum(axis=1, keepdims=True))
            arm, spin = _turned(quat, centres[:, body]), own[:, 10:13]
            qpos[:, q : q + 3], qpos[:, q + 3 : q + 7] = own[:, :3] - arm, quat
            qvel[:, v : v + 3] = own[:, 7:10] - _cross(spin, arm)
            qvel[:, v + 3 : v + 6] = _turned(quat * _INVERSE, spin)
        return qpos, qvel

    def forces(self, qfrc: Array, qpos: Array) -> Array:
        """Forces on the degrees of freedom, as `World.push` takes them."""
        parts = [qfrc[:, self._dofs]]
        for _, q, v in self._free:
            torque = _turned(_unit(qpos[:, q + 3 : q + 7]), qfrc[:, v + 3 : v + 6])
            parts += [qfrc[:, v : v + 3], qpos[:, q : q + 3], torque]
        return np.hstack(parts)


def _unit(quat: Array) -> Array:
    """As MuJoCo reads a quaternion: at length 1, and as no turn where it has no length."""
    size = np.linalg.norm(quat, axis=1, keepdims=True)
    return np.where(size > 1e-15, quat / size.clip(1e-15), [1.0, 0.0, 0.0, 0.0])
