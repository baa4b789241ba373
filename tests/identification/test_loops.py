"""Loops whose stated gains are far from the real ones."""

import pytest

import realgap as rg

SERVO = """
<mujoco>
  <option timestep="0.004" integrator="implicitfast"/>
  <worldbody>
    <body name="arm">
      <joint name="hinge" axis="0 1 0" damping="0.6" armature="0.03"/>
      <inertial pos="0 0 -0.1" mass="0.3" diaginertia="0.001 0.001 0.0001"/>
    </body>
  </worldbody>
  <actuator><position name="servo" joint="hinge" kp="{}" forcerange="-3 3"/></actuator>
</mujoco>
"""
REAL = {"actuator.servo.delay": 0.02, "sensor.hinge.position.noise": 0.0005}


def test_the_real_stiffness_is_found_where_the_model_states_sixty_times_it(model_of, simulate):
    real, robot = (
        rg.Robot(model_of(SERVO.format(kp)), ["joint.hinge.target"], ["joint.hinge.position"])
        for kp in (17, 1000)
    )
    twin = rg.fit(robot, simulate(real, REAL, size=0.4, count=1, seconds=4))
    assert twin.parameters["actuator.servo.gain"].value * 1000 == pytest.approx(17, rel=0.25)
    assert twin.validation.twin["joint.hinge.position"] < 0.002
    assert any("far unlike their stated gains" in note for note in twin.notes)
