"""The parameters of looks, in kinds that can be switched on singly."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, choices
from realgap.parameters import Choice, LogUniform, Normal, Parameter, Randomness, Spread, Uniform
from realgap.sensors.camera.faults.catalogue import fault_spread

KINDS = ("textures", "colours", "lights", "pose", "distractors", "occluders", "faults")
MOST_LAMPS, MOST_DISTRACTORS, MOST_OCCLUDERS = 3, 24, 3
_TURN = 2 * math.pi


class _Look(NamedTuple):
    parameter: Parameter
    varied: Any  # a number or a distribution


def _look(name: str, nominal: float, unit: str, low: float, high: float, varied: Any) -> _Look:
    return _Look(Parameter(name, nominal, unit, low, high), varied)


_LOOKS = {
    "textures": (
        _look("look.surface.textured", 0, "", 0, 1, 0.85),
        _look("look.surface.repeats", 1, "", 0.01, 100, LogUniform(0.5, 2)),
    ),
    "colours": (
        _look("look.surface.coloured", 0, "", 0, 1, 1),
        _look("look.object.brightness", 1, "", 0, 4, LogUniform(0.75, 1.3)),
        *(_look(f"look.object.tint[{c}]", 1, "", 0, 4, LogUniform(0.88, 1.14)) for c in "rgb"),
        _look("look.object.specular", 0.1, "", 0, 1, Uniform(0, 0.5)),
        _look("look.object.shininess", 0.3, "", 0, 1, Uniform(0.08, 0.7)),
    ),
    "lights": (
        _look("light.ambient.brightness", 0.5, "", 0, 4, Uniform(0.25, 0.7)),
        _look("light.lamps.count", 1, "", 0, MOST_LAMPS, Choice((1, 2, 3))),
        _look("light.lamps.brightness", 0.5, "", 0, 4, Uniform(0.2, 0.8)),
        _look("light.lamps.temperature", 6500, "K", 1500, 20000, LogUniform(4500, 9000)),
        _look("light.lamps.slant", 0, "rad", 0, math.pi, 1.3),
        _look("light.sun.brightness", 0, "", 0, 4, Choice((0, 0, 0, 0.3, 0.6))),
        _look("light.sun.hour", 12, "h", 0, 24, Uniform(6, 18)),
        _look("light.sun.day", 80, "d", 1, 366, Uniform(1, 365)),
        _look("light.sun.latitude", 0.8, "rad", -math.pi / 2, math.pi / 2, 0.8),
        _look("light.sun.north", 0, "rad", -_TURN, _TURN, Uniform(0, _TURN)),
    ),
    "pose": (
        _look("view.camera.elevation", 0.8, "rad", 0.02, math.pi / 2, Uniform(0.2, 1.45)),
        _look("view.camera.azimuth", 0, "rad", -_TURN, _TURN, Uniform(0, _TURN)),
        _look("view.camera.roll", 0, "rad", -_TURN, _TURN, Normal(0, 0.25)),
        *(_look(f"view.camera.aim[{axis}]", 0, "", -1, 1, Uniform(-0.5, 0.5)) for axis in "xy"),
        _look("view.object.upright", 1, "", 0, 1, 0.6),
    ),
    "distractors": (
        _look("clutter.distractors.count", 0, "", 0, MOST_DISTRACTORS, Uniform(2, 16)),
        _look("clutter.distractors.size", 1, "", 0.2, 3, LogUniform(0.6, 1.3)),
    ),
    "occluders": (
        _look("clutter.occluders.count", 0, "", 0, MOST_OCCLUDERS, Choice((0, 0, 1, 1, 2))),
        _look("clutter.occluders.overlap", 0.3, "", 0, 1, Uniform(0.1, 0.5)),
    ),
}


def looks(kinds: Iterable[str] = KINDS, distance: tuple[float, float] = (0.5, 1.5)) -> Spread:
    """A spread with every parameter of looks, in which those of `kinds` vary.

    `distance` is the camera's from the object, in metres. Unless "pose" varies, it is the middle.
    """
    kinds, (near, far) = list(kinds), distance
    for kind in kinds:
        if kind not in KINDS:
            raise InputError(f'"{kind}" is no kind of looks. {choices(kind, KINDS, "The kinds")}')
    if not 1e-3 <= near <= far <= 1e3:
        raise InputError("the distances must be from 0.001 to 1000 m, the nearer one first.")
    away = _look(
        "view.camera.distance", math.sqrt(near * far), "m", 1e-3, 1e3, LogUniform(near, far)
    )
    table = _LOOKS | {"pose": (away, *_LOOKS["pose"]), "faults": ()}
    own = {one.parameter.name: one.parameter for kind in KINDS for one in table[kind]}
    faults = fault_spread()
    spread = Spread({**own, **faults.parameters}, rules=faults.rules if "faults" in kinds else {})
    return spread.randomized({one.parameter.name: one.varied for k in kinds for one in table[k]})


def drawn(spread: Spread, luck: Randomness) -> dict[str, Array]:
    """One picture's values for each key: (picture,) by name, with no parameter left out."""
    nominal = spread.completed({})
    values = {name: np.full(len(luck.keys), value, float) for name, value in nominal.items()}
    return values | spread.draw_with(luck)
