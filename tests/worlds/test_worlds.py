import sys
from dataclasses import dataclass
from typing import ClassVar

import mujoco
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

import realgap as rg
from realgap.parameters import Randomness
from realgap.robot.inertias import principal
from realgap.worlds.assembly import assemble
from realgap.worlds.profiler import stop_profiler
from realgap.worlds.regressor import Regressor

ANGLE, SPEED, TORQUE = "joint.hinge.position", "joint.hinge.velocity", "joint.hinge.torque"
FLYER = """<mujoco><worldbody><body name="b" pos="0 0 1"><freejoint/>
<site name="imu" euler="0 0 90"/>
<inertial pos="0 0 0" mass="2" diaginertia="0.1 0.1 0.1"/></body></worldbody>
<actuator><motor name="lift" site="imu" gear="0 0 1 0 0 0"/></actuator></mujoco>"""


def test_each_world_swings_as_its_own_equation_says(pole):
    values = {
        "body.pole.mass": np.array([0.5, 1.0]),
        "body.pole.com[z]": np.array([-0.25, -0.1]),
        "joint.hinge.damping": np.array([0.0, 0.02]),
        "joint.hinge.armature": np.array([0.0, 0.03]),
        "actuator.hinge.gain": np.array([1.0, 0.5]),
    }
    worlds = rg.Worlds(pole, values, timestep=1e-4)
    worlds.reset({ANGLE: 1.0})
    angles = worlds.advance({TORQUE: 0.3}, 10000).true[ANGLE][:, -1]
    for angle, (mass, centre, damping, armature, gain) in zip(
        angles, zip(*values.values(), strict=True), strict=True
    ):
        inertia = 0.02 * mass + mass * centre**2 + armature  # the mass carried its inertia

        def change(_, y, m=mass * centre, b=damping, g=gain, inertia=inertia):
            return y[1], (0.3 * g + 9.81 * m * np.sin(y[0]) - b * y[1]) / inertia

        assert angle == pytest.approx(
            solve_ivp(change, (0, 1), (1, 0), rtol=1e-9).y[0, -1], abs=2e-3
        )


def test_the_values_read_back_are_those_in_the_engine(pole):
    worlds = rg.Worlds(
        pole, {"body.pole.mass": np.array([1.0, 2.0]), "joint.hinge.damping": np.array([-1, 3.0])}
    )
    model = worlds.model_of(1)
    assert worlds.values["body.pole.inertia[xx]"] == pytest.approx([0.02, 0.04])
    assert worlds.values["joint.hinge.damping"].tolist() == [0, 3]
    assert (model.body("pole").inertia.max(), model.dof_damping[0]) == pytest.approx((0.04, 3))


def test_dry_friction_sticks_below_its_limit_and_slips_above(pole):
    worlds = rg.Worlds(pole, {"joint.hinge.friction": 0.5}, count=2)
    angles = worlds.advance({TORQUE: np.array([0.45, 0.7])}, 2000).true[ANGLE][:, -1]
    assert abs(angles[0]) < 0.002
    assert angles[1] > 0.1


@pytest.mark.parametrize("delay", [0.001, 0.005, 0.0325])
def test_a_command_is_late_by_its_delay_even_below_one_step(model_of, delay):
    text = (
        '<mujoco><option gravity="0 0 0" timestep="0.005"/><worldbody><body><joint name="x" '
        'type="slide"/><geom size="1" mass="1"/></body></worldbody></mujoco>'
    )
    worlds = rg.Worlds(rg.Robot(model_of(text), ["joint.x.force"]), {"actuator.x.delay": delay})
    assert worlds.advance({"joint.x.force": 1.0}, 20).true["joint.x.velocity"][
        0, -1
    ] == pytest.approx(0.1 - delay)


def test_a_sensor_is_late_and_noisy_as_told(pole):
    values = {"sensor.hinge.position.delay": 0.02, "sensor.hinge.velocity.noise": 0.3}
    worlds = rg.Worlds(pole, values, randomness=Randomness.seeded(0, 20))
    worlds.reset({ANGLE: 1.0})
    trace = worlds.advance({}, 400)
    assert trace.measured[ANGLE][:, 4:] == pytest.approx(trace.true[ANGLE][:, :-4])
    assert trace.measured[ANGLE][:, :4] == pytest.approx(1.0)
    noise = trace.measured[SPEED] - trace.true[SPEED]
    assert noise.std() == pytest.approx(0.3, rel=0.03)
    assert abs(np.corrcoef(noise[:, 1:].ravel(), noise[:, :-1].ravel())[0, 1]) < 0.04


def test_results_depend_neither_on_threads_nor_on_how_time_is_cut(pole, monkeypatch):
    values = {
        "actuator.hinge.delay": np.linspace(0, 0.03, 9),
        "sensor.hinge.position.noise": 0.1,
        "sensor.hinge.position.delay": 0.012,
    }
    torques, results = np.sin(np.arange(60))[None], []
    for threads, cuts in (("1", [60]), ("3", [1, 7, 52])):
        monkeypatch.setenv("REALGAP_THREADS", threads)
        worlds = rg.Worlds(pole, values, randomness=Randomness.seeded(3, 9))
        parts = np.split(torques, np.cumsum(cuts)[:-1], axis=1)
        results.append(
            np.hstack([worlds.advance({TORQUE: p}, p.shape[1]).measured[ANGLE] for p in parts])
        )
    assert np.array_equal(*results)


