from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from realgap.errors import InputError
from realgap.people import Tracks, learn
from realgap.people.patterns import at_hour, drawn, shape_of
from realgap.people.storing import load_patterns, save_patterns
from realgap.sites.site import Site


def together(*parts):
    people = np.concatenate([part.person + 1000 * k for k, part in enumerate(parts)])
    groups = [np.where(p.group < 0, -1, p.group + 1000 * k) for k, p in enumerate(parts)]
    time = np.concatenate([part.time + (part.daytime or 0) for part in parts])
    places = np.vstack([part.position for part in parts])
    return Tracks.of(time, people, places, group=np.concatenate(groups), daytime=0.0)


def walled(shift=0.0):
    return Site(
        floor=0.0, boxes=np.array([[6, y + shift, 1, 12, 0.3, 1, 1, 0, 0, 0] for y in (-2.3, 2.3)])
    )


def test_the_known_habits_of_the_hall(learned):
    middles = {name: np.mean(gate.ends, 0) for name, gate in learned.gates.items()}
    assert {round(x / 2) * 2 for x, _ in middles.values()} == {0, 12}
    for route in learned.routes.values():
        assert abs(middles[route.origin][0] - middles[route.destination][0]) > 11
    rates = {name: route.per_hour for name, route in learned.routes.items()}
    assert sum(rates.values()) == pytest.approx(720, rel=0.05)
    stopping = sum(rates[n] * sum(route.stops.values()) for n, route in learned.routes.items())
    assert stopping == pytest.approx(720 / 5, rel=0.06)
    for spot in learned.spots.values():
        assert spot.centre[0] == pytest.approx(6, abs=0.1)
        assert drawn(spot.seconds, 0.5) == pytest.approx(20, abs=1.5)
    assert drawn(learned.walking.speeds, 0.5) == pytest.approx(1.2, abs=0.03)
    assert learned.passing.right == 1 and learned.passing.room == pytest.approx(1.4, abs=0.15)
    groups = learned.groups
    assert (*groups.sizes, groups.spacing, groups.circle) == pytest.approx(
        (2 / 3, 1 / 3, 0.7, 0.35)
    )
    assert shape_of(learned.area).bounds == pytest.approx((-0.2, -1.45, 12.2, 1.45), abs=0.2)


def test_those_whom_the_recording_cuts_off_make_no_gate(hall):
    whole = hall(parties=150, every=1.0)
    patterns = learn(whole.rows((whole.time > 40) & (whole.time < 120)))
    assert all(abs(abs(x - 6) - 6) < 0.6 for gate in patterns.gates.values() for x, _ in gate.ends)
    assert sum(r.per_hour for r in patterns.routes.values()) == pytest.approx(3600, rel=0.07)


def test_busy_hours_from_clips_in_one_file(hall):
    clips = hall(20, 20.0, daytime=9 * 3600.0), hall(80, 5.0, seed=1, daytime=15 * 3600.0)
    patterns = learn(together(*clips))
    assert patterns.watched.seconds == pytest.approx(800, rel=0.05)
    at = np.array([9.5, 15.5]) * 3600
    rates = sum(route.per_hour * at_hour(route.hours, at) for route in patterns.routes.values())
    assert rates == pytest.approx([180, 720], rel=0.2)
    even = learn([hall(50, daytime=9 * 3600.0), hall(50, seed=1, daytime=15 * 3600.0)])
    assert not any(route.hours for route in even.routes.values())


def test_a_lull_is_no_break_and_a_break_is_said(hall):
    both = together(hall(10), hall(10, seed=1, daytime=900.0))
    lull, clips = learn(replace(both, daytime=None)), learn(both)
    assert lull.watched.seconds == pytest.approx(both.duration)
    assert clips.watched.seconds < 200 and "have been off" in " ".join(clips.too_few)


def test_open_floor_that_is_thinly_crossed_is_no_wall():
    def area(*more):
        ways = [(0, 20), (20, 20 + 20j), (20 + 20j, 20j), (20j, 0)] * 5 + list(more)
        places = np.concatenate([np.linspace(*way, 40) for way in ways])
        person = np.repeat(np.arange(len(ways)), 40)
        time = 0.4 * np.arange(len(person))
        tracks = Tracks.of(time, person, np.c_[places.real, places.imag], group=0 * person - 1)
        return shape_of(learn(tracks).area)

    assert not area().contains(shapely.Point(7.5, 10))
    assert area((5, 5 + 20j), (10, 10 + 20j), (15, 15 + 20j)).contains(shapely.box(1, 1, 19, 19))


def test_one_persons_own_way_leaves_no_mark(hall):
    time = np.arange(0, 60, 0.4)
    way = np.c_[
        np.interp(time, [0, 5, 55, 60], [0, 4, 4, 0]),
        np.interp(time, [0, 5, 15, 45, 55], [0, 0, 9, 9, 0]),
    ]
    stray = Tracks.of(time + 100, 0 * time, way, group=0 * time - 1)
    patterns = learn(together(hall(), stray))
    assert not shape_of(patterns.area).intersects(shapely.box(0, 3.5, 12, 12))
    assert all(abs(spot.centre[1]) < 1.5 for spot in patterns.spots.values())
    assert not any(route.via for route in patterns.routes.values())


def test_a_site_gives_the_walls(hall):
    area = learn(hall(20), site=walled()).area
    assert area.site and shape_of(area).bounds[1::2] == pytest.approx((-2, 2), abs=0.01)
    with pytest.raises(InputError, match="inside its walls"):
        learn(hall(20), site=walled(1.6))


def test_too_few_is_said(hall):
    said = " ".join(learn(hall(parties=2)).too_few)
    for topic in ("Gates", "Speeds", "side", "Groups", "Stops", "Time of day", "Habits"):
        assert topic in said


@settings(max_examples=20)
@given(
    st.integers(0, 10**6), st.integers(1, 9), st.integers(3, 25), st.sampled_from([0, 0.02, 0.5])
)
def test_any_few_tracks_give_patterns_that_load(tmp_path_factory, seed, people, rows, stride):
    generator = np.random.default_rng(seed)
    steps = stride * generator.normal(generator.normal(size=(people, 1, 2)), 1, (people, rows, 2))
    places = (generator.integers(0, 4, (people, 1, 2)) + steps.cumsum(1)).reshape(-1, 2)
    time = 0.4 * (np.arange(rows) + generator.integers(0, 1 + seed % 20, (people, 1))).ravel()
    tracks = Tracks.of(time, np.repeat(np.arange(people), rows), places)
    patterns = learn(replace(tracks, daytime=None if seed % 2 else 3598.0))
    loaded = load_patterns(save_patterns(patterns, tmp_path_factory.mktemp("few")))
    assert loaded.routes and loaded.too_few
    corners = np.vstack([gate.ends for gate in loaded.gates.values()])
    assert shapely.contains_xy(shape_of(loaded.area), *corners.T).all()
