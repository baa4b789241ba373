"""A site as MuJoCo geoms, and the fixed geoms of any model as a site."""

from typing import Any

import mujoco
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.sites import geoms
from realgap.sites.clouds import thinned
from realgap.sites.scan import transformed
from realgap.sites.site import CLIMBS, Site, Terrain

_KIND = mujoco.mjtGeom
_GROUND, _PIECE = (0.62, 0.64, 0.6), (0.78, 0.76, 0.72)
_BASE = 1.0  # m of solid under a height field
_DIGITS = 5  # of a metre


def add_site(
    spec: mujoco.MjSpec, site: Site, pose: Array | None = None, low: mujoco.MjsBody | None = None
) -> None:
    """Add fixed geoms named "site.*" to the world body, moved by `pose` (4, 4).

    They are "site.floor", "site.terrain" and "site.<n>", where n counts as `Site.pieces` does.
    The pieces that are driven over go to the body `low` instead.
    """
    pose = np.eye(4) if pose is None else pose
    turn = Rotation.from_matrix(pose[:3, :3])
    upright = turn.as_quat(scalar_first=True)
    ground, colours = colours_of(site)
    driven_over = np.flatnonzero(site.rises <= CLIMBS).tolist() if low else []
    bodies: dict[object, Any] = dict.fromkeys(driven_over, low)

    def add(name: object, kind: Any, centre: Any, colour: Any, quat: Any, **shape: Any) -> None:
        # The robot's own defaults must neither hide the site nor switch off its contacts.
        bodies.get(name, spec.worldbody).add_geom(
            name=f"site.{name}", type=kind, pos=transformed(np.array(centre), pose).round(_DIGITS),
            quat=quat, rgba=[*colour, 1], contype=1, conaffinity=1, group=0, material="", **shape,
        )  # fmt: skip

    if site.floor is not None:
        add("floor", _KIND.mjGEOM_PLANE, (0, 0, site.floor), ground, upright, size=[0, 0, 1])
    if site.terrain:
        heights = site.terrain.heights
        half = site.terrain.cell * (np.array(heights.shape[::-1]) - 1) / 2
        spec.add_hfield(
            name="site.terrain",
            nrow=heights.shape[0],
            ncol=heights.shape[1],
            size=[*half, max(np.ptp(heights), 1e-6), _BASE],
            userdata=(heights - heights.min()).round(_DIGITS).ravel(),
        )
        centre = (*(site.terrain.corner + half), heights.min())
        add("terrain", _KIND.mjGEOM_HFIELD, centre, ground, upright, hfieldname="site.terrain")
    if len(site.boxes):
        turns = turn * Rotation.from_quat(site.boxes[:, 6:], scalar_first=True)
        for i, (box, quat) in enumerate(
            zip(site.boxes, turns.as_quat(scalar_first=True), strict=True)
        ):
            add(i, _KIND.mjGEOM_BOX, box[:3], colours[i], quat, size=box[3:6].round(_DIGITS + 1))
    for i, hull in enumerate(site.hulls, len(site.boxes)):
        centre = hull.mean(axis=0).round(_DIGITS)  # MuJoCo keeps vertices in single precision
        vertices = (hull - centre).round(_DIGITS).ravel()
        spec.add_mesh(
            name=f"site.{i}",
            uservert=vertices,
            scale=[1, 1, 1],
            maxhullvert=-1,
            inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,  # a sliver has too little volume
        )
        add(i, _KIND.mjGEOM_MESH, centre, colours[i], upright, meshname=f"site.{i}")


def site_xml(site: Site) -> str:
    """MJCF that needs no other file."""
    spec = mujoco.MjSpec()
    spec.modelname = "site"
    spec.compiler.savecompiled = False  # keeps every digit
    spec.visual.headlight.ambient = [0.4] * 3
    add_site(spec, site)
    return str(spec.to_xml())


def colours_of(site: Site) -> tuple[Array, Array]:
    """That of the ground, (3,), and of each piece, (piece, 3), from 0 to 1."""
    pieces, look = site.pieces, site.look
    if look is None or look.colours is None:
        return np.array(_GROUND), np.tile(_PIECE, (len(pieces), 1))
    above = abs(look.points[:, 2] - site.ground_at(look.points))
    ground = np.median(look.colours[above <= np.quantile(above, 0.05)], axis=0)
    # Halfway to its corners, a piece has its own colour and not its neighbour's.
    spots = [(p[np.linspace(0, len(p) - 1, 8, dtype=int)] + p.mean(axis=0)) / 2 for p in pieces]
    nearest = KDTree(look.points).query(np.reshape(spots, (-1, 8, 3)))[1]
    return (ground / 255).round(3), (look.colours[nearest].mean(axis=1) / 255).round(3)


def site_of(model: mujoco.MjModel) -> Site:
    """The geoms that cannot move and that collide. Round ones become hulls."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    terrain, floor, boxes, hulls = None, None, [], []
    fixed = geoms.fixed(model)
    for i in fixed[(model.geom_contype | model.geom_conaffinity)[fixed] > 0].tolist():
        kind, size = _KIND(model.geom_type[i]), model.geom_size[i]
        centre, turn = data.geom_xpos[i], data.geom_xmat[i].reshape(3, 3)
        quat = Rotation.from_matrix(turn).as_quat(scalar_first=True)
        if kind == _KIND.mjGEOM_PLANE and turn[2, 2] > 1 - 1e-9:
            floor = float(centre[2] if floor is None else max(centre[2], floor))
        elif kind == _KIND.mjGEOM_PLANE:  # a wall or a slope: a slab behind it, as large as drawn
            half = np.where(size[:2] > 0, size[:2], 10 * model.stat.extent)
            boxes.append([*(centre - turn[:, 2] * _BASE / 2), *half, _BASE / 2, *quat])
        elif kind == _KIND.mjGEOM_HFIELD:
            if terrain or not np.allclose(turn, np.eye(3)):
                raise InputError("a site can have one height field, which must not be turned.")
            terrain = _terrain(model.hfield(model.geom_dataid[i]), centre)
        elif kind == _KIND.mjGEOM_BOX:
            boxes.append([*centre, *size, *quat])
        else:
            hulls.append(_hull(model, i))
    if not (terrain or boxes or hulls) and floor is None:
        raise InputError("it has no fixed geom that collides, so it is not a site.")
    return Site(terrain, floor, np.reshape(boxes, (-1, 10)), tuple(hulls))


def _terrain(field: Any, centre: Array) -> Terrain:
    """Oblong cells are sampled again as squares."""
    from scipy.ndimage import map_coordinates

    half, heights = field.size[:2], centre[2] + field.size[2] * field.data.astype(float)
    steps = (2 * half / (np.array(heights.shape[::-1]) - 1))[::-1]
    counts = np.round(2 * half[::-1] / steps.min()).astype(int) + 1
    where = np.indices(counts) * (steps.min() / steps)[:, None, None]
    x, y = centre[:2] - half
    return Terrain((x, y), steps.min(), map_coordinates(heights, where, order=1, mode="nearest"))


def _hull(model: mujoco.MjModel, geom: int) -> Array:
    vertices = np.unique(geoms.triangles(model, [geom]).vertices, axis=0)
    if model.geom_dataid[geom] >= 0:  # a mesh
        return vertices
    return vertices[thinned(vertices, model.geom_size[geom, 0] / 5)]
