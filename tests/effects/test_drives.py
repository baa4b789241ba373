"""Drives against closed forms."""

import numpy as np
import pytest

import realgap as rg
from realgap import effects as fx
from realgap.robot import Command

WHEEL = """<mujoco><option timestep="0.001" gravity="0 0 0"/><worldbody><body name="wheel">
<joint name="j" axis="0 1 0" armature="0.01"/>
<inertial pos="0 0 0" mass="1" diaginertia="0.04 0.04 0.04"/>
</body></worldbody></mujoco>"""
LIFT = """<mujoco><option timestep="0.001" gravity="0 0 -10"/><worldbody><body name="load">
<joint name="j" type="slide" armature="0.2"/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>
</body></worldbody></mujoco>"""
INERTIA = 0.05
TORQUE, LOOP = Command("joint.j.torque"), Command("joint.j.target", kp=5.0, kd=0.1)
FORCE = Command("joint.j.force")


@pytest.fixture
def run(model_of):
    def trace(effects, sent, seconds, command=TORQUE, values=None, start=None, more=None, before=0):
        model = model_of(LIFT if command == FORCE else WHEEL)
        robot = rg.Robot(model, [command], ["joint.j.position"], effects=effects)
        worlds = rg.Worlds(robot, values)
        worlds.reset(start, commands={command.name: np.full((1, 1), before)})
        found = worlds.advance({command.name: sent, **(more or {})}, round(1000 * seconds))
        found = {**found.true, "measured": found.measured["joint.j.position"]}
        return {name.removeprefix("joint.j."): values[0] for name, values in found.items()}

    return trace


