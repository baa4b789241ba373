import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from realgap import InputError
from realgap.sensors.camera.calibrating import calibrate
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.calibration_files import read_calibration
from realgap.sensors.camera.checkerboards import corners_in
from realgap.sensors.camera.photos import read_photo

MATRIX = np.array([[300.0, 0, 165], [0, 300, 117], [0, 0, 1]])
CAMERA = Calibration(320, 240, MATRIX, [-0.2, 0.05, 0, 0])
TILTS = [
    (0.5, 0, 0),
    (-0.5, 0.1, 0.2),
    (0, 0.5, -0.1),
    (0.1, -0.5, 0),
    (0.4, 0.4, 0),
    (-0.3, 0.3, 0),
]


def photograph(folder, camera, tilts, bent=0.0):
    """Boards of 7 × 6 squares of 3 cm, 0.4 m away."""
    rays = camera.rays()
    squares = np.pad(np.indices((6, 7)).sum(0) % 2 * 200 + 25, 1, constant_values=225)
    texture = cv2.GaussianBlur(np.kron(squares, np.ones((40, 40))).astype("f4"), (0, 0), 1.5)
    for number, tilt in enumerate(tilts):
        turn = Rotation.from_rotvec(tilt).as_matrix()
        middle = np.array([0.05 * np.cos(number * 2), 0.03 * np.sin(number * 2), 0.4])
        places = (rays * (middle @ turn[:, 2] / (rays @ turn[:, 2]))[..., None] - middle) @ turn
        places[..., 0] += bent * np.sin(places[..., 1] * 50)
        where = (places[..., :2] / 0.03 * 40 + (179.5, 159.5)).astype("f4")
        grey = cv2.remap(texture, where, None, cv2.INTER_LINEAR, borderValue=120)
        Image.fromarray(grey.astype(np.uint8)).save(folder / f"{bent:g}-{number}.png")
    return folder


@pytest.fixture(scope="module")
def boards(tmp_path_factory):
    return photograph(tmp_path_factory.mktemp("boards"), CAMERA, TILTS)


def test_a_known_camera_is_recovered_and_bad_photos_are_left_out(boards, tmp_path):
    photograph(tmp_path, CAMERA, [(0.2, -0.3, 0.1)], bent=0.003)
    Image.new("L", (320, 240), 90).save(tmp_path / "blank.png")
    shutil.copy(boards / "0-1.png", tmp_path / "copy.png")
    found = calibrate([boards, tmp_path], square=0.03)
    assert found.board == (6, 5)
    assert found.calibration.matrix == pytest.approx(MATRIX, abs=1)
    assert found.calibration.distortion[0] == pytest.approx(-0.2, abs=0.03)
    assert found.photos[0].distance == pytest.approx(np.hypot(0.4, 0.05), abs=0.002)
    causes = [photo.left_out[:12] for photo in found.photos]
    assert causes == [""] * 6 + ["its corners ", "no whole boa", "the board is"]


def test_the_slower_search_finds_what_the_quick_one_misses(boards, monkeypatch):
    photo = read_photo(boards / "0-0.png")
    quick = corners_in(photo, (6, 5))
    monkeypatch.setattr(cv2, "findChessboardCorners", lambda *_, **__: (False, None))
    assert np.sort(corners_in(photo, (6, 5)), 0) == pytest.approx(np.sort(quick, 0), abs=0.05)


def test_a_fisheye(tmp_path):
    camera = Calibration(320, 240, MATRIX, [0.1, 0, 0, 0], model="fisheye")
    found = calibrate([photograph(tmp_path, camera, TILTS[:4])], (6, 5), model="fisheye")
    pixels = [[80, 60], [250, 170]]
    assert found.calibration.model == "fisheye"
    assert found.calibration.project(camera.rays(pixels)) == pytest.approx(np.array(pixels), abs=1)


def test_photos_that_cannot_tell_are_refused(boards, tmp_path):
    with pytest.raises(InputError, match="in 2 different poses"):
        calibrate([boards / "0-0.png", boards / "0-1.png", boards / "0-1.png"], (6, 5))
    with pytest.raises(InputError, match="seems to have 6 × 5"):
        calibrate([boards / "0-0.png"], (7, 6))
    with pytest.raises(InputError, match="is in metres"):
        calibrate([boards], square=25)
    with pytest.raises(InputError, match="Tilt the board"):
        calibrate([photograph(tmp_path, CAMERA, [(0, 0, k / 10) for k in range(4)])], (6, 5))
    Image.new("L", (160, 120)).save(tmp_path / "small.png")
    with pytest.raises(InputError, match=r"small\.png: .* the other photos are 320 × 240"):
        calibrate([tmp_path / "small.png", boards], (6, 5))
    with pytest.raises(InputError, match="no checkerboard was found"):
        calibrate([tmp_path / "small.png"])


def test_opencvs_photos_give_the_published_focal_length(data, cli, tmp_path):
    photos = data / "vision/checkerboard"
    status, found, _ = cli("vision", "calibrate", photos, "--out", tmp_path, "--json")
    camera = read_calibration(tmp_path / "camera.yml")
    assert status == 0 and found["board"] == [9, 6] and found["error"] < 0.39
    assert camera.focal == pytest.approx([535.9] * 2, rel=0.01) and camera.focal[0] == found["fx"]
    assert camera.centre == pytest.approx([342.3, 235.6], abs=3)
