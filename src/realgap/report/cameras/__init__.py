"""Calibrations, and renders beside photos. They need the extra "vision"."""
