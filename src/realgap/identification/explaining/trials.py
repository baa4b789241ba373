"""Fitting one more effect, and scoring it on windows that were left out of its fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.identification.explaining.candidate import with_effect
from realgap.identification.explaining.screening import Lead
from realgap.identification.objective import Objective, Point
from realgap.identification.optimiser import descend
from realgap.identification.replay import Replay
from realgap.identification.solving import Solution, begin

FOLDS = 5
_BLOCKS = 20  # of neighbouring windows, whose gains count as independent
_ROUNDS = 6


@dataclass(frozen=True)
class Trial:
    lead: Lead
    solution: Solution
    gain: float  # the share by which the RMS gap fell on left-out windows
    sureness: float  # that gain in standard errors


def left_out_errors(solution: Solution) -> Point:
    """Each window's errors, at the values that the windows of the other folds alone give."""
    objective, evidence = solution.objective, solution.evidence
    rows = np.arange(len(solution.point.errors))
    folds = rows * min(FOLDS, len(rows)) // len(rows)
    scores = evidence.without(folds == np.unique(folds)[:, None])
    nudges = evidence.nudges(objective.unknowns.features(scores), np.ones((len(scores), 1)))
    errors = np.stack([point.errors for point in objective.points(scores, nudges)])
    return Point(solution.point.scores, solution.point.nudges, errors[folds, rows])


def fit_lead(base: Solution, lead: Lead, stepped: Callable[[], object]) -> Solution:
    unknowns = base.objective.unknowns.adding(with_effect(base.robot, lead.effect), lead.priors)
    known = dict(zip(base.objective.unknowns.names, base.point.scores, strict=True)) | lead.scores
    replay = Replay(unknowns.assembly.robot, base.objective.replay.windows)
    objective, point = begin(replay, unknowns, unknowns.scores(known), base.point.nudges)
    point, evidence = descend(objective, point, None, _ROUNDS, 3.0, stepped)
    return Solution(objective, point, evidence, base.notes)


def judge(objective: Objective, before: Point, lead: Lead, solution: Solution) -> Trial:
    """Set the left-out errors `before` beside those of a solution with one more effect."""
    old, new = (
        objective.costs(point) + objective.negligible
        for point in (before, left_out_errors(solution))
    )
    overlap = objective.replay.windows.overlap
    blocks = max(min(_BLOCKS, len(old) // (2 * overlap)), 2)
    falls: Array = np.array(
        [
            1 - 2 * later.sum() / (earlier.sum() + later.sum())
            for earlier, later in zip(*(np.array_split(c, blocks) for c in (old, new)), strict=True)
            if len(earlier)
        ]
    )
    sureness = falls.mean() * np.sqrt(len(falls) - 1) / max(falls.std(), 1e-9)
    return Trial(lead, solution, float(1 - np.sqrt(new.sum() / old.sum())), float(sureness))
