"""A four-bar linkage of which only the crank is given."""

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import realgap as rg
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
