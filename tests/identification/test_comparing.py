from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import realgap as rg
from realgap.identification.smoothing import noise, smooth
from realgap.logs import Log, Series, Stretch

SLIDE = (
    '<mujoco><option gravity="0 0 0" timestep="0.0005"/><worldbody><body><joint name="x" '
    'type="slide"/><geom size="1" mass="2"/></body></worldbody></mujoco>'
)


def test_the_gap_and_baseline_are_those_of_the_closed_form(model_of):
    """The log accelerates at 3 m/s² under a force that gives the model 2."""
    time = np.cumsum(np.random.default_rng(0).uniform(0.0005, 0.0015, 4000))
    stretch = Stretch(
        time[0],
        time[-1],
        {"joint.x.force": Series(time, 4 + 0 * time)},
        {"joint.x.position": Series(time, 1.5 * time**2)},
    )
    robot = rg.Robot(model_of(SLIDE), ["joint.x.force"], ["joint.x.position"])
    result = rg.compare(robot, [Log(Path("log"), (stretch,))])
    assert [gap.horizon for gap in result.gaps] == [0.05, 0.1, 0.25, 0.5]
    for gap in result.gaps:
        assert gap.unit == "m"
        assert (gap.gap, gap.baseline) == pytest.approx(
            (0.5 * gap.horizon**2, 1.5 * gap.horizon**2), rel=0.1
        )


def test_a_right_model_leaves_no_gap(arm, simulate):
    result = rg.compare(arm, simulate(arm, {}, size=(0.5, 0.1), count=1))
    assert max(result.overall[f"joint.{joint}.position"] for joint in ("shoulder", "elbow")) < 0.003


@given(st.lists(st.floats(-3, 3), min_size=4, max_size=4))
def test_smoothing_is_exact_on_a_cubic_with_irregular_stamps(coefficients):
    time, curve = (
        np.cumsum(np.random.default_rng(1).uniform(0.005, 0.02, 80)),
        np.polynomial.Polynomial(coefficients),
    )
    at = np.linspace(time[0], time[-1], 7)
    found = smooth(Series(time, curve(time)), at)
    assert found.value == pytest.approx(curve(at), abs=1e-6)
    assert found.rate == pytest.approx(curve.deriv()(at), abs=1e-4)


def test_smoothing_states_the_errors_that_noise_gives_it():
    generator = np.random.default_rng(3)
    time = np.cumsum(generator.uniform(0.001, 0.003, 20_000))
    found = smooth(Series(time, np.sin(time) + generator.normal(0, 0.01, len(time))), time[::10])
    for missed, stated in (
        (found.value - np.sin(time[::10]), found.value_error),
        (found.rate - np.cos(time[::10]), found.rate_error),
    ):
        assert np.std(missed / stated) == pytest.approx(1, abs=0.12)


def test_noise_is_told_from_motion():
    generator = np.random.default_rng(2)
    time = np.cumsum(generator.uniform(0.002, 0.006, 3000))
    assert noise(
        Series(time, 5 * np.sin(8 * time) + generator.normal(0, 0.01, 3000))
    ) == pytest.approx(0.01, rel=0.06)


@pytest.mark.parametrize(
    "actuator",
    [
        '<general name="m" joint="hinge" dyntype="filterexact" dynprm="0.08"/>',
        '<intvelocity name="m" joint="hinge" kp="300" kv="3" actrange="-9 9"/>',
    ],
)
def test_an_actuators_own_state_is_started_from_the_log(pole, model_of, simulate, actuator):
    text = pole.model.xml.replace("</mujoco>", f"<actuator>{actuator}</actuator></mujoco>")
    robot = rg.Robot(model_of(text), ["actuator.m.ctrl"], pole.measurements)
    result = rg.compare(robot, simulate(robot, {}, count=1))
    assert result.gaps[3].gap < 0.1 * result.gaps[3].baseline


@pytest.mark.parametrize("stage", [rg.check, rg.compare, rg.fit])
@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda s: Series(s.time, np.where(s.time == s.time[7], np.nan, s.values)), "sample 7 is"),
        (lambda s: Series(s.time[::-1], s.values), "does not rise at sample 1"),
        (lambda s: Series(s.time[1:], s.values), "times, and"),
        (lambda s: Series(list(s.time), s.values), "flat array"),
        (lambda s: None, "joint.hinge.position"),
    ],
)
def test_a_faulty_log_that_a_program_built_is_refused(pole, model_of, simulate, stage, spoil, said):
    text = pole.model.xml.replace('name="hinge"', 'name="hinge" range="-9 9"')
    robot = rg.Robot(model_of(text), pole.commands, pole.measurements)
    (log,) = simulate(pole, {}, count=1, seconds=1)
    measured = dict(log.stretches[0].measurements)
    if series := spoil(measured.pop("joint.hinge.position")):
        measured["joint.hinge.position"] = series
    with pytest.raises(rg.InputError, match=said):
        stage(robot, log.edited(lambda stretch: replace(stretch, measurements=measured)))


def test_a_twin_and_a_comparison_print_in_a_few_lines(fitted_pole, simulate):
    logs = simulate(fitted_pole.robot, {}, count=1, seconds=1)
    assert "joint.hinge.inertia = " in str(fitted_pole) and len(str(fitted_pole)) < 1500
    assert str(rg.compare(fitted_pole, logs)).splitlines()[1].startswith("joint.hinge.position: ")
