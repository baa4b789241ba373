"""What Ray's coordination costs, and from that an estimate of how each job scales to 100 machines.

    uv run python benchmarks/cluster.py [JOB...]

It needs REALGAP_DATA and an otherwise idle machine. Without JOBs it rewrites the tables of
docs/how-to/cluster.md. The cluster is `local`: no network and no second machine is measured.
"""

import heapq
import os
import pkgutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from speed import figure, machine, rewrite
from stepping import EXAMPLES, example
from tabulate import tabulate
from timing import Row, data, seconds

import realgap as rg
from realgap import files, vision
from realgap.parallel.parcels import packed
from realgap.parallel.pieces import CLUSTER, run_piece, side_by_side
from realgap.parallel.residents import Home

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs/how-to/cluster.md"
NETWORK = 1.25e9  # bytes a second to and from the driver: 10 Gbit/s, assumed
MACHINES, CORES = 100, 16
LARGER = 100  # times
_WRITING = "realgap.vision.synthesis.writing"


class Job(NamedTuple):
    what: str
    run: Callable[[], object]
    warm: Callable[[], object]  # a small run, so that no import or compilation is timed
    grows: bool = True  # whether a user may ask for a larger one, which has more pieces
    fixed: Sequence[str] = ()  # the driver's functions that take no longer in a larger one


