"""Two cores beside one. Each job runs in a process that may use only that many. Linux only."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from timing import REALGAP, Row, data, in_turns, output, seconds

STUDIES = Path(__file__).parent.parent / "studies"


def steps(name: str, worlds: int, bare: bool = False) -> float:
    import stepping

    return worlds * stepping.STEPS / stepping.both_ways(name, worlds, time.perf_counter)[bare]


def trials(name: str, count: int) -> float:
    import stepping

    import realgap as rg

    task, twin, controller = stepping.example(name)
    return seconds(partial(rg.success_rate, controller, task, twin, trials=count))


def fit() -> float:
    import realgap as rg

    project = rg.load(STUDIES / "pendulum")
    return seconds(rg.fit, project.robot, project.logs)


def command(*words: object) -> float:
    with tempfile.TemporaryDirectory() as out:
        return seconds(output, *REALGAP, *words, "--out", out)


def synth() -> float:
    mesh = next(data().glob("vision/tabletop/**/obj_000009.ply"))
    camera = data() / "vision/checkerboard/left_intrinsics.yml"
    return command("vision", "synth", mesh, "--unit", "mm", "--camera", camera, "--pictures", 40)


JOBS: dict[str, Callable[[], float]] = {
    "100 steps of 4,096 cart-poles": partial(steps, "randomization", 4096),
    "The engine's bare batch for those": partial(steps, "randomization", 4096, True),
    "100 steps of 256 quadrupeds": partial(steps, "quadruped", 256),
    "The engine's bare batch for these": partial(steps, "quadruped", 256, True),
    "A success rate from 400 quadrupeds": partial(trials, "quadruped", 400),
    "A success rate from 400 grippers": partial(trials, "grasp", 400),
    "`rg.fit`, real pendulum": fit,
    "The whole `realgap fit`, real pendulum": partial(command, "fit", STUDIES / "pendulum"),
    "The whole `realgap fit`, real arm": partial(command, "fit", STUDIES / "industrial-arm"),
    "The whole `realgap vision synth`, 40 pictures": synth,
}


def on(cores: int, job: str) -> float:
    return float(output(sys.executable, __file__, cores, job))


def comparisons() -> Iterator[Row]:
    for job in JOBS:
        two, one = in_turns([partial(on, 2, job), partial(on, 1, job)], runs=3)
        least = None if "bare" in job else 1.7  # the engine alone shows what this machine allows
        yield Row(job, two, "One core", one, "s", least, speedup=True)


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[1])])
    print(JOBS[sys.argv[2]]())
