"""The traits of one picture, each in the unit of the fault that changes it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, at
from realgap.progress import progress
from realgap.sensors.camera.estimating import edges, grain
from realgap.sensors.camera.photos import read_photo, shrunk
from realgap.sensors.camera.tones import LUMA, linear

MID_GREY = 0.18
_SMALLEST = 32  # px
_LARGEST = 2048  # px; of a larger picture, blur is measured in the middle
_DARKEST = 3e-4  # the light of the level 1


@dataclass(frozen=True)
class Traits:
    """NaN is what the picture cannot tell.

    Blur, noise and compression are the camera's. The rest are the scene's too: no picture tells a
    dark room from a short exposure.
    """

    exposure: float  # stops from mid grey to the median brightness
    red: float  # stops over green, in the median of the brighter half
    blue: float
    contrast: float  # stops between the quartiles of brightness
    saturation: float  # how far colours are from the picture's own grey, in the mean
    vignetting: float  # stops by which the corners are darker than the middle
    blur: float  # px, as `defocus`
    noise: float  # levels of 255, at mid grey
    shot_noise: float
    read_noise: float
    compression: float
    clipped: float  # the share of pixels that are white
    detail: float  # the share of the picture with edges


def measure(paths: Sequence[Path], longest: int | None = None) -> dict[Path, Traits]:
    """The traits of each photo; with `longest`, once its longer side is scaled to that."""
    found = {}
    with progress("Measuring", len(paths), "picture") as advance:
        for path in paths:
            picture = read_photo(path)
            with at(path):
                found[path] = traits_of(_scaled(picture, longest or max(picture.shape)))
            advance()
    return found


def _scaled(picture: Array, longest: int) -> Array:
    if (factor := longest / max(picture.shape)) <= 1:
        return shrunk(picture, longest)
    return cv2.resize(picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)


def traits_of(picture: Array) -> Traits:
    """The traits of a uint8 RGB picture."""
    if min(picture.shape[:2]) < _SMALLEST:
        raise InputError(f"a picture needs {_SMALLEST} pixels or more on each side to be measured.")
    top, left = (max(side - _LARGEST, 0) // 2 for side in picture.shape[:2])
    middle = linear(picture[top : top + _LARGEST, left : left + _LARGEST])
    small = shrunk(linear(shrunk(picture, 1024)), 192)
    brightness = np.maximum(small @ LUMA, _DARKEST)
    low, median, high = np.log2(np.quantile(brightness, [0.25, 0.5, 0.75]) / MID_GREY).tolist()
    blocks = grain.blocks_of(picture)
    compression = grain.compression_of(blocks)
    shot, read = grain.noise_of(blocks, compression, grey=not np.ptp(small, axis=-1).any())
    red, blue, saturation = _colours(small, brightness)
    return Traits(
        exposure=median,
        red=red,
        blue=blue,
        contrast=high - low,
        saturation=saturation,
        vignetting=_vignetting(brightness),
        blur=edges.blur_of(cv2.transform(middle, LUMA[None])),
        noise=grain.in_levels(shot, read),
        shot_noise=shot,
        read_noise=read,
        compression=compression,
        clipped=float((cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) >= 250).mean()),
        detail=edges.detail_of(brightness),
    )


def _colours(light: Array, brightness: Array) -> tuple[float, float, float]:
    """The cast in red and in blue, and the saturation once that is taken out."""
    unclipped = light.max(axis=-1) < 0.95
    if unclipped.mean() < 0.05:
        return math.nan, math.nan, math.nan
    bright = unclipped & (brightness >= np.median(brightness[unclipped]))
    colours = np.maximum(light[bright], _DARKEST)
    cast = np.median(colours / colours[:, 1:2], axis=0)
    levels = (colours / cast) ** (1 / 2.2)
    saturation = np.mean(np.ptp(levels, axis=1) / levels.mean(axis=1))
    return math.log2(cast[0]), math.log2(cast[2]), float(saturation)


def _vignetting(brightness: Array) -> float:
    down, across = (np.arange(side) - (side - 1) / 2 for side in brightness.shape)
    out = np.add.outer(down**2, across**2).ravel()
    return -float(np.polyfit(out / out.max(), np.log2(brightness).ravel(), 1)[0])
