from dataclasses import replace

import numpy as np
import pytest

import realgap as rg
from realgap.identification.replay import Replay
from realgap.identification.windows import cut_windows
from realgap.logs import Logs, Series
from realgap.report.verdicts import twin_verdict
from realgap.robot import Command

NOISE = {
    f"sensor.{j}.{q}.noise": size
    for j in ("shoulder", "elbow")
    for q, size in (("position", 0.001), ("velocity", 0.03))
}
PLANTED = {
    "joint.shoulder.damping": 0.06,
    "joint.shoulder.friction": 0.08,
    "joint.elbow.damping": 0.015,
    "joint.elbow.friction": 0.02,
    "joint.elbow.armature": 0.004,
    "actuator.elbow.gain": 0.85,
    "actuator.shoulder.delay": 0.012,
    "actuator.elbow.delay": 0.03,
    "sensor.elbow.velocity.delay": 0.01,
}
HINGE = {
    "joint.hinge.damping": 0.03,
    "joint.hinge.friction": 0.05,
    "sensor.hinge.position.noise": 5e-4,
}


@pytest.fixture(scope="module")
def logs(arm, simulate):
    found = simulate(arm, {**PLANTED, **NOISE, "body.lower.mass": 0.55}, size=(1.0, 0.3), count=3)
    return Logs(tuple(found[:2]), tuple(found[2:]))


@pytest.fixture(scope="module")
def twin(arm, logs):
    return rg.fit(arm, logs)


def test_planted_values_are_recovered(twin):
    for name, truth in {**PLANTED, **NOISE}.items():
        found = twin.parameters[name]
        assert found.identified, name
        assert found.value == pytest.approx(truth, rel=0.1), name
        assert abs(found.value - truth) < 1.5 * (found.high - found.low), name
    assert twin.validation.better
    assert twin.validation.ratio < 0.2
    assert "held-out log of a simulated stand-in" in twin.validation.verdict


def test_what_the_motion_cannot_show_is_said_so_and_keeps_its_prior(twin):
    for name in (
        "body.upper.mass",
        "body.upper.inertia[xx]",
        "body.lower.com[y]",
        "joint.shoulder.armature",
    ):
        assert not twin.parameters[name].identified, name
    sideways = twin.parameters["body.lower.com[y]"]
    assert (sideways.low, sideways.high) == pytest.approx(
        (sideways.prior_low, sideways.prior_high), rel=0.2
    )


def test_the_first_gain_is_held_and_the_twin_says_so(twin):
    gain = twin.parameters["actuator.shoulder.gain"]
    assert (gain.value, gain.held, gain.identified) == (1, True, False)
    assert any("actuator.shoulder.gain is held at 1" in note for note in twin.notes)


def test_joint_draws_agree_with_the_logs_and_shuffled_ones_do_not(arm, twin, logs):
    windows, drawn = cut_windows(arm, logs.holdout), twin.spread.draw(40)
    shuffled = {
        name: np.random.default_rng(i).permutation(v) for i, (name, v) in enumerate(drawn.items())
    }
    gaps = [
        np.sqrt(
            ((Replay(arm, windows).predict(values) - windows.measured)[:, :, :2] ** 2).mean(
                axis=(1, 2, 3)
            )
        )
        for values in (drawn, shuffled)
    ]
    assert np.percentile(gaps[0], 95) < np.median(gaps[1]) / 3


def test_every_sample_is_a_possible_robot(twin):
    rows = twin.spread.samples
    parts = [["xx", "xy", "xz"], ["xy", "yy", "yz"], ["xz", "yz", "zz"]]
    inertia = np.array([[rows[f"body.lower.inertia[{p}]"] for p in row] for row in parts])
    small, middle, large = np.linalg.eigvalsh(inertia.transpose(2, 0, 1)).T
    assert (small > 0).all() and (small + middle >= large).all()
    assert all(
        (values > 0).all() for name, values in rows.items() if name.endswith(("mass", "friction"))
    )


