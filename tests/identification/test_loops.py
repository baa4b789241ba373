"""Loops whose stated gains are far from the real ones."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import realgap as rg
from realgap.identification.loops import with_near_gains
from realgap.identification.scales import scales_of
from realgap.identification.solving import begin, solve
from realgap.identification.unknowns import choose_unknowns
from realgap.logs import Log, Series, Stretch
from realgap.worlds.assembly import assemble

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
    assert not any("force limit" in note for note in twin.notes)


def test_a_gain_that_has_run_astray_is_fitted_again_with_the_gains_last(arm, simulate):
    real = {"joint.shoulder.damping": 0.06, "joint.elbow.damping": 0.02}
    logs = simulate(arm, {**real, "sensor.elbow.position.noise": 1e-3}, (1, 0.3), 1, 3)
    scales, gain = scales_of(assemble(arm), logs), "actuator.elbow.gain"

    def solved(priors, later=()):
        unknowns = choose_unknowns(assemble(arm), scales, priors)
        return solve(unknowns, logs, 0.5, lambda: None, later=later)

    sound = solved({})
    assert with_near_gains(sound, {}, None) is sound
    unknowns = sound.objective.unknowns
    objective, point = begin(sound.objective.replay, unknowns, unknowns.scores({gain: 5.0}))
    found = with_near_gains(replace(sound, objective=objective, point=point), {}, solved)
    assert found.values[gain] == pytest.approx(1, abs=0.05)
    assert found.objective.unknowns.held == {"actuator.shoulder.gain": 1}
    assert "is held at 1" in found.notes[0]


def test_a_stiff_loops_delay_is_found_and_its_jolts_are_noted(model_of):
    robot = rg.Robot(model_of(SERVO.format(1000)), ["joint.hinge.target"], ["joint.hinge.position"])
    time = np.arange(1500) * 0.004
    rows = time[::8]
    targets = Series(rows, 0.4 * np.sin(2 * rows) * np.sin(0.7 * rows))
    worlds = rg.Worlds(robot, {"actuator.servo.delay": np.array([0.045])})
    worlds.reset()
    trace = worlds.advance({"joint.hinge.target": targets.held(time)[None]}, len(time))
    angles = Series(rows, np.append(0, trace.measured["joint.hinge.position"][0])[:-1:8])
    stretch = Stretch(
        0, rows[-1], {"joint.hinge.target": targets}, {"joint.hinge.position": angles}
    )
    twin = rg.fit(
        robot,
        Log(Path("stiff"), (stretch,)),
        priors={"actuator.servo.gain": 1, "joint.hinge.damping": 0.6},
    )
    assert twin.parameters["actuator.servo.delay"].value == pytest.approx(0.045, abs=0.008)
    assert any("throws actuator.servo to the force limit" in note for note in twin.notes)
