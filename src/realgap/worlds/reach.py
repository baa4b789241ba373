"""Whether some motion lies within what a twin's logs covered.

A twin from gentle logs can be worse than the unfitted model in violent motion.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array, Named
from realgap.parameters.names import split
from realgap.robot import Robot

_MARGIN = 0.25  # of the covered range, to either side
_SHARE = 0.05  # of the samples
_LEAST = {"rad": 0.1, "m": 0.01, "rad/s": 0.3, "m/s": 0.03}  # a margin is never less


@dataclass(frozen=True)
class Excursion:
    """A signal that is often well outside the range that the logs covered."""

    signal: str
    unit: str
    covered: tuple[float, float]
    reached: tuple[float, float]
    share: float  # of the samples that are outside

    def __str__(self) -> str:
        reached, covered = (
            f"{low:.3g} to {high:.3g}" for low, high in (self.reached, self.covered)
        )
        return f"{self.signal} runs from {reached} {self.unit}".rstrip() + f" (fitted on {covered})"


def excursions(
    robot: Robot, coverage: Mapping[str, tuple[float, float]], signals: Named
) -> tuple[Excursion, ...]:
    """The signals, of any shape, that leave `coverage`; those most often outside first."""
    found = []
    for name, covered in coverage.items():
        values = np.ravel(signals.get(name, ()))
        values = values[np.isfinite(values)]
        if len(values) and (share := float(outside(robot, name, covered, values).mean())) > _SHARE:
            reached = (float(values.min()), float(values.max()))
            found.append(Excursion(name, robot.unit(name), covered, reached, share))
    return tuple(sorted(found, key=lambda excursion: -excursion.share))


def outside(robot: Robot, name: str, covered: tuple[float, float], values: Array) -> Array:
    """Which of a signal's values are well outside the range that was covered."""
    (kind, owner, quantity, _), (low, high), unit = split(name), covered, robot.unit(name)
    # Where a free body is, and which way it heads, changes nothing about how it moves.
    if kind != "joint" and quantity in ("position", "orientation"):
        return np.zeros(values.shape, bool)
    apart = values - (low + high) / 2
    if unit == "rad" and not robot.model.limits(owner):
        apart = (apart + math.pi) % (2 * math.pi) - math.pi
    return np.abs(apart) > (high - low) / 2 + max(_MARGIN * (high - low), _LEAST.get(unit, 0.0))


def advice(found: tuple[Excursion, ...]) -> str:
    """The evidence, and what to do about it."""
    return (
        f"{'; '.join(map(str, found[:3]))}. There the twin is a guess, and may be worse than the "
        "model. Record logs of that kind of motion, and add them to the fit."
    )
