"""The cylinder and the pump, against closed forms."""

from pathlib import Path

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import realgap as rg
from realgap.effects import Cylinder, DeadZone, Lag, Pump
from realgap.logs import Log, Logs, Series, Stretch
from realgap.parameters import Randomness
from realgap.worlds.storing import best_world

RAMS = """<mujoco><option timestep="0.05" gravity="0 0 0"/><worldbody>
<body name="a"><joint name="a" type="slide" axis="1 0 0"/><geom size="0.1" mass="1000"/></body>
<body name="b" pos="0 1 0"><joint name="b" axis="0 0 1"/><geom size="0.5" mass="50"/></body>
</worldbody><actuator><motor name="a" joint="a"/><motor name="b" joint="b" gear="0.5"/></actuator>
</mujoco>"""
A, B = "actuator.a.ctrl", "actuator.b.ctrl"
SIZES = {"speed_out": 0.2, "speed_in": 0.4, "pressure_limit": 1e6, "area": 1e-3, "rod_side": 0.5}
OUT, IN = 1000.0, 500.0  # N at the pressure limit


@pytest.fixture(scope="module")
def rams(model_of):
    def made(*effects):
        cylinders = [Cylinder(name, **SIZES) for name in "ab"]
        return rg.Robot(
            model_of(RAMS), [A, B], ["joint.a.position"], effects=[*cylinders, *effects]
        )

    return made


def speeds(worlds, commands, ticks=40, **loads):
    true = worlds.advance(commands, ticks, loads=loads).true
    return true["joint.a.velocity"], true["joint.b.velocity"]


def test_the_opening_sets_a_speed_that_differs_out_and_in(rams):
    openings = np.array([1.0, 0.5, -0.5, -1.0, 3.0])
    slide, hinge = speeds(rg.Worlds(rams(), count=5), {A: openings, B: openings})
    wanted = np.array([0.2, 0.1, -0.2, -0.4, 0.2])
    assert slide[:, -1] == pytest.approx(wanted, rel=2e-3)
    assert hinge[:, -1] == pytest.approx(wanted / 0.5, rel=2e-3)


@pytest.mark.parametrize("timestep", [0.1, 0.002])
def test_a_mass_speeds_up_with_the_force_of_the_pressure_limit(rams, timestep):
    values = {"actuator.a.pressure_limit": np.array([1e6, 1e6, 5e5])}
    worlds = rg.Worlds(rams(), values, timestep=timestep)
    slide, _ = speeds(worlds, {A: np.array([1.0, -1.0, 1.0])}, round(0.1 / timestep))
    assert slide[:, -1] == pytest.approx(np.array([OUT, -IN, OUT / 2]) * 0.1 / 1000, rel=0.01)


def test_a_shut_valve_holds_a_load_up_to_the_limit_and_no_further(rams):
    pushes = np.array([-0.95 * OUT, -1.05 * OUT, 0.95 * IN, 1.05 * IN])
    slide, _ = speeds(rg.Worlds(rams(), count=4), {}, **{"joint.a.load": pushes})
    leaking = 0.002 * 0.4 * pushes / OUT
    assert slide[[0, 2], -1] == pytest.approx(leaking[[0, 2]], rel=0.02)
    assert slide[[1, 3], -1] == pytest.approx(np.array([-OUT, IN]) * 0.05 * 2 / 1000, rel=0.02)


def test_a_light_link_does_not_chatter_at_a_long_step(rams):
    _, hinge = speeds(rg.Worlds(rams(), timestep=0.1), {B: 1.0}, **{"joint.b.load": -0.4 * OUT})
    assert np.abs(hinge[0, 1:] - 0.4).max() < 0.02


@given(st.floats(-1, 1), st.floats(-1, 1), st.floats(0.5, 6))
def test_the_pump_gives_no_more_than_its_flow_and_shares_it_evenly(a, b, flow):
    pump, sent = Pump(actuators=("a", "b"), draws=(3, 2)), {A: np.array([a]), B: np.array([b])}
    got = pump.step(None, sent, {"pump.main.flow": np.array([flow])}, None)[1]
    assert 3 * abs(got[A]) + 2 * abs(got[B]) == pytest.approx(min(3 * abs(a) + 2 * abs(b), flow))
    assert got[A] * b == pytest.approx(got[B] * a)


