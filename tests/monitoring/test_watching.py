import json
import os
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import realgap as rg
from realgap import files
from realgap.monitoring import Watched, attempts
from realgap.monitoring.changes import Reading
from realgap.monitoring.trends import trend
from realgap.parameters import Randomness
from realgap.project import arrivals, versions, watching

GAIN, DELAY = "actuator.hinge.gain", "actuator.hinge.delay"


@pytest.mark.parametrize(
    ("values", "size", "verdict", "changed"),
    [
        ({}, 0.4, "matches", ()),
        ({GAIN: 0.8}, 0.4, "changed", (GAIN,)),
        ({DELAY: 0.025}, 0.4, "changed", (DELAY,)),
        ({GAIN: 0.8, DELAY: 0.03}, 0.4, "changed", (DELAY, GAIN)),
        ({"body.pole.com[z]": -0.21}, 0.4, "changed", ("body.pole.com[z]",)),
        ({}, 6.0, "new motion", ()),
    ],
)
def test_what_moved_is_named(fitted_pole, real_pole, simulate, values, size, verdict, changed):
    (log,) = simulate(real_pole.robot, {**real_pole.spread.best, **values}, size, 1, 4, seed=5)
    seen = rg.watch(fitted_pole, log)
    assert (seen.verdict, tuple(sorted(seen.changed)), seen.drift) == (
        verdict,
        changed,
        bool(changed),
    )
    for name in changed:
        assert seen.readings[name].value == pytest.approx(values[name], rel=0.05)


def test_a_log_of_another_robot_is_flagged(fitted_pole, pole, simulate):
    other = {"body.pole.mass": 0.02, "body.pole.com[z]": -0.03, "joint.hinge.damping": 0.01}
    assert rg.watch(fitted_pole, simulate(pole, other, 0.4, 1, 4)[0]).drift


def test_a_gross_change_in_new_motion_is_named_and_a_stranger_is_not(
    fitted_pole, real_pole, simulate, upright, holder
):
    narrow = replace(fitted_pole, coverage={"joint.hinge.position": (1.0, 1.1)})
    late, shaking = (
        real_pole.randomized({DELAY: 0.095}),
        replace(holder, weights=5 * holder.weights),
    )
    ((log, _),) = attempts(shaking, replace(upright, tolerance=0.6), late, Randomness.seeded(0, 1))
    seen = rg.watch(narrow, log)
    assert (seen.verdict, seen.changed) == ("changed", (DELAY,))
    assert seen.readings[DELAY].value == pytest.approx(0.095, abs=0.001)
    faster = {GAIN: 2.5, DELAY: 0.07, "body.pole.com[z]": -0.1}
    seen = rg.watch(narrow, simulate(real_pole.robot, real_pole.spread.best | faster, 0.1, 1, 2)[0])
    assert (seen.verdict, seen.changed, seen.readings) == ("unexplained", (), {})
    (other,) = simulate(real_pole.robot, real_pole.spread.best, 0.4, 1, 2, seed=6)[0].stretches
    stranger = log.edited(lambda own: replace(own, measurements=other.measurements))
    assert rg.watch(narrow, stranger).verdict == "another robot"


def test_a_trend_says_when_it_passes_the_margin():
    days, noise = np.arange(8.0), np.random.default_rng(0).normal(0, 0.002, 8)

    def readings(slope):
        return [Reading(v, v - 0.01, v + 0.01, 1, "") for v in 1 + slope * days + noise]

    assert trend(days, readings(-0.02), 0.6, 3).passes_in == pytest.approx(13, abs=0.5)
    assert not trend(days, readings(0), 0.6, 3).clear
    faint = [Reading(1 + 1e-4 * day, 0.99, 1.01, 1, "") for day in days + noise]
    assert not trend(days, faint).clear
    assert trend(days[:3], readings(-0.02)[:3]) is None


@pytest.fixture
def weaker(folder, fitted_pole, monkeypatch):
    """A log in which the motor seems 20 % weaker, in a project that is fitted."""
    monkeypatch.setattr("realgap.report.ageing._MOST", 1)
    fitted_pole.save(folder / "out")
    rows = np.loadtxt(folder / "logs/held.csv", delimiter=",", skiprows=1)
    rows[:, 1] *= 1.25
    path = folder / "new/weak.csv"
    path.parent.mkdir()
    np.savetxt(path, rows, delimiter=",", header="time,tau,angle,speed,simulated", comments="")
    for old in (path, folder / "logs/held.csv"):
        os.utime(old, (1e9, 1e9))
    return path


