"""A street's parts as triangles, for rays that are not the renderer's."""

import functools
import itertools

import numpy as np
from scipy.spatial import ConvexHull

from realgap.arrays import Array
from realgap.sites.rays import Caster
from realgap.sites.scan import Mesh
from realgap.vision.street.parts import BOX, CAPSULE, CYLINDER, ELLIPSOID, Parts

_AROUND = 12  # sides of a round shape, which then lie within 2 % of its radius
_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))


def triangles(parts: Parts, among: Array | bool = True) -> Mesh:
    """Of the parts `among`, a mask. Each face knows its part."""
    vertices, faces, owners, first = [], [], [], 0
    for shape in (BOX, CAPSULE, CYLINDER, ELLIPSOID):
        chosen, (unit, sides) = np.flatnonzero((parts.shapes == shape) & among), _unit(shape)
        sizes = parts.sizes[chosen, None]
        own = unit * sizes
        if shape in (CAPSULE, CYLINDER):
            own = unit * sizes[..., :1] * (1, 1, shape == CAPSULE)
            own[..., 2] += np.sign(unit[:, 2]) * sizes[..., 1]
        vertices.append(own @ parts.rotations[chosen].mT + parts.positions[chosen, None])
        faces.append(first + sides + len(unit) * np.arange(len(chosen))[:, None, None])
        owners.append(np.repeat(chosen, len(sides)))
        first += len(unit) * len(chosen)
    corners, whole = (np.concatenate([a.reshape(-1, 3) for a in own]) for own in (vertices, faces))
    return Mesh(corners, whole, np.concatenate(owners))


def outline(parts: Parts, prop: int, camera: Array, rays: Array) -> Array:
    """The pixels that a prop would fill if nothing hid it. `rays` are those of `Calibration`."""
    pose = np.linalg.inv(camera) @ parts.poses[prop]
    corners = (_CORNERS * parts.extents[prop] / 2) @ pose[:3, :3].T + pose[:3, 3]
    near = np.ones(rays.shape[:2], bool)
    if (corners[:, 2] > 0).all():
        plane = corners[:, :2] / corners[:, 2:]
        for axis, (low, high) in enumerate(zip(plane.min(0), plane.max(0), strict=True)):
            near &= (rays[..., axis] >= low) & (rays[..., axis] <= high)
    aims = rays[near] @ camera[:3, :3].T
    caster = Caster(triangles(parts, parts.owners == prop))
    near[near] = caster.cast(camera[:3, 3], aims / np.linalg.norm(aims, axis=1)[:, None]).faces >= 0
    return near


@functools.cache
def _unit(shape: int) -> tuple[Array, Array]:
    """A round shape's vertices lie a little outside it, and its faces a little inside."""
    if shape == BOX:
        return _CORNERS, ConvexHull(_CORNERS).simplices
    step = 2 * np.pi / _AROUND
    ring = np.exp(1j * step * np.arange(_AROUND)) * 2 / (1 + np.cos(step / 2))
    if shape == CYLINDER:
        vertices = np.array([(p.real, p.imag, z) for p in ring for z in (-1, 1)])
    else:
        heights = (-1.05, -0.52, -1e-3, 1e-3, 0.52, 1.05)  # rad; a capsule parts in the middle
        rings = [(np.cos(h) * p, np.sin(h) * abs(p)) for p in ring for h in heights]
        vertices = np.array([(0, 0, -1), (0, 0, 1), *((p.real, p.imag, z) for p, z in rings)])
    return vertices, ConvexHull(vertices).simplices
