"""How the light on a fixed camera's scene has changed."""

import cv2
import numpy as np

from realgap.arrays import Array
from realgap.sensors.camera.tones import LUMA, linear

_SIZE = 192, 144  # px
_PATCH = 12
_FEWEST = 12  # patches
_BLACK = 1e-3


def light_of(picture: Array, matrix: Array | None = None) -> Array:
    """A picture's light, coarsely, with a move taken back. What was out of view is black."""
    if matrix is not None:
        how = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture = cv2.warpAffine(picture, matrix, picture.shape[1::-1], flags=how)
    return cv2.resize(linear(picture), _SIZE, interpolation=cv2.INTER_AREA)


def change_of_light(old: Array, new: Array) -> dict[str, float]:
    """Stops of `exposure`, `red` and `blue`, and how far the patches differ in that: `pattern`.

    Only patches that show the same as before count, so that things may come and go.
    """
    before, after = _patches(old), _patches(new)
    means = np.stack([before.mean(axis=1), after.mean(axis=1)])
    white = np.maximum(before, after).max(axis=-1) > 0.95
    usable = (white.mean(axis=1) < 0.2) & ((means @ LUMA).min(axis=0) > 2 * _BLACK)
    same = usable & (_likeness(before @ LUMA, after @ LUMA) > 0.8)
    same &= _neighbours(same) > 0  # one alone may be alike by chance
    chosen = next(own for own in (same, usable, ~usable | usable) if own.sum() >= _FEWEST)
    red, green, blue = np.log2((means[1, chosen] + _BLACK) / (means[0, chosen] + _BLACK)).T
    low, middle, high = np.quantile(green, [0.1, 0.5, 0.9])
    return {
        "exposure": float(middle),
        "red": float(np.median(red - green)),
        "blue": float(np.median(blue - green)),
        "pattern": float(high - low) if chosen is same else np.nan,
    }


def _patches(light: Array) -> Array:
    """(patch, pixel, 3)."""
    tiles = light.reshape(_SIZE[1] // _PATCH, _PATCH, -1, _PATCH, 3).swapaxes(1, 2)
    return tiles.reshape(-1, _PATCH**2, 3)


def _neighbours(chosen: Array) -> Array:
    """How many of the four patches beside each one are chosen."""
    grid = np.pad(chosen.reshape(_SIZE[1] // _PATCH, -1).astype(int), 1)
    return (grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]).ravel()


def _likeness(before: Array, after: Array) -> Array:
    """The correlation of each patch's pixels, on a scale where a change of light only shifts."""
    first, second = (np.log(own + _BLACK) for own in (before, after))
    first, second = first - first.mean(1, keepdims=True), second - second.mean(1, keepdims=True)
    scale = np.sqrt(np.square(first).sum(1) * np.square(second).sum(1))
    return (first * second).sum(1) / (scale + 1e-6)
