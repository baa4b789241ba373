"""Cameras: calibrations, photos, rendering and faults. They need the extra "vision"."""

from realgap import extras

extras.require("vision", "a camera")
