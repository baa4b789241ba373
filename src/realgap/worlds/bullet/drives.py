"""The parts of a step that are the drives' own: their states, and their stability."""

from collections.abc import Callable

import mujoco
import numpy as np

from realgap.arrays import Array
from realgap.worlds.bullet.layout import Layout

Fields = Callable[[str], Array]  # a model field by name, (world, ...)
_INT, _TRN = mujoco.mjtIntegrator, mujoco.mjtTrn
_ON_JOINT = [int(_TRN.mjTRN_JOINT), int(_TRN.mjTRN_JOINTINPARENT)]


class Drives:
    """Bullet applies forces explicitly, so a strong damper or loop would blow it up.

    MuJoCo's implicit integrators add h·damping, and h²·stiffness, to a joint's inertia. Adding
    the same to its flywheel makes Bullet as stable as they are.
    """

    def __init__(self, model: mujoco.MjModel, layout: Layout) -> None:
        self._model, self._layout = model, layout
        on_joint = np.isin(model.actuator_trntype, _ON_JOINT)
        self._own = np.flatnonzero(on_joint & np.isin(model.actuator_trnid[:, 0], layout.joints))
        self._outputs = model.actuator_outadr[self._own]
        self._onto = (model.actuator_trnid[self._own, :1] == layout.joints).astype(float)
        self._affine = model.actuator_biastype[self._own] == mujoco.mjtBias.mjBIAS_AFFINE
        self._states = np.flatnonzero(model.actuator_actnum)
        integrator = model.opt.integrator
        self._loops = integrator not in (_INT.mjINT_EULER, _INT.mjINT_RK4)
        self._springs = integrator == _INT.mjINT_DISCRETE
        self._dampers = not model.opt.disableflags & int(mujoco.mjtDisableBit.mjDSBL_DAMPER)

    def added(self, field: Fields, qvel: Array, forces: Array) -> tuple[Array, Array]:
        """What each joint gains in inertia and in force, given its actuators' `forces`."""
        h, dofs, own = self._model.opt.timestep, self._layout.dofs, self._own
        squares = field("actuator_gear")[:, self._outputs, 0] ** 2
        inertia = field("dof_armature")[:, dofs]
        inertia = inertia + squares * field("actuator_armature")[:, own] @ self._onto
        speed, curve = np.abs(qvel[:, dofs]), field("dof_dampingpoly")[:, dofs]
        damping = field("dof_damping")[:, dofs]
        damping = damping + squares * field("actuator_damping")[:, own] @ self._onto
        for power in range(curve.shape[2]):
            damping = damping + (power + 2) * curve[..., power] * speed ** (power + 1)
        damping, stiffness = damping * self._dampers, np.zeros_like(speed)
        if self._loops:
            low, high = np.moveaxis(field("actuator_forcerange")[:, own], 2, 0)
            made = forces[:, self._outputs]
            stopped = field("actuator_forcelimited")[:, own] & ((made <= low) | (made >= high))
            acting = squares * self._affine * (stopped == 0)
            gains = -field("actuator_biasprm")[:, own, 1:3].clip(max=0)
            damping = damping + acting * gains[..., 1] @ self._onto
            if self._springs:
                stiffness = field("jnt_stiffness")[:, self._layout.joints].clip(0)
                stiffness = stiffness + acting * gains[..., 0] @ self._onto
        return inertia + h * damping + h**2 * stiffness, -h * stiffness * qvel[:, dofs]

    def advanced(self, field: Fields, act: Array, rates: Array) -> Array:
        """The actuators' filters and integrators, one step on."""
        model, own, h = self._model, self._states, self._model.opt.timestep
        lag = field("actuator_dynprm")[:, own, 0].clip(mujoco.mjMINVAL)
        exact = model.actuator_dyntype[own] == mujoco.mjtDyn.mjDYN_FILTEREXACT
        act = act + rates * np.where(exact, -lag * np.expm1(-h / lag), h)
        low, high = np.moveaxis(field("actuator_actrange")[:, own], 2, 0)
        return np.where(model.actuator_actlimited[own], act.clip(low, high), act)
