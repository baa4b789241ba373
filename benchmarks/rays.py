"""Rays a second on one thread: realgap's, beside bare Embree and MuJoCo on the same rays.

uv run python benchmarks/rays.py [SITE]

Without a site it makes one of 2,000 boxes. Each figure is the best of several runs in CPU time,
which take turns. An effect's time covers all of its step, from the mount's pose to its signals.
"""

import sys
import time
from collections.abc import Callable, Iterator

import mujoco
import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from tabulate import tabulate
from timing import Row

from realgap.parameters import Randomness
from realgap.robot.effect import TIMESTEP
from realgap.robot.signals import components
from realgap.sensors import Lidar
from realgap.sensors.beams import Motion, rays
from realgap.sites import geoms
from realgap.sites.mjcf import add_site
from realgap.sites.rays import Caster
from realgap.sites.site import Site
from realgap.sites.storing import load_site

REPEATS = 25
TICKS = 10  # physics steps in a sweep
FITTED = dict.fromkeys(("noise", "noise_growth", "noise_grazing", "dropout"), 0.005) | {
    "dropout_growth": 0.001,
    "dropout_grazing": 0.02,
    "turn": (0, 0, 0.01),
    "shift": (0.01, 0, 0),
}
EVERY = FITTED | {"skew": 0.1, "mixed": 0.2, "rain": 10, "dust": 0.002, "dark": 0.5, "glass": 0.9}
SCANNERS = {
    "256 worlds × 72 beams": (256, {"beams": 72, "sectors": 24}),
    "4 worlds × 16 × 1,800": (
        4,
        {"beams": 1800, "rings": 16, "lowest": -0.26, "highest": 0.26, "sectors": 24},
    ),
}


def made_up(generator: np.random.Generator) -> Site:
    places, halves = generator.uniform(-40, 40, (2000, 2)), generator.uniform(0, np.pi, 2000)
    sizes, one = generator.uniform(0.05, 0.5, (2000, 2)), np.ones(2000)
    turns = np.cos(halves), 0 * one, 0 * one, np.sin(halves)
    return Site(floor=0.0, boxes=np.column_stack([places, one, sizes, one, *turns]))


def model_of(site: Site, places: np.ndarray) -> mujoco.MjModel:
    """The site, with a twentieth of it glass and as much dark, and an object at each place."""
    spec = mujoco.MjSpec()
    add_site(spec, site)
    for first, name in enumerate(("glass", "dark") if len(places) else ()):
        spec.add_material(name=name)
        for geom in spec.geoms[1 + first :: 20]:
            geom.material = name
    kinds = mujoco.mjtGeom.mjGEOM_BOX, mujoco.mjtGeom.mjGEOM_CYLINDER
    for i, place in enumerate(places):
        body = spec.worldbody.add_body(name=f"object.{i}", mocap=True, pos=place)
        body.add_geom(type=kinds[i % 2], size=[0.3, 0.3, 0.3])
    return spec.compile()


def stepping(lidar: Lidar, model: mujoco.MjModel, places: np.ndarray) -> Callable[[], object]:
    count, bound = len(places), lidar.bound(model)
    true = np.hstack([places, np.tile([1, 0, 0, 0, 0.5, 0, 0, 0, 0, 0.5], (count, 1))])
    names = [part for name in lidar.reads for part in components(name)]
    signals = {name: true[:, [i] * TICKS] for i, name in enumerate(names)}
    values = {p.name: np.full(count, p.nominal) for p in lidar.parameters(model)}
    values[TIMESTEP] = np.array(1 / lidar.sweep_rate / TICKS)
    keys = Randomness.seeded(0, count)[:, None].fold(np.arange(TICKS))
    return lambda: bound.steps(None, signals, values, keys)


def compare(site: Site, count: int, settings: dict, generator: np.random.Generator) -> dict:
    """Rays a second, by what casts them."""
    centres = np.array([piece.mean(axis=0) for piece in site.pieces])
    places = generator.uniform(*np.quantile(centres, [0.1, 0.9], axis=0), (count, 3))
    places[:, 2] = site.ground_at(places) + 0.3
    objects = generator.uniform(places.min(axis=0), places.max(axis=0), (10, 3))
    bare, furnished = model_of(site, objects[:0]), model_of(site, objects)
    lidar, mesh = Lidar("top", **settings), geoms.triangles(bare, geoms.fixed(bare))
    still = Motion(places, np.tile(np.eye(3), (count, 1, 1)), 0 * places, 0 * places)
    origins, aims = rays(lidar.pattern, still, dict.fromkeys(lidar.faults, np.zeros(count)))
    flat = [np.ascontiguousarray(a).reshape(-1, 3) for a in np.broadcast_arrays(origins, aims)]
    scene, caster, data = EmbreeScene(), Caster(mesh), mujoco.MjData(bare)
    TriangleMesh(scene, mesh.vertices.astype(np.float32), mesh.faces.astype(np.int32))
    mujoco.mj_forward(bare, data)
    few, found, distances = aims[0, :72].astype(float).ravel(), np.zeros(72, "i"), np.zeros(72)
    runs = {
        "embreex": lambda: scene.run(*flat, output=1),
        "Caster": lambda: caster.cast(origins, aims),
        "Lidar, ideal": stepping(lidar, bare, places),
        "Lidar, ideal, 10 objects": stepping(lidar, furnished, places),
        "Lidar, as fitted": stepping(Lidar("top", **settings | FITTED), bare, places),
        "Lidar, every fault, 10 objects": stepping(
            Lidar("top", **settings | EVERY), furnished, places
        ),
        "mj_multiRay": lambda: mujoco.mj_multiRay(
            bare, data, places[0], few, None, True, -1, found, distances, None, 72, 30.0
        ),
    }
    seconds = dict.fromkeys(runs, np.inf)
    for _ in range(REPEATS):
        for name, run in runs.items():
            start = time.process_time()
            run()
            seconds[name] = min(seconds[name], time.process_time() - start)
    return {n: (72 if n == "mj_multiRay" else len(flat[0])) / s for n, s in seconds.items()}


def comparisons() -> Iterator[Row]:
    generator = np.random.default_rng(0)
    site = made_up(generator)
    for title, (count, settings) in SCANNERS.items():
        speeds = compare(site, count, settings, generator)
        for name in ("Lidar, ideal", "Lidar, as fitted", "Lidar, every fault, 10 objects"):
            ours, theirs = speeds[name] / 1e6, speeds["embreex"] / 1e6
            yield Row(f"`Lidar`{name[5:]}; {title}", ours, "Bare Embree", theirs, "M rays/s")
        ours, theirs = speeds["Caster"] / 1e6, speeds["mj_multiRay"] / 1e6
        yield Row(f"The rays alone; {title}", ours, "MuJoCo's `mj_multiRay`", theirs, "M rays/s")


def main() -> None:
    generator = np.random.default_rng(0)
    site = load_site(sys.argv[1]) if len(sys.argv) > 1 else made_up(generator)
    print(f"{len(site.pieces)} pieces")
    for title, (count, settings) in SCANNERS.items():
        speeds = compare(site, count, settings, generator)
        rows = [(name, speed / 1e6, speed / speeds["embreex"]) for name, speed in speeds.items()]
        print(f"\n{tabulate(rows, (title, 'M rays/s', 'of embreex'), floatfmt='.3g')}")


if __name__ == "__main__":
    main()
