"""Each fault of the camera, moved alone against a locator's error."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, choices
from realgap.evaluation.margins import Axis, Margin, margins_along
from realgap.evaluation.rates import Rate
from realgap.parallel.pieces import side_by_side
from realgap.parameters import Randomness
from realgap.parameters.names import matches
from realgap.sensors.camera.faults.catalogue import FAULTS
from realgap.sensors.camera.faults.developing import develop
from realgap.sensors.camera.faults.shot import PAN
from realgap.vision.locating.accuracy import errors_of
from realgap.vision.locating.locator import Locator
from realgap.vision.stressing.subjects import Subject, photographs, rendered

PICTURES = 20
MOST_PIXELS = 400_000_000  # in all the pictures together, which stay in memory
_HALVINGS = 3
_FEWEST = 0.25  # the share that must be located with no fault, for margins to mean anything
# A locator does not read depth.
_SWEPT = {n: f for n, f in FAULTS.items() if f.severe is not None and not n.startswith("depth")}


@dataclass(frozen=True, order=True)
class Point:
    value: float
    error: float  # m, the median lateral error; a miss counts as infinite
    located: float  # the share of the pictures that are within the tolerance


@dataclass(frozen=True)
class LocatorStress:
    """The faults are simulated, even where the pictures are real."""

    object: str
    tested_on: str
    tolerance: float  # m of lateral error, within which the object counts as located
    located: Rate  # with no fault added
    error: float  # m, the median then
    margins: tuple[Margin, ...]  # tightest first. Their shares are of `located`
    curves: Mapping[str, tuple[Point, ...]]  # by fault


def stress(
    locator: Locator,
    photos: Path | str | None = None,
    *,
    object: int | None = None,
    pictures: int = PICTURES,
    tolerance: float | None = None,
    faults: Sequence[str] = ("*",),
    seed: int = 0,
) -> LocatorStress:
    """Sweep the `faults`, on `pictures` rendered scenes or on `photos` labelled in BOP's form.

    `object` is its number in the labels. `tolerance` is by default a quarter of its diameter.
    Errors are those that a robot would suffer if it trusted its calibration and its mount.
    """
    camera, axes = locator.calibration, list(_axes(faults))
    most = MOST_PIXELS // (camera.width * camera.height)
    if not 1 <= pictures <= most:
        raise InputError(f"with this camera, the number of pictures must be from 1 to {most}.")
    if tolerance is None:
        tolerance = float(f"{locator.mesh.diameter / 4:.2g}")
    elif not 0 < tolerance < math.inf:
        raise InputError("the tolerance must be a length above 0, in metres.")
    if photos is None:
        if object is not None:
            raise InputError("--object picks among the labels of --photos. Give those too.")
        subjects, tested_on = rendered(locator, pictures, seed), "rendered scenes"
    else:
        subjects, tested_on = (
            photographs(locator, Path(photos), object, pictures),
            f"photos of {photos}",
        )
    keys = Randomness.seeded(seed, len(subjects), "faults")

    def errors(moves: Sequence[Mapping[str, float]]) -> Array:
        """(move, picture)."""
        pieces = [(m, one, keys[n : n + 1]) for m in moves for n, one in enumerate(subjects)]
        found = side_by_side(partial(_error, locator), pieces, "Trying faults", "picture")
        return np.reshape(list(found), (len(moves), -1))

    (clean,) = errors([{}])
    located = Rate.of(int((clean <= tolerance).sum()), len(clean))
    points = {a.name: [Point(a.centre, float(np.median(clean)), located.share)] for a in axes}

    def attempt(moves: Sequence[Mapping[str, float]]) -> list[float]:
        shares = []
        for moved, found in zip(moves, errors(moves), strict=True):
            ((name, value),), within = moved.items(), found <= tolerance
            points[name].append(Point(value, float(np.median(found)), float(within.mean())))
            shares.append(min(int(within.sum()) / located.successes, 1.0))
        return shares

    axes = axes if located.share >= _FEWEST else []
    margins = margins_along(axes, 1.0, _trained(locator), attempt, _HALVINGS)
    margins.sort(key=lambda margin: margin.room)
    curves = {margin.name: tuple(sorted(points[margin.name])) for margin in margins}
    median = float(np.median(clean))
    return LocatorStress(
        locator.mesh.name, tested_on, tolerance, located, median, tuple(margins), curves
    )


def _axes(patterns: Sequence[str]) -> Iterator[Axis]:
    """From no fault to a severe one, and as far the other way if there is another way."""

    def covered(pattern: str) -> list[str]:
        bare = pattern.split(".")[-1]  # as in camera.main.fog
        if found := [n for n in _SWEPT if matches(bare, n) or n.startswith(f"{bare}[")]:
            return found
        raise InputError(f'"{pattern}" is no fault to sweep. {choices(bare, _SWEPT, "Those")}')

    for name in dict.fromkeys(name for pattern in patterns for name in covered(pattern)):
        fault = _SWEPT[name]
        reach = abs((fault.severe or 0.0) - fault.nominal)
        ends = max(fault.nominal - reach, fault.low), min(fault.nominal + reach, fault.high)
        alike = name.startswith(("turn", "shift"))  # a nudge is as bad either way, so one is tried
        yield Axis.of(name, fault.unit, fault.nominal, (0.0, reach) if alike else ends)


def _trained(locator: Locator) -> dict[str, tuple[float, float]]:
    """The middle 98 % of each fault's values in training."""
    values = locator.spread.draw(2000)
    named = {name.split(".")[-1]: v for name, v in values.items() if name.startswith("camera.")}
    return {name: tuple(np.quantile(v, (0.01, 0.99)).tolist()) for name, v in named.items()}


def _error(locator: Locator, piece: tuple[Mapping[str, float], Subject, Randomness]) -> float:
    moved, subject, luck = piece
    if "delay" in moved:  # a late picture shows where a panning camera pointed before
        moved = {"turn[y]": PAN * moved["delay"]}
    picture = develop(subject.frames, locator.calibration, moved, luck).colour[0]
    return errors_of(locator.calibration, locator.locate(picture), subject.positions)[0]
