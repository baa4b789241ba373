"""What a beam can meet: triangles that all worlds share, and objects that differ by world."""

import functools
from dataclasses import dataclass
from typing import NamedTuple, Self

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.sites import geoms
from realgap.sites.layout import SURFACES
from realgap.sites.rays import Caster
from realgap.sites.scan import Mesh

GLASS = 1 + SURFACES.index("glass")
"""A surface is 1 more than its material's place in `SURFACES`, or 0 if it is plain."""


class Echo(NamedTuple):
    """What each ray met."""

    distances: Array  # m; infinite for a miss
    cosines: Array | None  # of the angle to the surface's normal, where they were asked for
    surfaces: Array | None  # None if all are plain


class Placed(NamedTuple):
    """Upright boxes and cylinders in each world."""

    centres: Array  # (world, object, 3)
    yaws: Array  # (world, object)
    sizes: Array  # (world, object, 3): half sizes; a cylinder's radius is the first


@dataclass(frozen=True, eq=False)
class Objects:
    """The mocap bodies named "object.<name>". A hidden first geom stands for the whole body."""

    names: tuple[str, ...]
    rounded: Array  # (object,): a cylinder, not a box
    surfaces: Array
    nominal: Array  # (object, 7): position, yaw and half sizes

    @classmethod
    def of(cls, model: mujoco.MjModel) -> Self | None:
        bodies = [model.body(i) for i in np.flatnonzero(model.body_mocapid >= 0)]
        bodies = [body for body in bodies if body.name.startswith("object.")]
        box, cylinder = int(mujoco.mjtGeom.mjGEOM_BOX), int(mujoco.mjtGeom.mjGEOM_CYLINDER)
        ids, rows = np.array([body.geomadr[0] for body in bodies], int), []
        for body, geom in zip(bodies, ids, strict=True):
            one = body.geomnum[0] == 1 or (body.geomnum[0] and model.geom_group[geom] >= 3)
            if not one or model.geom_type[geom] not in (box, cylinder):
                raise InputError(f'a LiDAR sees "{body.name}" only if it is one box or cylinder.')
            size = model.geom_size[geom, [0, 1, 2] if model.geom_type[geom] == box else [0, 0, 1]]
            rows.append([*body.pos, 2 * np.arctan2(body.quat[3], body.quat[0]), *size])
        names, rounded = tuple(b.name for b in bodies), model.geom_type[ids] == cylinder
        return cls(names, rounded, _surfaces(model)[ids], np.array(rows)) if bodies else None

    def placed(self, parameters: Named, rows: Array) -> Placed:
        """Where they stand in the worlds `rows`."""
        table = np.empty((*self.nominal.shape, len(rows)))
        table[:] = self.nominal[..., None]
        for place, name in self.placing:
            if name in parameters:
                table[place] = parameters[name][rows]
        table = table.transpose(2, 0, 1)
        return Placed(table[..., :3], table[..., 3], table[..., 4:])

    @functools.cached_property
    def placing(self) -> list[tuple[tuple[int, int], str]]:
        """The parameters or signals that may place them, each with its index in `nominal`."""
        own = [*(f"position[{a}]" for a in "xyz"), "yaw", *(f"size[{a}]" for a in "xyz")]
        return [((i, j), f"{n}.{q}") for i, n in enumerate(self.names) for j, q in enumerate(own)]


@dataclass(frozen=True, eq=False)
class Scenery:
    caster: Caster
    surfaces: Array | None = None  # (face,); None if all are plain
    objects: Objects | None = None

    @classmethod
    def of(cls, model: mujoco.MjModel) -> Self:
        mesh = geoms.triangles(model, geoms.fixed(model))
        surfaces, objects = _surfaces(model)[mesh.parts], Objects.of(model)
        special = surfaces.any() or (objects and objects.surfaces.any())
        return cls(Caster(mesh), surfaces if special else None, objects)

    @functools.cached_property
    def behind_glass(self) -> "Scenery":
        """The same with the glass taken out."""
        assert self.surfaces is not None
        mesh, kept = self.caster.mesh, self.surfaces != GLASS
        caster = Caster(Mesh(mesh.vertices, mesh.faces[kept]))
        return Scenery(caster, self.surfaces[kept], self.objects)

    def echo(self, origins: Array, aims: Array, angles: bool) -> Echo:
        """Of the triangles alone. `origins` broadcast to the unit `aims`, (..., 3)."""
        distances, faces = self.caster.cast(origins, aims)
        normals, surfaces = self._padded
        cosines = None
        if angles:
            cosines = np.abs(np.einsum("...i,...i", normals.take(faces, axis=0), aims))
        return Echo(distances, cosines, None if surfaces is None else surfaces.take(faces))

    @functools.cached_property
    def _padded(self) -> tuple[Array, Array | None]:
        """Each face's normal and surface, and then those of a miss."""
        normals = np.vstack([self.caster.normals, np.ones(3)]).astype(np.float32)
        return normals, None if self.surfaces is None else np.append(self.surfaces, np.int8(0))


