"""Writes a small sample of each stored format, all from simulated or made-up data.

    uv run python tests/formats/write_samples.py tests/formats/samples/RELEASE [PART...]

Run it for a release that raises a format's version. Samples that have been released never change.
"""

import json
import shutil
import sys
import tempfile
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from test_samples import USES

import realgap as rg
from realgap import files
from realgap.cli import main
from realgap.effects import Learned
from realgap.effects.catalogue import bundled
from realgap.examples.hotel.experiment import learn
from realgap.sensors.fitting.result import Check, Curve, Fitted
from realgap.sites.scan import Frame, Scan, Splats
from realgap.sites.site import Terrain
from realgap.sites.writing import write_cloud
from realgap.vision.backbone import COARSE, Backbone
from realgap.vision.locating import atlas, network, training
from realgap.vision.locating.collages import Collages
from realgap.vision.locating.eye import Eye
from realgap.vision.meshes.mesh import Mesh
from realgap.vision.synthesis.table_top import TableTop
from realgap.vision.synthesis.writing import synthesise
from realgap.worlds.assembly import assemble

TIP = "v 0 0 0\nv .03 0 0\nv 0 .03 0\nv 0 0 .03\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
POLE = """<mujoco model="pole">
  <option timestep="0.005"/>
  <asset><mesh name="tip" file="tip.obj"/></asset>
  <worldbody>
    <body name="pole">
      <joint name="hinge" axis="0 1 0"/>
      <inertial pos="0 0 -0.25" mass="0.5" diaginertia="0.01 0.01 0.0001"/>
      <geom type="mesh" mesh="tip" pos="0 0 -0.5"/>
      <site name="head" pos="0 0 -0.5"/>
    </body>
  </worldbody>
</mujoco>
"""
PROJECT = """version = 1
model = "pole.xml"
effects = [{ name = "lag", actuator = "hinge" }]

[logs]
fit = ["logs/fit.csv"]
holdout = ["logs/held.csv"]

[commands]
"joint.hinge.torque" = "tau"

[measurements]
"joint.hinge.position" = { column = "angle", unit = "deg" }
"joint.hinge.velocity" = "speed"

[fit]
"body.pole.mass" = 0.5

[randomize]
"joint.*.damping" = { scale = { uniform = [0.7, 1.5] } }

[task]
name = "balance"
rate = 100
seconds = 1.5
pose = { "joint.hinge.position" = 3.1416 }
limit = 2

[[events]]
kind = "push"
on = "joint.hinge"
size = { uniform = [0, 4] }

[train]
candidates = 24
kept = 6
rounds = 6
attempts = 3

[stress]
rarest = 1

[excite]
seconds = 2

[record]
seconds = 3
rate = 100

[stand_in]
"joint.hinge.damping" = 0.03
"joint.hinge.friction" = 0.05
"actuator.hinge.delay" = 0.015
"sensor.*.position.noise" = 0.0005
"sensor.*.velocity.noise" = 0.02
"""
ATTEMPTS = """date,outcome,failure,floor,notes
2026-01-05,success,,dry,
2026-01-05,failure,fell,wet,a simulated attempt
2026-01-06,success,,dry,
"""
CAMERA = rg.sensors.Calibration(160, 120, [[300, 0, 81], [0, 301, 59], [0, 0, 1]], [-0.1, 0, 0, 0])


def run(*arguments):
    assert main([str(argument) for argument in arguments]) in (0, 1)


def thinned(twin):
    samples = {name: rows[:8] for name, rows in twin.spread.samples.items()}
    return replace(twin, spread=replace(twin.spread, samples=samples))


def project():
    texts = {"realgap.toml": PROJECT, "pole.xml": POLE, "tip.obj": TIP, "attempts.csv": ATTEMPTS}
    for name, text in texts.items():
        Path(name).write_text(text)
    run("record")
    run("fit", "--explain")
    thinned(rg.Twin.load("out")).save("out")
    for command in ("train", "stress", "excite"):
        run(command)
    loaded, policy = rg.load(), rg.tasks.TrainedPolicy.load("out/policy.json")
    rg.export(policy, loaded.task, loaded.varied(rg.Twin.load("out")), "out")
    run("twins", "--note", "new bearings")
    run("watch", ".", "logs/held.csv")
    run("record", "--attempts", 1)
    shutil.move(next(Path("out/attempts").iterdir()), "logs/attempt.csv")
    run("trials", ".", "attempts.csv", "logs/attempt.csv")
    _photos()
    for scenario in sorted(Path("history/scenarios").iterdir())[1:]:
        scenario.unlink()
    for pattern in ("*.html", "*.png", "*.py", "trials.csv"):
        for report in Path("out").glob(pattern):
            report.unlink()


