"""Judging a logged run as its task would."""

import numpy as np
import pytest

import realgap as rg
from realgap.logs import Series, Stretch
from realgap.monitoring.runs import judged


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
