"""A point-cloud map from virtual sweeps, and how well sweeps find their place in it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from realgap.arrays import Array, even_indices
from realgap.errors import InputError
from realgap.progress import progress
from realgap.sites.clouds import grouped, thinned
from realgap.sites.rays import Caster
from realgap.sites.registering import FEWEST, Target, judged, register, shift
from realgap.sites.sampling import shape_of
from realgap.sites.scan import Scan, Sweep, planar, transformed
from realgap.sites.site import Site

Scanner = Callable[..., Sequence[Sweep]]  # from a Caster, poses and `seed=`
"""Virtual sweeps from poses, (pose, 4, 4), and a seed."""

STATES = ("good", "weak", "wrong")
OFF, TURNED = 0.5, math.radians(5)  # m and rad by which each search starts off
MOST_FIXES = 150
_WRONG_TURN = 2.0  # degrees
_LEAST_OVERLAP = 0.6
_VOXELS = 2000  # of a sweep, as a vehicle would match them
_AT_ONCE = 16  # sweeps
_MOST_POINTS = 20_000_000  # of a map


@dataclass(frozen=True, eq=False)
class Fix:
    """One sweep, registered to the map from a start that is off."""

    place: Array  # (3,): where it was taken, in the site's frame
    found: Array  # (3,): where the map puts it
    error: float  # m between those
    turn: float  # degrees between their orientations
    overlap: float  # the share of the sweep that the map explains
    hold: float  # the share of that which faces the loosest direction
    direction: Array  # (3,): that direction
    state: str  # one of STATES
    why: str  # unless it is good
    path: Path | None = None  # of a real scan


@dataclass(frozen=True, eq=False)
class Mapped:
    site: Site
    poses: Array  # (sweep, 4, 4)
    points: Array  # (point, 3), in the site's frame; z is 0 in a flat map
    flat: bool
    virtual: tuple[Fix, ...]  # of new virtual sweeps, so they show what the site's shape allows
    real: tuple[Fix, ...]


def map_site(
    site: Site,
    scanner: Scanner,
    poses: Array,
    real: Sequence[Scan] = (),
    *,
    cell: float = 0.1,
    flat: bool = False,
    tolerance: float = 0.2,
    seed: int = 0,
) -> Mapped:
    """Scan from `poses`, and localise in the result. The `real` scans must lie on the site.

    The map's points are `cell` (m) apart, and a fix that is off by over `tolerance` (m) is wrong.
    """
    if not 1e-3 <= cell <= 10:
        raise InputError(f"the cell is {cell:g} m. It must lie between 0.001 and 10 m.")
    if not 0 < tolerance < math.inf:
        raise InputError(f"the tolerance must be above 0 m, not {tolerance:g}.")
    caster, flatten = Caster(site.triangles), np.array([1, 1, not flat])
    points = point_map(scanner, caster, poses, cell, flatten, seed)
    if len(points) < FEWEST:
        raise InputError("the LiDAR sees next to nothing. Check --route, --height and --lidar.")
    target = Target(points, flat)
    again = scanner(caster, poses[even_indices(len(poses), MOST_FIXES // 3)], seed=seed + 1)
    virtual = localise(target, [Scan(points, sweeps=tuple(again))], tolerance, seed)
    return Mapped(site, poses, points, flat, virtual, localise(target, real, tolerance, seed))


def point_map(
    scanner: Scanner, caster: Caster, poses: Array, cell: float, flatten: Array, seed: int
) -> Array:
    """The mean of each voxel, in memory that follows the map's size and not the route's length."""
    parts, kept = [np.zeros((0, 3))], 0
    seeds = np.random.default_rng(seed).integers(2**31, size=len(poses))
    with progress("Scanning", math.ceil(len(poses) / _AT_ONCE), "stretch") as advance:
        for first in range(0, len(poses), _AT_ONCE):
            sweeps = scanner(caster, poses[first : first + _AT_ONCE], seed=int(seeds[first]))
            if len(points := np.vstack([sweep.points for sweep in sweeps]) * flatten):
                parts.append(grouped(points, cell)[0])
            if sum(map(len, parts)) > 2 * kept + 1_000_000:
                parts = [grouped(np.vstack(parts), cell)[0]]
                if (kept := len(parts[0])) > _MOST_POINTS:
                    raise InputError(f"the map passes {_MOST_POINTS:,} points. Raise --cell.")
            advance()
    points = np.vstack(parts)
    return grouped(points, cell)[0] if len(points) else points


def localise(
    target: Target, scans: Sequence[Scan], tolerance: float, seed: int = 0, most: int = MOST_FIXES
) -> tuple[Fix, ...]:
    """A fix for each sweep, or for `most` spread among them. A scan with no poses counts as one."""
    looks = [(scan, sweep) for scan in scans for sweep in scan.sweeps or (None,)]
    looks = [looks[index] for index in even_indices(len(looks), most)]
    generator, fixes = np.random.default_rng(seed), []
    with progress("Localising", len(looks), "sweep") as advance:
        for scan, sweep in looks:
            points = sweep.points if sweep else shape_of(scan)
            place = sweep.pose[:3, 3] if sweep else np.median(points, axis=0)
            way, side = generator.uniform(0, 2 * np.pi), generator.choice((-1, 1))
            off = planar(side * TURNED, OFF * math.cos(way), OFF * math.sin(way))
            fix = _fix(target, points, place, shift(place) @ off @ shift(-place), tolerance)
            fixes.append(replace(fix, path=scan.path))
            advance()
    return tuple(fixes)


def _fix(target: Target, points: Array, place: Array, start: Array, tolerance: float) -> Fix:
    fit = None
    if len(points) >= FEWEST:
        points = points[thinned(points, target.spacing / 2)]
    if len(points) >= FEWEST:
        fit = register(points, target, start, reach=OFF, most=_VOXELS)
    pose = fit.pose if fit else start
    found, turn = (
        transformed(place, pose),
        np.degrees(Rotation.from_matrix(pose[:3, :3]).magnitude()),
    )
    error, reasons = float(np.linalg.norm(found - place)), []
    if not fit:
        why = "the sweep has too few returns"
        return Fix(place, found, error, turn, 0.0, 0.0, np.zeros(3), "wrong", why)
    if wrong := error > tolerance or turn > _WRONG_TURN:  # the cause shows at the true pose
        fit = judged(Target(points, target.flat), target, np.eye(4), fit.within / 2)
    if fit.overlap < _LEAST_OVERLAP:
        reasons.append("the map lacks much of what the sweep sees")
    if not fit.held and (wrong or _slides(target, points, place, fit.directions[0], tolerance)):
        reasons.append("the surfaces in view leave a direction loose")
    state = "wrong" if wrong else "weak" if reasons else "good"
    why = " and ".join(reasons) or "it settles on the wrong surfaces" * bool(wrong)
    return Fix(place, found, error, turn, fit.overlap, fit.holds[0], fit.directions[0], state, why)


def _slides(target: Target, points: Array, place: Array, way: Array, tolerance: float) -> bool:
    """Whether a start that is off along `way` stays off. A few gateposts may hold a long fence."""
    for start in (shift(OFF * way), shift(-OFF * way)):
        pose = register(points, target, start, reach=OFF, most=_VOXELS).pose
        if np.linalg.norm(transformed(place, pose) - place) > tolerance / 2:
            return True
    return False


def summary(fixes: Sequence[Fix]) -> dict[str, float]:
    """How many are in each state, and their errors in m."""
    median, high = np.quantile([fix.error for fix in fixes], [0.5, 0.9])
    counts = {state: sum(fix.state == state for fix in fixes) for state in STATES}
    return {"count": len(fixes), **counts, "median": median, "p90": high}
