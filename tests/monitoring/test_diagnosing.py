"""Causes that are planted in a simulated stand-in."""

from dataclasses import replace

import numpy as np
import pytest

import realgap as rg
from realgap.evaluation import replay
from realgap.monitoring import attempts
from realgap.monitoring.deployed import check_deployed
from realgap.monitoring.wiring import swaps
from realgap.parameters import Randomness
from realgap.tasks import Balance
from realgap.tasks.cases import draw_cases
from realgap.tasks.sensing import observed

ANGLE, SPEED, TORQUE = "joint.hinge.position", "joint.hinge.velocity", "joint.hinge.torque"
KEYS = Randomness.seeded(0, 1)


@pytest.mark.parametrize(
    ("event", "kind", "name", "left"),
    [
        (
            rg.Event("change", "actuator.*.delay", size=0.12, time=0, how="set"),
            "delay",
            "actuator.hinge.delay",
            0,
        ),
        (rg.Event("wrong_command", size=-1, time=0), "sign", "hinge", 0),
        (rg.Event("push", "joint.hinge", size=3, time=0.6), "push", "joint.hinge", 0.6),
    ],
)
def test_the_cause_is_first_and_its_scenario_fails(
    fitted_pole, real_pole, upright, holder, event, kind, name, left
):
    ((log, success),) = attempts(holder, replace(upright, events=(event,)), real_pole, KEYS)
    found = rg.diagnose(fitted_pole, log, task=upright, policy=holder)
    assert not success
    assert (found.causes[0].kind, name in found.causes[0].name, found.conclusive) == (
        kind,
        True,
        True,
    )
    assert found.left_at == pytest.approx(left, abs=0.21)
    assert found.deployed.matches and found.reproduction.same_way
    assert not replay(holder, upright, fitted_pole, [found.reproduction.scenario])[0].success


def test_a_push_on_a_link_is_told_from_one_on_a_joint(arm, simulate):
    noise = {"sensor.*.position.noise": 1e-3, "sensor.*.velocity.noise": 0.01}
    real = rg.Twin.ideal(arm).randomized(noise)
    twin = rg.fit(arm, simulate(arm, real.spread.centre(), size=(1, 0.3), count=1, seconds=4))
    pose = {"joint.shoulder.position": 0.8, "joint.elbow.position": -0.6}

    def held(measured):
        return {
            name.replace("position", "torque"): gain
            * (angle - measured[name] - 0.1 * measured[name.replace("position", "velocity")])
            for (name, angle), gain in zip(pose.items(), (20, 4), strict=True)
        }

    for part, more in ("body.lower", {"size": 8, "direction": (1, 0, 0)}), ("joint.elbow", {}):
        push = rg.Event("push", part, **{"size": 0.8, "time": 0.7, **more})
        task = Balance(pose=pose, rate=250, seconds=1.5, limit=9, tolerance=1, events=(push,))
        ((log, _),) = attempts(held, task, real, KEYS)
        found = rg.diagnose(twin, log)
        assert (found.causes[0].kind, found.causes[0].name, found.conclusive) == (
            "push",
            part,
            True,
        )
        (event,) = found.causes[0].events
        assert event.time == pytest.approx(0.7, abs=0.05)
        assert event.size * event.lasts == pytest.approx(push.size * 0.1, rel=0.2)


def test_a_start_that_is_a_turn_off_is_not_the_policys_fault(fitted_pole, real_pole, upright):
    def raw(measured):
        return {TORQUE: 4 * (np.pi - measured[ANGLE]) - 0.5 * measured[SPEED]}

    cases = draw_cases(upright, real_pole, KEYS)
    wrapped = replace(cases, start={**cases.start, ANGLE: cases.start[ANGLE] - 2 * np.pi})
    ((log, success),) = attempts(raw, upright, real_pole, wrapped)
    first = rg.diagnose(fitted_pole, log, task=upright, policy=raw).causes[0]
    assert (success, first.where, first.kind, first.name) == (False, "convention", "offset", ANGLE)
    assert "-6.28" in first.message

    def toppler(measured):
        return {TORQUE: 2 + 0 * measured[ANGLE]}

    ((log, _),) = attempts(toppler, upright, real_pole, wrapped)
    assert rg.diagnose(fitted_pole, log, task=upright, policy=toppler).causes[0].kind == "policy"


