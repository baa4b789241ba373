"""The real machines under studies/."""

from dataclasses import replace

import pytest

import realgap as rg
from realgap.logs import Logs


def test_the_pendulums_twin_predicts_balances_and_watches(
    studies, data, cli, tmp_path, benchmark_module, monkeypatch
):
    text = (studies / "pendulum/realgap.toml").read_text()
    (tmp_path / "realgap.toml").write_text(text[: text.index("[task]")])
    status, result, _ = cli("run", tmp_path, "--out", tmp_path, "--json")
    monkeypatch.syspath_prepend(studies.parent / "benchmarks")
    held_out, swing_ups = benchmark_module("pendulum").errors(tmp_path / "twin.xml")
    assert (status, result["validation"]["better"]) == (0, True)
    assert all(finding["severity"] == "note" for finding in result["findings"])
    assert held_out <= 0.042
    assert swing_ups <= 0.19

    project, twin = rg.load(studies / "pendulum"), rg.Twin.load(tmp_path)
    task, varied = replace(project.task, seconds=1), twin.randomized(project.randomize)
    policy = rg.train(task, varied, rg.CrossEntropy(rounds=15, attempts=3))
    assert rg.success_rate(policy, task, varied, trials=100).share > 0.8

    faults, elbow = benchmark_module("real_faults"), "joint.Joint2.torque"
    assert [rg.watch(twin, log).verdict for log in project.logs.holdout] == ["matches"] * 2
    for edit, name in ((faults.times(1.25), "gain"), (faults.earlier(0.01), "delay")):
        planted = faults.edited(project.logs.fit[1], {elbow: edit})
        assert rg.watch(twin, planted).changed == (f"actuator.Joint2.{name}",)
    weaker = faults.edited(project.logs.fit[0], {"joint.Joint1.torque": faults.times(1.25)})
    assert rg.watch(twin, weaker).changed == ("actuator.Joint1.gain",)


def test_the_ball_screw_gives_its_published_values(studies):
    project = rg.load(studies / "ball-screw")
    found = {name: e.value for name, e in rg.fit(project.robot, project.logs).parameters.items()}
    assert found["body.carriage.mass"] + found["joint.axis.armature"] == pytest.approx(
        95.11, rel=0.05
    )
    assert found["joint.axis.damping"] == pytest.approx(203.5, rel=0.05)
    assert found["joint.axis.friction"] == pytest.approx(20.39, rel=0.05)


def test_the_swing_ups_are_beyond_the_gentle_logs(studies, data):
    project = rg.load(studies / "pendulum")
    path = data / "robots/double-pendulum/swing-up/pendubot_sac_lqr_03.csv"
    logs = Logs(
        project.logs.fit,
        (*project.logs.holdout, project._files.read_one((path,), project._signals)),
    )
    (finding,) = (f for f in rg.check(project.robot, logs) if f.kind == "reach")
    assert (finding.severity, path.name in finding.message) == ("warning", True)


def test_the_servo_holds_its_target_over_whole_runs(studies, benchmark_module, monkeypatch):
    monkeypatch.syspath_prepend(studies.parent / "benchmarks")
    project, error = rg.load(studies / "servo"), benchmark_module("machines").whole_run_error
    twin = rg.fit(project.robot, project.logs)
    assert sum(error(twin, log) for log in project.logs.holdout) / 4 < 0.035


@pytest.mark.parametrize(
    "name",
    ["pendulum/mixed.toml", "quadcopter", "quadcopter/unaided.toml", "car", "industrial-arm"],
)
def test_the_longer_studies_replay_their_logs(studies, name):
    """`benchmarks/machines.py` fits them."""
    project = rg.load(studies / name)
    found = rg.compare(project.robot, project.logs.fit[0].between(0, 8))
    assert set(found.overall) == {name.partition("[")[0] for name in project.robot.measurements}
    assert all(0 < gap < float("inf") for gap in found.overall.values())
