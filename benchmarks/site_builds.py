"""Building sites from real scans, and from a large simulated cloud.

uv run python benchmarks/site_builds.py terrain street sizes   # with REALGAP_DATA set
uv run python benchmarks/site_builds.py large [POINTS]
"""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import laspy
import mujoco
import numpy as np
import pyproj
from scipy.spatial import KDTree

from realgap.arrays import Array
from realgap.sites import read_scan
from realgap.sites.building import build
from realgap.sites.mjcf import site_xml
from realgap.sites.shaping import GROUND
from realgap.sites.writing import write_cloud


def rays(model: mujoco.MjModel, origins: Array, directions: Array) -> Array:
    """By plain MuJoCo; infinite for a miss."""
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    pairs = zip(*np.broadcast_arrays(origins, directions), strict=True)
    found = np.array(
        [mujoco.mj_ray(model, data, o.copy(), d.copy(), None, 1, -1, None) for o, d in pairs]
    )
    return np.where(found < 0, np.inf, found)


def terrain(data: Path) -> None:
    for name in ("samp11", "samp52"):
        scan = read_scan(data / f"sites/terrain/{name}-utm.pcd")
        reference = read_scan(data / f"sites/terrain/{name}-utm-ground.pcd", frame=scan.frame)
        truth = KDTree(reference.points).query(scan.points)[0] < 1e-3
        agrees = (build([scan]).scans[0].classes == GROUND) == truth
        print(f"{name}: ground {agrees[truth].mean():.1%}, the rest {agrees[~truth].mean():.1%}")


def street(data: Path) -> None:
    scans = {name: read_scan(data / f"sites/street/{name}.ply") for name in ("target", "source")}
    given = np.loadtxt(data / "sites/street/T_target_source.txt")
    for built, other, pose in (
        ("target", "source", given),
        ("source", "target", np.linalg.inv(given)),
    ):
        site = build([scans[built]]).site
        model = mujoco.MjModel.from_xml_string(site_xml(site))
        for name, at in ((built, np.eye(4)), (other, pose)):
            points = scans[name].points[::7]
            ranges = np.linalg.norm(points, axis=1)
            errors = rays(model, at[:3, 3], points / ranges[:, None] @ at[:3, :3].T) - ranges
            print(
                f"built from {built} ({len(site.pieces)} pieces), {len(points)} beams of {name}: "
                f"median {np.median(abs(errors)):.3f} m, {np.mean(abs(errors) <= 0.1):.1%} within "
                f"10 cm, {np.mean(errors < -0.1):.1%} shorter, {np.mean(errors > 0.1):.1%} longer"
            )


def sizes(data: Path) -> None:
    """Against the files' own numbers, converted here and not by the readers."""
    path = data / "sites/stadium/autzen_trim.laz"
    site, cloud = build([read_scan(path)]).site, laspy.read(path)
    ground = cloud.xyz[cloud.classification == GROUND][::20] * 0.3048 - site.frame.origin
    model = mujoco.MjModel.from_xml_string(site_xml(site))
    errors = abs(rays(model, ground + np.array([0, 0, 0.5]), np.array([0, 0, -1.0])) - 0.5)
    print(f"stadium: its ground points, in metres, lie a median of {np.median(errors):.3f} m off")
    path = data / "sites/city/52397519_bldg_6697_op.gml"
    vertices = np.vstack(build([read_scan(path)]).site.pieces)
    solids = re.findall(r"<bldg:lod1Solid>.*?</bldg:lod1Solid>", path.read_text("utf-8"), re.DOTALL)
    lists = re.findall(r"<gml:posList[^>]*>([^<]*)", "".join(solids))
    north, east, _ = np.array(" ".join(lists).split(), float).reshape(-1, 3).T
    middle = [np.full_like(east, (a.min() + a.max()) / 2) for a in (east, north)]
    bearing, _, length = pyproj.Geod(ellps="GRS80").inv(*middle, east, north)
    plan = np.stack([np.sin(np.radians(bearing)), np.cos(np.radians(bearing))], 1) * length[:, None]
    for name, corners in (("as they are", plan), ("mirrored", plan * (-1, 1))):
        moved = corners - corners.min(axis=0) + vertices[:, :2].min(axis=0)
        apart = KDTree(vertices[:, :2]).query(moved)[0]
        print(f"city: geodesic corners {name} lie a median of {np.median(apart):.3f} m off")


def town(count: int) -> Array:
    """Simulated: 200 m square of hills with 64 houses and 64 trees, with 1 cm of noise."""
    random = np.random.default_rng(0)

    def hills(places: Array) -> Array:
        return 2 * np.sin(places[:, 0] / 30) + 1.5 * np.cos(places[:, 1] / 25)

    ground = random.uniform(0, 200, (count // 2, 3))
    ground[:, 2] = hills(ground)
    parts = [ground]
    for plot in np.ndindex(8, 8):
        middle = np.array([[*(25 * np.array(plot) + 10), 0.0]])
        middle[:, 2] = hills(middle)
        own = random.uniform(-1, 1, (count * 3 // 8 // 64, 3))
        own /= abs(own).max(axis=1, keepdims=True)
        own *= random.uniform(4, 8, 3)
        yaw = random.uniform(0, np.pi)
        own[:, :2] = own[:, :2] @ [[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]]
        own[:, 2] = abs(own[:, 2]) * 1.2 - 1
        house = own + middle
        house[:, 2] = np.maximum(house[:, 2], hills(house))
        crown = random.normal(size=(count // 8 // 64, 3))
        crown *= random.uniform(1.5, 2.5, (len(crown), 1)) / np.linalg.norm(crown, axis=1)[:, None]
        parts += [house, crown + middle + np.array([12, 12, 6])]
    points = np.vstack(parts)
    return points + random.normal(0, 0.01, points.shape)


def large(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_cloud(cloud := Path(folder, "town.las"), town(count))
        start = time.monotonic()
        command = [
            sys.executable,
            "-m",
            "realgap",
            "site",
            "build",
            cloud,
            "--out",
            folder,
            "--json",
        ]
        result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(
            f"{sum(result['points'].values())} simulated points: {time.monotonic() - start:.0f} s, "
            f"{used.ru_utime + used.ru_stime:.0f} s of CPU, {used.ru_maxrss / 1e6:.2f} GB; "
            f"{result['pieces']} pieces, cell {result['cell']} m, distance {result['distance']}"
        )
        start, xml = time.process_time(), Path(folder, "site.xml")
        mujoco.MjModel.from_xml_path(str(xml))
        spent = time.process_time() - start
        print(f"site.xml: {xml.stat().st_size / 1e6:.0f} MB, opens in {spent:.1f} s")


if __name__ == "__main__":
    if sys.argv[1:2] == ["large"]:
        large(int(sys.argv[2]) if sys.argv[2:] else 10_000_000)
    else:
        for case in sys.argv[1:] or ("terrain", "street", "sizes"):
            {"terrain": terrain, "street": street, "sizes": sizes}[case](
                Path(os.environ["REALGAP_DATA"])
            )
