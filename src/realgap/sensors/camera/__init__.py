"""Cameras: calibrations, photos, rendering and faults. They need the extra "vision"."""

from realgap import extras

extras.require("vision", "a camera")

from realgap.sensors.camera.calibration import Calibration  # noqa: E402
from realgap.sensors.camera.calibration_files import read_calibration  # noqa: E402
from realgap.sensors.camera.effect import Camera, pictures, seen_model  # noqa: E402
from realgap.sensors.camera.frames import Frames  # noqa: E402
from realgap.sensors.camera.photos import read_photo  # noqa: E402

__all__ = [
    "Calibration",
    "Camera",
    "Frames",
    "pictures",
    "read_calibration",
    "read_photo",
    "seen_model",
]
