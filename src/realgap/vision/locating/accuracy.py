"""How far a locator's sightings are from the true places."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.sensors.camera.calibration import Calibration
from realgap.vision.labels import Label
from realgap.vision.locating.runner import Sighting

LEAST_VISIBLE = 0.7
NEAR = 0.03  # m


@dataclass(frozen=True)
class Accuracy:
    """Over the photos that show at least 70 % of the object. A miss counts as an infinite error."""

    photos: int
    missed: float  # a share of them
    lateral: float  # m, the median of the origin's error in pixels, scaled to the true depth
    spatial: float  # m, the median error in 3-D
    lateral_near: float  # the share whose lateral error is within 3 cm
    spatial_near: float


def errors_of(calibration: Calibration, seen: Sighting, positions: Array) -> tuple[float, float]:
    """m: the lateral error and the error in 3-D, from the nearest of `positions` (instance, 3)."""
    if seen.pixel is None or seen.position is None:
        return np.inf, np.inf
    lateral = np.linalg.norm(calibration.rays(seen.pixel) * positions[:, 2:] - positions, axis=1)
    return float(lateral.min()), float(np.linalg.norm(positions[lateral.argmin()] - seen.position))


def accuracy(
    calibration: Calibration, sightings: Mapping[Path, Sighting], labels: Sequence[Label]
) -> Accuracy:
    """Of the `sightings` in those photos that have `labels`, which are all of one object."""
    seen = {photo.resolve(): sighting for photo, sighting in sightings.items()}
    rows = [
        errors_of(calibration, seen[photo], np.array([label.position for label in own]))
        for photo, own in scored(seen, labels).items()
    ]
    errors = np.array(rows)
    return Accuracy(
        len(errors),
        float(np.isinf(errors[:, 0]).mean()),
        *np.median(errors, axis=0).tolist(),
        *np.mean(errors <= NEAR, axis=0).tolist(),
    )


def scored(photos: Iterable[Path], labels: Sequence[Label]) -> dict[Path, list[Label]]:
    """The labels of those of the `photos` that show enough of the object; there must be one."""
    given = {photo.resolve() for photo in photos}
    clear = {
        photo: own
        for photo, own in by_photo(labels).items()
        if photo in given and max(label.visible for label in own) >= LEAST_VISIBLE
    }
    if not clear:
        raise InputError("none of the photos is labelled as showing 70 % of the object.")
    return clear


def by_photo(labels: Sequence[Label]) -> dict[Path, list[Label]]:
    grouped: dict[Path, list[Label]] = {}
    for label in labels:
        grouped.setdefault(label.photo.resolve(), []).append(label)
    return grouped
