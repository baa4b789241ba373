"""The pictures that a locator is tested on: rendered scenes, or labelled photos."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.parallel.pieces import sent_once
from realgap.parameters import Randomness
from realgap.progress import progress
from realgap.sensors.camera.frames import Frames
from realgap.sensors.camera.photos import evenly, read_photo
from realgap.vision.labels import object_number, read_labels
from realgap.vision.locating.accuracy import LEAST_VISIBLE
from realgap.vision.locating.locator import Locator
from realgap.vision.looks.kinds import KINDS, drawn
from realgap.vision.synthesis.exposing import photographed
from realgap.vision.synthesis.table_top import TableTop

_TRIES = 4  # renders for each one that is wanted, at most


@sent_once
@dataclass(frozen=True, eq=False)
class Subject:
    frames: Frames  # of one picture, with depth
    positions: Array  # (instance, 3), m: where the object's origin truly is


def rendered(locator: Locator, count: int, seed: int) -> list[Subject]:
    """On a cluttered table, at the distances that it was trained for, with no camera faults."""
    kinds = [kind for kind in KINDS if kind != "faults"]
    scene = TableTop([locator.mesh], locator.calibration, vary=kinds, seed=seed)
    away = {n: rule for n, rule in locator.spread.rules.items() if n == "view.camera.distance"}
    spread = replace(scene.spread, rules={**scene.spread.rules, **away})
    keys, subjects = Randomness.seeded(seed, _TRIES * count, "locator's stress"), []
    with progress("Rendering", count, "picture") as advance:
        for luck in (keys[index : index + 1] for index in range(_TRIES * count)):
            shot = photographed(scene, drawn(spread, luck), luck)
            (thing,) = shot.things
            if np.count_nonzero(shot.instances == 0) >= LEAST_VISIBLE * max(thing.pixels, 1):
                frames = Frames(shot.colour[None], shot.depth[None])
                subjects.append(Subject(frames, thing.position[None]))
                advance()
            if len(subjects) == count:
                return subjects
    raise InputError(
        "at the distances that it was trained for, the object seldom fits in the picture. "
        "Give labelled --photos."
    )


def photographs(locator: Locator, folder: Path, number: int | None, count: int) -> list[Subject]:
    """At most `count`, spaced evenly. They have no depth, so all lies as far away as the object."""
    number = object_number(folder, locator.mesh.name, number)
    labels = read_labels(folder, object=number)
    photos = list(dict.fromkeys(one.photo for one in labels if one.visible >= LEAST_VISIBLE))
    if not photos:
        raise InputError(f"{folder}: no photo shows {LEAST_VISIBLE * 100:g} % of object {number}.")
    subjects = []
    for photo in evenly(photos, count):
        colour = read_photo(photo, locator.calibration)[None]
        positions = np.array([one.position for one in labels if one.photo == photo])
        depth = np.full(colour.shape[:3], positions[0, 2], np.float32)
        subjects.append(Subject(Frames(colour, depth), positions))
    return subjects
