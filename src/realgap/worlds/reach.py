"""Whether some motion lies within what a twin's logs covered.

A twin from gentle logs can be worse than the unfitted model in violent motion.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Named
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
    for name, (low, high) in coverage.items():
        kind, owner, quantity, _ = split(name)
        values = np.ravel(signals.get(name, ()))
        values = values[np.isfinite(values)]
        # Where a free body is, and which way it heads, changes nothing about how it moves.
        if not len(values) or (kind != "joint" and quantity in ("position", "orientation")):
            continue
        unit = robot.unit(name)
        apart = values - (low + high) / 2
        if unit == "rad" and not robot.model.limits(owner):
            apart = (apart + math.pi) % (2 * math.pi) - math.pi
        margin = max(_MARGIN * (high - low), _LEAST.get(unit, 0.0))
        share = float((np.abs(apart) > (high - low) / 2 + margin).mean())
        if share > _SHARE:
            reached = (float(values.min()), float(values.max()))
            found.append(Excursion(name, unit, (low, high), reached, share))
    return tuple(sorted(found, key=lambda excursion: -excursion.share))


def advice(found: tuple[Excursion, ...]) -> str:
    """The evidence, and what to do about it."""
    return (
        f"{'; '.join(map(str, found[:3]))}. There the twin is a guess, and may be worse than the "
        "model. Record logs of that kind of motion, and add them to the fit."
    )
