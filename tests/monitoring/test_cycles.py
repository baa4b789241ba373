"""Work cycles, scored on a jib whose every force has a closed form."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import realgap as rg
from realgap.logs import Log, Series, Stretch
from realgap.monitoring import Work, compare_operators, score_cycles

JIB = """<mujoco><worldbody><body name="jib"><joint name="jib" axis="0 -1 0"/><site name="pin"/>
<inertial pos="2 0 0" mass="10" diaginertia="1 1 1"/></body></worldbody></mujoco>"""
PROJECT = """model = "jib.xml"
[commands]
"joint.jib.torque" = "drive"
[measurements]
"joint.jib.position" = "angle"
"mount.pin.torque[y]" = "pin"
[cycles]
signal = "joint.jib.position"
home = 0.1
away = 0.9
weigh = "mount.pin.torque[y]"
body = "jib"
full = 5
"""
ANGLE, DRIVE, PIN = "joint.jib.position", "joint.jib.torque", "mount.pin.torque[y]"
WORK = Work(signal=ANGLE, home=0.1, away=0.9, weigh=PIN, body="jib", full=5)


def lifts(loads, period=10.0, tremor=0.0):
    """Time, angle and torque: it lifts each load by 1 rad, and comes down empty."""
    time = np.arange(0, len(loads) * period, 0.02)
    pitch = 2 * np.pi / period
    angle, turning = (1 - np.cos(pitch * time)) / 2, pitch**2 * np.cos(pitch * time) / 2
    mass = 10 + np.array(loads)[(time // period).astype(int)] * (np.sin(pitch * time) > 0)
    torque = (1 + 4 * mass) * turning + 2 * 9.81 * mass * np.cos(angle)
    return time, angle, torque + tremor * np.sin(40 * time), -torque


def log_of(time, angle, drive, pin):
    measured = {ANGLE: Series(time, angle), PIN: Series(time, pin)}
    return Log(Path("lifts.csv"), (Stretch(0, time[-1], {DRIVE: Series(time, drive)}, measured),))


@pytest.fixture(scope="module")
def jib(model_of):
    return rg.Robot(model_of(JIB), [DRIVE], [ANGLE, PIN])


def test_time_fill_and_effort_match_their_closed_forms(jib):
    scores = score_cycles(jib, log_of(*lifts([2, 4, 0, 0])), WORK).scores
    assert scores["time"][1:] == pytest.approx(10, abs=1e-3)
    assert scores["load"] == pytest.approx([2, 4, 0, 0], abs=0.01)
    assert scores["fill"][:2] == pytest.approx([0.4, 0.8], abs=0.002)
    assert scores["effort"][-1] == pytest.approx(2 * 10 * 9.81 * 2 * np.sin(1), rel=0.005)


def test_the_twin_gives_the_tare(jib):
    twin = rg.Twin.ideal(jib)
    heavier = replace(twin, spread=replace(twin.spread, best={"body.jib.mass": 11.0}))
    loads = score_cycles(heavier, log_of(*lifts([3, 3])), WORK).scores["load"]
    assert loads == pytest.approx(2, abs=0.01)


def test_fidgeting_lowers_the_smoothness(jib):
    calm, shaky = (score_cycles(jib, log_of(*lifts([0, 0], tremor=t)), WORK) for t in (0, 10))
    assert calm.scores["smoothness"].min() > 0.95 > 0.2 > shaky.scores["smoothness"].max()


@given(st.lists(st.sampled_from([-0.5, 0.3, 0.7, 1.5]), min_size=2, max_size=30), st.booleans())
def test_a_cycle_passes_both_marks_in_turn(values, mirrored):
    time, sign = np.arange(len(values), dtype=float), -1 if mirrored else 1
    stretch = Stretch(0, time[-1], {}, {ANGLE: Series(time, sign * np.array(values))})
    spans = list(Work(signal=ANGLE, home=0, away=sign).spans(stretch))
    visits = "".join("h" if v < 0 else "a" for v in values if not 0 < v < 1)
    returns = visits.count("ah")
    assert len(spans) == max(returns - (values[0] > 0 and visits[:1] != ""), 0)
    assert all(s.start <= s.leaves < s.arrives < s.end for s in spans)


def test_two_operators_differ_only_where_the_interval_says_so(jib):
    one = score_cycles(jib, log_of(*lifts([2, 3, 4, 3])), WORK, name="early")
    other = score_cycles(jib, log_of(*lifts([4, 1, 3], period=7)), WORK, name="late")
    both = compare_operators(one, other)
    loads = other.scores["load"], one.scores["load"]
    wanted = stats.ttest_ind(*loads, equal_var=False).confidence_interval(0.9)
    assert (both.differences["load"].low, both.differences["load"].high) == pytest.approx(wanted)
    assert both.verdict.startswith("Compared with early, late is quicker")
    assert "carries" not in both.verdict
    assert "cannot tell" in compare_operators(one, replace(other, cycles=other.cycles[:1])).verdict


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"away": 2.0}, "no whole cycle.* runs from 0 to 1"),
        ({"away": 0.1}, "two different numbers"),
        ({"signal": "joint.jib.velocity"}, "signal: the logs have no"),
        ({"weigh": ANGLE}, "weigh: the logs have no"),
        ({"body": None}, "both weigh and body"),
        ({"loads": {"boom": PIN}}, "loads: the logs have no"),
    ],
)
def test_wrong_settings_are_refused(jib, change, message):
    with pytest.raises(rg.InputError, match=message):
        score_cycles(jib, log_of(*lifts([1])), replace(WORK, **change))


def test_the_command(cli, tmp_path):
    (tmp_path / "jib.xml").write_text(JIB)
    (tmp_path / "realgap.toml").write_text(PROJECT)
    for name, loads in (("a", [1, 1.2, 0.9]), ("b", [4, 4.1, 3.8])):
        rows, header = np.transpose(lifts(loads)), "time,angle,drive,pin"
        np.savetxt(tmp_path / f"{name}.csv", rows, delimiter=",", header=header, comments="")
    arguments = ("cycles", tmp_path, tmp_path / "a.csv", "--compare", tmp_path / "b.csv")
    status, result, err = cli(*arguments, "--json")
    assert status == 0, err
    assert "B carries more" in result["verdict"], json.dumps(result)
    assert result["operators"][1]["cycles"][0]["fill"] == pytest.approx(0.8, abs=0.01)
    assert "the model's own masses" in err
    assert "<svg" in (tmp_path / "out/cycles.html").read_text()
    (tmp_path / "realgap.toml").write_text(PROJECT.partition("[cycles]")[0])
    status, _, err = cli(*arguments)
    assert (status, "has no [cycles]" in err) == (2, True)
