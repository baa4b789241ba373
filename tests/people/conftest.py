"""A made-up hall and a made-up diary of it, whose habits are known."""

import math

import numpy as np
import pytest

from realgap.people import Tracks, learn
from realgap.people.observations import Entry, Observations

HOUR, DAY, STEP = 3600.0, 86_400.0, 0.4


@pytest.fixture(scope="session")
def hall():
    """Parties cross from x = 0 to 12 and back at 1.2 m/s, on their right of y = 0.

    Every third is a pair 0.7 m apart, and every fifth stands for 20 s at x = 6.
    """

    def tracks(parties=90, every=5.0, seed=0, side=1, speed=1.2, stop=6.0, daytime=None):
        generator, rows = np.random.default_rng(seed), []
        for party in range(parties):
            way = 1 if party % 2 else -1
            y, own = -side * way * generator.uniform(0.5, 0.9), speed * generator.normal(1, 0.08)
            before = (stop if way > 0 else 12 - stop) / own
            marks = np.cumsum([0, before, 20 * (party % 5 == 2) + 1e-6, 12 / own - before])
            time = np.arange(0, marks[-1], STEP)
            x = np.interp(time, marks, [6 - 6 * way, stop, stop, 6 + 6 * way])
            time += STEP * round(every * (party + generator.uniform(0, 0.8)) / STEP)
            pair = party % 3 == 0
            for member, off in enumerate((-0.35, 0.35) if pair else (0,)):
                fixed = [2 * party + member + 1, y + off, party + 1 if pair else -1]
                rows.append(np.c_[time, x, np.tile(fixed, (len(x), 1))])
        time, x, person, y, group = np.vstack(rows).T
        return Tracks.of(time, person, np.c_[x, y], group=group, daytime=daytime)

    return tracks


@pytest.fixture(scope="session")
def diary():
    """On most days: a cart each morning, with a door open beside it, and sun in the afternoon."""

    def table(days=20, seed=0, angle=35.0, x=8.0, sun=15.0, door=True):
        generator, entries = np.random.default_rng(seed), []
        for day in DAY * np.arange(days):
            entries.append(Entry(day + 8 * HOUR, "watched", day + 18 * HOUR))
            if generator.random() < 0.8:
                start = day + generator.uniform(8, 11) * HOUR
                place = (x + generator.normal(0, 0.2), generator.normal(0.5, 0.05))
                turn = math.radians(generator.normal(angle, 5))
                entries.append(Entry(start, "cart", start + HOUR, "", place, turn, (1.4, 0.5), 2.0))
                if door:
                    entries.append(Entry(start + 120, "door open", start + HOUR, "room 4"))
            if generator.random() < 0.7:
                start = day + generator.normal(sun, 0.1) * HOUR
                entries.append(Entry(start, "glare", start + HOUR))
        return Observations(tuple(entries))

    return table


@pytest.fixture(scope="session")
def learned(hall, diary):
    return learn(hall(), diary())
