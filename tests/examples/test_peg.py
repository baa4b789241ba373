from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import realgap as rg
from realgap.examples.peg import ageing, insertion, scripted
from realgap.examples.peg.insertion import FORCE, MM, TIP
from realgap.parameters import Randomness
from realgap.project import record
from realgap.tasks import run_episodes

X, Y, Z = (f"joint.{axis}.target_velocity" for axis in "xyz")
SOFT = {f"joint.{axis}.compliance": 3e-5 for axis in "xyz"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return rg.load(Path(insertion.__file__).parent, out=tmp_path_factory.mktemp("peg"))


@pytest.fixture(scope="module")
def robot(project):
    return project._declared


@pytest.fixture(scope="module")
def cell(project, robot):
    """The twin that a perfect fit would give."""
    ideal, hidden = rg.Twin.ideal(robot), project._stand_in.hidden(0).spread.best
    best = {name: value for name, value in hidden.items() if name in ideal.spread.parameters}
    return replace(ideal, spread=replace(ideal.spread, best=best))


def pushed(robot, start, commands, seconds, values=SOFT):
    """The true signals, (world, tick), from a start in mm, under steady commands in mm/s."""
    start, commands = np.array(start, float) * MM, np.array(commands, float) * MM
    worlds = rg.Worlds(robot, values, count=len(start), reads=[TIP])
    worlds.reset({f"joint.{a}.position": v for a, v in zip("xyz", start.T, strict=True)})
    sent = dict(zip((X, Y, Z), commands.T, strict=True))
    return worlds.advance(sent, round(seconds / worlds.timestep)).true


def test_the_hole_leaves_half_a_millimetre_and_its_wall_holds_at_the_force_limit(robot):
    sides = np.radians([0, 90, 180, 270])
    push = 18 * np.stack([np.cos(sides), np.sin(sides), 0 * sides], 1)  # 45 N, less 5 of friction
    true = pushed(robot, [[0, 0, -10]] * 4, push, 0.8)
    assert np.hypot(true[f"{FORCE}[x]"], true[f"{FORCE}[y]"])[:, -1] == pytest.approx(40, abs=0.5)
    reach = np.hypot(true[f"{TIP}[x]"], true[f"{TIP}[y]"]) / MM
    assert reach[:, -1] - 0.25 == pytest.approx(0.03, abs=0.025)
    assert reach.max() - 0.25 < 0.08  # as it strikes the wall


@pytest.mark.parametrize("values", [{}, SOFT])
def test_the_peg_does_not_pass_through_the_socket_at_full_speed(robot, values):
    true = pushed(robot, [[5, 0, 1], [0, 0, -21]], [[0, 0, -40]] * 2, 0.3, values)
    assert true[f"{TIP}[z]"].min(axis=1) / MM == pytest.approx([0, -22], abs=0.15)


def test_a_sliding_peg_feels_a_steady_coulomb_friction(robot):
    values = SOFT | {"body.peg.contact_friction": np.array([0.15, 0.6])}
    true = pushed(robot, [[5, -4, 0]] * 2, [[0, 14, -7]] * 2, 0.7, values)
    along, down = true[f"{FORCE}[y]"][:, -100:], -true[f"{FORCE}[z]"][:, -100:]
    assert along / down == pytest.approx(np.tile([[0.15], [0.6]], 100), rel=0.08)
    assert down == pytest.approx(12.5, abs=2)


def test_a_blind_push_finds_the_hole_only_from_close_by(robot):
    true = pushed(robot, [[apart, 0, 0] for apart in (0.2, 2, 3)], [[0, 0, -12]] * 3, 2.5)
    assert (true[f"{TIP}[z]"][:, -1] < -2 * MM).tolist() == [True, False, False]


def test_success_takes_the_whole_depth_inside_the_hole_and_no_blow(project):
    task = project.task
    tips = np.array([[0, 0, -20.1], [0, 0, -19.9], [15, 0, -21]]) * MM
    state = {f"{TIP}[{axis}]": values for axis, values in zip("xyz", tips.T, strict=True)}
    assert task.achieved(state).tolist() == [True, False, False]
    peaks = {f"{name}.peak": np.array([23.0, 24.0]) for name in task.peaks}
    assert task.failed(peaks).tolist() == [False, True]
    start = task.start(Randomness.seeded(0, 500))
    assert (
        2.95 * MM < np.hypot(start["joint.x.position"], start["joint.y.position"]).max() <= 3 * MM
    )
    with pytest.raises(rg.InputError, match="most_force"):
        replace(task, most_force=0)


def test_the_policy_cannot_tell_where_the_socket_stands(project, robot):
    here = dict.fromkeys((*robot.measurements, *project.task.given), 0.001)
    there = here | {"joint.x.position": 0.003, "goal.hole[x]": 0.003}
    assert project.task.observe(here, here) == project.task.observe(there, there)


def test_a_fixed_search_stalls_on_the_old_cell_where_one_that_knows_its_age_does_not(project, cell):
    old, keys = ageing.aged(cell, 1.0), Randomness.seeded(0, 4)
    new, stalled, adapted = (
        run_episodes(controller, project.task, own, keys, timestep=0.005).success.sum()
        for controller, own in (
            (scripted.search, cell),
            (scripted.search, old),
            (scripted.Teacher, old),
        )
    )
    assert stalled == 0 and min(new, adapted) >= 3


def test_a_short_demo_replays_its_logs_and_learns(project, cell):
    short = replace(
        project,
        task=replace(project.task, seconds=2.0),
        training=replace(project.training, lessons=2000, steps=2000, batch=2000),
        _stand_in=replace(project._stand_in, seconds=1.5),
    )
    record(short)
    wrong, right = (rg.compare(own, short.logs).overall[FORCE] for own in (short.robot, cell))
    assert right < wrong / 3
    policy, keys = short.train(cell), Randomness.seeded(1, 16)
    idle, learned = (
        run_episodes(own, short.task, cell, keys, timestep=0.005).reward.mean()
        for own in (lambda _: {}, policy)
    )
    assert learned > idle + 0.05
