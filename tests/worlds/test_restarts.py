"""Restarting some worlds or episodes of a batch. tests/effects covers the bundled effects."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
import pytest

import realgap as rg
from realgap.parameters import Randomness
from realgap.tasks import Event, SwingUp
from realgap.tasks.cases import draw_cases
from realgap.tasks.episodes import Episodes

ANGLE, TORQUE, LOAD = "joint.hinge.position", "joint.hinge.torque", "joint.hinge.load"


class Count(NamedTuple):
    steps: float


@dataclass(frozen=True)
class Ramp(rg.Effect):
    """Slower than the physics, with a state that starts as nothing and goes on as one number."""

    stage: ClassVar = "physics"
    rate: ClassVar = 50.0

    def step(self, state, signals, parameters, randomness):
        steps = 1 if state is None else state.steps + 1
        return Count(steps), {LOAD: 0.1 * steps + signals["world.time"]}


@dataclass(frozen=True)
class Sideways(rg.Effect):
    stage: ClassVar = "measurements"

    def step(self, state, signals, parameters, randomness):
        return np.stack([signals[ANGLE]] * 5), {}


def begun(robot, count, values=None, **settings):
    worlds = rg.Worlds(robot, values, count=count, **settings)
    worlds.reset({ANGLE: 0.5})
    return worlds


def angles(worlds, ticks):
    return worlds.advance({}, ticks).true[ANGLE]


def test_each_world_keeps_its_own_clock_for_a_slow_effect(pole):
    robot = replace(pole, effects=[Ramp()])
    worlds, fresh, wanted = begun(robot, 3), begun(robot, 2), angles(begun(robot, 1), 20)[0]
    for row, ticks in enumerate((5, 2)):
        angles(worlds, ticks)
        worlds.restart([row], fresh, [0])
    assert np.array_equal(angles(worlds, 13), [wanted[2:15], wanted[:13], wanted[7:]])


def test_a_world_that_blew_up_runs_again(pole, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs its warning to a file
    worlds = begun(pole, 2)
    worlds.advance({TORQUE: np.array([1e12, 1e12])}, 3)
    worlds.restart(np.array([False, True]), begun(pole, 1), [0])
    assert np.array_equal(angles(worlds, 5)[1], angles(begun(pole, 1), 5)[0])
    assert worlds.diverged.tolist() == [True, False]


def test_a_changed_mass_carries_its_inertia(pole):
    worlds, heavy = begun(pole, 1), {"body.pole.mass": 2.0}
    worlds.change(heavy)
    assert worlds.values["body.pole.inertia[yy]"] == pytest.approx(0.04)
    assert angles(worlds, 9) == pytest.approx(angles(begun(pole, 1, heavy), 9), abs=1e-12)


def test_a_restart_that_cannot_be_right_is_refused(pole):
    worlds, fresh, sideways = begun(pole, 3), begun(pole, 2), replace(pole, effects=[Sideways()])
    for rows, picks, words in (([0, 0], [0, 1], "named once"), ([0], [2], "no such worlds")):
        with pytest.raises(rg.InputError, match=words):
            worlds.restart(rows, fresh, picks)
    with pytest.raises(rg.InputError, match="same robot and settings"):
        worlds.restart([0], begun(pole, 1, timestep=0.001), [0])
    with pytest.raises(rg.InputError, match=r"state of Sideways.*first axis"):
        begun(sideways, 3).restart([0], begun(sideways, 2), [0])
    angles(fresh, 1)
    with pytest.raises(rg.InputError, match="not advanced"):
        worlds.restart([0], fresh, [0])


def test_restarted_episodes_meet_their_own_events_and_ends(pole):
    early = {"time": {"uniform": [-0.03, 0.1]}, "chance": 0.7}
    events = (
        Event("push", "joint.hinge", size=1.0, **early),
        Event("stuck_motor", size=0.5, lasts=0.04, **early),
        Event("frozen_sensor", lasts=0.04, **early),
        Event("weak_motor", over=0.1, **early),
        Event("dropped_payload", size=0.2, **early),
    )
    task = SwingUp(
        pose={ANGLE: 0}, tolerance=0.04, rate=100, seconds=0.2, hold=0.05, limit=1, events=events
    )
    spread = {"joint.*.damping": {"uniform": [0, 0.1]}, "*.*.delay": {"uniform": [0, 0.02]}}
    twin = rg.Twin.ideal(pole).randomized(spread | {"sensor.*.noise": 0.01})

    def batch(seed, count):
        return Episodes(task, twin, draw_cases(task, twin, Randomness.seeded(seed, count)))

    def play(episodes, steps):
        rows = []
        for _ in range(steps):
            reward = episodes.step({TORQUE: 0.3 - 10 * episodes.measured[ANGLE]})
            rows.append([reward, episodes.ended, episodes.success, *episodes.observation.values()])
        return np.array(rows)

    episodes, undisturbed, wanted = batch(0, 12), play(batch(0, 12), 20), play(batch(1, 9), 20)
    play(episodes, 13)
    episodes.restart(np.arange(8), batch(1, 9), np.arange(1, 9))
    found = play(episodes, 20)
    assert found[..., :8] == pytest.approx(wanted[..., 1:], abs=1e-10)
    assert np.array_equal(found[:7, :, 8:], undisturbed[13:, :, 8:])
    assert 0 < wanted[-1, 2].sum() < 9


def test_bullet_cannot_restart_single_worlds(pole):
    worlds, fresh = (rg.Worlds(pole, count=2, engine="pybullet") for _ in range(2))
    worlds.reset(), fresh.reset()
    with pytest.raises(rg.InputError, match='only in the engine "mujoco"'):
        worlds.restart(np.array([0]), fresh, np.array([0]))