def test_a_failure_is_reproduced_in_a_task_with_goals(fitted_pole, real_pole, upright, holder):
    class Aimed(type(upright)):
        def start(self, randomness):
            return {**super().start(randomness), "goal.pay": randomness.uniform("pay", 1, 2)}

        def reward(self, state, commands):
            return state["goal.pay"]

    task = Aimed(**vars(upright))
    pushed = replace(task, events=(rg.Event("push", "joint.hinge", size=3, time=0.3),))
    ((log, _),) = attempts(holder, pushed, real_pole, KEYS)
    again = rg.diagnose(fitted_pole, log, task=task, policy=holder).reproduction
    assert again.fails and 1 <= again.scenario.start["goal.pay"] <= 2


def test_a_hard_start_is_the_policys_own_failure(fitted_pole, real_pole, upright, holder):
    cases = draw_cases(upright, real_pole, KEYS)
    hard = replace(cases, start={**cases.start, SPEED: 2 * cases.start[ANGLE]})
    ((log, _),) = attempts(holder, upright, real_pole, hard)
    found, blind = (
        rg.diagnose(fitted_pole, log, task=upright, policy=holder),
        rg.diagnose(fitted_pole, log),
    )
    assert (found.causes[0].kind, found.conclusive, found.left_at) == ("policy", True, None)
    assert (blind.causes[0].kind, blind.conclusive, blind.reproduction) == ("policy", False, None)
    assert (found.causes[1].where, found.causes[1].name) == ("training", SPEED)
    assert "cannot tell" in blind.summary


@pytest.mark.parametrize("kind", ["stale", "scale", "offset", "order", "rate"])
def test_a_slip_in_the_deployment_is_named(fitted_pole, real_pole, upright, holder, kind):
    task = replace(upright, seconds=0.5).prepare(fitted_pole)

    def deployed(measured, state):
        seen, last = state or ([], None)
        seen = [*seen, measured]
        now = {
            "stale": seen[max(len(seen) - 5, 0)],
            "order": {ANGLE: measured[SPEED], SPEED: measured[ANGLE]},
        }.get(kind, measured)
        sent = holder(observed(task, now, now, 1))[0][TORQUE]
        slow = last if (len(seen) - 1) % 3 else sent
        sent = {"scale": 0.4 * sent, "offset": sent + 0.3, "rate": slow}.get(kind, sent)
        return {TORQUE: sent}, (seen, sent)

    ((log, _),) = attempts(deployed, task, real_pole, KEYS)
    found = check_deployed(holder, task, fitted_pole, log.stretches[0])
    assert found.causes[0].kind == kind


def test_only_signals_of_one_kind_are_tried_for_a_swap():
    signals = ["joint.a.force", "joint.a.position", "joint.b.position", "joint.b.velocity"]
    signals += ["joint.c.position", "joint.c.torque", "battery.main.voltage", "actuator.d.ctrl"]
    (swap,) = swaps(signals)
    assert (swap.reads["joint.a.force"], swap.reads["joint.a.position"]) == (
        "joint.c.torque",
        "joint.c.position",
    )


def test_a_reaction_wheels_weak_motor_is_named(wheel, simulate):
    real = {"sensor.pivot.position.noise": 1e-3, "sensor.wheel.velocity.noise": 0.1}
    twin = rg.fit(wheel, simulate(wheel, real, size=0.1, count=1, seconds=4))
    (log,) = simulate(wheel, {**real, "actuator.wheel.gain": 0.25}, 0.1, 1, 2, seed=1)
    assert rg.diagnose(twin, log).causes[0].name == "actuator.wheel.gain"
    assert rg.watch(twin, log).changed == ("actuator.wheel.gain",)
