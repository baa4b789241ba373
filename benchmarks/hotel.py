"""The simulated hotel: four ways of training over three seeds, and the recovery of its habits.

uv run python benchmarks/hotel.py table [--out DIR] [--seeds 0 1 2]
uv run python benchmarks/hotel.py habits

Each seed's trials are kept in DIR and not run again, so an interrupted run goes on.
"""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import hotel_habits
import numpy as np
from tabulate import tabulate

import realgap as rg
from realgap import files, people, sites
from realgap.examples.hotel import experiment, scores
from realgap.examples.hotel.stand_in import Hotel, Trials
from realgap.examples.hotel.teacher import Teacher

HOTELS = 20  # with other habits


def trials_of(seed: int, out: Path) -> dict[str, Trials]:
    if not (kept := out / "trials.json").exists():
        began = time.process_time()
        result = experiment.run(out, seed)
        print(f"{result}\nSeed {seed} took {time.process_time() - began:.0f} CPU s.\n", flush=True)
        project = rg.load(experiment.FOLDER)
        exact = experiment.worlds(project, people.Patterns.load(out / "people"))["empty"]
        hotel = Hotel(experiment.FOLDER, exact, project.task, seed)
        taught = hotel.run(Teacher, np.arange(experiment.TRIALS))[0]
        files.write(kept, json.dumps(files.plain({**result.trials, "teacher": taught})))
    stored = json.loads(kept.read_text())
    return {name: Trials._make(np.array(columns, float)) for name, columns in stored.items()}


def table(seeds: list[int], out: Path) -> None:
    runs = [trials_of(seed, out / str(seed)) for seed in seeds]
    ways = {name: [run[name] for run in runs] for name in runs[0]}
    rows = [
        (
            name,
            *scores.score(own).cells,
            scores.ruder(own, ways["unstructured"]).text(2),
            ", ".join(f"{100 * one.delivered.mean():.0f}" for one in own),
            ", ".join(f"{one.interruptions.mean():.2f}" for one in own),
        )
        for name, own in ways.items()
    ]
    extra = ("Over unstructured", "Delivered by seed", "Interruptions by seed")
    print(tabulate(rows, (*scores.HEADERS, *extra), "github"))


def habits() -> None:
    """The demo's hotel, and others whose carts and sun keep to other angles and hours."""
    truths = hotel_habits.truths(hotel_habits.HABITS)
    own = list(scores.recovered(experiment.learn(), truths))
    tracks = people.read_tracks(experiment.FOLDER / "tracks.parquet").split(0.05)[0]
    site, errors = sites.Site.load(experiment.FOLDER / "hotel.xml"), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(HOTELS):
            rng, hidden = np.random.default_rng(seed), dict(hotel_habits.HABITS)
            for name in ("west", "east"):
                hidden[name] = hidden[name]._replace(degrees=rng.uniform(20, 160))
            hours = rng.uniform(12, 15.5) + np.array([0, rng.uniform(1, 2)])
            for name in ("glare", "cat"):
                hidden[name] = hidden[name]._replace(hours=tuple(hours))
            (path := Path(folder) / "staff.csv").write_text(hotel_habits.staff_table(hidden, rng))
            patterns = people.learn(tracks, people.read_observations(path), site=site)
            for one in scores.recovered(patterns, hotel_habits.truths(hidden)):
                errors[one.habit, one.quantity].append(one.error)
    rows = []
    for one in own:
        others = np.array(errors[one.habit, one.quantity])
        seen = np.median(others), others.max(), (others <= one.allowed).sum()
        rows.append((one.habit, one.quantity, one.truth, one.learned, one.error, one.unit, *seen))
    headers = ("Habit", "Quantity", "Hidden", "Learned", "Off by", "")
    headers += (f"{HOTELS} others: median", "worst", "within the limit")
    print(tabulate(rows, headers, "github", floatfmt=".2f"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("table", "habits"))
    parser.add_argument("--out", type=Path, default=Path("out/hotel"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    if options.what == "table":
        table(options.seeds, options.out)
    else:
        habits()


if __name__ == "__main__":
    main()