def test_an_update_is_a_version_that_can_be_undone(folder, weaker, cli):
    note = "<b>pads</b> replaced"
    status, result, _ = cli("watch", folder, folder / "logs/held.csv", weaker, weaker, "--json")
    assert status == 1
    assert [(log["drift"], log["changed"]) for log in result["logs"]] == [
        (False, []),
        *[(True, [GAIN])] * 2,
    ]
    assert len(list(folder.glob("history/readings/*"))) == 2
    assert "Matches: 1; changed: 1." in (folder / "out/watch.html").read_text()
    (weaker.parent / "README.md").write_text("No log.")
    status, result, _ = cli("watch", folder, weaker.parent, "--new", "--json")
    assert (status, result["logs"]) == (0, [])
    cli("watch", folder, weaker.parent, "--update", "--note", note)
    assert "&lt;b&gt;pads" in (folder / "out/watch.html").read_text()
    shutil.rmtree(folder / "out")
    assert cli("watch", folder, weaker)[0] == 0
    (moved,) = cli("twins", folder, "--compare", 1, 2, "--json")[1]["differences"]
    assert (moved["name"], moved["b"]) == (GAIN, pytest.approx(0.8, abs=0.02))
    listed = cli("twins", folder, "--restore", 1, "--json")[1]["versions"]
    assert [version["notes"] for version in listed] == [[], [note], []]
    first, restored = (versions.numbered(rg.load(folder), number) for number in (1, 3))
    assert versions.mark_of(rg.Twin.load(folder / "out")) == first.fingerprint
    assert restored.fingerprint == first.fingerprint


def test_diagnose_works_without_a_policy(folder, weaker, cli):
    weaker.write_text("".join(weaker.read_text().splitlines(True)[:400]))
    os.utime(weaker, (1e9, 1e9))
    status, result, _ = cli("diagnose", folder, weaker, "--json")
    assert (status, result["causes"][0]["kind"], result["causes"][0]["name"]) == (0, "gain", GAIN)
    page = (folder / "out/diagnosis.html").read_text()
    assert "<svg" in page and "the signal is shown there" in page


