"""What it takes to make a Mohr–Coulomb soil fail: by cutting, pressing or pushing it."""

import math
from typing import NamedTuple

import numpy as np

from realgap.arrays import Array, namespace

_LEAST_RAKE = math.radians(15)
_MOST_ANGLES = math.radians(160)  # rake and both frictions; at 180° no wedge can slide


class Strength(NamedTuple):
    """Each is (world,), or broadcasts with the depths that it is used on."""

    weight: Array  # N/m³
    cohesion: Array  # Pa
    friction: Array  # rad
    on_blade: Array  # rad, the friction between soil and steel

    @property
    def standing(self) -> Array:
        """The height in m of the highest upright bank that holds itself (Rankine, Culmann)."""
        return 4 * self.cohesion / self.weight * self._root_of_passive

    @property
    def _root_of_passive(self) -> Array:
        return namespace(self.friction).tan(np.pi / 4 + self.friction / 2)

    def cutting(self, depth: Array, intact: Array, rake: Array) -> tuple[Array, Array]:
        """The fundamental earthmoving equation, for the failure plane of least resistance.

        `intact` is the part of `depth` that has cohesion, and `rake` the blade's slope. Returns the
        force in N for each metre of width, and its angle from straight down towards the rear.
        """
        xp = namespace(depth)
        steepest = xp.minimum(np.pi / 2, _MOST_ANGLES - self.friction - self.on_blade)
        rake = xp.minimum(xp.maximum(rake, _LEAST_RAKE), steepest)
        angle, slip, lean = rake + self.on_blade, xp.tan(self.friction), 1 / xp.tan(rake)
        heavy, sticky = self.weight * depth**2 / 2, self.cohesion * intact
        # With t the cotangent of the plane's slope, McKyes's trial wedge takes the force
        # (heavy (lean + t)(1 + slip t) + sticky (1 + t²)) / (p + r t), whose least value is this.
        cos, sin = xp.cos(angle), xp.sin(angle)
        p, r = cos - slip * sin, slip * cos + sin
        a, b, c = heavy * slip + sticky, heavy * (1 + slip * lean), heavy * lean + sticky
        pole = -p / r
        rest = xp.maximum(a * ((a * pole + b) * pole + c), 0)
        return (2 * xp.sqrt(rest) + b + 2 * a * pole) / r, angle

    def bearing(self, depth: Array, intact: Array, breadth: Array | float) -> Array:
        """The pressure in Pa under which a strip sinks, by Prandtl, Reissner and Vesić.

        `intact` is the share of the cohesion that acts there.
        """
        xp = namespace(depth)
        slip = xp.tan(self.friction)
        factor = xp.exp(np.pi * slip) * self._root_of_passive**2
        heavy = self.weight * (depth * factor + breadth * (factor + 1) * slip)
        return heavy + intact * self.cohesion * (factor - 1) / slip

    def passive(self, depth: Array, intact: Array) -> Array:
        """Rankine's force in N on each metre of a smooth, upright wall."""
        root = self._root_of_passive
        return self.weight * (depth * root) ** 2 / 2 + 2 * self.cohesion * intact * root
