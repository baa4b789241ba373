"""A spread for a robot that has not been fitted: the priors that a fit would start from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from realgap.errors import InputError
from realgap.identification.coverage import coverage_of
from realgap.identification.scales import scales_of
from realgap.identification.unknowns import choose_unknowns
from realgap.logs import Log
from realgap.parameters.rules import resolve
from realgap.robot.signals import sensor_of
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

NOISE = 0.002  # of a signal's range, for a sensor of which nothing is known
_SAMPLES = 400
_FURTHEST = 2.0  # scores. The priors' far tails hold blunders, for which no command is safe.


def with_priors(twin: Twin, logs: Sequence[Log], seed: int) -> Twin:
    """`logs` are simulated motion like that to come. Its size sets the size of the priors."""
    robot, assembly = twin.robot, assemble(twin.robot)
    unknowns = choose_unknowns(assembly, scales_of(assembly, logs), robot.priors)
    gain = f"actuator.{next(iter(assembly.actuators.values()))}.gain"
    if gain in unknowns.names and gain not in resolve(robot.priors, assembly.parameters):
        unknowns = unknowns.holding(gain, 1.0)  # as a fit would: motion fixes only ratios to it
    if not unknowns.names:
        raise InputError("[fit] holds every parameter, so there is nothing to find out.")
    scores = np.random.default_rng([seed, 2]).standard_normal((_SAMPLES, len(unknowns.names)))
    samples = unknowns.values(scores.clip(-_FURTHEST, _FURTHEST))
    coverage = coverage_of(robot, logs)
    best = {f"{sensor_of(n)}.noise": NOISE * float(np.ptp(coverage[n])) for n in robot.measurements}
    best |= {name: float(v[0]) for name, v in unknowns.values(0 * scores[:1]).items()}
    return replace(twin, spread=replace(twin.spread, samples=samples, best=best), coverage=coverage)
