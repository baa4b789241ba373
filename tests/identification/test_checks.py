import itertools

import numpy as np
import pytest

import realgap as rg
from realgap.logs.log import samples
from realgap.robot import Command

VALUES = {
    "joint.shoulder.damping": 0.06,
    "joint.elbow.friction": 0.02,
    "sensor.elbow.position.noise": 1e-3,
}


@pytest.fixture(scope="module")
def planting(benchmark_module):
    return benchmark_module("planted_mistakes")


def raised(findings):
    return [finding for finding in findings if finding.severity != "note"]


def summary(findings):
    return {(f.severity, f.kind, f.name) for f in findings}


def test_sound_logs_raise_nothing(arm, simulate):
    assert raised(rg.check(arm, simulate(arm, VALUES, size=(1, 0.3)))) == []


def test_what_the_logs_cannot_show_is_noted(pole, simulate):
    assert summary(rg.check(pole, simulate(pole, {}))) == {
        ("note", kind, "joint.hinge") for kind in ("sign", "gain")
    }


def test_a_stop_that_the_robot_hits_is_neither_lifted_nor_a_mistake(pole, model_of, simulate):
    text = pole.model.xml.replace('name="hinge"', 'name="hinge" range="-0.4 0.4"')
    robot = rg.Robot(model_of(text), pole.commands, pole.measurements)
    logs = simulate(robot, {"joint.hinge.damping": 0.02}, size=0.6)
    assert samples(logs, "joint.hinge.position").max() > 0.41
    assert raised(rg.check(robot, logs)) == []


def test_a_weak_loop_that_falls_short_is_no_error(pole, simulate):
    robot = rg.Robot(pole.model, [Command("joint.hinge.target", kp=0.6, kd=0.5)], pole.measurements)
    findings = rg.check(robot, simulate(robot, {}, level=1.0))
    assert not [finding for finding in findings if finding.severity == "error"]


def test_a_mirrored_joint_and_its_neighbour_are_both_named(arm, simulate, planting):
    names = [f"joint.elbow.{role}" for role in ("position", "velocity", "torque")]
    logs = planting.mapped(simulate(arm, VALUES, size=(1, 0.3)), names, lambda x, t: -x)
    findings = rg.check(arm, logs)
    assert summary(findings) == {
        ("error", "sign", "joint.shoulder"),
        ("error", "sign", "joint.elbow"),
    }
    assert all("cannot tell" in finding.message for finding in findings)


@pytest.mark.parametrize(
    ("kind", "names", "change"),
    [
        ("sign", ["joint.elbow.target"], lambda x, t: -x),
        ("unit", ["joint.elbow.position"], lambda x, t: 57.3 * x),
        ("offset", ["joint.elbow.position"], lambda x, t: x + 0.8),
    ],
)
def test_a_position_loop_is_checked_against_its_target(
    arm, simulate, planting, kind, names, change
):
    loops = [
        Command(f"joint.{joint}.target", kp=kp, kd=kp / 15)
        for joint, kp in (("shoulder", 60), ("elbow", 10))
    ]
    robot = rg.Robot(arm.model, loops, ["joint.shoulder.position", "joint.elbow.position"])
    logs = simulate(robot, VALUES, size=0.3)
    assert rg.check(robot, logs) == []
    errors = [
        f for f in rg.check(robot, planting.mapped(logs, names, change)) if f.severity == "error"
    ]
    assert (kind, names[0]) in {(f.kind, f.name) for f in errors}


@pytest.mark.parametrize("machine", ["pendulum", "arm", "quadcopter"])
def test_real_logs_are_clean_and_planted_mistakes_are_found(data, planting, machine):
    robot, logs, cases = planting.machine(machine)
    clean = rg.check(robot, logs)
    assert not [f for f in clean if f.severity == "error"]
    assert len(raised(clean)) <= 1
    second = {"pendulum": "2", "arm": "2", "quadcopter": ""}[machine]
    cases = sorted(
        (c for c in cases if second in c.names[-1] or c.kind == "clock"), key=lambda c: c.kind
    )
    if machine == "arm":  # six joints are slow to check; the benchmark plants every kind
        cases = [case for case in cases if case.kind in ("offset", "delay")]
    for _, same in itertools.groupby(cases, lambda case: case.kind):
        case = next(same)
        findings = rg.check(case.robot, case.logs)
        assert planting.is_found(case, findings), (case.kind, case.what)
        # On a last link, a small offset is also a centre of mass off its line, so only a doubt.
        if case.kind in ("order", "sign", "unit", "frame") or (case.kind, machine) == (
            "offset",
            "arm",
        ):
            assert any(f.severity == "error" and f.kind == case.kind for f in findings), case.what


