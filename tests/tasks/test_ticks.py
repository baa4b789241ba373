"""A policy sees the last physics step of each period, so the others need not be measured."""

from dataclasses import replace

import numpy as np
import pytest

import realgap as rg
from realgap import effects
from realgap.parameters import Randomness
from realgap.tasks import SwingUp
from realgap.tasks.cases import draw_cases
from realgap.tasks.episodes import Episodes

ANGLE = "joint.hinge.position"


@pytest.mark.parametrize(
    ("effect", "quantity"),
    [(effects.Quantisation, "resolution"), (effects.SensorFilter, "lag")],
)
def test_sparing_the_ticks_between_changes_nothing_that_a_policy_sees(pole, effect, quantity):
    robot = replace(pole, effects=[effect(ANGLE)])
    values = {f"sensor.hinge.position.{name}": 0.013 for name in ("noise", "delay", quantity)}
    task, twin = SwingUp(pose={ANGLE: np.pi}, rate=20, limit=1), rg.Twin.ideal(robot)
    cases = draw_cases(task, twin, Randomness.seeded(0, 3), values)
    spared, whole = (Episodes(task, twin, cases, every_tick=every) for every in (False, True))
    for _ in range(5):
        for episodes in spared, whole:
            episodes.step({"joint.hinge.torque": 1.0})
        assert np.array_equal(spared.measured[ANGLE], whole.measured[ANGLE])
    assert spared.trace.measured[ANGLE].shape[1] == 1 < whole.trace.measured[ANGLE].shape[1]
