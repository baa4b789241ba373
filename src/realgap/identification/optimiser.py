"""Levenberg-Marquardt over the unknowns and every window's start."""

from collections.abc import Callable

import numpy as np

from realgap.identification.evidence import Evidence, settle
from realgap.identification.objective import Objective, Point
from realgap.identification.windows import SAMPLES

_TRIES = ((1,), (10, 300), (1e4, 1e6))  # factors on the damping, until a step succeeds


def descend(
    objective: Objective,
    point: Point,
    evidence: Evidence | None,
    rounds: int,
    enough: float,
    stepped: Callable[[], object],
) -> tuple[Point, Evidence]:
    """Step until the chi-square falls by less than `enough`. Returns the last derivatives too.

    `evidence`, from an earlier descent, tells which directions are worth differentiating.
    """
    most = SAMPLES * len(objective.deviations) * objective.replay.windows.overlap
    redundancy = evidence.redundancy if evidence else most / 4
    damping = 0.1
    for _ in range(rounds):
        objective.rescale(point)
        evidence = Evidence(objective, point, evidence.seen() if evidence else None)
        redundancy = evidence.calibrate(redundancy, most)
        before = _cost(objective, point, redundancy)
        stepped()
        for factors in _TRIES:
            dampings = (damping + 0.1 * (factors[0] > 1)) * np.array(factors)
            tried = _steps(objective, evidence, dampings)
            costs = [_cost(objective, candidate, redundancy) for candidate in tried]
            if min(costs) < before:
                point, damping = tried[np.argmin(costs)], dampings[np.argmin(costs)] / 10
                break
        if before - min(costs) < enough:
            break
    assert evidence is not None
    return point, evidence


def _cost(objective: Objective, point: Point, redundancy: float) -> float:
    prior = (point.scores**2).sum() + (point.nudges**2).sum()
    return float(objective.costs(point).sum() / redundancy + prior)


def _steps(objective: Objective, evidence: Evidence, dampings: np.ndarray) -> list[Point]:
    start, logs = evidence.point.scores, evidence.quadratic()
    anchors = start * (dampings / (1 + dampings))[:, None]
    scores = settle(objective.unknowns, logs.root, logs.target, anchors, 1 + dampings, start)
    nudges = evidence.nudges(objective.unknowns.features(scores), 1 / (1 + dampings / 100))
    return objective.points(scores, nudges)
