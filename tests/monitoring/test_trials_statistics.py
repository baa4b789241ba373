import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from realgap.evaluation import Rate
from realgap.monitoring.trials import statistics
from realgap.monitoring.trials.episodes import recovery_time

rates = st.integers(1, 400).flatmap(lambda n: st.integers(0, n).map(lambda k: Rate.of(k, n)))


@settings(max_examples=25)
@given(rates, rates)
def test_fisher_is_scipys(first, second):
    table = [[rate.successes, rate.trials - rate.successes] for rate in (first, second)]
    assert statistics.fisher(first, second) == pytest.approx(stats.fisher_exact(table).pvalue)


@pytest.mark.parametrize(("first", "second"), [(0.5, 0.5), (0.6, 0.9), (0.2, 0.35)])
def test_the_interval_of_a_difference_covers_nine_times_in_ten(first, second):
    covered = 0.0
    chances = np.outer(*(stats.binom.pmf(range(31), 30, share) for share in (first, second)))
    for (a, b), chance in np.ndenumerate(chances):
        gap = statistics.difference(Rate.of(a, 30), Rate.of(b, 30))
        covered += chance * (gap.low <= second - first <= gap.high)
    assert 0.87 < covered < 0.93


@pytest.mark.parametrize(("first", "second"), [(0.5, 0.8), (0.7, 0.9)])
def test_the_trials_asked_for_tell_two_policies_apart_four_times_in_five(first, second):
    count = statistics.trials_to_tell(first, second)
    drawn = np.random.default_rng(0).binomial(count, (first, second), (600, 2))
    found = [statistics.fisher(*(Rate.of(k, count) for k in pair)) <= 0.05 for pair in drawn]
    assert 0.75 < np.mean(found) < 0.88
    assert statistics.trials_to_tell(first, first) is None


@settings(max_examples=25)
@given(rates, st.floats(0.05, 0.99))
def test_a_claim_takes_the_fewest_trials_that_lift_scipys_interval_to_it(seen, claim):
    def low(more):
        test = stats.binomtest(seen.successes + more, seen.trials + more)
        return test.proportion_ci(0.9, "wilson").low

    more = statistics.trials_to_claim(seen, claim, 1.0)
    assert low(more) >= claim - 1e-6
    assert more == 0 or low(more - 1) < claim + 1e-6
    if seen.share < claim:
        assert statistics.trials_to_claim(seen, claim, seen.share) is None


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([6, 15, 40, 300]))
def test_the_decline_in_one_day_is_mann_and_whitneys_test(seed, count):
    day = np.random.default_rng(seed).random(count) < np.linspace(0.8, 0.6, count)
    day[seed % 5 : seed % 5 + 2] = True, False
    method = "exact" if count < 200 else "asymptotic"
    test = stats.mannwhitneyu(
        np.flatnonzero(~day), np.flatnonzero(day), True, "greater", method=method
    )
    assert statistics.decline([day]) == pytest.approx(test.pvalue)


def test_days_add_up_but_a_bad_day_is_no_decline():
    tiring = [True] * 5 + [False]
    assert statistics.decline([tiring] * 3) == pytest.approx(6**-3)
    assert statistics.decline([[True] * 20, [False] * 20]) == 1


def test_recovery_is_the_length_of_a_dip_and_not_of_the_rise_or_the_noise():
    time = np.arange(1000) / 100
    level = np.clip(time, 0, 1) + np.random.default_rng(0).normal(0, 0.005, 1000)
    assert recovery_time(level, 100) is None
    dip = np.where(time >= 3, 0.8 * np.exp(-(time - 3) / 0.3), 0)
    assert recovery_time(level - dip, 100) == pytest.approx(0.3 * np.log(10), abs=0.06)
    assert recovery_time(level - 0.8 * (time > 9), 100) is None
