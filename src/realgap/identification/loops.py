"""Gains that a descent gets wrong: it runs astray, or cannot reach a loop's real one.

A vendor's model may have fifty times the servo's kp, and a firmware's gain has units of its own.
Too stiff a loop is always at a force limit, where its gain hardly shows in the motion.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from realgap.errors import listed
from realgap.identification.gaps import share_of
from realgap.identification.replay import Replay
from realgap.identification.solving import Solution, first_gain
from realgap.identification.unknowns import loops_of
from realgap.identification.windows import Windows, sample_period
from realgap.logs import Log
from realgap.parameters.names import matches
from realgap.parameters.rules import resolve

_FACTORS = (1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 10.0, 30.0, 100.0, 1e3)
_DELAYS = (0.0, 0.03)  # s
_DOUBT = 5.0  # the factor, either way, within which each loop's gain is then fitted
_PROMISING = 2.0  # times the fit's errors: so near with nothing fitted, a factor is worth a fit
_ASTRAY = 4.0  # standard deviations of the prior
_BETTER = 0.7  # of the first fit's errors


def with_near_gains(
    solution: Solution,
    priors: Mapping[str, Any],
    solved: Callable[[Mapping[str, Any], Sequence[str]], Solution],
) -> Solution:
    """Where a gain has run far from its prior, a second solution in which the gains move last, if
    it is better; else the first.

    A light part's gain and mass can grow together unseen. So the first steps may use that mass to
    explain a heavier part's errors, and the way back is long.
    """
    unknowns = solution.objective.unknowns
    first = first_gain(unknowns)
    scores = dict(zip(unknowns.names, solution.point.scores, strict=True))
    gains = [n for n in scores if matches("actuator.*.gain", n) and n != first]
    if all(abs(scores[name]) < _ASTRAY for name in gains):
        return solution
    # Beside gains that are held, the first would no longer seem to need it.
    held = {name: value for name, value in unknowns.held.items() if name == first}
    second = replace(solved({**priors, **held}, gains), notes=solution.notes)
    better = share_of(second.objective.deviations, solution.objective.deviations) < 1
    return second if better else solution


def with_far_gains(
    solution: Solution,
    few: Windows,
    priors: Mapping[str, Any],
    solved: Callable[[Mapping[str, Any]], Solution],
) -> Solution:
    """A second solution from other gains, if it is clearly better; else the first.

    `solved` fits under some entries of `[fit]`. Gains that `priors` speak of are left alone.
    """
    unknowns = solution.objective.unknowns
    assembly = unknowns.assembly
    given = resolve(priors, assembly.parameters)
    free = assembly.parameters.keys() - given.keys()
    loops = [loop for loop in loops_of(assembly) if f"{loop}.gain" in free]
    if not loops:
        return solution
    factors, delays = np.array(list(itertools.product(_FACTORS, _DELAYS))).T
    tried = unknowns.values(np.zeros((len(factors), len(unknowns.names))))
    tried |= {f"{loop}.gain": factors for loop in loops}
    tried |= {name: delays for loop in loops if (name := f"{loop}.delay") not in given}
    replay = Replay(solution.robot, few)
    errors, fitted = (replay.errors(values) for values in (tried, solution.values))
    shares = share_of(errors, fitted)
    if shares.min() > _PROMISING:
        return solution
    factor = float(factors[shares.argmin()])
    prior = {"log_uniform": [factor / _DOUBT, factor * _DOUBT]}
    gains = [f"{loop}.gain" for loop in loops]
    second = solved({**dict.fromkeys(gains, prior), **priors})
    if share_of(second.objective.deviations, solution.objective.deviations) > _BETTER:
        return solution
    note = (
        f"The loops act far unlike their stated gains, so {listed(gains)} were fitted from "
        f"{factor / _DOUBT:.2g} to {factor * _DOUBT:.2g}. Give the real kp and kd if you know them."
    )
    return replace(second, notes=(*second.notes, note))


def jolted(solution: Solution, logs: Sequence[Log]) -> list[str]:
    """The loops that a usual step of their target throws to the force limit, in logs that are too
    slow to show the jolt. Their windows start from a smooth motion that never was."""
    assembly, values, found = solution.objective.unknowns.assembly, solution.values, []
    if not (loops := loops_of(assembly)):
        return []
    period = sample_period(logs)
    for command, name in assembly.actuators.items():
        actuator, loop = assembly.model.actuator(name), f"actuator.{name}"
        if loop in loops and actuator.forcelimited[0]:
            sent = [stretch.commands[command] for log in logs for stretch in log.stretches]
            steps = np.concatenate([[0], *(np.abs(np.diff(series.values)) for series in sent)])
            force = np.median(steps) * actuator.gainprm[0] * values.get(f"{loop}.gain", 1.0)
            unseen = period > np.median([series.period for series in sent]) / 3
            if unseen and force > np.abs(actuator.forcerange).max():
                found.append(loop)
    return found
