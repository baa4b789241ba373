"""Summing a replay's errors into gaps, each in its signal's own unit."""

import numpy as np

from realgap.arrays import Array
from realgap.identification.windows import Windows
from realgap.parameters.names import split, whole
from realgap.robot import Robot


def gap_units(robot: Robot) -> dict[str, str]:
    """The unit of each gap. A vector has one gap: a distance, or for an orientation an angle."""
    return {whole(name): robot.unit(name) or "rad" for name in robot.measurements}


def distances(windows: Windows, predicted: Array) -> dict[str, Array]:
    """How far each prediction is from its sample, (window, sample); NaN where there is none.

    A simulation that blew up is as far off as the signal's whole range.
    """
    errors = predicted - windows.measured
    ranges = [np.ptp(v) if len(v) else 0 for v in _by_signal(windows)]
    errors = np.where(np.isfinite(errors), errors, np.array(ranges)[:, None])
    errors = np.where(windows.valid, errors, np.nan)
    found = {}
    for name in dict.fromkeys(map(whole, windows.signals)):
        rows = [i for i, signal in enumerate(windows.signals) if whole(signal) == name]
        found[name] = np.sqrt((errors[:, rows] ** 2).sum(axis=1))
        if split(name).quantity == "orientation":  # the chord between unit quaternions
            turned = 4 * np.arcsin(np.minimum(found[name] / 2, 1))
            found[name] = np.minimum(turned, 2 * np.pi - turned)
    return found


def mean_squares(distance: Array) -> Array:
    """(window,), with zero for a window that has no sample."""
    return np.nansum(distance**2, axis=1) / np.isfinite(distance).sum(axis=1).clip(1)


def root_mean_square(distance: Array) -> float:
    known = distance[np.isfinite(distance)]
    return float(np.sqrt(np.mean(known**2))) if len(known) else float("nan")


def _by_signal(windows: Windows) -> list[Array]:
    return [windows.measured[:, i][windows.valid[:, i]] for i in range(len(windows.signals))]


def share_of(errors: Array, of: Array) -> Array:
    """The geometric mean, over the signals, of one error as a share of another."""
    return np.exp(np.log((errors + 1e-9) / (of + 1e-9)).mean(axis=-1))
