"""Photos, with where the object is in them: as labelled, as clicked, or as the locator believes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from realgap.arrays import Array
from realgap.sensors.camera.photos import read_photo
from realgap.vision.labels import Label
from realgap.vision.locating.accuracy import LEAST_VISIBLE
from realgap.vision.locating.locator import Locator
from realgap.vision.locating.marks import Mark
from realgap.vision.locating.runner.optics import halved
from realgap.vision.locating.runner.searching import FOUND, Find
from realgap.vision.locating.runner.voting import RADIUS

_CLEAR = 0.15  # of confidence, by which a belief must lead the next one
_AGREED = 0.15  # radii, within which the locator must place the object in a changed photo too
_TWIN = 0.97  # a second find of this confidence may be a second object


@dataclass(frozen=True, eq=False)
class Study:
    photo: Path
    poses: Sequence[Find]  # to learn
    doubtful: Sequence[Array] = ()  # centres, about which nothing is learned
    mistaken: Sequence[Array] = ()  # centres of what the locator took for the object


def labelled(locator: Locator, photo: Path, labels: Sequence[Label]) -> Study:
    poses = [
        Find(one.visible, one.position + one.rotation @ locator.mesh.centre, one.rotation)
        for one in labels
    ]
    clear = [pose for pose in poses if pose.confidence >= LEAST_VISIBLE]
    hidden = [pose.centre for pose in poses if pose.confidence < LEAST_VISIBLE]
    return Study(photo, clear, hidden, _centres(_finds(locator, photo)[1]))


def marked(locator: Locator, photo: Path, marks: Sequence[Mark]) -> Study:
    """A click gives only a direction. The distance and the rotation are those that match best."""
    picture, finds = _finds(locator, photo)
    copies, mesh, poses = halved(picture), locator.mesh, []
    for pixel in (mark.pixel for mark in marks if mark.pixel):
        ray = locator.calibration.rays(pixel)
        ray /= np.linalg.norm(ray)
        reach = locator.runner.optics.focal * mesh.radius / RADIUS
        tried = [locator.runner.look(copies, ray * reach * s, False) for s in locator.runner.scales]

        def merit(find: Find, ray: Array = ray) -> float:
            aside = np.linalg.norm(np.cross(find.centre - find.rotation @ mesh.centre, ray))
            return float(find.confidence - aside / mesh.radius)

        best = locator.runner.look(copies, max([*finds, *tried], key=merit).centre)
        away = best.rotation @ mesh.centre
        poses.append(best._replace(centre=ray * (ray @ (best.centre - away)) + away))
    return Study(photo, poses, (), _centres(finds))


def believed(locator: Locator, photo: Path) -> Study:
    """The locator's own answer, where that is clear and holds when the photo's tones change."""
    picture, finds = _finds(locator, photo)
    best, *rest = finds or [Find(0.0, None)]
    rivals = [find.confidence for find in rest if find.confidence < _TWIN]
    if best.confidence >= max(FOUND, max(rivals, default=0) + _CLEAR):
        paler = np.rint(255 * (picture / 255) ** 0.7).astype(np.uint8)
        again = locator.runner.look(halved(paler), best.centre)
        aside = np.cross(again.centre, best.centre / np.linalg.norm(best.centre))
        if np.linalg.norm(aside) < _AGREED * locator.mesh.radius:
            twins = [find.centre for find in rest if find.confidence >= _TWIN]
            return Study(photo, [best], twins, _centres(rest))
    return Study(photo, [], (), _centres(finds))


def _finds(locator: Locator, photo: Path) -> tuple[Array, list[Find]]:
    picture = read_photo(photo, locator.calibration)
    return picture, locator.runner.finds(picture)


def _centres(finds: Sequence[Find]) -> list[Array]:
    return [find.centre for find in finds]
