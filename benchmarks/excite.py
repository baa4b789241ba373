"""Intervals from a log of `excite`'s commands beside those from random multisines, all simulated.

uv run python benchmarks/excite.py [STAND-INS] [ROBOT...]

Each stand-in is first fitted on short logs. `excite` designs on that twin, and multisines of the
same band and length are scaled to the same limits across the same spread. Each log is then fitted
on its own.
"""

import logging
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from tabulate import tabulate

import realgap as rg
from realgap.identification import Excitation
from realgap.identification.excitation.rig import Rig
from realgap.identification.excitation.scaling import to_limits
from realgap.project import exciting, stages
from realgap.project.command_files import write_commands
from realgap.project.recording import record
from realgap.worlds.twin import Estimate

MULTISINES = 3  # for each stand-in
TONES = 12
EXAMPLE = Path(rg.__file__).parent / "examples/pendulum"
COGGING = '"joint.arm.cogging" = { uniform = [0.002, 0.005] }'
PENDULUM = """
[excite.limits]
"joint.arm.torque" = 0.6
"joint.arm.position" = 2.0
"joint.pole.position" = 1.2
"joint.*.velocity" = 8
"""
ARM_MODEL = """
<mujoco model="arm">
  <option timestep="0.005"/>
  <worldbody>
    <body name="upper">
      <joint name="shoulder" axis="0 1 0"/>
      <inertial pos="0 0 -0.15" mass="0.8" diaginertia="0.008 0.008 0.0004"/>
      <body name="lower" pos="0 0 -0.3">
        <joint name="elbow" axis="0 1 0"/>
        <inertial pos="0 0 -0.12" mass="0.4" diaginertia="0.003 0.003 0.0002"/>
      </body>
    </body>
  </worldbody>
</mujoco>
"""
ARM = """
model = "arm.xml"

[commands]
"joint.shoulder.target" = { column = "goal1", kp = 20, kd = 1 }
"joint.elbow.target" = { column = "goal2", kp = 6, kd = 0.2 }

[measurements]
"joint.shoulder.position" = "q1"
"joint.elbow.position" = "q2"

[record]
seconds = 2
rate = 100
amplitude = 0.25

[stand_in]
"body.*.mass" = { scale = { uniform = [0.9, 1.3] } }
"joint.shoulder.damping" = { uniform = [0.05, 0.2] }
"joint.shoulder.friction" = { uniform = [0.05, 0.2] }
"joint.elbow.damping" = { uniform = [0.02, 0.06] }
"joint.elbow.friction" = { uniform = [0.02, 0.08] }
"joint.*.armature" = { uniform = [0.002, 0.01] }
"actuator.*.delay" = { uniform = [0.01, 0.03], shared = true }
"sensor.*.position.noise" = 0.003

[excite.limits]
"joint.*.position" = 1.0
"joint.*.velocity" = 5
"joint.shoulder.torque" = 6
"joint.elbow.torque" = 2
"""
ROBOTS = ("pendulum", "arm", "cogging")


def make_project(robot: str, folder: Path) -> None:
    if robot == "arm":
        (folder / "arm.xml").write_text(ARM_MODEL)
        (folder / "realgap.toml").write_text(ARM)
        return
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    text = (folder / "realgap.toml").read_text()
    text = text[: text.index("[randomize]")] + text[text.index("[record]") :]
    text = text.replace("rate = 200", "rate = 100\nseconds = 2\namplitude = 0.25")
    (folder / "realgap.toml").write_text(
        (text.replace(COGGING, "") if robot == "pendulum" else text) + PENDULUM
    )


