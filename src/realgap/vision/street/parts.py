"""Props made of boxes and round shapes, which both the camera and the LiDAR see."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from realgap.arrays import Array
from realgap.sensors.camera.assets import half_extents
from realgap.vision.street.classes import Class

BOX, CAPSULE, CYLINDER, ELLIPSOID = (
    int(getattr(mujoco.mjtGeom, f"mjGEOM_{name}"))
    for name in ("BOX", "CAPSULE", "CYLINDER", "ELLIPSOID")
)
Span = tuple[float, float]
Point = Sequence[float]

_UPRIGHT = (1.0, 0.0, 0.0, 0.0)


class Look(NamedTuple):
    colour: Point
    texture: str = ""
    repeats: Span = (1.0, 1.0)
    gloss: float = 0.0
    glow: Point = (0.0, 0.0, 0.0)  # its colour once the lamps are on, unless that is black


class Prop:
    """One vehicle, person, tree or stretch of road, in its own frame: x ahead, z up, metres."""

    def __init__(self, kind: Class, name: str = "") -> None:
        self.kind, self.name = kind, name
        self.position: Point = (0.0, 0.0, 0.0)
        self.yaw = 0.0
        self.rows: list[tuple[float, ...]] = []  # shape, centre, MuJoCo's size, quaternion
        self.looks: list[Look] = []

    def at(self, x: float, y: float, z: float = 0.0, yaw: float = 0.0) -> "Prop":
        self.position, self.yaw = (x, y, z), yaw
        return self

    def box(self, x: Span, y: Span, z: Span, look: Look) -> None:
        centre = (x[0] + x[1]) / 2, (y[0] + y[1]) / 2, (z[0] + z[1]) / 2
        size = abs(x[1] - x[0]) / 2, abs(y[1] - y[0]) / 2, abs(z[1] - z[0]) / 2
        self._add(BOX, centre, size, _UPRIGHT, look)

    def slope(self, foot: Span, top: Span, y: Span, look: Look) -> None:
        """Fill the triangle under a slant from `foot` to `top`, both (x, z).

        It is a tilted box, whose spare corners must lie hidden in the parts below and behind it.
        """
        run, rise = top[0] - foot[0], top[1] - foot[1]
        length = math.hypot(run, rise)
        half, pitch = abs(run) * rise / length / 2, -math.atan(rise / run)
        x = (foot[0] + top[0]) / 2 - half * math.sin(pitch)
        z = (foot[1] + top[1]) / 2 - half * math.cos(pitch)
        turn = math.cos(pitch / 2), 0.0, math.sin(pitch / 2), 0.0
        size = length / 2, abs(y[1] - y[0]) / 2, half
        self._add(BOX, (x, (y[0] + y[1]) / 2, z), size, turn, look)

    def ball(self, centre: Point, radii: Point, look: Look) -> None:
        self._add(ELLIPSOID, centre, radii, _UPRIGHT, look)

    def rod(self, a: Point, b: Point, radius: float, look: Look, shape: int = CYLINDER) -> None:
        x, y, z = (end - start for start, end in zip(a, b, strict=True))
        length = math.hypot(x, y, z)
        centre = a[0] + x / 2, a[1] + y / 2, a[2] + z / 2
        turn = z + math.copysign(length, z), -y, x, 0.0  # the least that takes z along it
        self._add(shape, centre, (radius, length / 2, 0.0), turn, look)

    def _add(self, shape: int, centre: Point, size: Point, turn: Point, look: Look) -> None:
        self.rows.append((shape, *centre, *size, *turn))
        self.looks.append(look)


@dataclass(frozen=True, eq=False)
class Parts:
    """All of one street, in its frame: x along the road, z up from its surface."""

    props: Sequence[Prop]
    owners: Array  # (part,), which prop
    shapes: Array  # (part,)
    positions: Array  # (part, 3)
    rotations: Array  # (part, 3, 3)
    sizes: Array  # (part, 3)
    looks: Sequence[Look]  # each once
    painted: Array  # (part,), which look
    poses: Array  # (prop, 4, 4), of the middle of the box that just holds it
    extents: Array  # (prop, 3), that box's length, width and height

    @classmethod
    def of(cls, props: Sequence[Prop]) -> "Parts":
        rows = np.array([row for prop in props for row in prop.rows])
        counts = np.array([len(prop.rows) for prop in props])
        owners, firsts = np.repeat(np.arange(len(props)), counts), np.cumsum(counts) - counts
        shapes, centres, sizes = rows[:, 0].astype(int), rows[:, 1:4], rows[:, 4:7]
        turns = Rotation.from_quat(rows[:, 7:], scalar_first=True).as_matrix()
        reach = np.einsum("pij,pj->pi", np.abs(turns), half_extents(shapes, sizes))
        low = np.minimum.reduceat(centres - reach, firsts)
        high = np.maximum.reduceat(centres + reach, firsts)

        origins = np.array([prop.position for prop in props])
        yaws = Rotation.from_rotvec([(0, 0, prop.yaw) for prop in props]).as_matrix()
        poses = np.tile(np.eye(4), (len(props), 1, 1))
        poses[:, :3, :3] = yaws
        poses[:, :3, 3] = origins + np.einsum("tij,tj->ti", yaws, (low + high) / 2)
        positions = origins[owners] + np.einsum("pij,pj->pi", yaws[owners], centres)
        looks: dict[Look, int] = {}
        painted = np.array([looks.setdefault(own, len(looks)) for p in props for own in p.looks])
        geoms = shapes, positions, yaws[owners] @ turns, sizes
        return cls(props, owners, *geoms, list(looks), painted, poses, high - low)

    @property
    def classes(self) -> Array:
        """(prop,)."""
        return np.array([prop.kind for prop in self.props])
