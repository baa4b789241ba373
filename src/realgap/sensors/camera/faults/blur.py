"""Blur from motion and from focus."""

import math

import cv2
import numpy as np
from scipy.special import ive

from realgap.arrays import Array
from realgap.sensors.camera.faults.geometry import filled, lattice
from realgap.sensors.camera.faults.shot import Shot

_EDGE = cv2.BORDER_REFLECT
_MOST_HALVINGS = 7
_CELLS = 12
_LAYERS = 5


def softened(image: Array, deviation: float) -> Array:
    """Gaussian blur. The discrete kernel has the right deviation even far below a pixel."""
    reach = math.ceil(3 * deviation + 0.5)
    kernel = ive(np.arange(-reach, reach + 1), deviation**2)
    kernel /= kernel.sum()
    return cv2.sepFilter2D(image, -1, kernel, kernel, borderType=_EDGE)


def defocused(shot: Shot, light: Array, depth: Array | None) -> Array:
    return softened(light, shot["defocus"])


def shallow(shot: Shot, light: Array, depth: Array | None) -> Array:
    """Depth of field: a blend of a few blurs, by each pixel's circle of confusion."""
    off = np.abs(1 / shot.distances(depth) - 1 / shot["focus"])
    # A disc has the deviation of a quarter of its diameter.
    deviations = np.minimum(off * (float(shot.calibration.focal[0]) * shot["aperture"] / 4), 30)
    low, high = float(deviations.min()), float(deviations.max())
    if high - low < 0.05:
        return softened(light, high)
    ranks = (deviations - low) * ((_LAYERS - 1) / (high - low))
    total, weight = np.zeros_like(light), np.zeros_like(ranks)
    for rank, deviation in enumerate(np.linspace(low, high, _LAYERS)):
        share = np.maximum(1 - np.abs(ranks - rank), 0)
        total += softened(light * share[..., None], deviation)
        weight += softened(share, deviation)
    return total / weight[..., None]


def smeared(shot: Shot, light: Array, depth: Array | None) -> Array:
    """The mean over the shutter time, along the path of each pixel as the camera moves."""
    velocity, spin = shot.twist
    if shot.motion is None:
        return _along(light, shot.calibration.focal * spin[1::-1] * (1, -1) * shot["motion_blur"])
    rays = shot.calibration.rays(lattice(shot.calibration, _CELLS))

    def flow(change: Array) -> Array:
        tick = 1e-4
        ahead, behind = shot.calibration.project([rays + change * tick, rays - change * tick])
        return filled((ahead - behind) * (shot["motion_blur"] / (2 * tick)), shot, _CELLS)

    paths = flow(np.cross(spin, rays))
    if velocity.any():
        paths = paths + flow(velocity) / shot.distances(depth)[..., None]
    longest = float(np.abs(paths).max())
    if longest < 0.2:
        return light
    pixels = np.indices(light.shape[:2], np.float32)[::-1].transpose(1, 2, 0)
    # Each pass doubles the number of samples along the path.
    for halving in range(min(max(math.ceil(math.log2(longest)), 1), _MOST_HALVINGS)):
        step = paths / (4 << halving)
        ends = (pixels + step, pixels - step)
        first, second = (cv2.remap(light, e, None, cv2.INTER_LINEAR, None, _EDGE) for e in ends)
        light = (first + second) / 2
    return light


def _along(light: Array, path: Array) -> Array:
    """Blur along one straight `path`, in pixels, for the whole picture."""
    path = path.clip(-max(light.shape), max(light.shape))
    reach = np.ceil(np.abs(path) / 2).astype(int)
    count = 4 * int(reach.max()) + 4
    samples = ((np.arange(count) + 0.5) / count - 0.5)[:, None] * path
    across, down = (
        np.maximum(1 - np.abs(np.arange(-side, side + 1) - samples[:, axis, None]), 0)
        for axis, side in enumerate(reach)
    )
    return cv2.filter2D(light, -1, down.T @ across / count, borderType=_EDGE)
