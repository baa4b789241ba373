"""Synthetic pictures, and locators that are trained on them. They need the extra "vision"."""

from typing import TYPE_CHECKING

from realgap import extras

if TYPE_CHECKING:
    from realgap.vision.labels import read_labels
    from realgap.vision.locating import Locator, Sighting, adapt, train
    from realgap.vision.meshes import read_mesh
    from realgap.vision.seeing import LocatingCamera, LocatorErrors, measure_errors
    from realgap.vision.street import Street
    from realgap.vision.stressing import stress
    from realgap.vision.synthesis import TableTop, synthesise

__all__ = [
    "LocatingCamera",
    "Locator",
    "LocatorErrors",
    "Sighting",
    "Street",
    "TableTop",
    "adapt",
    "measure_errors",
    "read_labels",
    "read_mesh",
    "stress",
    "synthesise",
    "train",
]

# Imported on first use, since JAX and Warp take seconds and most names need only one of them.
_HOMES = {
    "labels": ("read_labels",),
    "locating": ("Locator", "Sighting", "adapt", "train"),
    "meshes": ("read_mesh",),
    "seeing": ("LocatingCamera", "LocatorErrors", "measure_errors"),
    "street": ("Street",),
    "stressing": ("stress",),
    "synthesis": ("TableTop", "synthesise"),
}

__getattr__ = extras.on_first_use(__name__, _HOMES, "vision", "vision")
