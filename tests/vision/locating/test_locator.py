"""A small locator of the duck, from its mesh to real photos. The full ones are a benchmark."""

import io
import json
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from realgap import vision
from realgap.cli import main
from realgap.parameters import Uniform
from realgap.sensors.camera.photos import read_photo
from realgap.vision.locating import studies
from realgap.vision.locating.collages import Collages
from realgap.vision.locating.excerpts import Excerpts
from realgap.vision.locating.marks import Mark
from realgap.vision.looks.kinds import looks


@pytest.fixture(scope="module")
def scene(data):
    return data / "vision/tabletop"


@pytest.fixture(scope="module")
def folder(scene, tmp_path_factory, unprinted):
    out = tmp_path_factory.mktemp("locator")
    (out / "more.toml").write_text('"camera.*.exposure" = { uniform = [-0.5, 0.5] }')
    command = "vision", "train", scene / "models/obj_000009.ply", "--unit", "mm", "--out", out
    settings = "--pictures", 128, "--distance", 0.7, 1.1, "--randomize", out / "more.toml"
    words = [*map(str, (*command, "--camera", scene / "camera.json", *settings, "--json"))]
    with redirect_stdout(io.StringIO()) as printed:
        assert main(words) == 0
    assert not unprinted(words, json.loads(printed.getvalue()))
    return out


@pytest.fixture(scope="module")
def locator(folder):
    return vision.Locator.load(folder)


@pytest.fixture(scope="module")
def labels(scene):
    clear = vision.read_labels(scene, object=9, least_visible=0.9)
    return [label for label in clear if 0.7 < np.linalg.norm(label.position) < 1.1][::5][:5]


def test_it_finds_the_duck_in_real_photos(folder, scene, labels, cli, tmp_path):
    photos = [label.photo for label in labels[::-1]]
    status, out, _ = cli("vision", "locate", folder, *photos, "--labels", scene, "--json")
    assert status == 0 and [image["path"] for image in out["images"]] == list(map(str, photos))
    true = np.array([label.position for label in labels[::-1]])
    pixels = (572.41, 573.57) * true[:, :2] / true[:, 2:] + (325.26, 242.05)
    apart = np.linalg.norm([image["pixel"] for image in out["images"]] - pixels, axis=1)
    lateral = np.median(apart * true[:, 2] / 573)
    assert out["accuracy"]["lateral"] == pytest.approx(lateral, abs=3e-4) and lateral < 0.008
    assert out["accuracy"]["spatial"] < 0.08
    drawing = read_photo(out["images"][0]["drawing"]).astype(int)
    column, row = np.rint(out["images"][0]["pixel"]).astype(int)
    assert np.abs(drawing[row, column] - (255, 0, 200)).max() < 100


def test_photos_of_every_kind_work_and_an_empty_one_gives_null(folder, labels, cli, tmp_path):
    photo, turned = Image.open(labels[0].photo), Image.Exif()
    turned[0x0112] = 6
    photo.convert("RGBA").save(tmp_path / "1.png")
    photo.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "2.jpg", exif=turned, quality=98)
    photo.convert("L").save(tmp_path / "3.png")
    Image.new("RGB", photo.size, "gray").save(tmp_path / "4.png")
    status, out, _ = cli("vision", "locate", folder, tmp_path, "--out", tmp_path, "--json")
    clear, upright, _, empty = out["images"]
    assert status == 0 and upright["pixel"] == pytest.approx(clear["pixel"], abs=2)
    assert empty["pixel"] is empty["position"] is None and empty["confidence"] < 0.2


def test_bad_input_is_named(folder, scene, cli, tmp_path):
    Image.new("RGB", (320, 240)).save(tmp_path / "small.png")
    Image.new("RGB", (640, 480)).save(tmp_path / "dark.png")
    (tmp_path / "empty.csv").touch()
    (tmp_path / "text.jpg").write_text("no picture")
    train = "train", scene / "models/obj_000009.ply", "--camera", scene / "camera.json"
    photo, out = scene / "rgb", ("--out", tmp_path / "out")
    for command, cause in (
        (("locate", folder, tmp_path / "small.png"), "small.png: the photo is 320 × 240"),
        (("locate", folder, tmp_path / "text.jpg"), "text.jpg: not a readable image"),
        (("locate", folder, tmp_path / "dark.png", "--labels", scene, *out), "is labelled as"),
        (("adapt", folder, photo, "--labels", tmp_path / "empty.csv"), "empty.csv: the file is"),
        ((*train, *out, "--unit", "mm", "--distance", 700, 1000), "too small to be found"),
        (("locate", tmp_path, photo), "holds no locator.json"),
        ((*train, *out), "--unit"),
        ((*train, *out, "--unit", "mm", "--distance", 0.01, 0.02), "inside the object"),
        (("adapt", folder, photo, "--method", "finetune"), "needs labels"),
        (("adapt", folder, photo, "--out", folder), "is kept"),
    ):
        status, _, errors = cli("vision", *command)
        assert status == 2 and cause in errors
    assert not (tmp_path / "out").exists()


