"""Which side of each face is the outside. The renderer does not draw the other."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from realgap.arrays import Array

_SKIN = 5e-5  # radii between a face and its back, since the tracer loses one of two that coincide


def turned_over(vertices: Array, faces: Array) -> Array:
    """(face,): those to turn, so that neighbours agree and a closed surface faces outwards."""
    count, (starts, ends) = len(faces), _edges(faces)
    keys = np.minimum(starts, ends) * len(vertices) + np.maximum(starts, ends)
    order = np.argsort(keys, kind="stable")
    _, firsts, sharing = np.unique(keys[order], return_index=True, return_counts=True)
    one, other = (order[firsts[sharing == 2] + step] for step in (0, 1))
    # Each face is two nodes, as it is and turned over. Nodes are joined where they agree.
    links = np.stack([one // 3, other // 3 + count * (starts[one] == starts[other])])
    links = np.hstack([links, (links + count) % (2 * count)])
    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), shape=(2 * count,) * 2)
    kept, turned = connected_components(graph, directed=False)[1].reshape(2, count)
    a, b, c = (vertices[faces] - vertices.mean(axis=0)).swapaxes(0, 1)
    volumes = np.sum(a * np.cross(b, c), axis=1)
    # A patch that agrees throughout may be a cavity's wall, so it turns only with the whole.
    enclosed = np.bincount(kept, volumes, 2 * count)
    mixed = np.isin(turned, kept)
    balance = enclosed[kept] - enclosed[turned]
    flips = mixed & np.where(balance == 0, kept > turned, balance < 0)
    inside_out = np.where(flips, -volumes, volumes).sum() < 0
    return flips ^ inside_out


def two_sided(
    vertices: Array, faces: Array, uv: Array, radius: float
) -> tuple[Array, Array, Array]:
    """With a back to each face, if the mesh has holes through which that could be seen."""
    starts, ends = _edges(faces)
    rim = ~np.isin(starts * len(vertices) + ends, ends * len(vertices) + starts)
    if np.linalg.norm(vertices[starts[rim]] - vertices[ends[rim]], axis=1).sum() < radius / 2:
        return vertices, faces, uv
    corners = vertices[faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)
    backs = (corners[:, ::-1] - _SKIN * radius * normals[:, None]).reshape(-1, 3)
    numbers = len(vertices) + np.arange(len(backs)).reshape(-1, 3)
    return np.vstack([vertices, backs]), np.vstack([faces, numbers]), np.vstack([uv, uv[:, ::-1]])


def _edges(faces: Array) -> tuple[Array, Array]:
    return faces.astype(np.int64).ravel(), np.roll(faces, -1, axis=1).astype(np.int64).ravel()
