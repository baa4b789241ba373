"""Fitting a twin to logs."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from realgap.arrays import Array
from realgap.errors import InputError, listed
from realgap.identification.comparing import describe_logs
from realgap.identification.coverage import coverage_of
from realgap.identification.evidence import Evidence
from realgap.identification.limits import lift_limits
from realgap.identification.objective import Objective, Point
from realgap.identification.optimiser import descend
from realgap.identification.posterior import noise_posterior, posterior
from realgap.identification.replay import Replay
from realgap.identification.scales import scales_of
from realgap.identification.unknowns import Unknowns, choose_unknowns
from realgap.identification.validation import validate
from realgap.identification.windows import MOST, cut_windows, default_seconds
from realgap.logs import Log, Logs
from realgap.parameters import Spread
from realgap.parameters.rules import resolve
from realgap.progress import progress
from realgap.robot import Robot
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble
from realgap.worlds.storing import best_world
from realgap.worlds.twin import LogRecord, Validation

_FEW = 40  # windows; with fewer, they overlap, so that where they fall matters less
_FITTED_SHARE = 0.75  # of each log, where there are no held-out ones


@dataclass(frozen=True)
class Solution:
    objective: Objective
    point: Point
    evidence: Evidence
    notes: tuple[str, ...]

    @property
    def values(self) -> dict[str, Array]:
        return self.objective.unknowns.values(self.point.scores[None])


def fit(
    robot: Robot,
    logs: Logs | Log | Iterable[Log],
    priors: Mapping[str, Any] | None = None,
    *,
    seed: int = 0,
) -> Twin:
    """Estimate a robot's parameters from logs, with honest uncertainty.

    `priors` are entries as in `[fit]`, on top of the robot's own: a number holds a parameter, and
    a distribution is its prior. Held-out logs are only scored on; with none, the last quarter of
    each log is scored on first, and fitted to afterwards.
    """
    logs, priors = Logs.of(logs), {**robot.priors, **(priors or {})}
    robot = lift_limits(robot, logs.all)
    cut_windows(robot, logs.fit, logs.window, most=1)  # says what is lacking, before any work
    fitted = {log.fingerprint for log in logs.fit}
    if twice := [str(log.path) for log in logs.holdout if log.fingerprint in fitted]:
        raise InputError(f"{listed(twice)}: a held-out log must not be among those fitted to.")
    seconds = logs.window or default_seconds(logs.fit)
    # One thread in BLAS is as fast on matrices this small, and keeps the result repeatable.
    with threadpool_limits(1), progress("Fitting", None, "step") as stepped:
        first, scored, data = _split(logs, seconds)
        unknowns = choose_unknowns(assemble(robot), scales_of(assemble(robot), first), priors)
        unknowns = replace(unknowns, rules=_without_noise(unknowns.rules))
        if not unknowns.names:
            raise InputError("[fit] holds every parameter, so there is nothing to fit.")
        solution = solve(unknowns, first, seconds, stepped, free_gains=_own_gains(unknowns, priors))
        validation = None
        if scored:
            replay = Replay(robot, cut_windows(robot, scored, seconds))
            validation = validate(replay, solution.values, data, seed)
        if scored and not logs.holdout:
            solution = refine(solution, logs.fit, seconds, stepped)
        return _twin(solution, logs.fit, validation, seed)


def solve(
    unknowns: Unknowns,
    logs: Sequence[Log],
    seconds: float,
    stepped: Callable[[], object],
    free_gains: bool = False,
) -> Solution:
    """From the priors to the optimum, by way of short windows, which have few false optima."""
    robot = unknowns.assembly.robot
    short = Replay(robot, cut_windows(robot, logs, seconds / 4, most=100))
    objective, point = _begin(short, unknowns, np.zeros(len(unknowns.names)))
    if np.isnan(point.errors).any(axis=(1, 2)).mean() > 0.5:
        raise InputError(
            f"{robot.model.name} blows up when the logged commands drive it. Check their units, "
            "the model's masses and its time step with `realgap check`."
        )
    notes = []
    if not free_gains and (gain := _redundant_gain(objective, point)):
        unknowns = unknowns.holding(gain, 1.0)
        objective, point = _begin(short, unknowns, np.zeros(len(unknowns.names)))
        notes.append(
            f"{gain} is held at 1. This motion fixes only ratios: with every gain, mass and "
            "friction scaled alike it would be the same. If that motor is 10 % weaker than its "
            "command says, the true values of all those are 10 % lower too."
        )
    point, evidence = descend(objective, point, None, 15, 10.0, stepped)
    return refine(Solution(objective, point, evidence, tuple(notes)), logs, seconds, stepped)


def refine(
    solution: Solution, logs: Sequence[Log], seconds: float, stepped: Callable[[], object]
) -> Solution:
    """Go on from a solution, with other logs or windows."""
    unknowns = solution.objective.unknowns
    robot = unknowns.assembly.robot
    overlap = min(math.ceil(_FEW * seconds / sum(log.seconds for log in logs)), 4)
    replay = Replay(robot, cut_windows(robot, logs, seconds, overlap=overlap))
    objective, point = _begin(replay, unknowns, solution.point.scores)
    point, evidence = descend(objective, point, None, 30, 0.5, stepped)
    return Solution(objective, point, evidence, solution.notes)


def _begin(replay: Replay, unknowns: Unknowns, scores: Array) -> tuple[Objective, Point]:
    objective = Objective(replay, unknowns)
    nudges = np.zeros((1, len(replay.windows), len(replay.starts.errors)))
    (point,) = objective.points(scores[None], nudges)
    objective.rescale(point)
    objective.coarsen(point)
    return objective, point


def _first_gain(unknowns: Unknowns) -> str | None:
    gains = (f"actuator.{name}.gain" for name in unknowns.assembly.actuators.values())
    return next((gain for gain in gains if gain in unknowns.assembly.parameters), None)


def _own_gains(unknowns: Unknowns, priors: Mapping[str, Any]) -> bool:
    """Whether `[fit]` has an entry for the gain that would otherwise be held."""
    return _first_gain(unknowns) in resolve(priors, unknowns.assembly.parameters)


def _redundant_gain(objective: Objective, point: Point) -> str | None:
    """The first motor's gain, if the other unknowns can make up for any change in it."""
    names = objective.unknowns.names
    gain = _first_gain(objective.unknowns)
    if gain not in names:
        return None
    products = objective.products(point, np.eye(len(names))).sum(axis=0)[: len(names), : len(names)]
    own = names.index(gain)
    others = np.delete(np.arange(len(names)), own)
    shared = products[others, own]
    explained = shared @ np.linalg.pinv(products[np.ix_(others, others)], rcond=1e-12) @ shared
    return gain if products[own, own] - explained <= 1e-4 * products[own, own] else None


