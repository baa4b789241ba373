"""Keeping the worlds in Bullet's clients in line with a batch's fields and state."""

import copy
import math
import weakref
from collections.abc import Iterable

import mujoco
import numpy as np
from mujoco.batch import Batch

from realgap.arrays import Array
from realgap.worlds.bullet.client import Client
from realgap.worlds.bullet.layout import Layout
from realgap.worlds.bullet.world import World

_TOGETHER = 32  # worlds in a client, whose step grows with the square of their number
_MOST_CLIENTS = 32
_LEAST = 1e-6  # of a joint's inertia: less than this needs no flywheel
_MOST_RATIO = 30  # of a flywheel's inertia to its joint's, for iterations to converge
# A world is built anew when one of the first changes, and tuned when one of the second does.
_BUILT = (
    *("body_pos", "body_quat", "body_ipos", "body_iquat", "jnt_pos", "jnt_axis"),
    *("qpos0", "geom_pos", "geom_quat", "geom_size", "eq_data"),
)
_TUNED = ("body_mass", "body_inertia", "jnt_range", "geom_friction", "pair_friction")


def needs_direct(layout: Layout, inertias: Array) -> Array:
    """Iterations are the better at friction, but stall on a light link with a heavy flywheel."""
    return np.asarray((inertias > _MOST_RATIO * layout.lightest).any(axis=1))


def _release(clients: dict[tuple[int, bool], Client]) -> None:
    for client in clients.values():
        client.release()


class Crowd:
    """A client steps all that it holds, so only the worlds that move are in one."""

    def __init__(self, model: mujoco.MjModel, layout: Layout, count: int, gravity: Array) -> None:
        self._layout = layout
        self._settings = model.opt.timestep, gravity
        self._data = mujoco.MjData(copy.copy(model))  # of the world that is being built
        self._together = max(_TOGETHER, math.ceil(count / _MOST_CLIENTS))
        self._clients: dict[tuple[int, bool], Client] = {}
        self._least = _LEAST * model.dof_M0[layout.dofs]
        self._geared = np.zeros((count, len(layout.dofs)), bool)
        self._direct = np.full(count, not len(layout.pairs))
        self._present = np.zeros(count, bool)
        self._seen: dict[str, Array] = {}
        self.worlds: dict[int, World] = {}
        weakref.finalize(self, _release, self._clients).atexit = False

    def drop(self, ids: Iterable[int]) -> None:
        for i in ids:
            if world := self.worlds.pop(i, None):
                world.remove()
                self._present[i] = False

    def forget(self, ids: Array) -> None:
        """Let nothing of their past, such as a contact, bear on these worlds."""
        self.drop(ids.tolist())
        self._geared[ids], self._direct[ids] = False, not len(self._layout.pairs)

    def changed(self, name: str, ids: Array, values: Array) -> Array:
        """Which of these worlds have other `values` than when last asked."""
        if name not in self._seen:
            self._seen[name] = np.full((len(self._present), *values.shape[1:]), np.nan)
        differs = (self._seen[name][ids] != values).reshape(len(ids), -1).any(axis=1)
        self._seen[name][ids] = values
        return differs

    def follow(self, batch: Batch, ids: Array) -> None:
        """Take in the fields that were written since the last call."""
        stale = {}
        for names in (_BUILT, _TUNED):
            stale[names] = np.zeros(len(ids), bool)
            for name in names:
                if (values := batch.expanded(name)) is not None:
                    stale[names] |= self.changed(name, ids, values[ids])
        self.drop(ids[stale[_BUILT]].tolist())
        for i in ids[stale[_TUNED] & self._present[ids]].tolist():
            self.worlds[i].tune(batch.get_model(i, self._data.model))

    def admit(self, batch: Batch, ids: Array, inertias: Array, friction: Array) -> Array:
        """Make these the worlds in Bullet, with these joints. Returns which are new to it."""
        layout = self._layout
        direct = self._direct[ids] | needs_direct(layout, inertias)
        needed = (inertias > self._least) | direct[:, None] & (layout.limited | layout.follows)
        kept = np.zeros_like(self._present)
        kept[ids] = ~(needed & ~self._geared[ids]).any(axis=1) & (direct == self._direct[ids])
        self.drop(np.flatnonzero(self._present & ~kept).tolist())
        self._geared[ids] |= needed
        self._direct[ids] = direct
        new = ~self._present[ids]
        for i in ids[new].tolist():
            model = batch.get_model(i, self._data.model)
            place = i // self._together, bool(self._direct[i])
            model.opt.disableflags = batch.model.opt.disableflags
            if place not in self._clients:
                self._clients[place] = Client(*self._settings, direct=place[1])
            self.worlds[i] = World(self._clients[place], self._layout, self._data, self._geared[i])
        self._present[ids] = True
        for setter, values in ((World.weigh, inertias.clip(self._least)), (World.rub, friction)):
            rows = self.changed(setter.__name__, ids, values) | new
            for i, row in zip(
                ids[rows].tolist(), (values[rows] / self._layout.unit).tolist(), strict=True
            ):
                setter(self.worlds[i], row)
        return new

    def step(self, ids: Array, forces: Array) -> Array:
        """One step of the admitted worlds. Returns their states."""
        worlds = [self.worlds[i] for i in ids.tolist()]
        for world, row in zip(worlds, forces.tolist(), strict=True):
            world.push(row)
        for client in dict.fromkeys(world.client for world in worlds):
            client.stepSimulation()
        return np.array([world.state() for world in worlds])
