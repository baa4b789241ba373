"""How high and how fast a base is that no log places, from the wheels or feet that it stands on."""

import functools
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.robot.model import carriers, free_bodies, tied_to
from realgap.robot.signals import components
from realgap.worlds.assembly import Assembly
from realgap.worlds.mechanics import state_arrays

_FLAT = (int(mujoco.mjtGeom.mjGEOM_PLANE), int(mujoco.mjtGeom.mjGEOM_BOX))
_TOUCHING = 0.01  # of the robot's size: a foot so far above the lowest point counts 1/e as much
_SINKING = 0.002  # of that size: the doubt in the height
_SLIPPING = 0.03  # of the usual speed
_RIDGE = 1e-4


@dataclass(frozen=True)
class Footing:
    """A free body whose measured wheels or legs stand on a level floor."""

    body: str
    floor: int  # this and the next two are geoms
    shapes: tuple[int, ...]  # all that could touch the floor
    feet: tuple[int, ...]  # those that only measured joints move
    size: float  # m from the base to the furthest shape
    clearance: float  # m between the floor and the lowest shape, in the model's pose


@functools.lru_cache(maxsize=16)
def footings(assembly: Assembly) -> tuple[Footing, ...]:
    """None for a body whose position is measured, or that the model has clear of the floor."""
    model, measured = assembly.model, assembly.robot.measurements
    solid = np.flatnonzero(model.geom_contype | model.geom_conaffinity)
    fixed = model.body_weldid[model.geom_bodyid] == 0
    found = []
    for body, joint in free_bodies(model).items():
        if f"body.{body}.position[z]" in measured:
            continue
        root = model.body(body).id
        shapes = [int(g) for g in solid if model.body_rootid[model.geom_bodyid[g]] == root]
        if not (feet := [g for g in shapes if _is_foot(model, g, measured)]):
            continue
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        apart = np.linalg.norm(data.geom_xpos[shapes] - data.xpos[root], axis=1)
        size = float((apart + model.geom_rbound[shapes]).max())
        data.qpos[model.jnt_qposadr[joint] + 2] += size
        mujoco.mj_kinematics(model, data)
        below = []
        for floor in (int(g) for g in solid if fixed[g] and model.geom_type[g] in _FLAT):
            heights, points, ground = _lowest(model, data, floor, shapes, 3 * size)
            lowest = heights.argmin()
            if 0 < 0.99 * heights[lowest] < points[lowest, 2] - ground[lowest, 2]:
                below.append((float(heights[lowest]) - size, floor))
        if below and (clearance := min(below)[0]) < size / 2:
            found.append(Footing(body, min(below)[1], tuple(shapes), tuple(feet), size, clearance))
    return tuple(found)


def stood(assembly: Assembly, state: Named) -> Iterator[tuple[str, Array, Array]]:
    """Each signal that `state`, (window,), lacks and a footing gives; its values; their errors.

    The lowest shape rests on the floor, and the feet that are about as low do not slip.
    """
    model, count = assembly.model, len(next(iter(state.values()), ()))
    for footing in footings(assembly) if count else ():
        stem, data = f"body.{footing.body}", mujoco.MjData(model)
        height = f"{stem}.position[z]"
        speeds = [n for q in ("velocity", "gyro") for n in components(f"{stem}.{q}")]
        speeds = [name for name in speeds if name not in state]
        slot, dofs = assembly.state[height].slot, [assembly.state[name].slot for name in speeds]
        heights, solved, slips = np.empty(count), np.empty((count, len(dofs))), np.empty(count)
        for i, (qpos, qvel) in enumerate(zip(*state_arrays(model, state, count), strict=True)):
            data.qpos = qpos
            data.qpos[slot] += 2 * footing.size  # clear of the floor, in any pose
            heights[i], rows = _contacts(model, data, footing, slot)
            moved, slip = rows[:, dofs], rows @ qvel
            solved[i] = -np.linalg.solve(
                moved.T @ moved + _RIDGE * np.eye(len(dofs)), moved.T @ slip
            )
            slips[i] = np.linalg.norm(slip + moved @ solved[i]) / np.sqrt(len(footing.feet))
        yield height, heights, np.full(count, _SINKING * footing.size)
        for name, values in zip(speeds, solved.T, strict=True):
            lever = footing.size if ".gyro" in name else 1.0
            yield name, values, np.hypot(slips / lever, _SLIPPING * values.std() + 1e-6)


def _contacts(
    model: mujoco.MjModel, data: mujoco.MjData, footing: Footing, slot: int
) -> tuple[float, Array]:
    """The base's height once it is lowered to the floor, and the weighted Jacobian of its feet."""
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    heights, points, _ = _lowest(model, data, footing.floor, footing.shapes, 6 * footing.size)
    rows = np.zeros((len(footing.feet), 3, model.nv))
    for row, foot in zip(rows, footing.feet, strict=True):
        place = footing.shapes.index(foot)
        mujoco.mj_jac(model, data, row, None, points[place], model.geom_bodyid[foot])
        row *= np.exp(-(((heights[place] - heights.min()) / (_TOUCHING * footing.size)) ** 2) / 2)
    return float(data.qpos[slot] - heights.min()), rows.reshape(-1, model.nv)


def _lowest(
    model: mujoco.MjModel, data: mujoco.MjData, floor: int, shapes: Sequence[int], most: float
) -> tuple[Array, Array, Array]:
    """Each shape's distance from the floor, up to `most`, and the nearest points of the two."""
    ends = np.zeros((len(shapes), 6))
    heights = [
        mujoco.mj_geomDistance(model, data, shape, floor, most, own)
        for shape, own in zip(shapes, ends, strict=True)
    ]
    return np.array(heights), ends[:, :3], ends[:, 3:]


def _is_foot(model: mujoco.MjModel, geom: int, measured: Container[str]) -> bool:
    """A skid on the base slides, and nothing is known of a caster."""
    *limb, _ = carriers(model, model.geom_bodyid[geom])
    joints = [model.joint(j).name for j in range(model.njnt) if model.jnt_bodyid[j] in limb]
    return bool(joints) and all(
        f"joint.{j}.position" in measured
        or f"joint.{j}.velocity" in measured
        or j in tied_to(model, measured)
        for j in joints
    )