def _without_noise(rules: Mapping[str, Any]) -> dict[str, Any]:
    """A replay has no noise, so the optimiser cannot find it. It is read off the logs."""
    return {name: rule for name, rule in rules.items() if not _is_noise(name)}


def _is_noise(name: str) -> bool:
    return name.startswith("sensor.") and name.endswith(".noise")


def _split(logs: Logs, seconds: float) -> tuple[Sequence[Log], Sequence[Log], str]:
    """The logs to fit first, those to score on, and the latter in words."""
    if logs.holdout:
        return logs.fit, logs.holdout, describe_logs(logs.holdout, set())
    early, late = [], []
    for log in logs.fit:
        cuts = [(s, s.start + _FITTED_SHARE * (s.end - s.start)) for s in log.stretches]
        cuts = [(s, cut if s.end - cut > seconds / 2 else s.end) for s, cut in cuts]
        early.append(replace(log, stretches=_parts(s.cut(s.start, cut) for s, cut in cuts)))
        late.append(replace(log, stretches=_parts(s.cut(cut, s.end) for s, cut in cuts)))
    if not any(log.stretches for log in late):
        return logs.fit, (), ""
    return early, late, f"the last quarter of {describe_logs(logs.fit)}, left out of a first fit"


def _parts(parts: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(part for part in parts if part)


def _twin(
    solution: Solution, logs: Sequence[Log], validation: Validation | None, seed: int
) -> Twin:
    unknowns = solution.objective.unknowns
    assembly, robot = unknowns.assembly, unknowns.assembly.robot
    errors = dict(zip(robot.measurements, solution.objective.deviations, strict=True))
    dynamics = posterior(unknowns, solution.evidence, solution.point.scores, seed)
    noise = noise_posterior(unknowns, logs, errors, seed)
    estimates = dynamics.estimates | noise.estimates
    best = {name: found.value for name, found in estimates.items()}
    notes = [*assembly.notes, *solution.notes, *_limits_of_the_fit(solution, validation, best)]
    return Twin(
        robot,
        Spread(assembly.parameters, dynamics.samples | noise.samples, best),
        estimates,
        tuple(LogRecord(str(g.path), g.fingerprint, g.seconds, g.simulated) for g in logs),
        coverage_of(robot, logs),
        validation,
        tuple(notes),
        dynamics.combinations,
    )


def _limits_of_the_fit(
    solution: Solution, validation: Validation | None, best: Mapping[str, float]
) -> Iterable[str]:
    replay = solution.objective.replay
    robot = replay.robot
    if robot.commands:
        yield (
            "An actuator's delay is that of the whole loop, from command to measured position: "
            "logs cannot tell the command's share from the sensor's."
        )
    unset = [n for n in replay.assembly.state if n not in replay.starts.errors]
    if joints := [n.removesuffix(".position") for n in unset if n.endswith(".position")]:
        yield f"No log gives the position of {listed(joints)}, so windows start from the model's."
    if len(replay.windows) == MOST:
        yield f"The logs are long, so {MOST} windows spread evenly over them were fitted."
    if validation is None:
        yield "The logs are too short to keep any part out, so the twin has not been validated."
    if lacking := best_world(robot, best)[1]:
        yield f"twin.xml cannot hold {listed(lacking)}; twin.json does."