def test_placeholder_masses_are_doubted(data):
    findings = rg.check(rg.Robot(rg.read_model(data / "robots/excavator/zx200.urdf")))
    assert any(
        f.kind == "inertia" and "boom" in f.name and "placeholder" in f.message for f in findings
    )


def test_no_single_real_log_of_the_pendulum_gives_an_error(studies, data):
    project = rg.load(studies / "pendulum")
    paths = sorted(data.glob("robots/double-pendulum/*/*.csv"))
    assert len(paths) == 11
    for path in paths[3:]:  # the first three are the project's own, which are checked above
        findings = rg.check(project.robot, project._files.read_one((path,), project._signals))
        assert not [finding for finding in findings if finding.severity == "error"], path
        assert len(raised(findings)) <= 3, path


@pytest.mark.parametrize("quantity", ["position", "velocity"])
def test_a_reading_that_is_stuck_throughout_is_found(arm, simulate, planting, quantity):
    name, values = f"joint.elbow.{quantity}", {**VALUES, "sensor.elbow.velocity.noise": 0.3}
    logs = planting.mapped(simulate(arm, values, size=(1, 0.3)), [name], lambda x, t: 0 * x + 0.1)
    assert ("warning", "excitation", name) in summary(rg.check(arm, logs))


def test_a_wheels_speed_is_enough_to_judge_its_reaction(wheel, simulate, planting):
    logs = simulate(wheel, {}, size=0.1)
    assert raised(rg.check(wheel, logs)) == []
    in_rpm = planting.mapped(logs, ["joint.wheel.velocity"], lambda x, t: 9.549 * x)
    assert ("unit", "joint.wheel.velocity") in {(f.kind, f.name) for f in rg.check(wheel, in_rpm)}


@pytest.mark.parametrize("left_out", ["joint.wheel.velocity", "joint.shoulder", "joint.elbow"])
def test_torques_are_not_judged_beside_a_joint_that_no_log_places(wheel, arm, simulate, left_out):
    whole, size = (wheel, 0.1) if "wheel" in left_out else (arm, (1, 0.3))
    seen = [n for n in whole.measurements if n not in (left_out, f"{left_out}.position")]
    robot = rg.Robot(whole.model, whole.commands, seen)
    found = raised(rg.check(robot, simulate(robot, {}, size=size)))
    assert summary(found) == {("warning", "state", left_out.removesuffix(".velocity"))}


def test_a_robot_with_motors_and_no_commands_is_doubted(wheel, simulate):
    robot = rg.Robot(wheel.model, (), wheel.measurements)
    logs = simulate(robot, {}, start={"joint.pivot.position": 1.0})
    assert ("warning", "excitation", "commands") in summary(rg.check(robot, logs))


def test_a_free_body_with_only_an_imu_and_a_robot_with_no_sensor_are_doubted(model_of, simulate):
    body = '<body name="b"><freejoint/><geom size=".1"/></body>'
    text = f"<mujoco><worldbody>{body}</worldbody></mujoco>"
    robot = rg.Robot(model_of(text), (), ["body.b.gyro"])
    logs = simulate(robot, {}, count=1, seconds=1)
    assert ("warning", "state", "body.b") in summary(rg.check(robot, logs))
    assert ("error", "state", "measurements") in summary(rg.check(rg.Robot(robot.model), logs))


def test_degrees_that_slightly_pass_a_limit_are_not_taken_for_milliradians(
    pole, model_of, simulate, planting
):
    names = ["joint.hinge.target", "joint.hinge.position"]
    loop = [Command(names[0], kp=60, kd=3)]
    logs = simulate(rg.Robot(pole.model, loop, names[1:]), {}, size=1.6)
    reach = 0.9 * np.abs(samples(logs, names[1])).max()
    text = pole.model.xml.replace('name="hinge"', f'name="hinge" range="{-reach} {reach}"')
    in_degrees = planting.mapped(logs, names, lambda x, t: 57.3 * x)
    findings = rg.check(rg.Robot(model_of(text), loop, names[1:]), in_degrees)
    assert "degrees" in next(f for f in findings if f.kind == "unit").message.partition(". ")[0]