def test_a_half_written_log_is_named_or_waited_for(folder, weaker, cli, monkeypatch):
    monkeypatch.setattr(arrivals, "QUIET", 0.1)
    whole = weaker.read_text()
    weaker.write_text(whole[: whole.index("\n", len(whole) // 2) + 30])
    status, result, _ = cli("watch", folder, weaker, "--json")
    assert (status, result["logs"][0]["verdict"]) == (2, "unread")
    assert "half written" in result["logs"][0]["message"]
    assert "No log tells" in (folder / "out/watch.html").read_text()
    project, sleep = rg.load(folder), time.sleep
    monkeypatch.setattr(
        time,
        "sleep",
        lambda seconds: (weaker.write_text(whole), monkeypatch.setattr(time, "sleep", sleep)),
    )
    assert arrivals.read_whole(project, weaker).seconds == pytest.approx(4)


linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who writes to a file")


@linux
def test_a_log_that_is_paused_at_the_end_of_a_row_is_not_read(folder, weaker, monkeypatch):
    monkeypatch.setattr(arrivals, "PATIENCE", 0)
    with weaker.open("a"), pytest.raises(rg.InputError, match=f"by .*process {os.getpid()}"):
        arrivals.read_whole(rg.load(folder), weaker)
    with weaker.open():
        assert arrivals.read_whole(rg.load(folder), weaker).seconds == pytest.approx(4)


@linux
def test_following_takes_each_log_once_it_is_finished(folder, weaker, cli, monkeypatch):
    monkeypatch.setattr(arrivals, "QUIET", 0.001)
    rows, page = (folder / "logs/held.csv").read_text().splitlines(True), folder / "out/watch.html"
    late = weaker.with_name("late.csv")

    def script():
        """Goes on each time that the command sleeps between its looks at the folder."""
        with late.open("w") as logger:
            logger.writelines(rows[:500])
            logger.flush()
            yield from range(3)
            assert "weak.csv" in page.read_text() and "late.csv" not in page.read_text()
        yield from range(3)  # closing it has changed neither its size nor its time
        raise KeyboardInterrupt

    steps = script()
    clock = SimpleNamespace(time=time.time, monotonic=time.monotonic)
    clock.sleep = lambda seconds: seconds == arrivals.QUIET and next(steps)
    monkeypatch.setattr(arrivals, "time", clock)
    status, result, err = cli("watch", folder, weaker.parent, "--follow", "--json")
    seen = [(log["path"], log["verdict"]) for log in result["logs"]]
    assert (status, seen) == (1, [(str(weaker), "changed"), (str(late), "matches")])
    assert err.count("weak.csv") == err.count("late.csv") == 1
    assert "no such folder" in cli("watch", folder, folder / "typo", "--follow")[2]


def test_a_trend_is_dated_by_names_meets_the_margin_and_ends_at_a_note(
    folder, weaker, cli, monkeypatch
):
    def read(twin, log):
        gain = 1 - 0.01 * int(log.path.name[10:12])
        readings = {GAIN: Reading(gain, gain - 0.01, gain + 0.01, 1, "")}
        return Watched("", False, (), "matches", "", 1, readings, log.fingerprint)

    monkeypatch.setattr(watching, "watch", read)
    monkeypatch.setattr(arrivals, "QUIET", 0)
    rows = weaker.read_text().splitlines(True)
    for day in (7, 1, 3, 5):
        weaker.with_name(f"run-202001{day:02}-090000.csv").write_text("".join(rows[: 100 + day]))
    weaker.unlink()
    margins = [{"name": GAIN, "fails_below": 0.8, "fails_above": None}]
    files.store(folder / "out/stress.json", "stress", {"margins": margins})
    line = cli("watch", folder, weaker.parent, "--json")[1]["trends"][GAIN]
    assert (line["slope"], line["passes_in"]) == pytest.approx((-0.01, 13))
    assert "in about 13 days" in (folder / "out/watch.html").read_text()
    project = rg.load(folder)
    with monkeypatch.context() as earlier:
        earlier.setattr(versions, "time", SimpleNamespace(time=lambda: 1e9))
        versions.keep(project, rg.Twin.load(project.out), "fitted")
    cli("twins", folder, "--note", "motor replaced")
    assert watching.courses(project)[0].trend is None


def test_versions_stored_at_once_or_killed_stay_whole(folder, fitted_pole, monkeypatch):
    project, ready = rg.load(folder), threading.Barrier(4)
    twins = [
        replace(fitted_pole, spread=replace(fitted_pole.spread, best={GAIN: g}))
        for g in (1, 2, 3, 4)
    ]

    def keep(twin):
        ready.wait()
        return versions.keep(project, twin, "test").number

    with ThreadPoolExecutor(4) as pool:
        numbers = list(pool.map(keep, twins))
    monkeypatch.setattr(shutil, "rmtree", lambda *_, **__: None)  # a kill cleans nothing up
    monkeypatch.setattr(json, "dumps", lambda *_, **k: 1 / 0 if "indent" in k else "")
    with pytest.raises(ZeroDivisionError):
        versions.keep(project, fitted_pole, "killed")
    stored = {
        v.number: rg.Twin.load(v.folder).spread.best[GAIN] for v in versions.versions(project)
    }
    assert stored == dict(zip(numbers, (1, 2, 3, 4), strict=True))


def test_wear_is_named_though_it_was_never_fitted(fitted_pole, real_pole, simulate):
    wear = rg.effects.Wear("hinge", wear_friction=3, wear_damping=3, wear_strength=0.3)
    robot = replace(fitted_pole.robot, effects=(*fitted_pole.robot.effects, wear))
    spread = replace(fitted_pole.spread, parameters=rg.Twin.ideal(robot).spread.parameters)
    (log,) = simulate(robot, {**real_pole.spread.best, "joint.hinge.wear": 0.5}, 0.4, 1, 4, seed=5)
    seen = rg.watch(replace(fitted_pole, robot=robot, spread=spread), log)
    assert seen.changed == ("joint.hinge.wear",)
    assert seen.readings["joint.hinge.wear"].value == pytest.approx(0.5, abs=0.05)


def test_one_bad_episode_among_sound_ones_is_named(fitted_pole, real_pole, simulate):
    best = real_pole.spread.best
    logs = [
        simulate(real_pole.robot, {**best, **own}, 0.4, 1, 3, seed=seed)[0]
        for seed, own in enumerate([{}, {GAIN: 0.1}, {}, {}])
    ]
    episodes = [replace(log.stretches[0], episode=number) for number, log in enumerate(logs)]
    seen = rg.watch(fitted_pole, replace(logs[0], stretches=tuple(episodes)))
    assert (seen.verdict, seen.drift) == ("unexplained", True) and "episode 1" in seen.message
    sound = replace(logs[0], stretches=tuple(episodes[2:]))
    assert rg.watch(fitted_pole, sound).verdict == "matches"


@pytest.mark.parametrize("command", ["watch", "repair"])
def test_several_logs_need_no_project_before_them(cli, folder, monkeypatch, command):
    monkeypatch.chdir(folder)
    assert "Run `realgap fit` first" in cli(command, "a.csv", "b.csv")[2]
