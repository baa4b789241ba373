"""From columns of numbers to a scan, and what the shape of a cloud says of how it was taken."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from realgap.arrays import Array
from realgap.errors import several
from realgap.sites.readers.content import colour_bytes, coordinates
from realgap.sites.readers.placing import FAR
from realgap.sites.readers.sweeps import has_rings, is_one_view, is_station, sweep_of
from realgap.sites.scan import Scan, transformed

_COLOURS = (
    ("red", "green", "blue"),
    ("r", "g", "b"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
)
_MANY_ZEROS = 10  # a drawn shape may have a corner at the origin, once for each side


def attributed(columns: Mapping[str, Array]) -> Scan:
    """The points in `columns`, with their colours, intensities and classes."""
    columns = {name.lower().removeprefix("scalar_"): np.ravel(v) for name, v in columns.items()}
    colours = next(
        (
            colour_bytes(np.stack([columns[name] for name in names], axis=1))
            for names in _COLOURS
            if set(names) <= set(columns)
        ),
        None,
    )
    packed = columns.get("rgb", columns.get("rgba"))
    if packed is not None and packed.dtype.itemsize == 4:  # as PCL has it, even in a float
        colours = np.ascontiguousarray(packed).view(np.uint8).reshape(-1, 4)[:, 2::-1]
    intensities, classes = columns.get("intensity"), columns.get("classification")
    return Scan(
        coordinates(columns),
        colours=colours,
        intensities=None if intensities is None else intensities.astype(np.float32),
        classes=None if classes is None else classes.astype(np.uint8),
    )


def are_finite(points: Array) -> Array:
    return np.isfinite(points[:, 0]) & np.isfinite(points[:, 1]) & np.isfinite(points[:, 2])


def kept(scan: Scan, mask: Array) -> Scan:
    """Those of a cloud's points."""
    colours, intensities, classes = (
        None if values is None else values[mask]
        for values in (scan.colours, scan.intensities, scan.classes)
    )
    return replace(
        scan, points=scan.points[mask], colours=colours, intensities=intensities, classes=classes
    )


def recognised(scan: Scan, rows: int = 1, viewpoint: Array | None = None) -> Scan:
    """A cloud, with a sweep if it plainly is one, or as flat if it is a floor plan.

    It has more `rows` than 1 if it is organised. `viewpoint`, (4, 4), is the pose its file states.
    """
    beams, notes = scan.points, list(scan.notes)
    finite, zero = are_finite(beams), ~np.logical_or.reduce(beams.T)
    returned = finite & ~zero
    if not returned.any():
        return scan
    sample = beams[np.flatnonzero(returned)[:: 1 + len(beams) // 20_000]]
    is_far = np.abs(sample).max(axis=1).min() > FAR
    has_misses = zero.sum() >= _MANY_ZEROS or (zero.any() and (is_far or rows > 1))
    if has_misses:
        notes.append(f"Left out {several(zero.sum(), 'point')} at (0, 0, 0), which is no return.")
    pose = None
    if not is_far and (has_rings(sample) or (has_misses and is_one_view(beams[returned]))):
        pose = np.eye(4) if viewpoint is None else viewpoint
    elif viewpoint is not None:
        # Some programs leave the points in the sensor's frame, and others move them out of it.
        inside = transformed(beams, np.linalg.inv(viewpoint))
        if is_one_view(inside[returned]):
            beams, pose = inside, viewpoint
        elif not is_far and is_one_view(beams[returned]):
            pose = viewpoint
    elif not is_far and (rows > 1 or is_station(sample)) and is_one_view(beams[returned]):
        pose = np.eye(4)
    if pose is not None and (has_misses or not zero.any()):
        sweep = sweep_of(np.where(returned[:, None], beams, np.nan), pose, rows)
        if not finite.all():
            notes.append(f"Took {several((~finite).sum(), 'point')} with NaN as no return.")
        where = "the origin" if viewpoint is None else "its VIEWPOINT"
        notes.append(f"It is one sweep of a scanner, which is taken to stand at {where}.")
        points = scan.points[returned] if viewpoint is None else sweep.points
        scan = replace(kept(scan, returned), points=points, sweeps=(sweep,))
    elif has_misses:
        scan = kept(scan, ~zero)
    scan = replace(scan, notes=tuple(notes))
    return flattened(scan) if _is_plan(scan.points, sample) else scan


def flattened(scan: Scan) -> Scan:
    """A cloud at one height, as a floor plan."""
    sweeps = tuple(replace(s, pose=s.pose * _ONTO_FLOOR) for s in scan.sweeps)
    note = "All of its points are at one height, so it is taken as a floor plan."
    points = scan.points * (1, 1, 0)
    return replace(scan, points=points, sweeps=sweeps, flat=True, notes=(*scan.notes, note))


_ONTO_FLOOR = np.ones((4, 4))
_ONTO_FLOOR[2, 3] = 0


def _is_plan(points: Array, sample: Array) -> bool:
    """Whether points at one height draw lines, as walls do, and do not fill an area, as a floor."""
    if np.ptp(sample[:, 2]) > 0 or np.nanmax(points[:, 2]) > np.nanmin(points[:, 2]):
        return False
    sample = np.unique(sample[:, :2], axis=0)
    if len(sample) < 64 or not np.isfinite(np.ptp(sample, axis=0)).all():
        return False
    counts, *_ = np.histogram2d(sample[:, 0], sample[:, 1], bins=int(np.sqrt(len(sample) / 2)))
    return bool((counts > 0).mean() < 0.5)
