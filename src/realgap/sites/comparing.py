"""Where new scans disagree with a site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, listed
from realgap.sites import sight
from realgap.sites.clouds import sampled
from realgap.sites.distances import distances
from realgap.sites.heights import Heights, ground_changes
from realgap.sites.regions import Region, largest_first, thing, things
from realgap.sites.registering import Registration
from realgap.sites.scan import Scan
from realgap.sites.sight import GONE, THERE, UNSEEN, Spots, near
from realgap.sites.site import CLIMBS, Site
from realgap.sites.survey import (
    HEIGHT,
    Survey,
    cell_of,
    levelled,
    placed,
    survey,
    tolerance_for,
    with_cell,
)

_MEASURED = 20_000  # points
_LEAST_OVERLAP = 0.3
_RINGS = 0.025  # rad: about the gap between a LiDAR's rings
_CLEAR = 0.3  # the share of a change that must lie clear of what could explain it


@dataclass(frozen=True)
class Errors:
    """The sizes of errors in m. A return that the site does not give counts as infinitely wrong."""

    count: int
    median: float
    p90: float
    bias: float  # the median with its sign
    within_10_cm: float  # a share

    @classmethod
    def of(cls, errors: Array) -> "Errors":
        median, high = np.quantile(np.abs(errors), [0.5, 0.9], method="lower")
        bias = np.quantile(errors, 0.5, method="lower")
        share = np.mean(np.abs(errors) <= 0.1)
        return cls(len(errors), float(median), float(high), float(bias), float(share))


@dataclass(frozen=True, eq=False)
class Comparison:
    site: Site
    scans: tuple[Scan, ...]  # aligned
    registrations: tuple[Registration | None, ...]  # None for a scan that was not moved
    tolerance: float  # m
    height: float | None  # m above the ground, if the comparison is flat
    range_errors: Array  # (return,), m: real less virtual; empty with no poses
    distance: Errors  # from the new points to the site
    changes: tuple[Region, ...]  # the largest first
    unseen: tuple[Region, ...]
    heights: Heights | None
    survey: Survey
    spots: Spots
    states: Array  # (spot,): UNSEEN, THERE or GONE

    doubts: tuple[str, ...]  # why the scans may be in the wrong place
    notes: tuple[str, ...]

    @property
    def ranges(self) -> Errors | None:
        return Errors.of(self.range_errors) if len(self.range_errors) else None

    @property
    def shares(self) -> dict[str, float]:
        """Of the surface of the site's pieces."""
        counts = np.bincount(self.states, minlength=3) / max(len(self.states), 1)
        return {"there": counts[THERE], "gone": counts[GONE], "unseen": counts[UNSEEN]}

    def points(self, *kinds: str) -> Array:
        return np.vstack([np.zeros((0, 3)), *(c.points for c in self.changes if c.kind in kinds)])


def compare(
    site: Site,
    scans: Sequence[Scan],
    *,
    tolerance: float | None = None,
    align: str = "auto",
    height: float = HEIGHT,
) -> Comparison:
    """Set scans, read in the site's frame, beside the site.

    A change must exceed `tolerance` (m). `height` (m) is that of a flat scanner above the ground.
    """
    if tolerance is not None and not 1e-3 <= tolerance <= 100:
        raise InputError(f"the tolerance is {tolerance:g} m. It must lie between 0.001 and 100 m.")
    if not 0 < height < (2 if site.flat else 1000):
        raise InputError(f"a height of {height:g} m is not between the floor and the walls' top.")
    site, given = with_cell(site), tolerance
    scans = levelled(site, scans, height)
    tolerance, flat = given or tolerance_for(site, scans), scans[0].flat
    level = height if flat else None
    whole = sight.spots_of(site, tolerance / (4 if flat else 2), level)
    scans, registrations = placed(site, whole, scans, align)
    _require_nearby(site, scans)
    new, sweeps = survey(site, whole, scans, tolerance), [w for s in scans for w in s.sweeps]
    beams, spots = sight.follow(site, sweeps, tolerance, level), whole
    if site.flat == flat:
        spots = sight.scanned(whole, site.points, tolerance)
    states, gone = _gone(site, spots, new, beams, scans, tolerance)
    least = given or min(tolerance, max(0.1, cell_of(site) / 8))
    heights, moved = ground_changes(site, new.ground, least)
    missing = _missing(site, whole, new, scans, tolerance, least)
    hidden, step = spots.points[states == UNSEEN], max(tolerance, 2 * spots.step)
    unseen = [thing("unseen", hidden[own], step, flat) for own in things(hidden, step, flat)]
    some = np.vstack([new.ground, new.rest])
    some = some[sampled(len(some), _MEASURED)]
    apart = near(some, whole.points, np.inf) if flat else distances(some, site)
    fits = zip(scans, registrations, strict=True)
    doubts = [f"{scan.path}: {fit.doubt}." for scan, fit in fits if fit and fit.doubt]
    if (overlap := np.mean(apart < max(tolerance, 2 * cell_of(site)))) < _LEAST_OVERLAP:
        doubts.append(f"Only {100 * overlap:.0f} % of the new points lie on the site.")
    return Comparison(
        site, tuple(scans), tuple(registrations), tolerance, level, beams.errors, Errors.of(apart),
        largest_first([*missing, *gone, *moved]), largest_first(unseen), heights, new, spots,
        states, tuple(doubts), tuple(_notes(scans, new, level)),
    )  # fmt: skip


