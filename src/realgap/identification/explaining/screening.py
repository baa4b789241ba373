"""A quick estimate of what each effect would gain, without fitting it.

An effect is switched on at a few settings. What it changes, less all that the other unknowns and
the windows' starts could have changed too, is compared with the errors that are left.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from realgap.arrays import Array
from realgap.effects.catalogue import name_of
from realgap.identification.explaining.candidate import Candidate, candidate_of
from realgap.identification.replay import Replay
from realgap.identification.slopes import Slopes
from realgap.identification.solving import Solution
from realgap.parallel.pieces import sent_once, side_by_side
from realgap.parameters.distributions import Amount, Distribution
from realgap.robot.effect import Effect

_FURTHEST = 20.0  # times a probe's strength
_LIMIT_FURTHEST = 1.5  # for a limit, whose effect does not scale


@sent_once
@dataclass(frozen=True, eq=False)
class Lead:
    effect: Effect
    priors: Mapping[str, Distribution]  # of its own parameters
    gain: float  # the share by which the RMS gap should fall
    scores: dict[str, float]  # where its fit should start


class Screen:
    def __init__(self, solution: Solution) -> None:
        self._solution, objective, point = solution, solution.objective, solution.point
        found = Slopes(objective, point, solution.evidence.seen())
        slopes, along = found.weighted(point), found.directions.shape[1]
        redundancy = solution.evidence.redundancy
        self._nudges = slopes[:, along:-1]
        own = self._nudges @ self._nudges.transpose(0, 2, 1)
        self._inverse = np.linalg.inv(own + redundancy * np.eye(own.shape[1]))
        self._slopes, self._free = slopes[:, :along], self._past_starts(slopes[:, :along])
        # The priors are widened, since a model that lacks an effect bends far to make up for it.
        self._gram = _dot(self._slopes, self._free) + 0.1 * redundancy * np.eye(along)
        self._errors = slopes[:, -1:]
        self._total = (self._errors**2).sum() + objective.negligible.sum()
        self._before = objective.rough.predict(solution.values, point.nudges[None])

    def leads(
        self,
        effects: Sequence[Effect],
        scales: Mapping[str, float],
        own: Sequence[Effect],
        stepped: Callable[[str], object],
    ) -> list[Lead]:
        """For those of the effects that the robot can take, the most promising first."""

        def screened(effect: Effect) -> Lead | None:
            candidate = candidate_of(self._solution.robot, effect, scales, effect in own)
            return None if candidate is None else self._lead(candidate)

        # A lasting effect's past is rebuilt when it is first met, and its trial will need the same.
        found = side_by_side(screened, effects, here=any(effect.lasting for effect in effects))
        leads = []
        for effect, lead in zip(effects, found, strict=True):
            stepped(f"screening {name_of(effect)}")
            if lead:
                leads.append(replace(lead, effect=effect))  # and not a cluster's copy of it
        return sorted(leads, key=lambda lead: -lead.gain)

    def _lead(self, candidate: Candidate) -> Lead:
        probes = list(candidate.probes())
        changes = self._changes(candidate, [scores for _, scores in probes])
        new = self._past_starts(changes)
        explained = np.linalg.solve(self._gram, _dot(self._slopes, new))
        new -= np.einsum("dp,wds->wps", explained, self._free)
        sizes, pulls = np.diag(_dot(changes, new)).clip(1e-12), -_dot(new, self._errors)[:, 0]
        # Where a joint just breaks loose, one window may swamp what all the others agree on.
        squares, each = (new**2).sum(axis=2), np.arange(len(probes))
        worst = squares.argmax(axis=0)
        rest = np.maximum(sizes - squares[worst, each], sizes / 3)
        others = pulls + (new[worst, each] * self._errors[worst, 0]).sum(axis=1)
        sizes, pulls = np.where(others**2 / rest > pulls**2 / sizes, [rest, others], [sizes, pulls])
        best: dict[str, tuple[float, dict[str, float]]] = {}
        for (name, scores), size, pull in zip(probes, sizes, pulls, strict=True):
            most = _FURTHEST if candidate.scales(name) else _LIMIT_FURTHEST
            signed = candidate.scales(name) and not isinstance(candidate.priors[name], Amount)
            factor = np.clip(pull / size, -most * signed, most)
            if candidate.scales(name):
                scores = {**scores, name: candidate.stretched(name, scores[name], factor)}
            fall = factor * (2 * pull - factor * size)
            if name not in best or fall > best[name][0]:
                best[name] = (fall, scores)
        share = min(sum(fall for fall, _ in best.values()) / self._total, 1)
        start = {name: score for _, scores in best.values() for name, score in scores.items()}
        return Lead(candidate.effect, candidate.priors, float(1 - np.sqrt(1 - share)), start)

    def _changes(self, candidate: Candidate, probes: list[dict[str, float]]) -> Array:
        """What each probe does to the predictions, (window, probe, sample)."""
        solution, assembly = self._solution, candidate.assembly
        values = {name: value.repeat(len(probes)) for name, value in solution.values.items()}
        for name in candidate.priors:
            nominal = assembly.parameters[name].nominal
            values[name] = np.array(
                [
                    candidate.value(name, probe[name]) if name in probe else nominal
                    for probe in probes
                ]
            )
        rough, nudges = solution.objective.rough, solution.point.nudges[None]
        replay = Replay(assembly.robot, rough.windows, rough.timestep)
        after = replay.predict(values, nudges.repeat(len(probes), axis=0))
        return solution.objective.weighted(solution.point, np.nan_to_num(after - self._before))

    def _past_starts(self, rows: Array) -> Array:
        """Rows without the part that a nudge to each window's start could make."""
        return rows - rows @ self._nudges.transpose(0, 2, 1) @ self._inverse @ self._nudges


def _dot(one: Array, other: Array) -> Array:
    """The inner product of each row of one with each of the other, over all windows."""
    return (one @ other.transpose(0, 2, 1)).sum(axis=0)
