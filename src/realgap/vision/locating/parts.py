"""The patches of a mesh's surface that the network learns to name."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.cluster.vq import kmeans, vq

from realgap.arrays import Array
from realgap.vision.locating.runner.matching import PARTS, SPOT, SPOT_CENTRE
from realgap.vision.meshes.mesh import Mesh

POINTS = 64  # of a view
_SAMPLES = 4000
_RIM = np.ones((7, 7), np.uint8)  # spots this near the outline show it too


def sampled(mesh: Mesh, rng: Generator) -> tuple[Array, Array]:
    """The anchors of parts of about equal area, and colours (n, 3) from all over the surface.

    Anchors are in radii from the mesh's centre, and a point belongs to the nearest.
    """
    corners = (mesh.vertices[mesh.faces] - mesh.centre) / mesh.radius
    areas = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1)
    faces = rng.choice(len(areas), _SAMPLES, p=areas / areas.sum())
    within = rng.dirichlet(np.ones(3), _SAMPLES)[..., None]
    points, places = (np.sum(own[faces] * within, axis=1) for own in (corners, mesh.uv))
    columns, rows = (places % 1 * (np.array(mesh.texture.shape[1::-1]) - 1e-6)).astype(int).T
    return kmeans(points, points[:PARTS])[0], np.asarray(mesh.texture[rows, columns], float)


def parted(depth: Array, distance: float, radius: float, rotation: Array, anchors: Array) -> Array:
    """The part in each pixel, from 1, or 0, given the depth in radii in a render that faces the
    mesh's centre from `distance` radii, and in which its radius is `radius` pixels."""
    rows, columns = np.nonzero(depth)
    away, middle = depth[rows, columns], (len(depth) - 1) / 2
    plane = (np.stack([columns, rows], -1) - middle) * (away / (radius * distance))[:, None]
    parts = np.zeros(depth.shape, np.uint8)
    parts[rows, columns] = 1 + vq(np.column_stack([plane, away - distance]) @ rotation, anchors)[0]
    return parts


def spots_of(depth: Array, distance: float, parts: Array) -> tuple[Array, int]:
    """`POINTS` of the spots that the mesh touches in such a render, and how many it touches.

    Each is a column and a row of spots, the depth beyond the centre, and the part.
    """
    first = int(SPOT_CENTRE)
    near = cv2.dilate(depth, _RIM)
    depths, named = (own[first::SPOT, first::SPOT] for own in (np.where(depth, depth, near), parts))
    rows, columns = np.nonzero(depths)
    if not len(rows):  # a sheet that is seen from its edge or its back
        return np.zeros((POINTS, 4)), 0
    spots = np.column_stack([columns, rows, depths[rows, columns] - distance, named[rows, columns]])
    return spots[np.rint(np.linspace(0, len(rows) - 1, POINTS)).astype(int)], len(rows)
