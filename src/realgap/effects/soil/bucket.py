"""A bucket's shape, where it is, and how much it holds as it tips."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from realgap.arrays import Array, namespace
from realgap.effects.soil.grid import share
from realgap.errors import InputError

Point = tuple[float, float, float]


class Pose(NamedTuple):
    """In the world's frame. The worlds are on the last axis."""

    edge: Array  # (3, world): the middle of the cutting edge
    floor: Array  # (3, world): from there to the heel
    left: Array  # (3, world): the unit vector along the edge
    ahead: Array  # (2, world): the level unit vector along which it cuts
    pitch: Array  # rad by which the floor slopes down to the edge
    turn: Array  # (3, 3, world): from the body's frame


@dataclass(frozen=True)
class Bucket:
    """Its profile is the triangle of three points in its body's frame, at half of its width."""

    edge: Point
    heel: Point
    lip: Point
    width: float  # m
    capacity: float  # m³

    def __post_init__(self) -> None:
        if np.linalg.norm(np.cross(self.floor, self._mouth)) < 1e-9:
            raise InputError(
                "edge, heel and lip must be the corners of a triangle, the bucket's profile. "
                "For a flat blade, put lip anywhere in front of it."
            )

    @functools.cached_property
    def length(self) -> float:
        """Of the floor, in m."""
        return float(np.linalg.norm(self.floor))

    @functools.cached_property
    def centre(self) -> Array:
        """Of its load, in the body's frame."""
        return np.mean([self.edge, self.heel, self.lip], axis=0)

    def pose(self, position: Array, quaternion: Array) -> Pose:
        """From the body's, (3, world) and (4, world)."""
        xp = namespace(position)
        turn = (_ROTATION @ (quaternion[:, None] * quaternion).reshape(16, -1)).reshape(3, 3, -1)
        edge, floor, left = xp.einsum("ijw,kj->kiw", turn, self._vectors)
        ahead = xp.asarray([left[1], -left[0]]) / xp.maximum(xp.hypot(left[0], left[1]), 1e-9)
        pitch = xp.arctan2(floor[2], -(floor[:2] * ahead).sum(axis=0))
        return Pose(position + edge, floor, left, ahead, pitch, turn)

    def held(self, pitch: Array, repose: Array) -> Array:
        """The share of its capacity that stays in, out of the ground.

        That is all while its mouth is within the angle of repose of level, and none once its floor
        slopes down to the edge by that angle, or once it is curled to stand on its lip.
        """
        opening = self._opening
        return share(
            namespace(pitch).minimum(repose - pitch, pitch + repose + 2 * opening) / opening
        )

    @property
    def floor(self) -> Array:
        """From the edge to the heel, in the body's frame."""
        return np.subtract(self.heel, self.edge)

    @property
    def _mouth(self) -> Array:
        return np.subtract(self.lip, self.edge)

    @functools.cached_property
    def _vectors(self) -> Array:
        left = np.cross(self.floor, self._mouth)
        return np.array([self.edge, self.floor, left / np.linalg.norm(left)])

    @functools.cached_property
    def _opening(self) -> float:
        """The angle at the edge, between the floor and the mouth."""
        return math.acos(self.floor @ self._mouth / self.length / np.linalg.norm(self._mouth))


def _rotation() -> Array:
    """(9, 16): a rotation matrix from the products of a unit quaternion's parts."""
    eye, table = np.eye(3), np.zeros((3, 3, 4, 4))
    table[:, :, 0, 0] = eye
    table[:, :, 1:, 1:] = 2 * np.einsum("ia,jb->ijab", eye, eye) - np.multiply.outer(eye, eye)
    table[:, :, 0, 1:] = -2 * np.cross(eye[:, None], eye)
    return table.reshape(9, 16)


_ROTATION = _rotation()
