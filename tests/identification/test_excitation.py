from dataclasses import replace

import mujoco
import numpy as np
import pytest

import realgap as rg
from realgap.identification.excitation.bounds import choose_limits
from realgap.identification.excitation.information import Forecast
from realgap.identification.excitation.rig import Rig
from realgap.identification.excitation.scaling import checked
from realgap.logs.log import samples
from realgap.robot.robot import Command
from realgap.worlds.urdf import to_urdf

SLIDER = """<mujoco><option timestep="0.02" gravity="0 0 0"/><worldbody><body name="cart">
<joint name="x" type="slide" axis="1 0 0" range="-1 1"/><geom size="0.1" mass="2"/>
</body></worldbody></mujoco>"""
FORCE, POSITION, SPEED = (f"joint.x.{part}" for part in ("force", "position", "velocity"))
DAMPING, DELAY = "joint.x.damping", "actuator.x.delay"
QUICK = rg.Experiment(seconds=2, rate=25, rounds=1, limits={FORCE: 20, SPEED: 1})


def twin_of(robot, deviations):
    """A twin whose parameters are independent and normal: (mean, deviation) by name."""
    twin, generator = rg.Twin.ideal(robot), np.random.default_rng(0)
    drawn = {name: generator.normal(*normal, 400) for name, normal in deviations.items()}
    best = {name: mean for name, (mean, _) in deviations.items()}
    best |= {"sensor.x.position.noise": 0.001}
    return replace(twin, spread=replace(twin.spread, samples=drawn, best=best))


@pytest.fixture(scope="module")
def slider(model_of):
    robot = rg.Robot(model_of(SLIDER), [FORCE], [POSITION])
    return twin_of(robot, {DAMPING: (4, 0.2), DELAY: (0.02, 0.002)})


@pytest.fixture(scope="module")
def designed(slider):
    return rg.excite(slider, replace(QUICK, aim=[DAMPING]))


def test_the_limits_are_used_and_kept_in_plain_mujoco(slider, designed):
    model, fastest = mujoco.MjModel.from_xml_string(SLIDER), 0.0
    for damping in np.percentile(slider.spread.samples[DAMPING], [2, 98]):
        model.dof_damping[0], data = damping, mujoco.MjData(model)
        for force in np.append(designed.commands[FORCE].repeat(2), np.zeros(50)):
            data.qfrc_applied[0] = force
            mujoco.mj_step(model, data)
            fastest = max(fastest, abs(data.qvel[0]))
            assert abs(data.qpos[0]) < 0.9
    assert 0.85 < fastest <= 1
    assert np.abs(designed.commands[FORCE]).max() <= 20
    assert designed.commands[FORCE][[0, -1]] == pytest.approx([0, 0])
    assert [designed.limits[n].source for n in (FORCE, POSITION)] == ["given", "model"]
    assert designed.aims[DAMPING].expected < designed.aims[DAMPING].now / 2


def test_the_aim_shapes_the_commands_and_the_seed_fixes_them(slider, designed):
    again, other = (rg.excite(slider, replace(QUICK, aim=[aim])) for aim in (DAMPING, DELAY))
    assert np.array_equal(again.commands[FORCE], designed.commands[FORCE])
    # A delay shows where the force changes; damping, where the speed stays high.
    busy, calm = (np.abs(np.diff(found.commands[FORCE])).sum() for found in (other, designed))
    assert busy > 1.5 * calm


def test_the_forecast_is_that_of_a_closed_form(model_of):
    robot = rg.Robot(model_of(SLIDER), [FORCE], [POSITION])
    twin = twin_of(robot, {"actuator.x.gain": (1, 0.1)})
    rig, forecast = Rig.of(twin, replace(QUICK, rate=50, limits={FORCE: 1})), Forecast(twin)
    logs = rig.logs(np.ones((1, 1, 31)), None, forecast.noise)
    ((information,),) = forecast.informations(logs, rig.timestep)[0]
    # A gain of 1.1 adds 0.1 × force / mass × t² / 2. The start is between unknown and exact.
    time = np.arange(1, 26) / 50
    seen = 0.1 * 0.5 * time**2 / 2 / 0.001
    beyond_start = seen - np.polyval(np.polyfit(time, seen, 1), time)
    assert beyond_start @ beyond_start < information < seen @ seen


