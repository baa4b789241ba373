"""The camera's picture of a street."""

import dataclasses
import functools
import math

import cv2
import mujoco
import numpy as np

from realgap.arrays import Array
from realgap.parameters import Randomness
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.frames import Frames
from realgap.sensors.camera.renderer import Renderer
from realgap.sensors.camera.tones import encoded, linear
from realgap.sensors.camera.views import Views
from realgap.vision.street.classes import GROUND
from realgap.vision.street.facings import ARBITRARY, facings
from realgap.vision.street.layout import Values
from realgap.vision.street.parts import Parts
from realgap.vision.street.roadside import LAMP
from realgap.vision.street.weather import Weather
from realgap.vision.synthesis.scene import generator
from realgap.vision.textures import random_colour

_STEP = 512  # geoms; a street is drawn with the smallest model of such steps that holds it
_COARSE = 256  # px along the longer side, of the sky and of reflections, which are both soft
_MIRROR = np.array([1.0, 1.0, -1.0])


class Painter:
    """Several threads may use it at once."""

    def __init__(self, seed: int, supersampling: int) -> None:
        self._supersampling = supersampling
        self._numbers, self._textures = facings(seed)
        self._palette = np.array(
            [random_colour(np.random.default_rng((abs(seed), n))) / 255 for n in range(256)]
        )
        self._renderer = functools.lru_cache(maxsize=12)(self._new_renderer)

    def picture(
        self,
        parts: Parts,
        camera: Array,
        calibration: Calibration,
        values: Values,
        luck: Randomness,
    ) -> Frames:
        """One frame from the pose `camera`, (4, 4). Its labels are props, or -1 for the sky."""
        weather, position, rotation = Weather.of(values), camera[:3, 3], camera[:3, :3]
        coarse = calibration.scaled(min(1, _COARSE / max(calibration.width, calibration.height)))
        aims = sight(coarse) @ rotation.T
        aims /= np.linalg.norm(aims, axis=-1, keepdims=True)
        ground = np.isin(parts.classes, GROUND)[parts.owners]
        fields = self._coats(parts, values, weather, luck) | {
            name: getattr(parts, name) for name in ("shapes", "positions", "rotations", "sizes")
        }
        fields["colours"] *= 1 - 0.35 * weather.wet * ground[:, None]
        lights, ambient = weather.lighting(position, rotation[:, 2], _lamps(parts))

        def render(through: Calibration, flip: Array, shown: Array) -> Frames:
            count = _STEP * math.ceil(len(shown) / _STEP)
            sky = weather.sky(aims * flip, generator(luck, "clouds"))
            views = Views(
                camera_position=[position * flip],
                camera_rotation=flip[:, None] * rotation,
                shown=np.pad(shown, (0, count - len(shown))),
                lights=lights,
                ambient=ambient,
                background=cv2.resize(sky, (through.width, through.height)),
                **{name: np.resize(own, (count, *own.shape[1:])) for name, own in fields.items()},
            )
            return self._renderer(count, through).render(views)

        frames = render(calibration, np.ones(3), np.ones_like(ground))
        assert frames.labels is not None
        if weather.wet:
            # What a level mirror shows is what a camera as far below it sees, with the ground gone.
            mirrored = render(coarse, _MIRROR, ~ground).colour[0]
            places = position + aims * position[2] / np.abs(aims[..., 2:]).clip(1e-3)
            share = weather.mirroring(aims, places, generator(luck, "puddles"))
            seen = np.append(ground, False)[frames.labels[0]]
            frames.colour[0, seen] = _shining(frames.colour[0], mirrored, share)[seen]
        return dataclasses.replace(frames, labels=np.append(parts.owners, -1)[frames.labels])

    def _coats(
        self, parts: Parts, values: Values, weather: Weather, luck: Randomness
    ) -> dict[str, Array]:
        """Each part's look, by the fields of `Views`. Some give way to arbitrary ones."""
        colours, names, repeats, gloss, glows = map(np.array, zip(*parts.looks, strict=True))
        textures = np.array([self._numbers.get(name, -1) for name in names])
        rng = generator(luck, "coats")
        coloured, textured = (
            rng.random(len(names)) < values[f"look.surface.{q}"] for q in ("coloured", "textured")
        )
        colours[coloured] = rng.choice(self._palette, coloured.sum())
        colours[textured] = 0.7 + 0.3 * colours[textured]
        textures[textured] = len(self._numbers) + rng.integers(ARBITRARY, size=textured.sum())
        lit = (glows.max(axis=1) > 0) & weather.lamps_on
        coats = {
            "colours": np.where(lit[:, None], glows, colours),
            "textures": textures,
            "repeats": repeats,
            "specular": gloss,
            "shininess": 0.1 + 0.4 * gloss,
            "emission": 1.0 * lit,
        }
        return {name: own[parts.painted] for name, own in coats.items()}

    def _new_renderer(self, geoms: int, calibration: Calibration) -> Renderer:
        blanks = '<geom size="1" contype="0" conaffinity="0"/>' * geoms
        model = mujoco.MjModel.from_xml_string(f"<mujoco><worldbody>{blanks}</worldbody></mujoco>")
        return Renderer(
            model, calibration, textures=self._textures, supersampling=self._supersampling
        )


@functools.lru_cache(maxsize=8)
def sight(calibration: Calibration) -> Array:
    """The calibration's rays, which are slow to find through a lens that distorts."""
    return calibration.rays().astype(np.float32)


def _lamps(parts: Parts) -> Array:
    """Where the street lamps hang, (lamp, 3)."""
    posts = [
        (p, pose) for p, pose in zip(parts.props, parts.poses, strict=True) if p.name == "lamp"
    ]
    return np.reshape([post.position + pose[:3, :3] @ LAMP for post, pose in posts], (-1, 3))


def _shining(picture: Array, mirrored: Array, share: Array) -> Array:
    """Both `mirrored` and its `share` may be smaller than the picture."""
    # A rough surface draws a reflection out towards the viewer, far more than sideways.
    rows = len(mirrored)
    light = cv2.GaussianBlur(linear(mirrored), (0, 0), sigmaX=rows / 200, sigmaY=rows / 45)
    light, share = (cv2.resize(a.astype(np.float32), picture.shape[1::-1]) for a in (light, share))
    return encoded(cv2.blendLinear(light, linear(picture), share, 1 - share))
