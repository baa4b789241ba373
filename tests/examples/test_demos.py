from dataclasses import replace
from pathlib import Path

import pytest

import realgap as rg
from realgap.cli import commands
from realgap.examples.navigate import experiment as navigating
from realgap.examples.randomization import experiment


def test_the_demo_closes_the_gap(cli, tmp_path, monkeypatch):
    brief = {"trials": 50, "rarest": 1, "margins": []}  # stress has tests of its own
    shorter = {"_stress": brief, "training": rg.CrossEntropy(rounds=10)}  # judged on the whole task
    monkeypatch.setattr(commands, "load", lambda at, out: replace(rg.load(at, out=out), **shorter))
    status, result, _ = cli("demo", "--out", tmp_path, "--json")
    assert status == 0
    assert result["success"]["twin"] >= 0.9 > 0.5 > result["success"]["ideal"]
    assert {"report.html", "policy.onnx", "runner.py"} <= {p.name for p in tmp_path.iterdir()}


def test_a_copied_demo_is_an_ordinary_project(cli, tmp_path):
    assert cli("demo", "--copy", tmp_path)[0] == 0
    assert cli("record", tmp_path)[0] == 0
    assert cli("check", tmp_path)[0] == 0
    assert cli("demo", "--copy", tmp_path)[0] == 2


def test_one_pair_of_the_randomization_experiment(tmp_path, monkeypatch):
    project = rg.load(Path(experiment.__file__).parent)
    shorter = replace(project, training=replace(project.training, rounds=9))
    monkeypatch.setattr(rg, "load", lambda _: shorter)
    monkeypatch.setattr(experiment, "DELAYS", experiment.DELAYS[::10])  # they are only drawn
    result = experiment.run(tmp_path, pairs=1)
    assert list(result.conditions) == [
        "same",
        "long",
        "heavy",
        "late40",
        "late60",
        "late80",
        "noise",
        "mix",
    ]
    assert min(result.conditions["same"][kind] for kind in experiment.KINDS) >= 95
    assert result.conditions["mix"]["randomized"] >= max(85, result.conditions["mix"]["fixed"])
    assert "<svg" in (tmp_path / "report.html").read_text()


def test_the_navigating_demo_builds_its_site_and_finds_the_knock(tmp_path, monkeypatch):
    project = rg.load(Path(navigating.__file__).parent)
    brief = replace(project.task, seconds=0.5)
    shorter = replace(project, task=brief, training=rg.CrossEntropy(rounds=1))
    monkeypatch.setattr(rg, "load", lambda *_, **__: shorter)
    monkeypatch.setattr(navigating, "SWEEPS", 200)
    monkeypatch.setattr(navigating, "TRIALS", 4)
    result = navigating.run(tmp_path)
    faults = {name: (fitted, truth) for name, fitted, truth in result.faults}
    for name in ("turn[z]", "dropout"):
        assert faults[name][0] == pytest.approx(faults[name][1], abs=0.03)
    assert "a star a goal" in (tmp_path / "report.html").read_text()
