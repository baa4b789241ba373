"""Virtual scans along a route, outside of worlds."""

from collections.abc import Sequence

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.sensors.beams import Motion
from realgap.sensors.lidar import Lidar
from realgap.sensors.ranging import measure
from realgap.sensors.scenery import Scenery
from realgap.sites.rays import Caster
from realgap.sites.scan import Sweep
from realgap.sites.site import Site


def sweeps(
    lidar: Lidar,
    site: Site | Caster,
    poses: Sequence[Array] | Array,
    *,
    seed: int = 0,
    times: Sequence[float] | Array | None = None,
) -> tuple[Sweep, ...]:
    """What the LiDAR reports, with its faults, from its mount's `poses`, each (4, 4).

    Like real sweeps, they hold the pose and directions that the scanner believes in. `times`, in
    seconds, tell how it moved; without them it stands still, and nothing is skewed.
    """
    poses = np.asarray(poses, float)
    if not len(poses):
        return ()
    if poses.shape[1:] != (4, 4) or not np.isfinite(poses).all():
        raise InputError("poses must be a list of finite 4 × 4 matrices.")
    if times is not None and not (len(times) == len(poses) and (np.diff(times) > 0).all()):
        raise InputError("there must be a time for each pose, each later than the last.")
    motion = Motion.along(poses, np.zeros(len(poses)) if times is None else np.asarray(times))
    keys, beams = Randomness.seeded(seed, len(poses), "sweeps"), lidar.pattern
    scenery = Scenery(Caster(site.triangles) if isinstance(site, Site) else site)
    found: list[Array] = []
    for part in beams.parts(len(poses)):
        some = motion.rows(part)
        faults = {q: np.full(len(some.turns), p.nominal) for q, p in lidar.faults.items()}
        found.extend(measure(beams, scenery, some, faults, keys[part]).astype(float))
    directions = beams.directions.astype(float)
    stamps = [None] * len(poses) if times is None else [float(time) for time in times]
    return tuple(
        Sweep(p, directions, r, time=t) for p, r, t in zip(poses, found, stamps, strict=True)
    )