def _require_nearby(site: Site, scans: Sequence[Scan]) -> None:
    low, high = sight.bounds(site)
    for scan in scans:
        gap = np.maximum(low - scan.points[:, :2].max(0), scan.points[:, :2].min(0) - high).max()
        if gap > (high - low).max():
            raise InputError(
                f"{scan.path} lies {gap:.0f} m outside the site. Check its --unit and --crs, or "
                "find its place with --align search."
            )


def _stations(scans: Sequence[Scan]) -> Array:
    return np.reshape([sweep.pose[:3, 3] for scan in scans for sweep in scan.sweeps], (-1, 3))


def _is_one_ring(own: Array, others: Array, stations: Array) -> bool:
    """Whether points, with the others near them, are one ring's trace, which shows no shape."""
    if not len(stations) or np.ptp(own[:, 2]) > np.ptp(own[:, :2], axis=0).max():
        return False
    lengths = np.linalg.norm(stations - own.mean(0), axis=1)
    reach = 1.5 * _RINGS * lengths.min()
    beside = ((others > own.min(0) - reach) & (others < own.max(0) + reach)).all(1)
    x, y, z = (others[beside] - stations[lengths.argmin()]).T
    slopes = z / np.hypot(x, y).clip(1e-9)
    # A scanner that is not level adds a trend along the ring.
    terms = np.stack([x, y, np.hypot(x, y)], 1) / np.hypot(x, y).clip(1e-9)[:, None]
    return bool(np.ptp(slopes - terms @ np.linalg.lstsq(terms, slopes)[0]) < _RINGS / 6)


def _slack(points: Array, scans: Sequence[Scan]) -> Array:
    """m: far from its scanner, a second scan may strike the same thing that much further along."""
    if not len(stations := _stations(scans)):
        return np.zeros(len(points))
    return (sight.SPREAD if scans[0].flat else _RINGS) * near(points, stations, np.inf)


def _missing(
    site: Site, spots: Spots, new: Survey, scans: Sequence[Scan], tolerance: float, least: float
) -> Iterator[Region]:
    """Clusters of points that are far from the site, and from all that it was built from."""
    flat, points = scans[0].flat, new.rest
    own = site.points if site.flat == flat else site.points[:0]
    if not flat and (site.terrain or site.floor is not None):  # the ground has its own tolerance
        own = own[np.abs(own[:, 2] - site.ground_at(own)) > tolerance / 4]
        points = points[points[:, 2] - site.ground_at(points) > max(least, 2 * new.cell)]
    allowed = tolerance + _slack(points, scans)
    apart = near(points, np.vstack([spots.points, own]), allowed.max(initial=0) + spots.step)
    far = (apart > tolerance) & (apart < tolerance + spots.step)  # a piece may lie between spots
    if not flat and spots.step > tolerance / 2 and far.any():
        pieces = Site(boxes=site.boxes, hulls=site.hulls)
        apart[far] = np.minimum(apart[far], distances(points[far], pieces))
    points, clear = points[apart > tolerance], (apart > allowed)[apart > tolerance]
    stations = _stations(() if flat else scans)
    for members in things(points, 2 * new.cell, flat):
        if clear[members].mean() > _CLEAR and not _is_one_ring(points[members], points, stations):
            yield thing("missing", points[members], 2 * new.cell, flat)


def _gone(
    site: Site,
    spots: Spots,
    new: Survey,
    beams: sight.Beams,
    scans: Sequence[Scan],
    tolerance: float,
) -> tuple[Array, list[Region]]:
    """Each spot's state, and the clusters that are gone."""
    points, flat = spots.points, scans[0].flat
    empty = sight.seen_through(points, beams, new.rest, tolerance)
    if not all(scan.sweeps for scan in scans):
        empty |= sight.bared(site, spots, new.ground, new.rest, tolerance)
    there = np.isfinite(near(points, new.rest, tolerance))
    asked, step = np.flatnonzero(empty & ~there), max(tolerance, 1.5 * spots.step)
    states = np.where(there | np.isfinite(near(points, new.ground, tolerance)), THERE, UNSEEN)
    allowed = 1.5 * tolerance + _slack(points[asked], scans)
    clear, regions = near(points[asked], new.rest, allowed.max(initial=0)) > allowed, []
    # A mat, or a piece that stands for the floor beside a step, looks just like bare ground.
    raised = site.rises[spots.parts[asked]] > min(tolerance, 2 * CLIMBS)
    for members in things(points[asked], step, flat):
        if clear[members].mean() > _CLEAR and raised[members].any():
            states[asked[members]] = GONE
            regions.append(thing("gone", points[asked[members]], step, flat))
    return states, regions


def _notes(scans: Sequence[Scan], new: Survey, level: float | None) -> Iterator[str]:
    if bare := [str(scan.path or "a scan") for scan in scans if not scan.sweeps]:
        proof = "nothing is called gone" if level else "a thing is gone only if its ground is bare"
        yield f"No poses come with {listed(bare)}, so from there {proof}."
    if new.passers:
        yield f"Left out {new.passers:,} points of passers-by, which other sweeps saw through."
