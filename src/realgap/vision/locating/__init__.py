"""Locators: networks that find one object in photos, and learn it from renders alone."""

from realgap.vision.locating.adapting import adapt
from realgap.vision.locating.locator import Locator
from realgap.vision.locating.runner import Sighting
from realgap.vision.locating.training import train

__all__ = ["Locator", "Sighting", "adapt", "train"]
