"""Robots in motion, reduced to the rods that the page's animation draws."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.worlds.mechanics import body_poses, state_arrays
from realgap.worlds.urdf_shapes import matrix_of

FRAME_RATE = 50
MOST_SECONDS = 8.0
_MOST_RODS = 120
_SIDES = 10  # of a squat cylinder's rim
_Rod = tuple[int, Array, Array, float]  # its body, its ends in that body's frame, and its radius


@dataclass(frozen=True)
class Actor:
    name: str
    colour: str
    state: Named  # (frame,) by signal


def scene(
    model: mujoco.MjModel, actors: Sequence[Actor], start: float, frames: int
) -> dict[str, Any]:
    rods = list(_shapes(model))
    if len(rods) > _MOST_RODS:
        rods = []
    drawn = {body for body, *_ in rods}
    rods += [rod for rod in skeleton(model) if rod[0] not in drawn]
    bodies, ends = [rod[0] for rod in rods], np.array([rod[1:3] for rod in rods])
    paths = []
    for actor in actors:
        places, turns = body_poses(model, state_arrays(model, actor.state, frames)[0])
        paths.append(places[:, bodies, None] + np.einsum("frij,rej->frei", turns[:, bodies], ends))
    # Look square on at the direction in which most of the sideways motion is.
    moved = (paths[0] - paths[0].mean(axis=0)).reshape(-1, 3)
    sizes, axes = np.linalg.eigh(moved[:, :2].T @ moved[:, :2])
    flat = sizes[0] < 1e-6 * sizes[1]
    return {
        "start": start,
        "rate": FRAME_RATE,
        "count": frames,
        "azimuth": float(np.arctan2(axes[1, 1], axes[0, 1])) + (0 if flat else 0.5),
        "elevation": 0.0 if flat else 0.4,
        "radii": [rod[3] for rod in rods],
        "moving": [bool(model.body_weldid[body]) for body in bodies],
        "robots": [
            {
                "name": actor.name,
                "colour": actor.colour,
                "frames": np.nan_to_num(path).reshape(frames, -1).round(4).tolist(),
            }
            for actor, path in zip(actors, paths, strict=True)
        ],
    }


def _shapes(model: mujoco.MjModel) -> Iterator[_Rod]:
    """Each shape as a rod along its longest side; a squat box as its edges, a disc as its rim."""
    for i in range(model.ngeom):
        body, kind = int(model.geom_bodyid[i]), mujoco.mjtGeom(int(model.geom_type[i]))
        if kind in (mujoco.mjtGeom.mjGEOM_PLANE, mujoco.mjtGeom.mjGEOM_HFIELD):
            continue
        turn = matrix_of(model.geom_quat[i])
        centre, half = model.geom_pos[i] + turn @ model.geom_aabb[i, :3], model.geom_aabb[i, 3:]
        _, middle, long = np.sort(half)
        if kind == mujoco.mjtGeom.mjGEOM_BOX and long < 4 * middle:
            corners = np.array(list(itertools.product((-1, 1), repeat=3)))
            for a, b in itertools.combinations(corners, 2):
                if (a != b).sum() == 1:
                    yield body, centre + turn @ (a * half), centre + turn @ (b * half), 0.0
        elif kind == mujoco.mjtGeom.mjGEOM_CYLINDER and half[2] < half[0]:
            angles = np.linspace(0, 2 * np.pi, _SIDES + 1)
            rim = centre + np.column_stack([np.cos(angles), np.sin(angles)]) * half[0] @ turn.T[:2]
            spoke = centre, rim[0]  # shows a wheel's turning
            yield from ((body, a, b, 0.0) for a, b in (spoke, *itertools.pairwise(rim)))
        else:
            reach = turn[:, half.argmax()] * (long - middle)
            yield body, centre - reach, centre + reach, float(middle)


def skeleton(model: mujoco.MjModel) -> Iterator[_Rod]:
    """For a body with no shape: rods to its children, or else to its centre of mass."""
    sizes = np.linalg.norm(np.vstack([model.body_pos, model.body_ipos]), axis=1)
    radius = float(max(sizes[model.nbody :].max(), np.median(sizes), 0.05)) / 30
    for body in range(1, model.nbody):
        origin = np.zeros(3)
        tips = [tip for tip in model.body_pos[model.body_parentid == body] if tip.any()]
        if not tips and model.body_mass[body]:
            tips = [model.body_ipos[body]]
            if model.body_dofnum[body] == 6:  # axes, to show how a bare free body is turned
                tips += list(np.eye(3) * radius * [30, 30, 10])
            yield body, tips[0], tips[0], 2.5 * radius
        for tip in tips:
            yield body, origin, tip, radius
        if model.body_dofnum[body] or body == 1:
            yield body, origin, origin, 1.8 * radius
