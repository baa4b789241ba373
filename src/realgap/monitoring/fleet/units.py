"""What each unit's own logs say, in features that all units share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, at
from realgap.identification.evidence import Evidence, Quadratic
from realgap.identification.limits import lift_limits
from realgap.identification.scales import scales_of
from realgap.identification.slopes import Slopes
from realgap.identification.solving import Solution, begin, own_gains, refine, solve, steadied
from realgap.identification.unknowns import Unknowns, choose_unknowns
from realgap.identification.windows import cut_windows, default_seconds
from realgap.logs import Log, Logs
from realgap.parallel.pieces import side_by_side
from realgap.progress import progress
from realgap.robot import Robot
from realgap.worlds.assembly import assemble

_ASTRAY = 2.0


@dataclass(frozen=True, eq=False)
class Alone:
    """One unit, fitted to its own logs."""

    logs: tuple[Log, ...]
    window: float  # s
    scores: Array
    evidence: Quadratic  # with every gain free
    gaps: Mapping[str, float]  # each signal's typical error
    held_gain: bool  # its motion fixed only ratios to the first motor's gain


def fit_alone(robot: Robot, units: Mapping[str, Logs]) -> tuple[Unknowns, dict[str, Alone]]:
    """Fit each unit under the same priors, so that their features mean the same."""
    _require_own_logs(units)
    every = [log for logs in units.values() for log in logs.fit]
    robot = lift_limits(robot, every)
    for name, logs in units.items():
        with at(f'unit "{name}"'):
            cut_windows(robot, logs.fit, logs.window, most=1)  # says what is lacking, before work
    unknowns = choose_unknowns(assemble(robot), scales_of(assemble(robot), every), robot.priors)
    if not unknowns.names:
        raise InputError("[fit] holds every parameter, so the units cannot differ.")
    head, *rest = units.items()
    alone, first = _unit(unknowns, None, head)
    others = side_by_side(
        lambda unit: _unit(unknowns, first, unit)[0], rest, "Fitting", "unit", in_turn=True
    )
    return unknowns, dict(zip(units, [alone, *others], strict=True))


def _unit(
    unknowns: Unknowns, first: Solution | None, unit: tuple[str, Logs]
) -> tuple[Alone, Solution]:
    name, logs = unit
    with at(f'unit "{name}"'), progress(f"Fitting {name}", None, "step") as stepped:
        own = tuple({log.fingerprint: log for log in logs.fit}.values())
        solution = _solved(unknowns, own, logs.window or default_seconds(own), first, stepped)
        return _alone(unknowns, own, solution), solution


def _require_own_logs(units: Mapping[str, Logs]) -> None:
    if len(units) < 2:
        raise InputError(f"a fleet needs two units or more, not {len(units)}. For one, use `fit`.")
    owners: dict[str, tuple[str, Log]] = {}
    for name, logs in units.items():
        if not logs.fit:
            raise InputError(f'unit "{name}" has no logs.')
        for log in logs.fit:
            owner, first = owners.setdefault(log.fingerprint, (name, log))
            if owner != name:
                copy = f" (as {first.path})" * (first.path != log.path)
                raise InputError(
                    f'{log.path} is a log of unit "{name}" and of unit "{owner}"{copy}. '
                    "Give each unit its own logs."
                )


def _solved(
    unknowns: Unknowns,
    logs: Sequence[Log],
    seconds: float,
    first: Solution | None,
    stepped: Callable[[], object],
) -> Solution:
    """From the first unit's values, which is quicker; afresh where that ends far worse than it."""
    solution = first and refine(first, logs, seconds, stepped)
    if not first or not solution or _gap(solution) > _ASTRAY * _gap(first):
        free = own_gains(unknowns, unknowns.assembly.robot.priors)
        fresh = solve(unknowns, logs, seconds, stepped, free)
        solution = min(solution or fresh, fresh, key=_gap)
    return steadied(solution, logs, stepped)


def _gap(solution: Solution) -> float:
    return float(np.exp(np.log(solution.objective.deviations).mean()))


def _alone(unknowns: Unknowns, logs: tuple[Log, ...], solution: Solution) -> Alone:
    robot = unknowns.assembly.robot
    fitted, evidence = solution.objective.unknowns.names, solution.evidence
    scores = unknowns.scores(dict(zip(fitted, solution.point.scores, strict=True)))
    held = fitted != unknowns.names
    if held:
        # With that gain held, a weak motor would show as every mass and friction being larger.
        objective, point = begin(solution.objective.replay, unknowns, scores, solution.point.nudges)
        evidence = Evidence(Slopes(objective, point), point)
        evidence.temper(solution.evidence.redundancy)
    gaps = dict(zip(robot.measurements, map(float, solution.objective.deviations), strict=True))
    window = solution.objective.replay.windows.seconds
    return Alone(logs, window, scores, evidence.quadratic(by_direction=True), gaps, held)


def loose_gain(unknowns: Unknowns, units: Sequence[Alone]) -> str | None:
    """The first motor's gain, if the logs fix only ratios to it."""
    gains = [f"actuator.{name}.gain" for name in unknowns.assembly.actuators.values()]
    gain = next((name for name in gains if name in unknowns.assembly.parameters), None)
    if gain is None or gain not in unknowns.names:
        return None
    if any(unit.held_gain for unit in units):
        return gain
    column, told = unknowns.names.index(gain), []
    for unit in units:  # under a prior from `[fit]` it is never held, however little the logs say
        slopes = unit.evidence.root @ unknowns.slopes(unit.scores[None])[0]
        own, others = slopes[:, column], np.delete(slopes, column, axis=1)
        told.append(np.linalg.norm(own - others @ np.linalg.lstsq(others, own, rcond=1e-6)[0]))
    return gain if np.median(told) < 1 else None
