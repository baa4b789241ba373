"""From aligned flat scans to the site of their walls."""

from collections.abc import Sequence

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.sites.carving import passing
from realgap.sites.clouds import grouped
from realgap.sites.scan import Scan
from realgap.sites.site import Site
from realgap.sites.walls.polishing import beside, polished
from realgap.sites.walls.sightlines import sightlines
from realgap.sites.walls.tracing import traced

HEIGHT = 2.0  # m


def walls(
    scans: Sequence[Scan], cell: float | None = None, passers: Sequence[Array] | None = None
) -> Site:
    """Few boxes, on a floor at z = 0, that stop the beams of aligned scans where they ended.

    `cell` is the finest detail in metres; by default, what the scans' noise allows. `passers`
    are the masks from `passing`, if they are at hand.
    """
    kept = [~mask for mask in passers or passing(scans)]
    points = np.vstack([scan.points[mask] for scan, mask in zip(scans, kept, strict=True)])
    rays = sightlines(scans, kept, cell) if len(points) else None
    plan = polished(rays, traced(rays)) if rays else np.zeros((0, 5))
    if not rays or not len(plan):
        raise InputError(
            f"no wall can be made out among {len(points)} points. Check their unit, or scan the "
            "place from closer by."
        )
    x, y, yaw, length, width = plan.T
    up, zero = np.full(len(x), HEIGHT / 2), np.zeros(len(x))
    boxes = np.stack([x, y, up, length, width, up, np.cos(yaw / 2), zero, zero, np.sin(yaw / 2)], 1)
    points = grouped(points * (1, 1, 0), rays.cell)[0]
    points = points[beside(points[:, :2], plan, rays.gap)]  # the others are strays
    return Site(
        floor=0.0, boxes=boxes, frame=scans[0].frame, flat=True, points=points, cell=rays.cell
    )
