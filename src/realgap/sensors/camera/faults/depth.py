"""The faults of a depth camera."""

import cv2
import numpy as np

from realgap.arrays import Array
from realgap.sensors.camera.faults.sensor import normals
from realgap.sensors.camera.faults.shot import Shot


def measured_depth(shot: Shot, depth: Array, colour: Array) -> Array:
    """Depth with holes, which read 0, and noise that grows with its square, as in stereo."""
    if shot["depth_holes"] and (seen := depth > 0).any():
        weakness = _weakness(shot, depth, colour)
        kept = weakness < np.quantile(weakness[seen], 1 - shot["depth_holes"])
        depth = np.where(kept, depth, np.float32(0))
    if shot["depth_noise"]:
        error = shot["depth_noise"] * depth**2 * normals(shot.random("depth"), depth.shape)
        depth = np.maximum(depth + error, 0)
    return depth


def _weakness(shot: Shot, depth: Array, colour: Array) -> Array:
    """Pixels go first at edges and grazing angles, then where it is dark, glossy or far."""
    distances, square = shot.distances(depth), np.ones((3, 3), np.uint8)
    steps = cv2.morphologyEx(np.log(distances), cv2.MORPH_GRADIENT, square)
    tangent = steps * (float(shot.calibration.focal[0]) / 2)
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY).astype(np.float32)
    weakness = 4 * tangent / (tangent + 10) + np.exp(-grey / 25) + (grey > 250)
    weakness += 0.3 * np.log(distances)
    random, (height, width) = shot.random("holes"), depth.shape
    for size, weight in (16, 0.35), (4, 0.25), (1, 0.1):
        patches = normals(random, (height // size + 2, width // size + 2))
        weakness += weight * cv2.resize(patches, (width, height), interpolation=cv2.INTER_CUBIC)
    return weakness
