import json
from dataclasses import replace

import numpy as np
import pytest

import realgap as rg
from realgap import people
from realgap.examples.hotel import experiment, scores, sight
from realgap.examples.hotel.stand_in import Hotel, Trials
from realgap.examples.hotel.teacher import Teacher
from realgap.parameters import Randomness
from realgap.people import RecordedPeople, Things, populate
from realgap.tasks import run_episodes
from realgap.tasks.cases import draw_cases


@pytest.fixture(scope="module")
def project():
    return rg.load(experiment.FOLDER)


@pytest.fixture(scope="module")
def exact(project):
    varied = project.without_people().varied(project.robot)
    return replace(varied, spread=replace(varied.spread, rules={}))


def eastward(task, twin, count, x, y, values=None):
    """Episodes that face east at one place, and are bound for the last room."""
    cases = draw_cases(task, twin, Randomness.seeded(0, count), values)
    start = {"joint.x.position": x - 0.6, "joint.y.position": y + 0.4, "joint.yaw.position": 0}
    start |= {"goal.place": 5}
    return replace(cases, start=cases.start | {n: v + np.zeros(count) for n, v in start.items()})


def test_the_free_way_before_a_wall_is_the_closed_form():
    angles = np.linspace(-1.3, 1.3, 801)
    ranges = (1 / np.cos(angles))[None]
    goal = {"goal.waypoint[x]": np.array([4.0]), "goal.waypoint[y]": np.zeros(1)}
    seen, facing = sight.prospect(goal, ranges, angles, 0 * ranges), abs(sight.HEADINGS) < 1
    reach = 1 - sight.RADIUS - 0.085
    assert seen.free[0, facing] == pytest.approx(reach / np.cos(sight.HEADINGS[facing]), abs=1e-3)
    assert seen.gain.max() == pytest.approx(reach, abs=1e-3)


@pytest.mark.parametrize("group", [-1, 7], ids=["strangers", "companions"])
def test_the_teacher_takes_the_gap_between_strangers_only(project, exact, group):
    places = np.repeat([[9, -0.98], [9, 0.22]], 21, axis=0)
    two = people.Tracks.of(np.tile(range(21), 2), np.repeat([1, 2], 21), places, group=[group] * 42)
    twin, task = (
        populate(exact, RecordedPeople(two, update_rate=5)),
        replace(project.task, seconds=7),
    )
    ran = run_episodes(Teacher, task, twin, eastward(task, twin, 1, 7, -0.4, {}), trace=True)
    x, y = (ran.trace[f"body.base.position[{axis}]"][0] for axis in "xy")
    assert x[-1] > 9.3
    assert (y[np.argmax(x > 9)] > 0.22) == (group > 0)
    assert ran.social["people.contacts"] == 0


def test_glare_blinds_only_beams_towards_the_sun_while_it_shines(project, exact):
    twin = populate(exact, Things({"glare": people.Habit("glare", centre=(20.5, 0))}))
    values = {"habit.glare.forced": np.repeat([1.0, -1.0], 20), "sensor.laser.range.glare": 0.7}
    task, scans = replace(project.task, seconds=0.2), []
    cases = eastward(task, twin, 40, 20, 0, values)
    run_episodes(Teacher, task, twin, cases, after_step=lambda e: scans.append(e.measured))
    ranges, angles = sight.scan(scans[0])
    lost = ranges == sight.MAX_RANGE
    assert lost[:20, abs(angles) < 0.7].mean() == pytest.approx(0.7, abs=0.07)
    assert not lost[:20, abs(angles) > 1.1].any()
    assert not lost[20:].any()


def test_repeating_a_replay_does_not_narrow_the_interval():
    delivered = np.arange(100) < 80
    once = Trials(np.arange(100), delivered, *np.zeros((2, 100)), np.where(delivered, 30, np.nan))
    found = scores.score([Trials._make(np.tile(column, 5) for column in once)])
    half = 1.645 * (0.8 * 0.2 / 100) ** 0.5
    assert (found.delivered.low, found.delivered.high) == pytest.approx(
        (0.8 - half, 0.8 + half), abs=0.012
    )
    assert found.seconds.value == pytest.approx(30)
    assert np.isnan(scores.ruder([once], [once]).value)


def test_a_trial_meets_the_things_that_its_guests_walked_round(project, exact):
    hotel = Hotel(experiment.FOLDER, exact, replace(project.task, seconds=0.2), 0)
    replays = hotel.hidden["replays"]
    trials, ran = hotel.run(Teacher, np.arange(len(replays)), trace=True)
    carts = np.array([replay.get("west", [np.nan] * 3) for replay in replays])
    there = np.isfinite(carts[:, 0])
    assert 0 < there.sum() < len(replays)
    assert ((ran.values["object.west.position[z]"] > 0) == there).all()
    assert ran.values["object.west.yaw"][there] == pytest.approx(carts[there, 2])
    guests = people.read_tracks(experiment.FOLDER / "hidden-guests.parquet")
    starts = hotel.hidden["seconds"] * np.arange(len(replays))
    recorded = np.array([(abs(guests.time - start - 0.4) < 0.1).sum() for start in starts])
    assert abs(ran.trace["people.present"][:, 0] - recorded).mean() < 0.2
    assert not trials.delivered.any()


def test_the_demo_finds_the_habits_and_trains_in_crowds_of_one_density(
    project, cli, tmp_path, monkeypatch
):
    brief, crowds = replace(project, task=replace(project.task, seconds=0.2)), []
    method = rg.CrossEntropy(rounds=1, candidates=2, kept=2, attempts=1)

    def train(self, twin, seed):
        keys = Randomness.seeded(0, 128)
        crowds.append(run_episodes(Teacher, self.task, twin, keys, trace=True).trace)
        return rg.train(self.task, twin, method)

    monkeypatch.setattr(rg, "load", lambda *_, **__: brief)
    monkeypatch.setattr(rg.Project, "train", train)
    monkeypatch.setattr(experiment, "TRIALS", 2)
    status, result, _ = cli("demo", "hotel", "--out", tmp_path, "--json")
    assert status == 0
    assert result["success"] == {"ideal": 0, "twin": 0}  # there was no time to arrive
    assert [habit["error"] <= habit["allowed"] for habit in result["habits"]] == [True] * 6
    empty, loose, learned, _ = crowds
    assert "people.present" not in empty
    assert loose["people.present"].mean() == pytest.approx(learned["people.present"].mean(), 0.15)
    assert loose["object.people1.group"].max() < 0 <= learned["object.people1.group"].max()
    scene = (tmp_path / "report.html").read_text().split('application/json">')[1].split("</")[0]
    assert len(json.loads(scene)["robots"]) == 4
