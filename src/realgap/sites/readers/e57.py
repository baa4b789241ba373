"""E57, through libE57: any number of scans, each with its pose."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from pye57 import ScanHeader, libe57

from realgap.arrays import Array
from realgap.errors import InputError, several
from realgap.progress import progress
from realgap.sites.readers import clouds
from realgap.sites.readers.content import POINTS, Content, colour_bytes, coordinates, hold, promised
from realgap.sites.readers.sweeps import aimed, is_one_view, spatial_pose
from realgap.sites.scan import Scan, Sweep, transformed

_CHUNK = 2**18  # points
_CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
_COLOURS = ("colorRed", "colorGreen", "colorBlue")
_AIM_ONLY = 1  # the state of a beam with a direction but no range


def read(path: Path, topic: str | None) -> Content:
    with path.open("rb") as opened:
        start = opened.read(48)
    if not start.startswith(b"ASTM-E57") or len(start) < 48:
        raise InputError("it is no E57 file, or is cut short: it has no whole header.")
    promised(struct.unpack_from("<Q", start, 16)[0], "bytes", path.stat().st_size)
    file = libe57.ImageFile(str(path), "r")
    try:
        root = file.root()
        headers = [h for h in ScanHeader.from_data3d(root["data3D"]) if h.point_count]
        hold(sum(header.point_count for header in headers), POINTS, "points")
        crs = root["coordinateMetadata"].value() if root.isDefined("coordinateMetadata") else ""
        scans = []
        with progress(f"reading {path.name}", len(headers), "scan") as advance:
            for header in headers:
                scans.append(_scan(_columns(file, header), _pose(header.node)))
                advance()
    finally:
        file.close()
    if not scans:
        raise InputError("it holds no points.")

    def joined(name: str) -> Any:
        parts = [getattr(scan, name) for scan in scans]
        return None if any(part is None for part in parts) else np.concatenate(parts)

    # The points of a scan with sweeps are their returns, so it is all of them or none.
    sweeps = tuple(s.sweeps[0] for s in scans) if all(s.sweeps for s in scans) else ()
    note = f"It holds {several(len(scans), 'scan')}" + ", with the scanner's pose" * bool(sweeps)
    colours = joined("colours")
    scan = Scan(
        joined("points"),
        colours=None if colours is None else colour_bytes(colours),
        intensities=joined("intensities"),
        sweeps=sweeps,
        notes=(f"{note}.",),
    )
    return Content(scan, 1.0, up="z", crs=crs.strip() or None)


def _columns(file: Any, header: Any) -> dict[str, Array]:
    """pye57's own reading takes colours for bytes, and believes the stated count."""
    place = _CARTESIAN if _CARTESIAN[0] in header.point_fields else _SPHERICAL
    state = "cartesianInvalidState" if place is _CARTESIAN else "sphericalInvalidState"
    names = [n for n in (*place, state, *_COLOURS, "intensity") if n in header.point_fields]
    arrays = {name: np.empty(_CHUNK, "d" if name in place else "f") for name in names}
    buffers = libe57.VectorSourceDestBuffer()
    for name, values in arrays.items():
        buffers.append(libe57.SourceDestBuffer(file, name, values, _CHUNK, True, True))
    chunks: dict[str, list[Array]] = {name: [] for name in names}
    reader, total = header.points.reader(buffers), 0
    try:
        while count := reader.read():
            total += count
            for name, values in arrays.items():
                chunks[name].append(values[:count].copy())
    finally:
        reader.close()
    promised(header.point_count, "points", total)
    return {"state" if n == state else n: np.concatenate(chunks.pop(n)) for n in names}


def _pose(node: Any) -> Array:
    def numbers(part: str, names: str, default: tuple[float, ...]) -> Array:
        if not (node.isDefined("pose") and node["pose"].isDefined(part)):
            return np.array(default)
        return np.array([node["pose"][part][name].value() for name in names])

    turn = numbers("rotation", "wxyz", (1, 0, 0, 0))
    return spatial_pose(numbers("translation", "xyz", (0, 0, 0)), turn)


def _scan(columns: dict[str, Array], pose: Array) -> Scan:
    is_spherical = _SPHERICAL[0] in columns
    if is_spherical:
        ranges, azimuths, elevations = coordinates(columns, _SPHERICAL).T
        directions = aimed(azimuths, elevations)
    else:
        directions = coordinates(columns, _CARTESIAN)
        ranges = np.linalg.norm(directions, axis=1)
        directions /= ranges[:, None]
    state = columns.get("state", np.zeros(len(ranges)))
    has_aim = (state <= _AIM_ONLY) & np.isfinite(directions).all(axis=1)
    returned = has_aim & (state == 0) & (ranges > 0) & np.isfinite(ranges)
    beams = directions * np.where(returned, ranges, 0)[:, None]
    has_colours = all(name in columns for name in _COLOURS)
    colours = np.stack([columns[name] for name in _COLOURS], axis=1) if has_colours else None
    scan = Scan(beams, colours=colours, intensities=columns.get("intensity"))
    scan, sweeps = clouds.kept(scan, returned), []
    # A cloud that was merged from several stations may have a pose as well.
    if is_spherical or is_one_view(scan.points):
        sweeps = [Sweep(pose, directions[has_aim], np.where(returned, ranges, np.nan)[has_aim])]
    points = transformed(scan.points, pose)
    return Scan(points, colours=scan.colours, intensities=scan.intensities, sweeps=tuple(sweeps))
