import numpy as np
import pytest

import realgap as rg
from realgap.logs.log import samples

LIFT = """<mujoco><option timestep="0.005"/><worldbody><body name="c">
<joint name="z" type="slide" range="{}"/><geom size="0.1" mass="5"/></body></worldbody></mujoco>"""
PROJECT = """model = "lift.xml"
commands = {{ {} }}
measurements = {{ "joint.z.position" = "z" }}
stand_in = {{ "body.c.mass" = 6, "joint.z.damping" = 20, "actuator.z.delay" = 0.02 }}
record = {{ seconds = 3, rate = 100 }}
"""


@pytest.mark.parametrize(
    ("low", "high", "command"),
    [
        (0, 0.5, '"joint.z.force" = "f"'),
        (0.3, 0.9, '"joint.z.target" = { column = "f", kp = 2000, kd = 100 }'),
    ],
)
def test_a_stand_in_is_held_up_and_driven_between_its_stops(tmp_path, cli, low, high, command):
    (tmp_path / "lift.xml").write_text(LIFT.format(f"{low} {high}"))
    (tmp_path / "realgap.toml").write_text(PROJECT.format(command))
    assert cli("record", tmp_path)[0] == 0
    project = rg.load(tmp_path)
    heights = samples(project.logs.all, "joint.z.position")
    assert heights[0] == pytest.approx((low + high) / 2)
    assert heights.std() > 0.02
    assert project.robot.model.limits("z") == (low, high)


def test_a_file_of_commands_is_played_into_a_new_log(folder, cli):
    (folder / "push.csv").write_text("time,joint.hinge.torque\n0,0\n0.5,0.6\n1.5,0\n2,0\n")
    before = (folder / "logs/fit-1.csv").read_bytes()
    for number in (1, 2):
        status, out, _ = cli("record", folder, "--commands", folder / "push.csv", "--json")
        assert (status, out["logs"]) == (0, [str(folder / f"logs/fit-push-{number}.csv")])
    (log,) = (log for log in rg.load(folder).logs.fit if log.path.name == "fit-push-1.csv")
    (stretch,) = log.stretches
    assert log.simulated and log.seconds == pytest.approx(2)
    sent = stretch.commands["joint.hinge.torque"].held(np.array([0.49, 0.5, 1.5]))
    assert list(sent) == [0, 0.6, 0]
    still, pushed = stretch.measurements["joint.hinge.position"].at(np.array([0.45, 1.0]))
    assert abs(still) < 0.005 and pushed > 0.5
    assert (folder / "logs/fit-1.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,tau\n0,0\n1,0\n", "no column joint.hinge.torque"),
        ("time,joint.hinge.torque\n0,0\n1,nan\n2,0\n", "no number at 1 s"),
        ("time,joint.hinge.torque\n0,0\n2,1\n1,0\n", "must rise"),
    ],
)
def test_a_bad_file_of_commands_is_named(folder, cli, text, cause):
    (folder / "push.csv").write_text(text)
    status, _, err = cli("record", folder, "--commands", folder / "push.csv")
    assert status == 2 and "push.csv" in err and cause in err
