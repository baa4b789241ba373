"""What a mesh and a camera tell of their locator, before minutes are spent on training it."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from realgap.errors import InputError
from realgap.progress import logger
from realgap.sensors.camera.calibration import Calibration
from realgap.vision.locating.runner.searching import finest
from realgap.vision.meshes.mesh import Mesh

_SMALL, _HOPELESS = 20.0, 12.0  # px, radii in the largest picture that is searched
_THIN = 0.02  # of the circle that holds an object, which its outline fills on average
_ALIKE, _MOVED = 0.02, 0.2  # radii: two shapes this near are one, and origins this far apart two


def farthest(mesh: Mesh, calibration: Calibration) -> float:
    """m: beyond about this, the object is too small in the picture to be found."""
    enlarged = finest(calibration.width * calibration.height)
    return float(calibration.focal.mean() * enlarged * mesh.radius / _SMALL)


def require_reach(mesh: Mesh, calibration: Calibration, distance: Sequence[float] | None) -> None:
    reach = farthest(mesh, calibration)
    if distance and distance[0] > reach * _SMALL / _HOPELESS:
        raise InputError(
            f'at {distance[0]:g} m this camera shows "{mesh.name}" too small to be found, which it '
            f"can be up to about {reach:.2g} m. Check the distance, which is in metres, and the "
            "mesh's unit."
        )


def warn_of_shape(mesh: Mesh) -> None:
    if _filled(mesh) < _THIN:
        logger.warning(
            f'"{mesh.name}" is so thin for its length that the locator, which sees it whole at '
            "about 100 pixels, will hardly make it out. Train on a bulkier part of it."
        )
    if not mesh.coloured and (apart := _ambiguity(mesh)) > _MOVED * mesh.radius:
        logger.warning(
            f'"{mesh.name}" looks the same after a half turn that moves its origin by '
            f"{100 * apart:.3g} cm, so the locator may give either place. Save the mesh with its "
            "origin in its middle."
        )


def _filled(mesh: Mesh) -> float:
    """An outline's mean area is at most a quarter of the surface's (Cauchy)."""
    corners = mesh.vertices[mesh.faces] / mesh.radius
    sides = (corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)
    return float(np.linalg.norm(np.cross(*sides), axis=1).sum() / (8 * np.pi))


def _ambiguity(mesh: Mesh) -> float:
    """m: how far the origin moves in those half turns about the file's axes that keep the shape."""
    points = (mesh.vertices - mesh.centre) / mesh.radius
    tree = KDTree(points)
    moves = [
        np.linalg.norm(mesh.centre * (1 - turn))
        for turn in 2 * np.eye(3) - 1
        if np.isfinite(tree.query(points * turn, distance_upper_bound=_ALIKE)[0]).all()
    ]
    return float(max(moves, default=0.0))
