import math
from dataclasses import replace

import numpy as np
import pytest

from realgap.people.happenings import placed
from realgap.people.learning.habits import learn_habits
from realgap.people.observations import Entry, Observations
from realgap.people.patterns import Area, Habit

HOUR, DAY = 3600.0, 86_400.0
ALONG_Y = Area((((0, -20), (2.5, -20), (2.5, 20), (0, 20)),), site="corridor")


def habits_of(entries, people=None):
    too_few = []
    return *learn_habits(Observations(tuple(entries)), ALONG_Y, people or {}, too_few), too_few


def test_the_known_habits_of_the_diary(learned):
    cart, glare = learned.habits["cart"], learned.habits["glare"]
    assert cart.centre == pytest.approx((8, 0.5), abs=0.15)
    assert math.degrees(cart.angle) == pytest.approx(35, abs=3)
    assert cart.blocked == pytest.approx((1.4 * 0.574 + 0.5 * 0.819) / 2, abs=0.04)
    assert glare.usual == pytest.approx((15 * HOUR, 16 * HOUR), abs=600)
    assert glare.share == pytest.approx(0.07, abs=0.02)
    (link,) = learned.links.values()
    assert {link.given, link.then} == {"cart", "door open at room 4"} and link.chance > 0.95


def test_angles_wrap_and_two_ways_of_parking_stay_apart():
    generator = np.random.default_rng(0)
    angles = np.radians(np.r_[generator.normal(0, 4, 20) % 360, generator.normal(250, 4, 12)])
    entries = [
        Entry(day * DAY + 9 * HOUR, "cart", position=(1, 3), angle=angle, size=(1.5, 0.5))
        for day, angle in enumerate(angles)
    ]
    across, slanted = habits_of(entries)[0].values()
    assert abs(math.sin(across.angle)) < 0.04 and math.degrees(slanted.angle) == pytest.approx(
        70, abs=3
    )
    assert across.blocked == pytest.approx(1.5 / 2.5, abs=0.02)  # from the walls


@pytest.mark.parametrize("empty_rounds", [True, False])
def test_sightings_on_rounds(empty_rounds):
    generator, entries = np.random.default_rng(1), []
    for day in range(12):
        for hour in np.arange(8, 18, 0.5):
            time = day * DAY + hour * HOUR + generator.normal(0, 180)
            things = ["queue"] * int(hour in (8, 8.5, 17.5)) + ["sun"] * int(14 <= hour <= 15.5)
            entries += [Entry(time, thing) for thing in things or ["nothing"] * empty_rounds]
    habits, links, too_few = habits_of([*entries, Entry(9 * HOUR, "dog")])
    assert habits["sun"].usual == pytest.approx((13.75 * HOUR, 15.75 * HOUR), abs=300)
    assert habits["sun"].share == pytest.approx(0.2, abs=0.02) and not links
    assert "dog" not in habits and "dog (1)" in too_few[0]


def test_sharing_an_hour_is_no_link():
    generator = np.random.default_rng(2)
    entries = [
        Entry(day * DAY + 9 * HOUR, thing, day * DAY + 10 * HOUR)
        for day in range(30)
        for thing in ("cart", "queue", "sun", "cat")
        if generator.random() < 0.7
    ]
    entries += [Entry(day * DAY + 8 * HOUR, "watched", day * DAY + 18 * HOUR) for day in range(30)]
    assert habits_of(entries)[1] == {}


def test_people_who_stand_where_a_thing_is():
    starts = 8 * HOUR + np.cumsum(np.random.default_rng(3).uniform(1200, 4000, 12))
    entries = [Entry(8 * HOUR, "watched", 20 * HOUR), *(Entry(t, "tea", t + 600) for t in starts)]
    stood = (starts[:, None] + np.arange(0, 600, 10)).ravel()
    people = {"watched": np.arange(8 * HOUR, 20 * HOUR, 30), "spot 1": stood, "spot 2": stood + 777}
    assert list(habits_of(entries, people)[1]) == ["spot 1 with tea"]


def test_drawn_things_follow_their_habits(learned):
    generator, count = np.random.default_rng(0), 20_000
    chance = generator.random((count, len(learned.habits), 4))
    morning, afternoon = (placed(learned, np.full(count, h * HOUR), chance) for h in (10.1, 15.6))
    cart, door, habit = morning["cart"], morning["door open at room 4"], learned.habits["cart"]
    assert cart.there.mean() == pytest.approx(habit.hours[20], abs=0.015)
    assert cart.there[door.there].mean() > 0.9 and not morning["glare"].there.any()
    assert afternoon["glare"].there.mean() > 0.5 and not afternoon["cart"].there.any()
    assert (cart.angle.mean(), cart.angle.std()) == pytest.approx(
        (habit.angle, habit.angle_spread), rel=0.03
    )
    apart = placed(replace(learned, links={}), np.full(count, 10.1 * HOUR), chance)
    assert apart["cart"].there[apart["door open at room 4"].there].mean() < 0.6


def test_a_habit_with_only_its_usual_times_keeps_to_them(learned):
    cart = Habit("cart", centre=(1, 1), usual=(22 * HOUR, 2 * HOUR))
    patterns, hours = replace(learned, habits={"cart": cart}, links={}), np.array([1, 3, 21, 23])
    there = placed(patterns, hours * HOUR, np.full((4, 1, 4), 0.5))["cart"].there
    assert there.tolist() == [True, False, False, True]
