"""Rotors, drag and wind, against closed forms."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest

import realgap as rg
from realgap.effects import Battery, Drag, GroundEffect, Gusts, Rotors, Wind
from realgap.errors import InputError
from realgap.identification.scales import scales_of
from realgap.parameters import Randomness
from realgap.project.effects import with_effects
from realgap.worlds.assembly import assemble
from realgap.worlds.storing import best_world

# 1 kg, and 5 N from each rotor.
DRONE = """<mujoco><option timestep="0.005"/><default><motor ctrlrange="0 1"/></default>
<worldbody><body name="frame" pos="0 0 1"><freejoint/>
<inertial pos="0 0 0" mass="1" diaginertia="0.01 0.01 0.018"/>
<site name="a" pos="0.1 0.1 0"/><site name="b" pos="-0.1 0.1 0"/>
<site name="c" pos="-0.1 -0.1 0"/><site name="d" pos="0.1 -0.1 0"/></body></worldbody><actuator>
<motor name="a" site="a" gear="0 0 5 0 0 0.1"/><motor name="b" site="b" gear="0 0 5 0 0 -0.1"/>
<motor name="c" site="c" gear="0 0 5 0 0 0.1"/><motor name="d" site="d" gear="0 0 5 0 0 -0.1"/>
</actuator></mujoco>"""
ALL = tuple("abcd")
COMMANDS = [f"actuator.{name}.ctrl" for name in ALL]
HOVER = np.sqrt(9.81 / 20)
VOLTAGE = "battery.main.voltage"
CLIMB = "body.frame.velocity[z]"


@pytest.fixture(scope="module")
def bare(model_of):
    signals = ["body.frame.position", "body.frame.orientation"]
    return rg.Robot(model_of(DRONE), COMMANDS, signals, prescribed=[VOLTAGE])


def fly(bare, effects, throttle=0.0, ticks=100, values=None, start=None, more=None, keys=None):
    """The true signals, after the throttle has long been steady."""
    worlds = rg.Worlds(replace(bare, effects=effects), values, randomness=keys)
    worlds.reset(start, commands=dict.fromkeys(COMMANDS, np.full((1, 1), throttle)))
    return worlds.advance(dict.fromkeys(COMMANDS, throttle) | (more or {}), ticks).true


@pytest.mark.parametrize("volts", [12.0, 10.0])
def test_it_hovers_where_the_square_of_throttle_and_voltage_carries_it(bare, volts):
    rotors = Rotors("frame", ALL, battery="main", voltage=12.0)
    true = fly(bare, [rotors], HOVER * 12 / volts, more={VOLTAGE: volts})
    assert true[CLIMB] == pytest.approx(0, abs=1e-9)


def test_a_lag_costs_its_own_length_of_thrust(bare):
    rotors = Rotors("frame", ALL, thrust_exponent=1.0, rotor_lag=0.04)
    true = fly(bare, [rotors], more=dict.fromkeys(COMMANDS, 1.0))
    assert true[CLIMB][0, -1] == pytest.approx(20 * (0.5 - 0.04) - 9.81 * 0.5, rel=1e-4)


def test_the_ground_adds_thrust_by_cheeseman_and_bennett(bare):
    effects = [
        Rotors("frame", ALL),
        GroundEffect("frame", ALL, radius=0.1, floor=0.9, ground_effect=1.0),
    ]
    assert fly(bare, effects, HOVER * np.sqrt(15 / 16))[CLIMB] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(("linear", "square"), [(5.0, 0.0), (0.0, 4.0), (2.0, 3.0)])
def test_a_fall_ends_at_the_terminal_velocity(bare, linear, square):
    true = fly(bare, [Drag("frame", drag=linear, quadratic_drag=square)], ticks=300)
    assert -true[CLIMB][0, -1] == pytest.approx(np.roots([square, linear, -9.81]).max(), rel=1e-3)


def test_drag_acts_along_the_body_and_towards_the_wind(bare):
    turned = {f"body.frame.orientation[{part}]": np.sqrt(0.5) for part in "wz"}
    effects, values = [Drag("frame"), Wind((3.0, 2.0, 0.0))], {"body.frame.drag[y]": 2.0}
    true = fly(bare, effects, values=values, start=turned)
    assert true["body.frame.velocity[x]"][0, -1] == pytest.approx(3 * (1 - np.exp(-1)), rel=0.01)
    assert true["body.frame.velocity[y]"] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("rate", [0, 50])
def test_gusts_have_their_size_and_their_memory(bare, rate):
    true = fly(
        bare,
        [Gusts(update_rate=rate, gusts=2.0, gust_time=0.1)],
        ticks=21,
        keys=Randomness.seeded(0, 2000),
    )
    first, last = true["world.gust[x]"][:, [0, 20]].T
    assert (first.std(), last.std()) == pytest.approx((2, 2), rel=0.05)
    assert np.corrcoef(first, last)[0, 1] == pytest.approx(np.exp(-1), abs=0.05)


def test_a_single_gust_swells_and_dies_once_in_each_interval_and_from_any_side(bare):
    gusts = Gusts(gust_peak=2.0, gust_length=0.1, gust_interval=0.25)
    true = fly(bare, [gusts], ticks=50, keys=Randomness.seeded(0, 300))
    gust = true["world.gust[x]"] + 1j * true["world.gust[y]"]
    assert abs(gust).max(axis=1) == pytest.approx(2, rel=0.01)
    assert abs(gust).mean(axis=1) == pytest.approx(2 / 2 * 0.1 / 0.25)
    assert abs(gust).mean(axis=0) == pytest.approx(0.4, abs=0.15)  # at no fixed time
    assert abs(gust.mean()) < 0.06 and not true["world.gust[z]"].any()


def test_rotors_load_a_battery_whose_sag_then_counts_once(bare):
    rotors, bare = Rotors("frame", ALL, battery="main", voltage=12.0), replace(bare, prescribed=())
    battery = Battery(actuators=ALL, sag=1.0, weakens=False)
    volts = 12 - 9.81 / 5
    true = fly(bare, [battery, rotors], HOVER * 12 / volts)
    assert true[VOLTAGE][0, -1] == pytest.approx(volts)
    assert np.diff(true[CLIMB][0])[-1] == pytest.approx(0, abs=1e-9)
    with pytest.raises(InputError, match="count twice"):
        fly(bare, [replace(battery, weakens=True), rotors])


def test_a_replay_leaves_gusts_out(bare):
    true = fly(bare, [Drag("frame", drag=1.0), Gusts(gusts=2.0)])
    assert not true["body.frame.position[x]"].any()


def test_the_models_own_fluid_forces_feel_wind_and_gusts(bare, model_of):
    thick = replace(bare, model=model_of(DRONE.replace("<option", '<option viscosity="1"')))
    for effect in (Wind((1.0, 0.0, 0.0)), Gusts(gusts=1.0)):
        true = fly(thick, [effect], keys=Randomness.seeded(0, 1))
        assert abs(true["body.frame.position[x]"][0, -1]) > 1e-3


@pytest.fixture(scope="module")
def robot(bare, tmp_path_factory):
    entries = [
        {"name": "rotors", "battery": "main", "voltage": 12.0},
        {"name": "ground_effect", "ground_effect": 1.0},
        {"name": "drag", "drag": 0.1, "quadratic_drag": 0.1, "angular_drag": 0.01},
        {"name": "wind", "velocity": [1.0, 2.0, 0.5]},
        {"name": "gusts", "gusts": 1.0, "gust_peak": 1.0, "gust_length": 0.1, "gust_interval": 0.2},
    ]
    return with_effects(bare, entries, tmp_path_factory.getbasetemp())


def test_every_parameter_shows_and_a_world_is_the_same_alone(robot):
    own = [p for effect in robot.effects for p in effect.parameters(assemble(robot).model)]
    moved = np.eye(len(own), len(own) + 1)
    values = {p.name: p.nominal + 0.02 * row for p, row in zip(own, moved, strict=True)}
    sent = {n: 0.7 + 0.1 * np.sin(np.arange(60) / (4 + i))[None] for i, n in enumerate(COMMANDS)}

    def measured(values, count):
        keys = Randomness.seeded(0, 1)[np.zeros(count, int)]
        trace = rg.Worlds(robot, values, randomness=keys).advance(sent | {VOLTAGE: 11.0}, 60)
        return np.hstack(list(trace.measured.values()))

    together = measured(values, len(own) + 1)
    changes = np.abs(together[:-1] - together[-1]).max(axis=1)
    assert [p.name for p, size in zip(own, changes, strict=True) if size < 1e-8] == []
    for world in (0, len(own) // 2, len(own) - 1):
        alone = measured({name: column[world] for name, column in values.items()}, 1)
        assert alone[0] == pytest.approx(together[world], abs=1e-10)


def test_they_survive_storing(robot, tmp_path):
    rg.Twin.ideal(robot).save(tmp_path)
    assert rg.Twin.load(tmp_path).robot.effects == robot.effects


def test_plain_mujoco_hovers_at_the_same_throttle_with_the_same_drag(bare):
    effects = [Rotors("frame", ALL), Drag("frame", drag=1.0, angular_drag=0.02)]
    spec, lacking = best_world(replace(bare, effects=effects), {})
    spec.compile()
    model = mujoco.MjModel.from_xml_string(spec.to_xml())
    data = mujoco.MjData(model)
    data.ctrl[:4], data.act, data.qvel[[0, 5]] = HOVER, HOVER, 1.0
    mujoco.mj_step(model, data, 100)
    start = {"body.frame.velocity[x]": 1.0, "body.frame.gyro[z]": 1.0}
    true = fly(bare, effects, HOVER, start=start)
    ours = [true[name][0, -1] for name in (*start, CLIMB)]
    assert data.qvel[[0, 5, 2]] == pytest.approx(ours, abs=1e-4)
    assert "body.frame.thrust_exponent" in lacking


def test_suspects_change_nothing_until_they_are_fitted(bare):
    assert Wind.suspects(assemble(bare).parts) == []  # nothing would feel it
    found = [*Drag.suspects(assemble(bare).parts), *GroundEffect.suspects(assemble(bare).parts)]
    found += Wind.suspects(assemble(replace(bare, effects=found)).parts)
    assert found == [Drag("frame"), GroundEffect("frame", ALL, radius=0.1), Wind()]
    assert np.array_equal(fly(bare, found, 0.6)[CLIMB], fly(bare, [], 0.6)[CLIMB])


def test_priors_are_possible_values(robot, simulate):
    effects = [Rotors("frame", ALL), *robot.effects[1:]]
    robot = replace(robot, effects=effects, prescribed=())
    assembly = assemble(robot)
    scales = scales_of(assembly, simulate(robot, {}, 0.02, 1, 0.5, level=HOVER))
    for effect in effects:
        for name, prior in effect.priors(assembly.model, scales).items():
            (low, high), parameter = prior.at(np.array([-1.0, 1.0])), assembly.parameters[name]
            assert parameter.low <= low < high <= parameter.high


def test_a_prescribed_attitude_is_followed_and_turns_the_thrust(bare):
    attitude = [f"body.frame.orientation[{part}]" for part in "wxyz"]
    robot = rg.Robot(bare.model, COMMANDS, ["body.frame.position"], prescribed=attitude)
    pitch = 0.005 * np.arange(1, 101)[None]  # 1 rad/s
    path = dict(zip(attitude, (np.cos(pitch / 2), 0.0, np.sin(pitch / 2), 0.0), strict=True))
    true = fly(robot, [Rotors("frame", ALL)], HOVER, more=path)
    assert true[attitude[2]] == pytest.approx(path[attitude[2]], abs=1e-6)
    assert true["body.frame.velocity[x]"][0, -1] == pytest.approx(
        9.81 * (1 - np.cos(0.5)), rel=0.02
    )


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        (Rotors("frame"), "must list each rotor"),
        (Rotors("frame", ("a", "e")), '"e" is no rotor'),
        (Rotors("frame", ALL, full=2.0), "set full = 1"),
        (Rotors("frame", ALL, battery="spare", voltage=4.0), "prescribed = true"),
        (Rotors("frame", ALL, battery="main"), "together with voltage"),
        (GroundEffect("frame", ALL), "give radius"),
        (Wind((1.0,)), "three numbers"),
        (Gusts(gusts=-1.0), "gusts must be from 0"),
    ],
)
def test_bad_settings_are_explained(bare, effect, message):
    with pytest.raises(InputError, match=message):
        rg.Worlds(replace(bare, effects=[effect]))
