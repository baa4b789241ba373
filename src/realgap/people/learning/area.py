"""Where people can walk: where several of them did, less what a site's walls take."""

import math
from typing import Any

import numpy as np
import shapely
from scipy import ndimage

from realgap.arrays import Array
from realgap.errors import InputError, percent, several
from realgap.people.learning.seen import Seen
from realgap.people.motion import Motion
from realgap.people.patterns import BODY, FEWEST, Area, Ring
from realgap.sites.site import Site

_CELL = 0.1  # m, unless there would be more than
_MOST_CELLS = 1_000_000
_SHARED = 1.2  # m within which FEWEST parties must have been, so that no one's own way shows
_BUSY = 60  # parties within that distance, past which a small gap between their ways is a pillar
_GAPS = (0.25, 1.0)  # m: the radius of the gaps that are filled in busy parts, and in the others
_CROSSED = 0.02  # of all the walking: a gap in which FEWEST parties did so much is open floor
_UNSHOWN = 0.2  # of all the walking: with more off the shared ground, only its bounds are given
_AROUND = 3.0  # m by which a site's floor counts, beyond where people were seen
_HEIGHTS = (0.15, 1.7)  # m: people step over anything lower, and pass under anything higher
_STRAYING = 0.05  # the share of rows inside a site's walls past which the frames must differ


def inside(shape: Any, places: Array) -> Array:
    """The nearest to each of (place, 2) where a person fits."""
    room = shape.buffer(-0.75 * BODY)
    lines = shapely.shortest_line(shapely.points(places), shape if room.is_empty else room)
    return shapely.get_coordinates(lines)[1::2]


