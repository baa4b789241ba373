"""Where a robot fits on a site's ground, and its routes between places there."""

import functools
import math
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import ConvexHull

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.sites.layout import Patch
from realgap.sites.site import CLIMBS, Site

AROUND = 20.0  # m past the start and the places, at most
_CELL = 0.05  # m, unless there would be more than
_MOST_CELLS = 250_000
_STEEPEST = math.tan(math.radians(20))
_SPARE = 0.04  # m on each side of the robot
_PLACES = 40
_APART = 1.5  # m between chosen places
_LOOKS = 16  # directions in which a chosen place should have walls


class Floor:
    """A grid around `start`, for a round robot. A cell is known by its index in the flat grid."""

    def __init__(
        self,
        site: Site,
        objects: Sequence[Patch],
        start: Sequence[float],
        places: Mapping[str, Sequence[float]],
        radius: float,
        height: float,
    ) -> None:
        self.radius, self._named = radius, places
        marked = np.array([start[:2], *places.values()])
        spanned = np.vstack([marked, *(p[:, :2] for p in site.pieces), *_corners(site)])
        self.corner = np.maximum(spanned.min(0) - 2 * radius, marked.min(0) - AROUND)
        size = np.minimum(spanned.max(0) + 2 * radius, marked.max(0) + AROUND) - self.corner
        self.cell = max(_CELL, math.sqrt(size.prod() / _MOST_CELLS))
        self.shape = (math.ceil(size[1] / self.cell) + 1, math.ceil(size[0] / self.cell) + 1)
        self.taken = self._taken(site, objects, height)
        walled = np.pad(~self.taken, 1)
        self.clearance = (ndimage.distance_transform_edt(walled)[1:-1, 1:-1] - 0.5) * self.cell
        """m from each cell to the nearest thing in the robot's way."""
        regions = ndimage.label(self.clearance >= radius + _SPARE)[0]
        if not regions.any():
            raise InputError(f"the site has no room for a robot {2 * radius:.2f} m across.")
        self._start = int(_nearest(regions > 0)[self.cells(*start[:2])])
        self.open = regions == regions.flat[self._start]
        """The cells that the robot can get to."""
        self._nearest = _nearest(self.open)

    def cells(self, x: Array | float, y: Array | float) -> Array:
        row, column = (
            np.clip(np.rint((np.nan_to_num(v) - first) / self.cell), 0, count - 1).astype(int)
            for v, first, count in zip((y, x), self.corner[::-1], self.shape, strict=True)
        )
        return row * self.shape[1] + column

    def points(self, cells: Array) -> Array:
        return self.corner + np.stack(np.divmod(cells, self.shape[1])[::-1], -1) * self.cell

    @functools.cached_property
    def places(self) -> Array:
        """(place, 2): the named ones, or else some spread over the space near the start."""
        for name, place in self._named.items():
            if not self.open.flat[cell := self.cells(*place)]:
                x, y = self.points(self._nearest[cell])
                raise InputError(
                    f"a robot {2 * self.radius:.2f} m across cannot get from the start to the "
                    f'place "{name}". The nearest that it can reach is [{x:.2f}, {y:.2f}].'
                )
        return np.array(list(self._named.values())) if self._named else self._chosen()

    @functools.cached_property
    def _graph(self) -> sparse.csr_array:
        """A step costs its length, and up to three times that close to a wall."""
        spare = (self.clearance - self.radius) / max(self.radius, 0.25)
        cost = np.where(self.open, 1 + 2 * (1 - spare).clip(0, 1) ** 2, np.inf)
        index, edges = np.arange(cost.size).reshape(self.shape), []
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (1, -2), (2, 1), (2, -1)):
            # Open cells keep clear of the grid's rim, so none is joined across it.
            other = np.roll(index, (-down, -right), (0, 1))
            weight = (cost + cost.flat[other]) / 2 * math.hypot(down, right) * self.cell
            kept = np.isfinite(weight) & (other - index == down * self.shape[1] + right)
            edges.append((weight[kept], index[kept], other[kept]))
        weights, *ends = map(np.concatenate, zip(*edges, strict=True))
        return sparse.csr_array((weights, tuple(ends)), (cost.size, cost.size))

    @functools.cached_property
    def _next(self) -> Array:
        """(place, cell): the next cell on the way to each place."""
        goals = self.cells(*self.places.T)
        after = dijkstra(self._graph, False, goals, return_predecessors=True)[1]
        after[np.arange(len(goals)), goals] = goals
        return np.where(after >= 0, after, self._nearest).astype(np.int32)

    @functools.cached_property
    def lengths(self) -> Array:
        """(place, place): m along the route between them."""
        count = len(self.places)
        goals, starts = np.divmod(np.arange(count**2), count)
        cells, total = self.cells(*self.places[starts].T), np.zeros(count**2)
        while ((after := self._next[goals, cells]) != cells).any():
            total += np.linalg.norm(self.points(after) - self.points(cells), axis=1)
            cells = after
        return total.reshape(count, count)

    def ahead(self, goals: Array, x: Array, y: Array, distance: float) -> Array:
        """The point, (world, 2), that lies about `distance` further along the way to each goal."""
        cells = self.cells(x, y)
        for _ in range(max(1, round(distance / (1.6 * self.cell)))):  # a step's mean length
            cells = self._next[goals, cells]
        return self.points(cells)

    def _taken(self, site: Site, objects: Sequence[Patch], height: float) -> Array:
        image = Image.new("1", self.shape[::-1])
        pen, outlines = ImageDraw.Draw(image), [patch.corners for patch in objects]
        for piece in site.pieces:
            above = piece[:, 2] - site.ground_at(piece)
            if above.max() > CLIMBS and above.min() < height + _SPARE:
                outlines.append(piece[ConvexHull(piece[:, :2], qhull_options="QJ").vertices, :2])
        for outline in outlines:
            ring = np.rint((outline - self.corner) / self.cell).clip(-1e6, 1e6)
            pen.polygon(ring.ravel().tolist(), fill=1)
            pen.line(np.vstack([ring, ring[:1]]).ravel().tolist(), fill=1)  # for thin walls
        taken = np.array(image)
        if site.terrain:
            heights = site.ground_at(self.points(np.arange(taken.size))).reshape(self.shape)
            smooth = ndimage.uniform_filter(heights, 1 + round(2 * self.radius / self.cell))
            taken |= np.hypot(*np.gradient(smooth, self.cell)) > _STEEPEST
        return taken

    def _chosen(self) -> Array:
        """Scanned walls have gaps, so where there are walls it keeps to the better walled half."""
        far = dijkstra(self._graph, False, self._start)
        roomy = np.flatnonzero(self.open & (self.clearance >= 1.5 * self.radius + 2 * _SPARE))
        roomy = np.random.default_rng(0).permutation(roomy)[:3000]
        turns = np.linspace(0, 2 * np.pi, _LOOKS, endpoint=False)
        reach = np.arange(0, AROUND, self.cell)[:, None, None]
        rays, walled = reach * np.stack([np.cos(turns), np.sin(turns)], 1), []
        solid = ndimage.binary_dilation(self.taken)
        for point in self.points(roomy):
            walled.append(solid.flat[self.cells(*(point + rays).T)].any(axis=1).sum())
        roomy = roomy[np.array(walled) >= np.median(walled)] if walled else roomy
        left, chosen = self.points(roomy[np.argsort(far[roomy])]), list[Array]()
        while len(left) and len(chosen) < _PLACES:
            chosen.append(left[0])
            left = left[np.linalg.norm(left - left[0], axis=1) >= max(_APART, 5 * self.radius)]
        return np.reshape(chosen, (-1, 2))


def _corners(site: Site) -> list[Array]:
    if not (terrain := site.terrain):
        return []
    extent = (np.array(terrain.heights.shape[::-1]) - 1) * terrain.cell
    return [np.array([terrain.corner, terrain.corner + extent])]


def _nearest(wanted: Array) -> Array:
    """For each cell, the nearest of the wanted ones."""
    rows, columns = ndimage.distance_transform_edt(
        ~wanted, return_distances=False, return_indices=True
    )
    return (rows * wanted.shape[1] + columns).ravel()
