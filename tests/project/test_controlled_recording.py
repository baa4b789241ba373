import numpy as np
import pytest

import realgap as rg
from realgap.project.recording import record

HOLD = """
def hold(measured):
    lean = measured["joint.hinge.position"] - 3.1416
    return {"joint.hinge.torque": -4 * lean - 0.3 * measured["joint.hinge.velocity"]}
"""


@pytest.fixture
def controlled(folder, edit):
    (folder / "own.py").write_text(HOLD)
    edit("[record]", '[record]\ncontroller = "own:hold"')
    return folder


def test_a_controller_makes_logs_whose_commands_follow_from_their_measurements(controlled):
    project = rg.load(controlled)
    record(project, seed=3)
    (stretch,) = project.logs.fit[0].stretches
    angle, speed = (s.values for s in stretch.measurements.values())
    (torque,) = stretch.commands.values()
    assert np.diff(torque.time) == pytest.approx(0.005)
    assert stretch.end == pytest.approx(4)
    wanted = (-4 * (angle - 3.1416) - 0.3 * speed).clip(-2, 2)
    assert torque.values[::2] == pytest.approx(wanted[::2], abs=1e-4)
    assert np.array_equal(torque.values[:-1:2], torque.values[1::2])
    assert (angle[:-1:2] != angle[1::2]).all()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("rate = 200", "rate = 150", "whole multiple of the task's, 100 Hz"),
        ('controller = "own:hold"', 'task = { name = "balance" }', "needs controller"),
        ("[train]", '[train]\nimitate = "own:hold"', 'needs method = "ppo"'),
        ("[train]", '[train]\nimitate = "hold"', "module:object"),
        ("[task]", '[stand_in.each]\n"joint.knee.damping" = 1\n[task]', r"stand_in\.each.*knee"),
    ],
)
def test_a_wrong_setting_is_named(controlled, edit, old, new, said):
    edit(old, new)
    with pytest.raises(rg.InputError, match=said):
        rg.load(controlled)


def test_each_trial_of_the_stand_in_can_differ_while_its_logs_do_not(folder, edit):
    edit(
        "[task]",
        '[stand_in.each]\n"joint.hinge.damping" = { scale = { uniform = [2, 3] } }\n[task]',
    )
    stand_in = rg.load(folder)._stand_in
    assert np.ptp(stand_in.hidden(0).spread.draw(50)["joint.hinge.damping"]) == 0
    drawn = stand_in.placed(0).spread.draw(50)["joint.hinge.damping"]
    assert 0.06 <= drawn.min() < 0.07 < 0.08 < drawn.max() <= 0.09


def test_margins_can_be_limited_to_some_parameters(controlled):
    project = rg.load(controlled)
    hold = rg.plugins.find("own:hold", controlled)
    found = rg.stress(hold, project.task, project.robot, trials=4, rarest=1, margins=["*.damping"])
    assert [margin.name for margin in found.margins] == ["joint.hinge.damping"]
