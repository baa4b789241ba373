"""What `site compare` reports on real scans: of unchanged places, and of planted faults.

REALGAP_DATA=... uv run python benchmarks/changes.py
"""

import functools
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from realgap.sensors import Lidar, sweeps
from realgap.sites import read_scan, read_scans
from realgap.sites.building import build
from realgap.sites.comparing import Comparison, compare
from realgap.sites.localising import map_site, summary
from realgap.sites.routes import poses_of
from realgap.sites.scan import Scan
from realgap.sites.sight import near
from realgap.sites.site import Site
from realgap.sites.updating import updated

PLANTED = 15  # of each kind


def show(name: str, found: Comparison) -> None:
    kinds, shares = Counter(change.kind for change in found.changes), found.shares
    again = len(compare(updated(found), found.scans, align="none").changes)
    print(f"{name}: {dict(kinds)}, {shares['gone']:.1%} gone; {again} after an update")
    for figures in filter(None, (found.ranges, found.heights and replace(found.heights, map=None))):
        print(f"  {figures}", flush=True)


def planted(site: Site, scan: Scan) -> None:
    """Take walls out of the site and put crates in, so that the real scans disagree with it."""
    generator = np.random.default_rng(0)
    walls = np.flatnonzero(site.boxes[:, 3:5].max(1) > 0.4)
    walls = generator.choice(walls, PLANTED, replace=False)
    stops = np.array([sweep.pose[:3, 3] for sweep in scan.sweeps])
    stops = stops + generator.uniform(-1, 1, stops.shape) * (1, 1, 0)
    stops = generator.choice(stops[near(stops, site.points, 1) > 0.6], PLANTED, replace=False)
    crates = np.tile([0, 0, 1, 0.2, 0.2, 1, 1, 0, 0, 0], (PLANTED, 1))
    crates[:, :2] = stops[:, :2]
    outlines = [np.linspace(*_ends(box), 50) for box in site.boxes[walls]]
    rims = np.vstack([np.linspace(*_ends(box), 20) for box in crates])
    kept = np.ones(len(site.points), bool)
    for line, box in zip(outlines, site.boxes[walls], strict=True):
        kept &= np.isinf(near(site.points, line, box[3:5].min() + 0.1))
    boxes = np.vstack([np.delete(site.boxes, walls, 0), crates])
    site = replace(site, boxes=boxes, points=site.points[kept])
    found = compare(site, [scan], align="none")
    lacking = sum(np.isfinite(near(line, found.points("missing"), 0.3)).any() for line in outlines)
    gone = np.isfinite(near(rims, found.points("gone"), 0.1)).reshape(PLANTED, -1).any(1).sum()
    print(f"  of {PLANTED} each: {lacking} deleted walls are missing, {gone} added crates are gone")


def _ends(box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    yaw = 2 * np.arctan2(box[9], box[6]) + np.pi / 2 * (box[4] > box[3])
    half = box[3:5].max() * np.array([np.cos(yaw), np.sin(yaw), 0])
    return box[:3] * (1, 1, 0) - half, box[:3] * (1, 1, 0) + half


if __name__ == "__main__":
    data = Path(os.environ["REALGAP_DATA"]) / "sites"
    whole = read_scan(data / "office/intel-corrected.log.gz")
    even, odd = (
        replace(whole, sweeps=own, points=np.vstack([sweep.points for sweep in own]))
        for own in (whole.sweeps[::2], whole.sweeps[1::2])
    )
    office = build([even]).site
    show("Office", compare(office, [odd]))
    planted(office, odd)
    scanner = functools.partial(sweeps, Lidar(preset="utm-30lx"))
    mapped = map_site(
        office, scanner, poses_of(office, [even], 0.3, 0.5), [odd], cell=0.05, flat=True
    )
    print(f"  the odd scans in a virtual map: {summary(mapped.real)}")
    for name, paths in (
        ("Street", ("street/target.ply", "street/source.ply")),
        ("BMX track", ("stadium/autzen-bmx-2010.las", "stadium/autzen-bmx-2023.las")),
    ):
        old, new = read_scans([data / path for path in paths])
        show(name, compare(build([old]).site, [new]))