def learn_area(seen: Seen, site: Site | None, name: str = "site") -> Area:
    walked, parties = _walked(seen), len(seen.sizes)
    if site is None:
        evidence = f"the ground that {several(parties, 'party')} used; no site gave its walls"
        return _area(walked, seen=parties, evidence=evidence)
    places = seen.motion.tracks.position
    places = places[:: max(1, len(places) // 20_000)]
    walls = _walls(site, walked.buffer(_AROUND))
    if (straying := shapely.contains_xy(walls.buffer(-0.02), *places.T).mean()) > _STRAYING:
        raise InputError(
            f"{name}: {percent(straying)} of the tracks lie inside its walls and furniture. Give "
            "the tracks in the site's frame, or learn without the site."
        )
    if walls.is_empty:
        raise InputError(
            f"{name}: it has nothing within {_AROUND:g} m of the tracks. Give the tracks in the "
            "site's frame, or learn without the site."
        )
    # Cracks that nobody fits through would join the floor to the far side of its walls.
    free = walked.buffer(_AROUND).difference(walls).buffer(-BODY, join_style="mitre")
    used = [p for p in shapely.get_parts(free) if shapely.contains_xy(p, *places.T).mean() > 0.005]
    floor = shapely.union_all(used).buffer(BODY, join_style="mitre").difference(walls)
    if floor.is_empty:
        raise InputError(f"{name}: it leaves no room for a person where the tracks are.")
    evidence = (
        f"the site's free floor within {_AROUND:g} m of where {several(parties, 'party')} went"
    )
    return _area(floor.simplify(0.02), site=name, seen=parties, evidence=evidence)


def _area(shape: Any, **rest: Any) -> Area:
    def ring(line: Any) -> Ring:
        return tuple((round(x, 3), round(y, 3)) for x, y in line.coords[:-1])

    parts = sorted(shapely.get_parts(shape), key=lambda part: -part.area)
    holes = [ring(hole) for part in parts for hole in part.interiors]
    return Area(tuple(ring(part.exterior) for part in parts), tuple(holes), **rest)


def _walls(site: Site, within: Any) -> Any:
    outlines = []
    for piece in site.pieces:
        above = piece[:, 2] - site.ground_at(piece)
        if above.max() > _HEIGHTS[0] and above.min() < _HEIGHTS[1]:
            outlines.append(shapely.multipoints(piece[:, :2]).convex_hull)
    return shapely.union_all([outline for outline in outlines if within.intersects(outline)])


def _walked(seen: Seen) -> Any:
    places, party = _dense(seen)
    corner = places.min(0) - 2 * _SHARED
    size = places.max(0) + 2 * _SHARED - corner
    cell = max(_CELL, math.sqrt(size.prod() / _MOST_CELLS))
    cells = ((places - corner) / cell).astype(int)
    trodden = np.zeros((size / cell).astype(int) + 1, bool)
    trodden[*cells.T] = True
    near = _parties_near(cells, party, trodden.shape, _SHARED / cell)
    shared = trodden & (near >= FEWEST)
    bounds = shapely.multipoints(places[:: max(1, len(places) // 5000)]).convex_hull.buffer(1, 2)
    if shared.sum() < 0.5 * trodden.sum():  # so few people that only their bounds can be given
        return bounds
    away = ndimage.distance_transform_edt(~shared) * cell
    tight, loose = (
        ndimage.distance_transform_edt(away <= BODY + gap + cell) * cell > gap + cell
        for gap in _GAPS
    )
    edges = np.diff(np.pad(tight | (loose & (near < _BUSY)), ((0, 0), (1, 1))).astype(int), axis=1)
    (x, low), high = np.nonzero(edges > 0), np.nonzero(edges < 0)[1]
    shape = shapely.union_all(shapely.box(x, low, x + 1, high)).simplify(1.0)
    shape = shapely.transform(shape, lambda nodes: corner + cell * nodes)
    return _opened(_connected(shape, places, party), bounds, seen.motion)


def _opened(shape: Any, bounds: Any, motion: Motion) -> Any:
    """Where people cross open floor thinly, each on their own line, the gaps are no walls."""
    rows = np.flatnonzero(motion.moving)
    rows = rows[:: max(1, len(rows) // 20_000)]
    places, party = motion.tracks.position[rows], motion.party[rows]
    for gap in shapely.get_parts(shape.convex_hull.difference(shape)):
        within = shapely.contains_xy(gap, *places.T)
        if within.sum() > _CROSSED * len(rows) and len(np.unique(party[within])) >= FEWEST:
            shape = shape.union(gap.buffer(0.01, join_style="mitre"))
    off = ~shapely.contains_xy(shape, *places.T)
    return bounds if off.sum() > _UNSHOWN * len(rows) else shape


def _dense(seen: Seen) -> tuple[Array, Array]:
    """Places about 0.2 m apart along every track, and whose they are."""
    tracks = seen.motion.tracks
    ahead = np.minimum(np.arange(len(tracks.time)) + 1, tracks.lasts[tracks.who])
    moved = tracks.position[ahead] - tracks.position
    counts = np.ceil(np.linalg.norm(moved, axis=1) / (2 * _CELL)).astype(int).clip(1, 30)
    rows = np.repeat(np.arange(len(counts)), counts)
    along = (np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]) / counts[rows]
    return tracks.position[rows] + along[:, None] * moved[rows], seen.motion.party[rows]


def _parties_near(cells: Array, party: Array, shape: tuple[int, ...], reach: float) -> Array:
    """For each cell, the different parties that came within about `reach` cells of it."""
    block = max(1, round(reach / 1.5))
    rows, columns = (count // block + 3 for count in shape)
    x, y = (cells // block + 1).T
    visits = np.unique((party * rows + x) * columns + y)
    around = (np.arange(-1, 2)[:, None] * columns + np.arange(-1, 2)).ravel()
    counts = np.bincount(
        np.unique(visits[:, None] + around) % (rows * columns), None, rows * columns
    )
    fine = np.ix_(*(np.arange(count) // block + 1 for count in shape))
    return counts.reshape(rows, columns)[fine]


def _connected(shape: Any, places: Array, party: Array) -> Any:
    """Parts that few people used are dropped, and those that someone went between are joined."""
    parts = sorted(shapely.get_parts(shape), key=lambda part: -part.area)[:50]
    users = [set(party[shapely.contains_xy(part, *places.T)].tolist()) for part in parts]
    whole, known = parts[0], users[0]
    for part, own in zip(parts[1:], users[1:], strict=True):
        if len(own) >= max(2 * FEWEST, 0.02 * party.max()):
            bridge = [shapely.shortest_line(whole, part).buffer(0.6, 2)] if own & known else []
            whole, known = shapely.union_all([whole, part, *bridge]), known | own
    return whole
