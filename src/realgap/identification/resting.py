"""The bias and drift of IMUs and force sensors, from a recording at rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from realgap.arrays import Array
from realgap.effects import SensorDrift, SensorOffset
from realgap.errors import InputError
from realgap.logs import Log, Series
from realgap.parameters.names import split, whole
from realgap.robot import Robot
from realgap.robot.signals import sensor_of

DRIFTING = ("gyro", "accelerometer", "force", "torque")
_FEWEST = 200  # samples
_MOVING = 5.0  # times the noise of one sample
_SPANS = 8  # of the longest averaging time that a recording must hold


@dataclass(frozen=True)
class Rest:
    """What a sensor's Allan variance shows, in the terms of the effect `sensor_drift`."""

    noise: float  # the deviation of one sample
    instability: float
    instability_time: float  # s
    walk: float
    longest: float  # s: slower drift than this did not show


def allan_variance(series: Series, widths: Array) -> Array:
    """Half the mean squared step between neighbouring means of this many samples each."""
    sums = np.concatenate([[0], np.cumsum(series.values - series.values.mean())])
    steps = (sums[2 * n :] - 2 * sums[n:-n] + sums[: -2 * n] for n in widths)
    return np.array([np.mean(step**2) for step in steps]) / (2 * widths**2)


def drift_of(axes: Sequence[Series]) -> Rest:
    """White noise, a wander that forgets and a random walk, fitted to the axes' mean variance."""
    count, period = min(len(series.time) for series in axes), axes[0].period
    widths = np.unique(np.geomspace(1, count / _SPANS, 25).astype(int))
    found, spans = np.mean([allan_variance(s, widths) for s in axes], axis=0), widths * period
    weights = np.sqrt(np.minimum(count / widths, 300)) / found.clip(1e-300)
    fits = []
    for time in np.geomspace(10 * period, spans[-1], 12):
        x = spans / time
        wander = 2 / x * (1 - (3 - 4 * np.exp(-x) + np.exp(-2 * x)) / (2 * x))
        terms = np.stack([1 / widths, wander, spans / 3], axis=1) * weights[:, None]
        variances, misfit = scipy.optimize.nnls(terms / terms.max(axis=0), found * weights)
        fits.append((misfit, time, *np.sqrt(variances / terms.max(axis=0))))
    _, time, noise, instability, walk = map(float, min(fits))
    return Rest(noise, instability, time, walk, float(spans[-1]))


def from_rest(robot: Robot, logs: Sequence[Log]) -> tuple[Robot, dict[str, Any], list[str]]:
    """The robot with drift and bias on those sensors, their entries for `[fit]`, and notes."""
    stretch = max((s for log in logs for s in log.stretches), key=lambda s: s.end - s.start)
    effects, entries, notes = list(robot.effects), dict[str, Any](), []
    for signal in dict.fromkeys(map(whole, stretch.measurements)):
        axes = {name: s for name, s in stretch.measurements.items() if whole(name) == signal}
        if signal not in map(whole, robot.measurements):
            continue
        if min(len(series.time) for series in axes.values()) < _FEWEST:
            raise InputError(
                f"[logs] rest: {signal} needs {_FEWEST} samples in one stretch. Record a minute."
            )
        _require_rest(signal, axes)
        rest, stem, unit = drift_of(list(axes.values())), sensor_of(signal), robot.unit(signal)
        entries |= {
            f"{stem}.{q}": getattr(rest, q) for q in ("instability", "instability_time", "walk")
        }
        biases = _biases(robot, signal, axes, rest)
        entries |= {f"{stem}.offset[{split(name).component}]": b for name, b in biases.items()}
        for made in (SensorDrift, SensorOffset)[: 1 + bool(biases)]:
            if not any(isinstance(e, made) and e.signal == signal for e in effects):
                effects.append(made(signal))
        notes.append(
            f"At rest, {signal} has a noise of {rest.noise:.2g} {unit}, wanders by "
            f"{rest.instability:.2g} over {rest.instability_time:.2g} s, and walks by "
            f"{rest.walk:.2g} in a second. That recording cannot show drift slower than "
            f"{rest.longest:.2g} s."
        )
    return replace(robot, effects=tuple(effects)), entries, notes


def _require_rest(signal: str, axes: Mapping[str, Series]) -> None:
    for name, series in axes.items():
        if not np.ptp(series.values):
            raise InputError(f"[logs] rest: {name} never changes, so it shows no noise or drift.")
        steps = np.sqrt(allan_variance(series, np.array([1, len(series.time) // 100])))
        if max(steps[1], series.values.std() / 2) > _MOVING * steps[0]:
            raise InputError(
                f"[logs] rest: {signal} moves by far more than its noise. Leave that time out with "
                "[logs] exclude."
            )


def _biases(robot: Robot, signal: str, axes: Mapping[str, Series], rest: Rest) -> dict[str, Any]:
    """Priors for the offsets. A force sensor's cannot be told from the weight that it carries."""
    means = np.array([series.values.mean() for series in axes.values()])
    doubt = np.hypot(rest.instability, rest.walk * np.sqrt(_SPANS * rest.longest))
    doubts = np.full(len(axes), np.hypot(doubt, rest.noise / np.sqrt(_FEWEST)))
    if split(signal).quantity == "accelerometer" and len(axes) == 3:
        # Across gravity a bias looks like a tilt, so it is only taken to be of a like size there.
        up = means / np.linalg.norm(means)
        along = np.linalg.norm(means) - np.linalg.norm(robot.model.compiled.opt.gravity)
        means, doubts = along * up, np.hypot(doubts, along * np.sqrt(1 - up**2))
    elif split(signal).quantity != "gyro":
        return {}
    return {
        n: {"normal": [float(m), float(d)]} for n, m, d in zip(axes, means, doubts, strict=True)
    }