def overlay(
    echo: Echo, origins: Array, aims: Array, objects: Objects, placed: Placed, seen: Array | bool
) -> None:
    """Write into `echo`, (world, ray), where an object is nearer. `seen` masks the objects.

    `aims` are (world, ray, 3). `origins` are that too, or (world, 1, 3), and lie along a line.
    """
    # Few rays pass through any one object's bounding sphere, so only those are solved.
    towards = placed.centres - origins[:, :1]
    radii = np.sqrt(placed.sizes**2 @ np.ones(3) - objects.rounded * placed.sizes[..., 1] ** 2)
    radii += np.linalg.norm(origins[:, -1] - origins[:, 0], axis=-1)[:, None] + 1e-3
    beyond = np.einsum("woi,woi->wo", towards, towards) - radii**2
    least = np.where(beyond > 0, np.sqrt(np.abs(beyond)) * (1 - 1e-6), -np.inf)
    least = np.where(seen, least, np.inf).astype(np.float32)
    near = towards.astype(np.float32) @ aims.mT > least[..., None]
    world, thing, ray = np.unravel_index(np.flatnonzero(near), near.shape)
    cos, sin = np.cos(placed.yaws)[world, thing], np.sin(placed.yaws)[world, thing]
    start = origins[world, ray % origins.shape[1]] - placed.centres[world, thing]
    start, aim = (
        np.array([cos * x + sin * y, cos * y - sin * x, z])
        for x, y, z in (start.T, aims[world, ray].T)
    )
    sizes = np.ascontiguousarray(placed.sizes[world, thing].T)
    distances, cosines = _entries(start, aim, sizes, objects.rounded[thing])
    hits = np.flatnonzero(distances < echo.distances[world, ray])
    hits = hits[np.argsort(-distances[hits], kind="stable")]  # the nearest is written last
    at = world[hits], ray[hits]
    echo.distances[at] = distances[hits]
    if echo.cosines is not None:
        echo.cosines[at] = cosines[hits]
    if echo.surfaces is not None:
        echo.surfaces[at] = objects.surfaces[thing[hits]]


def _entries(start: Array, aim: Array, sizes: Array, rounded: Array) -> tuple[Array, Array]:
    """The distance and cosine at which rays, (3, ray) in their object's frame, meet it."""
    aim = np.where(np.abs(aim) < 1e-12, 1e-12, aim)
    middle, half, cosines = -start / aim, sizes / np.abs(aim), np.abs(aim)
    # A cylinder's wall takes the place of both upright pairs of a box's faces.
    flat = aim[0] ** 2 + aim[1] ** 2
    square = sizes[0] ** 2 * flat - (start[0] * aim[1] - start[1] * aim[0]) ** 2
    root = np.sqrt(np.abs(square))
    middle[:2] = np.where(rounded, -(start[0] * aim[0] + start[1] * aim[1]) / flat, middle[:2])
    half[:2] = np.where(rounded, np.copysign(root, square) / flat, half[:2])
    cosines[:2] = np.where(rounded, root / sizes[0].clip(1e-12), cosines[:2])
    enters, leaves = middle - half, middle + half
    first, last = enters.max(axis=0), leaves.min(axis=0)
    distances = np.where(first > 0, first, last)
    met = np.where(first > 0, enters, leaves) == distances
    return np.where((first < last) & (last > 0), distances, np.inf), (cosines * met).max(axis=0)


def _surfaces(model: mujoco.MjModel) -> Array:
    """Each geom's surface. A material's name may have a prefix that ends in "." or "/"."""
    names = [model.material(i).name.replace("/", ".").split(".")[-1] for i in range(model.nmat)]
    kinds = [SURFACES.index(name) + 1 if name in SURFACES else 0 for name in names]
    return np.array([*kinds, 0], np.int8)[model.geom_matid]
