"""From scans to a site."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, at, choices, listed
from realgap.sites.aligning import align as aligned
from realgap.sites.carving import passing
from realgap.sites.clouds import sampled
from realgap.sites.distances import distances, points_on
from realgap.sites.facets import facets
from realgap.sites.pieces import MOST_PIECES
from realgap.sites.registering import Registration
from realgap.sites.sampling import cell_for, look_of, shape_of
from realgap.sites.scan import Scan
from realgap.sites.shaping import OTHER, PASSING, shaped
from realgap.sites.site import Site
from realgap.sites.terrain import grid_for, laid, terrain_through
from realgap.sites.underlay import feet, on_own_ground, unburied, without_underside
from realgap.sites.walls.building import walls

_MEASURED = 20_000  # points
_MOST_CITY_PIECES = 50_000
_FACES_A_PIECE = 5  # a mesh with more, for the pieces allowed, is not even tried face by face


@dataclass(frozen=True, eq=False)
class Built:
    """A site, with what building it found out about the scans."""

    site: Site
    scans: tuple[Scan, ...]  # aligned, and with `classes` that say what each point was taken for
    registrations: tuple[Registration | None, ...]  # None for a scan that was not moved
    measured: Array  # (point, 3): a sample of the scans, without stray points and passers-by
    distances: Array  # (point,), m: from each of those to the site
    notes: tuple[str, ...]

    def count(self, kind: int) -> int:
        return sum(int(np.sum(scan.classes == kind)) for scan in self.scans)


def build(
    scans: Sequence[Scan],
    *,
    cell: float | None = None,
    align: str = "auto",
    ground: str = "auto",
    pieces: int | None = None,
) -> Built:
    """A site from scans in one frame, with detail down to `cell` (m) and at most `pieces` pieces.

    `ground` is "auto", which trusts a scan's own ground class; "find", which does not; or "none".
    """
    _check(scans, cell, ground, pieces)
    with at(listed(str(scan.path or "a scan") for scan in scans)):
        scans, registrations = aligned(scans, align)
        notes = [
            f"{s.path}: {r.doubt}."
            for s, r in zip(scans, registrations, strict=True)
            if r and r.doubt
        ]
        passers = passing(scans)
        classes = [np.where(mask, PASSING, OTHER).astype(np.uint8) for mask in passers]
        if scans[0].flat:
            site = walls(scans, cell, passers)
            measured = np.vstack(
                [s.points[c == OTHER] for s, c in zip(scans, classes, strict=True)]
            )
            measured[:, 2] = 1  # halfway up the walls
        else:
            site, measured = _solid(scans, classes, cell, ground, pieces, notes)
    measured = measured[sampled(len(measured), _MEASURED)]
    return Built(
        replace(site, frame=scans[0].frame, look=look_of(scans, site.cell)),
        tuple(replace(scan, classes=own) for scan, own in zip(scans, classes, strict=True)),
        tuple(registrations),
        measured,
        distances(measured, replace(site, floor=None) if site.flat and site.pieces else site),
        tuple(notes),
    )


def _check(scans: Sequence[Scan], cell: float | None, ground: str, pieces: int | None) -> None:
    if not scans:
        raise InputError("a site needs at least one scan.")
    if cell is not None and not 1e-4 <= cell <= 100:
        raise InputError(f"the cell is {cell:g} m. It must lie between 0.0001 and 100 m.")
    if pieces is not None and not 1 <= pieces <= 200_000:
        raise InputError(f"the limit on pieces is {pieces}. It must lie between 1 and 200000.")
    if ground not in (ways := ("auto", "find", "none")):
        raise InputError(f'the ground cannot be "{ground}". {choices(ground, ways, "The ways")}')
    for scan in scans:
        if scan.flat != scans[0].flat:
            raise InputError(
                f"of {scans[0].path} and {scan.path}, one is flat and the other has heights. "
                "Build a site from each."
            )
        if scan.frame != scans[0].frame:
            raise InputError(f"{scan.path} has another frame. Read scans together, by read_scans.")


def _is_city(scan: Scan) -> bool:
    return scan.format.startswith("City")


def _solid(
    scans: Sequence[Scan],
    classes: Sequence[Array],
    cell: float | None,
    ground: str,
    most: int | None,
    notes: list[str],
) -> tuple[Site, Array]:
    """The site, and the points that it should fit. It fills in `classes` and adds to `notes`."""
    hulls: list[Array] = []
    clouds, meshes = [], []
    for scan, own in zip(scans, classes, strict=True):
        room = (most or (_MOST_CITY_PIECES if _is_city(scan) else MOST_PIECES)) - len(hulls)
        if scan.mesh and len(scan.mesh.faces) <= _FACES_A_PIECE * max(room, MOST_PIECES):
            exact = facets(scan.mesh)
            if 0 < len(exact) <= room:
                hulls += exact
                meshes.append((scan, scan.mesh))
                continue
        if scan.mesh:
            notes.append(f"{scan.path} has too many faces to keep, so it is taken as points.")
            scan = replace(scan, mesh=without_underside(scan.mesh))
        clouds.append((scan, own))
    on_meshes = [points_on(mesh, _MEASURED)[0] for _, mesh in meshes]
    if clouds:
        left = max(most - len(hulls), 1) if most else MOST_PIECES
        site, measured = shaped(clouds, cell, ground, left, notes)
        measured = measured[sampled(len(measured), _MEASURED)]
    else:
        site, measured = Site(cell=cell or cell_for(np.vstack(on_meshes))), np.zeros((0, 3))
    assert site.cell
    site = replace(
        site,
        hulls=(*hulls, *site.hulls),
        points=np.vstack([site.points, *(shape_of(scan, site.cell) for scan, _ in meshes)]),
    )
    if ground != "none" and site.terrain is None and site.floor is None:
        cities = [feet(mesh) for scan, mesh in meshes if _is_city(scan)]
        if cities:
            under = np.vstack(cities)
            margin = np.vstack([under.min(axis=0) - 20, under.max(axis=0) + 20])
            site = laid(site, terrain_through(under, grid_for(margin, 1.0)), under)
            notes.append(
                "The ground is assumed: it runs from the foot of one building to the next."
            )
        elif not clouds and (grounded := on_own_ground(site, [mesh for _, mesh in meshes])):
            site, on_meshes = grounded, [unburied(points, grounded) for points in on_meshes]
        else:
            site = replace(site, floor=float(min(hull[:, 2].min() for hull in site.hulls)))
            notes.append("No ground was found, so a level floor lies under the lowest piece.")
    return site, np.vstack([measured, *on_meshes])
