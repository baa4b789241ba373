"""What a scene must offer for a labelled set to be made of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from realgap.arrays import Array, Named
from realgap.parameters import Randomness, Spread
from realgap.sensors.camera.calibration import Calibration
from realgap.vision.meshes import Mesh


@dataclass(frozen=True)
class Category:
    """A class of labels. Its number in the files is its place among the scene's, from 1."""

    name: str
    mesh: Mesh | None = None  # for BOP's `models/`; without one, a box stands for it
    stuff: bool = False  # a class with no instances, such as the road


@dataclass(frozen=True, eq=False)
class Thing:
    """One instance. Its pose leads from its own frame to the camera's."""

    category: int  # its index among the scene's
    position: Array  # (3,), m
    rotation: Array  # (3, 3)
    size: Array | None = None  # (3,), m: if it has no mesh, its box, centred on its origin
    outline: Array | None = (
        None  # if it has no mesh, the pixels it would fill were nothing before it
    )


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

    def shot(self, values: Named, luck: Randomness) -> Shot:
        """What a faultless camera sees, for one key and its `values`, each (1,).

        It must depend on nothing else, and several threads may call it at once.
        """
