"""A batch whose steps Bullet takes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.worlds.bullet.client import library, silenced
from realgap.worlds.bullet.crowd import Crowd
from realgap.worlds.bullet.drives import Drives
from realgap.worlds.bullet.layout import Layout
from realgap.worlds.bullet.shapes import disabled
from realgap.worlds.bullet.states import States

_OFF, _SENSOR = mujoco.mjtDisableBit, mujoco.mjtSensor
_CTRL, _BLOWN = int(mujoco.mjtState.mjSTATE_CTRL), int(mujoco.mjtWarning.mjWARN_BADQACC)
_HEAVY = 1e12  # times the inertia that a degree of freedom has
_ALIGNED = 100  # steps between settings of the state, lest flywheels drift from their joints
_HELD = 1e3  # the same: with such an armature, a free body is being prescribed
_LOADS = [int(_SENSOR.mjSENS_FORCE), int(_SENSOR.mjSENS_TORQUE)]
_MOTIONS = [int(getattr(_SENSOR, f"mjSENS_{n}")) for n in ("ACCELEROMETER", "FRAMELINACC")]


class BulletBatch(Batch):
    """MuJoCo holds the fields and the state, and evaluates the laws of drives, springs and sensors.

    Inertia, gravity, dry friction, limits, couplings, contacts and integration are Bullet's.
    """

    def __init__(self, model: mujoco.MjModel, nsim: int, nthread: int = 0) -> None:
        library()
        self._layout = layout = Layout(model)
        super().__init__(model, nsim, 1)  # Bullet holds Python's lock, so threads would only wait
        self._falls = not model.opt.disableflags & int(_OFF.mjDSBL_GRAVITY)
        self._rubs = not disabled(model, _OFF.mjDSBL_FRICTIONLOSS)
        self._crowd = Crowd(model, layout, nsim, model.opt.gravity * self._falls)
        self._states, self._drives = States(model, layout), Drives(model, layout)
        self._felt = bool(np.isin(model.sensor_type, _LOADS + _MOTIONS).any())
        self._touched = len(layout.pairs) > 0 and bool(np.isin(model.sensor_type, _LOADS).any())
        self._floating = np.setdiff1d(np.arange(model.nv), layout.dofs)
        for name in ("qfrc_smooth", "qfrc_bias", "actuator_force", "act_dot", "xipos"):
            self.bind(name)

    def reset(self, ids: Any = None, *more: Any, **named: Any) -> None:
        super().reset(ids, *more, **named)
        with silenced():
            self._crowd.forget(self._chosen(ids))

    def step(self, ids: Any = None, nstep: int = 1, stage: int = 0) -> None:
        self.rollout(nstep, record=(), ids=ids)
        if int(stage):
            self.forward(ids, stage)

    def rollout(
        self,
        nstep: int,
        control: Any = None,
        control_spec: int = _CTRL,
        record: Sequence[Any] = ("qpos",),
        ids: Any = None,
        out: dict[Any, Array] | None = None,
    ) -> dict[Any, Array]:
        """As `Batch.rollout`, for `ctrl` and fields by name. A world that blows up stands still."""
        if int(control_spec) != _CTRL:
            raise ValueError("Bullet's rollout takes only ctrl.")
        ids, fields = self._chosen(ids), {name: self.bind(name) for name in record}
        out = {n: np.zeros((len(ids), nstep, *f.shape[1:])) for n, f in fields.items()} | (
            out or {}
        )
        if not len(ids):
            return out
        if control is not None:
            control = np.broadcast_to(control, (len(ids), nstep, self.model.nu))
        self._check_free(ids)
        felt = self._felt and "sensordata" in record
        with silenced(), np.errstate(all="ignore"):
            self._crowd.follow(self, ids)
            with self._unconstrained():
                for k in range(nstep):
                    if control is not None:
                        self.ctrl[ids] = control[:, k]
                    self._advance(ids[self.warning[ids, _BLOWN, 1] == 0], felt)
                    for name, values in fields.items():
                        out[name][:, k] = values[ids]
        return out

    def _advance(self, ids: Array, felt: bool) -> None:
        ids = self._sound(ids, self.qpos[ids], self.qvel[ids], self.ctrl[ids])
        if not len(ids):
            return
        h, dofs, crowd = self.model.opt.timestep, self._layout.dofs, self._crowd
        field = _Fields(self, ids)
        qpos, qvel, forces = self.qpos[ids], self.qvel[ids], self._forces(ids, field)
        inertias, pull = self._drives.added(field, qvel, self.actuator_force[ids])
        forces[:, dofs] += pull
        rates = self.act_dot[ids]
        if not np.isfinite(forces).all() or not np.isfinite(inertias).all():
            self._advance(self._sound(ids, forces, inertias, most=np.inf), felt)
            return
        new = crowd.admit(self, ids, inertias, field("dof_frictionloss")[:, dofs] * self._rubs)
        frames = field("body_ipos"), field("body_iquat")
        moved = crowd.changed("state", ids, np.hstack([qpos, qvel])) | new
        moved |= np.rint(self.time[ids] / h) % _ALIGNED == 0
        if moved.any():
            states = self._states.to_bullet(qpos, qvel, *frames)
            for i, state in zip(ids[moved].tolist(), states[moved].tolist(), strict=True):
                crowd.worlds[i].place(state)
        states = crowd.step(ids, self._states.forces(forces / self._layout.unit, qpos))
        qpos, speeds = self._states.from_bullet(states, qpos, *frames)
        crowd.changed("state", ids, np.hstack([qpos, speeds]))
        qacc = (speeds - qvel) / h
        sound = self._sound(ids, qpos, speeds, qacc)
        rows = slice(None) if len(sound) == len(ids) else np.isin(ids, sound)
        if felt and len(sound):
            self._feel(sound, qacc[rows])
        if self.model.na:
            self.act[sound] = self._drives.advanced(field, self.act[ids], rates)[rows]
        self.qpos[sound], self.qvel[sound] = qpos[rows], speeds[rows]
        self.time[sound] += h

    def _forces(self, ids: Array, field: "_Fields") -> Array:
        """All that acts beside inertia, constraints and the gravity that all worlds share."""
        applied = self.xfrc_applied
        before = applied[ids]
        if self._falls and self.expanded("opt.gravity") is not None:
            more = field("opt.gravity") - self.model.opt.gravity
            applied[ids, :, :3] += field("body_mass")[..., None] * more[:, None]
        self._evaluate(ids)
        applied[ids] = before
        return self.qfrc_smooth[ids] + self.qfrc_bias[ids]

    def _feel(self, ids: Array, qacc: Array) -> None:
        """Read the sensors with Bullet's accelerations, which a huge armature imposes."""
        armature, heavy = self.expand("dof_armature"), _HEAVY * self.model.dof_M0
        before = armature[ids], self.qfrc_applied[ids], self.xfrc_applied[ids]
        heavy = heavy + _HEAVY * before[0]
        armature[ids], self.qfrc_applied[ids] = heavy, heavy * qacc
        for i in ids.tolist() if self._touched else ():
            for geom, point, force in self._crowd.worlds[i].contacts():
                body = self.model.geom_bodyid[geom]
                torque = np.cross(point - self.xipos[i, body], force)
                self.xfrc_applied[i, body] += np.r_[force, torque]
        self._evaluate(ids)
        armature[ids], self.qfrc_applied[ids], self.xfrc_applied[ids] = before

    def _evaluate(self, ids: Array) -> None:
        try:
            self.forward(ids)
        except SimulationError as error:
            self.warning[error.ids, _BLOWN, 1] += 1

    def _sound(self, ids: Array, *values: Array, most: float = mujoco.mjMAXVAL) -> Array:
        """Those that have not blown up. The others get MuJoCo's warning for it."""
        sound = (np.abs(np.hstack(values)) < most).all(axis=1)
        self.warning[ids[~sound], _BLOWN, 1] += 1
        return ids[sound]

    @contextmanager
    def _unconstrained(self) -> Iterator[None]:
        """Inside, MuJoCo finds no contacts and solves nothing."""
        flags, integrator = self.expand("opt.disableflags"), self.expand("opt.integrator")
        before = flags.copy(), integrator.copy()
        flags |= int(_OFF.mjDSBL_CONSTRAINT)
        integrator[:] = int(mujoco.mjtIntegrator.mjINT_EULER)
        try:
            yield
        finally:
            flags[:], integrator[:] = before

    def _check_free(self, ids: Array) -> None:
        if len(dofs := self._floating):
            armature = _Fields(self, ids)("dof_armature")[:, dofs]
            if (armature > _HELD * self.model.dof_M0[dofs]).any():
                raise InputError(
                    "Bullet cannot prescribe a free body's motion. Use the engine mujoco."
                )

    def _chosen(self, ids: Any) -> Array:
        return np.arange(self.nsim)[slice(None) if ids is None else np.asarray(ids)]


class _Fields:
    """The model's fields in some worlds, (world, ...), whether or not they differ."""

    def __init__(self, batch: Batch, ids: Array) -> None:
        self._batch, self._ids = batch, ids

    def __call__(self, name: str) -> Array:
        own = self._batch.expanded(name)
        if own is None:
            return getattr(self._batch.model, name)[None].repeat(len(self._ids), axis=0)
        return own[self._ids]
