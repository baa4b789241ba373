"""A robot among people: what it senses, what they do about it, and how it is judged."""

from dataclasses import replace

import numpy as np
import pytest

import realgap as rg
from realgap.people import RecordedPeople, Things, populate
from realgap.people.patterns import Groups, Route, Walking
from realgap.sensors import Lidar


def driven(twin, speed, seconds, **values):
    worlds = rg.Worlds(twin.robot, values)
    worlds.reset({"joint.x.position": -3.0})
    true = worlds.advance({"actuator.x.ctrl": speed}, round(20 * seconds)).true
    return {name.removeprefix("people."): series[:, -1] for name, series in true.items()}


def test_passing_between_two_who_talk(puck, scripted):
    pair = scripted(((0, 0.6), (0, 0.6), 7), ((0, -0.8), (0, -0.8), 7))
    found = driven(populate(puck, RecordedPeople(pair)), 1.0, 6)
    assert (found["crossings"], found["interruptions"], found["contacts"]) == (1, 1, 0)
    assert found["closest"] == pytest.approx(0.6 - 0.25 - 0.2, abs=0.01)
    assert found["intrusion"] == pytest.approx(2 * np.sqrt(0.9**2 - 0.6**2), abs=0.15)


@pytest.mark.parametrize(
    ("people", "speed", "expected"),
    [
        ([((0, 0.6), (0, 0.6)), ((0, -0.8), (0, -0.8))], 1.0, (0, 0, 0, 0)),  # strangers
        ([((0, 0.6), (0, 0.6), 1), ((0, 1.8), (0, 1.8), 1)], 1.0, (0, 0, 0, 0)),  # beside them
        ([((2, 0.6), (-18, 0.6), 1), ((2, -0.6), (-18, -0.6), 1)], 1.0, (1, 0, 0, 0)),
        (
            [((0, 0.6), (0, 0.6), 1), *(((x, -0.6), (x, -0.6), 1) for x in (-1, 1))],
            1.0,
            (1, 1, 0, 0),
        ),
        ([((0, 0.1), (0, 0.1))], 1.0, (0, 0, 1, 1)),  # it drives through someone
        ([((0, 0.1), (-20, 0.1))], 0.0, (0, 0, 1, 0)),  # someone walks through it
    ],
)
def test_what_counts(puck, scripted, people, speed, expected):
    found = driven(populate(puck, RecordedPeople(scripted(*people))), speed, 5)
    assert tuple(found[n] for n in ("crossings", "interruptions", "contacts", "bumps")) == expected


def test_replayed_people_wait_as_long_as_their_patience(puck, scripted):
    pair = scripted(((0, 0), (-20, 0), 1), ((0, 0.8), (-20, 0.8), 1))
    found = driven(populate(puck, RecordedPeople(pair, patience=1.5)), 0.0, 6)
    assert found["delay"] == pytest.approx(2 * 1.5, abs=0.25)
    for k in (1, 2):
        assert found[f"object.people{k}.position[x]"] == pytest.approx(-(6 - 1.5), abs=0.15)


def test_people_go_round_the_robot_and_the_delay_is_what_they_lose(puck, hall):
    lone = replace(
        hall, routes={"back": Route("east", "west", 1000)}, habits={}, groups=Groups(),
        walking=Walking((1.2, 1.2), sway=0.0),
    )  # fmt: skip
    robot, count = populate(puck, lone).robot, 100
    worlds = rg.Worlds(
        robot, {"people.arrangement": np.arange(2 * count) % count, "people.heed": 1}
    )
    worlds.reset({"joint.x.position": -1.0, "joint.y.position": np.repeat([0.8, 50.0], count)})
    true = worlds.advance({}, 160).true
    assert not true["people.contacts"].any() and not true["people.delay"][count:].any()
    assert np.quantile(true["people.closest"][:count, -1], 0.1) > 0.1
    onward = np.array([true[f"{body}.velocity[x]"] for body in robot.effects[0].objects])
    lost = (onward < 0) * (1 + onward / 1.2) * 0.05
    truly = (lost[:, :count].sum() - lost[:, count:].sum()) / count
    assert 0.4 * truly < true["people.delay"][:count, -1].mean() < 1.3 * truly


def test_a_lidar_sees_people_as_they_move_and_things(puck, hall, scripted):
    seeing = rg.Twin.ideal(puck).extended([Lidar("laser", beams=4, max_range=9)])
    cart = replace(hall.habits["cart"], centre=(0.0, 2.0), angle=0.0, share=1.0)
    sun = replace(cart, thing="Afternoon sun", centre=(0.0, -2.0))
    walker = RecordedPeople(scripted(((4, 0), (-16, 0))))
    worlds = rg.Worlds(populate(seeing, walker, Things({"cart": cart, "sun": sun})).robot)
    start = [value[0, 0] for name, value in worlds.reset().measured.items() if "range" in name]
    assert start == pytest.approx([9, 9, 3.8, 1.75], abs=1e-3)
    later = worlds.advance({}, 20).measured["mount.laser.range[2]"]
    assert later[0, -1] == pytest.approx(2.8, abs=1e-3)
    assert worlds.values["habit.sun.present"] == 1


def test_a_world_that_restarts_is_as_a_fresh_one(puck, hall):
    twin = populate(puck, hall)
    running, fresh, alone = (rg.Worlds(twin.robot, twin.spread.draw(3, seed=s)) for s in (0, 1, 1))
    running.advance({}, 6)
    fresh.reset()
    running.restart([0], fresh, [2])
    ours, theirs = running.advance({}, 20).true, alone.advance({}, 20).true
    assert theirs["people.present"][2, -1] > 0
    for name in twin.robot.effects[0].gives:
        assert ours[name][0] == pytest.approx(theirs[name][2], abs=1e-9), name
