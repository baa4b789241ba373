"""From the evidence at the optimum to joint samples and intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from realgap.arrays import Array, Named
from realgap.identification.combinations import combinations
from realgap.identification.evidence import Evidence, Quadratic, settle
from realgap.identification.noise import noise_of
from realgap.identification.unknowns import Unknowns
from realgap.logs import Log
from realgap.logs.log import samples
from realgap.parallel.pieces import cut, side_by_side
from realgap.parameters import Parameter
from realgap.parameters.distributions import SCORE_95
from realgap.robot.signals import sensor_of
from realgap.worlds.twin import Estimate

SAMPLES = 400
_AT_ONCE = 400_000  # samples times unknowns squared
_STEP = 1e-6
_WIDER = 10.0  # an identified parameter stays so when every prior is this many times wider


@dataclass(frozen=True)
class Posterior:
    estimates: dict[str, Estimate]
    samples: dict[str, Array]  # of those that are not held
    combinations: dict[str, Estimate]  # those that are identified


def posterior(unknowns: Unknowns, evidence: Evidence, best: Array, seed: int) -> Posterior:
    """Draw scores from the prior, and move each until it agrees with a resampled log.

    Directions that the logs cannot see are never moved, so they keep their prior.
    """
    return posterior_of(unknowns, evidence.quadratic(by_direction=True), best, seed)


def posterior_of(
    unknowns: Unknowns, logs: Quadratic, best: Array, seed: int, errors: Array | None = None
) -> Posterior:
    """The same for any quadratic. `errors` (sample, row) replace its normal ones."""
    generator = np.random.default_rng(seed)
    anchors = _paired_normals(generator, len(best))
    if errors is None:
        errors = _paired_normals(generator, len(logs.target))
    targets = logs.target + errors

    def settled(rows: slice) -> Array:
        pulls = np.ones(SAMPLES)[rows]
        return settle(unknowns, logs.root, targets[rows], anchors[rows], pulls, best)

    parts = cut(SAMPLES, max(_AT_ONCE // len(best) ** 2, 25))
    drawn = unknowns.values(np.vstack(list(side_by_side(settled, parts, here=True))))
    assembly, nearby = unknowns.assembly, best + _STEP * np.eye(len(best) + 1, len(best))
    prior = unknowns.values(_paired_normals(np.random.default_rng(0), len(best), 4000))
    # For each parameter and combination: under the prior, after the fit, and around the optimum.
    sets = [dict(values) for values in (prior, drawn, unknowns.values(nearby))]
    for values in sets:
        values |= {found.name: column for found, column in list(combinations(assembly, values))}
    spans = {name: tuple(np.percentile(values, [5, 95])) for name, values in sets[0].items()}
    unaided = _unaided_widths(unknowns, logs.root, best, spans, sets[2])
    possible = assembly.complete(unknowns.values(best[None]), 1)

    def estimate(parameter: Parameter, value: float) -> Estimate:
        name = parameter.name
        return _estimate(parameter, float(value), sets[1][name], spans[name], unaided[name])

    estimates = {
        n: estimate(p, possible[n][0]) for n, p in assembly.parameters.items() if n in drawn
    }
    nominal = {name: np.array([p.nominal]) for name, p in assembly.parameters.items()}
    combined = {
        found.name: estimate(replace(found, nominal=float(before[0])), sets[2][found.name][-1])
        for found, before in combinations(assembly, nominal)
    }
    return Posterior(
        estimates,
        {name: drawn[name] for name in estimates if not estimates[name].held},
        {name: found for name, found in combined.items() if found.identified},
    )


def noise_posterior(
    unknowns: Unknowns, logs: Sequence[Log], errors: Mapping[str, float], seed: int
) -> Posterior:
    """Each sensor's noise, read off the logs' roughness.

    In a slow log motion looks like roughness too, so the replay's `errors` bound it from above.
    """
    found, generator = Posterior({}, {}, {}), np.random.default_rng([seed, 1])
    measurements = unknowns.assembly.robot.measurements
    for sensor in dict.fromkeys(map(sensor_of, measurements)):
        name, signals = f"{sensor}.noise", [n for n in measurements if sensor_of(n) == sensor]
        if name in unknowns.held:
            continue
        if sensor.endswith(".orientation"):  # of length 1, so its largest part hardly has noise
            signals.remove(max(signals, key=lambda n: np.abs(samples(logs, n)).mean()))
        every = [s.measurements[n] for log in logs for s in log.stretches for n in signals]
        size, factors = noise_of(every, SAMPLES, generator)
        size = min(size, *(1.2 * float(errors[signal]) for signal in signals))
        drawn = found.samples[name] = size * factors
        prior = (0.0, max(samples(logs, signals[0]).std(), size))
        found.estimates[name] = _estimate(unknowns.assembly.parameters[name], size, drawn, prior, 0)
    return found


def _paired_normals(generator: np.random.Generator, width: int, count: int = SAMPLES) -> Array:
    """Normal draws in opposite pairs, which steadies their quantiles."""
    half = generator.standard_normal((count // 2, width))
    return np.vstack([half, -half])


def _unaided_widths(
    unknowns: Unknowns, root: Array, best: Array, spans: Mapping[str, tuple], moved: Named
) -> dict[str, float]:
    """Each parameter's interval, linearised, if the priors hardly helped.

    An interval can shrink through a prior alone: a smaller mass brings a smaller inertia, and a
    known mass times distance narrows both. That is not the logs telling either.
    """
    slopes = {name: (values[:-1] - values[-1]) / _STEP for name, values in moved.items()}
    scales = np.full(len(best), _WIDER)
    for i, name in enumerate(unknowns.names):
        if name in unknowns.rules and slopes[name][i]:
            scales[i] *= max(1, np.ptp(spans[name]) / (2 * SCORE_95 * abs(slopes[name][i])))
    seen = root @ unknowns.slopes(best[None])[0] * scales
    axes, sizes, _ = np.linalg.svd(np.vstack([seen, np.eye(len(best))]).T, full_matrices=False)
    return {
        name: float(2 * SCORE_95 * np.linalg.norm(slope * scales @ axes / sizes))
        for name, slope in slopes.items()
    }


def _estimate(
    parameter: Parameter, value: float, drawn: Array, prior: tuple, unaided: float
) -> Estimate:
    held = not np.ptp(prior) and not np.ptp(drawn)
    low, high = (value, value) if held else np.percentile(drawn, [5, 95])
    if parameter.low == 0 and low < (high - low) / 5 and prior[0] < prior[1] / 100:
        low = 0.0  # it may well be absent
    low, high = float(min(low, value)), float(max(high, value))
    identified = not held and max(high - low, unaided) <= np.ptp(prior) / 2
    return Estimate(
        value,
        low,
        high,
        bool(identified),
        held,
        parameter.unit,
        parameter.nominal,
        *map(float, prior),
    )