def test_a_world_that_blows_up_is_reported_and_spares_the_others(pole, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    worlds = rg.Worlds(pole, count=2)
    trace = worlds.advance({TORQUE: np.array([1e15, 0.1])}, 50)
    assert worlds.diverged.tolist() == [True, False]
    assert np.array_equal(
        trace.true[ANGLE][1], rg.Worlds(pole).advance({TORQUE: 0.1}, 50).true[ANGLE][0]
    )
    assert not list(tmp_path.iterdir())


@dataclass(frozen=True)
class Spring(rg.Effect):
    stage: ClassVar = "physics"

    def parameters(self, model):
        return [rg.Parameter("joint.hinge.spring", 0.0)]

    def step(self, state, signals, parameters, randomness):
        return state, {"joint.hinge.load": -parameters["joint.hinge.spring"] * signals[ANGLE]}


def test_a_users_effect_with_feedback_equals_mujocos_own_spring(pole, model_of):
    native = rg.Worlds(
        rg.Robot(model_of(pole.model.xml.replace('name="hinge"', 'name="hinge" stiffness="2"')))
    )
    ours = rg.Worlds(rg.Robot(pole.model, effects=[Spring()]), {"joint.hinge.spring": 2.0})
    for worlds in (native, ours):
        worlds.reset({ANGLE: 0.5})
    assert ours.advance({}, 300).true[ANGLE] == pytest.approx(native.advance({}, 300).true[ANGLE])


def test_a_free_bodys_sensors_are_in_their_stated_frames(model_of):
    signals = ["body.b.velocity", "body.b.gyro", "mount.imu.gyro", "mount.imu.accelerometer"]
    worlds = rg.Worlds(rg.Robot(model_of(FLYER), ["actuator.lift.ctrl"], signals))
    half = np.sqrt(0.5)  # rolled a quarter turn, so that its z is the world's -y
    worlds.reset(
        {"body.b.orientation[w]": half, "body.b.orientation[x]": half, "body.b.gyro[x]": 1e-3}
    )
    seen = {
        n: v[0, -1] for n, v in worlds.advance({"actuator.lift.ctrl": 6.0}, 50).measured.items()
    }
    assert [seen[f"body.b.velocity[{a}]"] for a in "xyz"] == pytest.approx(
        [0, -0.3, -0.981], abs=1e-3
    )
    assert [seen[f"mount.imu.accelerometer[{a}]"] for a in "xyz"] == pytest.approx(
        [0, 0, 3], abs=1e-6
    )
    assert (seen["body.b.gyro[x]"], seen["mount.imu.gyro[y]"]) == pytest.approx((1e-3, -1e-3))


def test_the_regressor_agrees_with_mujocos_inverse_dynamics(model_of):
    text = """<mujoco><worldbody><body name="a" euler="10 20 30"><joint axis="1 1 0" pos="0.1 0 0"/>
    <geom type="box" size=".1 .2 .3" pos=".1 .2 0" euler="40 0 10"/><body name="b" pos=".3 0 .1">
    <joint type="slide" axis="0 1 1"/>
    <joint axis="1 0 0"/><geom type="box" size=".1 .05 .2" pos="0 .1 .1" euler="0 30 10"/></body>
    </body></worldbody></mujoco>"""
    assembly = assemble(rg.Robot(model_of(text)))
    model, state = assembly.model, np.random.default_rng(0).normal(size=(3, 1, 3))
    coefficients, _ = Regressor(model, [1, 2], [0, 1, 2], 1)(*state)
    torques = 0
    for i, body in enumerate("ab"):
        mass, *rest = (
            p.nominal for n, p in assembly.parameters.items() if n.startswith(f"body.{body}.")
        )
        (x, y, z), inertia = rest[:3], np.array(rest[3:])
        inertia += mass * np.array(
            [y * y + z * z, x * x + z * z, x * x + y * y, -x * y, -x * z, -y * z]
        )
        torques += coefficients[0, :, i] @ [mass, mass * x, mass * y, mass * z, *inertia]
    data = mujoco.MjData(model)
    data.qpos, data.qvel, data.qacc = state[:, 0]
    mujoco.mj_inverse(model, data)
    assert torques == pytest.approx(data.qfrc_inverse)


@pytest.mark.skipif(sys.platform == "win32", reason="the profiler stays on there")
def test_worlds_stop_mujocos_profiler_and_a_user_can_start_it_again(pole):
    def timed():
        model = pole.model.compiled
        mujoco.mj_step(model, data := mujoco.MjData(model))
        return data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration > 0

    rg.Worlds(pole)
    assert not timed()
    mujoco.set_mjcb_time(None)
    rg.Worlds(pole)
    assert timed()
    stop_profiler.cache_clear()


def test_worlds_that_repeat_their_neighbours_are_built_as_the_others_are(arm):
    values = {
        "body.lower.mass": [0.3, 0.5, 0.5],
        "body.upper.com[x]": [0.0, 0.0, 0.02],
        "body.upper.inertia[xz]": [0.001, 0.1, 0.0],
        "joint.elbow.friction": [0.02, 0.0, 0.05],
    }
    ends = []
    for spread in (np.repeat, np.tile):
        worlds = rg.Worlds(arm, {name: spread(each, 20) for name, each in values.items()})
        ends.append(worlds.advance({"joint.elbow.torque": 0.1}, 50).true["joint.elbow.position"])
    assert np.array_equal(ends[0], ends[1][:3].repeat(20, axis=0))
    assert len(set(ends[0][:, -1])) == 3


def test_principal_axes_give_the_inertia_back():
    roots = np.random.default_rng(0).normal(size=(200, 3, 3))
    inertias = np.vstack([roots @ roots.mT, np.diag([3.0, 2, 1])[None], np.eye(3)[None]])
    moments, turns = principal(inertias)
    axes = Rotation.from_quat(turns, scalar_first=True).as_matrix()
    assert axes * moments[:, None] @ axes.mT == pytest.approx(inertias, abs=1e-12)
