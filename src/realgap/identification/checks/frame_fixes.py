"""The ways in which a body's vector may have been misread."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.identification.checks.mistake import ODDS

_G = 9.80665
_SPEEDS = {"millimetres": 1e-3, "centimetres": 1e-2, "feet": 0.3048}
_UNITS = {
    "position": _SPEEDS,
    "velocity": _SPEEDS,
    "velocimeter": _SPEEDS,
    "gyro": {
        "degrees a second": math.pi / 180,
        "milliradians a second": 1e-3,
        "turns a second": 2 * math.pi,
        "rad/s, but converted as degrees": 180 / math.pi,
    },
    "accelerometer": {"g": _G, "thousandths of g": _G / 1000, "m/s², but converted as g": 1 / _G},
}


@dataclass(frozen=True)
class Fix:
    """One way of reading a vector: its matrix on the components, and the frame that it is in."""

    quantity: str
    kind: str
    claim: str
    matrix: Array
    frame: str | None = None
    odds: float = ODDS


def combined(fixes: list[Fix], quantity: str) -> tuple[Array, str | None]:
    matrix, frame = np.eye(4 if quantity == "orientation" else 3), None
    for fix in fixes:
        if fix.quantity == quantity:
            matrix, frame = fix.matrix @ matrix, fix.frame or frame
    return matrix, frame


def fixes_of(quantity: str) -> Iterator[Fix]:
    if quantity == "orientation":
        same = np.eye(4)
        yield Fix(
            quantity,
            "frame",
            "seems to have its scalar last (xyzw), but is read with it first",
            np.roll(same, 1, 0),
            odds=ODDS - 1,
        )
        yield Fix(
            quantity,
            "frame",
            "seems to have its scalar first (wxyz), but is read with it last",
            np.roll(same, -1, 0),
            odds=ODDS - 1,
        )
        yield Fix(
            quantity,
            "frame",
            "seems to be inverted: it turns the world into the body",
            np.diag([1.0, -1, -1, -1]),
        )
        return
    for unit, factor in _UNITS[quantity].items():
        yield Fix(quantity, "unit", f"seems to be in {unit}", factor * np.eye(3))
    if quantity == "velocity":
        yield Fix(
            quantity,
            "frame",
            "seems to be in the body's frame, not the world's",
            np.eye(3),
            "body",
            ODDS - 2,
        )
    elif quantity != "position":
        yield Fix(
            quantity,
            "frame",
            "seems to be in the world's frame, not the body's",
            np.eye(3),
            "world",
            ODDS - 2,
        )
    if quantity == "accelerometer":
        yield Fix(quantity, "frame", "seems to have had gravity taken out", np.eye(3), "free")
    for order, signs in itertools.product(
        itertools.permutations(range(3)), itertools.product((1, -1), repeat=3)
    ):
        matrix = np.eye(3)[list(order)] * np.array(signs)[:, None]
        if moved := int((np.diag(matrix) != 1).sum()):
            axes = ", ".join(
                "−" * (sign < 0) + "xyz"[axis] for axis, sign in zip(order, signs, strict=True)
            )
            gravity = ", so that gravity is on the wrong axis" * bool(
                quantity == "accelerometer" and matrix[2, 2] != 1
            )
            odds = ODDS + 0.2 * moved + 1.5 * (np.linalg.det(matrix) < 0)
            yield Fix(
                quantity,
                "frame",
                f"seems to have other axes{gravity}: x, y, z are its {axes}",
                matrix,
                odds=odds,
            )
