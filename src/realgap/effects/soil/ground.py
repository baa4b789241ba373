"""The ground of each world, before and while it is dug."""

from typing import NamedTuple, Protocol

import numpy as np

from realgap.arrays import Array, Named
from realgap.effects.soil.grid import Grid

_WAVES = np.arange(1, 9)
_WAVELENGTHS = np.geomspace(1.5, 6.0, len(_WAVES))  # m
_GOLDEN = np.pi * (3 - np.sqrt(5))  # rad; its multiples point every way


class Earth(NamedTuple):
    """The soil's state. Every array has the worlds on its first axis."""

    heights: Array  # m, (world, x, y)
    bank: Array  # m, (world, x, y): the top of what has never been moved
    edge: Array  # m, (world, 3): where the cutting edge last was
    speed: Array  # m/s at which it went ahead to get there
    carried: Array  # m³
    strayed: Array  # m³ that fell beside the grid
    heaped: Array  # m³ that have fallen since it last slid
    waited: Array  # s since it last slid, or was first disturbed; 0 while all is at rest
    datum: Array  # (world, gauge): what the lines and areas read at the start


class Land(Protocol):
    """Anything with heights, such as a `realgap.sites.Site`."""

    def ground_at(self, places: Array) -> Array:
        """The height at each place, (..., 2)."""

    def covers(self, places: Array) -> bool:
        """Whether its ground reaches all of them."""


def first_ground(grid: Grid, surveyed: Array | float, parameters: Named) -> Array:
    """Each world's heights, (world, x, y): the survey, raised, tilted and roughened."""
    names = ("level", "slope[x]", "slope[y]", "roughness", "pattern")
    values = np.stack([parameters[f"soil.{name}"] for name in names], axis=1)
    kinds, kind = np.unique(values, axis=0, return_inverse=True)
    level, along_x, along_y, roughness, pattern = kinds.T[:, :, None, None]
    x, y = grid.nodes
    heights = surveyed + level + along_x * x + along_y * y
    if roughness.any():
        numbers = 2 * np.pi / _WAVELENGTHS * np.exp(1j * _GOLDEN * _WAVES)
        waves = np.exp(
            1j * (np.multiply.outer(numbers.real, x) + np.multiply.outer(numbers.imag, y))
        )
        phases = np.exp(2j * np.pi * 1000 * pattern[:, 0] * np.sqrt(_WAVES + 0.5))
        bumps = np.einsum("kw,wxy->kxy", phases, waves).real
        heights += roughness * np.sqrt(2 / len(_WAVES)) * bumps
    return heights.take(kind.ravel(), axis=0)
