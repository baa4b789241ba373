"""Clouds in a sensor's frame, as sweeps."""

import numpy as np

from realgap.arrays import Array
from realgap.sites.scan import Sweep

_MOST_RINGS = 128
_RING_WIDTH = np.radians(0.05)
_VIEWED = 50_000  # points that are looked at


def spatial_pose(place: Array, turn: Array) -> Array:
    """`turn` is w, x, y, z."""
    from scipy.spatial.transform import Rotation

    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(turn, scalar_first=True).as_matrix(), place
    return pose


def aimed(azimuths: Array, elevations: Array | float = 0.0) -> Array:
    """Unit vectors, (beam, 3)."""
    level = np.cos(elevations)
    parts = level * np.cos(azimuths), level * np.sin(azimuths), np.sin(elevations)
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def has_rings(points: Array) -> bool:
    """Whether points lie on a few cones about the z axis, as those of a spinning LiDAR do."""
    heights = np.sort(_elevations(points))
    starts = np.flatnonzero(np.diff(heights, prepend=-np.inf) > _RING_WIDTH)
    widths = np.maximum.reduceat(heights, starts) - heights[starts]
    is_few = 4 <= len(starts) <= min(_MOST_RINGS, len(points) / 30)
    return bool(is_few and np.median(widths) < _RING_WIDTH and widths.max() < 10 * _RING_WIDTH)


def is_one_view(points: Array) -> bool:
    """Whether hardly any point lies behind another, as seen from the origin."""
    from scipy.spatial import KDTree

    if len(points) > _VIEWED:  # Thin wedges keep each point's neighbours.
        points = points[np.arctan2(points[:, 1], points[:, 0]) * 3 % 1 < _VIEWED / len(points)]
    ranges = np.linalg.norm(points, axis=1)
    usable = (ranges > 0) & np.isfinite(ranges)
    directions, first = np.unique(points[usable] / ranges[usable, None], axis=0, return_index=True)
    if len(directions) < 10:
        return False
    ranges = ranges[usable][first]
    nearest = KDTree(directions).query(directions, k=2)[1][:, 1]
    return bool(np.mean(np.abs(ranges[nearest] / ranges - 1) < 0.1) > 0.85)


def is_station(points: Array) -> bool:
    """Whether points lie all round the origin, and thin out with range as a scanner's there do."""
    from scipy.spatial import KDTree

    low, high = np.quantile(points, [0.02, 0.98], axis=0)
    if len(points) < 1000 or (np.minimum(-low, high) < (high - low) / 20).any():
        return False
    points = np.unique(points, axis=0)
    some = points[:: 1 + len(points) // 2000]
    ranges, apart = np.linalg.norm(some, axis=1), KDTree(points).query(some, [5])[0][:, 0]
    return bool(len(some) > 100 and np.ptp(ranges) and _growth(ranges, apart) > 0.6)


def _growth(ranges: Array, apart: Array) -> float:
    """The power of the range that the spacing follows: 1 for a scanner, and 0 for an even cloud."""
    x, y = np.log(ranges) - np.log(ranges).mean(), np.log(apart)
    return float(x @ y / max(x @ x, 1e-3 * len(x)))


def sweep_of(beams: Array, pose: Array, rows: int = 1, time: float | None = None) -> Sweep:
    """`beams`, (beam, 3), are NaN with no return. Those stay if their ring shows their aim."""
    ranges = np.linalg.norm(beams, axis=1)
    directions = beams / ranges[:, None]
    missed = ~np.isfinite(ranges)
    for ring in _rings(beams, rows) if missed.any() else ():
        seen, lost = ring[~missed[ring]], ring[missed[ring]]
        if len(seen) > 1:
            azimuths = _carried(lost, seen, np.arctan2(beams[seen, 1], beams[seen, 0]))
            directions[lost] = aimed(azimuths, np.median(_elevations(beams[seen])))
    known = np.isfinite(directions).all(axis=1)
    return Sweep(pose, directions[known], ranges[known], time=time)


def _elevations(points: Array) -> Array:
    return np.arctan2(points[:, 2], np.hypot(points[:, 0], points[:, 1]))


def _rings(beams: Array, rows: int) -> list[Array]:
    """The indices of each ring, if the beams come ring by ring, or in a repeating order."""
    heights, indices = _elevations(beams), np.arange(len(beams))

    def is_period(step: int) -> bool:
        changes = np.abs(heights[step:][:_VIEWED] - heights[:-step][:_VIEWED])
        return bool((changes < _RING_WIDTH).sum() > 0.99 * np.isfinite(changes).sum() > 0)

    if is_period(1):
        return np.array_split(indices, rows) if rows > 1 or _is_one_ring(heights) else []
    period = next(filter(is_period, range(2, _MOST_RINGS + 1)), 0)
    return [indices[ring::period] for ring in range(period)]


def _is_one_ring(heights: Array) -> bool:
    return bool(np.nanmax(heights) - np.nanmin(heights) < _RING_WIDTH)


def _carried(lost: Array, seen: Array, azimuths: Array) -> Array:
    """The azimuths at the indices `lost`, for a scanner that turns steadily."""
    rate = np.median(np.diff(np.unwrap(azimuths)) / np.diff(seen))
    return rate * lost + np.interp(lost, seen, np.unwrap(azimuths - rate * seen))
