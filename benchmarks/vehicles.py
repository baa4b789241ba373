"""The real quadcopter and car: how far a twin's prediction ends from the held-out log.

`machines.py` runs this.

The logs are cut into back-to-back windows. Each is replayed from its measured start, and the
figure is the mean distance at its last sample.
"""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from unittest import mock

import numpy as np

import realgap as rg
from realgap.identification.replay import Replay
from realgap.identification.windows import Windows, cut_windows
from realgap.logs import Log

STUDIES = Path(__file__).parent.parent / "studies"
IN_AIR = tuple(f"body.frame.position[{axis}]" for axis in "xyz")
ON_FLOOR = ("joint.x.position", "joint.y.position")
# The project file, its position signals, a window's seconds, and the least speed at its start.
CASES = {
    "Quadcopter, attitude prescribed": ("quadcopter/realgap.toml", IN_AIR, 0.5, 0.0),
    "Quadcopter, attitude simulated": ("quadcopter/unaided.toml", IN_AIR, 0.5, 0.0),
    "Car": ("car/realgap.toml", ON_FLOOR, 1.0, 0.3),
}


def whole_windows(
    robot: rg.Robot, logs: Sequence[Log], place: Sequence[str], seconds: float, speed: float
) -> Windows:
    windows = cut_windows(robot, logs, seconds)
    speeds = np.linalg.norm([windows.at_start[name].rate[:, 0] for name in place], axis=0)
    return windows.only(np.flatnonzero((windows.filled == 1) & (speeds > speed)))


def end_distance(windows: Windows, predicted: np.ndarray, place: Sequence[str]) -> float:
    """The mean distance in metres. `predicted` is (window, signal, sample)."""
    rows = [windows.signals.index(name) for name in place]
    last = windows.valid[:, rows].sum(axis=2, keepdims=True) - 1
    errors = np.take_along_axis((predicted - windows.measured)[:, rows], last, axis=2)
    return float(np.linalg.norm(errors, axis=1).mean())


def measure(data: Path, case: str) -> dict[str, float]:
    """Fit one study, and score it and a constant velocity on its held-out log."""
    file, place, seconds, speed = CASES[case]
    with mock.patch.dict(os.environ, REALGAP_DATA=str(data)):
        project = rg.load(STUDIES / file)
        logs = project.logs
    started = time.perf_counter()
    twin = rg.fit(project.robot, logs)
    took = time.perf_counter() - started
    windows = whole_windows(twin.robot, logs.holdout, place, seconds, speed)
    best = {name: np.array([value]) for name, value in twin.spread.best.items()}
    starts = [windows.at_start[name] for name in windows.signals]
    steady = [s.value + s.rate * windows.offsets[:, i] for i, s in enumerate(starts)]
    return {
        "twin": end_distance(windows, Replay(twin.robot, windows).predict(best)[0], place),
        "steady": end_distance(windows, np.stack(steady, axis=1), place),
        "windows": len(windows),
        "seconds": took,
    }
