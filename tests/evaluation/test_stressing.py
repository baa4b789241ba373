import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import realgap as rg
from realgap.evaluation import Rate
from realgap.tasks import Balance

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
