"""What Bullet leaves out of one twin, or only approximates."""

from collections.abc import Iterator

import mujoco
import numpy as np

from realgap.arrays import Array
from realgap.effects import Learned
from realgap.errors import InputError, listed
from realgap.robot import Robot
from realgap.worlds.assembly import assemble
from realgap.worlds.bullet.client import require_extra
from realgap.worlds.bullet.crowd import needs_direct
from realgap.worlds.bullet.drives import Drives
from realgap.worlds.bullet.layout import Layout
from realgap.worlds.bullet.shapes import disabled, frictions, mixed
from realgap.worlds.twin import Twin
from realgap.worlds.worlds import Worlds

_GEOM = mujoco.mjtGeom
_DEEP = 0.04  # rad or m: how far past a stop Bullet still pushes back


def not_carried(twin: Twin | Robot) -> tuple[str, ...]:
    """Sentences on what differs in Bullet. InputError where a run there would mean nothing."""
    require_extra()
    twin = Twin.of(twin)
    if any(isinstance(e, Learned) and e.box == "black" for e in twin.robot.effects):
        raise InputError(
            "a black-box twin has no physics for another engine to check. Use the engine mujoco."
        )
    layout = Layout(assemble(twin.robot).model)
    model = Worlds(twin.robot, twin.spread.centre()).model_of(0)
    return (*_of_joints(model, layout), *_of_contacts(model, layout))


def _of_joints(model: mujoco.MjModel, layout: Layout) -> Iterator[str]:
    def names(joints: Array) -> str:
        return listed(model.joint(i).name for i in dict.fromkeys(joints.tolist()))

    off, joints = mujoco.mjtDisableBit, layout.joints
    limited = joints[model.jnt_limited[joints] > 0]
    if len(limited) and not disabled(model, off.mjDSBL_LIMIT):
        yield (
            f"The stops of {names(limited)} are rigid in Bullet, and act once they are passed; "
            "their softness and margin are left out."
        )
        pose, (low, high) = model.qpos0[model.jnt_qposadr[limited]], model.jnt_range[limited].T
        if len(outside := limited[(pose < low - _DEEP) | (pose > high + _DEEP)]):
            yield (
                f"The model's pose has {names(outside)} beyond a stop. From such a start MuJoCo "
                "throws a joint back, and Bullet only keeps it from going further."
            )
    rubbing = joints[model.dof_frictionloss[layout.dofs] > 0]
    if len(rubbing) and not disabled(model, off.mjDSBL_FRICTIONLOSS):
        yield (
            f"The dry friction of {names(rubbing)} sticks outright in Bullet, where MuJoCo's "
            "creeps a little."
        )
    floating = np.setdiff1d(np.arange(model.nv), layout.dofs)
    lost = floating[(model.dof_armature + model.dof_frictionloss)[floating] > 0]
    if len(lost):
        free = names(model.dof_jntid[lost])
        yield f"The armature and dry friction of the free joints {free} are left out."
    if model.eq_active0.any() and not disabled(model, off.mjDSBL_EQUALITY):
        yield (
            "Couplings and closed loops are rigid in Bullet, and a joint that mimics another keeps "
            "any gap that it starts with."
        )
    if len(lost := np.flatnonzero(model.tendon_frictionloss + model.tendon_armature)):
        tendons = listed(model.tendon(i).name for i in lost)
        yield f"The armature and dry friction of the tendons {tendons} are left out."
    if model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4:
        yield "Bullet takes semi-implicit Euler steps, where the model asks for Runge-Kutta."
    elif model.opt.integrator != mujoco.mjtIntegrator.mjINT_EULER:
        elsewhere = ~np.isin(model.actuator_trntype, (0, 1)) & (model.actuator_biasprm[:, 2] != 0)
        fluid = model.opt.density or model.opt.viscosity
        if fluid or elsewhere.any() or model.tendon_damping.any():
            yield (
                "Damping by fluids, tendons and actuators on mounts is explicit in Bullet, and "
                "may need a shorter time step."
            )


def _of_contacts(model: mujoco.MjModel, layout: Layout) -> Iterator[str]:
    def names(geoms: Array) -> str:
        return listed(dict.fromkeys(model.body(model.geom_bodyid[g]).name for g in geoms.flat))

    if not len(pairs := layout.pairs):
        return
    yield "Contacts are rigid in Bullet: their softness, damping, margin and adhesion are left out."
    rest = np.zeros((1, model.nv)), np.zeros((1, model.nout))
    inertias, _ = Drives(model, layout).added(lambda name: getattr(model, name)[None], *rest)
    if needs_direct(layout, inertias)[0]:
        yield (
            "Armature or damping far outweighs a link, which needs Bullet's direct solver. It "
            "only approximates sliding friction, and the robot's contacts with itself."
        )
    wanted, sizes = mixed(model, pairs)
    got = frictions(model, pairs)[pairs].prod(axis=1).clip(max=10)
    if (wrong := np.abs(got - wanted) > 0.02 * wanted + 1e-3).any():
        yield (
            "Bullet multiplies the friction of two shapes, so the friction between some of "
            f"{names(pairs[wrong])} is off by up to {np.abs(got - wanted).max():.2g}."
        )
    if (sizes > 3).any():
        yield f"The rolling and spinning friction of {names(pairs[sizes > 3])} is left out."
    geoms = np.unique(pairs)
    if len(rounded := geoms[model.geom_type[geoms] == _GEOM.mjGEOM_ELLIPSOID]):
        yield f"The ellipsoids of {names(rounded)} become hulls of 201 points."
    if len(belts := geoms[model.geom_surfacevel[geoms].any(axis=1)]):
        yield f"The moving surfaces of {names(belts)} stand still."
