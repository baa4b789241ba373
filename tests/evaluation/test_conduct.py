import numpy as np
import pytest

import realgap as rg
from realgap.evaluation.conduct import conduct
from realgap.evaluation.recovery import recovery_times
from realgap.parameters import Randomness
from realgap.tasks import Balance

ANGLE, SPEED, TORQUE = "joint.hinge.position", "joint.hinge.velocity", "joint.hinge.torque"
KEYS = Randomness.seeded(0, 10)
HANG = Balance(pose={ANGLE: 0}, seconds=0.5, limit=0.2, tolerance=1, start_within=0)
BALL = """<mujoco><worldbody><geom type="plane" size="1 1 1"/><body name="ball" pos="0 0 0.3">
<joint name="z" type="slide" axis="0 0 1"/><geom size="0.1" mass="2"/>
</body></worldbody></mujoco>"""
SPRING = """<mujoco><option timestep="0.02" integrator="implicitfast"/><worldbody><body name="sled">
<joint name="x" type="slide" axis="1 0 0"/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>
</body></worldbody></mujoco>"""


def test_chatter_and_saturation_are_flagged_and_calm_is_not(pole):
    twin = rg.Twin.ideal(pole)
    wild = conduct(lambda m, sign: ({TORQUE: sign or 1}, -(sign or 1)), HANG, twin, KEYS)[0]
    calm = conduct(lambda m: {TORQUE: 0.1}, HANG, twin, KEYS)[0]
    assert (wild.chatter[TORQUE], wild.saturation[TORQUE], len(wild.warnings)) == (1, 1, 2)
    assert (calm.chatter[TORQUE], calm.saturation[TORQUE], calm.warnings) == (0, 0, ())
    assert calm.peaks[0].worst == pytest.approx(0.1 / (0.01 + 0.5 * 0.25**2), rel=0.02)


def test_success_that_rests_on_the_integrators_error_is_flagged(model_of):
    """Euler's steps go 2 % too far in a second at 20 ms, and 1 % at 10 ms."""

    class Far(rg.Task):
        def reward(self, state, commands):
            return 1.0

        def achieved(self, state):
            return state["joint.x.position"] > 0.5075

    twin = rg.Twin.ideal(rg.Robot(model_of(SPRING), ["joint.x.force"], ["joint.x.position"]))
    found = conduct(lambda m: {"joint.x.force": 1}, Far(seconds=1, limit=2), twin, KEYS)[0]
    assert (found.own_step.share, found.finer_step.share) == (1, 0)
    assert "relies on the time step" in found.warnings[0]


def test_the_peak_impact_is_the_force_that_stops_a_falling_ball(model_of):
    twin = rg.Twin.ideal(rg.Robot(model_of(BALL), ["joint.z.force"], ["joint.z.position"]))
    task = Balance(pose={"joint.z.position": 0}, tolerance=1, start_within=0, seconds=0.5, limit=1)
    peaks = {peak.name: peak.worst for peak in conduct(lambda m: {}, task, twin, KEYS)[0].peaks}
    assert peaks["world.impact"] == pytest.approx(2 * (peaks["joint.z.acceleration"] + 9.81))
    assert peaks["world.impact"] > 200


def test_recovery_is_the_time_to_a_tenth_of_the_dip():
    time, lags = np.arange(1, 401) / 100, np.array([[0.1], [0.4], [50.0]])
    hit = 1 - (time >= 1) * np.exp(-(time - 1).clip(0) / lags)
    times = recovery_times(hit, np.ones_like(hit), np.ones(3), 100)
    assert times == pytest.approx([0.1 * np.log(10), 0.4 * np.log(10), np.inf], abs=0.011)


def test_a_run_that_never_dips_needs_no_recovery():
    level = np.random.default_rng(0).normal(size=(20, 200)).cumsum(axis=1)
    assert not recovery_times(level, level, np.zeros(20), 10).any()
