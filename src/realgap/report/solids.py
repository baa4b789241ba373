"""A model's shapes as triangles, for the page's animation."""

import itertools
from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np
import scipy

from realgap.arrays import Array
from realgap.report.scenes import skeleton
from realgap.robot.effect import Surface

_GEOM = mujoco.mjtGeom
_MOST_FACES = 600  # of a mesh; a larger one is drawn as its rough hull
_MOST_CELLS = 110  # along a side of the ground
_MOST_FIXED = 300  # shapes that do not move
_HIDDEN = 3  # MuJoCo's viewer hides the groups from here on
_AROUND = np.linspace(0, 2 * np.pi, 14, endpoint=False)
_RING = np.column_stack([np.cos(_AROUND), np.sin(_AROUND), 0 * _AROUND])
_BALL = np.vstack(
    [_RING * np.cos(up) + [0, 0, np.sin(up)] for up in np.radians([-60, -25, 1e-3, 25, 60])]
    + [[[0, 0, 1], [0, 0, -1]]]
)
_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))


def parts(visible: mujoco.MjModel, world: mujoco.MjModel) -> Iterator[dict[str, Any]]:
    """Each shape, in its body's frame. `visible` has every geom; `world`, one world's sizes."""
    shown = (visible.geom_group < _HIDDEN) & (visible.geom_rgba[:, 3] > 0)
    shown |= ~np.isin(visible.geom_bodyid, [0, *visible.geom_bodyid[shown]])
    shown &= ~np.isin(visible.geom_type, [int(_GEOM.mjGEOM_PLANE), int(_GEOM.mjGEOM_HFIELD)])
    fixed = visible.body_weldid[visible.geom_bodyid] == 0
    shown &= ~fixed | (np.cumsum(shown & fixed) <= _MOST_FIXED)
    for i in np.flatnonzero(shown):
        own = mujoco.mj_name2id(world, mujoco.mjtObj.mjOBJ_GEOM, visible.geom(i).name)
        model, geom = (world, world.geom(own)) if own >= 0 else (visible, visible.geom(i))
        points, faces = _shape(model, geom)
        material = visible.geom_matid[i]
        colour = visible.mat_rgba[material] if material >= 0 else visible.geom_rgba[i]
        plain = np.array_equal(colour, [0.5, 0.5, 0.5, 1])
        turn = scipy.spatial.transform.Rotation.from_quat(geom.quat, scalar_first=True)
        yield _part(geom.bodyid[0], geom.pos + turn.apply(points), faces, None if plain else colour)
    # Bodies that only carry a joint between shaped ones need no drawing.
    drawn = {*visible.body_weldid[visible.geom_bodyid[shown]], *visible.flex_vertbodyid}
    drawn |= {*visible.flex_nodebodyid}
    for body, start, end, radius in skeleton(world):
        if not drawn - {0} or not (
            visible.body_weldid[body] in drawn or body in visible.body_parentid
        ):
            yield _part(
                body, *_hull(np.vstack([start + radius * _BALL, end + radius * _BALL])), None
            )


def skins(model: mujoco.MjModel) -> list[int]:
    """The outer triangles of the deformable bodies, as indices of their vertices."""
    found: list[int] = []
    for i, first in enumerate(model.flex_vertadr):
        if model.flex_dim[i] == 3:
            rows = model.flex_shell[model.flex_shelldataadr[i] :][: 3 * model.flex_shellnum[i]]
            found += (first + rows).tolist()
        elif model.flex_dim[i] == 2:
            rows = model.flex_elem[model.flex_elemdataadr[i] :][: 3 * model.flex_elemnum[i]]
            found += (first + rows).tolist()
    return found


