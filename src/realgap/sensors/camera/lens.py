"""OpenCV's two lens models, as one-to-one maps of the plane z = 1.

A calibrated polynomial means nothing beyond the corners that it was fitted to, and there it often
folds back, so that OpenCV puts points from far outside the view into the picture. Here the lens
goes on in a straight line from where it would fold.
"""

import functools
from typing import Literal

import numpy as np

from realgap.arrays import Array

Model = Literal["opencv", "fisheye"]

_RADII = np.tan(np.linspace(0, np.radians(89), 4096))
_FOLDING = 0.1  # picture radius per radian, over the focal length, at which a lens counts as folded
_BEYOND = 0.4  # the slope of the straight line


def distorted(plane: Array, model: Model, terms: tuple[float, ...]) -> Array:
    """Where the lens puts ideal points, (..., 2)."""
    radius = np.maximum(np.hypot(plane[..., 0], plane[..., 1]), 1e-12)
    held = np.minimum(radius, _curve(model, terms)[0][-1])
    bent = _radial(held, model, terms) + _BEYOND * (radius - held)
    aside = _decentred(plane * (held / radius)[..., None], model, terms)
    return plane * (bent / radius)[..., None] + aside


def undistorted(plane: Array, model: Model, terms: tuple[float, ...]) -> Array:
    """The inverse of `distorted`."""
    radii, bent = _curve(model, terms)

    def unbent(points: Array) -> Array:
        radius = np.maximum(np.hypot(points[..., 0], points[..., 1]), 1e-12)
        ideal = np.interp(radius, bent, radii) + np.maximum(radius - bent[-1], 0) / _BEYOND
        return points * (ideal / radius)[..., None]

    # The table undoes the radial part, so only the small remainder is left to iterate on.
    aim = plane
    for _ in range(20):
        ideal = unbent(aim)
        miss = plane - distorted(ideal, model, terms)
        if not (np.abs(miss) > 1e-8).any():
            break
        aim = aim + miss
    return ideal


@functools.lru_cache(maxsize=64)
def _curve(model: Model, terms: tuple[float, ...]) -> tuple[Array, Array]:
    """Ideal and distorted radii, as far as the second rises with the first."""
    with np.errstate(all="ignore"):
        bent = _radial(_RADII, model, terms)
    rising = np.diff(bent) > _FOLDING * np.arctan(_RADII[1])
    end = len(_RADII) if rising.all() else max(int(rising.argmin()), 2)
    return _RADII[:end], bent[:end]


def _radial(radius: Array, model: Model, terms: tuple[float, ...]) -> Array:
    if model == "fisheye":
        angle = np.arctan(radius)
        return angle * np.polyval([*terms[::-1], 1], angle**2)
    k1, k2, _, _, k3, k4, k5, k6 = (*terms, *[0.0] * 8)[:8]
    r2 = radius**2
    return radius * (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))


def _decentred(plane: Array, model: Model, terms: tuple[float, ...]) -> Array | float:
    """The tangential and thin-prism terms."""
    _, _, p1, p2, _, _, _, _, s1, s2, s3, s4 = (*terms, *[0.0] * 12)[:12]
    if model == "fisheye" or not any((p1, p2, s1, s2, s3, s4)):
        return 0.0
    x, y = plane[..., 0], plane[..., 1]
    r2 = x * x + y * y
    across = 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + r2 * s2)
    down = p1 * (r2 + 2 * y * y) + 2 * p2 * x * y + r2 * (s3 + r2 * s4)
    return np.stack([across, down], -1)
