"""Where things lie on the table, and where they hang before the object."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from realgap.arrays import Array
from realgap.vision.meshes.mesh import Mesh

_TRIES = 200


@dataclass(frozen=True, eq=False)
class Placed:
    """A mesh, and the pose of its frame above a table at z = 0."""

    mesh: Mesh
    position: Array
    rotation: Array

    @property
    def hull(self) -> Array:
        return self.mesh.hull @ self.rotation.T + self.position

    @property
    def centre(self) -> Array:
        return self.rotation @ self.mesh.centre + self.position


class Table:
    """Sets things down one by one, so that the circles about their footprints stay apart."""

    def __init__(self) -> None:
        self._circles = np.zeros((0, 3))  # x, y and radius

    @property
    def reach(self) -> float:
        """m from the middle to the far side of the farthest thing."""
        return float((np.hypot(*self._circles[:, :2].T) + self._circles[:, 2]).max())

    def set_down(
        self, mesh: Mesh, rotation: Array, height: float, within: float, rng: Generator
    ) -> Placed:
        """The first lies in the middle. The others lie `within` so many metres if they can."""
        middle = (rotation @ mesh.centre)[:2]
        radius = np.hypot(*((mesh.hull @ rotation.T)[:, :2] - middle).T).max()
        spots = np.zeros((1, 2))
        if len(self._circles):
            limits = np.geomspace(within, max(within, self.reach + radius), _TRIES)
            # The last try is beyond everything else, so it always has room.
            away = np.append(limits * np.sqrt(rng.random(_TRIES)), 1.01 * (self.reach + radius))
            angles = rng.uniform(0, 2 * np.pi, len(away))
            spots = away[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1)
        gaps = np.linalg.norm(spots[:, None] - self._circles[:, :2], axis=2) - self._circles[:, 2]
        spot = spots[(gaps > radius).all(axis=1).argmax()]
        self._circles = np.vstack([self._circles, [*spot, radius]])
        return Placed(mesh, np.append(spot - middle, height), rotation)


def in_the_way(
    shape: Mesh, target: Placed, camera: Array, axes: Array, overlap: float, rng: Generator
) -> Placed | None:
    """A shape that hangs before the target, as a hand or a gripper would, and reaches in from one
    side over that share of its width. None if the camera is too near to leave room for it."""
    sight = camera - target.centre
    distance, gap = np.linalg.norm(sight), (target.mesh.radius + shape.radius) * rng.uniform(1, 1.3)
    if gap + 1.5 * shape.radius > distance:
        return None
    angle, rotation = rng.uniform(0, 2 * np.pi), Rotation.random(rng=rng).as_matrix()
    side = np.cross(sight, axes[:, :2] @ (np.cos(angle), np.sin(angle)))
    side /= np.linalg.norm(side)
    across, corners = (target.hull - target.centre) @ side, shape.hull @ rotation.T
    edge = (across.max() - overlap * np.ptp(across)) * (1 - gap / distance)
    position = target.centre + sight * (gap / distance) + side * (edge - (corners @ side).min())
    position[2] = max(position[2], -corners[:, 2].min())
    return Placed(shape, position, rotation)
