import functools
import importlib.util
import subprocess
import sys

import numpy as np
import pytest

import realgap as rg
from realgap.effects.drives.backlash import Backlash
from realgap.robot import Command
from realgap.worlds.bullet.batch import BulletBatch
from realgap.worlds.bullet.carrying import not_carried

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("pybullet"), reason="needs pybullet")

SLIDER = """
<mujoco><option timestep="0.01"/><worldbody>{floor}
  <body name="cart"><joint name="x" type="slide" axis="1 0 0" range="-0.5 0.2"/>
    <geom size="0.1" mass="{mass}"/></body>
</worldbody></mujoco>
"""
FAR = '<geom type="plane" size="1 1 1" pos="0 0 -1"/>'
DRONE = """
<mujoco><option timestep="0.004"/><worldbody>
  <body name="frame" pos="0 0 1"><freejoint/>
    <inertial pos="0.01 0 0.02" mass="0.5" fullinertia="0.004 0.005 0.007 0.001 0 0"/>
    <site name="rotor" pos="0.02 0.01 0"/>
    <body name="boom" pos="0.1 0 0"><joint name="tilt" axis="0 1 0" pos="0 0 0.02" ref="20"
      armature="0.002" stiffness="0.1"/><geom size="0.02" pos="0.1 0 0"/></body>
  </body></worldbody>
  <actuator><general name="rotor" site="rotor" gear="0 0 6 0 0 0.01" dyntype="filterexact"
    dynprm="0.03" ctrlrange="0 1"/></actuator>
</mujoco>
"""
FLOOR = """
<mujoco><option timestep="0.004"/>
  <asset><mesh name="tile" vertex="-5 -5 -1 5 -5 -1 5 5 -1 -5 5 -1 0 0 1" scale=".02 .02 .02"/>
  </asset>
  <worldbody><geom type="plane" size="1 1 1" friction="0.2"/>
    <body name="box" pos="0 0 0.02"><freejoint/>
      <geom type="box" size="0.1 0.1 0.02" friction="0.5"/></body>
    <body name="tile" pos="0 1 0.02"><freejoint/>
      <geom type="mesh" mesh="tile" friction="0.1"/></body>
    <body name="lever" pos="0 2 0.08"><joint name="lever" axis="0 1 0" armature="0.05"/>
      <geom size="0.05" pos="0.3 0 0" mass="1"/></body>
  </worldbody>
</mujoco>
"""
TWINS = """
<mujoco><option timestep="0.005"/><worldbody>
  <body name="a"><joint name="a"/><geom size="0.1"/>
    <body name="b" pos="0 0 1"><joint name="b" {joint}/><geom size="0.1"/></body></body>
</worldbody>{more}</mujoco>
"""


@pytest.fixture
def bullet():
    return functools.partial(rg.Worlds, engine="pybullet")


@pytest.fixture
def gaps(bullet):
    """The largest difference between the engines in each true signal."""

    def run(robot, values, start, commands, ticks):
        traces = []
        for worlds in (rg.Worlds(robot, values), bullet(robot, values)):
            worlds.reset(start)
            traces.append(worlds.advance(commands, ticks).true)
        found = {name: np.abs(traces[0][name] - traces[1][name]).max() for name in traces[0]}
        assert max(found.values()) > 0, "MuJoCo ran both"
        return found

    return run


def test_an_arm_moves_as_in_mujoco_in_each_world(arm, gaps):
    robot = rg.Robot(
        arm.model, [Command("joint.shoulder.target", kp=30, kd=8), "joint.elbow.torque"]
    )
    values = {
        "body.lower.mass": np.array([0.4, 0.9]),
        "body.upper.com[x]": np.array([0, 0.03]),
        "joint.elbow.armature": np.array([0, 0.5]),
        "joint.elbow.damping": np.array([3.0, 0.01]),  # an explicit step would blow up
        "joint.shoulder.friction": np.array([0, 0.3]),
        "actuator.shoulder.gain": np.array([1, 0.7]),
        "actuator.elbow.delay": np.array([0.01, 0.05]),
    }
    commands = {"joint.shoulder.target": 1.0, "joint.elbow.torque": -0.4}
    found = gaps(robot, values, {"joint.elbow.velocity": 2.0}, commands, 150)
    assert max(found[f"joint.{joint}.position"] for joint in ("shoulder", "elbow")) < 5e-4


