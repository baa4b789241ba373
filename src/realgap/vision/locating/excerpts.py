"""Training pictures that are cut from photos, turned, resized and spoiled in many ways."""

from collections.abc import Sequence
from functools import lru_cache, partial

import cv2
import numpy as np
from numpy.random import Generator

from realgap.arrays import Array
from realgap.parameters import Randomness
from realgap.sensors.camera.photos import read_photo
from realgap.vision.locating.canvas import Canvas
from realgap.vision.locating.collages import Collages, any_radius, photographed
from realgap.vision.locating.cutouts import parts_in
from realgap.vision.locating.lessons import SIDE, UNKNOWN, Answers, Instance, answers_for
from realgap.vision.locating.locator import Locator
from realgap.vision.locating.runner.optics import facing, halved
from realgap.vision.locating.runner.voting import RADII
from realgap.vision.locating.studies import Study

_AT_POSE, _AT_MISTAKE = 0.55, 0.7  # chances of looking there, of what the earlier choices leave


class Excerpts:
    """`count` pictures, one photo's after another's, so that few photos are held at a time."""

    def __init__(
        self, locator: Locator, studies: Sequence[Study], collages: Collages, count: int
    ) -> None:
        self._locator, self._studies, self._collages, self._count = (
            locator,
            studies,
            collages,
            count,
        )
        read = partial(read_photo, calibration=locator.calibration)
        self._copies = lru_cache(4)(lambda photo: halved(read(photo)))
        poses = [pose for study in studies for pose in study.poses]
        turns = np.array([facing(pose.centre).T @ pose.rotation for pose in poses])
        away = np.array([np.linalg.norm(pose.centre) / locator.mesh.radius for pose in poses])
        parts = iter(parts_in(locator.mesh, locator.atlas.anchors, turns, away) if poses else ())
        self._parts = [[next(parts) for _ in study.poses] for study in studies]

    def __getitem__(self, numbers: range) -> tuple[Array, list[Answers]]:
        luck = Randomness.seeded(self._collages.seed, 1, "excerpts").fold(np.array(numbers))
        pictures, answers = [], []
        for number, (values, key, rng) in zip(numbers, self._collages.draws(luck), strict=True):
            canvas, instances = self._cut(number * len(self._studies) // self._count, rng)
            for instance in instances:
                if instance.visible and rng.random() < 0.5:
                    self._collages.hide(canvas, instance, values, rng)
            pictures.append(photographed(canvas.picture, values, key, rng))
            answers.append(answers_for(instances, _known(canvas.parts, instances)))
        return np.array(pictures), answers

    def _cut(self, index: int, rng: Generator) -> tuple[Canvas, list[Instance]]:
        study, locator = self._studies[index], self._locator
        centre, chosen = self._aim(study, rng)
        radius = any_radius(rng)
        focal, roll = radius * np.linalg.norm(centre) / locator.mesh.radius, rng.normal(0, 0.25)
        turn, middle = facing(centre, roll), rng.uniform(0.25 * SIDE, 0.75 * SIDE, 2)
        optics = locator.runner.optics
        canvas = Canvas(optics.view(self._copies(study.photo), turn, focal, middle, SIDE))
        instances = []
        if chosen is not None:
            canvas.label(self._parts[index][chosen], middle, radius, -roll)
            instances.append(Instance(middle, radius))
        others = [pose.centre for number, pose in enumerate(study.poses) if number != chosen]
        for x, y, z in (other @ turn for other in (*others, *study.doubtful)):
            if z > 0.01 * np.hypot(x, y):
                place = middle + focal * np.array([x, y]) / z
                instances.append(Instance(place, 1.3 * focal * locator.mesh.radius / z, 0.0))
        return canvas, instances

    def _aim(self, study: Study, rng: Generator) -> tuple[Array, int | None]:
        """A centre to look at, and which of the study's poses it is, if any."""
        if study.poses and rng.random() < _AT_POSE:
            chosen = int(rng.integers(len(study.poses)))
            return study.poses[chosen].centre, chosen
        if study.mistaken and rng.random() < _AT_MISTAKE:
            return study.mistaken[int(rng.integers(len(study.mistaken)))], None
        lens, runner = self._locator.calibration, self._locator.runner
        ray = lens.rays(rng.uniform(0.1, 0.9, 2) * (lens.width, lens.height))
        reach = runner.optics.focal * self._locator.mesh.radius / np.mean(RADII)
        return ray / np.linalg.norm(ray) * reach * rng.choice(runner.scales), None


def _known(parts: Array, instances: Sequence[Instance]) -> Array:
    """The parts, with nothing said about the surroundings of what teaches nothing."""
    doubted = np.zeros_like(parts)
    for pixel, radius, visible in instances:
        if not visible:
            cv2.circle(
                doubted, pixel.clip(-1e6, 1e6).astype(int).tolist(), int(min(radius, 1e6)), 1, -1
            )
    return np.where(doubted & (parts == 0), UNKNOWN, parts).astype(np.uint8)
