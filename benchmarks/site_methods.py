"""Registration, the search with no guess, passers-by, and walls from flat scans.

uv run python benchmarks/site_methods.py [register] [search] [passing] [walls] [size]
Real scans need REALGAP_DATA.
"""

import logging
import os
import resource
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
from buildings import Building, Scanner, degrees_off, range_errors, scan_of
from scipy.spatial.transform import Rotation

from realgap.sites import read_scan, read_scans
from realgap.sites.aligning import align
from realgap.sites.building import build
from realgap.sites.carving import passing
from realgap.sites.clouds import grouped, thinned, tree_of
from realgap.sites.registering import Target, register
from realgap.sites.scan import Scan, Sweep, planar
from realgap.sites.searching import search
from realgap.sites.storing import save_site

DATA = Path(os.environ.get("REALGAP_DATA", ""))
RINGS = Scanner(900, rings=tuple(np.linspace(-15, 15, 16)), reach=50, noise=0.02)
SIMULATED = {
    "4 rooms of 4 m, 1 cm noise": ((2, 2, 4), Scanner(), 80),
    "6 rooms of 5 m, 4 cm noise, poses 3 cm off": ((3, 2, 5), Scanner(noise=0.04, drift=0.03), 120),
    "4 halls of 20 m, 1081 beams": ((2, 2, 20), Scanner(1081, 270, reach=30, noise=0.02), 80),
    "a hall of 14 m, range 6.5 m": ((1, 1, 14), Scanner(reach=6.5), 150),
}


def office() -> tuple[Sweep, ...]:
    return read_scan(DATA / "sites/office/intel-corrected.log.gz").sweeps


def street() -> tuple[Scan, Scan, np.ndarray]:
    folder = DATA / "sites/street"
    source, target = read_scans([folder / "source.ply", folder / "target.ply"])
    return source, target, np.loadtxt(folder / "T_target_source.txt")


def registering() -> None:
    source, target, given = street()
    clouds, random, errors = (
        (Target(source.points), Target(target.points)),
        np.random.default_rng(0),
        [],
    )
    started = time.process_time()
    for trial in range(100):
        way, axis = random.normal(size=(2, 3))
        if trial % 2:
            way, axis = way * (1, 1, 0), axis * (0, 0, 1)
        off = np.eye(4)
        off[:3, :3] = Rotation.from_rotvec(
            10 * axis / np.linalg.norm(axis), degrees=True
        ).as_matrix()
        off[:3, 3] = way / np.linalg.norm(way)
        pose = register(*clouds, given @ off).pose
        errors.append((100 * np.linalg.norm(pose[:3, 3] - given[:3, 3]), degrees_off(pose, given)))
    worst, each = np.max(errors, axis=0), (time.process_time() - started) / 100
    print(f"Street, 100 starts: at worst {worst[0]:.1f} cm and {worst[1]:.2f}°, {each:.2f} s each")


def pairs() -> Iterator[tuple[str, Scan, Scan, np.ndarray | None]]:
    """A kind, two scans, and the true pose of the first on the second, if it has one."""
    source, target, given = street()
    yield from [("street", source, target, given)] * 4
    sweeps, same = office()[1::2], np.eye(4)
    for k in range(7, 430, 18):
        yield (
            "office, 10 sweeps on the 5 before",
            scan_of(sweeps[k + 5 : k + 15]),
            scan_of(sweeps[k : k + 5]),
            same,
        )
    for k in range(3, 450, 38):
        yield (
            "office, a sweep on all others",
            scan_of(sweeps[k : k + 1]),
            scan_of(sweeps[:k] + sweeps[k + 1 :]),
            same,
        )
    for seed in range(100, 108):
        rooms = [Building(2, 1, 5 + seed % 5, seed + other) for other in (0, 50)]
        first, beside, again = (scan_of([sweep]) for sweep in rooms[0].scan(RINGS, 3)[0].sweeps)
        yield "simulated, one room", again, first, same
        yield "simulated, the next room", beside, first, same
        yield "simulated, another building", rooms[1].scan(RINGS, 1)[0], first, None