def test_the_valve_acts_before_the_cylinder_in_whatever_order_they_are_listed(rams):
    robot = rams(DeadZone("a", dead_zone=0.2), Pump(actuators=("a", "b"), flow=1.0))
    slide, _ = speeds(rg.Worlds(robot, count=3), {A: np.array([0.2, 1, 1]), B: np.array([0, 0, 1])})
    assert slide[:, -1] == pytest.approx([0, 0.2 * 0.8, 0.2 * 0.8 / 1.8], abs=1e-4)


def test_a_fit_finds_every_part_of_an_axis(model_of):
    effects = [Lag("a"), DeadZone("a"), Pump(actuators=("a", "b")), Cylinder("a", **SIZES)]
    robot = rg.Robot(
        model_of(RAMS), [A, B], ["joint.a.position", "joint.a.velocity"], effects=effects
    )
    own = {"delay": 0.3, "lag": 0.15, "dead_zone": 0.2, "speed_out": 0.25, "speed_in": 0.33}
    hidden = {f"actuator.a.{name}": value for name, value in own.items()}
    hidden |= {"actuator.a.pressure_limit": 0.85e6, "pump.main.flow": 1.0}
    time, steps = 0.05 * np.arange(601), np.random.default_rng(0).uniform(-1, 1, (2, 31))
    sent = dict(zip((A, B), steps.repeat(20, axis=1)[:, :601] * [[1], [0.8]], strict=True))
    noisy = hidden | {"sensor.a.position.noise": 3e-4, "sensor.a.velocity.noise": 2e-3}
    worlds = rg.Worlds(robot, noisy, randomness=Randomness.seeded(0, 1))
    trace = worlds.advance({n: v[None] for n, v in sent.items()}, 601)
    measured = {name: Series(time, np.r_[0, v[0, :-1]]) for name, v in trace.measured.items()}
    commands = {name: Series(time, values) for name, values in sent.items()}
    log = Log(Path("ram.csv"), (Stretch(0, 30, commands, measured),))
    known = {n: p.nominal for n, p in rg.Twin.ideal(robot).spread.parameters.items()}
    priors = {name: value for name, value in known.items() if name not in noisy}
    logs = Logs((log.between(0, 28),), (log.between(28, 30),), window=1.0)
    twin = rg.fit(robot, logs, priors=priors | {"actuator.a.delay": {"uniform": [0, 0.5]}})
    assert {name: twin.spread.best[name] for name in hidden} == pytest.approx(hidden, rel=0.05)


def test_plain_mujoco_repeats_a_cylinder_whose_speeds_are_alike(rams):
    values = {f"actuator.{name}.speed_out": 0.4 for name in "ab"} | {"actuator.a.area": 2e-4}
    spec, lacking = best_world(rams(), values)
    spec.compile()
    model = mujoco.MjModel.from_xml_string(spec.to_xml())
    data = mujoco.MjData(model)
    data.actuator("a").ctrl = 1
    mujoco.mj_step(model, data, 20)
    assert not lacking
    assert data.joint("a").qvel[0] == pytest.approx(0.2, rel=0.01)
    assert "actuator.a.speed_in" in best_world(rams(), {})[1]


def test_it_survives_storing(rams, tmp_path):
    robot = rams(Pump(actuators=("a", "b"), draws=(3.0, 2.0), flow=4.0), Lag("a"))
    rg.Twin.ideal(robot).save(tmp_path)
    assert rg.Twin.load(tmp_path).robot.effects == robot.effects


@pytest.mark.parametrize(
    ("pump", "message"),
    [
        (Pump(actuators=("a", "b"), draws=(1.0,)), "a flow above 0 for each of its 2"),
        (Pump(actuators=("a", "c")), 'no command drives an actuator "c"'),
        (Pump(actuators=()), "feeds nothing"),
    ],
)
def test_a_wrong_pump_is_refused(rams, pump, message):
    with pytest.raises(rg.InputError, match=message):
        rg.Worlds(rams(pump))
