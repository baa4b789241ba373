"""Inferred groups against UCY's labels, and the fit of the weights that infer them.

uv run python benchmarks/people_groups.py

It needs REALGAP_DATA. The weights are a logistic regression on the first 60 % of the three
street recordings. The last 40 % tests them, and so does leaving each recording out in turn.
"""

import os
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from tabulate import tabulate

from realgap.people import companions, read_tracks
from realgap.people.tracks import ALONE, Tracks

STREETS = ("zara01", "zara02", "students03")
RIDGE = 0.3


def fitted(recordings: list[Tracks]) -> np.ndarray:
    cues, signs = [], []
    for tracks in recordings:
        found = companions.candidates(tracks)
        seen = found.motion.tracks
        ids = tracks.person[tracks.firsts]
        group = tracks.groups[np.searchsorted(ids, seen.person[seen.firsts])]
        cues.append(found.cues)
        signs.append(
            np.where((group[found.a] == group[found.b]) & (group[found.a] != ALONE), 1, -1)
        )
    signed = np.vstack(cues) * np.hstack(signs)[:, None]

    def loss(weights: np.ndarray) -> float:
        return np.logaddexp(0, -signed @ weights).sum() + RIDGE / 2 * weights @ weights

    return minimize(loss, np.zeros(len(companions.CUES))).x


def f1(tracks: Tracks, weights: np.ndarray | tuple[float, ...] = companions.WEIGHTS) -> float:
    return companions.agreement(tracks, companions.with_groups(tracks, weights))[2]


def main() -> None:
    folder = Path(os.environ["REALGAP_DATA"]) / "people"
    streets = {name: read_tracks(folder / "street" / name) for name in STREETS}
    early = {name: tracks.split(0.6)[0] for name, tracks in streets.items()}
    weights = zip(companions.CUES, fitted([*early.values()]), companions.WEIGHTS, strict=True)
    print(tabulate(weights, ("cue", "fitted", "in use"), floatfmt=".1f"), end="\n\n")
    rows = []
    for name, tracks in streets.items():
        others = fitted([part for other, part in early.items() if other != name])
        whole = companions.agreement(tracks, companions.with_groups(tracks))
        rows.append((name, *whole, f1(tracks.split(0.6)[1]), f1(tracks, others)))
    headers = ("", "precision", "recall", "F1", "F1, last 40 %", "F1, fitted on the other two")
    print(tabulate(rows, headers, floatfmt=".2f"), end="\n\n")
    corridors = sorted((folder / "corridor").glob("*.txt"))
    found = [(companions.with_groups(read_tracks(path)).groups != ALONE) for path in corridors]
    shares = [(path.stem, 100 * own.mean()) for path, own in zip(corridors, found, strict=True)]
    print(tabulate(shares, ("corridor experiment", "put in groups (%)"), floatfmt=".0f"))


if __name__ == "__main__":
    main()
