"""A locator in a robot's loop."""

from realgap.vision.seeing.effect import LocatingCamera
from realgap.vision.seeing.errors import LocatorErrors, measure_errors

__all__ = ["LocatingCamera", "LocatorErrors", "measure_errors"]
