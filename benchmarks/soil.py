"""Soil against theory, fitted on a simulated rig, and its cost. See docs/methods/soil.md.

python benchmarks/soil.py [theory] [fit] [cost]
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.ndimage import map_coordinates

import realgap as rg
from realgap.arrays import Array, Named
from realgap.effects import Soil
from realgap.examples import excavator
from realgap.examples.excavator.operators import practised
from realgap.logs import Log, Logs, Series, Stretch
from realgap.monitoring import attempts
from realgap.parameters import Randomness
from realgap.worlds import Trace

Rows = list[tuple[float, ...]]

# A gantry whose carriage tilts a bucket about its cutting edge, through a load pin.
RIG = """
<mujoco model="rig">
  <option timestep="0.025" integrator="discrete"/>
  <worldbody>
    <body name="carriage">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="y" type="slide" axis="0 1 0"/>
      <joint name="z" type="slide" axis="0 0 1"/>
      <inertial pos="0 0 0" mass="500" diaginertia="100 100 100"/>
      <body name="bucket">
        <joint name="pitch" axis="0 1 0"/>
        <inertial pos="-0.4 0 0.2" mass="500" diaginertia="80 80 80"/>
        <site name="pin"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position name="x" joint="x" kp="1e7" kv="5e5"/>
    <position name="y" joint="y" kp="1e7" kv="5e5"/>
    <position name="z" joint="z" kp="1e7" kv="5e5"/>
    <position name="pitch" joint="pitch" kp="1e7" kv="5e5"/>
  </actuator>
