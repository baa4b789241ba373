"""Fewer triangles for the same surface, by merging the vertices in each cell of a grid."""

import numpy as np
from scipy.spatial import KDTree

from realgap.arrays import Array
from realgap.vision.meshes.painting import Paint, baked, block_weights

_SAMPLES = 500_000  # points at which the colours of the whole surface are looked up


def thinned(vertices: Array, faces: Array, most: int) -> tuple[Array, Array, Array]:
    """Vertices and at most `most` faces, and the new vertex that each old one went into.

    A new vertex lies where the planes of its cell's faces meet (Lindstrom 2000), so edges and
    corners stay sharp.
    """
    corners = vertices[faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    cell = 0.7 * np.sqrt(areas.sum() / most)
    while True:
        cells = np.floor((vertices - vertices.min(axis=0)) / cell).astype(np.int64)
        keys = np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1)
        into = np.unique(keys, return_inverse=True)[1]
        kept = distinct(into[faces])
        if len(kept) <= most:
            break
        cell *= max(1.05, np.sqrt(len(kept) / most))
    middles = means(vertices, into)
    normals /= areas[:, None].clip(1e-300)
    planes, pulls = np.zeros((len(middles), 3, 3)), np.zeros_like(middles)
    for owner in into[faces].T:
        offsets = np.sum(normals * (corners[:, 0] - middles[owner]), axis=1)
        np.add.at(planes, owner, areas[:, None, None] * normals[:, :, None] * normals[:, None])
        np.add.at(pulls, owner, (areas * offsets)[:, None] * normals)
    planes += (1e-3 * np.trace(planes, axis1=1, axis2=2) + 1e-300)[:, None, None] * np.eye(3)
    moves = np.linalg.solve(planes, pulls[..., None])[..., 0].clip(-cell, cell)
    return middles + moves, into[faces][kept], into


def distinct(faces: Array) -> Array:
    """The faces that have three corners and repeat no earlier one, either way round."""
    whole = np.flatnonzero((faces != np.roll(faces, 1, axis=1)).all(axis=1))
    rows = np.sort(faces[whole], axis=1).astype(np.int64)
    return whole[np.sort(np.unique(rows.view("V24").ravel(), return_index=True)[1])]


def means(values: Array, groups: Array) -> Array:
    """(group, column): the mean of the rows in each group."""
    sums = np.stack([np.bincount(groups, column) for column in values.T], axis=1)
    return sums / np.bincount(groups)[:, None].clip(1)


def repainted(before: Array, paint: Paint, after: Array) -> Paint:
    """The paint of triangles `before`, (face, 3, 3), carried over to the triangles `after`."""
    areas = np.linalg.norm(np.cross(*(before[:, 1:] - before[:, :1]).swapaxes(0, 1)), axis=1)
    faces = np.searchsorted(np.cumsum(areas), (np.arange(_SAMPLES) + 0.5) / _SAMPLES * areas.sum())
    weights = np.random.default_rng(0).dirichlet(np.ones(3), _SAMPLES)
    tree = KDTree(np.einsum("pc,pcx->px", weights, before[faces]), balanced_tree=False)
    nearest = tree.query(block_weights(3) @ after, eps=0.5)[1]
    return baked(paint.at(faces, weights)[nearest])
