"""Repairs of a policy on a simulated stand-in that has changed."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import realgap as rg
from realgap.examples.repair import experiment
from realgap.monitoring import attempts, repairing
from realgap.parameters import Randomness
from realgap.project import arrivals
from realgap.tasks import TrainedPolicy

DELAY = "actuator.hinge.delay"


@pytest.fixture(autouse=True)
def fewer_trials(monkeypatch):
    monkeypatch.setattr(repairing, "success_rate", partial(rg.success_rate, trials=40))


def test_the_command_finds_the_delay_and_wins_back_success(
    folder, edit, cli, fitted_pole, real_pole, upright, holder, monkeypatch
):
    monkeypatch.setattr(arrivals, "QUIET", 0)
    edit("seconds = 1.5", "seconds = 1.2")
    fitted_pole.save(folder / "out")
    holder.save(folder / "out/policy.json")
    late = real_pole.randomized({DELAY: 0.1})
    ((log, _),) = attempts(holder, upright, late, Randomness.seeded(0, 1))
    (run,) = log.stretches
    series = [*run.commands.values(), *run.measurements.values()]
    rows = np.column_stack([series[0].time, *(own.values for own in series)])
    np.savetxt(folder / "run.csv", rows, delimiter=",", header="time,tau,angle,speed", comments="")
    status, found, _ = cli("repair", folder, folder / "run.csv", "--accept", "--json")
    assert (status, found["offered"], found["accepted"]) == (0, True, True)
    assert found["old"]["share"] < 0.8
    twin, policy = rg.Twin.load(folder / "out"), TrainedPolicy.load(folder / "out/policy.json")
    assert twin.spread.best[DELAY] == pytest.approx(0.1, abs=0.004)
    assert rg.success_rate(policy, upright, late, trials=50).share > 0.9
    (old,) = folder.glob("history/policies/*.json")
    assert (TrainedPolicy.load(old).weights == holder.weights).all()
    assert rg.Twin.load(folder / "history/twins/0001").spread.best == fitted_pole.spread.best


def test_ppo_gets_all_its_steps_before_a_failing_policy_is_refused(
    fitted_pole, real_pole, upright, holder, monkeypatch
):
    steps, toppler = [], replace(holder, weights=-holder.weights)
    monkeypatch.setattr(
        repairing, "train", lambda *given, **_: steps.append(given[2].steps) or toppler
    )
    logs = [log for log, _ in attempts(holder, upright, real_pole, Randomness.seeded(0, 1))]
    found = rg.repair(toppler, upright, fitted_pole, logs, rg.PPO(steps=1000))
    assert found.old.share <= found.new.share < 0.2
    assert (found.offered, steps) == (False, [250, 1000])


def test_the_demo_on_a_shorter_task(cli, tmp_path, monkeypatch):
    project = rg.load(Path(experiment.__file__).parent, out=tmp_path)
    shorter = replace(
        project,
        task=replace(project.task, seconds=1),
        training=rg.CrossEntropy(candidates=32, kept=5, rounds=10, attempts=2),
    )
    monkeypatch.setattr(rg, "load", lambda *_, **__: shorter)
    monkeypatch.setattr(rg, "fit", lambda robot, logs, seed, fit=rg.fit: fit(robot, logs.fit[:1]))
    monkeypatch.setattr(experiment, "ATTEMPTS", 1)
    status, result, _ = cli("demo", "repair", "--out", tmp_path, "--json")
    assert status == 0
    assert result["success"]["before"] < 0.5 < 0.9 <= result["success"]["after"]
    moved = {name: refitted / truth for name, _, refitted, truth in result["moved"]}
    assert moved == pytest.approx(dict.fromkeys(experiment.CHANGES, 1), abs=0.05)
    assert "simulated stand-in" in (tmp_path / "report.html").read_text()


def test_the_device_is_given_to_training_and_to_the_rates(
    fitted_pole, real_pole, upright, holder, monkeypatch
):
    pytest.importorskip("mujoco_warp")
    devices, rate = [], rg.success_rate(holder, upright, fitted_pole, trials=4)
    monkeypatch.setattr(
        repairing, "train", lambda *_, device, **__: devices.append(device) or holder
    )
    monkeypatch.setattr(
        repairing, "success_rate", lambda *_, device, **__: devices.append(device) or rate
    )
    logs = [log for log, _ in attempts(holder, upright, real_pole, Randomness.seeded(0, 1))]
    rg.repair(holder, upright, fitted_pole, logs, device="warp-cpu")
    assert devices == ["warp-cpu"] * 3


def test_a_linear_policy_is_begun_anew_if_training_on_does_not_help(
    fitted_pole, real_pole, upright, holder, monkeypatch
):
    toppler = replace(holder, weights=-holder.weights)
    monkeypatch.setattr(repairing, "train", lambda *_, start, **__: start or holder)
    logs = [log for log, _ in attempts(holder, upright, real_pole, Randomness.seeded(0, 1))]
    found = rg.repair(toppler, upright, fitted_pole, logs)
    assert found.offered and found.policy is holder