def test_a_tumbling_drone_and_its_accelerometer_match_mujoco(model_of, gaps):
    robot = rg.Robot(model_of(DRONE), ["actuator.rotor.ctrl"], ["body.frame.accelerometer"])
    values = {"body.frame.com[y]": np.array([0, 0.02])}
    found = gaps(robot, values, {"body.frame.gyro[z]": 2.0}, {"actuator.rotor.ctrl": 1.5}, 80)
    assert max(gap for name, gap in found.items() if "position" in name or "orient" in name) < 2e-3
    assert max(gap for name, gap in found.items() if "accelerometer" in name) < 0.02


def test_play_in_a_gear_is_crossed_as_in_mujoco(pole, gaps):
    robot = rg.Robot(
        pole.model, pole.commands, pole.measurements, effects=[Backlash("hinge", backlash=0.1)]
    )
    torque = {"joint.hinge.torque": np.sin(np.arange(120) / 15)[None]}
    assert (
        gaps(robot, {"joint.hinge.armature": 0.02}, {}, torque, 120)["joint.hinge.position"] < 0.02
    )


# Where shapes can touch, Bullet iterates unless armature outweighs the link.
@pytest.mark.parametrize(
    ("mass", "floor"), [(2, ""), (2e5, ""), (2, FAR)], ids=["direct", "heavy", "iterated"]
)
def test_friction_armature_and_both_stops_follow_the_closed_form(model_of, bullet, mass, floor):
    robot = rg.Robot(model_of(SLIDER.format(mass=mass, floor=floor)), ["joint.x.force"])
    worlds = bullet(robot, {"joint.x.friction": mass, "joint.x.armature": mass / 2}, count=3)
    true = worlds.advance({"joint.x.force": mass * np.array([0.9, 4, -4])}, 110).true
    assert true["joint.x.velocity"][:, 19] == pytest.approx([0, 0.4, -0.4], abs=1e-6)
    assert true["joint.x.position"][:, -1] == pytest.approx([0, 0.2, -0.5], abs=1e-3)


def test_shapes_slide_and_rest_as_the_closed_form_says(model_of, bullet):
    robot = rg.Robot(model_of(FLOOR), [], ["body.box.accelerometer"])
    worlds = bullet(robot, count=2, reads=["joint.lever.transmitted"])  # they overlap, unfelt
    speeds = np.array([1.0, 0.5])
    worlds.reset({"body.box.velocity[x]": speeds, "body.tile.velocity[x]": speeds})
    true = worlds.advance({}, 160).true
    for body, friction in (("box", 0.5), ("tile", 0.2)):
        stops = speeds**2 / (2 * friction * 9.81)
        assert true[f"body.{body}.position[x]"][:, -1] == pytest.approx(stops, abs=0.006)
        assert true[f"body.{body}.position[z]"][:, -1] == pytest.approx([0.02] * 2, abs=3e-4)
    assert true["body.box.accelerometer[x]"][0, 20:40].mean() == pytest.approx(-4.905, rel=0.05)
    assert true["body.box.accelerometer[z]"][0, -1] == pytest.approx(9.81, abs=0.01)
    assert true["joint.lever.position"][0, -1] == pytest.approx(np.arcsin(0.1), abs=1e-3)
    assert np.median(true["joint.lever.transmitted"][0, -30:]) == pytest.approx(0, abs=0.01)


def test_a_light_link_on_a_heavy_armature_is_stopped_by_the_floor(model_of, bullet):
    text = FLOOR.replace('pos="0 2 0.08"', 'pos="0 2 0.051"')
    worlds = bullet(rg.Robot(model_of(text), ["joint.lever.torque"]), {"joint.lever.armature": 1e3})
    angles = worlds.advance({"joint.lever.torque": 2e3}, 50).true["joint.lever.position"]
    assert angles[0, -1] == pytest.approx(1 / 300, abs=5e-4)


@pytest.mark.parametrize("floor", ["", FAR], ids=["direct", "iterated"])
def test_a_mimic_joint_follows(model_of, bullet, floor):
    more = f"<worldbody>{floor}</worldbody>"
    more += '<equality><joint joint1="b" joint2="a" polycoef="0 -3 0 0 0"/></equality>'
    worlds = bullet(rg.Robot(model_of(TWINS.format(joint="", more=more)), ["joint.a.torque"]))
    true = worlds.advance({"joint.a.torque": 1.0}, 20).true
    inertia = worlds.values["body.a.inertia[zz]"][0] * (1 + (1 - 3) ** 2)
    assert true["joint.a.velocity"][0, -1] == pytest.approx(0.1 / inertia, rel=1e-4)
    assert true["joint.b.position"] == pytest.approx(-3 * true["joint.a.position"], abs=1e-6)


