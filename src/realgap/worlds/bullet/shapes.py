"""Collision shapes, which of them may touch, and their friction."""

from contextlib import suppress

import mujoco
import numpy as np
from scipy.spatial import ConvexHull, HalfspaceIntersection, QhullError

from realgap.arrays import Array
from realgap.worlds.bullet.client import Client
from realgap.worlds.links import hull_of, moving

_GEOM, _OFF = mujoco.mjtGeom, mujoco.mjtDisableBit
SLAB = (1000.0, 1000.0, 5.0)  # m: half the box that is a plane, on which Bullet's shapes would rock
_MARGIN = 1e-3  # m: Bullet grows a hull by this
# Where not all can be met: the weights of contacts with scenery, other robots, and the same robot.
_SCENERY, _BETWEEN, _WITHIN = 1.0, 1e-4, 1e-8


def disabled(model: mujoco.MjModel, part: mujoco.mjtDisableBit) -> bool:
    """Whether the model turns off one kind of constraint."""
    return bool(model.opt.disableflags & (int(part) | int(_OFF.mjDSBL_CONSTRAINT)))


def touching(model: mujoco.MjModel) -> Array:
    """The pairs of geoms that MuJoCo lets collide, (pair, 2). The explicit ones come first."""
    if disabled(model, _OFF.mjDSBL_CONTACT):
        return np.zeros((0, 2), int)
    solid = np.flatnonzero(model.geom_contype | model.geom_conaffinity)
    pairs = solid[np.stack(np.triu_indices(len(solid), 1), axis=1)]
    bodies = model.geom_bodyid[pairs]
    welds = np.where(moving(model), model.body_weldid, 0)
    own, above = welds[bodies], welds[model.body_parentid[welds[bodies]]]
    kept = (model.geom_contype[pairs] & model.geom_conaffinity[pairs[:, ::-1]]).any(axis=1)
    kept &= own[:, 0] != own[:, 1]
    kept &= ~np.isin((bodies.min(axis=1) << 16) + bodies.max(axis=1), model.exclude_signature)
    if not model.opt.disableflags & int(_OFF.mjDSBL_FILTERPARENT):
        kept &= ~((own == above[:, ::-1]).any(axis=1) & own.all(axis=1))
    explicit = np.stack([model.pair_geom1, model.pair_geom2], axis=1)
    kept &= ~np.isin(pairs @ [model.ngeom, 1], np.sort(explicit, axis=1) @ [model.ngeom, 1])
    return np.vstack([explicit, pairs[kept]])


def mixed(model: mujoco.MjModel, pairs: Array) -> tuple[Array, Array]:
    """The sliding friction and the `condim` that MuJoCo gives each pair."""
    own, sizes = model.geom_friction[pairs, 0], model.geom_condim[pairs]
    ranks, rows = model.geom_priority[pairs], np.arange(len(pairs))
    level, first = ranks[:, 0] == ranks[:, 1], ranks.argmax(axis=1)
    mix = (own.max(axis=1), np.sqrt(own.prod(axis=1)), own.min(axis=1))[int(model.opt.fricmix)]
    friction = np.where(level, mix, own[rows, first])
    size = np.where(level, sizes.max(axis=1), sizes[rows, first])
    if len(pairs):
        friction[: model.npair], size[: model.npair] = model.pair_friction[:, 0], model.pair_dim
    return friction * (size > 1), size


def frictions(model: mujoco.MjModel, pairs: Array) -> Array:
    """A friction for each geom, such that Bullet's products come nearest to MuJoCo's mixes."""
    wanted = np.log(mixed(model, pairs)[0].clip(1e-6))
    geoms, places = np.unique(pairs, return_inverse=True)
    trees = model.body_treeid[model.geom_bodyid[pairs]]
    weights = np.where(trees[:, 0] == trees[:, 1], _WITHIN, _BETWEEN)
    weights[~moving(model)[model.geom_bodyid[pairs]].all(axis=1)] = _SCENERY
    ends = places.reshape(pairs.shape).T
    matrix, sums = np.zeros((len(geoms), len(geoms))), np.zeros(len(geoms))
    for one in ends:
        np.add.at(sums, one, weights * wanted)
        for other in ends:
            np.add.at(matrix, (one, other), weights)
    found = np.zeros(model.ngeom)
    found[geoms] = np.exp(np.linalg.lstsq(matrix, sums, rcond=1e-12)[0])
    return found


def shape_of(client: Client, model: mujoco.MjModel, geom: int) -> int:
    """A geom's collision shape, along that geom's axes."""
    key = geom, model.geom_size[geom].tobytes()
    if key not in client.shapes:
        client.shapes[key] = _create(client, model, geom)
    return client.shapes[key]


def lift_of(model: mujoco.MjModel, geom: int) -> float:
    """How far along its z a geom's shape has its middle."""
    if model.geom_type[geom] == _GEOM.mjGEOM_HFIELD:
        field = model.hfield(model.geom_dataid[geom])
        return float(field.size[2] * (field.data.min() + field.data.max()) / 2)
    return -SLAB[2] if model.geom_type[geom] == _GEOM.mjGEOM_PLANE else 0.0


def _create(client: Client, model: mujoco.MjModel, geom: int) -> int:
    kind, size, create = model.geom_type[geom], model.geom_size[geom], client.createCollisionShape
    if kind == _GEOM.mjGEOM_PLANE:
        return create(client.GEOM_BOX, halfExtents=list(SLAB))
    if kind == _GEOM.mjGEOM_SPHERE:
        return create(client.GEOM_SPHERE, radius=size[0])
    if kind == _GEOM.mjGEOM_BOX:
        return create(client.GEOM_BOX, halfExtents=size.tolist())
    if kind == _GEOM.mjGEOM_CAPSULE:
        return create(client.GEOM_CAPSULE, radius=size[0], height=2 * size[1])
    if kind == _GEOM.mjGEOM_CYLINDER:
        return create(client.GEOM_CYLINDER, radius=size[0], height=2 * size[1])
    if kind == _GEOM.mjGEOM_HFIELD:
        field = model.hfield(model.geom_dataid[geom])
        (rows, columns), (x, y, top, _) = field.data.shape, field.size
        return create(
            client.GEOM_HEIGHTFIELD,
            meshScale=[2 * x / (columns - 1), 2 * y / (rows - 1), 1],
            heightfieldData=(top * field.data).ravel().tolist(),
            numHeightfieldRows=columns,
            numHeightfieldColumns=rows,
        )
    return create(client.GEOM_MESH, vertices=_shrunk(hull_of(model, geom)).tolist())


def _shrunk(points: Array) -> Array:
    """The corners of a hull that Bullet's margin grows back to that of `points`."""
    with suppress(QhullError):  # it is flat
        hull = ConvexHull(points)
        points = points[hull.vertices]
        middle, planes = points.mean(axis=0), hull.equations + np.array([0, 0, 0, _MARGIN])
        if (planes @ np.r_[middle, 1]).max() < -_MARGIN / 10:
            corners = HalfspaceIntersection(planes, middle, qhull_options="QJ").intersections
            points = np.unique(corners.round(6), axis=0)
    return points