@pytest.mark.parametrize(
    ("effect", "impulse"),
    [
        (fx.Lag("j", lag=0.1), 0.9),
        (fx.DeadZone("j", dead_zone=0.3), 0.7),
        (fx.Saturation("j", saturation=0.4), 0.4),
        (fx.RateLimit("j", rate_limit=2), 0.75),
        (fx.ForceOffset("j", offset=-0.25), 0.75),
        (fx.Battery(actuators=("j",), charge=0.9, drain=2.4), 0.8),
        (fx.Battery(actuators=("j",), sag=3), 0.8),
        (fx.Wear("j", wear=0.5, wear_strength=0.4), 0.8),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_impulse_of_a_second_at_one_newton_metre(run, effect, impulse):
    assert run([effect], 1.0, 1)["velocity"][-1] * INERTIA == pytest.approx(impulse, rel=0.003)


def test_a_dc_motor_has_its_free_speed_and_current_limit(run):
    motor = fx.DcMotor("j", torque_constant=0.5, resistance=1, supply=12, current_limit=4)
    speed = run([motor], 0.5, 3)["velocity"]
    assert speed[19] == pytest.approx(0.02 * 0.5 * 4 / INERTIA)
    assert speed[-1] == pytest.approx(0.5 * 12 / 0.5, rel=1e-4)


def test_terminal_speeds(run):
    limited = run([fx.VoltageLimit("j", stall=2, free_speed=5)], 1.0, 1.5)["velocity"]
    assert limited[49] == pytest.approx(0.05 / INERTIA)
    assert limited[-1] == pytest.approx(5, rel=1e-4)
    dragged = run([fx.SquareDamping("j", square_damping=0.25)], 1.0, 2)["velocity"]
    assert dragged[-1] == pytest.approx(2, rel=1e-4)


def test_a_servo_runs_at_its_free_speed_and_coasts_when_disabled(run):
    enabled = {"joint.j.target.enable": (np.arange(1200) < 1000)[None]}
    servo, loop = fx.Servo("j", stall=1, back_emf=0.5), Command("joint.j.target", kp=5.0)
    speed = run([servo], 100.0, 1.2, loop, more=enabled)["velocity"]
    assert speed[[999, -1]] == pytest.approx(2, rel=1e-4)


def test_a_late_inner_loop_shakes_where_a_late_target_does_not(run):
    """A delay takes kp × delay off the damping, so 0.02 s is the edge."""

    def growth(effects, values=None):
        angle = run(effects, 0.0, 2, LOOP, values, {"joint.j.position": 0.1})["position"]
        return np.abs(angle[-700:]).max() / 0.1

    assert growth([fx.LoopDelay("j", loop_delay=0.012)]) < 0.7
    assert growth([fx.LoopDelay("j", loop_delay=0.028)]) > 1.4
    assert growth([], {"actuator.j.delay": 0.05}) < 0.3


def test_a_motor_settles_at_its_temperature(run):
    heating = fx.Heating("j", heating=110, thermal_time=0.1, derating=0.001)
    found = run([heating], 1.1, 1)
    force = np.diff(found["velocity"])[-1] * 1000 * INERTIA
    assert found["actuator.j.temperature"][-1] == pytest.approx(25 + 110 * force**2, rel=1e-4)
    assert force == pytest.approx(1.1 / (1 + 0.11 * force**2), rel=1e-4)


def test_stiction_holds_at_rest_what_it_cannot_stop(run):
    effects, values = [fx.Stribeck("j", stiction=0.3)], {"joint.j.friction": 0.2}
    assert abs(run(effects, 0.4, 1, values=values)["velocity"][-1]) < 1e-3
    moving = run(effects, 0.4, 1, values=values, start={"joint.j.velocity": 1})
    assert moving["velocity"][-1] == pytest.approx(1 + 0.2 / INERTIA)


def test_load_friction_raises_the_force_that_lifts(run):
    """At a steady speed the motor gives the weight and 0.2 × the mean of both forces."""
    effects, start = [fx.LoadFriction("j", load_friction=0.2)], {"joint.j.velocity": 1}
    speed = run(effects, 10 * 1.1 / 0.9, 1, FORCE, start=start)["velocity"]
    assert speed[-1] == pytest.approx(1, abs=0.005)


def test_a_gearbox_holds_a_load_and_still_lifts_it_freely(run):
    effects = [fx.Gearbox("j", backdrive=1.2)]
    assert abs(run(effects, 0.0, 1, FORCE)["velocity"][-1]) < 1e-3
    assert run(effects, 16.0, 1, FORCE)["velocity"][-1] == pytest.approx(5, rel=0.005)


def test_a_cable_pulls_to_its_rest(run):
    cable = fx.CableDrag("j", cable_stiffness=2, cable_rest=0.3)
    found = run([cable], 0.2, 4, values={"joint.j.damping": 0.5})
    assert found["position"][-1] == pytest.approx(0.4, rel=1e-4)


def test_the_motor_crosses_the_play_before_the_link_follows(run):
    found = run(
        [fx.Backlash("j", encoder="link", backlash=0.1)],
        0.01,
        0.6,
        start={"joint.j.play.position": 0.05},
    )
    crossing = found["position"] < 0.095
    assert np.abs(found["measured"][crossing] - 0.05).max() < 0.001
    assert found["position"][-1] - found["measured"][-1] == pytest.approx(0.05, abs=0.002)


@pytest.mark.parametrize("compliance", [1e-7, 1e-3])
def test_a_spring_starts_and_stays_at_the_sag_of_its_load(run, compliance):
    found = run([fx.Compliance("j", compliance=compliance)], 10.0, 0.2, FORCE, before=10)
    assert found["twist.position"] == pytest.approx(-10 * compliance, abs=2e-7)


def test_a_logged_voltage_replaces_the_battery_s_own(model_of):
    battery = fx.Battery(actuators=("j",), sag=5)
    robot = rg.Robot(
        model_of(WHEEL), [TORQUE], effects=[battery], prescribed=["battery.main.voltage"]
    )
    trace = rg.Worlds(robot).advance({TORQUE.name: 1.0, "battery.main.voltage": 6.0}, 1000)
    assert trace.true["joint.j.velocity"][0, -1] * INERTIA == pytest.approx(0.5)


def test_a_second_episode_repeats_the_first(model_of):
    effects = [
        fx.Stribeck("j", stiction=0.3),
        fx.LoadFriction("j", load_friction=0.3),
        fx.Heating("j", heating=1e4),
    ]
    worlds, runs = rg.Worlds(rg.Robot(model_of(LIFT), [FORCE], effects=effects)), []
    for _ in range(2):
        first = worlds.reset().true["joint.j.transmitted"]
        runs.append(
            np.hstack([first, worlds.advance({FORCE.name: 20.0}, 30).true["joint.j.velocity"]])
        )
    assert np.array_equal(*runs)


def test_a_window_starts_as_warm_as_the_force_so_far_made_it(model_of):
    effects = [fx.DcMotor("j", torque_constant=0.5), fx.Heating("j", heating=100, thermal_time=10)]
    worlds = rg.Worlds(rg.Robot(model_of(WHEEL), [TORQUE], effects=effects))
    worlds.reset(since={"world.time": np.array([10.0]), "joint.j.torque.rms": np.array([0.8])})
    warmth = worlds.advance({}, 1).true["actuator.j.temperature"][0, 0]
    assert warmth == pytest.approx(25 + 100 * 0.4**2 * (1 - np.exp(-1)), rel=1e-3)


def test_an_added_joint_keeps_the_keyframes(model_of):
    keyed = WHEEL.replace(
        "</mujoco>", '<keyframe><key name="home" qpos="0.7"/></keyframe></mujoco>'
    )
    robot = rg.Robot(model_of(keyed), [TORQUE], effects=[fx.Backlash("j"), fx.Compliance("j")])
    assert rg.Worlds(robot).model_of(0).key("home").qpos.tolist() == [0.7, 0, 0]
