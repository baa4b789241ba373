"""The street's pictures and sweeps, read back from the files and checked against each other."""

import json

import cv2
import numpy as np
import pytest

from realgap.parameters import Randomness
from realgap.sensors.camera.calibration import Calibration
from realgap.vision import Street
from realgap.vision.looks.kinds import drawn
from realgap.vision.street.classes import GROUND
from realgap.vision.synthesis.writing import synthesise

LENS = np.array([-0.2, 0.04, 0, 0, 0])
CAMERA = Calibration(192, 96, np.array([[125, 0, 99], [0, 125, 44], [0, 0, 1]]), LENS)
FINE = {
    "camera.*.fog": 0,
    "camera.*.rain": 0,
    "weather.*": 0,
    "light.sun.hour": 12,
    "light.sun.day": 80,
    "street.junction.distance": 15,
    "street.people.density": 0.2,
    "street.trees.density": 1,
}


@pytest.fixture(scope="module")
def street():
    return Street(CAMERA, supersampling=1)


@pytest.fixture(scope="module")
def written(street, tmp_path_factory):
    spread = street.spread.randomized(FINE)
    return synthesise(street, tmp_path_factory.mktemp("street"), pictures=1, spread=spread).bop


def drawing(street, changes):
    luck = Randomness.seeded(1, 1)
    return drawn(street.spread.randomized(FINE | changes), luck), luck


def picture(folder, name):
    return cv2.imread(str(folder / f"{name}.png"), cv2.IMREAD_UNCHANGED)


def sweep(folder):
    """The points in the camera's frame, their classes and instances, and the camera's matrix."""
    lines = (line.split(":") for line in (folder / "calib.txt").read_text().splitlines())
    matrices = {name: np.array(row.split(), float).reshape(3, 4) for name, row in lines}
    points = np.fromfile(folder / "velodyne/000000.bin", np.float32).reshape(-1, 4)
    labels = np.fromfile(folder / "labels/000000.label", np.uint32)
    assert 0 <= points[:, 3].min() < points[:, 3].max() <= 1
    points[:, 3] = 1
    return points @ matrices["Tr"].T, labels & 0xFFFF, labels >> 16, matrices["P2"][:, :3]


def test_points_land_on_pixels_of_their_class_and_depth(written):
    points, classes, _, matrix = sweep(written)
    pixels = cv2.projectPoints(points, np.zeros(3), np.zeros(3), matrix, LENS)[0][:, 0].round()
    seen = (points[:, 2] > abs(points[:, 0])) & ((pixels >= 0) & (pixels < (192, 96))).all(axis=1)
    columns, rows = pixels[seen].astype(int).T
    agree = picture(written, "classes/000000")[rows, columns] == classes[seen]
    assert agree.mean() > 0.94
    for number in (10, 30, 40, 48, 50, 70):
        assert agree[classes[seen] == number].mean() > 0.7, number
    scale = json.loads((written / "scene_camera.json").read_text())["0"]["depth_scale"]
    depths = picture(written, "depth/000000")[rows, columns] * scale / 1000
    assert np.median(abs(depths / points[seen, 2] - 1)) < 0.01


def test_a_box_holds_its_points_and_the_pixels_of_its_mask(written):
    points, classes, instances, _ = sweep(written)
    places = CAMERA.rays() * picture(written, "depth/000000")[..., None] / 100
    entries = json.loads((written / "scene_gt.json").read_text())["0"]
    assert {entry["obj_id"] for entry in entries} >= {10, 30}
    for index, entry in enumerate(entries):
        visible, whole = (
            picture(written, f"{kind}/000000_{index:06d}") > 0 for kind in ("mask_visib", "mask")
        )
        assert not (visible & ~whole).any()
        assert set(classes[instances == entry["instance"]]) <= {entry["obj_id"]}
        own = np.vstack([places[visible], points[instances == entry["instance"]]])
        within = (own - np.divide(entry["cam_t_m2c"], 1000)) @ np.reshape(
            entry["cam_R_m2c"], (3, 3)
        )
        assert (abs(within) < np.divide(entry["size"], 2000) + 0.05).all()
    counts = json.loads((written / "scene_gt_info.json").read_text())["0"]
    shares = [entry["visib_fract"] for entry in counts]
    assert min(shares) < 0.5 and max(shares) > 0.95


def test_light_and_looks_change_the_picture_and_no_label(street):
    def seen(changes):
        return street.classified(*drawing(street, changes))

    noon, wet = seen({}), seen({"weather.road.wet": 1})
    dusk, painted = seen({"light.sun.hour": 18.3}), seen({"look.surface.*": 1})
    for other in (wet, dusk, painted):
        assert np.array_equal(other.labels, noon.labels)
        assert np.array_equal(other.depth, noon.depth)
    changed, ground = (wet.colour != noon.colour).any(axis=-1), np.isin(noon.labels, GROUND)
    assert changed[ground].mean() > 0.9 and not changed[~ground].any()
    assert dusk.colour.mean() < 0.7 * noon.colour.mean()
    assert abs(painted.colour - noon.colour.astype(int)).mean() > 20
    assert np.array_equal(seen({}).colour, noon.colour)


def test_weather_reaches_the_lidar_and_a_nudge_does_not(street):
    def scanned(changes):
        shot = street.shot(*drawing(street, changes), CAMERA)
        points = np.frombuffer(shot.files["velodyne/{}.bin"], np.float32).reshape(-1, 4)
        labels = np.frombuffer(shot.files["labels/{}.label"], np.uint32)
        return np.linalg.norm(points[:, :3], axis=1), labels, shot.camera_rotation

    clear, labels, rotation = scanned({})
    assert 1 not in labels
    ranges, foggy, turned = scanned({"camera.*.fog": 0.1, "camera.*.turn[y]": 0.05})
    assert (foggy == 1).sum() > 100 and (ranges > 30).sum() < 0.1 * (clear > 30).sum()
    assert np.arccos(rotation[:, 2] @ turned[:, 2]) == pytest.approx(0.05)
    assert np.isin(ranges[foggy != 1], clear).all()
    ranges, rainy, _ = scanned({"camera.*.rain": 50})
    assert ranges[rainy == 1].max() < 3.01
    assert (rainy == 40).sum() / (labels == 40).sum() == pytest.approx(0.4, abs=0.04)
