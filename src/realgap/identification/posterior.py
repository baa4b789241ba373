"""From the evidence at the optimum to joint samples and intervals."""

from collections.abc import Sequence

import numpy as np

from realgap.arrays import Array, Named
from realgap.identification.evidence import Evidence, settle
from realgap.identification.objective import Point
from realgap.identification.smoothing import deviation, roughness
from realgap.identification.unknowns import Unknowns
from realgap.logs import Log
from realgap.robot import Robot
from realgap.robot.signals import sensor_of
from realgap.worlds import Estimate

SAMPLES = 400


def paired_normals(generator: np.random.Generator, width: int) -> Array:
    """Normal draws in opposite pairs, which halves the noise of their quantiles."""
    half = generator.standard_normal((SAMPLES // 2, width))
    return np.vstack([half, -half])


def sample_scores(
    unknowns: Unknowns, evidence: Evidence, best: Point, generator: np.random.Generator
) -> tuple[Array, Array]:
    """Scores drawn from the prior, and each moved until it agrees with a resampled log.

    Directions that the logs cannot see are never moved, so they keep their prior.
    """
    logs = evidence.quadratic(by_direction=True)
    prior = paired_normals(generator, len(best.scores))
    targets = logs.target + paired_normals(generator, len(logs.target))
    return prior, settle(unknowns, logs.root, targets, prior, np.ones(SAMPLES), best.scores)


def estimate(unknowns: Unknowns, name: str, value: float, drawn: Array, prior: Array) -> Estimate:
    parameter = unknowns.assembly.parameters[name]
    low, high = np.percentile(drawn, [5, 95]) if np.ptp(drawn) else (value, value)
    prior_low, prior_high = np.percentile(prior, [5, 95])
    if low - parameter.low < (high - low) / 5 and prior_low - parameter.low < prior_high / 5:
        low = parameter.low if parameter.low == 0 else low  # it may well be absent
    low, high = min(low, value), max(high, value)
    held = name in unknowns.held
    return Estimate(
        value,
        float(low),
        float(high),
        bool(not held and high - low <= (prior_high - prior_low) / 2 and high > low),
        held,
        parameter.unit,
        parameter.nominal,
        float(prior_low),
        float(prior_high),
    )


def sample_noise(
    robot: Robot, logs: Sequence[Log], errors: Named, generator: np.random.Generator
) -> dict[str, Array]:
    """Each sensor's noise, read off the logs' roughness; the first value is the best one.

    In a slow log motion looks like roughness too, so the replay's `errors` bound it from above.
    """
    found = {}
    for sensor in dict.fromkeys(map(sensor_of, robot.measurements)):
        names = [name for name in robot.measurements if sensor_of(name) == sensor]
        rough = np.concatenate(
            [roughness(s.measurements[n]) for log in logs for s in log.stretches for n in names]
        )
        size = min(deviation(rough), *(float(errors[name]) for name in names))
        parts = [deviation(part) for part in np.array_split(rough, min(16, len(rough)))]
        error = np.std(parts) / np.sqrt(max(len(parts) - 3, 1)) / max(np.mean(parts), 1e-300)
        scores = np.append(0, paired_normals(generator, 1))
        found[f"{sensor}.noise"] = size * np.exp(max(error, 0.01) * scores)
    return found
