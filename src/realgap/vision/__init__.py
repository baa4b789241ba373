"""Synthetic pictures, and locators that are trained on them. They need the extra "vision"."""

from typing import TYPE_CHECKING

from realgap import extras

if TYPE_CHECKING:
    from realgap.vision.labels import Label, read_labels
    from realgap.vision.locating.adapting import adapt
    from realgap.vision.locating.locator import Locator
    from realgap.vision.locating.runner import Sighting
    from realgap.vision.locating.training import train
    from realgap.vision.meshes.mesh import Mesh
    from realgap.vision.meshes.reading import read_mesh
    from realgap.vision.seeing.effect import LocatingCamera
    from realgap.vision.seeing.errors import LocatorErrors, measure_errors
    from realgap.vision.street.scene import Street
    from realgap.vision.stressing.sweeping import LocatorStress, stress
    from realgap.vision.synthesis.table_top import TableTop
    from realgap.vision.synthesis.writing import LabelledSet, synthesise

__all__ = [
    "Label",
    "LabelledSet",
    "LocatingCamera",
    "Locator",
    "LocatorErrors",
    "LocatorStress",
    "Mesh",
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
    "labels": ("Label", "read_labels"),
    "locating.adapting": ("adapt",),
    "locating.locator": ("Locator",),
    "locating.runner": ("Sighting",),
    "locating.training": ("train",),
    "meshes.mesh": ("Mesh",),
    "meshes.reading": ("read_mesh",),
    "seeing.effect": ("LocatingCamera",),
    "seeing.errors": ("LocatorErrors", "measure_errors"),
    "street.scene": ("Street",),
    "stressing.sweeping": ("LocatorStress", "stress"),
    "synthesis.table_top": ("TableTop",),
    "synthesis.writing": ("LabelledSet", "synthesise"),
}

__getattr__, __dir__ = extras.on_first_use(__name__, _HOMES, "vision")
