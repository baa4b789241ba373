import csv
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import realgap as rg
from realgap.project import arrivals
from realgap.tasks import LinearPolicy


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.setattr(arrivals, "QUIET", 0.0)
    monkeypatch.chdir(folder)


def write_log(name, *episodes, simulated=False):
    """Each episode is its seconds, and the time from which the pole is down."""
    lines = ["time,episode,tau,angle,speed" + ",simulated" * simulated]
    for number, (seconds, falls) in enumerate(episodes):
        for step in range(round(100 * seconds) + 1):
            angle = np.pi + 0.01 * np.sin(step * falls) + (step >= 100 * falls)
            lines.append(f"{step / 100},{number},0,{angle:.6f},0" + ",1" * simulated)
    Path(name).write_text("\n".join(lines) + "\n")


def counts(result):
    return {
        (v["policy"], v["simulated"]): (v["success"]["successes"], v["success"]["trials"])
        for v in result["versions"]
    }


def test_each_episode_counts_once_and_simulated_ones_apart(cli):
    write_log("run.csv", (1.5, 9), (0.8, 0.5), (0.4, 8))
    write_log("sim.csv", (1.5, 7), simulated=True)
    shutil.copy("run.csv", "copy.csv")
    status, result, _ = cli("trials", "run.csv", "copy.csv", "sim.csv", "--policy", "a", "--json")
    assert status == 0
    assert counts(result) == {("a", False): (1, 2), ("a", True): (1, 1)}
    assert [(a["source"], a["place"]) for a in result["undecided"]] == [("run.csv", "episode 2")]
    assert [version["undecided"] for version in result["versions"]] == [1, 0]
    write_log("run.csv", (1.5, 9), (1.5, 0.5), (1.5, 8))  # the same three, written to their end
    _, result, _ = cli("trials", "run.csv", "--policy", "a", "--json")
    assert counts(result)["a", False] == (2, 3)
    assert not result["undecided"]
    assert "100 % of simulated attempts" in cli("trials")[1]


def test_a_log_that_starts_beyond_the_limits_is_no_attempt(cli):
    write_log("hanging.csv", (1.5, 0))
    (attempt,) = cli("trials", "hanging.csv", "--json")[1]["undecided"]
    assert "starts beyond" in attempt["failure"]


def test_a_prediction_stays_with_its_version(cli, folder, edit):
    ideal = rg.Twin.ideal(rg.load(folder).robot)
    ideal.save("out")
    edit("seconds = 1.5", "seconds = 0.8")
    inputs, ranges = ("joint.hinge.error", "joint.hinge.speed"), {"joint.hinge.torque": (-2, 2)}
    good = LinearPolicy(inputs, ranges, 100, np.array([[-1.0, -1.0]]), np.zeros(1))
    good.save("out/policy.json")
    (folder / "t.csv").write_text("outcome\n" + "ok\nfail\n" * 10)
    (first,) = cli("trials", "t.csv", "--json")[1]["versions"]
    assert first["predicted"]["success"]["share"] == 1
    assert first["agrees"] is False
    shutil.rmtree("out")
    ideal.save("out")
    replace(good, weights=-good.weights).save("out/policy.json")
    (folder / "t.csv").write_text("outcome\n" + "ok\nfail\n" * 10 + "fail\n" * 12)
    _, result, _ = cli("trials", "t.csv", "--policy", "v2", "--claim", "0.5", "--json")
    old, new = result["versions"]
    assert (old["predicted"], old["success"]) == (first["predicted"], first["success"])
    assert (new["policy"], new["predicted"]["success"]["share"], new["agrees"]) == ("v2", 0, True)
    assert result["comparison"]["better"] == first["policy"]
    assert new["claim"]["refuted"]


def test_a_long_day_and_text_that_stays_text(cli, folder):
    notes = '=HYPERLINK("a") <script>alert(1)</script>'
    with (folder / "day.csv").open("w", newline="") as file:
        rows = [(f"{8 + i}:00", "ok" if i < 7 else "fail", "@v1", "-wet", notes) for i in range(12)]
        csv.writer(file).writerows([("time", "outcome", "policy", "+floor", "notes"), *rows[::-1]])
    status, out, _ = cli("trials", folder, "day.csv")
    assert status == 0
    assert "@v1 gets worse as the day goes on" in " ".join(out.split())
    page = (folder / "out/trials.html").read_text()
    assert "&lt;script&gt;alert" in page and "<script>alert" not in page
    written = list(csv.reader((folder / "out/trials.csv").read_text("utf-8-sig").splitlines()))
    assert f"'{notes}" in written[1]
    assert not [cell for row in written for cell in row if cell.startswith(tuple("=+-@"))]
    assert "count already" in cli("trials", "out/trials.csv")[2]


@pytest.mark.parametrize(
    ("text", "more", "cause"),
    [
        ("run,went\n1,well\n", (), 'give it a column "outcome"'),
        ("outcome,policy\nok,a\nok,\n", (), "line 3 names no policy"),
        ("outcome\nok\n", ("--policy", " "), "--policy needs a name"),
        ("outcome\nok\n", ("--policy", "policy.ONNX"), "and not a file"),
    ],
)
def test_bad_input_adds_nothing(cli, folder, text, more, cause):
    (folder / "good.csv").write_text("outcome\nok\n")
    (folder / "bad.csv").write_text(text)
    (folder / "policy.ONNX").touch()
    status, _, err = cli("trials", "good.csv", "bad.csv", *more)
    assert status == 2
    assert cause in err
    assert not rg.load(folder).history.exists()


def test_real_attempts_are_not_compared_with_simulated_ones(cli, folder):
    (folder / "t.csv").write_text("outcome,policy,simulated\nok,a,no\nok,b,yes\n")
    assert cli("trials", "t.csv", "--json")[1]["comparison"] is None
    assert "the other's simulated" in cli("trials", "--compare", "A", "b")[2]
    assert "The versions are a, b" in cli("trials", "--compare", "a", "c")[2]


def test_a_fall_after_the_tasks_end_is_told(cli):
    write_log("run.csv", (4, 3))
    _, result, err = cli("trials", "run.csv", "--policy", "a", "--json")
    assert counts(result) == {("a", False): (1, 1)}
    assert "succeeds for the task's 1.5 s, but fails later, at 3 s" in err