def test_held_out_logs_do_not_touch_the_fit_and_threads_do_not_either(pole, simulate, monkeypatch):
    fitted, twins = tuple(simulate(pole, HINGE, count=1)), []
    for threads, values in (("1", HINGE), ("2", {})):
        monkeypatch.setenv("REALGAP_THREADS", threads)
        twins.append(rg.fit(pole, Logs(fitted, tuple(simulate(pole, values, count=1, seed=5)))))
    assert twins[0].parameters == twins[1].parameters
    assert twins[0].validation.better
    assert "worse than the model" in twins[1].validation.verdict


def test_a_twin_that_gains_nothing_says_so(pole, simulate):
    twin = rg.fit(
        pole,
        simulate(pole, {"sensor.hinge.position.noise": 0.002, "sensor.hinge.velocity.noise": 0.05}),
    )
    assert not twin.validation.better
    assert "no better than the model on the last quarter" in twin.validation.verdict


def test_known_masses_free_the_gain(pole, simulate):
    known = {
        "body.pole.mass": 0.5,
        "body.pole.com": {"scale": 1},
        "joint.hinge.damping": {"uniform": [0, 0.1]},
    }
    twin = rg.fit(pole, simulate(pole, {**HINGE, "actuator.hinge.gain": 0.7}), priors=known)
    assert twin.parameters["actuator.hinge.gain"].value == pytest.approx(0.7, rel=0.02)
    assert twin.parameters["body.pole.mass"].held
    damping = twin.parameters["joint.hinge.damping"]
    assert (damping.prior_low, damping.prior_high) == pytest.approx((0.005, 0.095), abs=0.002)


def test_of_two_delays_only_the_sum_is_known(pole, simulate):
    robot = rg.Robot(pole.model, pole.commands, ["joint.hinge.position"])
    names = ("actuator.hinge.delay", "sensor.hinge.position.delay")
    logs = simulate(robot, {**HINGE, names[0]: 0.01, names[1]: 0.03}, count=1)
    twin = rg.fit(robot, logs, priors={name: {"uniform": [0, 0.04]} for name in names})
    assert not any(twin.parameters[name].identified for name in names)
    assert sum(twin.spread.samples[name] for name in names) == pytest.approx(0.04, abs=0.003)


def test_outliers_and_a_bad_stretch_do_not_move_the_fit(pole, simulate):
    def spoil(stretch):
        series = stretch.measurements["joint.hinge.position"]
        values = series.values + 0.4 * np.sin(9 * series.time) * (abs(series.time - 2) < 0.4)
        values[::97] += 1.5
        return replace(
            stretch,
            measurements={
                **stretch.measurements,
                "joint.hinge.position": Series(series.time, values),
            },
        )

    twin = rg.fit(pole, [log.edited(spoil) for log in simulate(pole, HINGE)])
    for name in ("joint.hinge.damping", "joint.hinge.friction"):
        assert twin.parameters[name].value == pytest.approx(HINGE[name], rel=0.05)


def test_a_position_loop_is_fitted_with_no_velocity_logged(pole, simulate):
    robot = rg.Robot(
        pole.model, [Command("joint.hinge.target", kp=4, kd=0.1)], ["joint.hinge.position"]
    )
    twin = rg.fit(robot, simulate(robot, {**HINGE, "actuator.hinge.delay": 0.04}, size=0.5))
    assert twin.parameters["actuator.hinge.delay"].value == pytest.approx(0.04, abs=0.001)
    assert twin.parameters["joint.hinge.friction"].value == pytest.approx(0.05, rel=0.1)


