"""A file from a newer release is refused by all that would read or replace it, and stays."""

import json
import re
from argparse import Namespace
from pathlib import Path

import numpy as np
import onnx
import pytest

import realgap as rg
from realgap.cli.sites import comparing
from realgap.deployment import runner
from realgap.sensors.camera.calibration_files import write_calibration
from realgap.training import checkpoints
from realgap.vision.locating.runner import searching
from realgap.vision.synthesis import writing

ON_TWIN = ("fit", "run", "train", "stress", "export", "excite", "twins")
ON_POLICY = ("train", "stress", "export", "trials", "record --attempts 1")
ON_LOG = ("diagnose . logs/held.csv", "repair . logs/attempt.csv")
WATCH, PHOTO = "watch . logs/held.csv", "watch . photo.jpg"
ERRORS = "../locator/errors.json"
USERS = {  # of each sample: commands, run in project/, and functions of its path
    "project/realgap.toml": ("check", "trials", rg.load),
    "project/out/twin.json": (*ON_TWIN, *ON_LOG, WATCH, rg.Twin.load),
    "project/out/policy.json": (*ON_POLICY, *ON_LOG, rg.tasks.TrainedPolicy.load),
    "project/out/policy.onnx": ("export", "stress --policy out/policy.onnx"),
    "project/out/stress.json": ("stress", WATCH),
    "project/out/excite.json": ("record --commands out/excite.csv",),
    "project/history/scenarios/*": ("stress", "train --scenarios", rg.Scenario.load),
    "project/history/twins/0001/twin.json": ("twins --restore 1", "twins --compare 1 1"),
    "project/history/twins/0001/version.json": ("twins", "twins --note x"),
    "project/history/twins/0001/notes/*": ("twins",),
    "project/history/trials/attempts-000001-*": ("trials", "trials . attempts.csv"),
    "project/history/trials/prediction-*": ("trials",),
    "project/history/readings/*": (PHOTO,),
    "project/history/photos/reference.json": (PHOTO, f"{PHOTO} --update"),
    "neural/checkpoint.npz": (lambda path: checkpoints.recall(path, "any run"),),
    "twins/grey/twin.json": (lambda path: rg.Twin.load("../project/out").save(path.parent),),
    "site/site.json": (
        "site build ../site/map.pcd --out ../site",
        "site compare ../site ../site/map.pcd",
        lambda path: rg.sites.Site.load(path.with_name("site.xml")),
        lambda path: rg.sites.Site(floor=0.0).save(path.parent),
    ),
    "site/versions/1/site.json": (lambda _: rg.sites.Site.load("../site"),),
    "site/update.json": (lambda path: comparing._is_last(path.parent, Namespace(), []),),
    "site/map.pcd": ("inspect ../site/map.pcd",),
    "site/lidar.json": (rg.sensors.LidarFit.load,),
    "people/patterns.toml": (
        "people show ../people",
        "people simulate ../people",
        "people learn ../people/simulated.csv --out ../people",
    ),
    "people/simulated.json": ("people simulate ../people",),
    "locator/locator.json": ("vision locate ../locator photo.jpg", "stress ../locator"),
    "locator/errors.json": (rg.vision.LocatorErrors.load,),
    "synthetic/set.json": (lambda path: writing.drawn_across(path.parent, {}),),
    "synthetic/records/*": (lambda path: writing._kept(path.parent.parent, 0),),
}


def make_newer(path, document):
    """Only what it is stays. The rest is unknown to this release."""
    newer = {"novelty": 1, "version": document["version"] + 1, "format": document["format"]}
    if path.suffix == ".json":
        path.write_text(json.dumps(newer))
    elif path.suffix == ".toml":
        path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in newer.items()))
    elif path.suffix == ".npz":
        np.savez(path, about=json.dumps(newer))
    elif path.suffix == ".pcd":
        remark = f"realgap.frame {json.dumps(newer)}".encode()
        path.write_bytes(re.sub(rb"realgap.frame .*", remark, path.read_bytes(), count=1))
    else:
        model = onnx.load(path)
        entries = newer if path.stem == "policy" else {newer["format"]: newer}
        onnx.helper.set_model_props(model, {key: json.dumps(v) for key, v in entries.items()})
        onnx.save(model, path)


@pytest.mark.parametrize("name", USERS)
def test_a_newer_file_is_refused_and_kept(name, samples, document_of, cli, monkeypatch):
    (path,) = samples.glob(name)
    make_newer(path, document_of(path))
    before = path.read_bytes()
    monkeypatch.chdir(samples / "project")
    for user in USERS[name]:
        if isinstance(user, str):
            status, _, said = cli(*user.split())
            assert status == 2, user
        else:
            with pytest.raises(rg.InputError) as caught:
                user(path)
            said = str(caught.value)
        assert re.search(rf"{path.name}: \S+ format \d+ is newer .* Upgrade realgap", said), user
        assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "command"),
    [
        *((f"project/out/{name}.json", "run") for name in ("twin", "policy", "stress")),
        ("project/history/scenarios/*", "run"),
        ("twins/grey/twin.json", "fit --boxes --out ../twins"),
        ("site/lidar.json", "site lidar ../site ../site/map.pcd"),
        (
            "locator/locator.json",
            "vision train ../synthetic/models/obj_000001.ply --unit mm --camera camera.yml "
            "--pictures 16 --backbone none --out ../locator",
        ),
    ],
)
def test_a_long_command_refuses_before_it_writes_anything(
    name, command, samples, document_of, contents, cli, monkeypatch
):
    (path,) = samples.glob(name)
    make_newer(path, document_of(path))
    monkeypatch.chdir(samples / "project")
    write_calibration(Path("camera.yml"), rg.vision.LocatorErrors.load(ERRORS).calibration)
    before = contents(samples)
    status, _, said = cli(*command.split())
    assert status == 2 and f"{path.name}: " in said and "Upgrade realgap" in said
    assert contents(samples) == before


@pytest.mark.parametrize(
    ("name", "made"),
    [("neural/policy.onnx", runner.Runner), ("locator/locator.onnx", searching.Runner)],
)
def test_the_robots_runners_refuse_a_newer_file(name, made, samples, document_of):
    make_newer(Path(name), document_of(Path(name)))
    with pytest.raises(ValueError, match="a newer realgap exported it"):
        made(name)


@pytest.mark.parametrize(
    ("name", "made"),
    [
        ("twins/grey/twin.json", rg.Twin),
        ("neural/policy.json", rg.tasks.TrainedPolicy),
        ("project/history/scenarios/*", rg.Scenario),
        ("site/lidar.json", rg.sensors.LidarFit),
        ("site/versions/2/site.json", rg.sites.Site),
        ("locator/locator.json", rg.vision.Locator),
        ("locator/errors.json", rg.vision.LocatorErrors),
    ],
)
def test_damage_is_never_a_traceback(name, made, samples):
    (path,) = samples.glob(name)
    text = path.read_text()
    document = json.loads(text)
    versions = [json.dumps(document | {"version": odd}) for odd in (0, "1", None, True)]
    for fatal in ("", text[: len(text) // 2], "[]", *versions):
        path.write_text(fatal)
        with pytest.raises(rg.InputError, match=path.name):
            made.load(path)
    for key in document:
        for odd in (None, "text", [[1]], {"a": 1}):
            path.write_text(json.dumps(document | {key: odd}))
            try:
                made.load(path)
            except rg.InputError as error:
                assert path.name in str(error)
