"""Levenberg-Marquardt over the unknowns and every window's start.

Derivatives cost many times what a step does, so they serve for as long as their steps succeed.
"""

from collections.abc import Callable
from typing import NamedTuple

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
_SLIGHT = 0.03  # of the chi-square: a step that promises less is judged by its length as well
_WIDER = 5.0  # the variance of a real robot's intervals, beside what its chi-square implies
_ASTRAY = 20.0  # times the usual miss of a window's foretold fall


class _Step(NamedTuple):
    point: Point
    size: float  # what it was worth, as a fall in the chi-square
    faithful: bool  # it went much as the derivatives foretold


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
    stepper = _Stepper(objective, enough)
    for _ in range(rounds):
        slopes = slopes or Slopes(objective, point, evidence.seen() if evidence else None)
        moved = 0.0
        for use in range(_uses(slopes)):
            objective.rescale(point)
            evidence = Evidence(slopes, point)
            redundancy = evidence.calibrate(redundancy, most)
            stepped()
            near = moved < _NEAR * enough
            point, size, faithful = stepper.step(evidence, fresh=not use, near=near)
            if size < enough and near and (faithful or not use):
                return point, evidence
            moved += size
            if size < enough or not faithful:
                break
        slopes = None
    assert evidence is not None
    return point, evidence


def _uses(slopes: Slopes) -> int:
    """The steps that cost about as much as new derivatives would."""
    objective = slopes.objective
    worth = slopes.worlds * objective.rough.ticks // objective.replay.ticks
    return min(max(worth, 2), _MOST_USES) if slopes.kept else 1


class _Stepper:
    def __init__(self, objective: Objective, enough: float) -> None:
        self._objective, self._enough, self._damping = objective, enough, 0.1
        # How much of its step each start takes. Where a joint sticks, a few go far astray.
        self._trust = np.ones(len(objective.replay.windows))

    def step(self, evidence: Evidence, *, fresh: bool, near: bool) -> _Step:
        """Only `fresh` derivatives are worth a second try, and only `near` ones a last step."""
        point, before = evidence.point, self._costs(evidence.point, evidence)
        for turn, factors in enumerate(_TRIES[: None if fresh else 1]):
            dampings = (self._damping + 0.1 * bool(turn)) * np.array(factors)
            scores, nudges = self._proposed(evidence, dampings)
            foretold = evidence.falls(scores, nudges)
            promise = foretold.sum(axis=1).max()
            if not turn:
                length = np.inf
                if self._enough <= promise < _SLIGHT * before.sum():
                    length = _WIDER * evidence.squared_length(scores[0])
            slight = min(promise, length) < self._enough
            if slight and (turn or not near):
                break
            tried = self._objective.points(scores, nudges)
            falls = np.array([before - self._costs(candidate, evidence) for candidate in tried])
            best = int(falls.sum(axis=1).argmax())
            missed, fall = foretold[best] - falls[best], float(falls[best].sum())
            astray = missed > np.maximum(_ASTRAY * np.median(np.abs(missed)), foretold[best] / 2)
            self._trust = np.where(astray, self._trust / 4, np.minimum(1.5 * self._trust, 1))
            if fall > 0:
                self._damping = dampings[best] / 10
                faithful = slight or fall > _FAITHFUL * foretold[best].sum()
                return _Step(tried[best], min(fall, length), faithful)
        return _Step(point, 0.0, slight)

    def _costs(self, point: Point, evidence: Evidence) -> Array:
        """(window,): the chi-square, with the priors."""
        prior = (point.scores**2).sum() / len(point.nudges) + (point.nudges**2).sum(axis=1)
        return self._objective.costs(point) / evidence.redundancy + prior

    def _proposed(self, evidence: Evidence, dampings: Array) -> tuple[Array, Array]:
        start, logs = evidence.point.scores, evidence.quadratic()
        unknowns, anchors = self._objective.unknowns, start * (dampings / (1 + dampings))[:, None]
        scores = settle(unknowns, logs.root, logs.target, anchors, 1 + dampings, start)
        shares = self._trust / (1 + dampings[:, None] / 100)
        return scores, evidence.nudges(unknowns.features(scores), shares)