def test_a_free_body_is_fitted_from_its_pose_and_imu(model_of, simulate):
    text = """<mujoco><option timestep="0.005"/><worldbody><body name="b"><freejoint/>
    <site name="a" pos="0.02 0 0"/>
    <site name="c" pos="-0.01 0.02 0"/>
    <inertial pos="0 0 0" mass="1" diaginertia="0.05 0.06 0.1"/></body></worldbody>
    <actuator><motor name="a" site="a" gear="0 0 1 0 0 0"/>
    <motor name="c" site="c" gear="0 0 1 0 0 0"/></actuator></mujoco>"""
    signals = [f"body.b.{q}" for q in ("position", "orientation", "gyro", "accelerometer")]
    robot = rg.Robot(model_of(text), ["actuator.a.ctrl", "actuator.c.ctrl"], signals)
    noise = {
        "sensor.b.position.noise": 1e-3,
        "sensor.b.gyro.noise": 0.01,
        "sensor.b.accelerometer.noise": 0.1,
    }
    logs = simulate(
        robot, {"body.b.mass": 1.3, "actuator.a.delay": 0.02, **noise}, size=4, seconds=3
    )
    twin = rg.fit(robot, logs)
    assert twin.parameters["body.b.mass"].value == pytest.approx(1.3, rel=0.02)
    assert twin.parameters["actuator.a.delay"].value == pytest.approx(0.02, abs=0.002)
    assert twin.validation.units["body.b.orientation"] == "rad"
    assert (
        twin.validation.twin["body.b.orientation"]
        < 0.2 * twin.validation.model["body.b.orientation"]
    )


def test_a_limit_that_a_log_passes_is_lifted_aloud(pole, model_of, simulate):
    limited = model_of(pole.model.xml.replace('name="hinge"', 'name="hinge" range="-0.05 0.05"'))
    logs = simulate(pole, HINGE, count=1, seconds=2)
    twin = rg.fit(rg.Robot(limited, pole.commands, pole.measurements), logs)
    assert twin.robot.model.limits("hinge") is None
    assert any("false limit" in note and "hinge" in note for note in twin.notes)


def test_a_log_cannot_be_both_fitted_and_held_out(pole, simulate):
    logs = tuple(simulate(pole, {}, count=1, seconds=1))
    with pytest.raises(rg.InputError, match="held-out log must not"):
        rg.fit(pole, Logs(logs, logs))


def test_combinations_are_known_though_their_parts_are_not(arm, twin):
    model = rg.Worlds(arm, {**PLANTED, "body.lower.mass": 0.55}).model_of(0)
    truths = {
        "joint.shoulder.inertia": model.dof_M0[0],
        "joint.elbow.inertia": model.dof_M0[1],
        "joint.shoulder.moment": 0.8 * 0.15 + 0.55 * 0.42,
        "joint.elbow.moment": 0.55 * 0.12,
    }
    assert {n: e.value for n, e in twin.combinations.items()} == pytest.approx(truths, rel=0.01)
    assert not twin.parameters["body.lower.mass"].identified


def test_a_spring_that_the_model_has_is_fitted(pole, model_of, simulate):
    text = pole.model.xml.replace('name="hinge"', 'name="hinge" stiffness="2"')
    robot = rg.Robot(model_of(text), pole.commands, pole.measurements)
    real = {"joint.hinge.stiffness": 3.0, "sensor.hinge.position.noise": 1e-3}
    twin = rg.fit(robot, simulate(robot, real, size=2, count=1))
    assert twin.parameters["joint.hinge.stiffness"].value == pytest.approx(3, rel=0.05)
    assert "joint.hinge.stiffness" not in rg.Twin.ideal(pole).spread.parameters


def test_a_value_far_outside_its_prior_is_named_in_the_verdict(pole, simulate, fitted_pole):
    logs = simulate(pole, {"body.pole.mass": 20, "sensor.hinge.position.noise": 1e-4}, 20, 1)
    twin = rg.fit(pole, logs)
    assert any("priors: body.pole.mass (0.5 → " in note for note in twin.notes)
    astray = replace(fitted_pole, parameters=twin.parameters)
    assert (twin_verdict(astray).tone, twin_verdict(fitted_pole).tone) == ("doubt", "good")