</mujoco>
"""
AXES = ("x", "y", "z", "pitch")
COMMANDS = [f"actuator.{axis}.ctrl" for axis in AXES]
JOINTS = [f"joint.{axis}.position" for axis in AXES]
SOIL = Soil(
    body="bucket",
    edge=(0, 0, 0),
    heel=(-0.9, 0, 0),
    lip=(-0.7, 0, 1.0),
    width=1.0,
    capacity=0.8,
    corner=(-1.0, -1.6),
    size=(6.4, 6.4),
    lines=({"name": "trench", "start": (0.6, 0), "end": (2.8, 0), "points": 12},),
    areas=(
        {"name": "all", "low": (-9, -9), "high": (9, 9)},
        {"name": "spoil", "low": (-9, 0.8), "high": (9, 9)},
    ),
)
HIDDEN = {"soil.density": (1500, 2100), "soil.cohesion": (2e3, 15e3), "soil.friction": (0.45, 0.7)}


def rig(soil: Soil | None = SOIL, text: str = RIG) -> rg.Robot:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "rig.xml").write_text(text)
        model = rg.read_model(path)
    return rg.Robot(model, COMMANDS, [*JOINTS, "mount.pin.force"], effects=[soil] if soil else [])


def cycle(depth: float, rake: float = 0.6, y: float = 0.0, dump: tuple = (2.0, 2.8)) -> Rows:
    """One bucket: rows of seconds to get there, x, y, z and pitch."""
    return [
        (1.5, -0.6, y, 0.2, 0.9),
        (1.5, 0.4, y, -depth, 0.9),
        (1.0, 0.9, y, -depth, rake),
        (3.0, 3.0, y, -depth, rake),
        (1.0, 3.3, y, 0.0, 0.1),
        (0.8, 3.3, y, 1.0, -0.6),
        (1.7, *dump, 2.2, -0.6),
        (1.5, *dump, 2.2, 1.2),
        (0.5, *dump, 2.2, 1.2),
        (1.0, -0.6, y, 1.8, 0.9),
    ]


def commands(worlds: rg.Worlds, rows: Rows) -> Named:
    """Straight lines through the rows, which start from the first; (1, tick) by name."""
    times, *columns = np.array(rows, float).T
    times = np.cumsum(times) - times[0]
    ticks = worlds.timestep * np.arange(round(times[-1] / worlds.timestep))
    return {n: np.interp(ticks, times, c)[None] for n, c in zip(COMMANDS, columns, strict=True)}


def follow(worlds: rg.Worlds, rows: Rows) -> Trace:
    """The trace of the rig as it follows the rows."""
    sent = commands(worlds, rows)
    first = {name: values[:, :1] for name, values in sent.items()}
    worlds.reset(dict(zip(JOINTS, rows[0][1:], strict=True)), commands=first)
    return worlds.advance(sent, sent[COMMANDS[0]].shape[1])


def volume_error() -> float:
    """The most soil that went missing in four cycles, as a share of what was dug; in clay, in
    sand, and on rough ground with a bucket that overflows and dumps partly beside the grid."""
    values = {"soil.cohesion": np.array([5e3, 0, 5e3]), "soil.roughness": np.array([0, 0, 0.1])}
    rows = [*cycle(0.15), *cycle(0.5), *cycle(0.5, y=0.37), *cycle(0.7, dump=(5.8, 3))]
    true = follow(rg.Worlds(rig(), values), rows).true
    missing = true["soil.all.volume"] + true["soil.carried"] + true["soil.strayed"]
    dug = np.diff(true["soil.carried"]).clip(0).sum(axis=1)
    return float((abs(missing).max(axis=1) / dug).max())


def pile_slopes(repose: Array, cell: float = 0.2, loads: int = 3) -> Array:
    """The slope of a dumped pile in 24 directions, (world, direction), in degrees.

    Each is that of a line through the flank, from 15 to 75 % of the pile's height.
    """
    worlds = rg.Worlds(rig(replace(SOIL, cell=cell)), {"soil.friction": np.radians(repose)})
    rows = [row for k in range(loads) for row in cycle(0.25 * (k + 1), dump=(2.07, 2.83))]
    follow(worlds, [*rows, (15.0, *rows[-1][1:])])
    (corner, _, maps), slopes = worlds.surface, []
    radii, turns = np.arange(0, 2, 0.02), np.exp(2j * np.pi * np.arange(24) / 24)
    places = complex(2.07, 2.83) - complex(*corner) + turns[:, None] * radii
    for heights in maps:
        rays = map_coordinates(heights, [places.real / cell, places.imag / cell], order=1)
        flanks = (rays > 0.15 * heights.max()) & (rays < 0.75 * heights.max())
        slopes.append(
            [-np.polyfit(radii[f], r[f], 1)[0] for r, f in zip(rays, flanks, strict=True)]
        )
    return np.degrees(np.arctan(slopes))


def blade_force(values: Named, depth: float, rake: float) -> tuple[Array, Array, Array]:
    """What the load pin reads of a flat blade's steady cut: N of draught, and N downwards. Also
    the depth that it really ran at, since the rig gives a little."""
    blade = replace(SOIL, capacity=100.0)  # it takes the soil away, so that none heaps up
    worlds = rg.Worlds(rig(blade), values)
    true = follow(worlds, [(0, -2.0, 0, -depth, rake), (6.0, 1.0, 0, -depth, rake)]).true
    along, up = (true[f"mount.pin.force[{axis}]"][:, -20:].mean(axis=1) for axis in "xz")
    force = (along + 1j * up) * np.exp(-1j * rake)  # from the pin's frame
    weight = 9.81 * (500 + true["soil.mass"][:, -20:].mean(axis=1))
    return force.real, force.imag - weight, -true["joint.z.position"][:, -20:].mean(axis=1)


def rankine(density: Array, cohesion: Array, friction: Array, depth: Array) -> Array:
    """The passive force on a smooth, upright wall of a metre."""
    factor = (1 + np.sin(friction)) / (1 - np.sin(friction))
    return density * 9.81 * depth**2 * factor / 2 + 2 * cohesion * depth * np.sqrt(factor)


def mckyes(
    density: Array, cohesion: Array, friction: Array, on_blade: Array, depth: Array, rake: float
) -> tuple[Array, Array]:
    """Reece's equation with McKyes's factors, at the weakest of many trial planes."""
    plane = np.linspace(1e-3, np.pi - rake - on_blade - friction - 1e-3, 20_000)
    both = rake + on_blade
    below = np.cos(both) + np.sin(both) / np.tan(plane + friction)
    of_weight = (1 / np.tan(rake) + 1 / np.tan(plane)) / (2 * below)
    of_cohesion = (1 + 1 / (np.tan(plane) * np.tan(plane + friction))) / below
    force = (density * 9.81 * depth**2 * of_weight + cohesion * depth * of_cohesion).min(axis=0)
    return force * np.sin(both), force * np.cos(both)


def theory() -> None:
    print(f"Volume: at most {volume_error():.1e} of what was dug went missing")
    repose = np.array([25.0, 30, 35, 40, 45])
    for cell in (0.2, 0.1):
        for angle, slopes in zip(repose, pile_slopes(repose, cell), strict=True):
            print(f"Pile, {cell} m cells, {angle:.0f}°: {slopes.min():.1f}° to {slopes.max():.1f}°")
    soils = np.array([[1600, 0, 0.55], [1800, 5e3, 0.6], [2000, 25e3, 0.3]]).T
    values = dict(zip(HIDDEN, soils, strict=True))
    for depth in (0.1, 0.3, 0.5):
        draught, _, real = blade_force(values | {"soil.blade_friction": 0}, depth, np.pi / 2)
        print(f"Rankine, {depth} m: off by {abs(draught / rankine(*soils, real) - 1).max():.2%}")
        for rake in (30, 45, 60, 80):
            *found, real = blade_force(values, depth, np.radians(rake))
            wanted = np.array(mckyes(*soils, soils[2] * 2 / 3, real, np.radians(rake)))
            error = np.linalg.norm(found - wanted, axis=0) / np.linalg.norm(wanted, axis=0)
            print(f"McKyes, {depth} m at {rake}°: off by {error.max():.2%}")


def dug_logs(robot: rg.Robot, values: dict, count: int, cycles: int, seed: int) -> tuple[Log, ...]:
    """Logs at 10 Hz of the simulated rig, digging to depths and at rakes drawn by chance."""
    values = {**values, **{f"sensor.{axis}.position.noise": 0.002 for axis in AXES}}
    values["sensor.pin.force.noise"] = 200.0
    generator, logs = np.random.default_rng(seed), []
    for number in range(count):
        worlds = rg.Worlds(robot, values, randomness=Randomness.seeded(seed, 1, f"log {number}"))
        depths = np.cumsum(generator.uniform(0.1, 0.35, cycles))
        rows = [row for depth in depths for row in cycle(depth, generator.uniform(0.4, 1.2))]
        sent, seen = commands(worlds, rows), follow(worlds, rows).measured
        clock = worlds.timestep * np.arange(sent[COMMANDS[0]].shape[1])
        sent = {name: Series(clock, v[0]) for name, v in sent.items()}
        seen = {name: Series(clock[::4] + worlds.timestep, v[0, ::4]) for name, v in seen.items()}
        stretch = Stretch(worlds.timestep, clock[::4][-1], sent, seen)
        logs.append(Log(Path(f"dig-{number}"), (stretch,), simulated=True))
    return tuple(logs)


def soil_alone(robot: rg.Robot) -> dict[str, float]:
    """`[fit]` entries that hold all but the soil's parameters, as if fitted in the air before."""
    known = rg.Twin.ideal(robot).spread.parameters
    return {
        n: p.nominal for n, p in known.items() if not n.startswith("soil.") and "noise" not in n
    }


