"""LiDARs, which need the extra "sites", and cameras, which need "vision"."""

from typing import TYPE_CHECKING

from realgap import extras

if TYPE_CHECKING:
    from realgap.sensors.camera.calibration import Calibration
    from realgap.sensors.camera.calibration_files import read_calibration
    from realgap.sensors.camera.effect import Camera, pictures, seen_model
    from realgap.sensors.camera.frames import Frames
    from realgap.sensors.camera.photos import read_photo
    from realgap.sensors.fitting.fitting import fit_lidar
    from realgap.sensors.fitting.result import LidarFit
    from realgap.sensors.lidar import Lidar
    from realgap.sensors.virtual import sweeps

__all__ = [
    "Calibration",
    "Camera",
    "Frames",
    "Lidar",
    "LidarFit",
    "fit_lidar",
    "pictures",
    "read_calibration",
    "read_photo",
    "seen_model",
    "sweeps",
]

# Imported on first use, since a LiDAR and a camera need different extras.
_HOMES = {
    "camera.calibration": ("Calibration",),
    "camera.calibration_files": ("read_calibration",),
    "camera.effect": ("Camera", "pictures", "seen_model"),
    "camera.frames": ("Frames",),
    "camera.photos": ("read_photo",),
    "fitting.fitting": ("fit_lidar",),
    "fitting.result": ("LidarFit",),
    "lidar": ("Lidar",),
    "virtual": ("sweeps",),
}

__getattr__, __dir__ = extras.on_first_use(
    __name__, _HOMES, {"camera": "vision", "fitting": "sites", "lidar": "sites", "virtual": "sites"}
)
