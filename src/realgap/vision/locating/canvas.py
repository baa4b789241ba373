"""A training picture while it is pasted together."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from realgap.arrays import Array
from realgap.vision.locating import cutouts


class Canvas:
    def __init__(self, background: Array) -> None:
        self.picture = np.array(background, np.uint8)
        self.owner = np.full(background.shape[:2], -1, np.int8)  # which object shows in each pixel
        self._parts: Array = np.zeros(self.owner.shape, np.uint8)

    @property
    def parts(self) -> Array:
        """Which part of an object shows in each pixel, from 1, or 0."""
        return self._parts * (self.owner >= 0)

    def paste(
        self,
        cutout: Array,
        pixel: Array,
        radius: float | Array,
        roll: float,
        own: tuple[int, Array] | None = None,
        gain: float = 1.0,
        shadow: tuple[float, Array] | None = None,
    ) -> float:
        """Lay a cut-out on top; returns how many pixels it has, within the picture or not.

        `radius` may differ along its two sides. An object has its `own` number and parts.
        A `shadow` is a darkness and an offset in radii.
        """
        longest = float(np.max(radius))
        reach = longest * (1.07 if shadow is None else 1.3)
        stretch = turned(roll) * radius / cutouts.RADIUS
        window, corner, size = self._window(pixel - reach, pixel + reach)
        if min(size) > 0:
            shift = pixel - corner - stretch.sum(axis=1) * (cutouts.SIDE - 1) / 2
            matrix = np.column_stack([stretch, shift])
            patch = cv2.warpAffine(cutout, matrix, size)
            opacity = cv2.extractChannel(patch, 3)
            clear = cv2.bitwise_not(opacity)
            if shadow is not None:
                moved = np.column_stack([np.eye(2), shadow[1] * longest])
                shade = cv2.blur(cv2.warpAffine(opacity, moved, size), (3 + int(longest / 4),) * 2)
                lit = cv2.convertScaleAbs(shade, alpha=-shadow[0], beta=255)
                clear = cv2.multiply(clear, lit, scale=1 / 255)
            behind = cv2.multiply(self.picture[window], cv2.merge([clear] * 3), scale=1 / 255)
            front = cv2.cvtColor(patch, cv2.COLOR_RGBA2RGB)
            self.picture[window] = cv2.addWeighted(behind, 1, front, gain, 0)
            self.owner[window][opacity > 127] = own[0] if own else -1
            if own:
                parts = cv2.warpAffine(own[1], matrix, size, flags=cv2.INTER_NEAREST)
                np.copyto(self._parts[window], parts, where=opacity > 127)
        return float(np.count_nonzero(cutout[..., 3] > 127) * abs(np.linalg.det(stretch)))

    def label(self, parts: Array, pixel: Array, radius: float, roll: float) -> None:
        """Say that the picture shows an object already, whose cut-out would have these parts."""
        stretch = turned(roll) * radius / cutouts.RADIUS
        matrix = np.column_stack([stretch, pixel - stretch.sum(axis=1) * (cutouts.SIDE - 1) / 2])
        self._parts = cv2.warpAffine(parts, matrix, self.owner.shape, flags=cv2.INTER_NEAREST)
        self.owner[self._parts > 0] = 0

    def cover(self, corners: Array, surface: Callable[[tuple[int, int]], Array]) -> None:
        """Fill a polygon from a `surface`, which gives a picture of any width and height."""
        window, corner, size = self._window(corners.min(axis=0), corners.max(axis=0))
        if min(size) > 0:
            inside = np.zeros(size[::-1], np.uint8)
            cv2.fillPoly(inside, [np.rint(corners - corner).astype(np.int32)], 1)
            self.picture[window] = cv2.copyTo(surface(size), inside, self.picture[window].copy())
            self.owner[window][inside > 0] = -1

    def _window(
        self, low: Array, high: Array
    ) -> tuple[tuple[slice, slice], Array, tuple[int, int]]:
        """The part of a box that lies on the canvas: its index, its first pixel and its size."""
        left, top, right, bottom = (
            min(max(int(edge), 0), len(self.owner)) for edge in (*low, *(high + 2))
        )
        window = slice(top, bottom), slice(left, right)
        return window, np.array([left, top]), (right - left, bottom - top)


def turned(angle: float) -> Array:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