def fit() -> None:
    robot = rig()
    for seed in range(3):
        generator = np.random.default_rng(seed)
        hidden = {name: generator.uniform(*span) for name, span in HIDDEN.items()}
        began, held = time.process_time(), dug_logs(robot, hidden, 1, 2, 100 + seed)
        twin = rg.fit(
            robot,
            Logs(dug_logs(robot, hidden, 2, 3, seed), held),
            priors=soil_alone(robot),
            seed=seed,
        )
        for name, value in hidden.items():
            found = twin.parameters[name]
            print(
                f"Seed {seed}, {name}: hidden {value:.4g}, "
                f"fitted {found.value:.4g} ({found.low:.4g} to {found.high:.4g})"
            )
        print(f"  {time.process_time() - began:.0f} CPU s")


def cost() -> None:
    """The bundled excavator replays its scripted operator's levers, with its soil and without.

    The worlds begin one after another over the first cycle, so that they are out of step.
    """
    project = rg.load(Path(excavator.__file__).parent)
    robot = project._declared  # it has no logs yet
    twin = rg.Twin.ideal(robot)
    ((log, _),) = attempts(practised, project.task, twin, Randomness.seeded(0, 1))
    (dug,) = log.stretches
    start = {n: s.values[0] for n, s in dug.measurements.items() if n.endswith(".position")}
    bare = replace(robot, effects=[e for e in robot.effects if not isinstance(e, Soil)])
    for count in (64, 256):
        spent, late = [0.0, 0.0], np.linspace(0, 20, count)
        batches = [rg.Worlds(each, count=count) for each in (bare, robot)]
        ticks = round(1 / project.task.rate / batches[0].timestep)
        for worlds in batches:
            worlds.reset(start)
        for now in np.arange(0, dug.end, 1 / project.task.rate):
            sent = {name: s.held(now - late) * (now >= late) for name, s in dug.commands.items()}
            for which, worlds in enumerate(batches):
                began = time.process_time()
                worlds.advance(sent, ticks)
                spent[which] += 1e6 * (time.process_time() - began) / count / dug.end
        print(
            f"{count} worlds, CPU µs for a second of one world: {spent[0]:.0f} without soil, "
            f"and {spent[1] - spent[0]:.0f} more with it"
        )


if __name__ == "__main__":
    parts = {"theory": theory, "fit": fit, "cost": cost}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
