import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from realgap import InputError, Parameter, Spread
from realgap.parameters import Randomness
from realgap.parameters.distributions import SCORE_95, Amount
from realgap.parameters.rules import parse_rule, spell_rule

SPREAD = Spread(
    {
        p.name: p
        for p in (
            Parameter("body.a.mass", 2.0, low=1e-9),
            Parameter("body.a.inertia[xx]", 0.5, follows="body.a.mass"),
            Parameter("joint.a.damping", 1.0, low=0),
            Parameter("joint.b.damping", 3.0, low=0),
        )
    }
)


def drawn(entries, count=4000, spread=SPREAD):
    return spread.randomized(entries).draw(count, seed=1)


@pytest.mark.parametrize(
    ("entry", "reference"),
    [
        ({"uniform": [1, 3]}, stats.uniform(1, 2)),
        ({"log_uniform": [0.01, 10]}, stats.loguniform(0.01, 10)),
        ({"normal": [5, 0.5]}, stats.norm(5, 0.5)),
        ({"scale": {"uniform": [1, 2]}}, stats.uniform(3, 3)),
        ({"add": {"normal": [1, 0.1]}}, stats.norm(4, 0.1)),
    ],
)
def test_draws_follow_their_distribution(entry, reference):
    values = drawn({"joint.b.damping": entry})["joint.b.damping"]
    assert stats.kstest(values, reference.cdf).pvalue > 0.01
    assert parse_rule(spell_rule(parse_rule(entry))) == parse_rule(entry)


def test_a_choice_takes_each_value_equally():
    values, counts = np.unique(
        drawn({"joint.a.damping": {"choice": [7, 1, 4]}})["joint.a.damping"], return_counts=True
    )
    assert values.tolist() == [1, 4, 7]
    assert stats.chisquare(counts).pvalue > 0.01


def test_scales_never_compound():
    twice = SPREAD.randomized({"joint.a.damping": {"scale": 2}})
    for seed in range(3):
        twice = twice.randomized({"joint.a.damping": {"scale": 2}})
        assert twice.draw(2, seed=seed)["joint.a.damping"].tolist() == [2, 2]


def test_a_mass_carries_its_inertia():
    values = drawn({"body.a.mass": {"uniform": [1, 5]}})
    assert values["body.a.inertia[xx]"] == pytest.approx(values["body.a.mass"] / 4)
    both = drawn({"body.a.inertia": {"scale": 3}, "body.a.mass": 4})
    assert both["body.a.inertia[xx]"] == pytest.approx(3.0)


def test_a_wildcard_draws_for_each_match_unless_shared():
    for shared, expected in ((False, 0), (True, 1)):
        values = drawn({"joint.*.damping": {"uniform": [0, 1], "shared": shared}})
        assert np.corrcoef(list(values.values()))[0, 1] == pytest.approx(expected, abs=0.05)


def test_the_narrower_pattern_wins_in_any_order():
    entries = [("joint.a.damping", 9), ("joint.*.damping", 5)]
    for order in (entries, entries[::-1]):
        assert {n: v[0] for n, v in drawn(dict(order), 1).items()} == {
            "joint.a.damping": 9,
            "joint.b.damping": 5,
        }


def test_joint_samples_stay_together_under_rules():
    first = np.linspace(0, 4, 50)
    joint = Spread(SPREAD.parameters, {"joint.a.damping": first, "joint.b.damping": 4 - first})
    values = drawn({"joint.a.damping": {"add": 1}}, spread=joint)
    assert values["joint.a.damping"] + values["joint.b.damping"] == pytest.approx(5)
    assert len(np.unique(values["joint.b.damping"])) == 50


def test_a_world_does_not_depend_on_its_batch():
    entries = {"joint.a.damping": {"uniform": [0, 1]}}
    assert np.array_equal(
        drawn(entries, 5)["joint.a.damping"], drawn(entries, 50)["joint.a.damping"][:5]
    )


def test_streams_are_unrelated():
    keys = Randomness.seeded(0, 20000)
    streams = [
        keys.normal("a"),
        keys.normal("b"),
        keys.fold(1).normal("a"),
        np.roll(keys.normal("a"), 1),
    ]
    streams.append(Randomness.seeded(1, 20000).normal("a"))
    assert np.abs(np.corrcoef(streams) - np.eye(5)).max() < 0.03


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"uniform": [2, 1]}, "above"),
        ({"uniform": [1]}, "two numbers"),
        ({"uniform": [0, float("nan")]}, "finite"),
        ({"log_uniform": [0, 1]}, "0 < low"),
        ({"unifrom": [0, 1]}, 'mean "uniform"'),
        ({"scale": 2, "add": 1}, "exactly one"),
        ("1.5", "expected a number"),
        (-1, "cannot be below 0"),
    ],
)
def test_a_bad_entry_is_named(entry, cause):
    with pytest.raises(InputError, match=f"joint.a.damping.*{cause}"):
        SPREAD.randomized({"joint.a.damping": entry})


@given(st.floats(0, 1e3), st.floats(1e-6, 1e3))
def test_the_prior_of_an_amount_rises_through_its_stated_points(nominal, large):
    prior = Amount.around(nominal, large)
    assert (np.diff(prior.at(np.linspace(-6, 6, 200))) > 0).all()
    assert prior.at(np.array([0, SCORE_95])) == pytest.approx([prior.median, prior.large])
