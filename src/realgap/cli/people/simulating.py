"""The command `people simulate`."""

import hashlib
import itertools
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from realgap import files
from realgap.arrays import Array
from realgap.cli.outcome import Outcome
from realgap.cli.people.options import daytime_of
from realgap.errors import InputError, at, several
from realgap.parameters import Randomness
from realgap.people import storing
from realgap.people.crowd import exporting, simulating
from realgap.people.measures import measure
from realgap.people.patterns import DAY, Patterns, time_of_day
from realgap.progress import logger
from realgap.report.crowds import figure_rows, write_simulated
from realgap.report.terminal import paragraphs, table

_KIND = "simulated-tracks"


def simulate(options: Namespace) -> Outcome:
    source = storing.file_of(options.patterns)
    patterns, out = storing.load_patterns(options.patterns), options.out or source.parent
    path, page = options.tracks or out / "simulated.csv", out / "simulated.html"
    _spare(path, page, source)
    files.refuse_newer(record := out / "simulated.json")
    daytime = daytime_of(options.daytime) if options.daytime else patterns.watched.daytime
    seconds = patterns.watched.seconds if options.seconds is None else options.seconds
    values, written = dict(options.set or ()), [path, page]
    with at(source):
        if options.episodes is None:
            footage, episode = simulating.typical(
                patterns, seconds, options.seed, daytime, options.draws, values
            )
        else:
            hours = daytime if options.daytime else _hours(patterns, options.episodes, options.seed)
            footage = simulating.filmed(
                patterns, options.episodes, seconds, options.seed, hours, values
            )
            episode, daytime = 0, None if hours is None else float(np.ravel(hours)[0])
    if options.episodes is not None:
        written += exporting.save_episodes(out / "episodes", footage, patterns)
    _set_aside(path, record)
    exporting.write_tracks(path, footage, episode)
    tracks = footage.tracks(episode)
    made = measure(tracks) if tracks.step else None
    figures = figure_rows(patterns, made) if made else None
    since = "" if daytime is None else f" from {time_of_day(daytime)}"
    which = "the most typical" if options.episodes is None else "the first"
    among = f", {which} of {footage.count} runs" * (footage.count > 1)
    headline = (
        f"Simulated {several(len(tracks.firsts), 'person')} in {seconds:.0f} s{since}{among}."
    )
    write_simulated(page, headline, patterns, footage, episode, figures)
    data = {
        "seconds": seconds,
        "step": footage.step,
        "daytime": daytime,
        "runs": footage.count,
        "people": len(tracks.firsts),
        "measures": files.plain(made),
        "files": written,
    }
    files.store(record, _KIND, data | {"digest": _digest(path)})
    shown = table(figures.headers, figures.rows) if figures else ""
    return Outcome(data, paragraphs(headline, shown, f"Wrote {', '.join(map(str, written))}."))


def _spare(path: Path, *others: Path) -> None:
    if path.is_dir() or path.resolve() in {other.resolve() for other in others}:
        raise InputError(f"--tracks names the CSV to write, and {path} cannot be that.")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _set_aside(path: Path, record: Path) -> None:
    """`--tracks` is easily taken for an input, so only this command's last tracks are replaced."""
    if not (path.is_file() and path.stat().st_size):
        return
    if record.is_file():
        with files.stored(record, _KIND) as last:
            if last["digest"] == _digest(path):
                return
    names = (path.with_name(f"{path.stem}.before-{n}{path.suffix}") for n in itertools.count(1))
    files.write(kept := next(name for name in names if not name.exists()), path.read_bytes())
    logger.warning(f"{path} is replaced by the simulated tracks. What it held is in {kept}.")


def _hours(patterns: Patterns, count: int, seed: int) -> Array | float | None:
    """Episodes are spread through the day where the time of day matters."""
    timed: tuple[Any, ...] = (patterns.routes, patterns.spots, patterns.habits)
    if not any(pattern.hours for kind in timed for pattern in kind.values()):
        return patterns.watched.daytime
    return Randomness.seeded(seed, count, "hours").uniform("daytime", 0, DAY)
