"""From the priors to the values that predict the logs best."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.identification.evidence import Evidence
from realgap.identification.gaps import share_of
from realgap.identification.objective import Objective, Point
from realgap.identification.optimiser import descend
from realgap.identification.replay import Replay
from realgap.identification.slopes import Slopes
from realgap.identification.unknowns import Unknowns, loops_of
from realgap.identification.windows import cut_windows
from realgap.logs import Log
from realgap.parameters.rules import resolve
from realgap.robot import Robot

_TO_BEGIN = 50  # short windows
_FEW = 40  # windows; with fewer, they overlap, so that where they fall matters less
_PLENTY = 400
_MOST_OVERLAP = 4
_LATER = np.linspace(0, 3.5, 22)  # standard deviations of the prior
_CLEARLY = 0.5  # of the errors
_UNEVEN = 0.3  # the share of the windows that hold the error, in effect


@dataclass(frozen=True)
class Solution:
    objective: Objective
    point: Point
    evidence: Evidence
    notes: tuple[str, ...]

    @property
    def robot(self) -> Robot:
        return self.objective.replay.robot

    @property
    def values(self) -> dict[str, Array]:
        return self.objective.unknowns.values(self.point.scores[None])


def solve(
    unknowns: Unknowns,
    logs: Sequence[Log],
    seconds: float,
    stepped: Callable[[], object],
    free_gains: bool = False,
    later: Sequence[str] = (),
) -> Solution:
    """From the priors to the optimum, by way of short windows, which have few false optima.

    The unknowns `later` stay at their priors' middle in those.
    """
    robot = unknowns.assembly.robot
    short = Replay(robot, cut_windows(robot, logs, seconds / 4, most=_TO_BEGIN))
    # A sensor as late as a short window is long would only repeat the log, and so seem perfect.
    late = [n for n in unknowns.names if n.startswith("sensor.") and n.endswith((".delay", ".lag"))]
    late += later
    everything, usual = unknowns, unknowns.values(np.zeros((1, len(unknowns.names))))
    if len(late) < len(unknowns.names):
        unknowns = replace(unknowns, held={**unknowns.held, **{n: usual[n][0] for n in late}})
    objective, point = begin(short, unknowns, _first_scores(short, unknowns))
    if np.isnan(point.errors).any(axis=(1, 2)).mean() > 0.5:
        raise InputError(
            f"{robot.model.name} blows up when the logged commands drive it. Check their units, "
            "the model's masses and its time step with `realgap check`."
        )
    notes, slopes = [], Slopes(objective, point)
    if not free_gains and (gain := _redundant_gain(slopes)):
        slopes, everything = slopes.hold(gain, 1.0), everything.holding(gain, 1.0)
        notes.append(
            f"{gain} is held at 1. This motion fixes only ratios: with every gain, mass and "
            "friction scaled alike it would be the same. If that motor is 10 % weaker than its "
            "command says, the true values of all those are 10 % lower too."
        )
    point, _ = descend(objective, slopes.point, None, 15, 10.0, stepped, slopes)
    scores = everything.scores(dict(zip(objective.unknowns.names, point.scores, strict=True)))
    return _solved(everything, scores, tuple(notes), logs, seconds, stepped)


def _first_scores(replay: Replay, unknowns: Unknowns) -> Array:
    """The priors' middle; but with the commands' delay where a scan finds it, if they drive loops.

    A stiff loop that is far too early is at its force limit, and a little more delay shows no gain.
    """
    late = np.isin(unknowns.names, unknowns.alike)
    if not (late.any() and loops_of(unknowns.assembly)):
        return np.zeros(len(late))
    tried = np.outer(_LATER / np.sqrt(late.sum()), late)
    errors = replay.errors(unknowns.values(tried))
    shares = share_of(errors, errors[0])
    return tried[shares.argmin() if shares.min() < _CLEARLY else 0]


def refine(
    solution: Solution, logs: Sequence[Log], seconds: float, stepped: Callable[[], object]
) -> Solution:
    """Go on from a solution, with other logs or windows."""
    unknowns, scores = solution.objective.unknowns, solution.point.scores
    return _solved(unknowns, scores, solution.notes, logs, seconds, stepped)


def _solved(
    unknowns: Unknowns,
    scores: Array,
    notes: tuple[str, ...],
    logs: Sequence[Log],
    seconds: float,
    stepped: Callable[[], object],
) -> Solution:
    robot = unknowns.assembly.robot
    overlap = min(math.ceil(_FEW * seconds / sum(log.seconds for log in logs)), _MOST_OVERLAP)
    replay = Replay(robot, cut_windows(robot, logs, seconds, overlap=overlap))
    objective, point = begin(replay, unknowns, scores)
    point, evidence = descend(objective, point, None, 30, 0.5, stepped)
    return Solution(objective, point, evidence, notes)


def steadied(solution: Solution, logs: Sequence[Log], stepped: Callable[[], object]) -> Solution:
    """Where a few windows hold most of the error, go on with windows that overlap.

    Otherwise the result would depend on where those few happen to begin.
    """
    windows, costs = solution.objective.replay.windows, solution.objective.costs(solution.point)
    if costs.sum() ** 2 > _UNEVEN * len(costs) * (costs**2).sum():
        return solution
    overlap = min(_PLENTY * windows.overlap // len(windows), _MOST_OVERLAP)
    if overlap <= windows.overlap:
        return solution
    replay = Replay(
        solution.robot, cut_windows(solution.robot, logs, windows.seconds, overlap=overlap)
    )
    objective, point = begin(replay, solution.objective.unknowns, solution.point.scores)
    point, evidence = descend(objective, point, solution.evidence, 12, 0.5, stepped)
    return Solution(objective, point, evidence, solution.notes)


def begin(
    replay: Replay, unknowns: Unknowns, scores: Array, nudges: Array | None = None
) -> tuple[Objective, Point]:
    """An objective that is scaled to the errors at these scores, and its point there."""
    objective = Objective(replay, unknowns)
    if nudges is None:
        nudges = np.zeros((len(replay.windows), len(replay.starts.errors)))
    (point,) = objective.points(scores[None], nudges[None])
    objective.rescale(point)
    objective.coarsen(point)
    return objective, point


def first_gain(unknowns: Unknowns) -> str | None:
    gains = (f"actuator.{name}.gain" for name in unknowns.assembly.actuators.values())
    return next((gain for gain in gains if gain in unknowns.assembly.parameters), None)


def own_gains(unknowns: Unknowns, priors: Mapping[str, Any]) -> bool:
    """Whether `[fit]` has an entry for the gain that would otherwise be held."""
    return first_gain(unknowns) in resolve(priors, unknowns.assembly.parameters)


def _redundant_gain(slopes: Slopes) -> str | None:
    """The first motor's gain, if the other unknowns can make up for any change in it."""
    names, gain = slopes.objective.unknowns.names, first_gain(slopes.objective.unknowns)
    if gain not in names:
        return None
    products = slopes.products(slopes.point).sum(axis=0)[: len(names), : len(names)]
    own = names.index(gain)
    others = np.delete(np.arange(len(names)), own)
    shared = products[others, own]
    explained = shared @ np.linalg.pinv(products[np.ix_(others, others)], rcond=1e-12) @ shared
    return gain if products[own, own] - explained <= 1e-4 * products[own, own] else None
