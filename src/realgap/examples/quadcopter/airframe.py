"""What the task and the scripted controllers know of the airframe. Vectors are (axis, world)."""

from typing import Any

import numpy as np

import realgap as rg

BODY = "body.frame"
MOTORS = [f"actuator.m{number}" for number in range(1, 5)]
GRAVITY = 9.81
UP = np.array([[0.0], [0.0], [1.0]])
# What each motor adds to the lift, roll, pitch and yaw.
MIXER = np.array([[1, -1, -1, -1], [1, -1, 1, 1], [1, 1, 1, -1], [1, 1, -1, 1]], float)
# These repeat the model and the project file.
STANDING = 0.02  # m, the body's height when it is on its feet
ARM, HUB, RADIUS = 0.0325, 0.01, 0.023  # m: how far out and up each rotor is, and its size
FULL, VOLTS, TWIST = 0.092, 3.5, 0.006  # its N at full duty and these volts; its N·m for each N
FIX_AGE = 0.2  # s, a guess at the age of the last GPS fix


def vector(signals: Any, name: str, axes: Any = "xyz") -> Any:
    parts = [signals[f"{name}[{axis}]"] for axis in axes]
    return rg.namespace(*parts).stack(parts)


def length(vectors: Any) -> Any:
    return (vectors * vectors).sum(axis=0) ** 0.5


def rotation(signals: Any) -> Any:
    """From the body to the world, (row, column, world)."""
    w, x, y, z = vector(signals, f"{BODY}.orientation", "wxyz")
    return 2 * rg.namespace(w).asarray(
        [
            [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
            [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
            [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
        ]
    )


def in_world(turn: Any, own: Any) -> Any:
    return (turn * own).sum(axis=1)


def in_body(turn: Any, world: Any) -> Any:
    return (turn * world[:, None]).sum(axis=0)


def misaligned(turn: Any, force: Any) -> Any:
    """The turn about the body's axes that points its thrust along `force`. Yaw is weak, so only a
    third of the way to x counts."""
    up = in_body(turn, force / length(force))
    return rg.namespace(up).stack([-up[1], up[0], (turn[0, 1] - turn[1, 0]) / 6])


def commands(duties: Any) -> dict[str, Any]:
    duties = duties - (duties.max(axis=0) - 1).clip(0)  # staying upright comes before height
    return {f"{motor}.ctrl": duty for motor, duty in zip(MOTORS, duties, strict=True)}
