"""MuJoCo Warp with JAX beside the default back end, on the bundled examples' simulated stand-ins.

    uv run python benchmarks/devices.py speed [EXAMPLE ...] [--device gpu] [--worlds 4096]
    uv run python benchmarks/devices.py training [EXAMPLE ...] [--device gpu] [--worlds 4096]
    uv run python benchmarks/devices.py differences [EXAMPLE ...] [--device gpu] [--worlds 16]

The device is the GPU if there is one, else Warp on the CPU. Compiling is timed apart.
"""

import argparse
import functools
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from stepping import TITLES, example, still
from tabulate import tabulate
from timing import Row, in_turns, seconds

import realgap as rg
from realgap.parameters import Randomness
from realgap.tasks import Episodes, NeuralPolicy, run_episodes
from realgap.tasks.cases import draw_cases
from realgap.tasks.controllers import started
from realgap.training.learner import network
from realgap.worlds.assembly import assemble
from realgap.worlds.devices import CPU, WARP_CPU, device_named

RUNNING = [name for name in TITLES if name != "grasp"]  # whose object changes its kind of shape
STEPS = 100  # of the policy, in a timed episode
BATCHES = 8  # of PPO's, 64 steps of each world


def best_device() -> str:
    try:
        return device_named("gpu").name
    except rg.InputError:
        return WARP_CPU


def described(device: str) -> str:
    return "Warp on the CPU" if device == WARP_CPU else f"Warp on {device_named(device).warp.name}"


def speeds(name: str, device: str, worlds: int) -> tuple[float, float, float]:
    """Task steps a second on the device and by default, and the seconds of compiling.

    An untrained network acts, and nothing fails. Building and starting the worlds counts.
    """
    task, twin, _ = example(name)
    task = replace(task, seconds=STEPS / task.rate, hold=0.0)
    cases = draw_cases(task, twin, Randomness.seeded(0, worlds))
    sample = Episodes(task, twin, cases[:1])
    inputs, ranges = tuple(sample.observation), sample.ranges
    layers = network([len(inputs), 64, 64, len(ranges)], 0.01, np.random.default_rng(0))
    scale = np.zeros(len(inputs)), np.ones(len(inputs))
    policy = NeuralPolicy(inputs, ranges, task.rate, 0.0, *scale, tuple(layers))

    def timed(on: str) -> float:
        return seconds(lambda: run_episodes(policy, task, twin, cases, device=on, stop=False))

    first = timed(device)
    there, here = in_turns([functools.partial(timed, on) for on in (device, CPU)])
    return worlds * STEPS / there, worlds * STEPS / here, first - there


def training(name: str, device: str, worlds: int) -> tuple[float, float, float]:
    """PPO's steps a second, likewise. The second of two equal runs is timed."""
    task, twin, _ = example(name)
    method = rg.PPO(steps=BATCHES * 64 * worlds, batch=64 * worlds, seconds=STEPS / task.rate)

    def timed(on: str) -> tuple[float, float]:
        began = time.perf_counter()
        steps = rg.train(task, twin, method, device=on).rounds[-1].steps
        return steps, time.perf_counter() - began

    (_, first), (steps, there), _, (own, here) = map(timed, (device, device, CPU, CPU))
    return steps / there, own / here, first - there


def differences(name: str, device: str, worlds: int) -> list[str]:
    """How far apart positions are when both get the same commands, and how each episode ends when
    the example's controller closes the loop."""
    task, twin, controller = example(name)
    cases = draw_cases(task, twin, Randomness.seeded(0, worlds))
    here, there = (Episodes(task, twin, cases, device=on) for on in (CPU, device))
    places = [n for n, address in assemble(twin.robot).state.items() if address.field == "qpos"]
    act, apart = started(controller, here), []
    for _ in range(min(round(0.5 * task.rate), here.length)):
        commands = act()
        for episodes in here, there:
            episodes.step(commands)
        gaps = np.abs([here.state[n] - np.asarray(there.state[n]) for n in places]).max(axis=0)
        if (both := here.running & np.asarray(there.running)).any():
            apart.append(gaps[both])
    row = [f"{np.median(gaps):.0e} ({gaps.max():.0e})" for gaps in (apart[0], apart[-1])]
    row[-1] += f" at {len(apart) / task.rate:g} s"
    if controller is still:
        return [*row, "", ""]
    ends = [run_episodes(controller, task, twin, cases, device=on) for on in (CPU, device)]
    return [
        *row,
        " / ".join(f"{end.reward.mean():.4f}" for end in ends),
        " / ".join(str(end.success.sum()) for end in ends),
    ]


def comparisons() -> Iterator[Row]:
    device = best_device()
    names, worlds = ["randomization", "quadruped"], 4096
    if device == WARP_CPU:
        names, worlds = names[:1], 1024
    for name in names:
        there, here, _ = speeds(name, device, worlds)
        what = f"{TITLES[name].partition(':')[0]}, {worlds} worlds, {described(device)}"
        yield Row(what, there, "The default back end", here, "steps/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("measure", choices=("speed", "training", "differences"))
    parser.add_argument("examples", nargs="*", metavar="EXAMPLE", help=", ".join(RUNNING))
    parser.add_argument("--device")
    parser.add_argument("--worlds", type=int)
    options = parser.parse_args()
    device, names = options.device or best_device(), options.examples or RUNNING
    if options.measure == "differences":
        worlds = options.worlds or 16
        rows = [[name, *differences(name, device, worlds)] for name in names]
        head = ["One step: median (worst)", "Later", "Reward: CPU / Warp", "Successes: CPU / Warp"]
    else:
        worlds = options.worlds or (1024 if device == WARP_CPU else 4096)
        measure = speeds if options.measure == "speed" else training
        found = {name: measure(name, device, worlds) for name in names}
        rows = [
            [name, f"{there:,.0f}", f"{here:,.0f}", f"{there / here:.2f}", f"{compiling:.0f}"]
            for name, (there, here, compiling) in found.items()
        ]
        head = ["Warp, steps/s", "Default, steps/s", "Ratio", "Compiling, s"]
    print(f"{described(device)}, {worlds} worlds, all simulated")
    print(tabulate(rows, ["Example", *head], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
