"""From paths to scans in one frame."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from realgap.errors import InputError, at, several
from realgap.sites.readers.clouds import are_finite, kept
from realgap.sites.readers.content import FACES, POINTS, Content, hold
from realgap.sites.readers.conventions import Given, settled
from realgap.sites.readers.formats import format_of
from realgap.sites.readers.placing import frame_for, placed
from realgap.sites.scan import Frame, Mesh, Scan, Splats


def read_scan(
    path: Path | str,
    *,
    unit: str | float | None = None,
    z_unit: str | float | None = None,
    up: str | None = None,
    crs: str | None = None,
    topic: str | None = None,
    frame: Frame | None = None,
) -> Scan:
    """Read a cloud, mesh, map, city model, bag or CARMEN log, into metres with z up.

    `unit` and `z_unit` are names ("mm", "ft") or metres a unit; `up` is "z", "y", "down-y" and so
    on; `crs` is anything that pyproj reads; `topic` picks one of a recording's scanners. The result
    is in `frame`, or in one of its own. Whatever is wrong, or unknown and needed, is an InputError.
    """
    (scan,) = read_scans([path], unit=unit, z_unit=z_unit, up=up, crs=crs, topic=topic, frame=frame)
    return scan


def read_scans(
    paths: Sequence[Path | str],
    *,
    unit: str | float | None = None,
    z_unit: str | float | None = None,
    up: str | None = None,
    crs: str | None = None,
    topic: str | None = None,
    frame: Frame | None = None,
) -> list[Scan]:
    """As `read_scan`, with all in one frame.

    A setting is for the files that leave it unsaid. If none does, it overrules them all.
    """
    given = Given.parsed(unit, z_unit, up, crs)
    if not paths:
        raise InputError("No scan was given.")
    contents = []
    for path in paths:
        with at(path):
            contents.append(content_of(Path(path), topic))
    for index, own in enumerate(given.shared(contents)):
        with at(contents[index].scan.path):
            contents[index] = settled(contents[index], own)
    frame, scans = frame or frame_for(contents), []
    while contents:  # Each is let go once it is placed.
        with at(contents[0].scan.path):
            scans.append(placed(contents.pop(0), frame))
    return scans


def content_of(path: Path, topic: str | None) -> Content:
    """What a file holds, in its own numbers, of which all are finite."""
    format_ = format_of(path)
    content = format_.read(path, topic)
    scan = replace(content.scan, path=path, format=content.scan.format or format_.name)
    hold(len(scan.points), POINTS, "points")
    if not len(scan.points):
        raise InputError(" ".join(["it holds no points.", *scan.notes]))
    if scan.mesh:
        hold(len(scan.mesh.faces), FACES, "triangles")
        if not 0 <= scan.mesh.faces.min() <= scan.mesh.faces.max() < len(scan.points):
            raise InputError("it is damaged: a face names a vertex that is not there.")
    return replace(content, scan=_finite(scan))


def _finite(scan: Scan) -> Scan:
    mask = are_finite(scan.points)
    if splats := scan.splats:
        mask &= np.isfinite(np.c_[splats.sizes, splats.turns, splats.opacities]).all(axis=1)
    if mask.all():
        return scan
    if not mask.any():
        raise InputError(f"all of its {several(len(mask), 'point')} are NaN or infinite.")
    scan, mesh = kept(scan, mask), scan.mesh
    if mesh:
        whole = mask[mesh.faces].all(axis=1)
        if not whole.any():
            raise InputError("each of its faces has a corner that is NaN or infinite.")
        parts = None if mesh.parts is None else mesh.parts[whole]
        mesh = Mesh(scan.points, (np.cumsum(mask) - 1)[mesh.faces[whole]], parts)
    note = (
        f"Left out {several((~mask).sum(), 'point')} with NaN or infinite values, "
        f"first number {mask.argmin() + 1:,}."
    )
    splats = splats and Splats(splats.sizes[mask], splats.turns[mask], splats.opacities[mask])
    return replace(scan, mesh=mesh, splats=splats, notes=(*scan.notes, note))
