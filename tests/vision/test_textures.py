import numpy as np
import pytest

from realgap.vision.textures import FAMILIES, random_texture


@pytest.mark.parametrize("family", FAMILIES)
def test_a_texture_has_any_size_and_depends_only_on_its_seed(family):
    for size in (1, 1), (7, 90), (64, 64):
        first, again, other = (
            random_texture(np.random.default_rng(s), size, family) for s in (1, 1, 2)
        )
        assert (first.shape, first.dtype) == ((*size, 3), np.uint8)
        assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert family == "flat" or np.ptp(first, axis=(0, 1)).any()
