"""Levenberg-Marquardt over the unknowns and every window's start.

Derivatives cost many times what a step does, so they serve for as long as their steps succeed.
"""

from collections.abc import Callable

import numpy as np

from realgap.arrays import Array
from realgap.identification.evidence import Evidence, settle
from realgap.identification.objective import Objective, Point
from realgap.identification.slopes import Slopes
from realgap.identification.windows import SAMPLES

_TRIES = ((1,), (10, 300), (1e4, 1e6))  # factors on the damping, until a step succeeds
_FAITHFUL = 0.4  # of the fall that derivatives foretold: with less, they are taken anew
_NEAR = 10.0  # times `enough`: derivatives from so far up the chi-square count as the point's own
_MOST_USES = 6


def descend(
    objective: Objective,
    point: Point,
    evidence: Evidence | None,
    rounds: int,
    enough: float,
    stepped: Callable[[], object],
    slopes: Slopes | None = None,
) -> tuple[Point, Evidence]:
    """Step until the chi-square falls by less than `enough`, with derivatives in `rounds` places at
    most. Returns the last ones too.

    `evidence`, from an earlier descent, tells which directions are worth differentiating. `slopes`
    are those at the point, if they are known already.
    """
    most = SAMPLES * len(objective.deviations) * objective.replay.windows.overlap
    redundancy = evidence.redundancy if evidence else most / 4
    damping = 0.1
    for _ in range(rounds):
        slopes = slopes or Slopes(objective, point, evidence.seen() if evidence else None)
        fallen = 0.0
        for use in range(_uses(slopes)):
            objective.rescale(point)
            evidence = Evidence(slopes, point)
            redundancy = evidence.calibrate(redundancy, most)
            stepped()
            near = fallen < _NEAR * enough
            point, damping, fall, foretold = _step(objective, evidence, damping, enough, use, near)
            if fall < enough and near and (not use or foretold < enough or fall > 0):
                return point, evidence
            fallen += fall
            if fall < max(enough, _FAITHFUL * foretold):
                break
        slopes = None
    assert evidence is not None
    return point, evidence


def _uses(slopes: Slopes) -> int:
    """The steps that cost about as much as new derivatives would."""
    objective = slopes.objective
    worth = slopes.worlds * objective.rough.ticks // objective.replay.ticks
    return min(max(worth, 2), _MOST_USES) if slopes.kept else 1


def _step(
    objective: Objective, evidence: Evidence, damping: float, enough: float, use: int, near: bool
) -> tuple[Point, float, float, float]:
    """A better point, the damping to go on with, and the chi-square's true and foretold fall."""
    point, redundancy = evidence.point, evidence.redundancy
    before = _cost(objective, point, redundancy)
    for factors in _TRIES[: 1 if use else None]:
        dampings = (damping + 0.1 * (factors[0] > 1)) * np.array(factors)
        scores, nudges = _proposed(objective, evidence, dampings)
        foretold = evidence.falls(scores, nudges)
        if foretold.max() < enough and not (near and len(factors) == 1):
            break
        tried = objective.points(scores, nudges)
        falls = [before - _cost(objective, candidate, redundancy) for candidate in tried]
        if falls[best := int(np.argmax(falls))] > 0:
            return tried[best], dampings[best] / 10, falls[best], foretold[best]
    return point, damping, 0.0, foretold.max()


def _cost(objective: Objective, point: Point, redundancy: float) -> float:
    prior = (point.scores**2).sum() + (point.nudges**2).sum()
    return float(objective.costs(point).sum() / redundancy + prior)


def _proposed(objective: Objective, evidence: Evidence, dampings: Array) -> tuple[Array, Array]:
    start, logs = evidence.point.scores, evidence.quadratic()
    anchors = start * (dampings / (1 + dampings))[:, None]
    scores = settle(objective.unknowns, logs.root, logs.target, anchors, 1 + dampings, start)
    return scores, evidence.nudges(objective.unknowns.features(scores), 1 / (1 + dampings / 100))
