"""Calibration error and thermal growth, against geometry worked out by hand."""

import numpy as np
import pytest

import realgap as rg
from realgap import effects as fx

ARM = """<mujoco><option gravity="0 0 0"/><worldbody><body name="upper" euler="0 0 90">
<joint name="rail" type="slide" axis="1 0 0"/><geom size="0.05"/>
<body name="fore" pos="0.5 0 0"><joint name="elbow" pos="0.1 0 0" axis="0 0 1"/><geom size="0.05"/>
<site name="tip" pos="0.2 0 0"/></body></body></worldbody></mujoco>"""


@pytest.mark.parametrize(
    ("effect", "tip"),
    [
        (fx.Miscalibration("rail", calibration=0.002), (0, 0.702)),
        (fx.Miscalibration("elbow", calibration=np.pi / 2), (-0.1, 0.6)),
        (fx.ThermalGrowth("rail", warming=10, span=1), (0, 0.70012)),
        (fx.ThermalGrowth("elbow", warming=20, expansion=23e-6), (0, 0.70023)),
    ],
)
def test_the_tip_moves_and_the_encoders_do_not(model_of, effect, tip):
    encoders = ["joint.rail.position", "joint.elbow.position"]
    robot = rg.Robot(model_of(ARM), ["joint.rail.force"], encoders, effects=[effect])
    trace = rg.Worlds(robot, reads=["mount.tip.position"]).advance({}, 3)
    found = [trace.true[f"mount.tip.position[{axis}]"][0, -1] for axis in "xy"]
    assert found == pytest.approx(tip, abs=1e-9)
    assert [trace.measured[name][0, -1] for name in encoders] == [0, 0]


WALL = """<mujoco><option timestep="0.001" gravity="0 0 0"/><worldbody>
<geom type="plane" size="1 1 1" solref="0.002 1" solimp="0.999 0.999 0.001"/>
<body pos="0 0 0.01"><joint name="z" type="slide" damping="500"/><geom size="0.005" mass="2"/>
<body name="tool"><site name="wrist"/><geom size="0.01" mass="0.1" priority="1" solref="0.002 1"
solimp="0.999 0.999 0.001"/></body></body></worldbody></mujoco>"""
FORCE = "mount.wrist.force[z]"


def test_a_spring_that_presses_on_a_wall_starts_from_the_logged_force(model_of):
    spring = fx.Compliance("z", compliance=5e-5, sensor=FORCE)
    robot = rg.Robot(
        model_of(WALL), ["joint.z.force"], ["joint.z.position", FORCE], effects=[spring]
    )
    worlds, held = rg.Worlds(robot), np.full((1, 1), -20.0)
    worlds.reset(
        {"joint.z.position": -0.001}, commands={"joint.z.force": held}, history={FORCE: held}
    )
    trace = worlds.advance({"joint.z.force": -20.0}, 100)
    assert trace.true["joint.z.twist.position"] == pytest.approx(0.001, rel=0.02)
    assert trace.measured[FORCE][:, 10:] == pytest.approx(-20, abs=1)


def test_a_spring_s_sensor_must_be_measured(model_of):
    spring = fx.Compliance("z", sensor=FORCE)
    with pytest.raises(rg.InputError, match="is not measured"):
        rg.Worlds(
            rg.Robot(model_of(WALL), ["joint.z.force"], ["joint.z.position"], effects=[spring])
        )
