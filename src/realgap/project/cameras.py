"""`{ name = "camera", ... }` among the effects."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from realgap import extras, plugins
from realgap.errors import InputError
from realgap.project.tables import expanded
from realgap.robot.effect import Effect

_PATHS = ("calibration", "locator", "errors")
_LOCATING = {"body", "locator", "errors", "until"}


def camera(entry: Mapping[str, Any], folder: Path, fitted: bool, real: bool) -> Effect:
    """A camera that locates does so in three ways: a `real` one, the stand-in's, runs the locator
    on its pictures; a `fitted` twin's takes the measured errors; the ideal model's is exact."""
    extras.require("vision", "a camera")
    from realgap.sensors.camera.effect import Camera

    settings: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in entry.items()}
    settings |= {key: folder / expanded(entry[key]) for key in _PATHS if key in entry}
    if "mount" not in settings:
        raise InputError('give the camera, mount or body that it is fixed to: mount = "...".')
    if not _LOCATING & settings.keys():
        plugins.check_settings(Camera, settings)
        return Camera(**settings)
    from realgap.vision.seeing.effect import LocatingCamera
    from realgap.vision.seeing.errors import LocatorErrors

    plugins.check_settings(LocatingCamera, settings)
    if real and "locator" in settings:
        settings.pop("errors", None)
    made = LocatingCamera(**settings)
    return made if real or fitted else replace(made, errors=LocatorErrors.none(made.lens))
