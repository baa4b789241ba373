"""From light to a file: gains, noise, and the camera's own processing."""

import functools
import math

import cv2
import numpy as np
from scipy.special import ndtri

from realgap.arrays import Array
from realgap.sensors.camera.faults.blur import softened
from realgap.sensors.camera.faults.shot import Shot
from realgap.sensors.camera.tones import LUMA

GAINS = ("vignetting", "flicker", "exposure", "white_balance[red]", "white_balance[blue]")

_MIDDLE = 0.46  # the sRGB level of mid grey, which contrast leaves alone


def exposed(shot: Shot, light: Array, depth: Array | None) -> Array:
    """Vignetting, flicker, exposure and white balance, as a gain for each row and each column."""
    height, width = light.shape[:2]
    rows = np.arange(height)
    cx, cy = shot.calibration.centre
    down, across = (rows - cy) ** 2, (np.arange(width) - cx) ** 2
    falling = math.log(1 - shot["vignetting"]) / max(down.max() + across.max(), 1)
    balance = np.array([shot["white_balance[red]"], 0, shot["white_balance[blue]"]])
    by_column = np.exp(falling * across)[:, None] * 2 ** (shot["exposure"] + balance)
    by_row = np.exp(falling * down)
    if shot["flicker"]:
        rate = shot["flicker_rate"]
        phase = shot.random("flicker", lasting=shot.time is not None).uniform()
        cycles = phase + rate * ((shot.time or 0.0) + shot.lag(rows))
        # A shutter that is open for whole cycles sees no flicker.
        by_row *= 1 + shot["flicker"] * np.sinc(rate * shot["motion_blur"]) * np.cos(
            math.tau * cycles
        )
    flat = light.reshape(height, -1)
    flat *= by_column.astype(np.float32).ravel()
    flat *= by_row.astype(np.float32)[:, None]
    return flat.reshape(light.shape)


def noisy(shot: Shot, light: Array, depth: Array | None) -> Array:
    """Noise of the variance shot_noise² × light + read_noise²."""
    variance = np.abs(light) * shot["shot_noise"] ** 2
    variance += shot["read_noise"] ** 2
    noise = np.sqrt(variance, out=variance)
    noise *= normals(shot.random("noise"), light.shape)
    light += noise
    return light


def normals(random: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Standard normal float32, looked up from 16 random bits each, which is faster than drawing."""
    count = math.prod(shape)
    bits = random.bit_generator.random_raw(-(-count // 4)).view(np.uint16)
    return _quantiles().take(bits[:count], mode="wrap").reshape(shape)


@functools.cache
def _quantiles() -> Array:
    return ndtri((np.arange(1 << 16) + 0.5) / (1 << 16)).astype(np.float32)


def processed(shot: Shot, colour: Array) -> Array:
    """Contrast, saturation, sharpening and JPEG, on sRGB bytes."""
    if (power := shot["contrast"]) != 1:
        levels = np.arange(256) / 255
        bright, dark = (levels / _MIDDLE) ** power, ((1 - levels) / (1 - _MIDDLE)) ** power
        curve = _MIDDLE * bright / (_MIDDLE * bright + (1 - _MIDDLE) * dark)
        colour = cv2.LUT(colour, np.rint(255 * curve).astype(np.uint8))
    if (kept := shot["saturation"]) != 1:
        colour = cv2.transform(colour, kept * np.eye(3) + (1 - kept) * LUMA)
    if amount := shot["sharpening"]:
        colour = cv2.addWeighted(colour, 1 + amount, softened(colour, 1.0), -amount, 0)
    if shot["compression"]:
        quality = cv2.IMWRITE_JPEG_QUALITY, round(100 * (1 - shot["compression"]))
        _, packed = cv2.imencode(".jpg", cv2.cvtColor(colour, cv2.COLOR_RGB2BGR), quality)
        colour = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB))
    return colour
