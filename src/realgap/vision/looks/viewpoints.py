"""From drawn values to where the camera stands and how the object lies, with z up."""

import numpy as np
from scipy.spatial.transform import Rotation

from realgap.arrays import Array, Named
from realgap.parameters import Randomness
from realgap.sensors.camera.calibration import Calibration
from realgap.vision.meshes.mesh import Mesh

_SPANS = (0.45, 0.15)  # of the picture's shorter side, that an object fills when near and far


def usual_distance(mesh: Mesh, calibration: Calibration) -> tuple[float, float]:
    """m: from where the object is large in the picture to where it is small."""
    filling = (
        2 * mesh.radius * calibration.focal.mean() / min(calibration.width, calibration.height)
    )
    near, far = (float(f"{max(filling / span, 2 * mesh.radius):.2g}") for span in _SPANS)
    return near, far


def viewpoints(values: Named, calibration: Calibration | None = None) -> tuple[Array, Array]:
    """Cameras that look at the origin: positions (view, 3) and rotations, as `Views` has them.

    With a `calibration`, each is turned so that the origin lies where `view.camera.aim` says.
    """
    azimuth, elevation, roll = (
        values[f"view.camera.{q}"] for q in ("azimuth", "elevation", "roll")
    )
    turns = Rotation.from_euler("ZXZ", np.stack([azimuth, -np.pi / 2 - elevation, roll], -1))
    positions = -turns.as_matrix()[..., 2] * values["view.camera.distance"][:, None]
    if calibration:
        aim = np.stack([values[f"view.camera.aim[{axis}]"] for axis in "xy"], -1)
        x, y, _ = calibration.rays(
            (1 + aim) * (calibration.width - 1, calibration.height - 1) / 2
        ).T
        aside = np.stack([np.arctan2(y, np.hypot(x, 1)), -np.arctan(x)], -1)
        turns = turns * Rotation.from_euler("XY", aside)
    return positions, turns.as_matrix()


def lying(mesh: Mesh, values: Named, luck: Randomness) -> tuple[Array, Array]:
    """Rotations (view, 3, 3) in which it rests on a table, facing any way, and the heights of its
    origin above that table."""
    resting = mesh.resting
    fallen = np.searchsorted(np.cumsum(resting.chances)[:-1], luck.uniform("side"))
    pose = np.where(
        luck.uniform("upright") < values["view.object.upright"], resting.upright, fallen
    )
    facing = Rotation.from_rotvec(luck.uniform("facing", 0, 2 * np.pi)[:, None] * (0, 0, 1))
    return facing.as_matrix() @ resting.rotations[pose], resting.heights[pose]
