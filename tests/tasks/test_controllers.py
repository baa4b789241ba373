"""The forms of a policy, and what a task may show it."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import realgap as rg
from realgap.effects import SensorOffset
from realgap.parameters import Randomness
from realgap.tasks import Balance, EachWorld, run_episodes

ANGLE, SPEED, TORQUE = "joint.hinge.position", "joint.hinge.velocity", "joint.hinge.torque"
HANG = Balance(pose={ANGLE: 0}, seconds=0.4, limit=2)
KEYS = Randomness.seeded(0, 3)


def with_state(measured, state):
    total = (0 if state is None else state) + measured[ANGLE]
    return {TORQUE: -total}, total


class Summing:
    def __init__(self):
        self.total = 0.0

    def __call__(self, measured):
        self.total = self.total + measured[ANGLE]
        return {TORQUE: -self.total}


class ForOneRobot(Summing):
    def __call__(self, measured):
        assert type(measured[ANGLE]) is float
        return super().__call__(measured)


@pytest.mark.parametrize("policy", [with_state, Summing, Summing(), EachWorld(ForOneRobot)])
def test_a_state_starts_afresh_and_belongs_to_one_world(pole, policy):
    for _ in range(2):
        trace = run_episodes(policy, HANG, rg.Twin.ideal(pole), KEYS, trace=True).trace
        assert np.diff(trace[TORQUE]) == pytest.approx(-trace[ANGLE][:, :-1])
        assert np.abs(trace[TORQUE][:, 0]).max() < 0.05


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (lambda m: [0.0], "dict of commands"),
        (lambda m, state: {TORQUE: 0.0}, "its next state"),
        (lambda m: {"joint.hinge.force": 0.0}, "does not take"),
        (lambda m: {TORQUE: np.zeros(7)}, "for each world"),
        (5, "callable"),
    ],
)
def test_a_wrong_policy_is_explained(pole, policy, cause):
    with pytest.raises(rg.InputError, match=cause):
        rg.success_rate(policy, HANG, pole, trials=3)


def test_a_command_that_is_not_a_number_fails_its_own_episode(pole):
    outcomes = run_episodes(
        lambda m: {TORQUE: np.array([0, np.nan, 0])}, HANG, rg.Twin.ideal(pole), KEYS
    )
    assert outcomes.success.tolist() == [True, False, True]


def test_a_policy_sees_through_the_sensors_effects(pole):
    twin = rg.Twin.ideal(replace(pole, effects=[SensorOffset(ANGLE, offset=0.5)]))
    trace = run_episodes(lambda m: {TORQUE: m[ANGLE] / 9}, HANG, twin, KEYS, trace=True).trace
    assert 9 * trace[TORQUE][:, 1:] - trace[ANGLE][:, :-1] == pytest.approx(0.5)


@dataclass(frozen=True, kw_only=True)
class Peeking(Balance):
    def observe(self, measured, previous):
        return {"angle": measured[ANGLE], "speed": measured["body.pole.gyro[y]"]}


def test_training_warns_of_an_input_that_no_log_measures(pole, caplog):
    quick = rg.CrossEntropy(rounds=1, candidates=4, kept=2, attempts=1)
    rg.train(HANG, pole, quick)
    assert not caplog.records
    rg.train(Peeking(pose={ANGLE: 0}, seconds=0.1, limit=2), pole, quick)
    assert "body.pole.gyro[y], which no log measures" in caplog.text


def test_a_policy_is_refused_once_its_inputs_mean_something_else(pole):
    policy = rg.train(HANG, pole, rg.CrossEntropy(rounds=1, candidates=4, kept=2, attempts=1))
    assert rg.success_rate(policy, replace(HANG, seconds=0.2), pole, trials=2).trials == 2
    with pytest.raises(rg.InputError, match="mean something else"):
        rg.success_rate(policy, replace(HANG, tolerance=0.4), pole)
