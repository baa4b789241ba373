"""A site with the changes that a comparison found."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from realgap.arrays import Array
from realgap.sites.clouds import thinned, tree_of
from realgap.sites.comparing import Comparison
from realgap.sites.distances import distances
from realgap.sites.footing import stood
from realgap.sites.pieces import pieces_of
from realgap.sites.sampling import look_of
from realgap.sites.scan import Scan, Splats
from realgap.sites.sight import GONE, THERE, bounds, near, spots_of
from realgap.sites.site import Site, Terrain
from realgap.sites.terrain import grid_for, terrain_through
from realgap.sites.walls.building import walls

_MOST_NODES = 2_000_000
_GREY = 160
_MOST_VOXELS, _MOST_PIECES = 100_000, 1500  # that one update adds


def updated(found: Comparison) -> Site:
    """The site less what is gone and plus what it lacked. What was not seen stays as it was."""
    site = _with_missing(_with_ground(_without_gone(found), found), found)
    return replace(site, version=site.version + 1)


def _without_gone(found: Comparison) -> Site:
    site, spots, states = found.site, found.spots, found.states
    touched = np.unique(spots.parts[states == GONE])
    if not len(touched):
        return site
    order, count = np.argsort(spots.parts, kind="stable"), len(site.boxes)
    ends = np.searchsorted(spots.parts[order], [touched, touched + 1]).T
    boxes = [np.delete(site.boxes, touched[touched < count], axis=0)]
    hulls = [site.hulls[i] for i in np.setdiff1d(range(len(site.hulls)), touched - count)]
    pieces = site.pieces
    for part, (first, last) in zip(touched, ends, strict=True):
        own, piece = order[first:last], pieces[part]
        upright = part < count and np.abs(site.boxes[part, 7:9]).max() < 1e-9
        axes = _axes(site.boxes[part] if upright else None, piece)
        for left in _trimmed(piece @ axes, spots.points[own] @ axes, states[own], found):
            if upright:
                centre, half = (left.max(0) + left.min(0)) / 2, np.ptp(left, axis=0) / 2
                boxes.append(np.r_[axes @ centre, half, site.boxes[part, 6:]][None])
            else:
                hulls.append(left @ axes.T)
    site = replace(site, boxes=np.vstack(boxes), hulls=tuple(hulls))
    flatten, reach = (1, 1, found.height is None), max(found.tolerance, spots.step)
    gone, stays = spots.points[states == GONE], spots.points[states != GONE]

    def lost(points: Array) -> Array:
        return near(points * flatten, gone, reach) < near(points * flatten, stays, reach)

    def afloat(points: Array) -> Array:
        """Left by a piece that went as a whole, though not all of it was seen to be gone."""
        mask = np.isfinite(near(points, spots.points[np.isin(spots.parts, touched)], 5 * reach))
        mask[mask] = distances(points[mask], site) > reach
        return mask

    looks = lost(site.look.points) | afloat(site.look.points) if site.look else None
    return _forgetting(site, lost(site.points), looks)


def _axes(box: Array | None, piece: Array) -> Array:
    """In columns, the directions in which a piece is cut: two level ones, then the upright."""
    if box is not None:
        return Rotation.from_quat(box[6:], scalar_first=True).as_matrix()
    axes, around = np.eye(3), piece[:, :2] - piece[:, :2].mean(0)
    axes[:2, :2] = np.linalg.eigh(around.T @ around)[1]
    return axes


def _trimmed(piece: Array, spots: Array, states: Array, found: Comparison) -> Iterator[Array]:
    """What is left of a convex piece, cut between its spots that are gone and the others."""
    gone = states == GONE
    if not gone.any():
        yield piece
        return
    if gone.mean() > 0.9 and np.mean(states == THERE) < 0.02:
        return
    cut = _best_cut(spots[:, : 3 if found.height is None else 2], gone, found.tolerance / 2)
    if cut is None:
        yield from [piece] * bool(gone.mean() <= 0.5)
        return
    axis, place = cut
    edges = piece[ConvexHull(piece, qhull_options="QJ").simplices[:, [[0, 1], [1, 2], [2, 0]]]]
    a, b = edges.reshape(-1, 2, 3).swapaxes(0, 1)
    crossing = (a[:, axis] < place) != (b[:, axis] < place)
    a, b = a[crossing], b[crossing]
    rim = a + ((place - a[:, axis]) / (b - a)[:, axis])[:, None] * (b - a)
    for side in (-1, 1):
        half = np.vstack([piece[side * (piece[:, axis] - place) > 0], rim])
        own = side * (spots[:, axis] - place) > 0
        if len(half) >= 4 and np.linalg.svdvals(half - half.mean(0))[-1] > 1e-4:
            half = half[ConvexHull(half, qhull_options="QJ").vertices]
            yield from _trimmed(half, spots[own], states[own], found)


def _best_cut(spots: Array, gone: Array, least: float) -> tuple[int, float] | None:
    """The axis and the place that best part the gone from the rest, and leave `least` each side."""
    best, cut = 0.0, None
    for axis, along in enumerate(spots.T):
        order = np.argsort(along)
        along, count = along[order], np.arange(1, len(along))
        excess = np.cumsum(gone[order] - gone.mean())[:-1]
        allowed = (along[:-1] > along[0] + least) & (along[1:] < along[-1] - least)
        gains = excess**2 / (count * count[::-1]) * allowed * (np.diff(along) > 1e-9)
        if gains.max(initial=0) > best:
            best, cut = gains.max(), (axis, float(along[gains.argmax() :][:2].mean()))
    return cut


def _forgetting(site: Site, points: Array, looks: Array | None) -> Site:
    """Without the masked ones of its points, and of those of its look."""
    if (look := site.look) and look.colours is not None and looks is not None:
        splats = look.splats and Splats(*(a[~looks] for a in vars(look.splats).values()))
        look = replace(
            look, points=look.points[~looks], colours=look.colours[~looks], splats=splats
        )
    return replace(
        site, points=site.points[~points], look=look if look and len(look.points) else None
    )


def _with_ground(site: Site, found: Comparison) -> Site:
    changed = found.points("raised", "lowered", "ground")
    if not len(changed):
        return site
    grid, ground = _covering(site, changed, 2 * found.tolerance), found.survey.ground
    nodes, reach = grid.triangles().vertices, 1.5 * grid.cell
    nodes[:, 2] = site.ground_at(nodes)
    old = np.abs(site.points[:, 2] - site.ground_at(site.points)) < grid.cell / 2
    # A node moves if it is beside a changed point, or nearer to one than to any other ground.
    others = np.vstack([site.points[old], ground[np.isinf(near(ground, changed, 1e-9))]])
    apart, fixed = (near(nodes[:, :2], at[:, :2], 20 * grid.cell) for at in (changed, others))
    moved = (apart < reach) | (apart < fixed)
    fresh = ground[np.isfinite(near(ground[:, :2], changed[:, :2], 2 * reach))]
    new = terrain_through(np.vstack([fresh, nodes[~moved & (apart > 2 * reach)]]), grid)
    heights = np.where(moved, new.heights.ravel(), nodes[:, 2]).reshape(new.heights.shape)
    stale = old & np.isfinite(near(site.points[:, :2], changed[:, :2], reach))
    points = np.vstack([site.points[~stale], fresh]) if len(site.points) else site.points
    return replace(site, terrain=replace(new, heights=heights), floor=None, points=points)


def _covering(site: Site, points: Array, cell: float) -> Terrain:
    """A grid over the site and `points`: where it can be, the site's own with a wider rim."""
    corners = np.vstack([bounds(site), points[:, :2]])
    if own := site.terrain:
        first = np.floor((corners.min(0) - own.corner) / own.cell + 1e-6)
        size = np.ceil((corners.max(0) - own.corner) / own.cell - 1e-6) - first + 1
        if size.prod() <= _MOST_NODES:
            x, y = own.corner + first * own.cell
            return Terrain((x, y), own.cell, np.zeros(size[::-1].astype(int)))
    return grid_for(corners, own.cell if own else cell)


