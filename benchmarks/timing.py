"""What the timed comparisons of `speed.py` share: a row of its tables, and the clocks."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

REALGAP = (sys.executable, "-m", "realgap")


@dataclass(frozen=True)
class Row:
    """realgap beside a peer. The ratio is `ours / theirs`, or its inverse for a `speedup`."""

    what: str
    ours: float
    peer: str
    theirs: float
    unit: str
    least: float | None = None  # the ratio's target
    most: float | None = None
    speedup: bool = False

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours if self.speedup else self.ours / self.theirs


def data() -> Path:
    if not os.environ.get("REALGAP_DATA"):
        sys.exit("Set REALGAP_DATA to the folder of the recordings.")
    return Path(os.environ["REALGAP_DATA"]).resolve()


def output(*command: object) -> str:
    """What a command prints. Its standard error is shown only if it fails."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def apart(*packages: str) -> Sequence[str]:
    """The Python of a throw-away environment that has these packages."""
    wanted = (word for package in packages for word in ("--with", package))
    return ("uv", "run", "--quiet", "--isolated", "--no-project", *wanted, "python")


def seconds(job: Callable[..., object], *arguments: object) -> float:
    """Of wall time."""
    began = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - began


def in_turns(measures: Sequence[Callable[[], float]], runs: int = 3) -> list[float]:
    """The median of each measure. They take turns, so that a slow spell meets them all."""
    found = [[measure() for measure in measures] for _ in range(runs)]
    return [statistics.median(column) for column in zip(*found, strict=True)]
