"""`fit_lidar`: how often its 90 % intervals hold planted values, and its fits to real scans.

uv run python benchmarks/lidar_fits.py [planted] [real]

planted: simulated scans of a room. The fit gets a site whose boxes are each off by 1 cm, and poses
that wander by 1 cm and 0.3°. Passers-by stop 5 % of the beams, and ranges are rounded to 1 mm.
real: needs REALGAP_DATA. The site is built from the even sweeps, and the odd ones are fitted: as
they are, and again with every pose moved as a wrong mounting would move it.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation
from tabulate import tabulate

from realgap.report.sites.lidar import show_lidar
from realgap.sensors import Lidar, fit_lidar, sweeps
from realgap.sites import read_scan
from realgap.sites.building import build
from realgap.sites.rays import Caster
from realgap.sites.scan import Scan, planar
from realgap.sites.site import Site

FAULTS = {
    "noise": 0.008,
    "noise_growth": 0.004,
    "noise_grazing": 0.006,
    "offset": 0.02,
    "dropout": 0.03,
    "dropout_growth": 0.002,
    "dropout_grazing": 0.05,
    "skew": 0.1,
    "turn": (0.01, -0.02, 0.04),
    "shift": (0.05, -0.03, 0.02),
}
FLAT = Lidar(beams=240, **FAULTS | {"turn": (0, 0, 0.04), "shift": (0.05, -0.03, 0)})
RINGED = Lidar(beams=180, rings=4, lowest=-0.3, highest=0.1, **FAULTS)


def room(generator: np.random.Generator) -> Site:
    """Walls of 16 × 12 m, with twelve turned boxes along them."""
    walls = [(8, 0, 0.1, 6), (-8, 0, 0.1, 6), (0, 6, 8, 0.1), (0, -6, 8, 0.1)]
    boxes = [(x, y, 2, a, b, 2, 1, 0, 0, 0) for x, y, a, b in walls]
    for angle in np.arange(12) * np.pi / 6:
        half, (a, b) = generator.uniform(0, np.pi), generator.uniform(0.3, 0.7, 2)
        x, y = 6.5 * np.cos(angle), 4.5 * np.sin(angle)
        boxes.append((x, y, 1, a, b, 1, np.cos(half), 0, 0, np.sin(half)))
    return Site(floor=0.0, boxes=np.array(boxes))


def drive(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Poses and times along a figure of eight, at an uneven speed."""
    times = 0.2 * np.arange(count)
    along = 0.2 * times + 0.3 * np.sin(0.6 * times)
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3, 3] = np.stack([4 * np.sin(along), 2 * np.sin(2 * along), 0.7 + 0 * along], 1)
    yaws = np.arctan2(np.cos(2 * along), np.cos(along))
    poses[:, :3, :3] = Rotation.from_rotvec(yaws[:, None] * [0, 0, 1]).as_matrix()
    return poses, times


def trial(lidar: Lidar, seed: int, count: int = 160, error: float = 0.01) -> tuple[Site, Scan]:
    """What a user would have: a site and scans, each off by `error` metres."""
    generator = np.random.default_rng(seed)
    true, (poses, times) = room(generator), drive(count)
    made = sweeps(lidar, Caster(true.triangles), poses, seed=seed, times=times)
    wander = lfilter([0.6], [1, -0.8], generator.normal(0, error, (count, 3)), axis=0)
    believed = []
    for sweep, (x, y, yaw) in zip(made, wander, strict=True):
        wrong, ranges = np.eye(4), sweep.ranges.copy()
        wrong[:3, :3], wrong[:2, 3] = Rotation.from_rotvec([0, 0, yaw / 2]).as_matrix(), (x, y)
        person = (generator.integers(lidar.beams) + np.arange(lidar.beams // 20)) % lidar.beams
        ranges.reshape(lidar.rings, -1)[:, person] *= generator.uniform(0.3, 0.8)
        believed.append(replace(sweep, pose=sweep.pose @ wrong, ranges=ranges.round(3)))
    boxes = true.boxes.copy()
    boxes[:, :2] += generator.normal(0, error, (len(boxes), 2))
    points = np.vstack([sweep.points for sweep in believed])
    return replace(true, boxes=boxes), Scan(points, sweeps=tuple(believed))


def planted(trials: int = 30) -> None:
    for title, lidar in (("Flat, 240 beams", FLAT), ("4 rings of 180 beams", RINGED)):
        fits = [fit_lidar(*trial(lidar, seed), seed=seed) for seed in range(trials)]
        rows = []
        for name in fits[0].samples:
            true = lidar.faults[name].nominal
            values, lows, highs = np.array(
                [(p.value, p.low, p.high) for p in (fit.parameters[name] for fit in fits)]
            ).T
            held = int(((lows <= true) & (true <= highs)).sum())
            rows.append((name, true, values.mean(), values.std(), (highs - lows).mean(), held))
        print(f"\n{title}: {trials} simulated recordings of 160 sweeps")
        headers = ("quantity", "planted", "mean", "deviation", "interval's width", "held")
        print(tabulate(rows, headers, floatfmt=".3g"))
        print(f"Held in all: {sum(row[-1] for row in rows) / len(rows) / trials:.0%}")


def real() -> None:
    def holding(scan: Scan, some: list) -> Scan:
        return replace(scan, sweeps=tuple(some), points=np.vstack([s.points for s in some]))

    for name in ("sites/office/intel-corrected.log.gz", "formats/turtlebot3"):
        scan = read_scan(Path(os.environ["REALGAP_DATA"]) / name)
        site, odd = build([holding(scan, scan.sweeps[::2])]).site, scan.sweeps[1::2]
        print(f"\n{name}\n{show_lidar(fit_lidar(site, holding(scan, odd)))}")
        moved = [replace(s, pose=s.pose @ np.linalg.inv(planar(0.05, 0.1, -0.05))) for s in odd]
        fit = fit_lidar(site, holding(scan, moved))
        print(f"With 0.05 rad, 0.1 m and -0.05 m planted: {fit.check.range_error}")
        for quantity in ("turn[z]", "shift[x]", "shift[y]"):
            print(quantity, fit.parameters[quantity])


if __name__ == "__main__":
    for part in sys.argv[1:] or ("planted", "real"):
        {"planted": planted, "real": real}[part]()
