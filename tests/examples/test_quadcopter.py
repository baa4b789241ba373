import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import realgap as rg
from realgap.examples import quadcopter
from realgap.examples.quadcopter.flight import Flight
from realgap.examples.quadcopter.teacher import Teacher
from realgap.parameters import Randomness
from realgap.project import record
from realgap.tasks import run_episodes
from realgap.training import pupil

FOLDER = Path(quadcopter.__file__).parent


def test_the_route_is_a_whole_lemniscate_at_one_metre_a_second():
    task = Flight(rate=1000)
    first, last = (round(1000 * time) for time in task.figure)
    place, speed = task.route[:2, :, first + 1 : last]
    assert np.linalg.norm(speed, axis=0) == pytest.approx(1, abs=1e-4)
    x, y, _ = place - task.route[0, :, first, None]
    assert (x**2 + y**2) ** 2 == pytest.approx(1.5**2 * (x**2 - y**2), abs=1e-5)
    assert (x.min(), x.max(), x[-1], y[-1]) == pytest.approx((-1.5, 1.5, 0, 0), abs=0.002)
    assert not task.route[1, :, -1].any()


def test_a_flight_that_cannot_end_in_time_is_refused():
    with pytest.raises(rg.InputError, match=r"needs seconds = 20\.9"):
        Flight(speed=0.5)


def test_the_criterion_tells_each_failure():
    """One world each: as taught, 12 and 18 cm beside the figure, 8 and 12 cm beside the pad,
    dropped, left hovering, and on the ground during the figure."""
    task, world = Flight(size=0.25, speed=0.45, height=0.3, seconds=8.1), np.arange(8)
    ends = task.figure[1]

    class Misled(Teacher):
        def __call__(self, true):
            time = true["world.time"]
            beside = np.where(
                time < ends, [0, 0.12, 0.18, 0, 0, 0, 0, 0], [0, 0, 0, 0.08, 0.12, 0, 0, 0]
            )
            true["goal.position[x]"] += beside * (time > 0.4)
            true["goal.position[z]"] += (world == 6) * 0.2 * (time > ends) - (
                world == 7
            ) * 0.1 * time
            true["goal.throttle"] = np.select(
                [world == 5, world == 6], [time < ends + 0.3, 1], true["goal.throttle"]
            )
            return super().__call__(true)

    model = rg.Twin.ideal(rg.load(FOLDER)._declared)
    found = run_episodes(Misled, task, model, Randomness.seeded(0, 8))
    assert found.success.tolist() == [True, True, False, True, False, False, False, False]
    assert found.seconds[7] < ends < found.seconds[5] < ends + 1
    assert found.seconds[[2, 4, 6]] == pytest.approx(task.seconds)
    assert ((found.margin > 0) == found.success)[:5].all()


def test_a_short_form_fits_a_twin_and_learns_to_take_off(tmp_path, monkeypatch):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    text = (tmp_path / "realgap.toml").read_text()
    logs = 'window = 0.25\nfit = ["fit.csv"]\nholdout = ["held.csv"]'
    known = ("inertia", "drag", "quadratic_drag", "thrust_exponent", "thrust_tilt", "rotor_torque")
    held = "".join(f'"body.frame.{name}" = {{ scale = 1 }}\n' for name in known)
    text = text.replace("[fit]\n", f"[fit]\n{held}").replace("window = 0.6", logs)
    (tmp_path / "realgap.toml").write_text(text.replace("rate = 100", "rate = 50\nseconds = 1.4"))
    project = rg.load(tmp_path)
    record(project, seed=0)
    twin, real = rg.fit(project.robot, project.logs), project._stand_in.placed(0)
    assert twin.validation.ratio < 0.7
    monkeypatch.setattr(pupil, "_UPDATES", 800)
    task, keys = replace(project.task, seconds=1.0), Randomness.seeded(1, 16)
    method = replace(project.training, lessons=10_000, layers=(32,))
    policy = rg.imitate(task, project.varied(twin), Teacher, method)

    def hover(measured):
        return dict.fromkeys(project.robot.command_names, 0.84)

    learned, blind = (run_episodes(p, task, real, keys) for p in (policy, hover))
    assert (learned.seconds == 1).all()
    assert learned.reward.mean() > 1.3 * blind.reward.mean()
