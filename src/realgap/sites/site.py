"""A place as geometry that MuJoCo collides with: ground, boxes and other convex pieces."""

import functools
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from realgap.arrays import Array
from realgap.parallel.pieces import sent_once
from realgap.sites.scan import Frame, Mesh, Scan

CLIMBS = 0.04  # m: a piece that is lower is driven over
GROUND = -1
"""The part of the ground's triangles. Boxes count from 0, and the hulls follow them."""

_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
_FLOOR = 500.0  # m by which a level floor's triangles reach past everything else


@dataclass(frozen=True, eq=False)
class Terrain:
    """`heights[row, column]` stands at `corner` + `cell` × (column, row)."""

    corner: tuple[float, float]
    cell: float
    heights: Array

    def at(self, places: Array) -> Array:
        """The height of its triangles at (..., 2 or 3); beyond its edge, that of the edge."""
        last = np.array(self.heights.shape[::-1]) - 1
        where = np.clip((places[..., :2] - self.corner) / self.cell, 0, last)
        whole = np.minimum(where.astype(int), last - 1)
        (i, j), (u, v), z = (
            np.moveaxis(whole, -1, 0),
            np.moveaxis(where - whole, -1, 0),
            self.heights,
        )
        side = np.where(u > v, z[j, i + 1], z[j + 1, i])
        return (
            z[j, i] * (1 - np.maximum(u, v))
            + side * abs(u - v)
            + z[j + 1, i + 1] * np.minimum(u, v)
        )

    def triangles(self) -> Mesh:
        rows, columns = self.heights.shape
        y, x = np.mgrid[:rows, :columns] * self.cell
        vertices = np.stack([x + self.corner[0], y + self.corner[1], self.heights], -1)
        a = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).ravel()
        b, c, d = a + 1, a + columns + 1, a + columns
        return Mesh(vertices.reshape(-1, 3), np.stack([a, b, c, a, c, d], 1).reshape(-1, 3))


@sent_once
@dataclass(frozen=True, eq=False)
class Site:
    """Metres with z up, in `frame`."""

    terrain: Terrain | None = None
    floor: float | None = None  # the height of a level floor without end
    boxes: Array = field(default_factory=lambda: np.zeros((0, 10)))
    """(box, 10): the centre, the half sizes, and the turn as w, x, y, z."""
    hulls: tuple[Array, ...] = ()  # each (vertex, 3)
    frame: Frame = field(default_factory=Frame)
    flat: bool = False  # made from a floor plan, so its heights are assumed
    points: Array = field(default_factory=lambda: np.zeros((0, 3)))
    """What it was built from, cleaned and thinned."""
    version: int = 1
    cell: float | None = None  # m: the finest detail that it was built with
    look: Scan | None = None
    """Coloured points, with their splats if they have any. Pieces take the colours nearest them."""

    @staticmethod
    def load(path: str | Path, *, version: int | None = None) -> "Site":
        """Open a site's folder, its site.xml, or the fixed geoms of any MJCF file."""
        from realgap.sites.storing import load_site

        return load_site(path, version)

    def save(self, folder: str | Path, *, note: str = "") -> "Site":
        """Store it as the folder's next version. Returns it with that `version`."""
        from realgap.sites.storing import save_site

        return save_site(self, folder, note)

    def ground_at(self, places: Array) -> Array:
        """The ground's height at (..., 2 or 3); 0 where the site has no ground."""
        if self.terrain:
            return self.terrain.at(places)
        return np.full(places.shape[:-1], self.floor or 0.0)

    def covers(self, places: Array) -> bool:
        """Whether its ground reaches all of (..., 2 or 3). A level floor has no end."""
        if not self.terrain:
            return self.floor is not None
        nodes = (places[..., :2] - self.terrain.corner) / self.terrain.cell
        return bool(
            ((nodes >= 0) & (nodes <= np.array(self.terrain.heights.shape[::-1]) - 1)).all()
        )

    @property
    def pieces(self) -> list[Array]:
        """The vertices of each box, and then of each hull."""
        return [*self._corners, *self.hulls]

    @functools.cached_property
    def rises(self) -> Array:
        """(piece,), m: how far each reaches above the ground."""
        return np.array([(piece[:, 2] - self.ground_at(piece)).max() for piece in self.pieces])

    @functools.cached_property
    def triangles(self) -> Mesh:
        """Its whole surface, with each face's part."""
        count, sides = len(self.boxes), ConvexHull(_CORNERS).simplices
        vertices = [self._corners.reshape(-1, 3)]
        faces = [(8 * np.arange(count)[:, None, None] + sides).reshape(-1, 3)]
        parts, first = [np.repeat(np.arange(count), len(sides))], 8 * count
        others = [(count + i, Mesh(h, ConvexHull(h).simplices)) for i, h in enumerate(self.hulls)]
        for part, mesh in (*others, *((GROUND, ground) for ground in self._ground())):
            vertices.append(mesh.vertices)
            faces.append(mesh.faces + first)
            parts.append(np.full(len(mesh.faces), part))
            first += len(mesh.vertices)
        return Mesh(*map(np.concatenate, (vertices, faces, parts)))

    @functools.cached_property
    def _corners(self) -> Array:
        if not len(self.boxes):
            return np.zeros((0, 8, 3))
        turns = Rotation.from_quat(self.boxes[:, 6:], scalar_first=True).as_matrix()
        return self.boxes[:, None, :3] + (_CORNERS * self.boxes[:, None, 3:6]) @ turns.mT

    def _ground(self) -> list[Mesh]:
        grounds = [self.terrain] if self.terrain else []
        if self.floor is not None:
            half = _FLOOR + np.abs(np.vstack([np.zeros(3), *self.pieces])).max()
            grounds.append(Terrain((-half, -half), 2 * half, np.full((2, 2), self.floor)))
        return [ground.triangles() for ground in grounds]
