"""Files as each release wrote them, which every later release must open and read alike.

Each use gives what a copy of one release's samples means. `write_samples.py` stored that beside
them. If a test fails here, mend the code: a released sample and its values never change.
"""

import json
import re
import shutil
from pathlib import Path

import mujoco
import numpy as np
import pytest

import realgap as rg
from realgap import files, formats
from realgap.deployment import runner
from realgap.project import command_files, stages, trials, versions, watching
from realgap.project.photo_watching import Camera
from realgap.sensors.camera.photos import read_photo
from realgap.sites.rays import Caster
from realgap.sites.readers.reading import read_scan
from realgap.tasks.stamps import require_same_view, version_of
from realgap.training import checkpoints
from realgap.vision.locating.runner import searching
from realgap.vision.looks.kinds import looks
from realgap.vision.synthesis import writing

RELEASES = sorted(Path(__file__).parent.glob("samples/[0-9]*"))
REPORTS = {  # that realgap writes for others, and never reads
    *("comparison", "boxes", "fleet", "spread", "diagnosis"),
    *("site-changes", "episodes", "locator-stress"),
}
ANGLE, SPEED, TORQUE = "joint.hinge.position", "joint.hinge.velocity", "joint.hinge.torque"
STEPS = [(3.12, 0.05), (3.13, 0.1), (3.16, -0.05), (3.14, 0.0)]
USES = {}


def use(function):
    USES[function.__name__] = function
    return function


def swing(twin):
    """The angle of the best world under a steady torque."""
    worlds = rg.Worlds(twin.robot, twin.spread.best)
    worlds.reset({ANGLE: 0.5})
    return worlds.advance({TORQUE: np.full((1, 60), 0.3)}, 60).true[ANGLE][0, 9::10]


@use
def project(samples):
    loaded = rg.load(samples / "project")
    varied = loaded.varied(stages.stored_twin(loaded))
    return {
        "logs": [(log.fingerprint, log.seconds) for log in loaded.logs.all],
        "task": (loaded.task.rate, loaded.task.seconds, [e.kind for e in loaded.task.events]),
        "damping": varied.spread.draw(3, seed=1)["joint.hinge.damping"],
        "hidden": loaded.stand_in().spread.best["actuator.hinge.delay"],
    }


@use
def twin(samples):
    loaded = rg.Twin.load(samples / "project/out")
    plain = mujoco.MjModel.from_xml_path(str(samples / "project/out/twin.xml"))
    assert plain.dof_damping[0] == pytest.approx(loaded.parameters["joint.hinge.damping"].value)
    return {"origin": loaded.origin, "swing": swing(loaded), "gap": loaded.validation.ratio}


@use
def learned_twins(samples):
    return {box: swing(rg.Twin.load(samples / "twins" / box)) for box in ("grey", "black")}


@use
def effects(samples):
    loaded = rg.Twin.load(samples / "twins/effects")
    return [len(loaded.robot.effects), len(loaded.spread.samples)]


@use
def twin_versions(samples):
    loaded = rg.load(samples / "project")
    (version,) = versions.versions(loaded)
    assert versions.keep(loaded, stages.stored_twin(loaded), "again").number == version.number
    return version.number, version.reason, version.notes, swing(rg.Twin.load(version.folder))


@use
def policies(samples):
    loaded, found = rg.load(samples / "project"), {}
    for folder in ("project/out", "neural"):
        policy = rg.tasks.TrainedPolicy.load(samples / folder / "policy.json")
        exported = rg.deployment.OnnxPolicy.load(samples / folder / "policy.onnx")
        require_same_view(policy, loaded.task, stages.stored_twin(loaded))
        runner.Runner(samples / folder / "policy.onnx").check()
        trained, sent, states = [], [], [None, None]
        for angle, speed in STEPS:
            seen = dict(zip(policy.inputs, np.array([[angle - 3.14], [speed]]), strict=True))
            commands, states[0] = policy(seen, states[0])
            trained.append(commands[TORQUE])
            commands, states[1] = exported({ANGLE: np.r_[angle], SPEED: np.r_[speed]}, states[1])
            sent.append(commands[TORQUE])
        found[policy.kind] = version_of(policy), trained, sent
    return found


