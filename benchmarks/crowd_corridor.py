"""Speed against density in the Jülich corridor: recorded, realgap's and JuPedSim's, by PedPy.

PedPy and JuPedSim pull in Qt, so they get an environment of their own:

    uv venv peers && uv pip install -p peers pedpy jupedsim
    uv run python benchmarks/crowd_corridor.py peers/bin/python

Everything is learned on the first 60 % of each of the four runs in REALGAP_DATA, and held to the
rest. "As learned" is `people learn` and `simulate` on each run, with walls inferred from tracks.
A jam lowers the speeds that are learned in it, so "free speeds" is the harder test: it has the
corridor's real widths, each run's inflow, and only the speeds of the emptiest run. JuPedSim's
collision-free speed model gets the same, with its own defaults.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from tabulate import tabulate

from realgap.people import learn, read_tracks, simulate
from realgap.people.motion import motion_of
from realgap.people.patterns import Area
from realgap.people.tracks import Tracks

RUNS = ("uo-050-180-180", "uo-100-180-180", "uo-180-180-180", "uo-180-180-120")
SECONDS, STEP = 90.0, 0.25
EDGES = (0.25, 0.75, 1.25, 1.5, 1.75, 2.0, 2.5)  # people a square metre
LEAST_FRAMES = 10


def corridor(run: str) -> list[tuple[float, float]]:
    """1.8 m wide from y = 4 to -4, where the exit is, with a hall at each end."""
    post = 0.9 - int(run[-3:]) / 200
    left = [(-1.1, 8.3), (-1.1, 5), (0, 4), (0, -3.9), (post, -3.91), (post, -4.2), (-1.1, -4.21)]
    left.append((-1.1, -6.5))
    return left + [(1.8 - x, y) for x, y in reversed(left)]


def rows(tracks: Tracks) -> list[list[float]]:
    motion = motion_of(tracks, STEP)
    return np.c_[motion.tracks.person, motion.frame, motion.tracks.position].tolist()


def main() -> None:
    folder = Path(os.environ["REALGAP_DATA"], "people", "corridor")
    parts = {run: read_tracks(folder / f"{run}.txt").split(0.6) for run in RUNS}
    learned = {run: learn(early) for run, (early, _) in parts.items()}
    free, job = replace(learned[RUNS[0]].walking, seen=0), []
    for run, patterns in learned.items():
        walled = replace(patterns, area=Area((tuple(corridor(run)),)), walking=free)
        route = max(patterns.routes.values(), key=lambda route: route.per_hour)
        tracks = {
            "recorded": parts[run][1],
            "as learned": simulate(patterns, seconds=SECONDS, draws=1),
            "free speeds": simulate(walled, seconds=SECONDS, draws=1),
        }
        job.append(
            {
                "walls": corridor(run),
                "gate": patterns.gates[route.origin].ends,
                "per_second": route.per_hour / 3600,
                "speeds": free.speeds,
                "seconds": SECONDS,
                "step": STEP,
                "tracks": {name: rows(own) for name, own in tracks.items()},
            }
        )
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "job.json")).write_text(json.dumps(job))
        peer = [sys.argv[1], Path(__file__).with_name("crowd_corridor_peer.py"), path]
        measured = json.loads(subprocess.run(peer, check=True, stdout=subprocess.PIPE).stdout)
    table, names = [], list(measured[0])
    for low, high in itertools.pairwise(EDGES):
        row = [f"{low:g} to {high:g}"]
        for name in names:
            density, speed = np.hstack([run[name] for run in measured])
            inside = speed[(density >= low) & (density < high)]
            row.append(inside.mean() if len(inside) >= LEAST_FRAMES else None)
        table.append(row)
    speeds = np.array([row[1:] for row in table], float)
    table.append(["largest gap", None, *np.nanmax(abs(speeds[:, 1:] - speeds[:, :1]), axis=0)])
    print("Mean speed, m/s\n" + tabulate(table, ["people/m²", *names], floatfmt=".3f"))
    means = [
        [run, *("{1:.2f} at {0:.2f}".format(*np.mean(own[name], axis=1)) for name in names)]
        for run, own in zip(RUNS, measured, strict=True)
    ]
    print("\nEach run: m/s at people/m²\n" + tabulate(means, ["run", *names]))


if __name__ == "__main__":
    main()
