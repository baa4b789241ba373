"""The command `people compare`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from realgap import files
from realgap.cli.outcome import Outcome
from realgap.cli.people.options import observations_of, tracks_of, ungrouped
from realgap.errors import InputError
from realgap.people import comparing, storing
from realgap.people.readers.reading import read_tracks
from realgap.people.tracks import Tracks
from realgap.report.people import wording
from realgap.report.people.compared import PAGE, write_compared
from realgap.report.terminal import bullets, paragraphs, show_verdicts, table


def compare(options: Namespace) -> Outcome:
    if not (options.tracks or options.observations):
        raise InputError("nothing to compare. Give tracks, or a table with --observations.")
    patterns = storing.load_patterns(options.patterns)
    observations, real = observations_of(options), ungrouped(tracks_of(options), options)
    simulated = [_simulated(options.simulated)] if options.simulated else []
    found = comparing.compare(
        patterns, real, observations=observations, simulated=simulated, seed=options.seed
    )
    page = (options.out or storing.file_of(options.patterns).parent) / PAGE
    write_compared(page, patterns, found)
    data = {**files.plain(found), "files": [page]}
    for key, figure in found.figures.items():
        data["figures"][key]["within"] = figure.within
    text = paragraphs(
        *(table(one.headers, one.rows) for one in wording.figure_tables(found)),
        show_verdicts(wording.compared(found)),
        bullets(found.too_few),
        f"Wrote {page}.",
    )
    return Outcome(data, text)


def _simulated(path: Path) -> Tracks:
    """A simulator knows its groups, so where it names none there were none."""
    tracks = read_tracks(path, unit="m")
    return replace(tracks, group=tracks.groups[tracks.who])
