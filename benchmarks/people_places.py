"""Simulated people against real ones: learned on the first 60 % of a recording, held to the rest.

uv run python benchmarks/people_places.py [--runs N] [--infer-groups] [TRACKS...]

Without TRACKS it takes the streets of REALGAP_DATA. Each run is as long as the part that was
learned from, as `people simulate` has it. With --infer-groups the learner gets no labels, and the
held-out part keeps its own. Beside them are the real people with each party moved in time, who
therefore ignore each other.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from tabulate import tabulate

from realgap.people import learn, read_tracks, simulate
from realgap.people.comparing import compare
from realgap.people.measures import measure
from realgap.people.tracks import ALONE, Tracks

STREETS = ("zara01", "zara02", "students03")
AIMS = ("speed", "standing", "grouped", "crossed", "brushed")


def heedless(tracks: Tracks) -> Tracks:
    party = np.where(tracks.groups == ALONE, -1 - np.arange(len(tracks.groups)), tracks.groups)
    party = np.unique(party, return_inverse=True)[1]
    shifts = np.random.default_rng(0).integers(0, round(30 / tracks.step), party.max() + 1)
    return replace(tracks, time=tracks.time + tracks.step * shifts[party][tracks.who])


def rows_of(path: Path, runs: int, infer: bool) -> list[tuple[str, ...]]:
    early, late = read_tracks(path).split(0.6)
    patterns = learn(replace(early, group=None) if infer else early)
    found = [compare(patterns, late, simulated=[simulate(patterns, seed=k)]) for k in range(runs)]
    learned, ignoring, rows = vars(measure(early)), vars(measure(heedless(late))), []
    for key, figure in found[0].figures.items():
        scale = 100 if figure.unit == "%" else 1
        values = scale * np.array([one.figures[key].simulated for one in found])
        met = [bool(one.figures[key].within) for one in found]
        if key == "brushed":  # its aim is a ceiling
            met = list(values <= scale * figure.tolerance)
        rows.append(
            (
                f"{figure.meaning} {figure.unit}",
                f"{scale * learned[key]:.3g}" if key in learned else "",
                f"{scale * figure.real:.3g}",
                "{:.3g} ({:.3g} to {:.3g})".format(*np.quantile(values, [0.5, 0, 1])),
                f"{sum(met)} of {runs}" if key in AIMS else "",
                f"{scale * ignoring[key]:.3g}" if key in ("crossed", "brushed") else "",
            )
        )
    for key in found[0].overlaps:
        shared = np.median([one.overlaps[key] for one in found])
        rows.append((f"{key} in common %", "", "", f"{100 * shared:.0f}", "", ""))
    return [*rows, ("changes", "", ", ".join(one.name for one in found[0].changes), "", "", "")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracks", type=Path, nargs="*")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--infer-groups", action="store_true")
    options = parser.parse_args()
    streets = (Path(os.environ["REALGAP_DATA"], "people", "street", name) for name in STREETS)
    for path in options.tracks or streets:
        headers = (path.name, "first 60 %", "held out", "simulated", "aim met", "ignoring")
        rows = rows_of(path, options.runs, options.infer_groups)
        print(tabulate(rows, headers, disable_numparse=True), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