def test_fields_and_forces_may_change_between_rollouts(model_of):
    batch = BulletBatch(model_of(SLIDER.format(mass=2, floor="")).compiled, 6)
    batch.qfrc_applied[:] = 2.0
    batch.rollout(5)
    batch.expand("body_mass")[1, 1] = 4
    batch.expand("dof_frictionloss")[2] = 1.5
    batch.expand("opt.gravity")[3, 0] = 2
    batch.xfrc_applied[4, 1, 0] = -6
    batch.set_const([1, 2, 3])
    batch.rollout(5, ids=[0, 1, 2, 3, 4])
    assert batch.qvel[:, 0] == pytest.approx(0.05 + 0.05 * np.array([1, 0.5, 0.25, 3, -2, 0]))
    batch.rollout(5, ids=[5])
    assert batch.qvel[5, 0] == pytest.approx(0.1)


def test_parameters_may_change_in_mid_episode(pole, bullet):
    angles = []
    for worlds in (rg.Worlds(pole, count=2), bullet(pole, count=2)):
        worlds.advance({"joint.hinge.torque": 1.0}, 20)
        worlds.change({"body.pole.com[z]": np.array([-0.25, -0.6]), "joint.hinge.armature": 0.05})
        angles.append(worlds.advance({"joint.hinge.torque": 1.0}, 40).true["joint.hinge.position"])
    assert angles[1] == pytest.approx(angles[0], abs=1e-6)


def test_a_prescribed_joint_drags_the_other_along(arm, gaps):
    robot = rg.Robot(arm.model, [], [], prescribed=["joint.shoulder.position"])
    path = {"joint.shoulder.position": 0.5 - 0.5 * np.cos(np.arange(60) / 20)[None]}
    found = gaps(robot, {}, {}, path, 60)
    assert max(found["joint.shoulder.position"], found["joint.elbow.position"]) < 1e-3


@pytest.mark.parametrize("torque", [1e9, np.nan])
def test_a_world_that_blows_up_spoils_no_other(arm, bullet, torque):
    values = {"joint.elbow.friction": 0.01, "joint.elbow.damping": 0.01}
    worlds, alone = bullet(arm, values, count=3), bullet(arm, values)
    angles = worlds.advance({"joint.elbow.torque": np.array([0.2, torque, 0.2])}, 20).true
    assert worlds.diverged.tolist() == [False, True, False]
    wanted = alone.advance({"joint.elbow.torque": 0.2}, 20).true["joint.elbow.position"]
    assert (angles["joint.elbow.position"][[0, 2]] == wanted).all()
    worlds.reset()
    again = worlds.advance({"joint.elbow.torque": 0.2}, 20).true["joint.elbow.position"]
    assert (again == wanted).all()


def test_it_says_what_it_leaves_out_and_refuses_another_robot(model_of, pole):
    assert not_carried(pole) == ()
    tendon = '<tendon><fixed name="belt" {}><joint joint="a" coef="1"/></fixed></tendon>'
    text = TWINS.format(joint='range="-9 9"', more=tendon.format('frictionloss="1"'))
    stops, belt = not_carried(rg.Robot(model_of(text)))
    assert "stops of b " in stops and "belt" in belt
    outside = not_carried(rg.Robot(model_of(TWINS.format(joint='range="9 20"', more=""))))
    assert "b beyond a stop" in outside[-1]
    for joint, more, word in (
        ('type="ball"', "", "ball joints"),
        ("", tendon.format('range="0 1"'), "belt"),
        ("", '<equality><weld name="glue" body1="b"/></equality>', "glue"),
    ):
        with pytest.raises(rg.InputError, match=word):
            not_carried(rg.Robot(model_of(TWINS.format(joint=joint, more=more))))


def test_a_missing_pybullet_names_the_install_line(pole, monkeypatch):
    monkeypatch.setitem(sys.modules, "pybullet", None)
    with pytest.raises(rg.InputError, match=r"pip install .*\[pybullet\]"):
        not_carried(pole)


def test_bullet_prints_nothing():
    script = (
        "import mujoco; from realgap.worlds.bullet.batch import BulletBatch\n"
        f"BulletBatch(mujoco.MjModel.from_xml_string({FLOOR!r}), 2).rollout(2); print('done')"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.stdout.strip(), done.stderr) == (b"done", b"")
