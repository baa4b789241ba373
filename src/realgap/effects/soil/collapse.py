"""Soil sliding downhill until it lies at its angle of repose."""

import numpy as np

from realgap.arrays import Array, namespace, needed_rows, repeated, written
from realgap.effects.soil.grid import Grid, Maps

_SIDE = 4.0  # of the patch that slides at one time, in bucket widths
_SWEEPS = 0.8  # for each node along that side
_FLOW = 0.35  # of a node's excess leaves it in a sweep; more would overshoot on a chequerboard
_CALM = 0.01  # of slope: an excess below this is left alone
_CACHED = 30_000  # nodes whose working arrays stay in a core's cache


def collapse(
    grid: Grid, heights: Maps, bank: Maps, due: Array, slope: Array, standing: Array, width: float
) -> Array:
    """Let the worlds that are `due` slide for a while, about their steepest place.

    Soil above `bank` is loose, and rests at `slope`. The bank itself gives way where it drops by a
    further `standing` m. Returns which worlds had anything to move; all are (world,).
    """
    xp, drop, side = namespace(due), slope * grid.cell, round(_SIDE * width / grid.cell)
    moving, worst = xp.zeros_like(due), xp.zeros(len(due), int)
    for rows in _groups(due, heights.values[0].size):
        slide = _Slide(heights.values[rows], bank.values[rows], drop[rows], standing[rows])
        unrest = slide.unrest()
        moving = written(moving, rows, due[rows] & (unrest.max(axis=1) > _CALM * grid.cell))
        worst = written(worst, rows, unrest.argmax(axis=1))
    x, y = xp.take(grid.nodes.reshape(2, -1), worst, axis=1)
    for rows in _groups(moving, side**2):
        patches = grid.around(rows, x[rows], y[rows], side)
        ground, firm = heights.read(patches), bank.read(patches)
        change = _Slide(ground, firm, drop[rows], standing[rows]).change(round(_SWEEPS * side))
        heights.write(patches, ground := ground + change * moving[rows, None, None])
        bank.write(patches, xp.minimum(firm, ground))
    return moving


def _groups(chosen: Array, nodes: int) -> list[Array]:
    """The worlds to work on. A core is quickest with a few at a time, and a device with all."""
    rows = needed_rows(chosen)
    size = max(_CACHED // nodes, 1) if namespace(chosen) is np else len(rows)
    return [rows[first : first + size] for first in range(0, len(rows), size)]


class _Slide:
    """Patches, (row, x, y), laid end to end in single precision, which is several times quicker.

    Along each axis, a link joins each node to the one a `step` before it. An array of links is a
    step longer than one of nodes, so that the last nodes have a link after them too. Nothing
    crosses a patch's border.
    """

    def __init__(self, heights: Array, bank: Array, drop: Array, standing: Array) -> None:
        self._xp = xp = namespace(heights)
        count, across, along = self._shape = heights.shape
        self._heights, self._loose = (
            v.astype(np.float32).ravel() for v in (heights, heights - bank)
        )
        self._drop, self._standing = (
            v.astype(np.float32).repeat(across * along) for v in (drop, standing)
        )
        # NumPy compares with an array of zeros several times faster than with the number.
        self._zeros = xp.zeros(heights.size + along, np.float32)
        inner = (np.indices((across, along)).reshape(2, -1) > 0).astype(np.float32)
        self._axes = [
            (step, xp.tile(linked, count + 1)[: heights.size + step])
            for step, linked in zip((along, 1), inner, strict=True)
        ]

    def unrest(self) -> Array:
        """The excess at each node, (row, node)."""
        return self._leaving(self._heights, self._loose)[0].reshape(self._shape[0], -1)

    def change(self, sweeps: int) -> Array:
        """Of the heights, after so many sweeps. It is summed apart, or rounding would lose soil."""
        start = self._heights, self._loose, self._zeros[: self._heights.size]
        return repeated(self._sweep, start, sweeps)[2].reshape(self._shape)

    def _leaving(self, heights: Array, loose: Array) -> tuple[Array, list[tuple[Array, Array]]]:
        """The excess that can leave each node, and for each axis the drops onwards and back along
        each link.

        The slope is the length of the downhill gradient. Judging each neighbour by itself would
        let a pile stand steeper along the diagonals, and so make a pyramid of it.
        """
        xp, drops, steepest, parts = self._xp, [], [], []
        for (step, inner), (before, after) in zip(self._axes, self._ends(heights), strict=True):
            fall = (before - after) * inner
            onwards = self._positive(fall)
            drops.append((onwards, back := onwards - fall))
            steepest.append(xp.maximum(onwards[step:], back[:-step]))
            # On a round flank the drop overstates the gradient; a central difference does not.
            parts.append(xp.minimum(steepest[-1], abs(fall[step:] + fall[:-step]) * 0.5) ** 2)
        excess = xp.maximum(xp.sqrt(parts[0] + parts[1]), xp.maximum(*steepest)) - self._drop
        free = loose * (1 / _FLOW) + self._positive(excess - self._standing)
        return xp.minimum(self._positive(excess), free), drops

    def _sweep(self, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        (heights, loose, total), along = state, self._shape[2]
        leaving, drops = self._leaving(heights, loose)
        (east, west), (north, south) = drops
        downhill = east[along:] + west[:-along] + north[1:] + south[:-1] + 1e-20
        shares = self._ends(_FLOW * leaving / downhill)
        x, y = (
            before * onwards - after * back
            for (before, after), (onwards, back) in zip(shares, drops, strict=True)
        )
        change = (x[:-along] - x[along:]) + (y[:-1] - y[1:])
        return heights + change, self._positive(loose + change), total + change

    def _ends(self, values: Array) -> list[tuple[Array, Array]]:
        """For each axis, the values at the nodes before and after each link."""
        along = self._shape[2]
        padded = self._xp.concat([self._zeros[:along], values, self._zeros[:along]])
        last = len(padded) - along
        return [(padded[along - n : last], padded[along : last + n]) for n, _ in self._axes]

    def _positive(self, values: Array) -> Array:
        return self._xp.maximum(values, self._zeros[: len(values)])
