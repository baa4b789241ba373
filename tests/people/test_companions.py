from dataclasses import replace

import numpy as np
import pytest

from realgap.people import learn, read_tracks
from realgap.people.companions import agreement, with_groups


def test_pairs_are_found_without_their_labels(hall):
    labelled = hall()
    assert agreement(labelled, with_groups(replace(labelled, group=None)))[2] > 0.95


def test_agreement_counts_pairs(hall):
    tracks = hall(parties=4)  # six people
    true, said = (
        replace(tracks, group=np.array(own)[tracks.who])
        for own in ([1, 1, 1, -1, 2, 2], [5, 5, -1, 7, 7, -1])
    )
    assert agreement(true, said) == pytest.approx((1 / 2, 1 / 4, 1 / 3))


@pytest.mark.parametrize("street", ["zara01", "zara02", "students03"])
def test_the_labelled_streets(data, street):
    tracks = read_tracks(data / "people/street" / street)
    for part in (tracks, tracks.split(0.6)[1]):
        assert agreement(part, with_groups(part))[2] >= 0.8


def test_a_packed_stream_is_no_group(data):
    patterns = learn(read_tracks(data / "people/corridor/uo-100-180-180.txt"))
    assert patterns.groups.sizes == (1.0,)
    assert any("cannot be told from strangers" in said for said in patterns.too_few)
