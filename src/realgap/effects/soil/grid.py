"""Height maps, (world, x, y): reading between their nodes, and working on a patch of each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from realgap.arrays import Array, namespace, written


class Probes(NamedTuple):
    """Places between the nodes. Each has four, on the first axis."""

    nodes: Array  # flat indices into one map
    weights: Array

    def of(self, maps: Array) -> Array:
        """(..., world), for places that were (..., world) or (..., 1)."""
        first = np.arange(len(maps)) * maps[0].size
        return (maps.take(self.nodes + first) * self.weights).sum(axis=0)


class Patches(NamedTuple):
    """One block of nodes in each of some worlds."""

    rows: Array
    first: Array  # (2, row): the indices of each block's first node
    nodes: Array  # (row, x, y): flat indices into all the maps

    def only(self, chosen: Array) -> "Patches":
        return Patches(self.rows[chosen], self.first[:, chosen], self.nodes[chosen])


class Maps:
    """The maps during one step. They are copied only if it changes them, and then once."""

    def __init__(self, maps: Array) -> None:
        self.values, self._own = maps, False

    def read(self, patches: Patches) -> Array:
        return self.values.take(patches.nodes)

    def write(self, patches: Patches, values: Array) -> None:
        flat = (self.values if self._own else self.values.copy()).reshape(-1)
        self.values = written(flat, patches.nodes, values).reshape(self.values.shape)
        self._own = True


@dataclass(frozen=True)
class Grid:
    """The node (i, j) lies at `corner` + `cell` × (i, j), and stands for the square around it."""

    corner: tuple[float, float]
    cell: float
    shape: tuple[int, int]

    @property
    def nodes(self) -> Array:
        """Their places, (2, x, y)."""
        return np.reshape(self.corner, (2, 1, 1)) + self.cell * np.indices(self.shape)

    def holds(self, x: Array, y: Array) -> Array:
        (i, j), (across, along) = self._indices(x, y), self.shape
        return (abs(i - (across - 1) / 2) <= across / 2) & (abs(j - (along - 1) / 2) <= along / 2)

    def probes(self, x: Array, y: Array) -> Probes:
        """Bilinear. Beyond the border, the border's heights."""
        xp = namespace(x)
        (i, j), (across, along) = self._indices(x, y), self.shape
        # fmax passes over the NaN of a world that has blown up.
        i, j = xp.fmin(xp.fmax(i, 0), across - 1), xp.fmin(xp.fmax(j, 0), along - 1)
        low_i, low_j = xp.minimum(i.astype(int), across - 2), xp.minimum(j.astype(int), along - 2)
        u, v, node = i - low_i, j - low_j, low_i * along + low_j
        both = u * v
        return Probes(
            xp.stack([node, node + 1, node + along, node + (along + 1)]),
            xp.stack([1 - u - v + both, v - both, u - both, both]),
        )

    def around(self, rows: Array, x: Array, y: Array, side: int) -> Patches:
        """Blocks of `side` nodes each way about these places, moved to lie within the grid."""
        xp, (across, along), shape = namespace(x), self.shape, np.minimum(side, self.shape)
        first = xp.rint(xp.asarray(self._indices(x, y)) - (side - 1) / 2)
        first = xp.fmin(xp.fmax(first, 0), (self.shape - shape)[:, None]).astype(int)
        block = np.add.outer(np.arange(shape[0]) * along, np.arange(shape[1]))
        corners = (rows * across + first[0]) * along + first[1]
        return Patches(rows, first, (corners[:, None] + block.ravel()).reshape(-1, *block.shape))

    def offsets(self, patches: Patches, x: Array, y: Array, ahead: Array) -> tuple[Array, Array]:
        """How far each node lies ahead of a place, and to its left, in cells; (row, x, y)."""
        i, j = (
            (first - own)[:, None] + np.arange(count)
            for first, own, count in zip(
                patches.first, self._indices(x, y), patches.nodes.shape[1:], strict=True
            )
        )
        (cos, sin), i, j = ahead[:, :, None, None], i[:, :, None], j[:, None, :]
        return i * cos + j * sin, j * cos - i * sin

    def _indices(self, x: Array, y: Array) -> tuple[Array, Array]:
        return (x - self.corner[0]) / self.cell, (y - self.corner[1]) / self.cell


def share(value: Array) -> Array:
    """Cut to between 0 and 1."""
    return value.clip(0.0, 1.0)
