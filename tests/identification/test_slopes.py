"""What makes a fit quick must not change what it finds."""

import numpy as np
import pytest

import realgap as rg
from realgap.identification import replay, slopes
from realgap.identification.replay import Replay
from realgap.identification.scales import scales_of
from realgap.identification.slopes import Slopes
from realgap.identification.solving import begin
from realgap.identification.unknowns import choose_unknowns
from realgap.identification.windows import cut_windows
from realgap.worlds.assembly import assemble

SERVO = """<mujoco><option timestep="0.002" integrator="implicitfast"/><worldbody><body>
<joint name="hinge" axis="0 1 0" damping="0.1" armature="0.005"/>
<inertial pos="0 0 -0.1" mass="0.3" diaginertia="0.001 0.001 0.0001"/></body></worldbody>
<actuator><position joint="hinge" kp="{}" forcerange="-3 3"/></actuator></mujoco>"""


def begun(robot, logs):
    unknowns = choose_unknowns(assemble(robot), scales_of(assemble(robot), logs), {})
    return begin(Replay(robot, cut_windows(robot, logs)), unknowns, np.zeros(len(unknowns.names)))


@pytest.fixture(scope="module")
def start(pole, simulate):
    return begun(pole, simulate(pole, {"joint.hinge.damping": 0.03}, count=1, seconds=3))


def test_slopes_give_the_gradient_of_the_loss(start):
    objective, point = start
    objective.rough = objective.replay
    gradient = 2 * Slopes(objective, point).products(point).sum(axis=0)[-1]
    moves = 1e-5 * np.eye(len(point.scores))
    moved = objective.points(point.scores + moves, point.nudges[None].repeat(len(moves), 0))
    rises = [objective.costs(other).sum() - objective.costs(point).sum() for other in moved]
    assert gradient[: len(moves)] == pytest.approx(np.array(rises) / 1e-5, rel=0.01, abs=0.1)


def test_neither_keeping_them_nor_parts_nor_threads_change_them(start, monkeypatch):
    whole = Slopes(*start).products(start[1])
    monkeypatch.setattr(slopes, "_MOST_KEPT", 0)
    monkeypatch.setattr(replay, "_USUAL_WORK", 500)
    monkeypatch.setenv("REALGAP_THREADS", "3")
    assert np.array_equal(Slopes(*start).products(start[1]), whole)


@pytest.mark.parametrize(("kp", "factor"), [(17, 5), (3000, 1)])
def test_a_loop_that_chatters_at_a_longer_step_keeps_its_own(model_of, simulate, kp, factor):
    real, robot = (
        rg.Robot(model_of(SERVO.format(k)), ["joint.hinge.target"], ["joint.hinge.position"])
        for k in (17, kp)
    )
    objective, _ = begun(robot, simulate(real, {}, size=0.4, count=1, seconds=3))
    assert objective.rough.timestep == factor * objective.replay.timestep
