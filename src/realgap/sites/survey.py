"""New scans of a site, brought into its frame and sorted into ground and the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, listed
from realgap.sites.aligning import align as aligned
from realgap.sites.carving import passing
from realgap.sites.clouds import grouped, normals, roughness, sampled, spacing
from realgap.sites.distances import distances
from realgap.sites.ground import Ground, ground_of
from realgap.sites.registering import Registration
from realgap.sites.sampling import shape_of
from realgap.sites.scan import Scan
from realgap.sites.shaping import GROUND
from realgap.sites.sight import Spots, bounds, near
from realgap.sites.site import Site

HEIGHT = 0.3  # m above the ground, of a flat scanner
_NOISE = (7, 18)  # in LAS
_SLICE = 0.25  # m to each side of that height
_USUAL_CELL = 0.05  # m, of a site that was not built from scans


@dataclass(frozen=True, eq=False)
class Survey:
    """Points are thinned, and passers-by are left out."""

    ground: Array  # (point, 3)
    rest: Array  # (point, 3)
    layer: Ground | None  # the ground as these scans have it
    passers: int  # how many points were left out as such
    cell: float  # m between points: the site's, or less where the new scans are finer


def cell_of(site: Site) -> float:
    return site.cell or _USUAL_CELL


def with_cell(site: Site) -> Site:
    """A site from a mesh is exact, however far apart the points lie that stand for it."""
    points = site.points[sampled(len(site.points), 2000)]
    points = points[np.abs(points[:, 2] - site.ground_at(points)) > cell_of(site)]
    if cell_of(site) > _USUAL_CELL and len(points) and np.median(distances(points, site)) < 1e-4:
        return replace(site, cell=_USUAL_CELL)
    return site


def tolerance_for(site: Site, scans: Sequence[Scan]) -> float:
    """m: from the site's detail and the scans' own noise, so a large change does not raise it."""
    axes = 2 if scans[0].flat else 3
    clouds = [scan.points[:, :axes] for scan in scans if scan.mesh is None]
    noise = max((roughness(cloud) for cloud in clouds if len(cloud) > 100), default=0.0)
    least = 0.1 if np.ptp(bounds(site), axis=0).max() > 3 else 0.0  # a workpiece may have less
    return float(f"{max(2 * cell_of(site), 5 * noise, least):.2g}")


def levelled(site: Site, scans: Sequence[Scan], height: float) -> list[Scan]:
    """Scans that are all flat, or none. Against a flat site, only one height can be compared."""
    if not scans:
        raise InputError("no scan was given.")
    for scan in (scan for scan in scans if scan.frame != site.frame):
        raise InputError(f"{scan.path} is not in the site's frame. Read it with frame=site.frame.")
    if not site.flat:
        if len({scan.flat for scan in scans}) > 1:
            raise InputError(
                "some scans are flat and others have heights. Give one kind at a time."
            )
        return list(scans)
    return [scan if scan.flat else _sliced(site, scan, height) for scan in scans]


def _sliced(site: Site, scan: Scan, height: float) -> Scan:
    points = shape_of(scan, cell_of(site))
    kept = np.abs(points[:, 2] - site.ground_at(points) - height) < min(_SLICE, height * 0.6)
    if not kept.any():
        raise InputError(
            f"{scan.path}: the site is a floor plan, and this scan has no points {height:g} m "
            "above its floor at z = 0. Give the --height at which to compare them."
        )
    return Scan(
        points[kept] * (1, 1, 0), frame=scan.frame, path=scan.path, format=scan.format, flat=True
    )


def placed(
    site: Site, spots: Spots, scans: Sequence[Scan], mode: str
) -> tuple[list[Scan], list[Registration | None]]:
    """The scans on the site, and how each was moved.

    Unless told to, it moves no scan that is geo-referenced, nor any on bare terrain: there a rise
    of the whole ground cannot be told from an error in the scan's height.
    """
    flat, fixed = scans[0].flat, site.frame.crs or any(site.frame.origin) or not len(spots.parts)
    if mode == "none" or (mode == "auto" and fixed):
        return list(scans), [None] * len(scans)
    points = site.points if len(site.points) and flat == site.flat else spots.points
    own = Scan(points, frame=site.frame, flat=flat)
    pairs = [aligned([own, scan], mode) for scan in scans]
    return [moved[1] for moved, _ in pairs], [found[1] for _, found in pairs]


def survey(site: Site, spots: Spots, scans: Sequence[Scan], tolerance: float) -> Survey:
    apart = max((spacing(scan.points) for scan in scans if scan.mesh is None), default=0.0)
    cell, passers = min(tolerance / 2, max(2 * apart, _USUAL_CELL)), passing(scans)
    clouds, known = [], [np.zeros((0, 3))]
    for scan, mask in zip(scans, passers, strict=True):
        if scan.classes is not None and scan.mesh is None:
            mask = mask | np.isin(scan.classes, _NOISE)
            known.append(scan.points[scan.classes == GROUND])
        clouds.append(shape_of(scan, cell, ~mask))
    if not len(points := np.vstack(clouds)):
        raise InputError(
            f"{listed(str(scan.path) for scan in scans)}: no point is left to compare."
        )
    points, classed = grouped(points, min(cell, max(apart / 2, _USUAL_CELL)))[0], np.vstack(known)
    low, layer = np.zeros(len(points), bool), None
    if not scans[0].flat and (site.terrain or site.floor is not None):
        layer = ground_of(points, cell, classed if len(classed) else None)
    if layer and len(classed):
        low = np.isfinite(near(points, classed, cell / 2))
        # Many classifiers name only some of the ground's points. The others are no things on it.
        kept = low | ~layer.holds(points)
        points, low = points[kept], low[kept]
    elif layer:
        low = _on_ground(site, spots, points, layer, cell)
    return Survey(points[low], points[~low], layer, sum(int(mask.sum()) for mask in passers), cell)


def _on_ground(site: Site, spots: Spots, points: Array, layer: Ground, cell: float) -> Array:
    """A mask of the points on the site's ground, or on the scans' own."""
    level = np.abs(points[:, 2] - site.ground_at(points)) < min(layer.thickness, cell)
    low = layer.holds(points)
    # Where a scan did not reach the ground, its lowest points lie on walls and roofs.
    doubtful = points[low & ~level]
    upright = np.abs(normals(points, 24, doubtful)[:, 2]) < 0.7
    known = np.isfinite(near(doubtful, spots.points, 2 * spots.step))
    over = doubtful + np.array([0, 0, layer.thickness])
    feet = np.isfinite(near(over, points[~low], layer.thickness))
    low[low & ~level] = ~(upright | known | feet)
    return low | level
