import json
import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import realgap as rg
from realgap.monitoring import Reading
from realgap.monitoring.trends import trend
from realgap.project import arrivals, versions

GAIN, DELAY = "actuator.hinge.gain", "actuator.hinge.delay"


@pytest.mark.parametrize(
    ("values", "size", "verdict", "changed"),
    [
        ({}, 0.4, "matches", ()),
        ({GAIN: 0.8}, 0.4, "changed", (GAIN,)),
        ({DELAY: 0.025}, 0.4, "changed", (DELAY,)),
        ({GAIN: 0.8, DELAY: 0.03}, 0.4, "changed", (DELAY, GAIN)),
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


def test_a_trend_says_when_it_passes_the_margin():
    days, noise = np.arange(8.0), np.random.default_rng(0).normal(0, 0.002, 8)

    def readings(slope):
        return [Reading(v, v - 0.01, v + 0.01, 1, "") for v in 1 + slope * days + noise]

    assert trend(days, readings(-0.02), 0.6, 3).passes_in == pytest.approx(13, abs=0.5)
    assert not trend(days, readings(0), 0.6, 3).clear
    assert trend(days[:3], readings(-0.02)[:3]) is None


@pytest.fixture
def weaker(folder, fitted_pole):
    """A log in which the motor seems 20 % weaker, in a project that is fitted."""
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
    cli("watch", folder, weaker.parent, "--update", "--note", note)
    assert "&lt;b&gt;pads" in (folder / "out/watch.html").read_text()
    shutil.rmtree(folder / "out")
    assert cli("watch", folder, weaker)[0] == 0
    (moved,) = cli("twins", folder, "--compare", 1, 2, "--json")[1]["differences"]
    assert (moved["name"], moved["b"]) == (GAIN, pytest.approx(0.8, abs=0.02))
    listed = cli("twins", folder, "--restore", 1, "--json")[1]["versions"]
    assert [version["notes"] for version in listed] == [[], [note], []]
    assert cli("watch", folder, weaker)[0] == 1


def test_diagnose_works_without_a_policy(folder, weaker, cli):
    status, result, _ = cli("diagnose", folder, weaker, "--json")
    assert (status, result["causes"][0]["kind"], result["causes"][0]["name"]) == (0, "gain", GAIN)
    assert "<svg" in (folder / "out/diagnosis.html").read_text()


def test_a_half_written_log_is_named_or_waited_for(folder, weaker, cli, monkeypatch):
    monkeypatch.setattr(arrivals, "QUIET", 0.4)
    whole = weaker.read_text()
    weaker.write_text(whole[: whole.index("\n", len(whole) // 2) + 30])
    status, result, _ = cli("watch", folder, weaker, "--json")
    assert (status, result["logs"][0]["verdict"]) == (2, "unread")
    assert "half written" in result["logs"][0]["message"]
    project, sleep = rg.load(folder), time.sleep
    monkeypatch.setattr(
        time,
        "sleep",
        lambda seconds: (weaker.write_text(whole), monkeypatch.setattr(time, "sleep", sleep)),
    )
    assert arrivals.read_whole(project, weaker).seconds == pytest.approx(4)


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
