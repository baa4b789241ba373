import json
import shutil

import cv2
import numpy as np
import pytest
import trimesh
from pycocotools.coco import COCO

from realgap import InputError, files
from realgap.parameters import Randomness
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.calibration_files import read_calibration, write_calibration
from realgap.vision import Mesh
from realgap.vision.labels import read_labels
from realgap.vision.looks.kinds import drawn, looks
from realgap.vision.synthesis.arranging import Table
from realgap.vision.synthesis.exposing import photographed
from realgap.vision.synthesis.table_top import TableTop
from realgap.vision.synthesis.writing import synthesise

BENT = Calibration(128, 96, [[110, 0, 66], [0, 112, 45], [0, 0, 1]], [-0.3, 0.1, 0.002, 0, 0])
NUDGED = {"camera.*.turn": {"uniform": [-0.1, 0.1]}, "camera.*.shift": 0.02}
COUNT = 5


def block(name, extents, colour, faces=slice(None)):
    box = trimesh.creation.box(extents).apply_translation((0.01, 0.02, 0))
    paint = np.full((12, 3, 2), 0.5)[faces], np.full((2, 2, 3), colour, np.uint8)
    return Mesh(name, np.array(box.vertices), np.array(box.faces)[faces], *paint, True)


@pytest.fixture(scope="module")
def table():
    """The second block is turned inside out, as a mesh with holes is from some sides."""
    red = block("obj_000007", (0.1, 0.07, 0.05), (255, 0, 0))
    blue = block("obj_000003", (0.05, 0.06, 0.1), (0, 0, 255), np.s_[1:, ::-1])
    return TableTop([red, blue], BENT, distance=(0.3, 0.5))


@pytest.fixture(scope="module")
def made(table, tmp_path_factory):
    spread = table.spread.randomized(NUDGED)
    return synthesise(table, tmp_path_factory.mktemp("set"), pictures=COUNT, spread=spread)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def image(made, name):
    return cv2.imread(str(made.bop / name), cv2.IMREAD_UNCHANGED)


def test_bop_masks_and_depth_fit_the_models_as_opencv_projects_them(made):
    cameras, poses, counts = (
        json.loads((made.bop / f"scene_{name}.json").read_text())
        for name in ("camera", "gt", "gt_info")
    )
    model, hidden = trimesh.load(made.folder / "models/obj_000007.ply"), []
    model = model.convex_hull
    surface = trimesh.remesh.subdivide_to_size(model.vertices, model.faces, 10)[0]
    for picture, camera in cameras.items():
        pose, count, name = poses[picture][0], counts[picture][0], f"{int(picture):06d}"
        assert pose["obj_id"] == 7
        lens = np.reshape(camera["cam_K"], (3, 3)), np.array(camera["cam_distortion_coefficients"])
        turn, shift = np.reshape(pose["cam_R_m2c"], (3, 3)), np.array(pose["cam_t_m2c"])
        pixels = cv2.projectPoints(surface, cv2.Rodrigues(turn)[0], shift, *lens)[0]
        hull = cv2.convexHull(pixels.astype(np.float32))
        inside = [cv2.pointPolygonTest(hull, (x, y), True) for y, x in np.ndindex(96, 128)]
        whole, visible = (image(made, f"{k}/{name}_000000.png") > 0 for k in ("mask", "mask_visib"))
        assert np.abs(inside)[whole.ravel() != (np.array(inside) > 0)].max(initial=0) < 0.5
        assert count["visib_fract"] == pytest.approx(
            visible.sum() / cv2.contourArea(hull), abs=0.04
        )
        hidden.append(count["visib_fract"] < 0.9)
        at = np.argwhere(visible)[:, None, ::-1].astype(float)
        rays = cv2.convertPointsToHomogeneous(cv2.undistortPoints(at, *lens))[:, 0]
        depth = camera["depth_scale"] * image(made, f"depth/{name}.png")[visible]
        points = (rays * depth[:, None] - shift) @ turn
        assert np.abs((np.abs(points - (10, 20, 0)) - (50, 35, 25)).max(axis=1)).max() < 1
        world = np.reshape(camera["cam_R_w2c"], (3, 3))
        heights = ((model.vertices @ turn.T + shift - camera["cam_t_w2c"]) @ world)[:, 2]
        assert heights.min() == pytest.approx(0, abs=1e-3)
    assert any(hidden) and not all(hidden)
    assert read_calibration(made.folder / "camera.json") == BENT


