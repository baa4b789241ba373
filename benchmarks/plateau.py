"""Project PLATEAU's finding: a map from a city model fails where fences and hedges are missing.

The buildings are PLATEAU's. The fences, the hedges and both drives are a simulated stand-in.

REALGAP_DATA=... uv run python benchmarks/plateau.py [RANGE [SEED...]]
"""

import functools
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely
from shapely.ops import substring

from realgap.sensors import Lidar, sweeps
from realgap.sites import read_scan
from realgap.sites.building import build
from realgap.sites.comparing import compare
from realgap.sites.distances import points_on
from realgap.sites.localising import map_site, summary
from realgap.sites.rays import Caster
from realgap.sites.routes import poses_along
from realgap.sites.scan import Scan, planar
from realgap.sites.sight import near
from realgap.sites.site import Site
from realgap.sites.updating import updated

HEIGHT = 1.5  # m
SETBACK = (3.0, 4.5)  # m from the road's middle
ROAD = np.array([(-30, -14), (-85, 34), (-70, 100), (-45, 110)])
"""Along the longest building, and across open land to the next; m from the city's centre."""
POSE_ERROR = (0.002, 0.02, 0.02)  # rad, m and m: deviations of the survey's poses


@dataclass(frozen=True)
class Finding:
    planted: int
    found: int  # of those, by a change that lies on it
    changes: int
    false: int  # of those, lying on nothing that was planted
    repeated: int  # changes that the same survey shows after the update
    before: dict[str, float]  # the second drive's fixes
    after: dict[str, float]


def planted(site: Site, road: shapely.LineString, seed: int) -> list[np.ndarray]:
    """Boxes for each fence and hedge: 6 to 14 m long, on both sides, with gates between."""
    generator, things = np.random.default_rng(seed), []
    for side in (-1, 1):
        start = 0.0
        while (end := start + generator.uniform(6, 14)) < road.length:
            line = substring(road, start, end).offset_curve(side * generator.uniform(*SETBACK))
            places = shapely.get_coordinates(line.interpolate(np.arange(0, line.length, 0.7)))
            (dx, dy), middles = np.diff(places, axis=0).T, (places[1:] + places[:-1]) / 2
            yaws, hedge = np.arctan2(dy, dx), generator.random() < 0.5
            lumps = 1 + hedge * generator.uniform(-0.15, 0.15, (2, len(dx)))
            width, height = lumps * [[0.8 if hedge else 0.06], [generator.uniform(1.5, 2.2)]]
            things.append(np.column_stack([
                middles, site.ground_at(middles) + height / 2,
                np.hypot(dx, dy) / 2, width / 2, height / 2,
                np.cos(yaws / 2), 0 * yaws, 0 * yaws, np.sin(yaws / 2),
            ]))  # fmt: skip
            start = end + generator.uniform(2, 4)
    return [boxes for boxes in things if len(boxes)]


def driven(
    world: Site, poses: np.ndarray, lidar: Lidar, seed: int, error: tuple[float, ...] = (0, 0, 0)
) -> Scan:
    """Sweeps in the stand-in, whose recorded poses have that `error`."""
    generator, taken = (
        np.random.default_rng(seed),
        sweeps(lidar, Caster(world.triangles), poses, seed=seed),
    )
    taken = [replace(s, pose=s.pose @ planar(*generator.normal(0, error))) for s in taken]
    return Scan(
        np.vstack([sweep.points for sweep in taken]), frame=world.frame, sweeps=tuple(taken)
    )


def finding(site: Site, waypoints: np.ndarray, seed: int, lidar: Lidar) -> Finding:
    road = shapely.LineString(waypoints)
    things = planted(site, road, seed)
    world = replace(site, boxes=np.vstack([site.boxes, *things]))
    there, back = (shapely.get_coordinates(road.offset_curve(lane)) for lane in (0.7, -0.7))
    poses = poses_along(site, there, HEIGHT, 2.0)
    survey = driven(world, poses, lidar, seed + 100, POSE_ERROR)
    found = compare(site, [survey], align="none")
    new, missing = updated(found), found.points("missing")
    covered = [np.isfinite(near(boxes[:, :3], missing, 0.8)).mean() > 0.5 for boxes in things]
    truth = points_on(Site(boxes=np.vstack(things)).triangles, 20_000 * len(things))[0]
    off = np.isinf(
        near(np.array([c.points[len(c.points) // 2] for c in found.changes]), truth, 0.3)
    )
    # The other way, in the other lane, with other stops and noise of its own.
    second = driven(world, poses_along(site, back[::-1], HEIGHT, 2.9), lidar, seed + 200)
    before, after = (
        summary(map_site(own, functools.partial(sweeps, lidar), poses, [second], seed=seed).real)
        for own in (site, new)
    )
    repeated = len(compare(new, [survey], align="none").changes)
    return Finding(
        len(things), int(sum(covered)), len(off), int(off.sum()), repeated, before, after
    )


if __name__ == "__main__":
    (path,) = (Path(os.environ["REALGAP_DATA"]) / "sites/city").glob("*.gml")
    city = build([read_scan(path)]).site
    scanner = Lidar(preset="vlp-16", beams=900, max_range=float((*sys.argv, 100)[1]))
    for seed in map(int, sys.argv[2:] or (1, 2, 3)):
        result = finding(city, ROAD - city.frame.origin[:2], seed, scanner)
        print(
            f"Seed {seed}, simulated: found {result.found} of {result.planted} fences and hedges. "
            f"{result.false} of {result.changes} changes are false; {result.repeated} remain."
        )
        for name, s in (("before", result.before), ("after", result.after)):
            print(
                f"  {name:6}: {s['good']} good, {s['weak']} weak, {s['wrong']} wrong; "
                f"median {s['median']:.3f} m, 90 % within {s['p90']:.3f} m",
                flush=True,
            )
