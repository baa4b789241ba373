"""What a user marks in a site: its places, movable objects, passages and areas."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, at, choices, table_of
from realgap.parameters.distributions import is_number

MOST_MARKS = 64  # of each kind
SURFACES = ("glass", "dark", "puddle")
KEYS = ("start", "height", "clutter", "free", "places", "objects", "passages", "areas")
_OBJECT_HEIGHT = 1.0  # m


class Patch(NamedTuple):
    """An upright box on the ground, in the site's frame."""

    x: float
    y: float
    yaw: float
    length: float
    width: float
    height: float
    surface: str = ""

    def holds(self, points: Array, slack: float = 0.0) -> Array:
        """Which of `points`, (..., 2 or 3), lie over it."""
        x, y = points[..., 0] - self.x, points[..., 1] - self.y
        return in_rectangle(x, y, self.yaw, self.length + 2 * slack, self.width + 2 * slack)

    @property
    def corners(self) -> Array:
        along = np.array([math.cos(self.yaw), math.sin(self.yaw)]) * self.length / 2
        across = np.array([-math.sin(self.yaw), math.cos(self.yaw)]) * self.width / 2
        ring = ((-1, -1), (1, -1), (1, 1), (-1, 1))
        return np.array([(self.x, self.y) + a * along + b * across for a, b in ring])


def in_rectangle(x: Any, y: Any, yaw: Any, length: Any, width: Any) -> Array:
    """Whether a point, given from a rectangle's centre, lies in it."""
    along, across = np.cos(yaw) * x + np.sin(yaw) * y, np.cos(yaw) * y - np.sin(yaw) * x
    return (abs(along) <= length / 2) & (abs(across) <= width / 2)


@dataclass(frozen=True)
class Layout:
    """The settings of `[site]`, checked. Metres and radians."""

    start: tuple[float, ...] = (0.0, 0.0, 0.0)  # x, y and yaw of the model's origin
    height: float | None = None  # of that origin; by default the ground's
    clutter: int = 0
    free: bool = False  # whether to free a base that the model fixes to the world
    places: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    objects: Mapping[str, Patch] = field(default_factory=dict)
    passages: Mapping[str, Patch] = field(default_factory=dict)
    areas: Mapping[str, Patch] = field(default_factory=dict)


def parse_layout(settings: Mapping[str, Any]) -> Layout:
    readers = {"places": _place, "objects": _object, "passages": _passage, "areas": _area}
    table_of(settings, KEYS)
    clutter, height = settings.get("clutter", 0), settings.get("height")
    if type(clutter) is not int or not 0 <= clutter <= MOST_MARKS:
        raise InputError(f"clutter must be a whole number from 0 to {MOST_MARKS}.")
    if height is not None and not is_number(height):
        raise InputError(f"height must be a number, not {height!r}.")
    if not isinstance(free := settings.get("free", False), bool):
        raise InputError(f"free must be true or false, not {free!r}.")
    marks: dict[str, Any] = {}
    for kind, read in readers.items():
        entries, marks[kind] = settings.get(kind, {}), {}
        if not isinstance(entries, Mapping) or len(entries) > MOST_MARKS:
            raise InputError(f"{kind} must be a table of at most {MOST_MARKS} names.")
        for name, entry in entries.items():
            with at(f'{kind} "{name}"'):
                if not name or set(name) & set("*[]") or name.startswith("clutter"):
                    raise InputError('a name holds none of * [ ], and does not begin "clutter".')
                marks[kind][name] = read(entry)
    if twice := sorted(marks["objects"].keys() & marks["passages"].keys()):
        raise InputError(f'"{twice[0]}" names both an object and a passage.')
    with at("start"):
        start = _pose(settings.get("start", (0, 0)))
    return Layout(start, height, clutter, free, **marks)


def _numbers(entry: Any, counts: Sequence[int], form: str) -> tuple[float, ...]:
    listed = isinstance(entry, list | tuple | np.ndarray)
    if not (listed and len(entry) in counts and all(map(is_number, entry))):
        raise InputError(f"expected {form}, not {entry!r}.")
    return tuple(map(float, entry))


def _place(entry: Any) -> tuple[float, ...]:
    return _numbers(entry, (2,), "[x, y]")


def _pose(entry: Any) -> tuple[float, ...]:
    pose = (*_numbers(entry, (2, 3), "[x, y] or [x, y, yaw]"), 0.0)[:3]
    if abs(pose[2]) > 2 * math.pi:
        raise InputError(f"a yaw is in radians, and {pose[2]:g} looks like degrees.")
    return pose


def _patch(entry: Any, counts: Sequence[int], form: str, surfaces: Sequence[str]) -> Patch:
    table_of(entry, ("at", "size", "surface"))
    with at("at"):
        x, y, yaw = _pose(entry.get("at"))
    with at("size"):
        length, width, height = (*_numbers(entry.get("size"), counts, form), _OBJECT_HEIGHT)[:3]
        if min(length, width, height) <= 0:
            raise InputError("each must be above 0.")
    if (surface := entry.get("surface", "")) not in ("", *surfaces):
        raise InputError(f'no surface "{surface}". {choices(str(surface), surfaces, "Surfaces")}')
    return Patch(x, y, yaw, length, width, height, surface)


def _object(entry: Any) -> Patch:
    return _patch(entry, (2, 3), "[length, width, height]", SURFACES[:2])


def _area(entry: Any) -> Patch:
    return _patch(entry, (2,), "[length, width]", SURFACES)


def _passage(entry: Any) -> Patch:
    if not (isinstance(entry, list | tuple) and len(entry) == 2):
        raise InputError(f"expected its two ends, [[x, y], [x, y]], not {entry!r}.")
    (ax, ay), (bx, by) = map(_place, entry)
    if not (length := math.hypot(bx - ax, by - ay)):
        raise InputError("its two ends are the same.")
    return Patch((ax + bx) / 2, (ay + by) / 2, math.atan2(by - ay, bx - ax), length, 0.1, 2.0)
