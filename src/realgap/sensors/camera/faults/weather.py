"""Fog and rain, between the scene and the lens."""

import math

import cv2
import numpy as np

from realgap.arrays import Array
from realgap.sensors.camera.faults.blur import softened
from realgap.sensors.camera.faults.shot import Shot
from realgap.sensors.camera.tones import LUMA

_NEAREST, _FARTHEST = 0.3, 4.0  # m, the raindrops that show as streaks
_MOST_STREAKS = 20_000


def hazy(shot: Shot, light: Array, depth: Array | None) -> Array:
    """Koschmieder's law: with distance, the light of the air replaces that of the scene."""
    extinction = shot["fog"] + 3.1e-4 * shot["rain"] ** 0.67  # 1/m
    fx, fy, cx, cy = map(float, (*shot.calibration.focal, *shot.calibration.centre))
    rows = np.arange(light.shape[0], dtype=np.float32)[:, None]
    columns = np.arange(light.shape[1], dtype=np.float32)
    slant = np.sqrt(1 + ((columns - cx) / fx) ** 2 + ((rows - cy) / fy) ** 2)
    clear = np.exp(-np.minimum(extinction * shot.distances(depth) * slant, 30))
    return cv2.blendLinear(light, np.full_like(light, _airlight(light)), clear, 1 - clear)


def streaked(shot: Shot, light: Array, depth: Array | None) -> Array:
    """Drops near the camera, each falling through the picture while the shutter is open."""
    random, (height, width) = shot.random("rain"), light.shape[:2]
    focal = float(shot.calibration.focal.mean())
    count = min(round(40 * shot["rain"] ** 0.8 * width * height / focal**2), _MOST_STREAKS)
    places = random.uniform(0, 1, (count, 2)) * (width, height)
    distances = random.uniform(_NEAREST, _FARTHEST, count)
    behind = shot.distances(depth)[places[:, 1].astype(int), places[:, 0].astype(int)]
    wind = shot.random("wind", lasting=True).uniform(-0.3, 0.3)
    fall = 6.0 * max(shot["motion_blur"], 0.015) * np.array([math.sin(wind), math.cos(wind)])
    half = focal * fall / (2 * distances[:, None])
    lines = (np.stack([places - half, places + half], 1) * 16).astype(np.int32)
    cover = np.zeros((height, width), np.uint8)
    # A drop of 2 mm that is narrower than a pixel covers only a part of it.
    widths = focal * 0.002 / distances
    for low, high in (0, 0.3), (0.3, 0.6), (0.6, 1.5), (1.5, math.inf):
        chosen = (widths >= low) & (widths < high) & (distances < behind)
        if chosen.any():
            wide = float(np.median(widths[chosen]))
            level, thickness = 110 * min(wide, 1) ** 0.5, max(round(wide), 1)
            cv2.polylines(cover, list(lines[chosen]), False, level, thickness, cv2.LINE_AA, 4)
    share = softened(cover.astype(np.float32) / 255, 0.5)
    return cv2.blendLinear(np.full_like(light, _airlight(light)), light, share, 1 - share)


def _airlight(light: Array) -> float:
    """About as bright as the scene's bright parts, so that fog at night is dark."""
    return min(3 * float(LUMA @ cv2.mean(light)[:3]), 0.75)
