"""Simulated people, judged by their tracks alone."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import cKDTree

from realgap import InputError
from realgap.people import simulate
from realgap.people.crowd.neighbours import pairs
from realgap.people.crowd.scrambling import unstructured
from realgap.people.crowd.simulating import filmed
from realgap.people.measures import measure, meetings
from realgap.people.motion import motion_of
from realgap.people.patterns import Area, Gate, Link, Passing, Patterns, Route, Walking, Watched
from realgap.people.tracks import ALONE, Tracks
from realgap.sites.layout import Patch


@pytest.fixture(scope="module")
def footage(hall):
    return filmed(hall, 40, 25.0)


def joined(footage):
    """All episodes as one recording, one after another."""
    rows = footage.people
    apart = 1000 * rows["episode"]
    group = np.where(rows["group"] == ALONE, ALONE, rows["group"] + apart)
    time = (rows["frame"] + apart) * footage.step
    return Tracks.of(time, rows["id"] + apart, np.c_[rows["x"], rows["y"]], group=group)


def speeds(footage):
    return np.hypot(footage.people["vx"], footage.people["vy"])


@settings(max_examples=20)
@given(st.integers(0, 80), st.floats(0.3, 6), st.sampled_from([0, -3, 5e6]))
def test_neighbours_are_those_of_a_k_d_tree(count, reach, origin):
    rng = np.random.default_rng(count)
    world, places = rng.integers(0, 3, count), origin + rng.uniform(-5, 5, (count, 2))
    found = sorted(map(sorted, np.transpose(pairs(world, places @ [1, 1j], reach)).tolist()))
    assert found == sorted(map(list, cKDTree(np.c_[places, 100 * world]).query_pairs(reach)))


def test_people_keep_off_walls_things_and_each_other(hall, footage):
    rows, floor = footage.people, shapely.Polygon(hall.area.outlines[0], hall.area.holes)
    assert shapely.contains_xy(floor.buffer(-0.05), rows["x"], rows["y"]).all()
    cart = footage.things()["cart"]
    there = np.isfinite(cart[:, 0])
    covered = Patch(*cart[there][0], 0).holds(np.c_[rows["x"], rows["y"]], 0.05)
    assert not covered[there[rows["episode"]]].any() and covered.any()
    made = measure(joined(footage))
    assert made.brushed < 0.005 and made.crossed < 0.02
    assert made.spacing == pytest.approx(hall.groups.spacing, abs=0.1)


def test_the_crowd_is_as_littles_law_has_it_from_the_first_moment(footage):
    walking, standing = 900 / 3600 * 11.4 / 1.25 * 1.4, 450 / 3600 * 0.3 * 8 * 1.4
    present = np.bincount(footage.people["frame"]) / footage.count
    assert present.mean() == pytest.approx(walking + standing, rel=0.15)
    assert present[0] == pytest.approx(walking + standing, rel=0.2)
    assert (speeds(footage) < 0.2).mean() == pytest.approx(standing / present.mean(), abs=0.04)
    assert measure(joined(footage)).grouped == pytest.approx(0.8 / 1.4, abs=0.05)


def test_people_keep_to_the_learned_side_and_come_to_the_learned_speed(hall):
    learned = replace(hall, passing=Passing(right=0.1), walking=Walking(median=1.35, seen=50))
    tracks = joined(filmed(learned, 40, 12.0))
    met = meetings(motion_of(tracks))
    assert met.right[met.head_on].mean() < 0.35
    assert measure(tracks).speed == pytest.approx(1.35, abs=0.04)


def test_people_find_the_way_round_a_thin_wall():
    ring = ((0, 0), (4, 0), (4, 3), (0, 3), (0, 1.55), (3, 1.55), (3, 1.45), (0, 1.45))
    gates = {"in": Gate(((0.3, 0.4), (0.3, 1.1))), "out": Gate(((0.3, 1.9), (0.3, 2.6)))}
    bend = Patterns(Area((ring,)), gates, {"round": Route("in", "out", 1200)})
    tracks = joined(filmed(bend, 10, 10.0))
    left = tracks.lasts[tracks.time[tracks.lasts] % 100 < 9.9]
    assert len(left) > 25 and (abs(tracks.position[left] - [0.4, 2.25]) < 0.65).all()
    with pytest.raises(InputError, match="no route"):
        simulate(replace(bend, routes={}), seconds=1.0)


def test_hours_and_links_say_who_is_there(hall):
    routes = {"out": replace(hall.routes["out"], hours=(0.0, 2.0))}
    timed = replace(hall, routes=routes, links={"": Link("cart", "window", 0.6, 0.0)})
    footage = filmed(timed, 400, 0.1, daytime=np.repeat([6.0, 18.0], 200) * 3600)
    episode, stands = footage.people["episode"], speeds(footage) < 0.2
    assert episode.min() >= 200
    stands &= footage.people["frame"] == 0
    assert footage.values["habit.cart.present"][episode[stands]].all()
    assert stands.sum() / 200 == pytest.approx(2 * 450 / 3600 * 0.3 * 8 * 1.4, rel=0.3)


def test_an_unstructured_crowd_keeps_only_the_density(hall, footage):
    loose = filmed(unstructured(hall), 40, 10.0)
    assert (loose.people["group"] == ALONE).all()
    present = (len(one.people["id"]) / (one.people["frame"].max() + 1) for one in (loose, footage))
    assert next(present) == pytest.approx(next(present), rel=0.15)
    assert np.ptp(loose.people["y"][speeds(loose) < 0.2]) > 2.5


def test_a_seed_gives_the_same_people_for_as_long_as_was_watched(hall):
    short = replace(hall, watched=Watched(seconds=2.0, step=0.4))
    first, again, other = (simulate(short, seed=seed, draws=3) for seed in (1, 1, 2))
    assert np.unique(first.time) == pytest.approx(0.4 * np.arange(6))
    assert np.array_equal(first.position, again.position)
    assert not np.isin(first.position, other.position).all()


def test_the_run_of_a_quiet_place_spans_its_time(hall):
    quiet = {name: replace(route, per_hour=80) for name, route in hall.routes.items()}
    patterns = replace(hall, routes=quiet, habits={}, watched=Watched(seconds=6.0, step=0.4))
    assert simulate(patterns, seed=1).duration >= 5.4