@use
def checkpoint(samples):
    with np.load(path := samples / "neural/checkpoint.npz") as archive:
        run = json.loads(str(archive["about"]))["run"]
    arrays = checkpoints.recall(path, run)
    return {name: [array.shape for array in group] for name, group in arrays.items()}


@use
def scenario(samples):
    loaded = rg.load(samples / "project")
    (stored,) = map(rg.Scenario.load, samples.glob("project/history/scenarios/*"))
    policy = rg.tasks.TrainedPolicy.load(loaded.out / "policy.json")
    varied = loaded.varied(stages.stored_twin(loaded))
    (replay,) = rg.evaluation.replay(policy, loaded.task, varied, [stored])
    noise = stored.case(varied, loaded.task.seconds).noise.normal("probe")
    return replay.success, list(map(str, stored.events)), noise


@use
def attempts(samples):
    loaded = rg.load(samples / "project")
    given = [samples / "project" / name for name in ("attempts.csv", "logs/attempt.csv")]
    again, ledger = trials.record(loaded, given), trials.ledger_of(loaded)
    assert [(change.new, change.corrected) for change in again] == [(0, 0), (0, 0)]
    return (
        [(a.policy, a.success, a.failure, a.day, a.conditions, a.notes) for a in ledger.attempts],
        {name: own.success.share for name, own in ledger.predictions.items()},
    )


@use
def readings(samples):
    loaded = rg.load(samples / "project")
    assert not watching.look_at(loaded, None, samples / "project/logs/held.csv", only_new=True)
    values = {course.name: course.readings[0].value for course in watching.courses(loaded)}
    return values, watching._margins(loaded)


@use
def reference_photos(samples):
    camera, photo = Camera(samples / "project/history", []), samples / "project/photo.jpg"
    return camera.look_at(photo, only_new=True), camera.look_at(photo).verdict


@use
def excitation(samples):
    robot = rg.Twin.load(samples / "project/out").robot
    played = command_files.read_commands(samples / "project/out/excite.csv", robot)
    return played.start, played.commands[TORQUE].values[::50]


@use
def site(samples):
    old, new = (rg.sites.Site.load(samples / "site", version=number) for number in (1, None))
    origins = np.array([[x, y, 4.0] for x in (-1, 0, 1) for y in (-0.5, 0.5)])
    assert mujoco.MjModel.from_xml_path(str(samples / "site/site.xml")).ngeom > len(new.pieces)
    return {
        "old": (old.version, old.floor, old.flat),
        "new": (new.version, new.cell, new.frame.origin, new.frame.crs, new.points[0]),
        "rays": Caster(new.triangles).cast(origins, np.array([0, 0, -1.0])).distances,
        "look": (new.look.colours, new.look.splats.turns[0]),
    }


@use
def cloud(samples):
    scan = read_scan(samples / "site/map.pcd")
    return scan.frame.origin, scan.frame.crs, scan.points[0]


@use
def lidar(samples):
    fit = rg.sensors.LidarFit.load(samples / "site")
    return fit.on("head").beams, fit.best, fit.spread("head").draw(2, seed=0)


@use
def patterns(samples):
    loaded = rg.people.Patterns.load(samples / "people")
    assert rg.people.simulate(loaded, seconds=4).duration > 0
    return [list(own) for own in (loaded.gates, loaded.spots, loaded.routes, loaded.habits)]


@use
def locator(samples):
    loaded = rg.vision.Locator.load(samples / "locator")
    picture = read_photo(samples / "locator/picture.png")
    seen = loaded.locate(picture)
    on_robot = searching.Runner(str(samples / "locator/locator.onnx")).locate(picture)
    assert on_robot.pixel == pytest.approx(seen.pixel, abs=1)
    # Better searches may move it a little.
    assert np.linalg.norm(np.subtract(seen.pixel, (85.5, 61.5))) < 8
    return loaded.mesh.name, loaded.mesh.radius, loaded.distance, loaded.calibration.focal


