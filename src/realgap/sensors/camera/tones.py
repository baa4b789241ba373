"""Between sRGB bytes and linear light, where white is 1."""

import cv2
import numpy as np

from realgap.arrays import Array

LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)
"""The shares of red, green and blue in brightness."""

_STEPS = 1 << 14  # fine enough that every byte comes back as itself


def decoded(levels: Array) -> Array:
    """The light of sRGB levels from 0 to 1."""
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


_LIGHT = decoded(np.arange(256) / 255).astype(np.float32)
_BORDERS = decoded((np.arange(255) + 0.5) / 255)
_BYTES = np.searchsorted(_BORDERS, np.arange(_STEPS) / _STEPS).astype(np.uint8)


def linear(picture: Array) -> Array:
    """The float32 light of a picture's bytes."""
    return cv2.LUT(picture, _LIGHT)


def encoded(light: Array) -> Array:
    """The bytes of a picture's light, clipped to black and white."""
    steps: Array = cv2.addWeighted(light, _STEPS, light, 0, 0, dtype=cv2.CV_16U)
    return _BYTES.take(steps, mode="clip")
