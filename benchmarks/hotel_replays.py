"""Records the simulated hotel of `realgap demo hotel`: what is observed, and the trials' replays.

JuPedSim needs Qt, so run it in an environment of its own:

    uv run --no-project --with jupedsim==1.4.2 --with pyarrow benchmarks/hotel_replays.py FOLDER

With the default seed it makes the files that are in src/realgap/examples/hotel.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
from hotel_guests import STEP, Guests
from hotel_habits import FIRST_DAY, HABITS, HOUR, Stay, day, staff_table, truths
from pyarrow import parquet

OBSERVED = np.arange(8.25, 18, 0.5)  # the hours at which a tracker records
WATCHED = 240.0  # s, each time
JITTER = 0.01  # m, of that tracker
TRIALS = 80  # replays, spread evenly over the hours of service
SERVICE = (9, 17)
LASTS = 64.0  # s, each


def clip(
    hour: float, seconds: float, rng: np.random.Generator
) -> tuple[np.ndarray, dict[str, Stay]]:
    """The rows of a clip on a new day, with its people counted from 0, and the things then."""
    things = {n: s for n, s in day(HABITS, rng).items() if s.since <= hour * HOUR < s.until}
    rows = Guests(hour * HOUR, list(things.values()), rng).rows(seconds)
    rows[:, 1] = np.unique(rows[:, 1], return_inverse=True)[1]
    return rows, things


def joined(clips: list[np.ndarray], starts: np.ndarray) -> np.ndarray:
    """In order of person, with milliseconds for steps, and ids and groups that no two share."""
    for number, (rows, start) in enumerate(zip(clips, starts, strict=True)):
        rows[:, 0] = np.rint(1000 * (start + STEP * rows[:, 0]))
        rows[:, 1] += 1000 * number
        rows[:, 4] += 1000 * number * (rows[:, 4] >= 0)
    rows = np.vstack(clips)
    return rows[np.lexsort((rows[:, 0], rows[:, 1]))]


def write(path: Path, clock: dict[str, pa.Array], rows: np.ndarray, groups: bool) -> None:
    whole = np.rint(rows * [1, 1, 100, 100, 1, 1]).astype(np.int32)
    columns = {**clock, "id": whole[:, 1], "x (cm)": whole[:, 2], "y (cm)": whole[:, 3]}
    if groups:
        columns["group"] = pa.array(whole[:, 4], mask=whole[:, 4] < 0)
    parquet.write_table(
        pa.table(columns), path, compression="zstd", compression_level=19, use_dictionary=False,
        column_encoding="DELTA_BINARY_PACKED",
    )  # fmt: skip


def observe(folder: Path, rng: np.random.Generator) -> None:
    """The tracker knows no groups, and takes the pet for a person."""
    rows = joined([clip(hour, WATCHED, rng)[0] for hour in OBSERVED], OBSERVED * HOUR)
    rows[:, 2:4] += rng.normal(0, JITTER, (len(rows), 2))
    stamps = np.datetime64(FIRST_DAY, "ms") + rows[:, 0].astype("timedelta64[ms]")
    write(folder / "tracks.parquet", {"time": pa.array(stamps)}, rows, groups=False)
    (folder / "staff.csv").write_text(staff_table(HABITS, rng))


def replay(folder: Path, rng: np.random.Generator) -> None:
    hours = np.interp((np.arange(TRIALS) + 0.5) / TRIALS, (0, 1), SERVICE)
    clips, things = zip(*(clip(hour, LASTS, rng) for hour in hours), strict=True)
    rows = joined(list(clips), LASTS * np.arange(TRIALS))
    for name, own in (("guests", rows[rows[:, 5] == 0]), ("dog", rows[rows[:, 5] == 1])):
        clock = {"time (ms)": pa.array(own[:, 0].astype(np.int32))}
        write(folder / f"hidden-{name}.parquet", clock, own, groups=True)
    hidden = {
        "habits": truths(HABITS),
        "things": {name: {"thing": h.thing, "size": h.size} for name, h in HABITS.items()},
        "seconds": LASTS,
        "replays": [{n: np.round(s[3:], 2).tolist() for n, s in own.items()} for own in things],
    }
    (folder / "hidden.json").write_text(json.dumps(hidden) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    observe(options.folder, np.random.default_rng([options.seed, 0]))
    replay(options.folder, np.random.default_rng([options.seed, 1]))


if __name__ == "__main__":
    main()
