"""What a scanner, a map or a city model says of a place. Metres, with z up."""

from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path

import numpy as np

from realgap.arrays import Array


@dataclass(frozen=True)
class Frame:
    """Where local coordinates lie: a point's full position is `origin` plus its own."""

    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)  # m
    crs: str | None = None  # a projected system in metres, as pyproj reads it; None if unknown


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array  # (vertex, 3)
    faces: Array  # (face, 3)
    parts: Array | None = None  # (face,): the building, object or piece of each


@dataclass(frozen=True, eq=False)
class Splats:
    """Gaussians, each about the scan's point of the same index."""

    sizes: Array  # (point, 3): deviations along its own axes, m
    turns: Array  # (point, 4): w, x, y, z
    opacities: Array  # (point,), from 0 to 1


@dataclass(frozen=True, eq=False)
class Sweep:
    """One turn of a LiDAR, beam by beam."""

    pose: Array  # (4, 4): from the sensor's frame to the scan's
    directions: Array  # (beam, 3): unit vectors in the sensor's frame
    ranges: Array  # (beam,): NaN where nothing returned
    _: KW_ONLY
    time: float | None = None  # s

    @property
    def aims(self) -> Array:
        """The directions in the scan's frame."""
        return self.directions @ self.pose[:3, :3].T

    @property
    def points(self) -> Array:
        """The returns in the scan's frame."""
        returned = np.isfinite(self.ranges)
        return self.pose[:3, 3] + self.aims[returned] * self.ranges[returned, None]


@dataclass(frozen=True, eq=False)
class Scan:
    """`points` are the returns of `sweeps`, the vertices of `mesh`, or all that there is."""

    points: Array  # (point, 3), finite
    _: KW_ONLY
    frame: Frame = field(default_factory=Frame)
    path: Path | None = None
    format: str = ""
    flat: bool = False  # a floor plan: only x and y mean anything, and z is 0
    colours: Array | None = None  # (point, 3), bytes
    intensities: Array | None = None  # (point,)
    classes: Array | None = None  # (point,), in the codes of LAS
    sweeps: tuple[Sweep, ...] = ()  # where the scanner's poses are known
    mesh: Mesh | None = None
    splats: Splats | None = None
    cell: float | None = None  # m: the size of an occupancy map's pixels
    free: Array | None = None  # (cell, 3): that map's centres of cells known to be empty
    notes: tuple[str, ...] = ()  # what reading assumed, converted or dropped

    def moved(self, pose: Array) -> "Scan":
        """This scan after a rigid motion, (4, 4). Its `frame` stays as it is."""
        points, splats = transformed(self.points, pose), self.splats
        if splats:
            from scipy.spatial.transform import Rotation

            own = Rotation.from_quat(splats.turns, scalar_first=True)
            turns = (Rotation.from_matrix(pose[:3, :3]) * own).as_quat(scalar_first=True)
            splats = replace(splats, turns=turns)
        return replace(
            self,
            points=points,
            sweeps=tuple(replace(sweep, pose=pose @ sweep.pose) for sweep in self.sweeps),
            mesh=self.mesh and replace(self.mesh, vertices=transformed(self.mesh.vertices, pose)),
            splats=splats,
            free=None if self.free is None else transformed(self.free, pose),
        )


def transformed(points: Array, pose: Array) -> Array:
    return points @ pose[:3, :3].T + pose[:3, 3]


def planar(yaw: float, x: float = 0.0, y: float = 0.0) -> Array:
    """A level pose, (4, 4)."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, 0], [0, 0, 0, 1]])
