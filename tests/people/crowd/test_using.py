"""`people simulate`, and people in a project file."""

import csv
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import realgap as rg
from realgap.evaluation.courtesy import courtesies
from realgap.examples import navigate
from realgap.parameters import Randomness
from realgap.people import Footage, RecordedPeople, Things, populate, save_episodes
from realgap.people.measures import measure
from realgap.people.patterns import Groups, Habit, Passing, Watched
from realgap.people.storing import save_patterns
from realgap.report import animation
from realgap.report.crowds import figure_rows
from realgap.sites import place as place_in
from realgap.tasks import Navigate, run_episodes
from realgap.tasks.cases import draw_cases

PROJECT = """model = "puck.xml"
[commands]
"actuator.x.ctrl" = "speed"
[measurements]
"joint.x.position" = "x"
"""


@dataclass(frozen=True, kw_only=True)
class Cross(rg.Task):
    def reward(self, state, commands):
        return state["people.gap"].clip(0, 1)

    def failed(self, state):
        return state["people.contacts"] > 0


def forward(measured):
    return {"actuator.x.ctrl": 1.0}


@pytest.fixture
def place(tmp_path, monkeypatch, hall, puck):
    monkeypatch.chdir(tmp_path)
    save_patterns(replace(hall, watched=Watched(seconds=4.0, step=0.4)), "people")
    (tmp_path / "puck.xml").write_text(puck.model.xml)
    return tmp_path


def project(place, table):
    (place / "realgap.toml").write_text(f"{PROJECT}[people]\n{table}")
    loaded = rg.load(place)
    return loaded.varied(loaded.robot)


def test_simulate_writes_tracks_on_one_grid_and_an_animation(place, cli):
    status, out, _ = cli("people", "simulate", "people", "--tracks", "new.csv", "--json")
    rows = list(csv.DictReader((place / "new.csv").read_text().splitlines()))
    assert status == 0 and list(rows[0]) == ["time", "id", "x", "y", "group"]
    assert sorted({float(row["time"]) for row in rows}) == pytest.approx(0.4 * np.arange(11))
    assert all(row["id"].isdecimal() and (row["group"] or "0").isdecimal() for row in rows)
    assert len({row["id"] for row in rows}) == out["people"]
    assert '"plan"' in (place / "people/simulated.html").read_text()


def test_what_was_assumed_is_not_shown_as_learned(hall, scripted):
    thin = replace(hall, groups=Groups((0.6, 0.4), seen=2), passing=Passing(seen=5))
    rows = figure_rows(thin, measure(scripted(((0, 0), (20, 0))))).rows
    assert [row[1] for row in rows if "strangers" in row[0]] == [None, None]


def test_a_recording_that_is_named_by_mistake_is_kept(place, cli):
    (place / "real.csv").write_text("time,id,x,y\n0,1,2,3\n")
    for seed in "12":
        cli("people", "simulate", "people", "--tracks", "real.csv", "--draws", "1", "--seed", seed)
    assert [kept.read_text() for kept in place.glob("real.before*")] == ["time,id,x,y\n0,1,2,3\n"]


def test_episodes_are_annotated(place, cli):
    assert cli("people", "simulate", "people", "--episodes", "30")[0] == 0
    people, things, episodes = (
        pq.read_table(place / f"people/episodes/{name}.parquet").to_pylist()
        for name in ("people", "things", "episodes")
    )
    talking = [row for row in people if row["activity"] == "talking"]
    assert {row["group_size"] for row in talking} == {2}
    assert np.mean([row["spot"] == "window" for row in talking]) > 0.8
    assert {row["origin"] for row in people if row["x"] > 4 and row["vx"] < -1} == {"east", None}
    carted = [row["episode"] for row in episodes if row["habit.cart.present"]]
    assert [row["episode"] for row in things] == carted
    row = next(row for row in people if row["nearest_stranger"] and not row["group"])
    others = [o for o in people if (o["episode"], o["frame"]) == (row["episode"], row["frame"])]
    apart = sorted(np.hypot(o["x"] - row["x"], o["y"] - row["y"]) for o in others)
    assert row["nearest_stranger"] == pytest.approx(apart[1])


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--seconds", "0"], "above 0"),
        (["--seconds", "1e9"], "the limit is"),
        (["--episodes", "0"], "at least one"),
        (["--set", "people.densty=2"], "density"),
        (["--set", "people.pace=9"], "from 0.3 to 2"),
        (["--tracks", "people/patterns.toml"], "cannot be that"),
    ],
)
def test_bad_flags_are_named(place, cli, flags, said):
    status, _, err = cli("people", "simulate", "people", *flags)
    assert status == 2 and said in err


