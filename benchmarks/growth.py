"""Time and memory for ten times the log, the worlds and the points. All inputs are simulated.

Each job runs in a process of its own. Its memory is the peak above what that process held once
the imports were done, so that the interpreter's fixed share does not flatter the ratio.
"""

import ctypes
import gc
import json
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import psutil
import stand_ins
import stepping
from site_builds import town
from timing import Row, output

import realgap as rg
from realgap import sites
from realgap.sites.writing import write_cloud

Job = Callable[[], object]


def on_logs(stage: Callable[..., object], size: int, folder: Path) -> Job:
    robot = stand_ins.robot_of("arm")
    logs = stand_ins.logs_of("arm", stand_ins.hidden(robot, [], 0), 0, seconds=size / 2)
    return partial(stage, robot, logs)


def trials(size: int, folder: Path) -> Job:
    task, twin, controller = stepping.example("randomization")
    return partial(rg.success_rate, controller, task, twin, trials=size)


def building(size: int, folder: Path) -> Job:
    write_cloud(folder / "town.las", town(size))
    return lambda: sites.build([sites.read_scan(folder / "town.las")]).site.save(folder)


JOBS = {
    "`check` on {} s of an arm's logs": (partial(on_logs, rg.check), 60),
    "`compare` on {} s": (partial(on_logs, rg.compare), 60),
    "`fit` on {} s": (partial(on_logs, rg.fit), 60),
    "`fit --explain` on {} s": (partial(on_logs, partial(rg.fit, explain=True)), 60),
    "A success rate from {} cart-poles": (trials, 10_000),
    "A site from {} points": (building, 300_000),
}


def cost(job: Job) -> tuple[float, float]:
    """Seconds of wall time, and megabytes."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or a small job would live unseen in what its inputs freed
    process, done = psutil.Process(), threading.Event()
    held = [process.memory_info().rss]

    def look() -> None:
        while not done.wait(0.002):
            held.append(process.memory_info().rss)

    threading.Thread(target=look, daemon=True).start()
    began = time.perf_counter()
    job()
    done.set()
    return time.perf_counter() - began, (max(held) - held[0]) / 1e6


def comparisons() -> Iterator[Row]:
    for title, (_, size) in JOBS.items():
        usual, large = (json.loads(output(sys.executable, __file__, title, k)) for k in (1, 10))
        what = title.format(f"{10 * size:,}")
        for unit, ours, theirs in zip(("s", "MB"), large, usual, strict=True):
            yield Row(what, ours, f"{size:,}", theirs, unit, most=12)


if __name__ == "__main__":
    prepare, size = JOBS[sys.argv[1]]
    with tempfile.TemporaryDirectory() as name:
        print(json.dumps(cost(prepare(size * int(sys.argv[2]), Path(name)))))
