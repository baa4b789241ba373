"""Who is near whom, in all worlds at once, at a cost that grows only with those pairs."""

import numpy as np

from realgap.arrays import Array

_STEPS = 1024  # of x in one `reach`
_STRIP = 1 << 26
_STRIPS = 1 << 14


def pairs(world: Array, place: Array, reach: float) -> tuple[Array, Array]:
    """The indices of every two places of one world that are within `reach`, each pair once.

    The floor is cut into strips, and the places are sorted along each. A world's pairs come in the
    same order whatever other worlds there are, so their sums do too. All places together span
    less than 16,000 times `reach`.
    """
    strip = np.floor(place.imag / reach).astype(np.int64) + world * _STRIPS
    keys = strip * _STRIP + np.floor(place.real * (_STEPS / reach)).astype(np.int64)
    order = np.argsort(keys, kind="stable")
    keys, index = keys[order], np.arange(len(keys))
    firsts = np.append(index + 1, np.searchsorted(keys, keys + (_STRIP - _STEPS)))
    ends = np.searchsorted(keys, np.append(keys + _STEPS, keys + (_STRIP + _STEPS)), side="right")
    counts = ends - firsts
    a = np.repeat(np.tile(order, 2), counts)
    b = order[np.arange(len(a)) + np.repeat(firsts - counts.cumsum() + counts, counts)]
    apart = place[a] - place[b]
    near = np.flatnonzero(apart.real**2 + apart.imag**2 < reach**2)
    return a[near], b[near]


def summed(index: Array, vectors: Array, count: int) -> Array:
    """The sum of the complex `vectors` that have each index."""
    return np.bincount(index, vectors.real, count) + 1j * np.bincount(index, vectors.imag, count)
