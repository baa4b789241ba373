"""From drawn values to lamps, the sun and ambient light, in a world with z up."""

import numpy as np
from numpy.typing import ArrayLike

from realgap.arrays import Array, Named
from realgap.parameters import Randomness
from realgap.sensors.camera.views import Lights
from realgap.vision.looks.kinds import MOST_LAMPS

_WAVELENGTHS = np.array([0.61, 0.55, 0.465])  # µm, of red, green and blue
_RADIATION = 14388.0  # µm K, Planck's second constant
_WHITE = 6500.0  # K
_GAMMA = 2.2  # the renderer multiplies displayed values, not linear ones
_TILT = np.radians(23.44)  # of the Earth's axis
_AIR = 0.009 * _WAVELENGTHS**-4 + 0.05  # optical depth overhead: Rayleigh's, and some haze


def lighting(values: Named, luck: Randomness) -> tuple[Lights, Array]:
    """Each view's lights, and its ambient colour (view, 3). The sun and one lamp cast shadows."""
    lamps = [luck.fold(f"lamp {number}") for number in range(MOST_LAMPS)]
    slant = np.arccos(
        np.stack(
            [lamp.uniform("slant", np.cos(values["light.lamps.slant"]), 1) for lamp in lamps], 1
        )
    )
    turn = np.stack([lamp.uniform("turn", 0, 2 * np.pi) for lamp in lamps], 1)
    up = np.stack([np.sin(slant) * np.cos(turn), np.sin(slant) * np.sin(turn), np.cos(slant)], -1)
    shares = np.stack([lamp.uniform("share", 0.2, 1) for lamp in lamps], 1)
    shares *= np.arange(MOST_LAMPS) < np.rint(values["light.lamps.count"])[:, None]
    shares *= (values["light.lamps.brightness"] / shares.sum(axis=1).clip(1e-9))[:, None]
    glow = glowing(values["light.lamps.temperature"])
    sun = sun_direction(*(values[f"light.sun.{q}"] for q in ("hour", "day", "latitude", "north")))
    rays = sun_colour(sun) * values["light.sun.brightness"][:, None]
    lights = Lights(
        direction=-np.concatenate([sun[:, None], up], axis=1),
        colour=np.concatenate([rays[:, None], shares[..., None] * glow[:, None]], axis=1),
        shadows=np.arange(1 + MOST_LAMPS) < 2,
    )
    return lights, values["light.ambient.brightness"][:, None] * np.sqrt(glow)


def glowing(kelvin: ArrayLike) -> Array:
    """(..., 3): the colour of a black body, with a mean of 1, to a camera balanced for daylight."""
    exponent = _RADIATION / _WAVELENGTHS
    ratio = np.expm1(exponent / _WHITE) / np.expm1(exponent / np.asarray(kelvin)[..., None])
    shown = ratio ** (1 / _GAMMA)
    return shown / shown.mean(axis=-1, keepdims=True)


def sun_direction(hour: Array, day: Array, latitude: Array, north: Array | float = 0.0) -> Array:
    """(..., 3), towards the sun at a solar time and a day of the year.

    North lies `north` radians anticlockwise from y, so at 0, x points east.
    """
    declination = -_TILT * np.cos(2 * np.pi * (day + 10) / 365.25)
    angle = (hour - 12) * np.pi / 12
    axial, radial = np.sin(declination), np.cos(declination)
    eastward = -radial * np.sin(angle)
    northward = axial * np.cos(latitude) - radial * np.cos(angle) * np.sin(latitude)
    upward = axial * np.sin(latitude) + radial * np.cos(angle) * np.cos(latitude)
    level = (eastward + 1j * northward) * np.exp(1j * north)
    return np.stack([level.real, level.imag, upward], -1)


def sun_colour(towards: Array) -> Array:
    """(..., 3): white overhead, dimmer and redder through more air, and black once it has set."""
    height = towards[..., 2:]
    air = 1 / np.hypot(height, 1 / 38)  # times that overhead; 38 at the horizon
    return np.exp(-_AIR * (air - 1) / _GAMMA) * (height > 0)