def multisine(
    twin: rg.Twin, experiment: rg.Experiment, like: Excitation, seed: list[int]
) -> Excitation:
    """Tones as in `record`, as large as the limits allow, at the best balance of commands."""
    rig, generator = Rig.of(twin, experiment), np.random.default_rng(seed)
    (low, high), shapes = experiment.tones, []
    for name in twin.robot.command_names:
        pitches = low * (high / low) ** ((np.arange(TONES) + generator.random(TONES)) / TONES)
        weights = np.ones(TONES) if name.endswith(".target") else np.sqrt(pitches)
        wave = (
            np.sin(2 * np.pi * (like.time[:, None] * pitches + generator.random(TONES))) @ weights
        )
        wave *= (np.minimum(like.time, like.time[::-1]) / 0.15).clip(0, 1)
        shapes.append(wave / np.abs(wave).max())
    balances = [[1.0]] if len(shapes) == 1 else [[1, ratio] for ratio in (0.5, 0.7, 1, 1.4, 2)]
    sizes = 0.5 * np.array(balances)[..., None]
    swings, usage = to_limits(
        rig,
        np.tile(shapes, (len(sizes), 1, 1)),
        sizes,
        twin.spread.draw(48, seed=seed[0]),
        None,
        10,
    )
    assert (usage <= 1).all()
    best = np.argmax(np.abs(swings).max(axis=2).prod(axis=1))
    return replace(like, commands={n: v[best] for n, v in rig.commands(swings).items()})


def fitted(folder: Path, commands: Excitation, seed: int) -> dict[str, Estimate]:
    """The estimates from the one log that these commands give on the stand-in."""
    write_commands(folder / "played.csv", commands)
    (path,) = record(rg.load(folder), seed=seed, commands=folder / "played.csv")
    project = rg.load(folder)
    twin = rg.fit(project.robot, [log for log in project.logs.fit if log.path == path], seed=seed)
    return {**twin.parameters, **twin.combinations}


def measure(robot: str, seed: int, folder: Path) -> dict[str, float]:
    """For each aimed parameter, its interval over the mean of its intervals from multisines."""
    make_project(robot, folder)
    project = rg.load(folder)
    record(project, seed=seed)
    twin, began = stages.fit(project, seed), time.process_time()
    designed = exciting.design(project, seed)
    took = time.process_time() - began
    ours = fitted(folder, designed, seed)
    theirs = [
        fitted(folder, multisine(twin, project.experiment, designed, [seed, i]), seed)
        for i in range(MULTISINES)
    ]
    ratios = {}
    for name in designed.aims:
        widths = [of[name].high - of[name].low for of in (ours, *theirs) if name in of]
        if len(widths) == 1 + MULTISINES:  # a fit lists a combination only once it is identified
            ratios[name] = widths[0] / geometric(widths[1:])
            aim = designed.aims[name]
            print(
                f"  {name}: {ratios[name]:.2f}; width {aim.now:.3g} before, {aim.expected:.3g} "
                f"forecast, {widths[0]:.3g} fitted",
                file=sys.stderr,
            )
    mean = geometric(list(ratios.values()))
    print(f"{robot} {seed}: {mean:.2f}, designed in {took:.0f} s of CPU", file=sys.stderr)
    return ratios


def geometric(values: list[float]) -> float:
    return float(np.exp(np.mean(np.log(values))))


def main() -> None:
    logging.getLogger("realgap").setLevel(logging.ERROR)
    rows = []
    for robot in sys.argv[2:] or ROBOTS:
        runs, by_kind = [], defaultdict(list)
        for seed in range(int((sys.argv[1:] or [3])[0])):
            with tempfile.TemporaryDirectory() as name:
                runs.append(measure(robot, seed, Path(name)))
            for parameter, ratio in runs[-1].items():
                by_kind[parameter.rpartition(".")[2].partition("[")[0]].append(ratio)
        means = [geometric(list(run.values())) for run in runs]
        every = [ratio for run in runs for ratio in run.values()]
        rows.append(
            (
                robot,
                f"{geometric(means):.2f} ({min(means):.2f} to {max(means):.2f})",
                f"{sum(ratio <= 0.5 for ratio in every)} of {len(every)}",
                ", ".join(f"{kind} {geometric(found):.2f}" for kind, found in by_kind.items()),
            )
        )
    print(tabulate(rows, ("Simulated robot", "Width ratio", "At most half", "By kind"), "github"))


if __name__ == "__main__":
    main()
