"""Soil leaving the ground for the bucket, and falling back. Both write to the maps they get."""

import math

from realgap.arrays import Array, namespace, needed_rows, written
from realgap.effects.soil.bucket import Bucket, Pose
from realgap.effects.soil.grid import Grid, Maps, share

FASTEST = 2.0  # m/s; an edge that is faster leaves some soil uncut
_LEAST = 1e-9  # of a cell; an edge that moves less stands still
_SCATTER = 0.35  # of the bucket's width: how far falling soil lands before and behind its aim


def cut(
    grid: Grid, bucket: Bucket, heights: Maps, bank: Maps, was: Array, pose: Pose, seconds: float
) -> Array:
    """Lower the ground to the edge's path from `was`, (3, world). Returns the m³ taken.

    A node sinks by degrees while the edge crosses its square, so that the load, and with it the
    motion, depends smoothly on the path. A fit needs that.
    """
    travel = ((pose.edge[:2] - was[:2]) * pose.ahead).sum(axis=0) / grid.cell
    xp, onwards = namespace(travel), travel > _LEAST
    taken, rows = xp.zeros_like(travel), needed_rows(onwards)
    half, reach = bucket.width / grid.cell / 2 + 0.5, FASTEST * seconds / grid.cell / 2 + 0.5
    middle = (pose.edge[:2, rows] + was[:2, rows]) / 2
    patches = grid.around(rows, middle[0], middle[1], math.ceil(2 * math.hypot(half, reach)))
    ground = heights.read(patches)
    lowest = xp.minimum(pose.edge[2], was[2]) - abs(pose.left[2]) * half * grid.cell
    if not len(buried := needed_rows(ground.max(axis=(1, 2)) > lowest[rows])):
        return taken
    patches, ground = patches.only(buried), ground[buried]
    rows = patches.rows
    x, y, z = pose.edge[:, rows]
    ahead, left = grid.offsets(patches, x, y, pose.ahead[:, rows])
    onwards, travel, rise, roll = (
        v[rows, None, None]
        for v in (onwards, travel.clip(_LEAST), pose.edge[2] - was[2], pose.left[2])
    )
    path = z[:, None, None] - rise * share(-ahead / travel) + left * (roll * grid.cell)
    covered = share(half * onwards - abs(left))
    before, after = covered * share(0.5 - travel - ahead), covered * share(0.5 - ahead)
    layer = (ground - path).clip(0) * (after - before) / (1 - before).clip(1e-12)
    heights.write(patches, ground := ground - layer)
    bank.write(patches, xp.minimum(bank.read(patches), ground))
    return written(taken, rows, layer.sum(axis=(1, 2)) * grid.cell**2)


def pour(
    grid: Grid, bucket: Bucket, heights: Maps, volume: Array, pose: Pose, pushed: Array
) -> Array:
    """Drop `volume` under the edge, or ahead of it as far as it is `pushed`, from 0 to 1.

    Returns the m³ that fell beside the grid.
    """
    half = bucket.width / grid.cell / 2 + 0.5
    scatter = max(_SCATTER * bucket.width / grid.cell, 1.0)
    x, y = pose.edge[:2] + pose.ahead * pushed * (scatter + 0.5) * grid.cell
    lands = grid.holds(x, y)
    if len(rows := needed_rows(lands & (volume > 0))):
        patches = grid.around(rows, x[rows], y[rows], math.ceil(2 * math.hypot(half, scatter)))
        ahead, left = grid.offsets(patches, x[rows], y[rows], pose.ahead[:, rows])
        weights = share(half - abs(left)) * share(1 - abs(ahead) / scatter) + 1e-30
        size = (volume * lands)[rows] / grid.cell**2 / weights.sum(axis=(1, 2))
        heights.write(patches, heights.read(patches) + weights * size[:, None, None])
    return volume * ~lands
