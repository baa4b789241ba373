"""The real camera, and virtual pinhole cameras that stand in the same place."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

OUTSIDE = 128  # the grey of what lies beyond a picture


class Optics:
    def __init__(self, camera: Mapping[str, Any]) -> None:
        self.size = camera["width"], camera["height"]
        self._matrix, self._terms = np.array(camera["matrix"]), np.array(camera["distortion"])
        self._lens: Any = cv2.fisheye if camera["model"] == "fisheye" else cv2
        self.focal = float(self._matrix[[0, 1], [0, 1]].mean())

    def rays(self, pixels: Any) -> Any:
        """Unit vectors (n, 3) through pixels (n, 2)."""
        plane = self._lens.undistortPoints(pixels[:, None], self._matrix, self._terms)
        rays = np.column_stack([plane.reshape(-1, 2), np.ones(len(pixels))])
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def pixel(self, point: Any) -> Any:
        still = np.zeros(3)
        seen = self._lens.projectPoints(point[None, None], still, still, self._matrix, self._terms)
        return seen[0].ravel()

    def view(self, copies: Sequence[Any], turn: Any, focal: float, middle: Any, side: int) -> Any:
        """What a square pinhole camera sees of a `halved` picture.

        The columns of `turn` are its axes, and `middle` is the pixel that lies straight ahead.
        """
        level = int(np.clip(math.log2(self.focal / focal), 0, len(copies) - 1))
        own = _stretch(0.5**level) @ self._matrix
        twice = _stretch(2) @ [[focal, 0, middle[0]], [0, focal, middle[1]], [0, 0, 1]]
        across, down = self._lens.initUndistortRectifyMap(
            own, self._terms, turn.T, twice, (2 * side, 2 * side), cv2.CV_32FC1
        )
        large = cv2.remap(copies[level], across, down, cv2.INTER_LINEAR, borderValue=(OUTSIDE,) * 3)
        return cv2.resize(large, (side, side), interpolation=cv2.INTER_AREA)


def facing(point: Any, roll: float = 0.0) -> Any:
    """The axes, as columns, of a camera that turns the least way to face a point, then rolls."""
    axis = np.cross([0.0, 0.0, 1.0], point)
    sine = float(np.linalg.norm(axis))
    turn = cv2.Rodrigues(axis * math.atan2(sine, point[2]) / max(sine, 1e-12))[0]
    return turn @ cv2.Rodrigues(np.array([0.0, 0.0, roll]))[0]


def halved(picture: Any) -> list[Any]:
    """The picture, and copies of half the size each, from which small views are smooth."""
    copies = [np.ascontiguousarray(picture)]
    while min(copies[-1].shape[:2]) > 64:
        rows, columns = (side // 2 for side in copies[-1].shape[:2])
        even = copies[-1][: 2 * rows, : 2 * columns]
        copies.append(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
    return copies


def _stretch(factor: float) -> Any:
    return np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])
