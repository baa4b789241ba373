"""Judging a logged run as its task would."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pytest

import realgap as rg
from realgap.logs import Series, Stretch
from realgap.monitoring import attempts
from realgap.monitoring.runs import judged
from realgap.parameters import Randomness
from realgap.project.recording import record_attempts

ANGLE, SPEED, TORQUE = "joint.hinge.position", "joint.hinge.velocity", "joint.hinge.torque"


class Raise(rg.Task):
    reads = ("body.lower.position",)

    def reward(self, state, commands):
        return state["body.lower.position[z]"]

    def achieved(self, state):
        return state["body.lower.position[z]"] > -0.2


def test_a_pose_that_the_task_reads_comes_from_the_logged_joints(arm):
    time, task, twin = np.arange(51) / 50, Raise(seconds=1, limit=1), rg.Twin.of(arm)
    joints = {f"joint.{joint}.position": Series(time, time) for joint in ("shoulder", "elbow")}
    found = judged(task, twin, Stretch(0.0, 1.0, {}, joints))
    assert found.success
    assert found.level == pytest.approx(-0.3 * np.cos(time))
    del joints["joint.shoulder.position"]
    assert judged(task, twin, Stretch(0.0, 1.0, {}, joints)).success is None


class Aim(rg.Task):
    given: ClassVar = {"goal.angle": "rad"}

    def start(self, randomness):
        return {"goal.angle": randomness.uniform("angle", 0.3, 0.9)}

    def reward(self, state, commands):
        return -abs(state[ANGLE] - state["goal.angle"])

    def achieved(self, state):
        return abs(state[ANGLE] - state["goal.angle"]) < 0.1


def aiming(seen):
    error = seen["goal.angle"] - seen[ANGLE]
    return {TORQUE: 20 * error - seen[SPEED] + 1.2 * np.sin(seen[ANGLE])}


def test_a_logged_goal_is_judged_by_given_to_the_policy_and_reproduced(
    fitted_pole, real_pole, folder
):
    task, keys = Aim(seconds=1, rate=100, limit=9), Randomness.seeded(0, 1)
    project = replace(rg.load(folder), task=task)
    (path,) = record_attempts(project, aiming, 1, seed=0)
    log = project.read_log(path)
    found = rg.diagnose(fitted_pole, log, task=task, policy=aiming)
    assert (found.outcome, found.deployed.matches, found.reproduction) == (
        "it succeeds",
        True,
        None,
    )
    assert not rg.load(folder).read_log(path).stretches[0].goals

    weak = replace(task, events=(rg.Event("weak_motor", size=0.02, time=0),))
    ((log, _),) = attempts(aiming, weak, real_pole, keys)
    again = rg.diagnose(fitted_pole, log, task=task, policy=aiming).reproduction
    assert again.scenario.start["goal.angle"] == log.stretches[0].goals["goal.angle"].values[0]


@pytest.mark.parametrize("told", [lambda goal, time: goal * time / 2, lambda goal, _: goal.round()])
def test_what_a_policy_is_told_in_a_goals_place_does_not_judge_it(real_pole, told):
    class Eased(Aim):
        def goals(self, state):
            return {"goal.angle": told(state["goal.angle"], state["world.time"])}

    task = Eased(seconds=1, rate=100, limit=9)
    ((log, success),) = attempts(aiming, task, real_pole, Randomness.seeded(0, 1))
    found = judged(task, real_pole, log.stretches[0])
    assert (success, found.success) == (False, None) and "was told" in found.reason


def test_goals_that_a_task_names_when_it_is_prepared_are_read(folder):
    @dataclass(frozen=True, kw_only=True)
    class Late(Aim):
        named: bool = False
        given = property(lambda self: Aim.given if self.named else {})

        def prepare(self, twin):
            return replace(self, named=True)

    project = replace(rg.load(folder), task=Late(seconds=0.3, hold=0.1, rate=100, limit=9))
    (path,) = record_attempts(project, aiming, 1, seed=0)
    assert list(project.read_log(path).stretches[0].goals) == ["goal.angle"]