def grounds(model: mujoco.MjModel, low: Array, high: Array) -> Iterator[dict[str, Any]]:
    """The model's planes and height fields, as far as they lie near the box from low to high."""
    data, box = mujoco.MjData(model), (low + high + _CORNERS * (high - low)) / 2
    mujoco.mj_kinematics(model, data)
    for i, kind in enumerate(model.geom_type):
        place, axes = data.geom_xpos[i], data.geom_xmat[i].reshape(3, 3).T
        near = ((box - place) @ axes.T)[:, :2]
        if kind == _GEOM.mjGEOM_PLANE:
            corner, cell, heights = near.min(axis=0), np.ptp(near, axis=0), np.zeros((2, 2))
        elif kind == _GEOM.mjGEOM_HFIELD:
            # It is costly to draw, so less of it is.
            near = near.mean(axis=0) + (near - near.mean(axis=0)) / 3
            field = model.hfield(model.geom_dataid[i])
            heights = field.data.reshape(field.nrow[0], -1).T * field.size[2]
            cell = 2 * field.size[:2] / np.subtract(heights.shape, 1)
            cells = (near + field.size[:2]) / cell
            first, last = (
                cells.min(axis=0).clip(0).astype(int),
                cells.max(axis=0).clip(0).astype(int) + 2,
            )
            corner = first * cell - field.size[:2]
            heights = heights[first[0] : last[0], first[1] : last[1]]
        else:
            continue
        if min(heights.shape) > 1:
            yield _grid(place + corner @ axes[:2], axes * np.r_[cell, 1][:, None], [(0.0, heights)])


def soil(surfaces: list[tuple[float, Surface]]) -> dict[str, Any]:
    first = surfaces[0][1]
    heights = [(time, surface.heights[0]) for time, surface in surfaces]
    axes = np.diag([first.cell, first.cell, 1])
    return _grid(np.array([*first.corner, 0]), axes, heights) | {"soil": True}


def _grid(origin: Array, axes: Array, heights: list[tuple[float, Array]]) -> dict[str, Any]:
    """Heights are in mm, and each time lists only those that have changed."""
    stride = -(-np.array(heights[0][1].shape) // _MOST_CELLS)
    before, changes = np.zeros(1), []
    for time, values in heights:
        now = np.nan_to_num(1000 * values[:: stride[0], :: stride[1]]).round().astype(int)
        cells = np.flatnonzero(now != before)
        changes.append([time, cells.tolist(), now.ravel()[cells].tolist()])
        before = now
    return {
        "origin": origin.tolist(),
        "axes": (axes * np.r_[stride, 0.001][:, None]).tolist(),
        "shape": before.shape,
        "changes": changes,
    }


def _shape(model: mujoco.MjModel, geom: Any) -> tuple[Array, Array]:
    kind, size = _GEOM(int(geom.type[0])), geom.size
    if kind in (_GEOM.mjGEOM_MESH, _GEOM.mjGEOM_SDF):
        mesh = model.mesh(geom.dataid[0])
        points = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]].astype(float)
        if mesh.facenum[0] <= _MOST_FACES:
            return points, model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]
        return _hull(points[[np.argmax(points @ way) for way in (*_BALL, *_CORNERS)]])
    if kind in (_GEOM.mjGEOM_CAPSULE, _GEOM.mjGEOM_CYLINDER):
        end = size[0] * (_BALL if kind == _GEOM.mjGEOM_CAPSULE else _RING)
        return _hull(np.vstack([end + np.array([0, 0, side * size[1]]) for side in (-1, 1)]))
    if kind == _GEOM.mjGEOM_BOX:
        return _hull(_CORNERS * size)
    return _hull(_BALL * (size[0] if kind == _GEOM.mjGEOM_SPHERE else size))


def _hull(points: Array) -> tuple[Array, Array]:
    nudge = 1e-9 * np.random.default_rng(0).normal(size=points.shape)  # a flat shape has no hull
    used, faces = np.unique(scipy.spatial.ConvexHull(points + nudge).simplices, return_inverse=True)
    return points[used], faces


def _part(body: int, points: Array, faces: Array, colour: Array | None) -> dict[str, Any]:
    return {
        "body": int(body),
        "points": points.round(5).ravel().tolist(),
        "faces": faces.ravel().tolist(),
        "colour": None if colour is None else colour.astype(float).round(2).tolist(),
    }
