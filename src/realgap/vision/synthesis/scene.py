"""What a scene must offer for a labelled set to be made of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator

from realgap.arrays import Array, Named
from realgap.parameters import Randomness, Spread
from realgap.sensors.camera.calibration import Calibration
from realgap.vision.meshes.mesh import Mesh


@dataclass(frozen=True)
class Category:
    """A class of labels."""

    name: str
    mesh: Mesh | None = None  # for BOP's `models/`, and for the outlines of its instances
    stuff: bool = False  # a class with no instances, such as the road
    number: int | None = None  # in the files; by default its place among the scene's, from 1


@dataclass(frozen=True, eq=False)
class Thing:
    """One instance. Its pose leads from its own frame to the camera's."""

    category: int  # its index among the scene's
    position: Array  # (3,), m
    rotation: Array  # (3, 3)
    size: Array | None = None  # (3,), m: if it has no mesh, its box, centred on its origin
    outline: Array | None = None
    """If it has no mesh: (row, column), true where it would be seen were nothing before it."""
    pixel: Array | None = None  # of its origin. This and `beyond` are found by `photographed`
    beyond: Array | None = None  # (pixel, 2): the part of its outline that is out of the picture
    notes: Mapping[str, Any] = field(default_factory=dict)  # more keys for its entry in `scene_gt`

    @property
    def pixels(self) -> int:
        """How many its outline has, in the picture and beyond it."""
        inside = 0 if self.outline is None else int(self.outline.sum())
        return inside + (0 if self.beyond is None else len(self.beyond))


@dataclass(frozen=True, eq=False)
class Shot:
    """One picture, and all that is known about it."""

    colour: Array  # uint8 (row, column, 3)
    depth: Array  # (row, column), m along the axis; 0 is none
    instances: Array  # (row, column): the index in `things`, or -1
    things: tuple[Thing, ...]
    calibration: Calibration
    camera_position: Array  # (3,), m, in the scene's frame
    camera_rotation: Array  # (3, 3); the columns are right, down and forward
    classes: Array | None = None  # (row, column): the index of the category, or -1; for stuff
    files: Mapping[str, bytes] = field(default_factory=dict)
    """More files, by paths such as "velodyne/{}.bin". The picture's number goes in the braces."""


class Scene(Protocol):
    """A kind of place, which gives a shot for any values of its parameters."""

    @property
    def calibration(self) -> Calibration: ...

    @property
    def categories(self) -> tuple[Category, ...]: ...

    @property
    def spread(self) -> Spread:
        """Its parameters and the camera's faults, and how they vary by default."""

    @property
    def farthest(self) -> float:
        """m: the greatest depth that must be stored. It sets the unit of the depth pictures."""

    @property
    def settings(self) -> Mapping[str, Any]:
        """Its name, and whatever else but the above decides its pictures, in JSON's types."""

    @property
    def files(self) -> Mapping[str, bytes]:
        """More files for the whole set, by their paths beside the pictures' folders."""

    def shot(self, values: Named, luck: Randomness, calibration: Calibration) -> Shot:
        """What a camera sees, for one key and its `values`, each (1,).

        Of the camera's faults it applies only the `nudged` mount. The `calibration` is the scene's,
        or a wider window of it. The shot depends on nothing else, and threads may ask at once.
        """


def numbers(scene: Scene) -> list[int]:
    """What stands for each category in the files."""
    return [one.number or place for place, one in enumerate(scene.categories, 1)]


def generator(luck: Randomness, purpose: str) -> Generator:
    """A stream of numbers for one purpose in a shot."""
    return np.random.default_rng(luck.fold(purpose).keys[0])
