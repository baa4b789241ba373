"""The commands `site compare` and `site update`."""

import hashlib
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from realgap import files
from realgap.cli.outcome import Outcome
from realgap.cli.sites.options import scans_of
from realgap.errors import InputError, several
from realgap.report.sites import changes as report
from realgap.report.sites.building import PICTURE, write_views
from realgap.report.terminal import bullets, paragraphs, show_verdicts, table, wrapped
from realgap.sites import comparing, storing
from realgap.sites.comparing import Comparison
from realgap.sites.scan import Scan
from realgap.sites.survey import HEIGHT
from realgap.sites.updating import updated

_LIST, _LAST = "changes.json", "update.json"
_SHOWN = 15


def compare(options: Namespace) -> Outcome:
    found, _, out = _compared(options)
    return _outcome(found, out)


def update(options: Namespace) -> Outcome:
    home = storing.folder_of(options.site)
    if not options.out and home.resolve().parent.name == storing.VERSIONS:
        raise InputError(
            f"{options.site} is a stored version, which stays as it is. Name the site's folder, "
            "with --version if need be."
        )
    found, scans, out = _compared(options)
    if found.doubts and not options.force:
        said = "Nothing was stored, since the scans may be in the wrong place. --force stores it."
        return _outcome(found, out, said, 1, updated=False)
    if not found.changes:
        return _outcome(found, out, "There is nothing to store.", updated=False)
    if _is_last(out, options, scans):
        said = "The newest version was made from these very scans, so nothing was stored."
        return _outcome(found, out, said, updated=False)
    note = options.note or f"Updated from {', '.join(path.name for path in options.scans)}."
    site = storing.save_site(updated(found), out, note)
    files.store(out / _LAST, "site-update", {"digest": _digest(out, options, scans)})
    write_views(out / PICTURE, site)
    said = (
        f"Stored version {site.version} as {out / storing.XML}, with "
        f"{several(len(found.changes), 'change')}. Version {found.site.version} is kept."
    )
    return _outcome(found, out, said, updated=True, new_version=site.version, note=note)


def _compared(options: Namespace) -> tuple[Comparison, list[Scan], Path]:
    site = storing.load_site(options.site, options.site_version)
    scans = scans_of(options, options.scans, site.frame)
    height = HEIGHT if options.height is None else options.height
    found = comparing.compare(
        site, scans, tolerance=options.tolerance, align=options.align, height=height
    )
    return found, scans, options.out or storing.folder_of(options.site)


def _digest(out: Path, options: Namespace, scans: Sequence[Scan]) -> str:
    """Of an update's scans and settings, and of the site that it came to."""
    settings = options.tolerance, options.align, options.height, options.site_version
    digest = hashlib.sha256(repr(settings).encode() + (out / storing.XML).read_bytes())
    for own in sorted(hashlib.sha256(scan.points.tobytes()).digest() for scan in scans):
        digest.update(own)
    return digest.hexdigest()


def _is_last(out: Path, options: Namespace, scans: Sequence[Scan]) -> bool:
    """Pieces never fit points exactly, so a repeat may find crumbs. They make no new version."""
    if not ((out / _LAST).exists() and (out / storing.XML).exists()):
        return False
    with files.stored(out / _LAST, "site-update") as last:
        return last["digest"] == _digest(out, options, scans)


def _outcome(found: Comparison, out: Path, said: str = "", status: int = 0, **more: Any) -> Outcome:
    data = {
        "site_version": found.site.version,
        "frame": found.site.frame,
        "tolerance": found.tolerance,
        "changed": bool(found.changes),
        "range_error": found.ranges,
        "distance": found.distance,
        "changes": found.changes,
        "unseen": found.unseen,
        "shares": found.shares,
        "heights": found.heights,
        "scans": [
            {"path": scan.path, "sweeps": len(scan.sweeps), "pose": fit and fit.pose}
            for scan, fit in zip(found.scans, found.registrations, strict=True)
        ],
        "doubts": found.doubts,
        "notes": list(report.notes(found)),
        "files": [out / name for name in (report.PICTURE, report.PAGE, _LIST)],
        **more,
    }
    files.store(out / _LIST, "site-changes", data)
    report.write_changes(out, found)
    rest = len(found.changes) - _SHOWN
    text = paragraphs(
        bullets(report.notes(found)),
        show_verdicts(report.verdicts(found)),
        table(*report.listing(found, found.changes[:_SHOWN])) if found.changes else "",
        f"and {rest} smaller." * (rest > 0),
        wrapped(f"Wrote {out / report.PICTURE}, {report.PAGE} and {_LIST}. {said}"),
    )
    return Outcome(data, text, status)
