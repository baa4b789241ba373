"""Timed events, against closed forms."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import realgap as rg
from realgap.effects import Contact
from realgap.parameters import Randomness
from realgap.tasks import Scenario, run_episodes
from realgap.tasks.cases import draw_cases, joined

SLED = """<mujoco><option timestep="0.005"/><worldbody><body name="sled">
<joint name="x" type="slide" axis="1 0 0"/><inertial pos="0 0 0" mass="2" diaginertia="1 1 1"/>
</body></worldbody></mujoco>"""
BOX = """<mujoco><option cone="elliptic"/><worldbody>
<geom type="plane" size="9 9 1" friction="0.5"/>
<body name="box" pos="0 0 0.02"><joint name="x" type="slide" axis="1 0 0"/>
<joint name="z" type="slide" axis="0 0 1"/>
<geom type="box" size="0.2 0.2 0.02" mass="1" friction="0.5"/>
</body></worldbody></mujoco>"""
X, V, FORCE = "joint.x.position", "joint.x.velocity", "joint.x.force"
KEYS = Randomness.seeded(0, 4)


@dataclass(frozen=True, kw_only=True)
class Coast(rg.Task):
    seconds: float = 1.0
    limit: float = 10.0

    def reward(self, state, commands):
        return 1.0


@pytest.fixture(scope="module")
def sled(model_of):
    return rg.Twin.ideal(rg.Robot(model_of(SLED), [FORCE], [X, V]))


def speed(twin, *events, force=0.0):
    task = Coast(events=events)
    return run_episodes(lambda _: {FORCE: force}, task, twin, KEYS, trace=True).trace[V][:, -1]


@pytest.mark.parametrize(
    ("event", "force", "final"),
    [
        (rg.Event("push", "joint.x", size=6, time=0.313, lasts=0.007), 0, 6 * 0.007 / 2),
        (rg.Event("push", "body.sled", size=5, time=0.2, direction=(-3, 4, 0)), 0, -3 * 0.1 / 2),
        (rg.Event("dropped_payload", "body.sled", size=2, time=0.4), 4, 0.4 * 1 + 0.6 * 2),
        (rg.Event("weak_motor", size=0.25, time=0.4), 4, 0.4 * 2 + 0.6 * 0.5),
        (rg.Event("weak_motor", size=0, time=0.4, lasts=0.2), 4, 0.8 * 2),
        (rg.Event("weak_motor", size=0, time=0.41, lasts=0.001), 4, 0.96 * 2),
        (rg.Event("wrong_command", size=-1, time=0), 4, -2),
        (rg.Event("lost_link", size=0, time=0.4, lasts=0.3), 4, 0.7 * 2),
        (rg.Event("change", "actuator.x.gain", size=3, time=0, how="set"), 1, 1.5),
        (rg.Event("push", "joint.x", size=6, chance=0), 0, 0),
    ],
)
def test_an_event_gives_the_impulse_that_it_should(sled, event, force, final):
    assert speed(sled, event, force=force) == pytest.approx(final, abs=1e-9)


def test_a_drift_sets_in_evenly(sled):
    drift = rg.Event("change", "actuator.x.gain", size=2, time=0, over=1)
    assert speed(sled, drift, force=2) == pytest.approx(1.5, abs=0.025)


def test_a_stuck_motor_keeps_its_last_command(sled):
    def rising(measured, state):
        step = state or 0
        return {FORCE: 0.1 * step}, step + 1

    task = Coast(events=(rg.Event("stuck_motor", "actuator.x", time=0.2),))
    trace = run_episodes(rising, task, sled, KEYS, trace=True).trace
    assert 2 * 50 * np.diff(trace[V][0])[[5, 20, 40]] == pytest.approx([0.6, 0.9, 0.9])
    assert trace[FORCE][0, 40] == pytest.approx(4.0)  # as the policy sent it


@pytest.mark.parametrize("kind", ["frozen_sensor", "covered_sensor", "lost_link"])
def test_a_sensor_fault_reaches_the_policy_and_ends(sled, kind):
    seen, event = [], rg.Event(kind, "*" if kind == "lost_link" else V, time=0.4, lasts=0.2)
    run_episodes(lambda m: seen.append(m[V][0]) or {FORCE: 2}, Coast(events=(event,)), sled, KEYS)
    stale = 0 if kind == "covered_sensor" else 0.38
    assert [seen[k] for k in (19, 20, 29, 30)] == pytest.approx([0.38, stale, stale, 0.6])


def test_a_slippery_patch_lets_a_box_slide_that_friction_held(model_of):
    twin = rg.Twin.ideal(rg.Robot(model_of(BOX), [FORCE], [X], effects=[Contact("box")]))
    patch = rg.Event("slippery_patch", size=0.2, time=0.5)
    assert speed(twin, force=3) == pytest.approx(0, abs=0.01)
    assert speed(twin, patch, force=3) == pytest.approx(0.5 * (3 - 0.1 * 9.81), rel=0.05)


def test_chances_and_times_are_drawn_for_each_world(sled):
    task = Coast(events=(rg.Event("push", size={"uniform": [1, 2]}, chance=0.3),))
    (push,) = draw_cases(task, sled, Randomness.seeded(0, 4000)).incidents
    assert push.happens.mean() == pytest.approx(0.3, abs=0.02)
    assert (push.time.min(), push.time.max()) == pytest.approx((0.2, 0.6), abs=0.01)
    assert np.abs(push.direction.mean(axis=0)).max() < 0.04


def test_a_scenario_without_the_tasks_goal_gets_one(sled):
    class Far(Coast):
        def start(self, randomness):
            return {X: 9.0, "goal.x": randomness.uniform("x", 2, 3)}

        def achieved(self, state):
            return state["goal.x"] > state[X] + 1

    bare, aimed = Scenario("bare"), Scenario("aimed", start={"goal.x": 0.5})
    for scenarios in ([bare], [bare, aimed]):
        replays = rg.evaluation.replay(lambda _: {}, Far(seconds=0.1), sled, scenarios)
        assert [replay.success for replay in replays] == [True, False][: len(scenarios)]


def test_a_stored_scenario_replays_its_episode_among_others(sled, tmp_path):
    varied = sled.randomized({"body.sled.mass": {"uniform": [1, 3]}, "sensor.*.noise": 0.1})
    events = (rg.Event("push", size={"uniform": [5, 9]}), rg.Event("frozen_sensor"))
    task = Coast(events=events)
    cases = draw_cases(task, varied, KEYS)
    Scenario.of(cases, 2, "third").save(tmp_path / "third.json")
    mixed = joined([cases[:1], Scenario.load(tmp_path / "third.json").case(varied, 1)], varied)
    first, again = (
        run_episodes(lambda m: {FORCE: -3 * m[V]}, replace(task, events=()), varied, c, trace=True)
        for c in (cases, mixed)
    )
    assert again.trace[X] == pytest.approx(first.trace[X][[0, 2]], abs=1e-12)
    assert np.abs(first.trace[X][2]).max() > 0.01


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kind": "shove"}, "The kinds"),
        ({"kind": "push"}, "needs a size"),
        ({"kind": "push", "size": 1, "on": "body.slde"}, 'mean "body.sled"'),
        ({"kind": "weak_motor", "size": -1}, "negative"),
        ({"kind": "weak_motor", "size": 50}, "at most 1"),
        ({"kind": "weak_motor", "how": "add"}, "only for a change"),
        ({"kind": "slippery_patch"}, "`contact` or `tyre`"),
        ({"kind": "lost_link", "chance": 2}, "from 0 to 1"),
    ],
)
def test_a_wrong_event_is_explained(sled, settings, cause):
    with pytest.raises(rg.InputError, match=cause):
        speed(sled, rg.Event(**settings))
