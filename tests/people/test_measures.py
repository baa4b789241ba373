import itertools

import numpy as np
import pytest
import shapely

from realgap.people import Tracks
from realgap.people.measures import measure


def test_the_made_up_hall(hall):
    found = measure(hall())
    assert (found.right, found.grouped) == (1, 0.5)
    assert (found.speed, found.spacing) == pytest.approx((1.2, 0.7), abs=0.03)
    assert found.standing == pytest.approx(4 / 14, abs=0.02)  # a fifth stand for 20 s; all walk 10
    assert measure(hall(side=-1)).right == 0


@pytest.mark.parametrize("seed", range(3))
def test_meetings_and_crossings_against_plain_loops(seed):
    generator, count, time = np.random.default_rng(seed), 16, 0.4 * np.arange(25)
    starts, ends = generator.uniform(-6, 6, (2, count, 2))
    ways = starts[:, None] + (ends - starts)[:, None] * (time / time[-1])[:, None]
    ways[1:8:2] = ways[0:8:2] + generator.normal(0, 0.7, (4, 1, 2))
    party = np.r_[np.arange(8) // 2, 4 + np.arange(8)]
    rows = np.repeat(np.arange(count), len(time))
    group = np.where(party < 4, party, -1)[rows]
    found = measure(Tracks.of(np.tile(time, count), rows, ways.reshape(-1, 2), group=group))
    pairs = [(a, b) for a, b in itertools.combinations(range(count), 2) if party[a] != party[b]]
    closest = np.array([np.linalg.norm(ways[a] - ways[b], axis=1).min() for a, b in pairs])
    assert found.brushed == pytest.approx((closest < 0.3).sum() / (closest < 2).sum())
    crossed = [
        shapely.LineString(ways[other] - ways[a]).crosses(
            shapely.LineString([(0, 0), ways[a + 1, 0] - ways[a, 0]])
        )
        for a in range(0, 8, 2)
        for other in np.flatnonzero(party != party[a])
        if np.linalg.norm(ways[other] - (ways[a] + ways[a + 1]) / 2, axis=1).min() < 2
    ]
    assert any(crossed) and found.crossed == pytest.approx(np.mean(crossed))
