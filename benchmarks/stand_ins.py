"""Simulated stand-ins with hidden values and planted effects, for the benchmarks of fitting."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import realgap as rg
from realgap import effects as fx
from realgap.examples.pendulum.cogging import Cogging
from realgap.logs import Log, Series, Stretch
from realgap.parameters import Randomness
from realgap.robot import Command

POLE = """<mujoco><option timestep="0.004"/><worldbody><body name="a">
<joint name="a" axis="0 1 0" armature="0.01"/>
<inertial pos="0 0 -0.25" mass="0.5" diaginertia="0.01 0.01 0.0001"/></body></worldbody></mujoco>"""
ARM = """<mujoco><option timestep="0.004"/><worldbody><body name="a">
<joint name="a" axis="0 1 0" armature="0.01"/>
<inertial pos="0 0 -0.15" mass="0.8" diaginertia="0.008 0.008 0.0004"/>
<body name="b" pos="0 0 -0.3"><joint name="b" axis="0 1 0" armature="0.003"/>
<inertial pos="0 0 -0.12" mass="0.4" diaginertia="0.003 0.003 0.0002"/>
</body></body></worldbody></mujoco>"""
# name: model, each command with its size, and the quantities measured
ROBOTS = {
    "pole": (POLE, {Command("joint.a.torque"): 0.7}, ("position", "velocity")),
    "arm": (
        ARM,
        {Command("joint.a.torque"): 1.5, Command("joint.b.torque"): 0.35},
        ("position", "velocity"),
    ),
    "servo": (POLE, {Command("joint.a.target", kp=4.0, kd=0.2): 0.5}, ("position",)),
}
# name: the effect on the joint "a", and the range of each of its parameters
PLANTED = {
    "lag": (fx.Lag("a"), {"actuator.a.lag": (0.03, 0.07)}),
    "dead_zone": (fx.DeadZone("a"), {"actuator.a.dead_zone": (0.05, 0.15)}),
    "saturation": (fx.Saturation("a"), {"actuator.a.saturation": (0.5, 0.8)}),
    "rate_limit": (fx.RateLimit("a"), {"actuator.a.rate_limit": (4.0, 7.0)}),
    "force_offset": (fx.ForceOffset("a"), {"actuator.a.offset": (0.03, 0.1)}),
    "stribeck": (
        fx.Stribeck("a"),
        {"joint.a.stiction": (0.05, 0.15), "joint.a.stribeck_speed": (0.2, 0.6)},
    ),
    "load_friction": (fx.LoadFriction("a"), {"joint.a.load_friction": (0.1, 0.3)}),
    "gearbox": (fx.Gearbox("a"), {"joint.a.backdrive": (0.2, 0.5)}),
    "backlash": (fx.Backlash("a"), {"joint.a.backlash": (0.01, 0.04)}),
    "compliance": (fx.Compliance("a"), {"joint.a.compliance": (0.02, 0.06)}),
    "cable_drag": (
        fx.CableDrag("a"),
        {"joint.a.cable_stiffness": (0.2, 0.5), "joint.a.cable_rest": (0.2, 0.5)},
    ),
    "cogging": (Cogging("a"), {"joint.a.cogging": (0.03, 0.1)}),
    "square_damping": (fx.SquareDamping("a"), {"joint.a.square_damping": (0.01, 0.03)}),
}


def robot_of(name: str) -> rg.Robot:
    xml, commands, quantities = ROBOTS[name]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, f"{name}.xml").write_text(xml)
        model = rg.read_model(Path(folder, f"{name}.xml"))
    signals = [f"joint.{joint}.{q}" for joint in model.names("joint") for q in quantities]
    return rg.Robot(model, commands, signals)


def hidden(robot: rg.Robot, planted: list[str], seed: int, share: float = 1.0) -> rg.Twin:
    """A stand-in. `share` weakens the planted effects, of which it must then be no limit."""
    rules = {
        "body.*.mass": {"scale": {"uniform": [0.8, 1.25]}},
        "joint.*.armature": {"scale": {"uniform": [0.6, 1.5]}},
        "joint.*.damping": {"uniform": [0.01, 0.04]},
        "joint.*.friction": {"uniform": [0.02, 0.06]},
        "actuator.*.delay": {"uniform": [0.005, 0.025], "shared": True},
        "sensor.*.position.noise": 0.0005,
    }
    if "joint.a.velocity" in robot.measurements:
        rules["sensor.*.velocity.noise"] = 0.02
    for name in planted:
        for place, (parameter, ends) in enumerate(PLANTED[name][1].items()):
            rules[parameter] = {"uniform": [end * (1 if place else share) for end in ends]}
    twin = rg.Twin.ideal(replace(robot, effects=[PLANTED[n][0] for n in planted])).randomized(rules)
    drawn = twin.spread.draw_with(Randomness.seeded(seed, 1, "hidden"))
    best = {name: float(values[0]) for name, values in drawn.items()}
    return replace(twin, spread=replace(twin.spread, best=best, rules={}))


def logs_of(
    name: str, stand_in: rg.Twin, seed: int, count: int = 2, seconds: float = 8
) -> list[Log]:
    """Logs at 250 Hz under sums of sines."""
    worlds = rg.Worlds(
        stand_in.robot, stand_in.spread.best, randomness=Randomness.seeded(seed, count)
    )
    time = worlds.timestep * np.arange(round(seconds / worlds.timestep))
    generator, sent = np.random.default_rng(seed), {}
    for command, size in ROBOTS[name][1].items():
        pitches = np.exp(generator.uniform(np.log(0.15), np.log(4), (count, 10, 1)))
        waves = np.sin(2 * np.pi * (pitches * time + generator.random((count, 10, 1))))
        sent[command.name] = size * waves.sum(axis=1) / 3
    first, rest = worlds.reset().measured, worlds.advance(sent, len(time)).measured
    seen = {n: np.hstack([first[n], rest[n][:, :-1]]) for n in rest}

    def stretch(i: int) -> Stretch:
        parts = ({n: Series(time, values[i]) for n, values in of.items()} for of in (sent, seen))
        return Stretch(0.0, time[-1], *parts)

    return [Log(Path(f"{name}-{seed}-{i}"), (stretch(i),), simulated=True) for i in range(count)]
