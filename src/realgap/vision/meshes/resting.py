"""How a rigid object can lie on a level table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from realgap.arrays import Array


@dataclass(frozen=True, eq=False)
class Resting:
    """Poses in which the centre of mass lies over a face of the convex hull."""

    rotations: Array  # (pose, 3, 3), from the mesh's frame to one with z up
    heights: Array  # (pose,): of the mesh's origin above the table, m
    chances: Array  # (pose,): that it ends there when set down at random
    upright: int  # the pose that is nearest to how it stands in its file


def resting_poses(vertices: Array, faces: Array, hull: Any, up: int) -> Resting:
    """Set it down on each face of its `hull`, and let it topple from face to face."""
    centre = centre_of_mass(vertices, faces)
    normals, corners = hull.equations[:, :3], vertices[hull.simplices] - centre
    heights = -(normals @ centre + hull.equations[:, 3])
    # Qhull's neighbour k lies across the edge that is opposite corner k.
    starts, ends = np.roll(corners, -1, axis=1), np.roll(corners, -2, axis=1)
    inward = np.cross(normals[:, None], ends - starts)
    inward *= np.sign(np.sum(inward * (corners - starts), axis=2, keepdims=True))
    inward /= np.linalg.norm(inward, axis=2, keepdims=True).clip(1e-300)
    inside = np.sum(inward * (heights[:, None, None] * normals[:, None] - starts), axis=2)
    own = np.arange(len(normals))
    stays = inside.min(axis=1) >= -1e-9 * np.abs(corners).max()
    lands = np.where(stays, own, hull.neighbors[own, inside.argmin(axis=1)])
    for _ in range(len(own).bit_length()):
        lands = lands[lands]
    # Triangles of one flat side are one pose.
    _, first, side = np.unique(normals.round(5) + 0.0, True, True, axis=0)
    chances = np.bincount(side[lands], _solid_angles(corners), len(first))
    order = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)]
    downs, chances = normals[first[order]], chances[order] / chances.sum()
    lowest = -hull.equations[first[order], 3]
    # A scan's base is many small faces: of those that point down, take a likely one.
    upright = np.argmax(-downs[:, up] + 0.02 * np.log(chances))
    return Resting(_laid_on(downs), lowest, chances, int(upright))


def centre_of_mass(vertices: Array, faces: Array) -> Array:
    """Of the solid if the surface is closed, or nearly so, and else of the surface."""
    middle = vertices.mean(axis=0)
    a, b, c = (vertices[faces] - middle).transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    if volume(vertices, faces) > 0:
        volumes = np.sum(a * np.cross(b, c), axis=1)
        return middle + volumes @ (a + b + c) / (4 * volumes.sum())
    return middle + areas @ (a + b + c) / (3 * areas.sum())


def volume(vertices: Array, faces: Array) -> float:
    """What the surface encloses: negative if it is inside out, and 0 if it is open or flat."""
    a, b, c = (vertices[faces] - vertices.mean(axis=0)).transpose(1, 0, 2)
    areas = np.cross(b - a, c - a) / 2
    whole = np.linalg.norm(areas, axis=1).sum()
    enclosed = float(np.sum(a * np.cross(b, c)) / 6)
    closed = np.linalg.norm(areas.sum(axis=0)) < 0.01 * whole and abs(enclosed) > 1e-5 * whole**1.5
    return enclosed if closed else 0.0


def _solid_angles(corners: Array) -> Array:
    """Of triangles, as seen from the origin (Van Oosterom and Strackee)."""
    a, b, c = (corners / np.linalg.norm(corners, axis=2, keepdims=True).clip(1e-300)).swapaxes(0, 1)
    spanned = np.abs(np.sum(a * np.cross(b, c), axis=1))
    return 2 * np.arctan2(spanned, 1 + np.sum(a * b + b * c + c * a, axis=1)) + 1e-12


def _laid_on(downs: Array) -> Array:
    """The least rotations that turn each direction to point down."""
    axes = np.cross(downs, [0.0, 0.0, -1.0])
    sines = np.linalg.norm(axes, axis=1, keepdims=True)
    axes = np.where(sines > 1e-9, axes / sines.clip(1e-9), [1.0, 0.0, 0.0])
    return Rotation.from_rotvec(axes * np.arctan2(sines, -downs[:, 2:])).as_matrix()
