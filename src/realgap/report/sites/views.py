"""A site seen from a slant, by casting rays."""

import numpy as np

from realgap.arrays import Array
from realgap.sites.mjcf import colours_of
from realgap.sites.rays import Caster
from realgap.sites.scan import Mesh
from realgap.sites.site import GROUND, Site

_LIGHT = np.array([-0.35, -0.55, 0.76])
_LIFT = 0.7  # a scan's colours hold its shadows already, so they are brightened
_CUT = 2.0  # m above the ground


def view_of(site: Site, points: Array, size: tuple[int, int] = (520, 760)) -> tuple[Array, bool]:
    """An image, (row, column, 3), that takes in `points`; and whether a ceiling was cut away."""
    mesh, (ground, colours) = site.triangles, colours_of(site)
    assert mesh.parts is not None
    middles = mesh.vertices[mesh.faces].mean(axis=1)
    high = (mesh.parts != GROUND) & (middles[:, 2] - site.ground_at(middles) > _CUT)
    low = points[abs(points[:, 2] - site.ground_at(points) - _CUT / 4) < 0.3 * _CUT]
    whole = Caster(mesh)
    above = whole.cast(np.add(low, (0, 0, _CUT / 4)), np.array([0, 0, 1.0]))
    roofed = len(low) > 0 and np.mean((above.faces >= 0) & (above.distances < 6 * _CUT)) > 0.6
    shading = Caster(Mesh(mesh.vertices, mesh.faces[~high])) if roofed else whole
    ahead = np.array([0.35, 0.7, -0.62]) / np.linalg.norm([0.35, 0.7, -0.62])
    right = np.cross(ahead, (0, 0, 1)) / np.hypot(*ahead[:2])
    axes = np.stack([np.cross(ahead, right), right, ahead])
    first, last = np.quantile(points @ axes.T, [0.002, 0.998], axis=0)
    step = 1.1 * max(((last - first)[:2] / size).max(), 1e-9)
    pixels = (np.moveaxis(np.indices(size), 0, -1) - np.array(size) / 2) * step
    back = first[2] - 2 * step * max(size)
    origins = (pixels + (first + last)[:2] / 2) @ axes[:2] + back * ahead
    if roofed:  # rays begin at the cut, so that walls end there evenly
        origins += (origins[..., 2:] - np.median(site.ground_at(low)) - _CUT) / -ahead[2] * ahead
    hits = whole.cast(origins, ahead)
    normals = whole.normals[hits.faces]
    normals *= -np.sign(normals @ ahead)[..., None]
    spots = origins + (np.nan_to_num(hits.distances, posinf=0) - step)[..., None] * ahead
    lit = shading.cast(spots, _LIGHT / np.linalg.norm(_LIGHT)).faces < 0
    shade = 0.55 + 0.15 * normals[..., 2] + 0.45 * (normals @ _LIGHT).clip(0) * lit
    image = (np.vstack([colours, ground]) ** _LIFT)[mesh.parts[hits.faces]] * shade[..., None]
    return np.where(hits.faces[..., None] >= 0, image.clip(0, 1), 1.0), bool(roofed)