def searching() -> None:
    scans = read_scans(sorted((DATA / "sites/room").glob("*.pcd")))
    started = time.process_time()
    (first, second), (_, found) = align(scans)
    took = time.process_time() - started
    near = [
        np.mean(tree_of(b.points).query(grouped(a.points, 0.05)[0])[0] < 0.1)
        for a, b in ((second, first), (first, second))
    ]
    turn, shift = degrees_off(found.pose, np.eye(4)), np.linalg.norm(found.pose[:3, 3])
    print(
        f"Room: {turn:.1f}° and {shift:.2f} m "
        f"in {took:.1f} s; within 10 cm: {near[0]:.1%} of the second, {near[1]:.1%} of the first"
    )
    random, counts = np.random.default_rng(0), defaultdict(Counter)
    for kind, scan, onto, true in pairs():
        away = planar(random.uniform(0, 2 * np.pi), *random.uniform(-30, 30, 2))
        if not scan.flat:
            away[:3, :3] @= Rotation.from_rotvec(random.normal(0, 0.04, 3)).as_matrix()
        moved = scan.moved(away)
        for name, sweeps in (("sweeps", (moved.sweeps, onto.sweeps)), ("bare", ((), ()))):
            found = search(moved.points, onto.points, flat=scan.flat, sweeps=sweeps)
            right = true is not None and Target(scan.points).moved(found.pose @ away, true) < 0.3
            counts[kind, name]["unsure" if found.doubt else "right" if right else "wrong"] += 1
    for (kind, name), count in counts.items():
        print(
            f"{kind}, {name}:", *(f"{count[word]} {word}" for word in ("right", "unsure", "wrong"))
        )


def carving() -> None:
    cases = {
        **SIMULATED,
        "16 rings": ((2, 2, 8), RINGS, 40),
        "16 rings, 2 sweeps": ((1, 1, 8), RINGS, 2),
    }
    for name, (shape, scanner, count) in cases.items():
        building = Building(*shape, seed=20)
        scan, people = building.scan(scanner, count, people=3)
        gone = passing([scan])[0]
        posts = ~people & (tree_of(building.posts[:, :2]).query(scan.points[:, :2])[0] < 0.1)
        shares = (f"{gone[some].mean():.2%}" for some in (people, ~people, posts))
        print(
            "Simulated, {}: removed {} of people, {} of the rest, {} of posts".format(name, *shares)
        )


def scored(name: str, scan: Scan, others: Sequence[Sweep]) -> None:
    """Build as the command does, and cast the other sweeps' beams at site.xml in plain MuJoCo."""
    started = time.process_time()
    site = build([scan]).site
    took = time.process_time() - started
    with tempfile.TemporaryDirectory() as folder:
        save_site(site, folder)
        errors = range_errors(mujoco.MjModel.from_xml_path(f"{folder}/site.xml"), others)
    print(
        f"{name}: {len(site.boxes)} boxes in {took:.1f} s, cell {site.cell:.3f} m; median "
        f"{100 * np.median(errors):.2f} cm, {np.mean(errors <= 0.1):.1%} within 10 cm"
    )


def walling() -> None:
    sweeps = office()
    scored("Office, even on odd", scan_of(sweeps[::2]), sweeps[1::2])
    scored("Office, every eighth on odd", scan_of(sweeps[::8]), sweeps[1::2])
    scored("Office, even with no poses", Scan(scan_of(sweeps[::2]).points, flat=True), sweeps[1::2])
    bag = read_scan(next((DATA / "formats/turtlebot3").glob("*.mcap")))
    for mode in ("auto", "refine"):
        sweeps = align([bag], mode)[0][0].sweeps
        scored(f"TurtleBot, --align {mode}", scan_of(sweeps[::2]), sweeps[1::2])
    for name, (shape, scanner, count) in SIMULATED.items():
        building = Building(*shape, seed=20)
        scan = building.scan(scanner, count, people=3)[0]
        exact = building.scan(replace(scanner, noise=0, drift=0), 30)[0].sweeps
        scored(f"Simulated, {name} ({len(building.site.boxes)} true boxes)", scan, exact)


def sizing() -> None:
    flat = Building(10, 10, 6).scan(Scanner(1081, 270, reach=30), 5000, people=2)[0]
    solid = Building(6, 6, 10).scan(replace(RINGS, beams=1800), 420, people=2)[0]
    for name, scan, work in (
        ("thinning", solid, lambda: thinned(solid.points, 0.05)),
        ("passers-by", solid, lambda: passing([solid])),
        ("walls of 100 rooms", flat, lambda: build([flat])),
    ):
        started = time.process_time()
        work()
        took, peak = (
            time.process_time() - started,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        )
        print(f"{name}: {len(scan.points)} points, {took:.1f} s, {peak >> 10} MB so far")


if __name__ == "__main__":
    logging.getLogger("realgap").setLevel(logging.ERROR)
    parts = {
        "register": registering,
        "search": searching,
        "passing": carving,
        "walls": walling,
        "size": sizing,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
