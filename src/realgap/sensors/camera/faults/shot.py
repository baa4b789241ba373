"""The circumstances of one picture."""

import functools
import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from realgap.arrays import Array
from realgap.sensors.camera.calibration import Calibration

PAN = 1.0  # rad/s at which a camera is taken to pan, in a random direction, if no motion is given
USUAL_DEPTH = 2.0  # m, where a picture comes without depth
_FAR = 1e4  # m, where a pixel shows nothing


@dataclass(frozen=True)
class Motion:
    """How the camera moves, in its own frame: x right, y down and z ahead."""

    velocity: ArrayLike = (0.0, 0.0, 0.0)  # m/s, (world, 3)
    spin: ArrayLike = (0.0, 0.0, 0.0)  # rad/s, (world, 3)


@dataclass(frozen=True)
class Shot:
    calibration: Calibration
    faults: Mapping[str, float]  # by quantity
    key: int  # of this picture's randomness
    lasting_key: int  # of what stays from picture to picture
    motion: Array | None  # velocity, then spin
    time: float | None  # s

    def __getitem__(self, quantity: str) -> float:
        return self.faults[quantity]

    def vector(self, quantity: str) -> Array:
        return np.array([self.faults[f"{quantity}[{axis}]"] for axis in "xyz"])

    def random(self, fault: str, lasting: bool = False) -> np.random.Generator:
        """A stream for each fault, so that changing one leaves the others' luck alone."""
        key = self.lasting_key if lasting else self.key
        return np.random.Generator(np.random.SFC64([key, zlib.crc32(fault.encode())]))

    @functools.cached_property
    def twist(self) -> tuple[Array, Array]:
        """The camera's velocity and spin."""
        if self.motion is not None:
            return self.motion[:3], self.motion[3:]
        angle = self.random("pan").uniform(0, 2 * math.pi)
        return np.zeros(3), PAN * np.array([math.cos(angle), math.sin(angle), 0])

    def lag(self, rows: Array) -> Array:
        """The seconds by which rows are exposed after the middle one."""
        height = self.calibration.height
        return self["rolling_shutter"] * ((rows + 0.5) / height - 0.5)

    def distances(self, depth: Array | None) -> Array:
        """A depth for every pixel, in metres."""
        if depth is None:
            size = self.calibration.height, self.calibration.width
            return np.full(size, USUAL_DEPTH, np.float32)
        return np.where(depth > 0, depth, np.float32(_FAR))
