"""The arithmetic of random keys, on NumPy's 64-bit numbers and on a device's pairs of 32.

JAX has no 64-bit numbers unless the whole process switches them on. So there a key is two words on
the last axis, the high one first. Both forms give the same bits.
"""

import functools
from typing import Any

import numpy as np
import scipy

from realgap.arrays import Array, namespace

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# The SplitMix64 finaliser, a one-to-one scramble of 64 bits: shifts, and the factors between them.
_SHIFTS, _FACTORS = (30, 27, 31), (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, None)
_ROUNDS = [(np.uint64(s), f and np.uint64(f)) for s, f in zip(_SHIFTS, _FACTORS, strict=True)]
_SPARE = np.uint64(12)  # bits beyond a float's
_WITHIN = 44  # of a float's bits vary within a piece of the quantile, which leaves 256 to an octave


class Whole:
    """Keys as uint64. Each pass works in place, since making an array costs as much as a pass."""

    @staticmethod
    def folded(keys: Array, salt: Any) -> Array:
        keys = keys + np.multiply(salt, _GOLDEN, dtype=np.uint64, casting="unsafe")
        shifted = np.empty_like(keys)
        for shift, factor in _ROUNDS:
            keys ^= np.right_shift(keys, shift, out=shifted)
            if factor:
                keys *= factor
        return keys

    @staticmethod
    def uniform(keys: Array) -> Array:
        share = (keys >> _SPARE).view(np.int64).astype(float)  # signed numbers convert faster
        share += 0.5
        share *= 2.0**-52
        return share

    @staticmethod
    def normal(keys: Array) -> Array:
        share = Whole.uniform(keys)
        return scipy.special.ndtri(share, out=share)

    @staticmethod
    def quick_normal(keys: Array) -> Array:
        """Within 1e-6 of `normal`, in a fifth of the time.

        A key that is read as a signed number is its distance from the nearer end. The first bits of
        that as a float pick a straight piece of the quantile, so the pieces shrink in the tails.
        """
        scores = keys.view(np.int64).astype(float)
        pieces = (scores.view(np.uint64) >> np.uint64(_WITHIN)).view(np.int64)
        offsets, slopes = _pieces()
        scores *= slopes.take(pieces)
        scores += offsets.take(pieces)
        return scores


class Halved:
    """Keys as uint32, (..., 2). Their numbers are float32."""

    @staticmethod
    def folded(keys: Array, salt: Any) -> Array:
        xp = namespace(keys, salt)
        if namespace(salt) is np:
            words = halves(np.multiply(salt, _GOLDEN, dtype=np.uint64, casting="unsafe"))
            added = words[..., 0], words[..., 1]
        else:  # a tick before the start is negative, and its high word all ones
            wide = xp.where(salt < 0, ~np.uint32(0), np.uint32(0)), salt.astype(np.uint32)
            added = _product(*wide, int(_GOLDEN))
        low = keys[..., 1] + added[1]
        high = keys[..., 0] + added[0] + (low < added[1])
        for shift, factor in zip(_SHIFTS, _FACTORS, strict=True):
            high, low = high ^ (high >> shift), low ^ (low >> shift | high << (32 - shift))
            if factor:
                high, low = _product(high, low, factor)
        return xp.stack([high, low], axis=-1)

    @staticmethod
    def uniform(keys: Array) -> Array:
        return _share(keys).clip(2.0**-53, 1 - 2.0**-24)

    @staticmethod
    def normal(keys: Array) -> Array:
        """From the nearer end, since float32 cannot tell the shares close to 1 apart."""
        from jax.scipy import special

        xp, upper = namespace(keys), keys[..., :1] >> 31 > 0
        score = special.ndtri(_share(xp.where(upper, ~keys, keys)).clip(2.0**-53))
        return xp.where(upper[..., 0], -score, score)

    quick_normal = normal


def halves(keys: Array) -> Array:
    """uint32, (..., 2), from uint64."""
    return np.stack([keys >> np.uint64(32), keys], axis=-1).astype(np.uint32)


@functools.cache
def _pieces() -> Array:
    """(2, piece): the offset and slope of each. Most of the table is never touched."""
    first, last = np.array([1.0, 2.0**64]).view(np.int64) >> _WITHIN
    knots = (np.arange(first, last + 1) << _WITHIN).view(float)
    scores = scipy.special.ndtri((knots * 2.0**-64).clip(2.0**-53, 0.75))
    slopes = np.diff(scores) / np.diff(knots)
    offsets, table = scores[:-1] - slopes * knots[:-1], np.zeros((2, 2, 2 ** (63 - _WITHIN)))
    table[:, :, first:last] = [[offsets, -offsets], [slopes, slopes]]
    return table.reshape(2, -1)


def _share(keys: Array) -> Array:
    words = keys.astype(np.float32)
    return (words[..., 0] + words[..., 1] * 2.0**-32) * 2.0**-32


def _product(high: Array, low: Array, factor: int) -> tuple[Array, Array]:
    """The last 64 bits of it. What the low words carry is summed from their own halves."""
    upper, lower = (np.uint32(word) for word in divmod(factor, 2**32))
    (a, b), (c, d) = ((word >> 16, word & 0xFFFF) for word in (low, lower))
    first = a * d + (b * d >> 16)
    second = b * c + (first & 0xFFFF)
    return a * c + (first >> 16) + (second >> 16) + low * upper + high * lower, low * lower
