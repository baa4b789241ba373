"""A scan's shape and look as points, and the detail that they can bear."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.sites.clouds import sampled, spacing, thinned
from realgap.sites.distances import areas, points_on
from realgap.sites.scan import Scan, Splats

USUAL_VOXELS, _MOST_VOXELS = 1_500_000, 8_000_000
_MOST_ACROSS = 600  # cells, where the scan would allow more
_NOISIEST = 0.1  # m: past this cell, what fills a volume is foliage and not noise
_OPAQUE = 0.1  # fainter splats are haze
_DISC = np.array([(np.cos(a), np.sin(a)) for a in np.arange(6) * np.pi / 3])


def cell_for(points: Array, asked: float | None = None) -> float:
    """m: twice the points' spacing, or more where they are noisy or there would be too many."""
    if asked:
        if asked > (size := np.ptp(points, axis=0).max()) / 2:
            raise InputError(f"a cell of {asked:g} m is too large for a scan {size:.3g} m across.")
        if len(points) > _MOST_VOXELS and len(thinned(points, asked)) > _MOST_VOXELS:
            raise InputError(
                f"a cell of {asked:g} m leaves more than {_MOST_VOXELS} voxels. Give a larger one."
            )
        return asked
    some = points[sampled(len(points), 100_000)]
    across = np.ptp(np.quantile(some, [0.005, 0.995], axis=0), axis=0).max()
    cell = max(2 * spacing(points), min(across / _MOST_ACROSS, 0.1), 1e-4)
    size, noisiest = cell, min(_NOISIEST, across / 100)
    while size < noisiest or len(points) > USUAL_VOXELS:
        points = points[thinned(points, size / 2)]
        count, halved = (len(thinned(points, times * size)) for times in (1, 2))
        # Doubling the cell leaves a quarter of a surface's voxels, but an eighth of a haze's.
        hazy = size < noisiest and count > 4.5 * halved
        size *= 1.05 * np.sqrt(count / USUAL_VOXELS) if count > USUAL_VOXELS else 1.3
        if hazy or count > USUAL_VOXELS:
            cell = size
        elif size >= noisiest:
            break
    return float(f"{cell:.2g}")


def solid_of(scan: Scan) -> Array:
    """A mask of the points that give a shape: all but faint splats."""
    return scan.splats.opacities >= _OPAQUE if scan.splats else np.ones(len(scan.points), bool)


def shape_of(scan: Scan, cell: float | None = None, kept: Array | None = None) -> Array:
    """Points on a mesh's faces, across opaque splats, or else the `kept` ones of the scan."""
    if scan.mesh:
        if not (area := areas(scan.mesh).sum()):
            raise InputError("the mesh's faces have no area.")
        wanted = 4 * area / cell**2 if cell else 4 * len(scan.mesh.faces)
        return points_on(scan.mesh, int(np.clip(wanted, 1e3 if cell else 1e5, 2 * USUAL_VOXELS)))[0]
    kept = solid_of(scan) if kept is None else kept
    if not scan.splats:
        return scan.points[kept]
    centres, sizes = scan.points[kept], scan.splats.sizes[kept]
    # One wide splat may stand for much of a plain wall.
    wide = np.median(sizes, axis=1) > 2 * spacing(centres)
    if not wide.any():
        return centres
    turns = Rotation.from_quat(scan.splats.turns[kept][wide], scalar_first=True).as_matrix()
    longest = np.argsort(sizes[wide], axis=1)[:, None, 1:]
    arms = np.take_along_axis(turns * sizes[wide, None], longest, axis=2)
    return np.vstack([centres, (centres[wide, None] + _DISC @ arms.mT).reshape(-1, 3)])


def look_of(scans: Sequence[Scan], cell: float | None) -> Scan | None:
    """All splats if there are any, or else coloured points, thinned."""
    if splats := [scan for scan in scans if scan.splats and scan.colours is not None]:
        scans, fields = splats, zip(*(vars(scan.splats).values() for scan in splats), strict=True)
    coloured = [(scan.points, scan.colours) for scan in scans if scan.colours is not None]
    if not (coloured and cell):
        return None
    points, colours = map(np.vstack, zip(*coloured, strict=True))
    look = Scan(points, frame=scans[0].frame, colours=colours)
    if splats:
        return replace(look, splats=Splats(*map(np.concatenate, fields)))
    kept = thinned(points, cell)
    return replace(look, points=points[kept], colours=colours[kept])
