import shutil
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest

import realgap as rg
from realgap.examples import quadruped
from realgap.examples.quadruped import ground, legs
from realgap.examples.quadruped.gait import on_each_ground
from realgap.examples.quadruped.trot import Teacher, Trot
from realgap.examples.quadruped.walk import Walk
from realgap.logs import Log, Series, Stretch
from realgap.parameters import Randomness
from realgap.project import record
from realgap.tasks import run_episodes
from realgap.training import pupil

FOLDER = Path(quadruped.__file__).parent
STANDING = {
    f"joint.{leg}_{part}.target": angle
    for leg in legs.LEGS
    for part, angle in legs.STANDING.items()
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A copy with short logs, and a fit of the payload and the delay alone."""
    folder = tmp_path_factory.mktemp("quadruped")
    shutil.copytree(FOLDER, folder, dirs_exist_ok=True)
    text = (folder / "realgap.toml").read_text().replace("seconds = 3,", "seconds = 0.6,")
    before, after = text.split("[fit]")[0], text.split("[randomize]")[1]
    fit = """[fit]
        "*" = { scale = 1 }
        "body.trunk.mass" = { add = { uniform = [-1, 6] } }
        "actuator.*.delay" = { uniform = [0, 0.06], shared = true }
        [randomize]"""
    (folder / "realgap.toml").write_text(before.replace("= 0.2 ", "= 0.16 ") + fit + after)
    found = rg.load(folder)
    record(found, seed=0)
    return found


def test_the_legs_geometry_is_the_models():
    model = mujoco.MjModel.from_xml_path(str(FOLDER / "quadruped.xml"))
    data = mujoco.MjData(model)
    places = np.random.default_rng(0).uniform(-0.08, 0.08, (3, 4, 20))
    places += np.array([0 * legs.LEFT, legs.LEFT * legs.SIDE, 0 * legs.LEFT - 0.28])
    hips = np.hstack([legs.FRONT * legs.HIPS[0], legs.LEFT * legs.HIPS[1], 0 * legs.LEFT])
    for angles, wanted in zip(np.transpose(legs.angles(*places)), places.T, strict=True):
        data.qpos[7:] = angles.ravel()
        mujoco.mj_kinematics(model, data)
        assert data.site_xpos - data.qpos[:3] - hips == pytest.approx(wanted)


def test_every_episode_commands_full_speed_and_none_allows_standing_still():
    task = Walk()
    start = task.start(Randomness.seeded(0, 1000))
    goals = task.goals({**start, "world.time": np.arange(1, 251)[:, None] / 25})
    speed = np.hypot(goals["goal.forward"], goals["goal.sideways"])
    assert speed.max(axis=0) == pytest.approx(0.8)
    assert speed.mean(axis=0).min() > task.tolerance


def test_the_criterion_tells_each_failure(project):
    """One world each: the trot, one at half the speed, standing, folding up, and tipping over."""
    task, world = Walk(seconds=2.4, lasts=100), np.arange(5)
    folded = {"hip": 0.0, "thigh": 1.6, "knee": -2.5}

    def misled(measured, state):
        measured["goal.forward"] *= np.where(world == 1, 0.5, 1)
        given, state = Trot()(measured, state)
        for name, angle in STANDING.items():
            down = (world == 3) | (world == 4) & ("left" in name)
            still = np.where(down, folded[name.split("_")[-1].removesuffix(".target")], angle)
            given[name] = np.where(world < 2, given[name], still)
        return given, state

    keys = Randomness.seeded(0, 20)
    keys = keys[np.full(5, task.start(keys)["goal.forward.0"].argmax())]
    found = run_episodes(misled, task, rg.Twin.ideal(project.robot), keys)
    assert found.success.tolist() == [True, False, False, False, False]
    assert (found.seconds == 2.4).tolist() == [True, True, True, False, False]
    assert ((found.margin > 0) == found.success).all()


def test_the_ground_gives_way_by_its_sinkage(project):
    sinkage = np.array([0.0, 0.01, 0.04])
    worlds = rg.Worlds(project.robot, {"world.sinkage": sinkage}, reads=Walk().reads)
    true = worlds.advance(STANDING, 200).true
    feet = np.mean([true[f"mount.{leg}_foot.position[z]"][:, -50:] for leg in legs.LEGS], axis=0)
    assert np.ptp(feet, axis=1).max() < 0.001  # it has come to rest
    feet = feet.mean(axis=1)
    load = 12.8 * 9.81 / 4
    assert feet[0] - feet == pytest.approx(sinkage * load / ground.LOAD, rel=0.03)


def test_it_slides_down_a_slope_only_past_its_grip(project):
    worlds = rg.Worlds(project.robot, {"world.slope[x]": 0.15, "world.grip": np.array([0.1, 0.2])})
    worlds.reset({"body.trunk.position[z]": 0.34})
    speed = worlds.advance(STANDING, 250).true["body.trunk.velocity[x]"]
    sliding = -9.81 * (0.15 - 0.1) / (1 + 0.15**2)
    assert speed[:, -1] - speed[:, 149] == pytest.approx([sliding, 0], abs=0.05)


def test_the_gait_tells_the_trot_from_a_shuffle(project):
    real, task = project._stand_in.placed(0), Walk(seconds=1.2)
    trot, shuffle = (
        on_each_ground(controller, task, real, 1)
        for controller in (Teacher(), Teacher(lift=(0.0, 0.0), clear=0.0))
    )
    assert [gait.falls for gait in trot.values()] == [0] * 5
    assert trot["concrete"].front_lift > 0.04 > 0.02 > shuffle["concrete"].front_lift
    assert 0.45 < trot["concrete"].duty < 0.65
    assert shuffle["concrete"].slip > trot["concrete"].slip


def test_the_check_allows_for_a_legs_load_but_finds_a_moved_zero(project):
    hip = [f"joint.front_left_hip.{signal}" for signal in ("target", "position")]
    robot = rg.Robot(project.robot.model, hip[:1], hip[1:])
    time = np.arange(300) / 100
    target = 0.4 + 0.1 * np.sin(15 * time)

    def offsets(apart):
        sent, seen = ({n: Series(time, target - d)} for n, d in zip(hip, (0, apart), strict=True))
        log = Log(Path("hip"), (Stretch(0.0, time[-1], sent, seen),))
        return [found for found in rg.check(robot, log) if found.kind == "offset"]

    assert not offsets(0.3)
    assert offsets(0.9)


def test_a_short_form_fits_a_twin_and_learns_to_walk(project, monkeypatch, tmp_path):
    twin, real = (
        rg.fit(project.robot, replace(project.logs, fit=project.logs.fit[:1])),
        project._stand_in.placed(0),
    )
    for name, within in (("actuator.hind_left_knee.delay", 0.008), ("body.trunk.mass", 1.5)):
        assert twin.parameters[name].value == pytest.approx(real.spread.best[name], abs=within)
    monkeypatch.setattr(pupil, "_UPDATES", 800)
    task, keys = replace(project.task, seconds=1.6, events=()), Randomness.seeded(1, 8)
    method = replace(project.training, lessons=4000, layers=(32,), memory=0, seconds=1.6)
    policy = rg.imitate(task, project.varied(twin), Teacher, method)
    learned, still = (run_episodes(p, task, real, keys) for p in (policy, lambda _: STANDING))
    assert (learned.seconds == 1.6).all()
    assert learned.reward.mean() > 1.3 * still.reward.mean()
    taken = {given.name for given in rg.export(policy, task, twin, tmp_path).inputs}
    assert not any(name.startswith(task.unseen) for name in taken)
