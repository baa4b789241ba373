"""The commands `people learn` and `people show`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from realgap import files
from realgap.cli.outcome import Outcome
from realgap.cli.people.options import observations_of, tracks_of, ungrouped
from realgap.errors import InputError, listed
from realgap.people import storing
from realgap.people.companions import agreement
from realgap.people.learning.learning import learn_from
from realgap.people.learning.seen import seen_in
from realgap.people.patterns import Patterns
from realgap.people.tracks import ALONE, Tracks
from realgap.progress import logger
from realgap.report.people import wording
from realgap.report.people.learned import PAGE, PICTURE, write_learned
from realgap.report.terminal import bullets, paragraphs, show_verdicts, wrapped


def learn(options: Namespace) -> Outcome:
    out, site = options.out or Path("people"), None
    if options.site:
        from realgap.sites.storing import load_site

        site = load_site(options.site)
    table, given = observations_of(options), tracks_of(options)
    seen = seen_in(ungrouped(given, options))
    patterns = _annotated(learn_from(seen, table, site, name=str(options.site)), out)
    written = [storing.save_patterns(patterns, out), out / PAGE, out / PICTURE]
    write_learned(out, patterns)
    read = [_read(*pair, options.infer_groups) for pair in zip(given, seen.recordings, strict=True)]
    scores = [
        "{path}: the inferred groups have a pairwise F1 of {f1:.2f} with its labels.".format(**one)
        for one in read
        if one["f1"] is not None
    ]
    wrote = f"Wrote {listed(path.name for path in written)} to {out}."
    data = {**files.plain(patterns), "tracks": read, "files": written}
    return Outcome(data, paragraphs(_text(patterns), *map(wrapped, scores), wrote))


def show(options: Namespace) -> Outcome:
    patterns = storing.load_patterns(options.patterns)
    out = options.out or storing.file_of(options.patterns).parent
    write_learned(out, patterns)
    return Outcome(patterns, paragraphs(_text(patterns), f"Wrote {PAGE}, {PICTURE} to {out}."))


def _annotated(patterns: Patterns, out: Path) -> Patterns:
    """With the notes of the patterns that these replace."""
    if not (file := out / storing.FILE).is_file():
        return patterns
    storing.refuse_newer(file)
    logger.info(f"{file} is kept in {out / storing.VERSIONS}, if the new patterns differ.")
    try:
        patterns, lost = storing.with_notes(patterns, storing.load_patterns(file))
    except InputError as error:
        logger.warning(f"No notes are carried over: {error}")
        return patterns
    if lost:
        logger.warning(f"The notes on {listed(lost)} are only there: those patterns are gone.")
    return patterns


def _read(given: Tracks, used: Tracks, doubted: bool) -> dict[str, Any]:
    groups = dict[int, list[int]]()
    for person, group in np.c_[used.person[used.firsts], used.groups].tolist():
        if group != ALONE:
            groups.setdefault(group, []).append(person)
    labelled = doubted and (given.groups != ALONE).any()
    return {
        "path": given.name,
        "people": len(used.firsts),
        "seconds": used.duration,
        "notes": used.notes,
        "inferred": doubted or given.group is None,
        "groups": list(groups.values()),
        "f1": agreement(given, used)[2] if labelled else None,
    }


def _text(patterns: Patterns) -> str:
    few = f"Too few observations:\n{bullets(patterns.too_few)}" if patterns.too_few else ""
    return paragraphs(show_verdicts(wording.learned(patterns)), few)