# pycocotools decodes through an interface that NumPy 2 has deprecated.
@pytest.mark.filterwarnings("ignore:__array__ implementation")
def test_coco_loads_and_agrees_with_bop(made):
    coco, labels = COCO(made.coco), [one for one in read_labels(made.folder) if one.visible]
    assert {c["id"]: c["name"] for c in coco.cats.values()} == {7: "obj_000007", 3: "obj_000003"}
    assert sum(made.instances.values()) == len(labels) > COUNT
    for entry, label in zip(coco.anns.values(), labels, strict=True):
        assert made.folder / coco.imgs[entry["image_id"]]["file_name"] == label.photo
        mask = coco.annToMask(entry)
        stored = made.bop.glob(f"mask_visib/{label.photo.stem}_*.png")
        assert any(np.array_equal(255 * mask, image(made, path)) for path in stored)
        assert (entry["category_id"], entry["area"]) == (label.object, mask.sum())
        assert tuple(entry["bbox"]) == cv2.boundingRect(mask)


@pytest.mark.parametrize("fault", [{}, {"distortion[k1]": -0.25, "rolling_shutter": 0.2}])
def test_masks_follow_the_colours_through_faults_that_move_them(table, fault):
    moved = {f"camera.main.{name}": value for name, value in fault.items()}
    spread = looks((), (0.3, 0.3)).randomized(moved | {"view.camera.aim": 0.4})
    luck = Randomness.seeded(1, 1)
    shot = photographed(table, drawn(spread, luck), luck)
    for index, channel in enumerate((0, 2)):
        excess = shot.colour[..., channel].astype(int) - shot.colour[..., 1]
        mask = (shot.instances == index).astype(np.uint8)
        inner, outer = (grow(mask, np.ones((3, 3))) > 0 for grow in (cv2.erode, cv2.dilate))
        assert inner.sum() > 50 and excess[inner].min() > 60 and excess[~outer].max() < 40
    assert np.array_equal(shot.things[0].outline | shot.things[1].outline, shot.instances >= 0)
    assert shot.depth[shot.instances >= 0].min() > 0.1


def test_a_killed_run_goes_on_to_the_same_bytes(table, made, tmp_path, monkeypatch):
    spread, write, written = table.spread.randomized(NUDGED), files.write, []

    def dying(path, content):
        written.append(path)
        if len(written) > 18:
            raise KeyboardInterrupt
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setenv("REALGAP_THREADS", "1")
        patch.setattr(files, "write", dying)
        synthesise(table, tmp_path, pictures=3, spread=spread)
    monkeypatch.setenv("REALGAP_THREADS", "3")
    (tmp_path / "train/000000/depth/000000.png").unlink()
    assert synthesise(table, tmp_path, pictures=COUNT, spread=spread).rendered == COUNT - 1
    assert contents(tmp_path) == contents(made.folder)


def test_sets_are_not_mixed(table, made, tmp_path):
    folder, spread = shutil.copytree(made.folder, tmp_path / "set"), table.spread.randomized(NUDGED)
    before = contents(folder)
    for scene, count, settings, message in (
        (table, COUNT, {"spread": spread, "seed": 1}, "other settings: seed"),
        (table, COUNT, {}, r"other settings: camera.main.turn\[x\]"),
        (TableTop(), COUNT, {"spread": spread}, "other settings: camera, objects"),
        (table, 2, {"spread": spread}, "holds 5 pictures already"),
    ):
        with pytest.raises(InputError, match=message):
            synthesise(scene, folder, pictures=count, **settings)
    assert contents(folder) == before
    (folder / "set.json").unlink()
    with pytest.raises(InputError, match=r"camera\.json.*would overwrite"):
        synthesise(table, folder)


def test_things_on_a_crowded_table_keep_apart():
    mesh, rng, table = block("", (0.1, 0.1, 0.1), 0), np.random.default_rng(0), Table()
    spots = np.array([table.set_down(mesh, np.eye(3), 0.05, 0.1, rng).centre for _ in range(30)])
    gaps = np.linalg.norm(spots[:, None] - spots, axis=2) + np.eye(30)
    assert gaps.min() > 0.1 * np.sqrt(2) and table.reach < 1


def test_the_command(cli, tmp_path):
    write_calibration(tmp_path / "camera.yml", BENT.scaled(0.5))
    (tmp_path / "looks.toml").write_text('"light.sun.hour" = 7')
    command = "vision", "synth", "--camera", tmp_path / "camera.yml", "--out", tmp_path / "set"
    options = "--pictures", 2, "--vary", "pose", "--randomize", tmp_path / "looks.toml", "--json"
    status, out, _ = cli(*command, *options)
    assert (status, out["pictures"], list(out["instances"])) == (0, 2, ["mug", "bottle", "mallet"])
    assert cv2.imread(out["contact_sheet"]).shape == (302, 804, 3)
    values = np.genfromtxt(tmp_path / "set/values.csv", delimiter=",", names=True, deletechars="")
    assert values["light.sun.hour"].tolist() == [7, 7] and "light.sun.day" not in values.dtype.names
    for wrong, message in (
        (("--pictures", 0), "from 1 to 100,000"),
        (("--vary", "light"), 'Did you mean "lights"'),
        (("--distance", 2, 1), "the nearer one first"),
        ((), "other settings"),
    ):
        status, _, err = cli(*command, *wrong)
        assert status == 2 and message in err
