"""One contract for every bundled task, and what `balance` adds to it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

import realgap as rg
from realgap.parameters import Randomness
from realgap.robot import Command
from realgap.tasks import Balance, LinearPolicy, run_episodes
from realgap.tasks.catalogue import BUNDLED

ANGLE, SPEED, TORQUE = "joint.hinge.position", "joint.hinge.velocity", "joint.hinge.torque"
SETTINGS = {"balance": {"pose": {ANGLE: np.pi}}, "swing_up": {"pose": {ANGLE: np.pi}, "hold": 0.5}}
UPRIGHT = Balance(pose={ANGLE: np.pi}, rate=100, seconds=2, limit=2)
KEYS = Randomness.seeded(0, 8)


def pd(seen):
    return {TORQUE: -7.5 * (seen[ANGLE] - np.pi) - 0.5 * seen[SPEED]}


@pytest.mark.parametrize("name", BUNDLED)
def test_a_task_treats_each_world_alone_and_repeats(pole, name):
    task, twin = BUNDLED[name](**SETTINGS.get(name, {}), limit=1, seconds=1), rg.Twin.ideal(pole)
    if name not in SETTINGS:
        project = rg.load(Path(rg.__file__).parent / "examples" / name)
        twin = project.varied(project.robot)
    all_, some = (run_episodes(lambda seen: {}, task, twin, keys) for keys in (KEYS, KEYS[2:5]))
    assert np.array_equal(all_.reward[2:5], some.reward)
    assert len(np.unique(all_.reward)) > 1
    assert (all_.reward >= 0).all()
    assert task.prepare(twin).prepare(twin) == task.prepare(twin)


def test_a_controller_holds_the_pole_and_nothing_does_not(pole):
    twin = rg.Twin.ideal(pole)
    assert run_episodes(pd, UPRIGHT, twin, KEYS).success.all()
    fallen = run_episodes(lambda seen: {}, UPRIGHT, twin, KEYS)
    assert not fallen.success.any()
    assert (fallen.seconds < 1.9).all()


def test_a_speed_that_is_not_measured_is_differenced(pole):
    blind = rg.Twin.ideal(rg.Robot(pole.model, pole.commands, [ANGLE]))
    inputs, gains = ("joint.hinge.error", "joint.hinge.speed"), np.array([[-0.75, -0.5]])
    policy = LinearPolicy(inputs, {TORQUE: (-2, 2)}, 100, gains, np.zeros(1))
    assert run_episodes(policy, UPRIGHT, blind, KEYS).success.all()


def test_commands_stay_within_the_limit_at_a_rate_that_the_step_does_not_divide(pole):
    task = replace(
        UPRIGHT, rate=75, limit=0.25, pose={ANGLE: 0}, tolerance=3, seconds=0.4, start_within=0
    )
    trace = run_episodes(
        lambda seen: {TORQUE: 99 + 0 * seen[ANGLE]}, task, rg.Twin.ideal(pole), KEYS, trace=True
    ).trace
    reference = rg.Worlds(pole, timestep=1e-4).advance({TORQUE: 0.25}, 4000).true[ANGLE][0, -1]
    assert trace[TORQUE].shape == (8, 30)
    assert (trace[TORQUE] == 0.25).all()
    assert trace[ANGLE][0, -1] == pytest.approx(reference, rel=0.02)


@dataclass(frozen=True, kw_only=True)
class Raise(rg.Task):
    def reward(self, state, commands):
        return 1.0

    def achieved(self, state):
        return state[ANGLE] > 0.1


@pytest.mark.parametrize(("hold", "succeeds"), [(0.0, True), (0.1, True), (0.45, False)])
def test_a_goal_must_hold_to_the_end(pole, hold, succeeds):
    outcomes = run_episodes(
        lambda seen: {TORQUE: 0.3 + 0 * seen[ANGLE]},
        Raise(seconds=0.5, hold=hold, limit=1),
        rg.Twin.ideal(pole),
        KEYS,
    )
    assert outcomes.success.all() == succeeds


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pose": {"joint.Hinge.position": 0}}, 'mean "hinge"'),
        ({"tolerance": 0}, "above 0"),
        ({"limit": None}, "no limit"),
    ],
)
def test_a_wrong_setting_is_explained(pole, change, cause):
    with pytest.raises(rg.InputError, match=cause):
        rg.train(replace(UPRIGHT, **change), pole)


def test_a_late_position_loop_holds_its_start_and_trains_from_there(pole):
    target = "joint.hinge.target"
    servo = rg.Robot(pole.model, [Command(target, kp=40, kd=2)], [ANGLE])
    late = rg.Twin.ideal(servo).randomized({"actuator.hinge.delay": 0.1})
    task = Balance(pose={ANGLE: 1.0}, tolerance=0.1, seconds=0.3, limit=3)
    assert rg.success_rate(lambda _: {target: 1.0}, task, late, trials=8).share == 1
    policy = rg.train(task, late, rg.CrossEntropy(rounds=3))
    assert rg.success_rate(policy, task, late, trials=8).share == 1
