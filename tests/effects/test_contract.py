"""What every effect must do. An effect is covered by being on one of these robots."""

import numpy as np
import pytest

import realgap as rg
from realgap.examples.pendulum.cogging import Cogging
from realgap.parameters import Randomness
from realgap.people import populate
from realgap.people.patterns import Area, Gate, Groups, Habit, Patterns, Route, Spot
from realgap.sensors import Calibration, Camera, pictures
from realgap.sensors.camera.faults.catalogue import FAULTS

# No axis lines up with another, so that every part of an inertia shows in the motion.
CHAIN = """<mujoco><worldbody><body name="a"><joint name="a" axis="0.3 1 0.2"/>
<inertial pos="0 0 -0.1" mass="1" diaginertia="0.01 0.01 0.01"/>
<body name="b" pos="0.1 0 -0.2"><joint name="b" axis="1 0.2 0.5"/>
<inertial pos="0.02 0.03 -0.1" mass="0.5" diaginertia="0.004 0.005 0.003"/>
</body></body></worldbody></mujoco>"""
# The last link carries a camera, which faces a wall of balls.
FILMED = CHAIN.replace("</body></body>", '<site name="eye"/></body></body>').replace(
    "<worldbody>",
    """<worldbody><geom type="box" pos="2 0 0" size=".1 9 9" rgba=".9 .6 .3 1"/>
    <replicate count="9" offset="0 .3 0"><replicate count="9" offset="0 0 .3">
    <geom pos="1 -1.2 -1.2" size=".1" rgba=".2 .5 1 1"/></replicate></replicate>""",
)
TORQUES = {f"joint.{j}.torque": np.sin(np.arange(150) / k)[None] for j, k in (("a", 9), ("b", 14))}


@pytest.fixture(scope="module", params=["drives", "camera"])
def robot(request, model_of):
    signals = [f"joint.{joint}.{q}" for joint in "ab" for q in ("position", "velocity")]
    if request.param == "camera":
        faults = {"aperture": 0.1, "flicker": 0.2}  # or `focus` and `flicker_rate` would do nothing
        camera = Camera("eye", Calibration.ideal(32, 24, 40), faults=faults)
        return rg.Robot(model_of(FILMED), TORQUES, signals, effects=[camera])
    return rg.Robot(model_of(CHAIN), TORQUES, signals, effects=[Cogging("b")])


@pytest.fixture(scope="module")
def changed(robot):
    """Values for worlds in each of which one parameter is moved; the last world is nominal."""
    parameters = rg.Twin.ideal(robot).spread.parameters.values()
    parameters = [p for p in parameters if p.name.startswith("camera.")] or parameters
    moved = np.eye(len(parameters), len(parameters) + 1)
    return {p.name: p.nominal + row * move(p) for p, row in zip(parameters, moved, strict=True)}


def move(parameter):
    """A picture has 256 levels, so a camera's fault must be a plain one."""
    if fault := FAULTS.get(parameter.name.removeprefix("camera.eye.")):
        return 0.3 * fault.nominal if fault.severe is None else fault.severe - fault.nominal
    return 0.1 * abs(parameter.nominal) or 0.001


def measured(robot, values, keys, filmed=True):
    worlds = rg.Worlds(robot, values, randomness=keys)
    results = list(worlds.advance(TORQUES, 150).measured.values())
    if filmed and worlds.states(Camera):
        results += [part.reshape(worlds.count, -1) for part in vars(pictures(worlds)).values()]
    return np.hstack(results)


def test_every_parameter_reaches_the_result(robot, changed):
    results = measured(robot, changed, Randomness.seeded(0, len(changed) + 1))
    effects = np.abs(results[:-1] - results[-1]).max(axis=1)
    assert [name for name, size in zip(changed, effects, strict=True) if size < 1e-7] == []


def test_a_world_is_the_same_alone_as_in_a_batch(robot, changed):
    keys = Randomness.seeded(0, len(changed) + 1)
    together = measured(robot, changed, keys)
    for world in range(len(together)):
        values = {name: column[world] for name, column in changed.items()}
        alone = measured(robot, values, keys[world : world + 1])
        assert np.abs(alone[0] - together[world]).max() < 1e-9


def test_people_and_their_things_keep_the_contract(robot):
    """They reach no joint, so they are judged by the signals that they give."""
    gates = {"a": Gate(((-3, -1), (-3, 1))), "b": Gate(((3, -1), (3, 1)))}
    routes = {a: Route(a, b, 1500, stops={"door": 0.5}) for a, b in ("ab", "ba")}
    cart = Habit("cart", centre=(1.5, 0.8), spread=(0.1, 0.1), size=(1, 0.5), hours=(0.0, 1.0))
    area, spots = (
        Area((((-4, -2), (4, -2), (4, 2), (-4, 2)),)),
        {"door": Spot((-1, 1), seconds=(0, 2))},
    )
    patterns = Patterns(
        area, gates, routes, spots, groups=Groups((0.5, 0.5)), habits={"cart": cart}
    )
    among = populate(robot, patterns).robot
    own = rg.Twin.ideal(among).spread.parameters.values()
    own = [p for p in own if p.name.startswith(("people.", "things.", "habit."))]
    own = [p for p in own if p.swept or p.name.endswith(".arrangement")]
    moved = np.eye(len(own), len(own) + 1)
    ends = [p.low if p.nominal or p.low == -1 else 1.0 for p in own]
    values = {p.name: np.where(r, e, p.nominal) for p, r, e in zip(own, moved, ends, strict=True)}

    def given(values):
        true = rg.Worlds(among, values, timestep=0.1).advance({}, 50).true
        return np.hstack([true[name] for name in among.effects[1].gives])

    together = given(values)
    assert [
        p.name for p, row in zip(own, together, strict=False) if (row == together[-1]).all()
    ] == []
    for world in (1, -1):
        alone = given({name: column[world] for name, column in values.items()})
        assert alone[0] == pytest.approx(together[world], abs=1e-9)


def test_nominal_values_leave_the_bare_model(robot):
    bare = rg.Robot(robot.model, robot.commands, robot.measurements)
    keys = Randomness.seeded(0, 1)
    assert np.array_equal(*(measured(r, {}, keys, filmed=False) for r in (robot, bare)))


def test_effects_survive_storing(robot, tmp_path):
    rg.Twin.ideal(robot).save(tmp_path)
    assert rg.Twin.load(tmp_path).robot.effects == robot.effects
