"""The command `site build`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from realgap import files
from realgap.cli.outcome import Outcome
from realgap.cli.sites.options import scans_of, spare
from realgap.errors import listed
from realgap.report.page import number
from realgap.report.sites.building import PICTURE, write_picture
from realgap.report.terminal import bullets, paragraphs, table, wrapped
from realgap.sites import building, shaping, storing
from realgap.sites.building import Built
from realgap.sites.readers.systems import system_name
from realgap.sites.writing import write_cloud, write_splats

_CLASSES, _SPLATS = "classified.laz", "splats.ply"


def build(options: Namespace) -> Outcome:
    out = options.out or Path("site")
    written = [out / name for name in (storing.XML, storing.RECORD, PICTURE, _CLASSES, _SPLATS)]
    spare(options.scans, written)
    storing.versions(out)  # a folder that cannot take a version fails before the long work
    scans = scans_of(options, options.scans)
    built = building.build(
        scans, cell=options.cell, align=options.align, ground=options.ground, pieces=options.pieces
    )
    note = options.note or f"Built from {', '.join(path.name for path in options.scans)}."
    with files.together(out):
        site = storing.save_site(built.site, out, note)
        write_picture(out / PICTURE, built)
        points = np.vstack([scan.points for scan in built.scans])
        classes = np.hstack([np.asarray(scan.classes) for scan in built.scans])
        write_cloud(out / _CLASSES, points, site.frame, classes=classes)
        if site.look and site.look.splats:
            write_splats(out / _SPLATS, site.look)
        else:
            written.pop()
    data = {**_document(built), "version": site.version, "files": written}
    wrote = f"Wrote version {site.version} to {out}: {listed(path.name for path in written)}."
    return Outcome(data, paragraphs(_text(data), wrote))


def _document(built: Built) -> dict[str, Any]:
    site, kinds = built.site, ("ground", "other", "stray", "passing")
    codes = (shaping.GROUND, shaping.OTHER, shaping.STRAY, shaping.PASSING)
    corners = np.vstack([site.points, *site.pieces])
    median, most = np.quantile(built.distances, [0.5, 0.95])
    return {
        "cell": site.cell,
        "ground": "terrain" if site.terrain else "none" if site.floor is None else "floor",
        "pieces": len(site.pieces),
        "low": corners.min(axis=0),
        "high": corners.max(axis=0),
        "frame": site.frame,
        "points": {kind: built.count(code) for kind, code in zip(kinds, codes, strict=True)},
        "distance": {
            "median": median,
            "p95": most,
            "rms": np.sqrt(np.mean(built.distances**2)),
            "points": len(built.distances),
        },
        "scans": [
            {
                "path": scan.path,
                "notes": scan.notes,
                "pose": found and found.pose,
                "overlap": found and found.overlap,
                "error": found and found.error,
            }
            for scan, found in zip(built.scans, built.registrations, strict=True)
        ],
        "notes": built.notes,
    }


def _text(data: dict[str, Any]) -> str:
    moved = [
        (
            str(scan["path"]),
            np.linalg.norm(scan["pose"][:3, 3]),
            np.degrees(Rotation.from_matrix(scan["pose"][:3, :3]).magnitude()),
            100 * scan["overlap"],
            scan["error"],
        )
        for scan in data["scans"]
        if scan["pose"] is not None
    ]
    headers = ("aligned", "moved (m)", "turned (°)", "overlap (%)", "error (m)")
    size = " × ".join(map(number, data["high"] - data["low"]))
    ground = {"terrain": "on terrain", "floor": "on a level floor", "none": "with no ground"}
    detail = f", with detail down to {number(data['cell'])} m" if data["cell"] else ""
    frame, gap = data["frame"], data["distance"]
    origin = ", ".join(f"{value:.12g}" for value in frame.origin)
    system = system_name(frame.crs) if frame.crs else "the frame of the scan"
    placed = f" Its origin is ({origin}) m in {system}."
    counts = ", ".join(f"{count} {kind}" for kind, count in data["points"].items() if count)
    return paragraphs(
        bullets(data["notes"]),
        table(headers, moved) if moved else "",
        wrapped(
            f"The site measures {size} m: {data['pieces']} pieces {ground[data['ground']]}{detail}."
            f"{placed * bool(any(frame.origin) or frame.crs)} Points: {counts}."
        ),
        wrapped(
            f"Distance from the scan to the site: median {gap['median']:.4f} m, and 95 % "
            f"within {gap['p95']:.4f} m, over {gap['points']} of its own points."
        ),
    )
