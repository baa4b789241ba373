"""Where a vehicle drives in a site: a route from a table, or one found in the free space."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import ndimage

from realgap.arrays import Array
from realgap.errors import InputError, at, listed, several
from realgap.logs import Column, read_recording, units
from realgap.logs.readers.headers import words
from realgap.progress import logger
from realgap.sites.clouds import sampled
from realgap.sites.floor import Floor
from realgap.sites.rays import Caster
from realgap.sites.scan import Frame, Scan, planar
from realgap.sites.sight import bounds, near
from realgap.sites.site import Site
from realgap.sites.survey import with_cell

MOST_STOPS = 20_000
_PAIRS = (("x", "y"), ("easting", "northing"), ("east", "north"), ("e", "n"))
_DEGREES = (("lon", "lat"), ("longitude", "latitude"), ("lng", "lat"), ("long", "lat"))
_TRIED = 3000  # places, as goals of a route
_RADIUS = 0.2  # m: of the vehicle for which a route is found
_GOALS = 24
_TURN = 0.5  # rad between sweeps on the spot


def read_route(path: Path, frame: Frame) -> Array:
    """The waypoints of a table, (waypoint, 2) in `frame`. The table has full coordinates."""
    recording = read_recording(path, rate=1.0)
    with at(path):
        if len(recording.episodes) > 1:
            raise InputError("it holds several episodes. Give one route.")
        columns = dict(recording.episodes[0].columns)
        if lost := [line for line in recording.warnings if line.startswith("Left out")]:
            raise InputError(f"{lost[0]} A route needs every waypoint.")
        if pair := _pair(columns, _PAIRS) or _unnamed(columns):
            scales = [units.factor(columns[name].unit or "m", "m") for name in pair]
            places = _values(columns, pair) * scales
        elif pair := _pair(columns, _DEGREES):
            places = _projected(_values(columns, pair), frame)
        else:
            raise InputError(
                "a route needs the columns x and y, or latitude and longitude. "
                f"Its columns of numbers are {listed(columns)}."
            )
    for warning in recording.warnings:
        logger.warning(f"{path}: {warning}")
    return places - frame.origin[:2]


def _pair(columns: dict[str, Column], pairs: tuple[tuple[str, str], ...]) -> list[str]:
    """The two columns that are named as in one of `pairs`: wholly, or else in one word."""
    for whole in (True, False):
        for pair in pairs:
            found = [
                [n for n in columns if ([word] == words(n) if whole else word in words(n))]
                for word in pair
            ]
            if all(found) and len(both := found[0] + found[1]) > 2:
                raise InputError(f"{listed(both)} may each be the route. Keep one pair of them.")
            if all(found):
                return both
    return []


def _unnamed(columns: dict[str, Column]) -> list[str]:
    if list(columns) == ["column1", "column2"]:
        return list(columns)
    if all(name.startswith("column") for name in columns) and len(columns) > 2:
        raise InputError(
            f"it has {several(len(columns), 'column')} and no names. Put x and y above two."
        )
    return []


def _values(columns: dict[str, Column], pair: list[str]) -> Array:
    table = np.stack([columns[name].values for name in pair], 1)
    for row, side in np.argwhere(np.isnan(table))[:1]:
        lines = columns[pair[side]].lines
        line = row + 1 if lines is None else lines[row]
        raise InputError(f'line {line} has no number for "{pair[side]}".')
    return table


def _projected(degrees: Array, frame: Frame) -> Array:
    if frame.crs is None:
        raise InputError("the site is not geo-referenced, so give the route as x and y in metres.")
    if (np.abs(degrees) > (180, 90)).any():
        raise InputError("a latitude lies beyond 90° or a longitude beyond 180°. Are they swapped?")
    import pyproj

    change = pyproj.Transformer.from_crs("EPSG:4326", frame.crs, always_xy=True)
    return np.stack(change.transform(*degrees.T), 1)


def length(places: Array) -> float:
    return float(np.linalg.norm(np.diff(places[:, :2], axis=0), axis=1).sum())


def poses_along(site: Site, waypoints: Array, height: float, step: float) -> Array:
    """(stop, 4, 4): level, facing ahead, `height` above the ground, at most `step` apart."""
    low, high = bounds(site)
    margin = max(50.0, *(high - low))
    for index in np.flatnonzero(~(np.abs(waypoints - (low + high) / 2) < 1.5 * margin).all(1))[:1]:
        (x, y), first, last = (p + site.frame.origin[:2] for p in (waypoints[index], low, high))
        raise InputError(
            f"waypoint {index + 1}, ({x:.1f}, {y:.1f}), lies far outside the site, which spans "
            f"x = {first[0]:.1f} to {last[0]:.1f} and y = {first[1]:.1f} to {last[1]:.1f} m."
        )
    legs = np.linalg.norm(np.diff(waypoints, axis=0), axis=1)
    waypoints, along = waypoints[np.r_[True, legs > 0]], np.r_[0, np.cumsum(legs[legs > 0])]
    if along[-1] > step * MOST_STOPS:
        raise InputError(
            f"{along[-1]:.0f} m in steps of {step:g} m is more than the limit of {MOST_STOPS:,} "
            "sweeps. Give a longer --step."
        )
    stops = np.linspace(0, along[-1], math.ceil(along[-1] / step) + 1)
    places = np.stack([np.interp(stops, along, side) for side in waypoints.T], 1)
    ahead = np.diff(waypoints, axis=0) if len(along) > 1 else np.array([[1.0, 0.0]])
    dx, dy = ahead[np.searchsorted(along[1:-1], stops, "right")].T
    poses = np.stack([planar(*stop) for stop in zip(np.arctan2(dy, dx), *places.T, strict=True)])
    poses[:, 2, 3] = site.ground_at(places) + height
    return poses


def blocked(caster: Caster, starts: Array, ends: Array) -> Array:
    """Whether something stands between each start and its end."""
    lengths = np.linalg.norm(ends - starts, axis=-1)
    return caster.cast(starts, (ends - starts) / lengths[..., None].clip(1e-9)).distances < lengths


def find_route(site: Site, caster: Caster, height: float) -> Array:
    """Waypoints that tour the site's largest free space, and keep clear of its walls."""
    low, high = bounds(site)
    corners = {"low": low, "high": high}
    floor = Floor(site, (), (low + high) / 2, corners, _RADIUS, height)
    radius = max(_RADIUS, floor.cell)  # or a step on a coarse grid could jump a wall
    spaces = ndimage.label(floor.clearance > 1.5 * radius)[0].ravel()
    cells = np.flatnonzero(spaces)
    cells = cells[sampled(len(cells), _TRIED)]
    worth = _worth(site, caster, floor.points(cells), height)
    if not worth.any():
        raise InputError("no free space was found to drive in. Give a --route.")
    largest = spaces[cells] == np.bincount(spaces[cells], worth).argmax()
    start = floor.points(cells[np.argmax(worth * largest)])
    floor = Floor(site, (), start.tolist(), corners, radius, height)
    usual = np.quantile(worth, 0.7, weights=worth * largest, method="inverted_cdf")
    inside = floor.open.flat[cells] & (worth >= 0.6 * usual)
    room = floor.clearance.flat[cells].clip(max=5 * radius)
    floor.places = _spread(floor.points(cells[inside & (room >= np.median(room[inside]))]))
    return _tour(floor)


