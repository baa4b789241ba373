"""A simulated robot that balances on two wheels, with an IMU and encoders but no position."""

from dataclasses import replace

import numpy as np
import pytest

import realgap as rg
from realgap.identification.footing import footings
from realgap.identification.replay import Replay
from realgap.identification.windows import cut_windows
from realgap.monitoring import attempts
from realgap.parameters import Randomness
from realgap.worlds.assembly import assemble

WHEEL = """<body name="{0}" pos="0 {1} 0"><joint name="{0}" axis="0 1 0" armature="0.0003"/>
<geom type="cylinder" size="0.05 0.01" zaxis="0 1 0" mass="0.08"/></body>"""
BALANCER = f"""<mujoco><option timestep="0.002"/><worldbody><geom {{floor}}/>
<body name="base" pos="0 0 {{height}}"><freejoint/>
<geom type="box" size="0.03 0.07 0.1" pos="0 0 0.11" mass="1"/>
{WHEEL.format("left", 0.1)}{WHEEL.format("right", -0.1)}</body></worldbody></mujoco>"""
PLANE, SLAB = 'type="plane" size="9 9 1"', 'type="box" size="50 50 0.5" pos="0 0 -0.5"'
SENSED = ["joint.left.velocity", "joint.right.velocity"]
SENSED += [f"body.base.{quantity}" for quantity in ("orientation", "gyro", "accelerometer")]
HIDDEN = ["body.base.position", "body.base.velocity"]


class Roam(rg.Task):
    def reward(self, state, commands):
        return 0.0


def roaming(seen, calls):
    """It sways to and fro, and turns all the while."""
    calls = (calls or 0) + 1
    w, x, y, z = (seen[f"body.base.orientation[{part}]"] for part in "wxyz")
    speed = (seen["joint.left.velocity"] + seen["joint.right.velocity"]) / 2
    both = 3.2 * (w * y - z * x) + 0.13 * seen["body.base.gyro[y]"]
    both += 0.012 * (speed - 8 * np.sin(calls / 35))
    turn = 0.01 * (seen["body.base.gyro[z]"] - 1)
    return {"joint.left.torque": both + turn, "joint.right.torque": both - turn}, calls


@pytest.fixture(scope="module")
def balancer(model_of):
    def made(floor=PLANE, height=0.05, signals=SENSED):
        model = model_of(BALANCER.format(floor=floor, height=height))
        return rg.Robot(model, ["joint.left.torque", "joint.right.torque"], signals)

    return made


@pytest.fixture(scope="module")
def log(balancer):
    twin, task = (
        rg.Twin.ideal(balancer(signals=SENSED + HIDDEN)),
        Roam(seconds=6, rate=100, limit=1),
    )
    return attempts(roaming, task, twin, Randomness.seeded(0, 1))[0][0]


@pytest.mark.parametrize(("floor", "height"), [(PLANE, 0.05), (SLAB, 0.05), (SLAB, 0.0)])
def test_the_wheels_give_the_height_and_speed_that_no_log_has(balancer, log, floor, height):
    robot = balancer(floor, height)
    windows = cut_windows(robot, [log])
    stood, true = Replay(robot, windows).starts.stood, log.stretches[0].measurements
    assert stood["body.base.position[z]"] == pytest.approx(0.05, abs=0.001)
    for name in ("body.base.velocity[x]", "body.base.velocity[y]"):
        assert np.abs(true[name].at(windows.starts)).max() > 0.15
        assert stood[name] == pytest.approx(true[name].at(windows.starts), abs=0.02)


def test_the_true_model_then_matches_its_own_log(balancer, log):
    speeds = log.stretches[0].measurements["joint.left.velocity"].values
    gap = rg.compare(balancer(), replace(rg.logs.Logs.of(log), window=0.2)).overall
    assert gap["joint.left.velocity"] < 0.1 * speeds.std()


def test_a_base_that_is_measured_or_in_the_air_or_on_unknown_wheels_has_no_footing(balancer):
    assert footings(assemble(balancer()))
    for robot in (
        balancer(signals=SENSED + HIDDEN),
        balancer(height=1),
        balancer(signals=SENSED[2:]),
    ):
        assert not footings(assemble(robot))


def test_the_check_accepts_its_accelerometer_and_finds_it_sunk_in_the_floor(balancer, log):
    def raised(robot):
        return [f.message for f in rg.check(robot, log) if f.kind in ("frame", "state", "sign")]

    (note,) = raised(balancer())
    assert "do not slip" in note
    assert "0.05 m deep in the floor" in raised(balancer(height=0))[0]


def test_a_heading_with_another_zero_than_the_position_is_named(balancer):
    robot = balancer(signals=[*SENSED, "body.base.position", "body.base.velocimeter"])
    task = Roam(seconds=4, rate=100, limit=1)
    ((log, _),) = attempts(roaming, task, rg.Twin.ideal(robot), Randomness.seeded(0, 1))
    measured, names = log.stretches[0].measurements, [f"body.base.position[{a}]" for a in "xy"]
    place = (measured[names[0]].values + 1j * measured[names[1]].values) * np.exp(0.7j)
    parts = zip(names, (place.real, place.imag), strict=True)
    turned = {**measured, **{n: replace(measured[n], values=own) for n, own in parts}}
    askew = log.edited(lambda stretch: replace(stretch, measurements=turned))
    assert not [found for found in rg.check(robot, log) if found.kind == "frame"]
    (found,) = (found for found in rg.check(robot, askew) if found.kind == "frame")
    assert "disagree by 40° in heading" in found.message