def test_any_task_gets_social_measures_an_animation_and_parquet(place, hall):
    rules = '[randomize]\n"people.heed" = 0'
    twin = project(place, f'path = "people"\ndaytime = ["08:00", "09:00"]\n{rules}')
    task = Cross(rate=10, seconds=2)
    outcomes = run_episodes(forward, task, twin, Randomness.seeded(0, 40), trace=True)
    assert (abs(outcomes.values["people.daytime"] - 8.5 * 3600) <= 1800).all()
    assert np.array_equal(outcomes.social["people.contacts"] == 0, outcomes.success)
    contacts = next(c for c in courtesies(outcomes.social) if c.name == "people.contacts")
    assert contacts.low < 1 - outcomes.success.mean() < contacts.high < 0.5
    scene = animation({"ours": ("#123456", outcomes)}, task, twin, "").scene
    assert len(scene["robots"][0]["path"]) == scene["count"] and scene["robots"][0]["frames"][0]
    save_episodes(place, Footage.of(outcomes.trace, outcomes.values, task.rate), hall)
    steps = pq.read_table(place / "steps.parquet").to_pydict()
    assert steps["joint.x.position"] == pytest.approx(steps["time"], abs=0.02)


def test_navigating_starts_clear_of_things_and_fails_on_driving_into_someone(tmp_path, scripted):
    walls = "".join(
        f'<geom type="box" pos="{x} {y} 0.5" size="{a} {b} 0.5"/>'
        for x, y, a, b in ((0, 1.5, 4, 0.1), (0, -1.5, 4, 0.1), (4, 0, 0.1, 1.5), (-4, 0, 0.1, 1.5))
    )
    room = f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>{walls}</worldbody></mujoco>'
    (tmp_path / "room.xml").write_text(room)
    wheels = ["actuator.left.ctrl", "actuator.right.ctrl"]
    rover = rg.Robot(rg.read_model(Path(navigate.__file__).with_name("rover.xml")), wheels)
    cart = Things({"cart": Habit("cart", centre=(2.5, 0.0), size=(2.6, 2.4))})
    twin = populate(
        place_in(rover, tmp_path / "room.xml"), RecordedPeople(scripted([(-1, 0)] * 2)), cart
    )
    task = Navigate(seconds=2).prepare(twin)
    assert task.start(Randomness.seeded(0, 100))["body.base.position[x]"].max() < 1
    cases = draw_cases(task, twin, Randomness.seeded(0, 2))
    start = {"body.base.position[x]": -1.7, "body.base.position[y]": np.array([0.0, 0.9])}
    cases = replace(cases, start=start | {k: v for k, v in cases.start.items() if "goal" in k})
    outcomes = run_episodes(lambda measured: dict.fromkeys(wheels, 10.0), task, twin, cases)
    assert outcomes.social["people.bumps"].tolist() == [1, 0]
    assert outcomes.seconds[0] < 1.5 and outcomes.seconds[1] == 2


def test_stress_reports_how_people_are_treated(place):
    rows = (f"{t},{k},0.6,{y},1" for t in range(9) for k, y in ((1, 0.6), (2, -0.6)))
    (place / "pair.csv").write_text("\n".join(["time,id,x,y,group", *rows]))
    twin, task = project(place, 'tracks = "pair.csv"'), Cross(rate=10, seconds=1)
    twin = twin.randomized({"people.start": 0})
    result = rg.stress(forward, task, twin, trials=4, rarest=1, margins=())
    assert {c.name: c.mean for c in result.social}["people.interruptions"] == 1
    assert "passes between companions who stand" in str(result)


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("", "it needs path"),
        ('path = "nowhere"', "people learn"),
        ('path = "people"\nmost = 0', "from 1 to"),
        ('path = "people"\npatience = 2', "for recorded people"),
        ('path = "people"\ndaytime = "noon"', "14:30"),
    ],
)
def test_a_bad_table_is_named(place, table, said):
    with pytest.raises(rg.InputError, match=rf"(?s)\[people\].*{said}"):
        project(place, table)
