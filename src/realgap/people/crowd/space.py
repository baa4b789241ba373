"""Where people can walk, on a grid. A place on the floor is a complex number, x + iy."""

import functools
import math

import numpy as np
import shapely
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.people.patterns import Area, shape_of

SQUEEZE = 0.12  # m from a wall: the nearest that a centre comes, with the shoulders turned
_CELL = 0.05  # m, unless there would be more than
_MOST_CELLS = 500_000
_COMFORT = 0.6  # m from a wall, within which a way costs more


def unit(vectors: Array) -> Array:
    """Of length 1, or 0."""
    return vectors * (1 / np.maximum(abs(vectors), 1e-9))


def limited(vectors: Array, most: Array | float) -> Array:
    return vectors * np.minimum(1, most / np.maximum(abs(vectors), 1e-9))


class Space:
    def __init__(self, area: Area) -> None:
        shape = shape_of(area)
        if shape.area <= 0:
            raise InputError("the area in which people walk is empty.")
        left, bottom, right, top = shape.bounds
        self.cell = max(_CELL, math.sqrt((right - left) * (top - bottom) / _MOST_CELLS))
        self.corner = complex(left, bottom) - 2.5 * self.cell * (1 + 1j)
        self.shape = tuple(math.ceil(side / self.cell) + 6 for side in (top - bottom, right - left))
        self._centres = (
            self.corner
            + self.cell
            * (np.arange(self.shape[1]) + 1j * np.arange(self.shape[0])[:, None]).ravel()
        )
        inside = shapely.contains_xy(shape, self._centres.real, self._centres.imag)
        inside = inside.reshape(self.shape)
        edt = ndimage.distance_transform_edt
        clearance = np.where(inside, edt(inside) - 0.5, 0.5 - edt(~inside)) * self.cell
        north, east = np.gradient(ndimage.gaussian_filter(clearance, 1))
        self._clearance, self._inward = clearance.ravel(), unit(east + 1j * north).ravel()
        self._open = clearance >= SQUEEZE
        if not self._open.any():
            raise InputError("the area in which people walk is nowhere as wide as a person.")
        self._next: dict[int, Array] = {}

    def walls(self, places: Array) -> tuple[Array, Array]:
        """The metres to the nearest wall, below 0 inside it, and the direction away from it."""
        cells = self._cells(places)
        inward = self._inward[cells]
        off = (places - self._centres[cells]) * inward.conj()
        return self._clearance[cells] + off.real, inward

    def clearance(self, places: Array) -> Array:
        return self._clearance[self._cells(places)]

    def snapped(self, places: Array) -> Array:
        """Each place, or the nearest at which someone can stand."""
        cells = self._cells(places)
        return np.where(self._open.flat[cells], places, self._centres[self._nearest[cells]])

    def region(self, places: Array) -> Array:
        """A number that the places between which one can walk have in common."""
        return self._regions[self._nearest[self._cells(places)]]

    def anywhere(self, chance: Array, clearance: float = SQUEEZE) -> Array:
        """Places spread evenly over what is that far from the walls, or else the farthest."""
        cells = np.flatnonzero(self._clearance >= min(clearance, self._clearance.max()))
        return self._centres[cells[(chance * len(cells)).astype(int)]]

    def sees(self, starts: Array, ends: Array) -> Array:
        """Whether each straight line keeps clear of the walls, about as well as its ends do."""
        starts, ends = np.broadcast_arrays(starts, ends)
        clear = np.ones(starts.shape, bool)
        place, line = starts.ravel(), (ends - starts).ravel()
        rows, aim, left = np.arange(place.size), unit(line), abs(line)
        least = np.minimum(self.clearance(starts), self.clearance(ends)).ravel() - self.cell
        least = least.clip(SQUEEZE / 2, _COMFORT)
        while len(rows):
            room = self.clearance(place) - least[rows]
            clear.flat[rows[room < 0]] = False
            stride = np.maximum(room, 2 * self.cell)
            on = (room >= 0) & (left > stride)
            rows, place, aim, left = (
                rows[on],
                (place + aim * stride)[on],
                aim[on],
                (left - stride)[on],
            )
        return clear

    def bends(self, starts: Array, ends: Array, anchors: Array) -> list[Array]:
        """The points between each start and its end, on a short way round the walls.

        Each end lies about its anchor, and one search serves all that share an anchor.
        """
        found = [np.zeros(0, complex)] * len(starts)
        hidden, goals = ~self.sees(starts, ends), self._nearest[self._cells(anchors)]
        for goal in np.unique(goals[hidden]):
            rows, after = np.flatnonzero(hidden & (goals == goal)), self._towards(int(goal))
            there, back = (self._trail(after, places[rows]) for places in (starts, ends))
            points = np.hstack([there, back[:, ::-1]])
            first = points.shape[1] - 1 - self.sees(starts[rows, None], points)[:, ::-1].argmax(1)
            onward = np.arange(points.shape[1]) >= first[:, None]
            last = (self.sees(ends[rows, None], points) & onward).argmax(1)
            for row, own, begin, end in zip(rows, points, first, last, strict=True):
                found[row] = own[begin : max(begin, end) + 1]
        return found

    def _trail(self, after: Array, places: Array) -> Array:
        """(place, point): along the way from each to where `after` leads."""
        cells = [self._nearest[self._cells(places)]]
        while ((onward := after[cells[-1]]) != cells[-1]).any():
            cells.append(onward)
        return self._centres[np.array(cells).T]

    def _towards(self, goal: int) -> Array:
        """(cell,): the fourth next on the way to the cell `goal`."""
        if goal not in self._next:
            after = dijkstra(self._graph, False, goal, return_predecessors=True)[1]
            after = np.where(after >= 0, after, np.arange(len(after), dtype=np.int32))
            self._next[goal] = after[after[after[after]]]
        return self._next[goal]

    def _cells(self, places: Array) -> Array:
        at = (places - self.corner) * (1 / self.cell)
        row = (at.imag + 0.5).clip(0, self.shape[0] - 1).astype(int)
        return row * self.shape[1] + (at.real + 0.5).clip(0, self.shape[1] - 1).astype(int)

    @functools.cached_property
    def _nearest(self) -> Array:
        found = ndimage.distance_transform_edt(
            ~self._open, return_distances=False, return_indices=True
        )
        return np.ravel_multi_index(tuple(found), self.shape).ravel()

    @functools.cached_property
    def _regions(self) -> Array:
        return ndimage.label(self._open, np.ones((3, 3)))[0].ravel()

    @functools.cached_property
    def _graph(self) -> sparse.csr_array:
        cells, edges = np.flatnonzero(self._open), []
        cost = 1 + 3 * (1 - self._clearance / _COMFORT).clip(0) ** 2
        for up, right in ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (1, -2), (2, 1), (2, -1)):
            other = cells + up * self.shape[1] + right  # open cells keep clear of the rim
            a, b = cells[self._open.flat[other]], other[self._open.flat[other]]
            edges.append(((cost[a] + cost[b]) * math.hypot(up, right), a, b))
        weights, *ends = map(np.concatenate, zip(*edges, strict=True))
        return sparse.csr_array((weights, tuple(ends)), (cost.size, cost.size))
