"""A four-bar linkage of which only the crank is given, and a pair of coupled joints."""

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import realgap as rg
from realgap.identification.replay import Replay
from realgap.identification.windows import cut_windows
from realgap.worlds.mechanics import state_arrays

FOUR_BAR = """<mujoco><option timestep="0.002"/>
<default><geom type="capsule" size=".008" contype="0"/>
<joint axis="0 1 0" damping="0.01"/></default>
<worldbody><body name="crank"><joint name="crank" armature="0.002"/><geom fromto="0 0 0 0 0 .08"/>
<body name="coupler" pos="0 0 .08"><joint name="knee"/><geom fromto="0 0 0 .25 0 .1"/></body></body>
<body name="rocker" pos=".25 0 0"><joint name="rocker"/><geom fromto="0 0 0 0 0 .18"/></body>
</worldbody><equality><connect body1="coupler" body2="rocker" anchor=".25 0 .1" solref="0.004 1"/>
</equality></mujoco>"""
MODEL = mujoco.MjModel.from_xml_string(FOUR_BAR)
ANGLE, SPEED = "joint.crank.position", "joint.crank.velocity"


def rocker(crank):
    """Where the circles about the crank's pin and the rocker's pivot meet, on the upper side."""
    pin = 0.08 * np.exp(1j * (np.pi / 2 - crank)) - 0.25
    cosine = (abs(pin) ** 2 + 0.18**2 - 0.25**2 - 0.1**2) / (2 * 0.18 * abs(pin))
    return np.pi / 2 - (np.angle(pin) % (2 * np.pi) - np.arccos(cosine))


@given(st.lists(st.floats(-20, 20), min_size=1, max_size=4))
def test_the_rocker_is_where_geometry_puts_it(angles):
    crank = np.array(angles)
    qpos, qvel = state_arrays(MODEL, {ANGLE: crank, SPEED: 3.0}, len(crank))
    assert qpos[:, 0] == pytest.approx(crank)
    assert qpos[:, 2] == pytest.approx(rocker(crank), abs=1e-7)
    slope = (rocker(crank + 1e-6) - rocker(crank - 1e-6)) / 2e-6
    assert qvel[:, 2] == pytest.approx(3 * slope, abs=1e-5)


def test_it_is_checked_and_fitted_from_the_cranks_encoder_alone(model_of, simulate):
    robot = rg.Robot(model_of(FOUR_BAR), ["joint.crank.torque"], [ANGLE, SPEED])
    real = {"joint.crank.damping": 0.02, "sensor.crank.position.noise": 5e-4}
    logs = simulate(robot, real, size=0.3, count=1, seconds=3)
    assert [finding for finding in rg.check(robot, logs) if finding.severity != "note"] == []
    twin = rg.fit(robot, logs)
    assert twin.parameters["joint.crank.damping"].value == pytest.approx(0.02, rel=0.1)
    assert not any("No log gives" in note for note in twin.notes)


FINGERS = """<mujoco><option integrator="implicitfast"/><default><geom size=".01" contype="0"/>
<joint type="slide" axis="1 0 0" armature="0.1" damping="5"/></default><worldbody>
<body><joint name="a"/><geom/></body><body><joint name="b" ref="0.1"/><geom/></body></worldbody>
<equality><joint joint1="a" joint2="b" polycoef="{}" solref="0.005 1"/></equality></mujoco>"""


@pytest.mark.parametrize("curve", ["0 1 0 0 0", "0.02 -2 0 0 0", "0 1 0.8 0.3 0"])
def test_a_leader_is_placed_from_the_joint_that_follows_it(curve):
    model = mujoco.MjModel.from_xml_string(FINGERS.format(curve))
    led = {"joint.b.position": np.array([0.05, 0.3]), "joint.b.velocity": np.array([1.0, -2.0])}
    qpos, qvel = state_arrays(model, led, 2)
    back = state_arrays(model, {"joint.a.position": qpos[:, 0], "joint.a.velocity": qvel[:, 0]}, 2)
    assert np.array(back) == pytest.approx(np.array([qpos, qvel]))


def test_coupled_joints_that_are_both_measured_start_together(model_of, simulate):
    signals = ["joint.a.position", "joint.b.position"]
    robot = rg.Robot(model_of(FINGERS.format("0 1 0 0 0")), ["joint.b.force"], signals)
    logs = simulate(robot, {"sensor.a.position.noise": 1e-3}, count=1, seconds=1)
    starts = Replay(robot, cut_windows(robot, logs)).starts
    assert set(starts.errors) == {"joint.b.position", "joint.b.velocity"}
