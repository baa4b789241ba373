"""A measured signal without its noise, and its derivatives, by local cubic regression."""

import functools
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.logs import Series

_REACHES = (2, 3, 5, 8, 12, 20, 32, 50)  # samples to each side
_PROBES = 200
_AT_ONCE = 30_000  # samples; so many stay in the processor's cache
_HANKEL = np.add.outer(range(4), range(4))


@dataclass(frozen=True)
class Smooth:
    """Each is shaped as the times that were asked for."""

    value: Array
    rate: Array
    acceleration: Array
    value_error: Array  # standard errors, from the noise alone
    rate_error: Array


def smooth(series: Series, time: Array) -> Smooth:
    flat, reach = np.clip(time, series.time[0], series.time[-1]).ravel(), _reach(series)
    chunks = np.array_split(flat, 1 + len(flat) * (2 * reach + 2) // _AT_ONCE)
    found = np.hstack([_cubics(series, chunk, reach) for chunk in chunks])
    found[3:] *= noise(series)
    return Smooth(*found.reshape(5, *np.shape(time)))


def rough_rows(series: Series) -> Array:
    """The samples that `roughness` looks at."""
    count = len(series.time)
    return _evenly(count, 2000) if count >= 5 else np.zeros(1, int)


def _evenly(count: int, most: int) -> Array:
    """Rows that have two neighbours on each side."""
    return np.linspace(2, count - 3, min(most, count - 4)).astype(int)


def roughness(series: Series) -> Array:
    """How far samples lie off the cubic through their four neighbours, scaled to the noise."""
    if len(series.time) < 5:
        return np.zeros(1)
    centres = rough_rows(series)
    rows = centres + np.array([-2, -1, 1, 2])[:, None]
    offsets = series.time[rows] - series.time[centres]
    others = np.array([np.roll(offsets, turn, axis=0) for turn in (1, 2, 3)])
    lagrange = (others / (others - offsets)).prod(axis=0)
    missed = (lagrange * (series.values[rows] - series.values[centres])).sum(axis=0)
    return missed / np.sqrt(1 + (lagrange**2).sum(axis=0))


def deviation(errors: Array) -> float:
    """A standard deviation that a few wild values cannot move."""
    sizes = np.sort(np.abs(errors), axis=None)
    most = 3 * np.interp(0.95 * (len(sizes) - 1), np.arange(len(sizes)), sizes)
    return float(np.sqrt(np.mean(np.minimum(sizes, most) ** 2)))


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
    probes = _evenly(count, _PROBES)
    errors = []
    for reach in reaches:
        guessed = _cubics(series, series.time[probes], reach, probes)[0]
        errors.append(deviation(guessed - series.values[probes]))
        if errors[-1] > 1.5 * min(errors):
            break
    return max(r for r, error in zip(reaches, errors, strict=False) if error <= 1.1 * min(errors))


def _cubics(series: Series, time: Array, reach: int, left_out: Array | None = None) -> Array:
    """The fields of `Smooth`, (5, time), from the samples near each time. The noise is taken as 1.

    Times are on the last axis throughout, so that NumPy's inner loops are long.
    """
    clock, width = series.time, min(2 * reach + 2, len(series.time))
    first = (np.searchsorted(clock, time) - reach - 1).clip(0, len(clock) - width)
    rows = first + np.arange(width)[:, None]
    offsets = clock[rows] - time
    span = np.maximum(np.abs(offsets[0]), np.abs(offsets[-1])) + 1e-12
    offsets /= span
    powers = np.empty((7, *rows.shape))  # of the offsets, each times its sample's weight
    powers[0] = (1 - offsets**2) ** 2 + 1e-4
    if left_out is not None:
        powers[0] *= rows != left_out
    for k in range(6):
        np.multiply(powers[k], offsets, out=powers[k + 1])
    terms = min(width, 4)
    inverse = np.zeros((4, 4, len(time)))
    normal = powers.sum(axis=1)[_HANKEL[:terms, :terms]]
    inverse[:terms, :terms] = _inverted(normal + 1e-12 * np.eye(terms)[..., None])
    level = series.values[first]  # taken out, so that a constant stays exact
    sums = np.einsum("kst,st->kt", powers[:4], series.values[rows] - level)
    value, rate, bend = np.einsum("ikt,kt->it", inverse[:3], sums)
    squares = np.einsum("kst,st->kt", powers, powers[0])[_HANKEL]
    errors = np.sqrt(np.einsum("ijt,jkt,ikt->it", inverse[:2], squares, inverse[:2]).clip(0))
    return np.array([level + value, rate / span, 2 * bend / span**2, errors[0], errors[1] / span])


def _inverted(matrices: Array) -> Array:
    """Positive definite ones, (row, column, many), in place. LAPACK would take them one by one."""
    for k in range(len(matrices)):
        pivot, column = matrices[k, k].copy(), matrices[:, k].copy()
        column[k], matrices[:, k], matrices[k, k] = 0, 0, 1
        matrices[k] /= pivot
        matrices -= column[:, None] * matrices[k]
    return matrices