def _worth(site: Site, caster: Caster, places: Array, height: float) -> Array:
    """High among walls, and low where no scan reached the ground, as behind a wall."""
    feet = np.c_[places, site.ground_at(places)]
    turns = np.linspace(0, 2 * np.pi, 32, endpoint=False) + 0.1
    around = np.stack([np.cos(turns), np.sin(turns), 0 * turns], 1)
    views = caster.cast(feet[:, None] + (0, 0, height), around).distances
    met = np.isfinite(views)
    if site.flat and len(site.points):  # from outside, or from a courtyard, it sees their backs
        ends = (feet[:, None] + around * views[..., None].clip(max=1e9))[met] * (1, 1, 0)
        met[met] = np.isfinite(near(ends, site.points, 1.5 * (site.cell or 0.05)))
    worth = 0.001 + met.mean(1) ** (4 if site.flat else 1)
    if site.flat:
        return worth
    roofed = np.isfinite(caster.cast(feet + np.array([0, 0, height]), np.eye(3)[2]).distances)
    reach = max(0.3, site.cell or 0)
    scanned = np.isfinite(near(feet, site.points, reach))
    if np.sum(scanned & (views.min(1) > 2 * reach)) < _GOALS or with_cell(site) is not site:
        return worth * np.where(
            roofed, 0.02, 1.0
        )  # as in a city model, which has no scanned ground
    return worth * np.where(scanned, 1.0, 0.02)


def _spread(places: Array) -> Array:
    """Some of `places`, each as far as can be from those before it."""
    chosen, gaps = [places[0]], np.full(len(places), np.inf)
    while len(chosen) < _GOALS:
        gaps = np.minimum(gaps, np.linalg.norm(places - chosen[-1], axis=1))
        if gaps.max() < 4 * _RADIUS:
            break
        chosen.append(places[gaps.argmax()])
    return np.array(chosen)


def _tour(floor: Floor) -> Array:
    """A walk through the floor's places, always to the nearest one next."""
    walk, goal, left = [floor.places[0]], 0, list(range(1, len(floor.places)))
    while left:
        goal = left.pop(int(floor.lengths[goal, left].argmin()))
        while (
            (ahead := floor.ahead(np.array(goal), walk[-1][0], walk[-1][1], _RADIUS)) != walk[-1]
        ).any():
            walk.append(ahead)
    return np.array(walk)


def poses_of(site: Site, scans: Sequence[Scan], height: float | None, step: float) -> Array:
    """The poses of real sweeps, one for each `step` of the way, or turn on the spot.

    With a `height` they stand that far above the ground, which those of flat scans need.
    """
    for scan in (scan for scan in scans if not scan.sweeps):
        raise InputError(f"{scan.path}: it has no poses, so it is no route. Give a table of x, y.")
    poses = np.array([sweep.pose for scan in scans for sweep in scan.sweeps])
    moves = np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1) / step
    turns = np.linalg.norm(np.diff(poses[:, :3, 0], axis=0), axis=1) / _TURN
    poses = poses[np.unique(np.r_[0, np.cumsum(np.maximum(moves, turns))] // 1, True)[1]]
    if height is not None:
        poses[:, 2, 3] = site.ground_at(poses[:, :3, 3]) + height
    return poses
