from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import realgap as rg
from realgap.evaluation import Rate
from realgap.evaluation.margins import Axis, margins_along
from realgap.evaluation.shrinking import _Options
from realgap.parameters import Randomness
from realgap.report.failures import scenario_section
from realgap.tasks import Balance
from realgap.tasks.cases import draw_cases

ANGLE, SPEED, TORQUE = "joint.hinge.position", "joint.hinge.velocity", "joint.hinge.torque"
UPRIGHT = Balance(pose={ANGLE: np.pi}, rate=200, seconds=3, limit=50)
KP, KD = 8.0, 0.6
INERTIA, WEIGHT = 0.01 + 0.5 * 0.25**2, 0.5 * 9.81 * 0.25


def pd(seen):
    return {TORQUE: -KP * (seen[ANGLE] - np.pi) - KD * seen[SPEED]}


@given(st.integers(1, 500), st.floats(0, 1))
def test_the_interval_is_wilsons(trials, share):
    rate = Rate.of(round(share * trials), trials)
    reference = binomtest(rate.successes, trials).proportion_ci(0.9, "wilson")
    assert (rate.low, rate.high) == pytest.approx(reference, abs=1e-9)
    assert (rate.percent == "100 %") == (rate.successes == trials)


def test_margins_are_those_of_linear_theory(pole):
    result = rg.stress(pd, UPRIGHT, pole, trials=20, rarest=1)
    margins = {margin.name: margin for margin in result.margins}
    pitches = np.linspace(1, 60, 60000)
    crossing = pitches[np.argmin(abs(abs(KP + 1j * KD * pitches) - INERTIA * pitches**2 - WEIGHT))]
    delay = np.arctan(KD * crossing / KP) / crossing
    assert result.success.share == 1
    assert margins["actuator.hinge.delay"].fails_above == pytest.approx(delay, abs=0.006)
    assert margins["actuator.hinge.delay"].fails_below is None
    assert margins["joint.hinge.friction"].fails_above is None
    assert result.loop["delay"].holds[1] == pytest.approx(delay, abs=0.008)
    assert result.loop["gain"].holds[0] == pytest.approx(WEIGHT / KP, abs=0.02)
    assert "simulated" in str(result)


def test_the_success_rate_is_the_share_of_the_spread_that_is_stable(pole):
    varied = rg.Twin.ideal(pole).randomized({"actuator.hinge.gain": {"choice": [0.05, 1, 1, 1]}})
    rate = rg.success_rate(pd, UPRIGHT, varied)
    assert rate.low < 0.75 < rate.high


def test_a_policy_that_always_fails_has_no_margins(pole):
    result = rg.stress(lambda seen: {}, UPRIGHT, pole, trials=10)
    assert (result.success.successes, result.margins) == (0, ())


def test_a_margin_below_the_usual_finest_step_is_still_found():
    axis = Axis.of("delay", "s", 0.0, (0.0, 0.2))
    (margin,) = margins_along(
        [axis], 1.0, {}, lambda moves: [float(move["delay"] < 0.001) for move in moves], further=4
    )
    assert 0.0005 < margin.holds[1] < 0.001 < margin.fails_above < 0.002


def test_one_pattern_of_margins_needs_no_list(pole):
    short = replace(UPRIGHT, seconds=0.3, hold=0.1)
    result = rg.stress(pd, short, pole, trials=4, rarest=1, margins="actuator.*.gain")
    assert [margin.name for margin in result.margins] == ["actuator.hinge.gain"]


def test_a_shrunk_case_stays_within_what_the_spread_gives(pole):
    twin, share = rg.Twin.ideal(pole), np.linspace(0, 1, 500)
    samples = {"body.pole.mass": 0.3 + share, "joint.hinge.damping": 0.1 * share**6}
    twin = replace(twin, spread=replace(twin.spread, samples=samples))
    cases = draw_cases(UPRIGHT.prepare(twin), twin, Randomness.seeded(0, 50))
    lightest = cases[np.array([cases.values["body.pole.mass"].argmin()])]
    options = _Options(UPRIGHT.prepare(twin), twin, lightest)
    alone = options.cases(np.eye(len(options.scores), dtype=bool), 1.0)
    assert alone.values["joint.hinge.damping"].min() >= 0


def test_a_failure_that_its_start_causes_is_shown_beside_the_usual_start(pole):
    task, twin = replace(UPRIGHT, seconds=0.5, hold=0.1, limit=1), rg.Twin.ideal(pole)
    hard = rg.tasks.Scenario("hard", start={ANGLE: np.pi, SPEED: 30.0})
    section = scenario_section(hard, pd, task.prepare(twin), twin)
    assert section.blocks[1].caption == "Simulated."