def _photos():
    random, picture = np.random.default_rng(0), np.full((120, 160, 3), 100, np.uint8)
    for _ in range(150):
        place, colour = random.integers(0, (160, 120)).tolist(), random.uniform(30, 200, 3).tolist()
        cv2.circle(picture, place, int(random.integers(3, 12)), colour, -1, cv2.LINE_AA)
    cv2.imwrite("photo.jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 70])
    run("watch", ".", "photo.jpg", "--update")


def neural():
    """A policy with a memory, cut off after one round for the checkpoint and then finished."""
    loaded, twin = rg.load("../project"), rg.Twin.load("../project/out")
    method = rg.PPO(
        steps=3000, batch=512, layers=(4,), memory=0.1, widen=["joint.hinge.damping"],
        checkpoint_every=0,
    )  # fmt: skip
    varied = loaded.varied(twin)
    policy = rg.train(loaded.task, varied, method, checkpoint=Path("checkpoint.npz"))
    policy.save("policy.json")
    rg.export(policy, loaded.task, varied, ".").runner.unlink()


def twins():
    """Both boxes, with far smaller networks than a fit's, and a twin with many effects."""
    fitted, random = rg.Twin.load("../project/out"), np.random.default_rng(0)
    inputs = (
        ("sin", "joint.hinge.position"),
        ("sign", "joint.hinge.velocity", 0.1),
        ("command", "actuator.hinge.ctrl", 0.02),
    )
    for box in ("grey", "black"):
        layers = [random.normal(0, 0.5, shape).round(3).tolist() for shape in ((4, 4), (8, 1))]
        ranges, load = ((0.0, 0.0, 0.0), (1.0, 1.0, 2.0)), ("joint.hinge.load",)
        fitted.extended([Learned(box, 0.005, inputs, *ranges, load, (0.2,), layers)]).save(box)
    twin = rg.Twin.ideal(replace(fitted.robot, effects=()))
    for made in bundled().values():
        with suppress(rg.InputError, TypeError):
            parts = assemble(twin.robot).parts
            twin = twin.extended(made().on_each(parts)[:1] if hasattr(made, "on_each") else [])
    twin = twin.extended([rg.sensors.Lidar("head", beams=4), rg.sensors.Camera("head", CAMERA)])
    nominal = {name: np.array([own.nominal]) for name, own in twin.spread.parameters.items()}
    finite = {name: rows for name, rows in nominal.items() if np.isfinite(rows).all()}
    replace(twin, spread=replace(twin.spread, samples=finite)).save("effects")


def site():
    random, frame = np.random.default_rng(0), Frame((500000.0, 5400000.0, 0.0), "EPSG:32632")
    turns, points = Rotation.random(3, random).as_quat(), random.normal(size=(20, 3))
    splats = Splats(np.full((3, 3), 0.1), turns, np.full(3, 0.5))
    rg.sites.Site(floor=0.0, flat=True).save(".", note="a bare floor")
    rg.sites.Site(
        Terrain((-3.0, -2.0), 1.0, random.uniform(-3, -2, (5, 7))),
        boxes=np.hstack([random.normal(size=(3, 3)), random.uniform(0.1, 0.5, (3, 3)), turns]),
        hulls=tuple(random.normal(random.normal(size=3), 0.4, (n, 3)) for n in (4, 9)),
        frame=frame,
        points=points,
        cell=0.05,
        look=Scan(np.eye(3), colours=255 * np.eye(3, dtype=np.uint8), splats=splats),
    ).save(".", note="made up")
    files.store(Path("update.json"), "site-update", {"digest": "of other scans"})
    write_cloud(Path("map.pcd"), points, frame)
    both, curve = {"real": 0.02, "fitted": 0.021}, Curve([1.0, 5.0], [0.01, 0.03], [0.01, 0.02])
    rg.sensors.LidarFit(
        rg.sensors.Lidar(beams=90, noise=0.02, turn=(0.0, 0.0, 0.01)),
        {"noise": Fitted(0.02, 0.015, 0.025, "m", True)},
        {"noise": np.array([0.018, 0.022]), "turn[z]": np.array([0.009, 0.011])},
        0.01,
        Check(4, both, both, both, {"ideal": 0.03, "fitted": 0.02}, {"noise_by_range": curve}),
        12,
        ("made up",),
    ).save("lidar.json")


def people():
    learn().save(".")  # of the simulated hotel
    run("people", "simulate", ".", "--seconds", 20)
    Path("simulated.html").unlink()


def _block():
    box = trimesh.creation.box((0.1, 0.07, 0.05))
    texture = np.random.default_rng(0).integers(0, 256, (1, 6, 3), np.uint8).repeat(2, axis=1)
    uv = np.stack(np.broadcast_arrays((np.arange(12)[:, None] + 0.5) / 12, np.full(3, 0.5)), -1)
    return Mesh("block", np.array(box.vertices), np.array(box.faces), uv, texture, True)


def locator():
    """Far narrower than a real one, so that it finds its object only on a plain ground."""
    mesh, distance = _block(), (0.3, 0.45)
    with (
        patch.multiple(network, WIDTH=12, _NARROW=6, _STEM=(6, 12)),
        patch.multiple(atlas, _WORDS=32, _MOST_VIEWS=20),
        patch.multiple(training, _PASSES=20),
    ):
        made = training.train(mesh, CAMERA, distance=distance, pictures=200, backbone=None)
    made.save(".")
    shutil.rmtree("locator_runner")
    views = Collages.of(mesh, made.spread, 200, 0).portraits(range(20))
    pictures = [np.pad(v.astype(np.uint8), ((6, 2), (30, 18), (0, 0)), "edge") for v in views]
    best = max(pictures, key=lambda picture: made.locate(picture).confidence)
    cv2.imwrite("picture.png", best[..., ::-1])
    errors = np.random.default_rng(0).normal(0, 0.01, (5, 3))
    rg.vision.LocatorErrors(CAMERA, errors, 0.25).save("errors.json")


def backbone():
    """An untrained locator on a made-up backbone with a ResNet-18's layers, but few weights."""
    random, weights = np.random.default_rng(0), {}

    def add(kernel, norm, entering, leaving):
        size = 3 if max(entering, leaving) < COARSE else 1
        shape = (leaving, entering, size, size)
        weights[f"{kernel}.weight"] = random.normal(0, 1 / size / entering**0.5, shape)
        for part in ("weight", "bias", "running_mean", "running_var"):
            weights[f"{norm}.{part}"] = random.uniform(0.5, 1.5, leaving)

    add("conv1", "bn1", 3, 4)
    for stage, width in (("layer1", 4), ("layer2", 4), ("layer3", COARSE)):
        for block, entering in ((f"{stage}.0", 4), (f"{stage}.1", width)):
            add(f"{block}.conv1", f"{block}.bn1", entering, 2)
            add(f"{block}.conv2", f"{block}.bn2", 2, width)
        if stage != "layer1":
            add(f"{stage}.0.downsample.0", f"{stage}.0.downsample.1", 4, width)
    base = Backbone("made up", {name: array.astype(np.float32) for name, array in weights.items()})
    mesh, eye = _block(), Eye(base, 0.8)
    collages = Collages.of(mesh, spread := training.usual_looks(mesh), 16, 0)
    seen = eye(np.stack(collages.portraits(range(4))))
    with (
        patch.multiple(network, WIDTH=6, _NARROW=3),
        patch.multiple(atlas, _WORDS=8, _MOST_VIEWS=4),
    ):
        layers = network.Network.fresh(eye, seen, 0)
        views = atlas.Atlas.of(collages, layers, 0)
    rg.vision.Locator(mesh, CAMERA, spread, layers, views).save(".")
    shutil.rmtree("locator_runner")
    Path("locator.onnx").unlink()


def synthetic():
    synthesise(TableTop([_block()], CAMERA.resized(40, 30), distance=(0.4, 0.5)), ".", pictures=1)
    Path("contact_sheet.png").unlink()


PARTS = {
    part.__name__: part
    for part in (project, neural, twins, site, people, locator, backbone, synthetic)
}

if __name__ == "__main__":
    release = Path(sys.argv[1]).resolve()
    for name in sys.argv[2:] or PARTS:
        (release / name).mkdir(parents=True)
        with chdir(release / name):
            PARTS[name]()
    expected = {}
    for name, use in USES.items():
        with tempfile.TemporaryDirectory() as copy:
            expected[name] = files.plain(use(shutil.copytree(release, Path(copy, "samples"))))
    lines = (f"{json.dumps(name)}: {json.dumps(values)}" for name, values in expected.items())
    (release / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
