"""Reading the observations that a command names, as its flags say."""

from argparse import Namespace
from dataclasses import replace

from realgap.errors import InputError
from realgap.logs.readers import moments
from realgap.people.observations import Observations
from realgap.people.readers.reading import read_tracks
from realgap.people.readers.staff import read_observations
from realgap.people.tracks import Tracks
from realgap.progress import logger, progress


def tracks_of(options: Namespace) -> list[Tracks]:
    """What reading assumed, converted or mended goes to standard error."""
    paths, found = options.tracks, []
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("a file of tracks is named twice, and its people would count twice.")
    starts = [daytime_of(text) for text in options.daytime or ()] or [None] * len(paths)
    if len(starts) != len(paths):
        raise InputError(
            f"--daytime is given {len(starts)} times for {len(paths)} files. Give it once for each."
        )
    with progress("Reading tracks", len(paths), "file") as advance:
        for path, start in zip(paths, starts, strict=True):
            tracks = read_tracks(
                path,
                unit=options.unit,
                rate=options.rate,
                daytime=start,
                homography=options.homography,
            )
            for note in tracks.notes:
                logger.info(f"{path}: {note}")
            found.append(tracks if options.part is None else _part(tracks, *options.part))
            advance()
    return found


def ungrouped(recordings: list[Tracks], options: Namespace) -> list[Tracks]:
    return [replace(one, group=None) for one in recordings] if options.infer_groups else recordings


def observations_of(options: Namespace) -> Observations | None:
    if options.observations is None:
        return None
    table = read_observations(options.observations)
    for note in table.notes:
        logger.info(f"{table.name}: {note}")
    return table


def _part(tracks: Tracks, low: float, high: float) -> Tracks:
    share = (tracks.time - tracks.time.min()) / tracks.duration
    return tracks.rows((share >= low) & ((share < high) | (high == 1)))


def daytime_of(text: str) -> float | None:
    rest, clock = moments.parted(text.strip())
    if rest or not clock:
        raise InputError(f'--daytime: "{text}" is no time of day. Write it as 14:30.')
    return moments.seconds(clock)