def test_the_folder_keeps_everything_and_damage_is_named(locator, folder, tmp_path):
    assert locator.spread.rules["camera.main.exposure"][1].distribution == Uniform(-0.5, 0.5)
    locator.save(tmp_path)
    assert (tmp_path / "locator.onnx").read_bytes() == (folder / "locator.onnx").read_bytes()
    facts = json.loads((tmp_path / "locator.json").read_text())
    assert facts == json.loads((folder / "locator.json").read_text())
    for key, value in ("tone", "1"), ("distance", [2, 1]), ("distance", "12"), ("backbone", None):
        (tmp_path / "locator.json").write_text(json.dumps(facts | {key: value}))
        with pytest.raises(ValueError, match=f'locator.json: "{key}"'):
            vision.Locator.load(tmp_path)
    (arrays,) = tmp_path.glob("*.safetensors")
    arrays.write_bytes(arrays.read_bytes()[:-1])
    with pytest.raises(ValueError, match="absent or damaged"):
        vision.Locator.load(tmp_path)
    (tmp_path / "locator.json").write_text(json.dumps(facts | {"version": 2}))
    with pytest.raises(ValueError, match="newer than this realgap"):
        vision.Locator.load(tmp_path)


def test_the_export_runs_without_realgap(locator, folder, labels, tmp_path):
    shutil.copytree(folder / "locator_runner", tmp_path / "locator_runner")
    alone = "import sys, runpy; sys.modules['realgap'] = sys.modules['scipy'] = None; "
    alone += "runpy.run_module('locator_runner', run_name='__main__')"
    command = sys.executable, "-c", alone, folder / "locator.onnx", labels[0].photo
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    pixel = json.loads(f"[{printed.partition('pixel=(')[2].partition(')')[0]}]")
    assert pixel == pytest.approx(locator.locate(read_photo(labels[0].photo)).pixel, abs=0.5)


def test_an_origin_outside_the_object_is_followed(locator, labels):
    offset = np.array([0.04, 0.02, -0.04])
    moved = replace(locator, mesh=replace(locator.mesh, vertices=locator.mesh.vertices - offset))
    label, project = labels[0], locator.calibration.project
    true = project(label.position + label.rotation @ offset)
    apart = np.linalg.norm(true - project(label.position))
    assert np.linalg.norm(moved.locate(read_photo(label.photo)).pixel - true) < apart / 2


def test_labels_clicks_and_beliefs_teach_the_same(locator, labels):
    label = labels[0]
    click = Mark(label.photo, tuple(locator.calibration.project(label.position)))
    known = studies.labelled(locator, label.photo, [label])
    for study in (
        studies.marked(locator, label.photo, [click]),
        studies.believed(locator, label.photo),
    ):
        (pose,) = study.poses
        assert pose.centre[2] == pytest.approx(label.position[2], rel=0.12)
        assert locator.calibration.project(pose.centre) == pytest.approx(click.pixel, abs=5)
    collages = Collages.of(locator.mesh, looks(()), 16, 0, locator.atlas.anchors)
    pictures, answers = Excerpts(locator, [known], collages, 12)[range(12)]
    taught = np.array([(one.parts[..., 0] > 0) & (one.parts[..., 0] < 255) for one in answers])
    red, _, blue = pictures[:, ::8, ::8][taught].T.astype(int)
    assert taught.sum() > 100 and np.mean(red > blue + 40) > 0.9  # the duck is yellow
    black = replace(collages, spread=looks(()).randomized({"look.object.brightness": 0}))
    assert any(one.presence.any() for one in black[range(3)][1])


@pytest.mark.parametrize("method", ["finetune", "adversarial"])
def test_adapting_gives_a_new_locator_that_still_works(
    method, locator, folder, labels, cli, tmp_path
):
    column, row = locator.calibration.project(labels[1].position)
    (tmp_path / "marks.csv").write_text(f"photo,column,row\n{labels[1].photo},{column},{row}")
    how = ("--labels", tmp_path / "marks.csv") if method == "finetune" else ("--method", method)
    command = "vision", "adapt", folder, labels[1].photo, *how, "--pictures", 16
    status, out, _ = cli(*command, "--out", tmp_path, "--json")
    assert status == 0 and out["history"][1].startswith(f"adapted by {method} on 1 of 1")
    adapted = vision.Locator.load(tmp_path)
    assert not np.allclose(adapted.network.layers[0], locator.network.layers[0], atol=1e-3)
    true = locator.calibration.project(labels[0].position)
    assert adapted.locate(read_photo(labels[0].photo)).pixel == pytest.approx(true, abs=6)
