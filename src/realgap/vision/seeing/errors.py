"""How a locator errs, measured once so that training needs no pictures."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from realgap import files
from realgap.arrays import Array
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.progress import progress
from realgap.sensors.camera.calibration import Calibration

_KIND = "locator-errors"


class Locates(Protocol):
    """A `Locator`, or your own."""

    @property
    def calibration(self) -> Calibration: ...

    def locate(self, picture: Array) -> Any:
        """Its `position` is in metres in the camera's frame, or None."""


@dataclass(frozen=True, eq=False)
class LocatorErrors:
    """Errors are kept as they were measured, so their bias, tails and correlations stay.

    They are in direction and in relative depth, and therefore grow with the distance.
    """

    calibration: Calibration
    samples: Array  # (sighting, 3): the error in x / z, in y / z, and in the logarithm of z
    missed: float  # the share of pictures in which nothing was found

    def __post_init__(self) -> None:
        samples = np.array(self.samples, float)
        object.__setattr__(self, "samples", samples)
        if samples.shape[1:] != (3,) or not (len(samples) and np.isfinite(samples).all()):
            raise InputError("a locator's errors must be rows of three finite numbers.")
        if not 0 <= self.missed <= 1:
            raise InputError(f"the share missed must be from 0 to 1, not {self.missed}.")

    @classmethod
    def none(cls, calibration: Calibration) -> Self:
        """Those of a locator that is exact wherever the object is in view."""
        return cls(calibration, np.zeros((1, 3)), 0.0)

    def applied(self, positions: Array, lasting: Randomness, each: Randomness) -> Array:
        """Where objects at `positions` (world, 3), in the camera's frame, are seen; NaN if not.

        A locator errs alike on like pictures, so that a policy cannot average its error away. So
        the error goes by the `lasting` keys, and only a miss by those of `each` picture.
        """
        lens, error = self.calibration, self.samples[self._picks(lasting)]
        pixels = lens.project(positions)
        within = ((pixels >= -0.5) & (pixels <= (lens.width - 0.5, lens.height - 0.5))).all(axis=1)
        seen = np.c_[positions[:, :2] + error[:, :2] * positions[:, 2:], positions[:, 2]]
        found = within & (each.uniform("missed") >= self.missed)
        return np.where(found[:, None], seen * np.exp(error[:, 2:]), np.nan)

    def _picks(self, keys: Randomness) -> Array:
        return keys.uniform("error", 0, len(self.samples)).astype(int)

    def save(self, path: str | Path) -> None:
        files.store(Path(path), _KIND, self)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        with files.stored(Path(path), _KIND) as document:
            return cls.restored(document)

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> Self:
        """The inverse of `files.plain`."""
        return cls(Calibration.restored(stored["calibration"]), stored["samples"], stored["missed"])


def located(locator: Locates, picture: Array) -> Array:
    """The object's position in the camera's frame; NaN if it is not found."""
    position = locator.locate(picture).position
    return np.full(3, np.nan) if position is None else np.asarray(position, float)


def measure_errors(
    locator: Locates, pictures: Iterable[Array], positions: ArrayLike
) -> LocatorErrors:
    """From pictures, as RGB bytes, of an object at known `positions` (picture, 3).

    Those are in metres in the camera's frame: x right, y down and z ahead. Give them from where the
    robot believes its camera to be, and the errors include those of the mounting.
    """
    true = np.asarray(positions, float)
    if true.shape[1:] != (3,) or not (np.isfinite(true).all() and (true[:, 2] > 0).all()):
        raise InputError("each position must be x, y and z in metres, with z above 0.")
    rows = []
    with progress("Locating", len(true), "picture") as advance:
        for picture in pictures:
            rows.append(located(locator, picture))
            advance()
    if len(rows) != len(true):
        raise InputError(f"{len(rows)} pictures need as many positions, not {len(true)}.")
    seen = np.reshape(rows, (-1, 3))
    if not (found := seen[:, 2] > 0).any():
        raise InputError(f"the locator finds the object in none of the {len(rows)} pictures.")
    errors = [np.c_[p[:, :2] / p[:, 2:], np.log(p[:, 2])] for p in (seen[found], true[found])]
    return LocatorErrors(locator.calibration, errors[0] - errors[1], float(1 - found.mean()))
