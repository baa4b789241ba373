"""Every effect steps under `jax.jit` as it does in NumPy, or says that it needs the CPU."""

import importlib
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest

import realgap as rg
from realgap import effects as made
from realgap.effects.catalogue import bundled
from realgap.effects.learned.inputs import Input
from realgap.examples.excavator.valves import Notches
from realgap.examples.pendulum.cogging import Cogging
from realgap.examples.quadcopter.coasting import Coasting
from realgap.examples.quadruped.ground import MUD, Suction
from realgap.parameters import Randomness
from realgap.worlds.assembly import assemble

KEYS = Randomness.seeded(0, 3)
BALL = """<mujoco><worldbody><body name="ball"><freejoint/><geom size="0.1"/><site name="top"/>
</body></worldbody><actuator><motor name="up" site="top" gear="0 0 1 1 2 0"/></actuator></mujoco>"""
FORMS = ("value", "sin", "cos", "sign", "own", "down")
NETWORK = made.Learned(
    "grey",
    0.004,
    (
        *(Input(f, "body.ball.velocity[z]", 0.1) for f in FORMS),
        Input("command", "actuator.up.ctrl"),
    ),
    (0.0,) * 7,
    (1.0,) * 7,
    tuple(f"body.ball.force[{axis}]" for axis in "xyz"),
    (1.0,) * 3,
    tuple(np.sin(np.arange(a * b)).reshape(a, b).tolist() for a, b in ((8, 4), (12, 3))),
)
ON_THE_CHAIN = [
    made.Cylinder("a", speed_in=0.5, area=1e-6),
    made.Pump(actuators=("a",), flow=0.3),
    made.Backlash("b", encoder="link", backlash=0.01),
    made.Compliance("b", encoder="link"),
    made.SensorDrift("mount.imu.accelerometer", walk=0.1),
    Cogging("a"),
    Coasting("a", coasting=0.01),
    Notches("a", notches=0.2),
]


def stacked(trees):
    return jax.tree.map(lambda *parts: np.stack(parts), *trees)


def waving(worlds):
    for period in range(12):
        sent = np.sin(3 * period + np.arange(3) + np.arange(worlds.count)[:, None])
        worlds.advance(dict.fromkeys(worlds.robot.command_names, sent), 3)


@pytest.fixture
def check(calls, same_compiled):
    """Notes what these kinds of effect get while `run` moves the worlds. One compiled loop then
    takes each through all of that, on its own state, which must therefore keep its form."""

    def of(worlds, kinds, run=waving, **tolerances):
        worlds.reset()
        methods = {k: "step" if k.steps is rg.Effect.steps else "steps" for k in kinds}
        noted = {kind: calls(kind, name) for kind, name in methods.items()}
        run(worlds)
        for kind, every in noted.items():
            found = [call for call in every if call[0] is every[0][0]]
            effect, (state, _, values, _), _ = found[0]
            # It sees what later effects give only from its second step on.
            if found[1][1][1].keys() != found[0][1][1].keys():
                effect, (state, _, values, _), _ = (found := found[1:])[0]
            inputs = stacked([(given[1], given[3].words) for _, given, _ in found])
            fixed = {made.TIMESTEP: values.pop(made.TIMESTEP)}

            def loop(state, inputs, values, step=getattr(effect, methods[kind]), fixed=fixed):  # noqa: B008
                def once(state, now):
                    return step(state, now[0], values | fixed, Randomness(now[1]))

                return jax.lax.scan(once, state, inputs)[1]

            expected = stacked([result[1] for *_, result in found])
            assert not effect.cpu_only
            same_compiled(loop, (state, inputs, values), expected, **tolerances)

    return of


def test_a_bundled_effect(each_robot, each_active, check):
    values = {name: value * np.array([0.3, 0.5, 1.0]) for name, value in each_active.items()}
    worlds = rg.Worlds(each_robot, values, randomness=KEYS)
    kinds = {type(e) for e in each_robot.effects or assemble(each_robot).bound if e.stage}
    check(worlds, kinds - {made.Backlash, made.Compliance})  # they step only with a link's encoder


@pytest.mark.parametrize("effect", ON_THE_CHAIN, ids=lambda effect: type(effect).__name__)
def test_another_on_a_drive_or_sensor(chain, effect, check):
    robot = replace(chain, effects=[effect])
    values = {"joint.a.cogging": 0.1} if isinstance(effect, Cogging) else {}
    check(rg.Worlds(robot, values, randomness=KEYS), [type(effect)])


def test_a_learned_network_but_not_a_black_box(model_of, check):
    robot = rg.Robot(model_of(BALL), ["actuator.up.ctrl"], ["body.ball.gyro"], effects=[NETWORK])
    check(rg.Worlds(robot, count=3), [made.Learned])
    assert replace(NETWORK, box="black").cpu_only


def test_mud_that_holds_a_foot(check):
    project = rg.load(Path(rg.__file__).parent / "examples" / "quadruped")
    values = {"world.ground": MUD, "world.suction": 500.0, "world.slope[x]": 0.05}
    robot = project._stand_in.placed(0).robot
    kinds = [type(effect) for effect in robot.effects if type(effect).__name__ == "Suction"]
    check(rg.Worlds(robot, values, count=2), kinds)


def test_soil_through_a_whole_cycle(benchmark_module, check):
    """Clay stands and sand slumps, so the worlds have work to do at different times."""
    bench = benchmark_module("soil")
    worlds = rg.Worlds(bench.rig(), {"soil.cohesion": np.array([5e3, 0]), "soil.roughness": 0.03})
    rows = [*bench.cycle(0.4), *bench.cycle(0.5)[:4]]

    def dig(worlds):
        assert bench.follow(worlds, rows).true["soil.spoil.volume"][:, -1].min() > 0.3

    check(worlds, [made.Soil], dig, share=2e-3, least=1e-4)


def test_a_long_run_keeps_its_clocks(chain, check):
    """Both rates put a message exactly between two steps, or on one."""
    clocks = [
        made.SampleRate("joint.a.position", sample_rate=50),
        made.SensorDrops("joint.b.velocity", drops=0.5, message_rate=200),
        made.Vibration("mount.imu.accelerometer", vibration=1.0, vibration_frequency=130),
    ]
    worlds = rg.Worlds(replace(chain, effects=clocks), randomness=KEYS[:1])
    check(worlds, map(type, clocks), lambda w: w.advance({"joint.b.target": 1}, 400), share=1e-3)


def descendants(kind):
    return {k for child in kind.__subclasses__() for k in (child, *descendants(child))}


def test_every_other_one_that_steps_says_that_it_needs_the_cpu():
    for module in ("sensors.lidar", "vision.seeing.effect", "people.crowd.people"):
        importlib.import_module(f"realgap.{module}")
    importlib.import_module("realgap.examples.hotel.glare")
    elsewhere = ("realgap.sensors.", "realgap.vision.", "realgap.people.", "realgap.sites.")
    families = ("drives", "timing", "sensors", "air", "ground")
    checked = {k for k in bundled().values() if k.__module__.split(".")[2] in families}
    checked |= {*map(type, ON_THE_CHAIN), made.Learned, made.Soil, Suction}
    others = [
        kind
        for kind in descendants(rg.Effect) - checked
        if kind.stage
        if kind in bundled().values()
        or kind.__module__.startswith((*elsewhere, "realgap.examples."))
    ]
    assert {"Lidar", "Camera", "People", "Glare"} <= {kind.__name__ for kind in others}
    assert [kind for kind in others if not kind.cpu_only] == []