@use
def backbone(samples):
    loaded = rg.vision.Locator.load(samples / "backbone")
    picture = read_photo(samples / "locator/picture.png")[None, :112].astype(np.float32)
    session = runner.open_session(loaded._exported)
    return [maps[0, 3, 5, :5] for maps in session.run(["votes", "words"], {"pictures": picture})]


@use
def locator_errors(samples):
    errors = rg.vision.LocatorErrors.load(samples / "locator/errors.json")
    keys = rg.parameters.Randomness.seeded(0, 4)
    return errors.applied(np.tile([0.01, 0.02, 0.5], (4, 1)), keys, keys)


@use
def synthetic_set(samples):
    spread = writing.drawn_across(samples / "synthetic", looks().parameters)
    record = writing._kept(samples / "synthetic", 0)
    return spread.centre()["camera.main.exposure"], [one["bbox"] for one in record["coco"]]


def assert_alike(found, expected, place=""):
    if isinstance(expected, dict | list):
        assert type(found) is type(expected) and len(found) == len(expected), place
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            assert_alike(found[key], expected[key], f"{place}/{key}")
    else:
        close = pytest.approx(expected, 1e-4, 1e-5) if isinstance(expected, float) else expected
        assert found == close, place


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
@pytest.mark.parametrize("name", USES)
def test_a_sample_means_what_it_did_when_it_was_written(name, release, tmp_path):
    expected = json.loads((release / "expected.json").read_text())
    found = USES[name](shutil.copytree(release, tmp_path / "moved elsewhere"))
    assert_alike(files.plain(found), expected[name])


@pytest.mark.parametrize(
    ("name", "made"),
    [
        *((f"{f}/twin.json", rg.Twin) for f in ("project/out", "twins/grey", "twins/effects")),
        *((f"{f}/policy.json", rg.tasks.TrainedPolicy) for f in ("project/out", "neural")),
        ("project/history/scenarios/*.json", rg.Scenario),
        ("site/lidar.json", rg.sensors.LidarFit),
        ("people/patterns.toml", rg.people.Patterns),
        *((f"{f}/locator.json", rg.vision.Locator) for f in ("locator", "backbone")),
        ("locator/errors.json", rg.vision.LocatorErrors),
    ],
)
def test_all_is_read_and_nothing_is_added_without_a_new_version(name, made, tmp_path, document_of):
    (sample,) = RELEASES[-1].glob(name)
    to_folder = made in (rg.Twin, rg.people.Patterns, rg.vision.Locator)
    made.load(sample).save(tmp_path if to_folder else tmp_path / sample.name)
    old, new = document_of(sample), document_of(tmp_path / sample.name)
    if made is rg.Twin:
        old["robot"]["model"]["mujoco"] = mujoco.__version__
    assert new == old


def test_every_version_of_every_format_has_a_sample(document_of):
    documents = (document_of(path) for release in RELEASES for path in release.rglob("*.*"))
    sampled = {(own["format"], own["version"]) for own in documents if own and "format" in own}
    assert sampled == {
        (f"realgap.{kind}", version)
        for kind, newest in formats.VERSIONS.items()
        for version in range(1, newest + 1)
        if kind not in REPORTS
    }
    source = "".join(path.read_text() for path in Path(rg.__file__).parent.rglob("*.py"))
    assert not REPORTS & set(re.findall(r'files\.stored\(.*, "([a-z-]+)"', source))


def test_the_runners_that_stand_alone_know_the_same_versions():
    for kind, module in (("onnx", runner), ("locator-onnx", searching)):
        assert formats.heading(kind) == {"format": module.FORMAT, "version": module.VERSION}


def test_no_sample_names_a_private_module():
    text = b"".join(path.read_bytes() for path in RELEASES[-1].rglob("*.json"))
    named = set(re.findall(r'"realgap\.([\w.]+):(\w+)"', text.decode()))
    assert named and all(name in getattr(rg, package).__all__ for package, name in named)
