"""Random numbers, in NumPy and on a device."""

import jax
import numpy as np
import pytest
from scipy.special import ndtri

from realgap.parameters import Randomness
from realgap.parameters.words import Halved, Whole, halves


def test_the_keys_are_those_of_splitmix64():
    """Its published first outputs from the seed 1234567."""
    found = Randomness(np.array([1234567], np.uint64)).fold([1, 2, 3]).keys
    assert found.tolist() == [6457827717110365317, 3203168211198807973, 9817491932198370423]


def test_a_device_has_the_same_keys_and_numbers_at_traced_ticks():
    def drawn(randomness, ticks):
        own = randomness.fold("effect 3")[:, None].fold(ticks)
        return own.words, own.uniform("side", -1, 3), own.normal(np.arange(2)[:, None, None])

    host, ticks = Randomness.seeded(7, 500), np.array([-40, -1, 0, 1, 2**16, 2**31 - 1], np.int32)
    words, *numbers = jax.jit(lambda keys, ticks: drawn(Randomness(keys), ticks))(host.words, ticks)
    expected, *exact = drawn(host, ticks)
    assert np.array_equal(words, expected)
    for found, wanted in zip(numbers, exact, strict=True):
        assert found.dtype == np.float32
        assert np.abs(found - wanted).max() < 3e-6


def test_both_tails_keep_their_digits_in_single_precision():
    keys = np.array([0, 2**24, 2**63 - 1, 2**63, 2**64 - 2**24, 2**64 - 1], np.uint64)
    shares, scores = jax.jit(lambda words: (Halved.uniform(words), Halved.normal(words)))(
        halves(keys)
    )
    assert ((shares > 0) & (shares < 1)).all()
    assert scores == pytest.approx(ndtri(Whole.uniform(keys)), abs=1e-4)


def test_noise_is_the_normal_quantile_far_into_both_tails():
    keys = Randomness.seeded(0, 2000).keys >> np.arange(30, dtype=np.uint64)[:, None]
    for tail in (keys, ~keys):
        far = ndtri(Whole.uniform(tail))
        assert np.abs(Whole.quick_normal(tail) - far)[abs(far) < 6].max() < 1e-6
    assert np.abs(far).max() > 6
