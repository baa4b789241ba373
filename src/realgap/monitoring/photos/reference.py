"""What a camera saw when all was well."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, at
from realgap.monitoring.photos import landmarks as marks
from realgap.monitoring.photos.landmarks import Landmarks, Move
from realgap.monitoring.photos.lighting import change_of_light, light_of
from realgap.progress import progress
from realgap.sensors.camera.estimating.traits import traits_of
from realgap.sensors.camera.photos import evenly, listed_photos, read_sized, shrunk, usual_size

MOST_PHOTOS = 30
_COMPARED = 8  # photos, each with each, to find the landmarks that last
_ENOUGH = 12  # cells with landmarks, without which a nudge could not be told


@dataclass(frozen=True, eq=False)
class Reference:
    """The usual readings of a camera's photos, and its scene if both stand still."""

    size: tuple[int, int]
    usual: Mapping[str, Array]  # each reading of the reference's own photos
    landmarks: Landmarks | None  # None if the camera moves, or its scene has too few
    light: Array | None

    @classmethod
    def of(cls, photos: Iterable[str | os.PathLike[str]]) -> "Reference":
        """From photos, or folders of them. They should hold every variation that is normal."""
        paths = evenly(listed_photos(photos), MOST_PHOTOS)
        if not paths:
            raise InputError("a reference needs one photo or more.")
        size, pictures, rows = usual_size(paths), [], []
        with progress("Reading the reference", len(paths), "photo") as advance:
            for path in paths:
                pictures.append(shrunk(read_sized(path, size, "the others"), marks.SIDE))
                with at(path):
                    rows.append(own_readings(pictures[-1]))
                advance()
        step = -(-len(pictures) // _COMPARED)
        views = [marks.landmarks_of(picture) for picture in pictures[::step]]
        lasting = marks.lasting(views)
        moves = [marks.move_between(lasting, view) for view in views]
        if lasting.cells < _ENOUGH or not _is_fixed(moves):
            return cls(size, _columns(rows), None, None)
        lights = np.array([light_of(picture) for picture in pictures])
        for index, row in enumerate(rows):  # each against the others, as a new photo will be
            others = np.delete(lights, index, axis=0) if len(lights) > 1 else lights
            row |= change_of_light(np.median(others[::step], axis=0), lights[index])
        distances = np.array([move.distance for move in moves if move])
        return cls(size, _columns(rows) | {"mount": distances}, lasting, np.median(lights, axis=0))


def own_readings(picture: Array) -> dict[str, float]:
    """What a picture says with no other beside it."""
    traits = traits_of(picture)
    return {name: getattr(traits, name) for name in ("exposure", "red", "blue", "blur")}


def _is_fixed(moves: Sequence[Move | None]) -> bool:
    """A photo or two may be blocked, but none may be from elsewhere."""
    distances = [move.distance for move in moves if move]
    return len(distances) > 0.7 * len(moves) and max(distances) < 3 * marks.STILL


def _columns(rows: Sequence[Mapping[str, float]]) -> dict[str, Array]:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
