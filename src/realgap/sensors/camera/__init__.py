"""Cameras: calibrations, photos, rendering and faults. They need the extra "vision"."""
