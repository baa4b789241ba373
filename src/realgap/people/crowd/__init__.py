"""Simulated people, as effects in `Worlds`. They need the extra "people"."""

from realgap import extras

extras.require("people", "simulating people")
