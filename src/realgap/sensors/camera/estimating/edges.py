"""Blur and detail, from a picture's edges."""

import math

import cv2
import numpy as np

from realgap.arrays import Array
from realgap.sensors.camera.faults.blur import softened

_FEWEST = 30  # edge pixels
_OWN = 0.45  # px², the blur of a pixel's own area and of the differences that find an edge
_SHARPEST = 0.5  # the rank of the edge that counts; shadows and round things have soft ones
_SIDE = 96  # px, below which a picture is not halved again


def blur_of(brightness: Array) -> float:
    """The deviation in pixels of the Gaussian that blurs sharp edges as these are; NaN with none.

    The more an edge is blurred already, the less its slope falls when it is blurred again (Zhuo and
    Sim's method). Wide blur is measured on a halved picture, where noise hides less of it.
    """
    variance = _edge_variance(brightness)
    blur = variance if math.isnan(variance) else math.sqrt(max(variance, 0))
    if blur < 0.7 or min(brightness.shape) < _SIDE:
        return blur
    halved = cv2.resize(brightness, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return float(np.fmax(blur, 2 * blur_of(halved)))


def detail_of(brightness: Array) -> float:
    """The share of the picture where, seen coarsely, the light steps by a quarter or more."""
    coarse = cv2.resize(brightness, (128, 96), interpolation=cv2.INTER_AREA)
    logs = np.log(coarse + 0.1 * coarse.mean() + 1e-5)
    steps = np.maximum(np.abs(np.diff(logs, axis=0))[:, 1:], np.abs(np.diff(logs, axis=1))[1:])
    return float((steps > math.log(1.25)).mean())


def _edge_variance(brightness: Array) -> float:
    near, far = 0.7, 1.6  # px of further blur
    (x, y), (wide_x, wide_y) = (_slopes(softened(brightness, more)) for more in (near, far))
    steep, wide = cv2.magnitude(x, y), cv2.magnitude(wide_x, wide_y)
    strong = float(np.quantile(wide[::2, ::2], 0.98))
    if strong < 1e-5:
        return math.nan
    x, y = (cv2.addWeighted(s, 1000 / strong, s, 0, 0, dtype=cv2.CV_16S) for s in (wide_x, wide_y))
    ridges = cv2.Canny(x, y, 400, 400, L2gradient=True)[4:-4, 4:-4] > 0
    if ridges.sum() < _FEWEST:
        return math.nan
    ratios = np.square(steep[4:-4, 4:-4][ridges] / wide[4:-4, 4:-4][ridges])
    ratio = max(float(np.quantile(ratios, 1 - _SHARPEST)), 1.001)
    return (far**2 - ratio * near**2) / (ratio - 1) - _OWN


def _slopes(image: Array) -> tuple[Array, Array]:
    return cv2.Scharr(image, -1, 1, 0), cv2.Scharr(image, -1, 0, 1)
