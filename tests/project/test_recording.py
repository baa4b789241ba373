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