def test_the_last_check_scales_down_only_the_phrase_that_breaks_a_limit(slider):
    wave = np.sin(2 * np.pi * np.arange(50) / 25)
    swings = np.concatenate([0.2 * wave, wave, [0]])[None]
    result = checked(Rig.of(slider, replace(QUICK, rate=50)), swings, 50, 0)
    assert np.array_equal(result.swings[0, :50], swings[0, :50])
    assert result.scale < 0.9 and 0.85 < result.limits[SPEED].most <= 1


def test_a_position_loop_keeps_its_effort_limit(model_of):
    robot = rg.Robot(model_of(SLIDER), [Command("joint.x.target", kp=200, kd=20)], [POSITION])
    experiment = replace(QUICK, rounds=1, limits={FORCE: 8}, start={POSITION: 0.3})
    result = rg.excite(twin_of(robot, {DAMPING: (4, 0.2)}), experiment)
    targets, position, speed, efforts = result.commands["joint.x.target"], 0.3, 0.0, []
    for target in targets.repeat(40):
        efforts.append(200 * (target - position) - 20 * speed)
        speed += 0.001 * (efforts[-1] - 4 * speed) / 2
        position += 0.001 * speed
    assert targets[0] == 0.3 and 6.5 < np.abs(efforts).max() < 8.4


def test_before_any_log_the_commands_can_be_played(folder, edit, cli):
    edit("logs/fit-*.csv", "new/*.csv")
    edit('holdout = ["logs/held.csv"]', "")
    status, _, err = cli("excite", folder)
    assert status == 2 and "how large joint.hinge.torque may be" in err
    table = 'limits = { "joint.hinge.torque" = 2, "joint.*.position" = [-1.2, 1.5] }'
    start = 'start = { "joint.hinge.position" = 0.2 }'
    edit("[record]", f"[excite]\nseconds = 1\nrate = 50\nrounds = 1\n{table}\n{start}\n[record]")
    status, out, _ = cli("excite", folder, "--json")
    assert status == 0 and "unfitted" in out["subject"]
    assert {"joint.hinge.damping", "joint.hinge.inertia"} <= set(out["aims"])
    assert (folder / "out/excite.png").read_bytes().startswith(b"\x89PNG")
    lines = (folder / "out/excite.csv").read_text().splitlines()
    assert lines[0] == "time,joint.hinge.torque" and len(lines) == 52
    assert cli("record", folder, "--commands", out["commands"])[0] == 0
    angles = samples(rg.load(folder).logs.fit, "joint.hinge.position")
    assert angles[0] == pytest.approx(0.2, abs=0.005) and -1.2 < angles.min() < angles.max() < 1.5
    status, _, err = cli("excite", folder)
    assert status == 2 and "Run `realgap fit` first" in err


def test_limits_fall_back_on_what_the_logs_covered(slider):
    twin = replace(slider, coverage={FORCE: (-3, 5), POSITION: (-0.1, 0.1)})
    limits = Rig.of(twin, rg.Experiment()).limits
    found = {name: (limit.low, limit.high, limit.source) for name, limit in limits.items()}
    assert found == {FORCE: (-3, 5, "logs"), POSITION: (-0.9, 0.9, "model")}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"aim": ["joint.x.dampng"]}, 'Did you mean "damping"'),
        ({"aim": ["joint.x.friction"]}, "held, not fitted or a noise"),
        ({"limits": {"joint.y.force": 1}}, r"\[excite\] limits: no signal"),
        ({"limits": {FORCE: [2, 1]}}, r"\[low, high\]"),
        ({"limits": {FORCE: 1, POSITION: [2, 3]}}, "outside the model's"),
        ({"start": {POSITION: 0.95}}, "not inside its limit"),
        ({"band": [1, 40]}, "a quarter of the rate"),
        ({"seconds": 1e9}, "rows"),
    ],
)
def test_bad_settings_are_explained(slider, settings, cause):
    with pytest.raises(rg.InputError, match=cause):
        rg.excite(slider, replace(QUICK, **settings))


def test_a_start_that_the_robot_falls_from_is_refused(pole):
    limits = {"joint.hinge.torque": 2, "joint.hinge.position": [2.5, 3.5]}
    with pytest.raises(rg.InputError, match="only hold the start pose"):
        rg.excite(pole, replace(QUICK, limits=limits))


def test_a_urdfs_speed_limit_binds_the_design_and_is_exported(wheel):
    twin = rg.Twin.ideal(wheel)
    limit = choose_limits(twin, rg.Experiment())["joint.wheel.velocity"]
    assert (limit.low, limit.high, limit.source) == (-40, 40, "model")
    assert 'velocity="40' in to_urdf(twin).text
