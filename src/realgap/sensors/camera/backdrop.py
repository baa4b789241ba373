"""A scan's splats or coloured points, as Gaussians to draw."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.sites.scan import Scan, Splats

_FAINTEST = 0.01  # the opacity below which MuJoCo Warp draws nothing
_NEIGHBOURS = 9  # the point itself, and the ring about it
_WIDTH = 0.5  # of a disc, over the distance to its farthest neighbour
_WIDEST = 3.0  # times the median, so that a stray point stays small
_THICKNESS = 0.1  # over its width


@dataclass(frozen=True, eq=False)
class Backdrop:
    centres: Array  # (splat, 3), m
    turns: Array  # (splat, 4): w, x, y, z
    sizes: Array  # (splat, 3): deviations, m
    colours: Array  # (splat, 4): red, green, blue and opacity, from 0 to 1

    @classmethod
    def of(cls, scan: Scan) -> Self:
        if scan.colours is None or not len(scan.points):
            raise InputError("a backdrop needs a scan with colours.")
        splats = scan.splats or _discs(scan.points)
        colours = np.column_stack([scan.colours / 255, splats.opacities])
        turns = splats.turns / np.linalg.norm(splats.turns, axis=1, keepdims=True)
        # Single precision fails on a ray through a splat that is far thinner than wide.
        sizes = np.maximum(splats.sizes, 1e-3 * splats.sizes.max(axis=1, keepdims=True) + 1e-9)
        return cls(scan.points, turns, sizes, colours)

    @classmethod
    def none(cls) -> Self:
        """One clear splat, far away, since a tree cannot be empty."""
        return cls(np.full((1, 3), -1e6), np.eye(1, 4), np.ones((1, 3)), np.zeros((1, 4)))

    def bounds(self) -> tuple[Array, Array]:
        """The corners of a box about all that shows of each splat."""
        deviations = np.sqrt(2 * np.log(np.maximum(self.colours[:, 3:] / _FAINTEST, 1.01)))
        axes = Rotation.from_quat(self.turns, scalar_first=True).as_matrix() * self.sizes[:, None]
        reach = deviations * np.linalg.norm(axes, axis=2)
        return self.centres - reach, self.centres + reach


def _discs(points: Array) -> Splats:
    """An opaque disc for each point, in its neighbours' plane and wide enough to meet them."""
    ranks = range(1, min(_NEIGHBOURS, len(points)) + 1)
    distances, nearest = KDTree(points).query(points, list(ranks))
    around = (points[nearest] - points[:, None]).astype(np.float32)
    around -= around.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(around.mT @ around)[1]
    axes[..., 2] = np.cross(axes[..., 0], axes[..., 1])
    widths = _WIDTH * np.minimum(distances[:, -1], _WIDEST * np.median(distances[:, -1]))
    turns = Rotation.from_matrix(axes, assume_valid=True).as_quat(scalar_first=True)
    return Splats(widths[:, None] * (_THICKNESS, 1, 1), turns, np.ones(len(points)))
