import pytest

import realgap as rg
from realgap.robot import Command
from realgap.worlds.assembly import assemble

# Actuators in another order than their joints, with gears.
SLIDES = """<mujoco><option gravity="0 0 0"/><worldbody>
<body name="a"><joint name="a" type="slide"/><inertial pos="0 0 0" mass="2" diaginertia="1 1 1"/>
</body>
<body name="b"><joint name="b" type="slide"/><inertial pos="0 0 0" mass="4" diaginertia="1 1 1"/>
</body>
</worldbody><actuator><position name="servo" joint="b" kp="100" kv="20" gear="2"/>
<motor name="drive" joint="a" gear="-50" ctrlrange="-1 0.5"/></actuator></mujoco>"""


def settled(robot, commands, seconds=1.0):
    trace = rg.Worlds(robot).advance(commands, round(seconds / 0.002))
    return {name: values[0, -1] for name, values in trace.true.items()}


def test_a_force_is_in_newtons_whatever_the_gear(model_of):
    robot = rg.Robot(model_of(SLIDES), ["joint.b.force", "joint.a.force"])
    state = settled(robot, {"joint.a.force": 6.0, "joint.b.force": 4.0})
    assert (state["joint.a.velocity"], state["joint.b.velocity"]) == pytest.approx((3, 1))
    assert assemble(robot).command_limits("joint.a.force") == (-25, 50)
    assert 'Removed the actuator "servo"' in " ".join(assemble(robot).notes)


def test_ctrl_is_the_models_own(model_of):
    state = settled(
        rg.Robot(model_of(SLIDES), ["actuator.drive.ctrl"]), {"actuator.drive.ctrl": 0.1}
    )
    assert state["joint.a.velocity"] == pytest.approx(-2.5)


def test_a_target_takes_over_the_models_loop_unchanged(model_of):
    own = settled(
        rg.Robot(model_of(SLIDES), ["actuator.servo.ctrl"]), {"actuator.servo.ctrl": 0.6}, 0.2
    )
    ours = settled(rg.Robot(model_of(SLIDES), ["joint.b.target"]), {"joint.b.target": 0.3}, 0.2)
    assert 0.1 < ours["joint.b.position"] == pytest.approx(own["joint.b.position"])


def test_a_velocity_loop_has_its_time_constant(model_of):
    robot = rg.Robot(model_of(SLIDES), [Command("joint.a.target_velocity", kd=4)])
    state = settled(robot, {"joint.a.target_velocity": 1.0}, 0.5)
    assert state["joint.a.velocity"] == pytest.approx(0.632, abs=0.005)


def test_a_loops_logged_settings_act(model_of):
    robot = rg.Robot(model_of(SLIDES), [Command("joint.a.target", kp=1, kd=0)])
    stiff = settled(
        robot, {"joint.a.target": 1.0, "joint.a.target.kp": 200.0, "joint.a.target.kd": 40.0}
    )
    off = settled(robot, {"joint.a.target": 1.0, "joint.a.target.enable": 0.0})
    assert (stiff["joint.a.position"], off["joint.a.position"]) == pytest.approx((1, 0), abs=0.01)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("joint.A.force", "Its joints are a, b"),
        ("joint.a.torque", "of a slide"),
        ("joint.a.target", "kp"),
    ],
)
def test_a_wrong_command_is_explained(model_of, command, cause):
    with pytest.raises(rg.InputError, match=cause):
        rg.Worlds(rg.Robot(model_of(SLIDES), [command]))


def test_a_replaced_actuator_leaves_its_rotor_and_nothing_that_dangles(model_of):
    more = """<sensor><actuatorfrc actuator="servo"/></sensor>
    <keyframe><key name="home" qpos="1 2" ctrl="0.2 0.1"/></keyframe></mujoco>"""
    text = SLIDES.replace("</mujoco>", more).replace('kv="20"', 'kv="20" armature="1"')
    robot = rg.Robot(model_of(text), ["joint.b.force"])
    assert settled(robot, {"joint.b.force": 8.0})["joint.b.velocity"] == pytest.approx(1)
    assert list(assemble(robot).model.key("home").qpos) == [1, 2]


def test_an_added_motor_takes_no_rotor_from_the_defaults(model_of):
    text = (
        SLIDES[: SLIDES.index("<actuator>")] + '<default><motor armature="9"/></default></mujoco>'
    )
    robot = rg.Robot(model_of(text), ["joint.a.force"])
    assert settled(robot, {"joint.a.force": 2.0})["joint.a.velocity"] == pytest.approx(1)


@pytest.mark.parametrize("stage", [None, "physic"])
def test_a_step_that_would_never_run_is_refused(pole, stage):
    drag = type("Drag", (rg.Effect,), {"stage": stage, "step": lambda *_: (None, {})})
    with pytest.raises(rg.InputError, match="its stage must be"):
        rg.Robot(pole.model, effects=[drag()])
