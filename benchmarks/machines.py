"""Six real machines, each scored as its data set's own prototypes were.

uv run python benchmarks/machines.py [MACHINE...]    (needs REALGAP_DATA, with tools/ beside it)
"""

import logging
import os
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from pendulum import error
from vehicles import CASES, measure

import realgap as rg
from realgap.logs import Log

STUDIES = Path(__file__).parent.parent / "studies"
PUBLISHED = {"damping": (8.05, 5.53, 1.97), "friction": (7.14, 8.26, 6.34)}


def _kept(twin: rg.Twin) -> str:
    found = twin.explanation.kept if twin.explanation else ()
    return ", ".join(f"{t.name} on {t.part} {t.gain:.0%}" for t in found) or "no effect added"


def _pendulum_errors(data: Path, twin: rg.Twin) -> str:
    """On the five logs that `mixed.toml` holds out, by the data set's own scorer."""
    held = [log.path for log in rg.load(STUDIES / "pendulum/mixed.toml").logs.holdout]
    with tempfile.TemporaryDirectory() as folder:
        twin.save(folder)
        gentle, swings = (error(data, Path(folder, "twin.xml"), p) for p in (held[:2], held[2:]))
    return f"swing-ups {swings:.4f} rad, gentle logs {gentle:.4f}"


def pendulum(data: Path) -> Iterator[str]:
    for name in ("mixed.toml", "realgap.toml"):
        project, seconds = rg.load(STUDIES / "pendulum" / name), []
        robot, logs = project.robot, project.logs
        for explain in (False, True):
            began = time.process_time()
            twin = rg.fit(robot, logs, explain=explain)
            seconds.append(time.process_time() - began)
            yield f"{name}: {_pendulum_errors(data, twin)}; {seconds[-1]:.0f} s; {_kept(twin)}"
        yield f"{name}: --explain takes {seconds[1] / seconds[0]:.1f} plain fits' time"


def trimmed(data: Path) -> Iterator[str]:
    project = rg.load(STUDIES / "pendulum/mixed.toml")
    for cut in (0.0, 0.1, 0.23, 0.37, 0.5):
        logs = replace(project.logs, fit=tuple(g.between(cut, np.inf) for g in project.logs.fit))
        yield f"{cut} s off: {_pendulum_errors(data, rg.fit(project.robot, logs))}"


def ball_screw(data: Path) -> Iterator[str]:
    project = rg.load(STUDIES / "ball-screw")
    twin = rg.fit(project.robot, project.logs)
    found = twin.parameters | twin.combinations
    for name, published in (("inertia", 95.11), ("damping", 203.5), ("friction", 20.39)):
        value = found[f"joint.axis.{name}"].value
        yield f"{name} {value:.4g}, {value / published - 1:+.1%} from the published value"


def whole_run_error(twin: rg.Twin, log: Log) -> float:
    """The mean absolute error in radians, open loop from the run's first sample."""
    (stretch,), worlds = log.stretches, rg.Worlds(twin.robot, twin.spread.best)
    measured = stretch.measurements["joint.output.position"]
    clock = np.arange(stretch.start, stretch.end + worlds.timestep, worlds.timestep)
    sent = {name: series.held(clock)[None] for name, series in stretch.commands.items()}
    start = {"joint.output.position": measured.values[0]}
    worlds.reset(start, commands={name: values[:, :1] for name, values in sent.items()})
    (angles,) = worlds.advance(sent, len(clock)).measured["joint.output.position"]
    predicted = np.interp(measured.time, clock + worlds.timestep, angles)
    return float(np.abs(predicted - measured.values).mean())


def servo(data: Path) -> Iterator[str]:
    project = rg.load(STUDIES / "servo")
    twin = rg.fit(project.robot, project.logs)
    yield f"{1e3 * np.mean([whole_run_error(twin, log) for log in project.logs.holdout]):.1f} mrad"


def industrial_arm(data: Path) -> Iterator[str]:
    project = rg.load(STUDIES / "industrial-arm")
    found = rg.fit(project.robot, project.logs).parameters
    for name, values in PUBLISHED.items():
        fitted = [found[f"joint.joint_{j}.{name}"].value for j in (1, 2, 3)]
        pairs = zip(fitted, values, strict=True)
        yield f"{name} " + ", ".join(f"{ours:.3g} ({ours / its - 1:+.1%})" for ours, its in pairs)


def _vehicle(data: Path, case: str) -> str:
    found = measure(data, case)
    return f"{case}: {100 * found['twin']:.2f} cm; {100 * found['steady']:.1f} at constant velocity"


def quadcopter(data: Path) -> Iterator[str]:
    yield from (_vehicle(data, case) for case in CASES if case.startswith("Quadcopter"))


def car(data: Path) -> Iterator[str]:
    yield _vehicle(data, "Car")


def memory(data: Path) -> Iterator[str]:
    """`fit --explain` on the three gentle pendulum logs, each given ten times. Run it alone."""
    project = rg.load(STUDIES / "pendulum")
    rg.fit(project.robot, replace(project.logs, fit=10 * project.logs.fit), explain=True)
    yield f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB at the most"


MACHINES = (pendulum, trimmed, ball_screw, servo, industrial_arm, quadcopter, car, memory)


def main() -> None:
    if not os.environ.get("REALGAP_DATA"):
        sys.exit(__doc__)
    logging.getLogger("realgap").setLevel(logging.ERROR)
    for machine in MACHINES:
        if machine.__name__ in sys.argv[1:] or not sys.argv[1:]:
            for line in machine(Path(os.environ["REALGAP_DATA"]).resolve()):
                print(f"{machine.__name__}: {line}", flush=True)


if __name__ == "__main__":
    main()
