"""Restarts and changes of parameters in mid-episode. Bundling an effect covers it."""

from dataclasses import replace

import numpy as np
import pytest

import realgap as rg
from realgap import effects as made
from realgap.effects.catalogue import bundled
from realgap.parameters import Randomness
from realgap.worlds.assembly import assemble

CHAIN = """<mujoco><worldbody><body name="a"><joint name="a" axis="0.3 1 0.2" armature="0.004"
damping="0.01" frictionloss="0.02"/><inertial pos="0 0 -0.1" mass="1" diaginertia="0.01 0.01 0.01"/>
<body name="b" pos="0.1 0 -0.2"><joint name="b" axis="1 0.2 0.5"/><site name="imu"/>
<inertial pos="0.02 0.03 -0.1" mass="0.5" diaginertia="0.004 0.005 0.003"/>
</body></body></worldbody></mujoco>"""
CRAFT = """<mujoco><option timestep="0.002"/><worldbody>
<geom name="floor" type="plane" size="9 9 1"/>
<body name="craft" pos="0 0 0.0099"><joint name="a" type="slide" axis="1 0 0"/>
<joint name="y" type="slide" axis="0 1 0"/><joint name="z" type="slide"/><joint name="yaw"/>
<geom name="hull" type="box" size="0.1 0.1 0.01" mass="1"/><site name="front" pos="0.1 0 0"/>
<site name="rear" pos="-0.1 0 0"/></body></worldbody><actuator>
<motor name="lift" site="front" gear="0 0 5 0 0 0.1"/>
<general name="drive" site="rear" gear="1 0 0 0 0 0" gainprm="20"/>
<general name="steer" site="front" gear="0 0 0 0 0 0"/></actuator></mujoco>"""
ROTORS, TYRE = made.Rotors("craft", ("lift",)), made.Tyre("rear", drive="drive")
VEHICLES = {
    "rotors": [ROTORS],
    "ground_effect": [ROTORS, made.GroundEffect("craft", ("lift",), radius=0.1, floor=-0.05)],
    "drag": [made.Drag("craft")],
    "wind": [made.Drag("craft", drag=2.0), made.Wind()],
    "gusts": [made.Drag("craft", drag=2.0), made.Gusts()],  # Drag sees them a step late
    "tyre": [made.Tyre("front"), TYRE],
    "steering": [made.Steering("steer"), made.Tyre("front", steering="steer"), TYRE],
    "contact": [made.Contact("craft")],
    "terrain": [made.Terrain()],
    "freewheel": [made.Freewheel("drive")],
}
ACTIVE = {
    "saturation": 0.5, "rate_limit": 5.0, "current_limit": 0.9, "stall": 0.8, "free_speed": 3.0,
    "sample_rate": 40.0, "drops": 0.5, "heating": 500.0, "thermal_time": 1.0, "cable_rest": 0.3,
}  # fmt: skip
FAMILIES = ("drives", "timing", "sensors", "air", "ground")
NAMES = [name for name, kind in bundled().items() if kind.__module__.split(".")[2] in FAMILIES]
KEYS, OTHER_KEYS = Randomness.seeded(0, 3), Randomness.seeded(1, 2)


@pytest.fixture(scope="module")
def chain(model_of):
    commands = ["joint.a.torque", rg.robot.Command("joint.b.target", kp=2, kd=0.1)]
    signals = ["joint.a.position", "joint.b.velocity", "mount.imu.accelerometer"]
    return rg.Robot(model_of(CHAIN), commands, signals)


@pytest.fixture(scope="module")
def craft(model_of):
    commands = [f"actuator.{name}.ctrl" for name in ("lift", "drive", "steer")]
    return rg.Robot(model_of(CRAFT), commands, ["joint.a.position", "joint.yaw.velocity"])


@pytest.fixture(scope="module", params=[*NAMES, "built in"])
def robot(chain, craft, request):
    name = request.param
    if name in VEHICLES:
        return replace(craft, effects=VEHICLES[name])
    if name == "built in":
        return chain
    if name == "attitude_drift":
        chain = replace(chain, measurements=(*chain.measurements, "mount.imu.orientation"))
    if name == "gps":
        return replace(chain, effects=[made.Gps("joint.a.position", fix_rate=70, latency=0.01)])
    return replace(chain, effects=bundled()[name]().on_each(assemble(chain).parts)[:1])


@pytest.fixture(scope="module")
def active(robot):
    """Values at which the robot's own effects show, or else those that every robot has."""
    assembly = assemble(robot)
    own = [p for effect in robot.effects for p in effect.parameters(assembly.model)]
    own = own or [p for p in assembly.parameters.values() if not p.follows]
    return {p.name: ACTIVE.get(p.name.rpartition(".")[2], 1.1 * p.nominal or 0.02) for p in own}


def scaled(values, *factors):
    return {name: value * np.array(factors) for name, value in values.items()}


def built(robot, values, keys):
    return begun(rg.Worlds(robot, values, randomness=keys))


def begun(worlds):
    worlds.reset({"joint.a.velocity": 0.3 * worlds.count})
    return worlds


def run(worlds, ticks=8):
    sent = np.sin(1 + np.arange(ticks))[None]
    trace = worlds.advance(dict.fromkeys(worlds.robot.command_names, sent), ticks)
    state = [trace.true[name] for name in assemble(worlds.robot).state]
    return np.hstack([*trace.measured.values(), *state])


def after_a_while(worlds):
    run(begun(worlds), 3)
    return worlds


def test_a_restarted_world_is_as_in_a_fresh_batch_and_the_others_go_on(robot, active):
    """An effect may be asleep in either batch."""
    busy, plain = built(robot, scaled(active, 0.2, 0.3, 0.25), KEYS), built(robot, {}, KEYS)
    fresh = [built(robot, values, OTHER_KEYS) for values in (scaled(active, 0.1, 0.5), {})]
    wanted = [run(batch)[1] for batch in fresh]
    for worlds, sources in ((busy, (0, 1)), (plain, (0,))):
        expected = run(after_a_while(worlds))
        after_a_while(worlds)
        for row in sources:
            worlds.restart([row], begun(fresh[row]), [1])
        found = run(worlds)
        assert np.abs(found[: len(sources)] - wanted[: len(sources)]).max() < 1e-10
        assert np.array_equal(found[len(sources) :], expected[len(sources) :])


def test_a_change_reaches_only_its_own_worlds_and_is_the_same_alone(robot, active):
    worlds = built(robot, scaled(active, 0.1, 0.5, 0.3), KEYS)
    undisturbed = run(after_a_while(worlds))
    after_a_while(worlds).change(scaled(active, 0.5, 0.5, 0.3))
    alone = rg.Worlds(robot, scaled(active, 0.1), randomness=KEYS[:1])
    alone.reset({"joint.a.velocity": 0.3 * 3})
    run(alone, 3)
    alone.change(scaled(active, 0.5))
    found = run(worlds)
    assert np.array_equal(found[1:], undisturbed[1:])
    assert np.abs(found[0] - run(alone)[0]).max() < 1e-9


def test_a_change_at_the_start_is_as_being_built_so(robot, active):
    wanted, worlds = run(built(robot, active, KEYS[:1])), built(robot, {}, KEYS[:1])
    # A reset has already drawn noise, settled joints and measured once, with the old values.
    forgetful = robot.effects and not any(
        e.random or e.stage == "measurements" or type(e).settle is not rg.Effect.settle
        for e in robot.effects
    )
    worlds.change(scaled(active, 0.3))
    begun(worlds).change(active)
    assert np.abs(run(worlds if forgetful else begun(worlds)) - wanted).max() < 1e-9
