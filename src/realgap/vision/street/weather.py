"""The street's sky and light, and the shine of a wet road."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from realgap.arrays import Array
from realgap.sensors.camera.views import MOST_LIGHTS, Lights
from realgap.vision.looks.lighting import sun_colour, sun_direction
from realgap.vision.street.facings import joining

FOG, RAIN = "camera.main.fog", "camera.main.rain"

_DOWN = (0.0, 0.0, -1.0)
_FAR = (math.nan,) * 3
_ZENITH, _HORIZON = np.array([0.3, 0.52, 0.88]), np.array([0.76, 0.85, 0.95])
_NIGHT, _SUNSET = np.array([0.13, 0.15, 0.24]), np.array([0.95, 0.55, 0.3])
_LAMPS_ON = 0.06  # the sine of the sun's height


@dataclass(frozen=True, eq=False)
class Weather:
    sun: Array  # (3,), towards it
    cloud: float  # from 0 to 1
    wet: float
    fog: float  # 1/m
    rain: float  # mm/h

    @classmethod
    def of(cls, values: Mapping[str, float]) -> "Weather":
        """Rain wets the road, and both rain and fog hide the sun."""
        place = (np.array(values[f"light.sun.{q}"]) for q in ("hour", "day", "latitude", "north"))
        fog, rain = values[FOG], values[RAIN]
        cloud = max(values["weather.sky.cloud"], 1 - math.exp(-rain - 100 * fog))
        wet = max(values["weather.road.wet"], 1 - math.exp(-rain / 3))
        return cls(sun_direction(*place), cloud, wet, fog, rain)

    @property
    def lamps_on(self) -> bool:
        return bool(self.sun[2] < _LAMPS_ON)

    @property
    def daylight(self) -> Array:
        """The tint of all that the sky lights: white by day, and dim blue once twilight ends."""
        return _NIGHT + (1 - _NIGHT) * np.interp(self.sun[2], (-0.15, 0, 0.25), (0, 0.35, 1))

    @property
    def sunlight(self) -> Array:
        return sun_colour(self.sun) * (1 - self.cloud**3)

    def lighting(self, camera: Array, ahead: Array, lamps: Array) -> tuple[Lights, Array]:
        """The lights and the ambient colour. At dusk the headlamps and the nearest `lamps` shine.

        A light from overhead stands for the sky's, and gives the shade under vehicles and trees.
        """
        sky, even = self.daylight * (1 + 0.45 * self.cloud**3), (1.0, 0.0, 0.0)
        lights = [  # the fields of `Lights`, in order
            (-self.sun, 0.55 * self.sunlight, True, _FAR, math.pi, 0, even),
            (_DOWN, 0.2 * sky, True, _FAR, math.pi, 0, even),
            ((0.5, 0.86, 0.0), 0.1 * sky, False, _FAR, math.pi, 0, even),
        ]
        if self.lamps_on:
            beam, bumper = ahead - (0, 0, 0.1), (camera[0] + 1, camera[1], 0.8)
            lights.append((beam, np.array([0.9, 0.87, 0.8]), False, bumper, 1, 10, (1, 0.06, 0)))
            nearest = np.argsort(np.linalg.norm(lamps - camera - 15 * ahead, axis=1))
            lights += [
                (_DOWN, np.array([0.9, 0.74, 0.48]), False, tuple(lamp), 1.5, 1, (1, 0, 0.015))
                for lamp in lamps[nearest[: MOST_LIGHTS - len(lights)]]
            ]
        names = "direction", "colour", "shadows", "position", "cone", "focus", "fading"
        fields = dict(zip(names, map(np.array, zip(*lights, strict=True)), strict=True))
        return Lights(**fields), sky * (0.49, 0.51, 0.55)

    def sky(self, aims: Array, rng: Generator) -> Array:
        """What unit `aims`, (row, column, 3), see of it, as bytes."""
        up = np.abs(aims[..., 2:])
        low = (1 - up) ** 4
        clear = (_ZENITH + low * (_HORIZON - _ZENITH)) * self.daylight
        nearness = np.maximum(aims @ self.sun, 0)[..., None]
        evening = np.interp(self.sun[2], (-0.18, 0, 0.3), (0, 1, 0)) * (1 - 0.8 * self.cloud)
        clear += evening * low * (0.35 + 0.65 * nearness**2) * (_SUNSET - clear)
        density = _sampled(joining(rng, 512, 16, 0.55), 128 + 40 * aims[..., :2] / (up + 0.25))
        cover = (5 * (density - 0.9 + self.cloud)).clip(0, 1)
        clouds = (1.1 - 0.4 * density * self.cloud - 0.15 * self.cloud) * self.daylight
        colour = clear + cover * (clouds - clear)
        colour += self.sunlight * (0.25 * nearness**30 + nearness**1500)
        return (255 * colour.clip(0, 1)).astype(np.uint8)

    def mirroring(self, aims: Array, places: Array, rng: Generator) -> Array:
        """The share of light that the wet ground at `places` reflects along unit `aims`.

        It is Schlick's law for water, in full over puddles. Both are (row, column, 3).
        """
        puddles = _sampled(joining(rng, 256, 8, 0.5), 7 * places[..., :2])
        film = self.wet * (0.55 + (6 * (puddles - 0.5)).clip(0, 0.45))
        return film * (0.02 + 0.98 * (1 - np.abs(aims[..., 2:])) ** 5)


def _sampled(field: Array, places: Array) -> Array:
    """An endlessly repeated `field` at `places`, (row, column, 2) in its pixels."""
    within = (places % len(field)).astype(np.float32)
    return cv2.remap(field, within, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)[..., None]
