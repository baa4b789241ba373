"""A measured signal without its noise, and its derivatives, by local cubic regression."""

import functools
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.logs import Series

_REACHES = (2, 3, 5, 8, 12, 20, 32, 50)  # samples to each side
_PROBES = 200
_AT_ONCE = 2000  # times; it bounds the memory


@dataclass(frozen=True)
class Smooth:
    """Each is shaped as the times that were asked for."""

    value: Array
    rate: Array
    acceleration: Array
    value_error: Array  # standard errors, from the noise alone
    rate_error: Array


def smooth(series: Series, time: Array) -> Smooth:
    flat = np.clip(time, series.time[0], series.time[-1]).ravel()
    chunks = np.array_split(flat, 1 + len(flat) // _AT_ONCE)
    found = zip(*(_smoothed(series, chunk) for chunk in chunks), strict=True)
    return Smooth(*(np.concatenate(parts).reshape(np.shape(time)) for parts in found))


def _smoothed(series: Series, flat: Array) -> tuple[Array, ...]:
    rows, weights = _weights(series.time, flat, _reach(series))
    level = series.values[rows[:, :1]]  # taken out, so that a constant stays exact
    parts = np.einsum("tdn,tn->dt", weights, series.values[rows] - level)
    errors = noise(series) * np.linalg.norm(weights, axis=2).T
    return parts[0] + level[:, 0], parts[1], 2 * parts[2], errors[0], errors[1]


def rough_rows(series: Series) -> Array:
    """The samples that `roughness` looks at."""
    count = len(series.time)
    return (
        np.unique(np.linspace(2, count - 3, 2000).astype(int)) if count >= 5 else np.zeros(1, int)
    )


def roughness(series: Series) -> Array:
    """How far samples lie off the cubic through their four neighbours, scaled to the noise."""
    if len(series.time) < 5:
        return np.zeros(1)
    centres = rough_rows(series)
    rows = centres[:, None] + np.array([-2, -1, 1, 2])
    offsets = series.time[rows] - series.time[centres, None]
    others = ~np.eye(4, dtype=bool)
    apart = np.where(others, offsets[:, None, :] - offsets[:, :, None], 1)
    lagrange = np.where(others, offsets[:, None, :] / apart, 1).prod(axis=2)
    missed = (lagrange * (series.values[rows] - series.values[centres, None])).sum(axis=1)
    return missed / np.sqrt(1 + (lagrange**2).sum(axis=1))


def deviation(errors: Array) -> float:
    """A standard deviation that a few wild values cannot move."""
    most = 3 * np.percentile(np.abs(errors), 95)
    return float(np.sqrt(np.mean(np.minimum(np.abs(errors), most) ** 2)))


@functools.lru_cache(maxsize=4096)
def noise(series: Series) -> float:
    """The standard deviation of the white noise on a series."""
    return deviation(roughness(series))


@functools.lru_cache(maxsize=4096)
def _reach(series: Series) -> int:
    """The widest smoothing that predicts left-out samples nearly as well as the best one."""
    count = len(series.time)
    reaches = [reach for reach in _REACHES if 4 * reach < count]
    if len(reaches) < 2:
        return _REACHES[0]
    probes = np.unique(np.linspace(2, count - 3, _PROBES).astype(int))
    errors = []
    for reach in reaches:
        rows, weights = _weights(series.time, series.time[probes], reach, probes)
        offsets = series.values[rows] - series.values[probes, None]
        errors.append(deviation((weights[:, 0] * offsets).sum(axis=1)))
        if errors[-1] > 1.5 * min(errors):
            break
    return max(r for r, error in zip(reaches, errors, strict=False) if error <= 1.1 * min(errors))


def _weights(
    clock: Array, time: Array, reach: int, left_out: Array | None = None
) -> tuple[Array, Array]:
    """The rows near each time, and their weights in the first three Taylor coefficients."""
    width = min(2 * reach + 2, len(clock))
    first = (np.searchsorted(clock, time) - reach - 1).clip(0, len(clock) - width)
    rows = first[:, None] + np.arange(width)
    offsets = clock[rows] - time[:, None]
    span = np.abs(offsets).max(axis=1, keepdims=True) + 1e-12
    closeness = (1 - (offsets / span) ** 2) ** 2 + 1e-4
    if left_out is not None:
        closeness = closeness * (rows != left_out[:, None])
    powers = np.vander((offsets / span).ravel(), 4, increasing=True).reshape(*rows.shape, 4)
    powers[..., width:] = 0
    weighted = powers.transpose(0, 2, 1) * closeness[:, None, :]
    weights = np.linalg.solve(weighted @ powers + 1e-12 * np.eye(4), weighted)[:, :3]
    return rows, weights / span[:, :, None] ** np.arange(3)[:, None]