def jobs() -> dict[str, Job]:
    """The episodes are the bundled quadruped's, of one second, in one or two pieces."""
    data()
    pendulum, legged = rg.load(ROOT / "studies/pendulum"), rg.load(EXAMPLES / "quadruped")
    (task, _, teacher), twin = example("quadruped"), legged.varied(legged._declared)
    task, scene = replace(task, seconds=1.0, hold=0.0, events=()), vision.TableTop()
    steps = round(1024 * task.seconds * task.rate)

    def fit(logs: int, explain: bool = False) -> object:
        return rg.fit(pendulum.robot, pendulum.logs.fit[:logs], explain=explain).parameters

    def search(candidates: int) -> object:
        return rg.train(task, twin, rg.CrossEntropy(candidates=candidates, attempts=8, rounds=1))

    def practise(batch: int) -> object:
        return rg.train(task, twin, rg.PPO(batch=batch, steps=batch * 2 // 3))

    def copy(lessons: int) -> object:
        return rg.imitate(task, twin, teacher, rg.PPO(lessons=lessons))

    def test(trials: int) -> object:
        return rg.success_rate(teacher, task, twin, trials=trials)

    def render(pictures: int) -> object:
        with tempfile.TemporaryDirectory() as folder:
            return vision.synthesise(scene, folder, pictures=pictures).coco.read_text()

    return {
        "fit": Job("Fit, real pendulum", lambda: fit(3), lambda: fit(1), False),
        "explain": Job(
            "Fit and explain, real pendulum", lambda: fit(3, True), lambda: fit(1), False
        ),
        "stress": Job("Stress, 1,024 trials", lambda: test(1024), lambda: test(2)),
        "search": Job("Cross-entropy, 1,024 episodes", lambda: search(128), lambda: search(8)),
        "ppo": Job("PPO, 1,024 worlds", lambda: practise(steps), lambda: practise(256)),
        "imitate": Job(
            "Imitation, 4 × 512 episodes",
            lambda: copy(2 * steps),
            lambda: copy(1),
            fixed=["realgap.training.pupil.Pupil.learn"],
        ),
        "synth": Job(
            "Synthetic set, 8 pictures",
            lambda: render(8),
            lambda: render(2),
            fixed=[f"{_WRITING}.{name}" for name in ("_settings", "_write_models", "_write_sheet")],
        ),
    }


def comparisons() -> Iterator[Row]:
    """Each job on `--ray local` beside the same job in one process, both on every core."""
    every = jobs()

    def timed(job: Job) -> tuple[float, object]:
        job.warm()
        began, result = time.perf_counter(), job.run()
        return time.perf_counter() - began, files.plain(result)

    with rg.on_ray("local"):
        there = [timed(job) for job in every.values()]
    for job, (ours, result) in zip(every.values(), there, strict=True):
        theirs, expected = timed(job)
        if result != expected:
            sys.exit(f"{job.what}: the result on Ray is not the local one.")
        yield Row(f"{job.what}, on `--ray local`", ours, "One process", theirs, "s")


class Costs(NamedTuple):
    """In seconds."""

    start: float  # of a local cluster
    worker: float  # until a new worker has imported the simulator and answered
    trip: float  # of a round with one empty piece
    piece: float  # of the driver's CPU
    byte: float  # likewise, for a byte of a result


def coordination() -> Costs:
    began = time.perf_counter()
    with rg.on_ray("local"):
        start = time.perf_counter() - began
        worker = seconds(list, side_by_side(lambda _: rg.Worlds.__name__, [0]))
        trip = statistics.median(seconds(list, side_by_side(abs, [0])) for _ in range(100))

        def driving(count: int, size: int) -> float:
            began = time.process_time()
            sum(map(len, side_by_side(bytes, [size] * count)))
            return (time.process_time() - began) / count

        piece = driving(1000, 0)
        return Costs(start, worker, trip, piece, (driving(100, 2**22) - piece) / 2**22)


class Round(NamedTuple):
    pieces: Sequence[float]  # the CPU seconds of each
    shared: int  # bytes that every machine with a piece must fetch
    own: int  # bytes of all the pieces and their results


class Recorder(Home):
    """Takes the place of a cluster. It runs the pieces here, and notes their times and sizes."""

    def __init__(self) -> None:
        self.rounds: list[Round] = []
        self.spent = 0.0  # on pieces and on weighing their results: all that is not the driver's

    def map(self, work: Any, pieces: Sequence[Any], sent: bool = True, back: bool = True) -> Any:
        shared, own, times = _size(work), sum(map(_size, pieces)) if sent else 0, []
        for piece in pieces:
            began, result = time.process_time(), run_piece(work, piece, 1)
            times.append(time.process_time() - began)
            own += _size(result) if back else 0
            self.spent += time.process_time() - began
            yield result
        self.rounds.append(Round(times, shared, own))

    def settle(self, make: Any, pieces: Sequence[Any]) -> None:
        self._residents = list(self.map(make, pieces, back=False))

    def call(self, function: Any) -> list[Any]:
        return list(self.map(function, self._residents, sent=False))


def _size(thing: object) -> int:
    """Without the robot, the logs and the like, which a worker gets once."""
    return len(packed(thing, lambda part: "once"))


class Record(NamedTuple):
    serial: float  # the driver's own CPU seconds
    fixed: float  # those of them that do not grow with the job
    rounds: Sequence[Round]


def recorded(job: Job) -> Record:
    job.warm()
    recorder, fixed = Recorder(), []

    def timed(function: Callable[..., object]) -> Callable[..., object]:
        def call(*arguments: object) -> object:
            began, result = time.process_time(), function(*arguments)
            fixed.append(time.process_time() - began)
            return result

        return call

    with ExitStack() as stack:
        stack.callback(CLUSTER.reset, CLUSTER.set(recorder))
        patches = {name: timed(pkgutil.resolve_name(name)) for name in job.fixed}
        patches["realgap.training.ppo.residents"] = lambda: nullcontext(recorder)
        for patch in patches.items():
            stack.enter_context(mock.patch(*patch))
        began = time.process_time()
        job.run()
        return Record(time.process_time() - began - recorder.spent, sum(fixed), recorder.rounds)


def speed_up(record: Record, costs: Costs, cores: int, size: int) -> float:
    """Over one core, on MACHINES with so many cores each, for a job `size` times as large.

    Nothing overlaps: the driver's own work, then the sending, then the slowest core, round by
    round. A piece has one core. A larger job has more of the same pieces, and as much more of the
    driver's own work that is not fixed.
    """
    alone = together = record.fixed + size * (record.serial - record.fixed)
    for pieces, shared, own in record.rounds:
        count, busy = size * len(pieces), [0.0] * (MACHINES * cores)
        for piece in list(pieces) * size:
            heapq.heapreplace(busy, busy[0] + piece)
        sending = (shared * min(count, MACHINES) + size * own) / NETWORK + size * own * costs.byte
        together += costs.trip + count * costs.piece + sending + max(busy)
        alone += size * sum(pieces)
    return alone / together


def estimate(job: Job, costs: Costs) -> list[str]:
    serial, _, rounds = record = recorded(job)
    whole = serial + sum(sum(one.pieces) for one in rounds)
    cases = (1, 1), (1, LARGER), (CORES, LARGER)
    gains = [f"{speed_up(record, costs, *case):.1f}×" for case in cases]
    return [
        job.what,
        f"{whole:.1f}",
        f"{100 * serial / whole:.1f} %",
        str(len(rounds)),
        str(max(len(one.pieces) for one in rounds)),
        figure(sum(one.own for one in rounds) / 1e6),
        *(gains if job.grows else [gains[0], "", ""]),
    ]


def main() -> None:
    every, costs = jobs(), coordination()
    os.environ["REALGAP_THREADS"] = "1"
    paid = [
        ("Starting `--ray local`", f"{costs.start:.1f} s"),
        ("A new worker's first answer", f"{costs.worker:.1f} s"),
        ("A round: one empty piece, there and back", f"{1e3 * costs.trip:.1f} ms"),
        ("Each further piece, of the driver's CPU", f"{1e3 * costs.piece:.2f} ms"),
        ("Each MB of a result, of the driver's CPU", f"{1e9 * costs.byte:.2f} ms"),
    ]
    headers = [
        *("Job", "CPU s", "Serial", "Rounds", "Most pieces", "MB moved", f"{MACHINES} × 1 core"),
        *(f"{LARGER} times as large, {MACHINES} × {own}" for own in ("1 core", f"{CORES} cores")),
    ]
    rows = [estimate(every[name], costs) for name in sys.argv[1:] or every]
    tables = {
        "costs": tabulate(paid, ("", "Cost"), "github") + f"\n\n{machine()}.",
        "estimate": tabulate(rows, headers, "github", disable_numparse=True),
    }
    print(*tables.values(), sep="\n\n")
    for section, table in () if sys.argv[1:] else tables.items():
        rewrite(section, table, PAGE)


if __name__ == "__main__":
    main()
