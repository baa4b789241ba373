"""How a camera turns directions into pixels."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.sensors.camera import lens

MOST_PIXELS = 64_000_000


@dataclass(frozen=True, eq=False)
class Calibration:
    """A camera's intrinsics, as OpenCV has them.

    x points right, y down and z ahead. A pixel is (column, row), and (0, 0) is the centre of the
    top left one.
    """

    width: int
    height: int
    matrix: Array  # px, [[fx, skew, cx], [0, fy, cy], [0, 0, 1]]
    distortion: Array = field(default_factory=lambda: np.zeros(5))
    """k1, k2, p1, p2, k3, and optionally k4 to k6 and s1 to s4; for "fisheye", k1 to k4."""
    _: KW_ONLY
    model: lens.Model = "opencv"

    def __post_init__(self) -> None:
        matrix, terms = np.array(self.matrix, float), np.array(self.distortion, float).ravel()
        _check(self.width, self.height, matrix, terms, self.model)
        least = 4 if self.model == "fisheye" else 5
        terms = np.pad(terms, (0, max(least - len(terms), 0)))
        matrix.flags.writeable = terms.flags.writeable = False
        for name, value in ("matrix", matrix), ("distortion", terms):
            object.__setattr__(self, name, value)
        for name in "width", "height":
            object.__setattr__(self, name, int(getattr(self, name)))

    @classmethod
    def ideal(cls, width: int, height: int, focal: float) -> "Calibration":
        """A centred pinhole with a `focal` length in pixels."""
        matrix = [[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]
        return cls(width, height, np.array(matrix))

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> "Calibration":
        """The inverse of `files.plain`."""
        return cls(
            **{key: stored[key] for key in ("width", "height", "matrix", "distortion", "model")}
        )

    @property
    def focal(self) -> Array:
        """px, (fx, fy)."""
        return self.matrix.diagonal()[:2]

    @property
    def centre(self) -> Array:
        """px, (cx, cy)."""
        return self.matrix[:2, 2]

    @property
    def is_pinhole(self) -> bool:
        return self.model == "opencv" and not self.distortion.any() and not self.matrix[0, 1]

    def project(self, points: ArrayLike) -> Array:
        """The pixels (..., 2) of points (..., 3) in the camera's frame; NaN for those behind it."""
        points = np.asarray(points, float)
        plane = points[..., :2] / np.where(points[..., 2:] > 1e-9, points[..., 2:], np.nan)
        if not self.is_pinhole:
            plane = lens.distorted(plane, self.model, tuple(self.distortion))
        return plane @ self.matrix[:2, :2].T + self.centre

    def rays(self, pixels: ArrayLike | None = None) -> Array:
        """The points (..., 3) at z = 1 that pixels (..., 2) see; by default (row, column, 3)."""
        if pixels is None:
            pixels = np.stack(np.meshgrid(np.arange(self.width), np.arange(self.height)), -1)
        plane = (np.asarray(pixels, float) - self.centre) @ np.linalg.inv(self.matrix[:2, :2]).T
        if not self.is_pinhole:
            plane = lens.undistorted(plane, self.model, tuple(self.distortion))
        return np.concatenate([plane, np.ones_like(plane[..., :1])], -1)

    def scaled(self, factor: float) -> "Calibration":
        """The calibration of pictures that were resized by `factor`, to whole pixels."""
        return self.resized(*(max(round(side * factor), 1) for side in (self.width, self.height)))

    def resized(self, width: int, height: int) -> "Calibration":
        """The calibration of pictures that were stretched to this size, as by `cv2.resize`."""
        across, down = width / self.width, height / self.height
        stretch = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
        return replace(self, width=width, height=height, matrix=stretch @ self.matrix)

    def cropped(self, left: float, top: float, width: int, height: int) -> "Calibration":
        """The calibration of a window, which may reach beyond the picture."""
        shift = np.array([[0, 0, left], [0, 0, top], [0, 0, 0]])
        return replace(self, width=width, height=height, matrix=self.matrix - shift)

    def _key(self) -> tuple[Any, ...]:
        return self.width, self.height, *self.matrix.flat, *self.distortion, self.model

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Calibration) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())


def _check(width: float, height: float, matrix: Array, terms: Array, model: str) -> None:
    if not (min(width, height) >= 1 and width * height <= MOST_PIXELS) or width % 1 or height % 1:
        raise InputError(
            f"the size must be whole pixels, {MOST_PIXELS // 10**6} million at most, "
            f"not {width:g} × {height:g}."
        )
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all() or not np.isfinite(terms).all():
        raise InputError("the camera matrix must be 3 × 3, and every number finite.")
    if matrix[1, 0] or tuple(matrix[2]) != (0, 0, 1) or min(matrix[0, 0], matrix[1, 1]) <= 0:
        raise InputError(
            "the camera matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1] with fx and fy above 0, "
            f"not [{', '.join(f'{number:g}' for number in matrix.flat)}]."
        )
    counts = {"opencv": (0, 4, 5, 8, 12), "fisheye": (0, 4)}
    if model not in counts:
        raise InputError(f'the lens model must be "opencv" or "fisheye", not "{model}".')
    if len(terms) not in counts[model]:
        allowed = " or ".join(map(str, counts[model][1:]))
        raise InputError(f"this lens model has {allowed} distortion terms, not {len(terms)}.")