def _with_missing(site: Site, found: Comparison) -> Site:
    missing, rest = found.points("missing"), found.survey.rest
    if not len(missing):
        return site
    # A new thing goes on to where it meets the site, though there it is within the tolerance.
    reach, cell = 3 * found.survey.cell, found.survey.cell
    points = rest[np.isfinite(near(rest, missing, reach))]
    if found.height is None:
        while len(thinned(points, cell)) > _MOST_VOXELS:
            cell *= 1.25
        most = max(_MOST_PIECES, 5 * len(found.changes))
        boxes, hulls = site.boxes[:0], pieces_of(points, cell, most).hulls
        if layer := found.survey.layer:
            hulls = stood(hulls, site, layer, found.survey.ground, cell)
    else:
        boxes, hulls = walls([Scan(points, frame=site.frame, flat=True)], site.cell).boxes, ()
        boxes[:, 2] += site.ground_at(boxes[:, :3])
    kept = points if site.flat == (found.height is not None) else points[:0]
    return replace(
        site,
        boxes=np.vstack([site.boxes, boxes]),
        hulls=(*site.hulls, *hulls),
        points=np.vstack([site.points, kept]) if len(site.points) else site.points,
        look=_showing(site, found, Site(boxes=boxes, hulls=tuple(hulls)), cell),
    )


def _showing(site: Site, found: Comparison, new: Site, cell: float) -> Scan | None:
    """The site's look, which a camera sees in place of its pieces, with the `new` ones too."""
    if not ((look := site.look) and look.colours is not None and new.pieces):
        return look
    step = site.cell or cell
    points = spots_of(new, step / 2, None).points
    points = points[thinned(points, step)]
    colours = np.full((len(points), 3), _GREY, look.colours.dtype)
    if seen := look_of([replace(scan, splats=None) for scan in found.scans], step):
        assert seen.colours is not None
        colours = seen.colours[tree_of(seen.points).query(points)[1]]
    count = len(points)
    balls = np.full((count, 3), step / 2), np.tile([1.0, 0, 0, 0], (count, 1)), np.ones(count)
    splats = look.splats and Splats(
        *map(np.concatenate, zip(vars(look.splats).values(), balls, strict=True))
    )
    points, colours = np.vstack([look.points, points]), np.vstack([look.colours, colours])
    return replace(look, points=points, colours=colours, splats=splats)
