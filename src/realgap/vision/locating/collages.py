"""Training pictures: cut-outs among other things on textures, as a faulty camera sees them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from realgap.arrays import Array
from realgap.parameters import Randomness, Spread
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.faults.developing import develop
from realgap.sensors.camera.frames import Frames
from realgap.vision.locating.canvas import Canvas, turned
from realgap.vision.locating.cutouts import Cutouts, cut_out
from realgap.vision.locating.decoys import heap, patchwork
from realgap.vision.locating.lessons import SIDE, Answers, Instance, answers_for
from realgap.vision.locating.runner.matching import VIEW_RADIUS, VIEW_SIDE
from realgap.vision.locating.runner.optics import OUTSIDE
from realgap.vision.locating.runner.voting import RADII, RADIUS
from realgap.vision.looks.kinds import drawn
from realgap.vision.looks.surfaces import PLAIN
from realgap.vision.meshes.mesh import Mesh
from realgap.vision.textures import random_colour, random_texture

_TEXTURES = 600
_DARKEST = 0.01  # of brightnesses, whose negative powers are taken too
_COUNTS = (0, 2, 3, 3, 4, 4, 4, 5, 5, 5)  # of objects in a picture
_MOVING = ("turn", "shift", "rolling_shutter", "distortion")  # faults that only move the view
_LENS = Calibration.ideal(SIDE, SIDE, 600)  # turns a speed of panning into pixels of blur

_Values = Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Collages:
    """An endless supply. Each picture depends on the seed and its number alone."""

    cutouts: Cutouts
    textures: list[Array]
    heaps: list[Array]  # textures under many small things
    spread: Spread
    seed: int

    @classmethod
    def of(
        cls, mesh: Mesh, spread: Spread, pictures: int, seed: int, anchors: Array | None = None
    ) -> "Collages":
        """With renders and textures enough for so many pictures."""
        rng = np.random.default_rng([seed, 2])
        cut = cut_out(mesh, spread, 8 + pictures // 2, seed, anchors)
        patchworks = [patchwork(cut.objects, cut.others, rng) for _ in cut.others]
        cut = replace(cut, others=np.concatenate([cut.others, patchworks]))
        textures = [random_texture(rng, 256) for _ in range(min(_TEXTURES, 8 + pictures // 8))]
        heaps = [heap(texture, cut.others, rng) for texture in textures[::2]]
        return cls(cut, textures, heaps, spread, seed)

    def __getitem__(self, numbers: range) -> tuple[Array, list[Answers]]:
        """Pictures (n, SIDE, SIDE, 3) and their answers."""
        luck = Randomness.seeded(self.seed, 1, "collages").fold(np.array(numbers))
        pictures, answers = [], []
        for values, key, rng in self.draws(luck):
            canvas, instances = self._pasted(values, rng)
            pictures.append(photographed(canvas.picture, values, key, rng))
            answers.append(answers_for(instances, canvas.parts))
        return np.array(pictures), answers

    def portraits(self, numbers: range) -> Array:
        """Those cut-outs of the object as they are, each alone on a background."""
        luck = Randomness.seeded(self.seed, 1, "portraits").fold(np.array(numbers))
        pictures = []
        for number, (values, _, rng) in zip(numbers, self.draws(luck), strict=True):
            canvas = Canvas(self._surface(values, rng, (VIEW_SIDE,) * 2, cluttered=1.0))
            middle = np.full(2, (VIEW_SIDE - 1) / 2)
            canvas.paste(self.cutouts.objects[number], middle, VIEW_RADIUS, 0.0)
            pictures.append(canvas.picture)
        return np.array(pictures)

    def draws(self, luck: Randomness) -> Iterator[tuple[_Values, Randomness, Generator]]:
        """For each key: its looks, the key, and a generator for all else."""
        values = drawn(self.spread, luck)
        for row, key in enumerate(luck.keys):
            own = {name: float(column[row]) for name, column in values.items()}
            yield own, luck[row : row + 1], np.random.default_rng(key)

    def _pasted(self, values: _Values, rng: Generator) -> tuple[Canvas, list[Instance]]:
        surface = partial(self._surface, values, rng)
        canvas = Canvas(surface((SIDE, SIDE)))
        for _ in range(rng.integers(5)):
            corners = rng.uniform(0, SIDE, 2) + _sheet(rng) * rng.uniform(15, 90)
            canvas.cover(corners, surface)
        for _ in range(round(0.7 * values["clutter.distractors.count"])):
            radius = RADIUS * values["clutter.distractors.size"] * np.exp(rng.normal(0, 0.35))
            self.clutter(canvas, rng.uniform(0, SIDE, 2), min(radius, 80), rng)
        instances: list[Instance] = []
        areas: list[float] = []
        for pixel, radius in _places(rng):
            which, roll = rng.integers(len(self.cutouts.objects)), values["view.camera.roll"]
            roll *= rng.normal(0, 0.7)
            shadow = _shadow(rng) if values["light.lamps.slant"] else None
            gain = max(values["look.object.brightness"], _DARKEST) ** rng.normal()
            cutout, own = self.cutouts.objects[which], (len(areas), self.cutouts.parts[which])
            areas.append(canvas.paste(cutout, pixel, radius, roll, own, gain, shadow))
            instances.append(Instance(pixel, radius))
        for instance in instances:
            self.hide(canvas, instance, values, rng)
        if rng.random() < 0.1:  # the rim of a photo, beyond which a view is grey
            edge = np.array([[1, -4], [4, -4], [4, 4], [1, 4]]) * rng.uniform(60, 110)
            canvas.cover(
                SIDE / 2 + edge @ turned(rng.integers(4) * np.pi / 2), partial(_flat, OUTSIDE)
            )
        shown = np.bincount(canvas.owner.ravel() + 1, minlength=len(areas) + 1)[1:]
        shares = shown / np.maximum(areas, 1)
        return canvas, [one._replace(visible=v) for one, v in zip(instances, shares, strict=True)]

    def hide(self, canvas: Canvas, instance: Instance, values: _Values, rng: Generator) -> None:
        """Put the drawn number of occluders in front of an object."""
        for _ in range(round(values["clutter.occluders.count"])):
            radius = instance.radius * np.exp(rng.normal(-0.15, 0.3))
            apart = 0.7 * (radius + instance.radius * (1 - 2 * values["clutter.occluders.overlap"]))
            way = turned(rng.uniform(0, 2 * np.pi))[0]
            self.clutter(canvas, instance.pixel + apart * way, radius, rng)

    def clutter(self, canvas: Canvas, pixel: Array, radius: float, rng: Generator) -> None:
        cutout = self.cutouts.others[rng.integers(len(self.cutouts.others))]
        radii, gain = radius * np.exp(rng.normal(0, 0.15, 2)), np.exp(rng.normal(-0.1, 0.25))
        canvas.paste(cutout, pixel, radii, rng.normal(0, 0.6), gain=gain)

    def _surface(
        self, values: _Values, rng: Generator, size: tuple[int, int], cluttered: float = 0.55
    ) -> Array:
        coloured = rng.random() < values["look.surface.coloured"]
        if rng.random() >= values["look.surface.textured"]:
            palette = self.cutouts.palette
            colour = (
                palette[rng.integers(len(palette))] if rng.random() < 0.2 else random_colour(rng)
            )
            return _flat(colour if coloured else 255 * PLAIN, size)
        stretch = values["look.surface.repeats"] * np.exp(rng.normal(0.15, 0.3, 2))
        matrix = np.column_stack(
            [turned(rng.uniform(0, 2 * np.pi)) / stretch, rng.uniform(0, 256, 2)]
        )
        heaped = values["clutter.distractors.count"] >= 1 and rng.random() < cluttered
        among = self.heaps if heaped else self.textures
        texture = among[rng.integers(len(among))]
        surface = cv2.warpAffine(texture, matrix, size, borderMode=cv2.BORDER_REFLECT)
        if not coloured:
            return surface
        # Most of a real scene is duller and darker than a random texture.
        grey = cv2.cvtColor(cv2.cvtColor(surface, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        greyed, gain = rng.uniform(0, 0.8) ** 2, rng.triangular(0.3, 1, 1.3)
        contrast = max(1.0, rng.uniform(0, 2.2))
        lowered = (1 - contrast) * cv2.mean(grey)[0] * gain
        gain *= contrast
        return cv2.addWeighted(surface, gain * (1 - greyed), grey, gain * greyed, lowered)


def _flat(colour: Array | float, size: tuple[int, int]) -> Array:
    return cv2.repeat(np.full((1, 1, 3), colour).astype(np.uint8), size[1], size[0])


def photographed(picture: Array, values: _Values, luck: Randomness, rng: Generator) -> Array:
    """With the drawn camera faults. At times it is enlarged, as the view of a far object is."""
    faults = {
        name: value
        for name, value in values.items()
        if name.startswith("camera.") and not name.split(".")[-1].startswith(_MOVING)
    }
    side = int(SIDE / rng.uniform(1, 2)) if rng.random() < 0.12 else SIDE
    small = cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)[None]
    depth = np.full(small.shape[:3], values["view.camera.distance"], np.float32)
    taken = develop(Frames(small, depth), _LENS.resized(side, side), faults, luck).colour[0]
    return cv2.resize(taken, (SIDE, SIDE), interpolation=cv2.INTER_LINEAR)


def any_radius(rng: Generator) -> float:
    """px, of an object in a training picture."""
    return float(RADII[0] * (RADII[1] / RADII[0]) ** rng.random())


def _places(rng: Generator) -> list[tuple[Array, float]]:
    """Centres and radii of objects that hardly overlap."""
    wanted = rng.choice(_COUNTS)
    places: list[tuple[Array, float]] = []
    for _ in range(8 * wanted):
        pixel, radius = (
            rng.uniform(20, SIDE - 20, 2),
            any_radius(rng),
        )
        free = all(math.dist(pixel, other) > 0.9 * (radius + size) for other, size in places)
        if free and len(places) < wanted:
            places.append((pixel, radius))
    return places


def _sheet(rng: Generator) -> Array:
    """The corners of a rectangle in perspective."""
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) + rng.normal(0, 0.2, (4, 2))
    return corners * (1, rng.uniform(0.15, 1)) @ turned(rng.uniform(0, np.pi))


def _shadow(rng: Generator) -> tuple[float, Array]:
    return rng.uniform(0, 0.6), rng.normal((0, 0.12), 0.12)
