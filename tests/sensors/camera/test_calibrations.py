import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from realgap import InputError
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.calibration_files import read_calibration, write_calibration

MATRIX = np.array([[500.0, 0, 322], [0, 505, 238], [0, 0, 1]])
TERMS = [-0.3, 0.1, 0.001, -0.002, 0.01]
CAMERA = Calibration(640, 480, MATRIX, TERMS)
LENSES = {
    "plain": CAMERA,
    "prism": Calibration(640, 480, MATRIX, [*TERMS, 0.05, 0.01, 0.002, 1e-3, 0, -1e-3, 2e-4]),
    "fisheye": Calibration(640, 480, MATRIX, [0.03, -0.01, 0.002, 0], model="fisheye"),
}
K = MATRIX.ravel().tolist()
ROS = f"""image_width: 640
image_height: 480
camera_matrix:
  rows: 3
  cols: 3
  data: {K}
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: {TERMS}
"""
FORMS = {
    "ros": ROS,
    "windows": "\ufeff" + ROS.replace("\n", "\r\n").replace("  ", "\t"),
    "echo": f"height: 480\nwidth: 640\ndistortion_model: plumb_bob\nd: {TERMS}\nk: {K}\n---\n" * 2,
    "kalibr": "cam0:\n  intrinsics: [500, 505, 322, 238]\n  distortion_model: radtan\n"
    f"  distortion_coeffs: {TERMS}\n  resolution: [640, 480]\n",
    "script": json.dumps({"mtx": MATRIX.tolist(), "dist": [TERMS], "image_size": [640, 480]}),
}


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "camera.yml").write_bytes(text.encode())
        return read_calibration(tmp_path / "camera.yml")

    return from_text


@pytest.mark.parametrize("name", LENSES)
def test_projection_is_opencvs_and_rays_undo_it(name):
    camera, still = LENSES[name], np.zeros(3)
    points = np.random.default_rng(0).uniform((-0.7, -0.5, 1), (0.7, 0.5, 2), (1, 200, 3))
    project = cv2.fisheye.projectPoints if name == "fisheye" else cv2.projectPoints
    theirs = project(points, still, still, MATRIX, np.array(camera.distortion))[0].reshape(-1, 2)
    assert camera.project(points[0]) == pytest.approx(theirs, abs=1e-6)
    assert camera.rays(theirs) == pytest.approx(points[0] / points[0, :, 2:], abs=1e-6)


@given(st.floats(-0.5, 0.5), st.floats(-0.3, 0.3), st.floats(-100, 740), st.floats(-100, 580))
def test_any_lens_is_one_to_one(k1, k2, x, y):
    camera = Calibration(640, 480, MATRIX, [k1, k2, 0, 0])
    assert camera.project(camera.rays([x, y])) == pytest.approx([x, y], abs=0.01)


def test_points_outside_the_view_do_not_fold_into_it():
    camera = Calibration(640, 480, MATRIX, [-0.3, 0, 0, 0])  # OpenCV puts this one in the middle
    assert camera.project([1.83, 0, 1])[0] > 640
    assert np.isnan(camera.project([0, 0, -1])).all()


def test_scaled_and_cropped_pictures_keep_their_pixels():
    point = [0.2, -0.1, 1]
    pixel = CAMERA.project(point)
    assert CAMERA.scaled(0.5).project(point) == pytest.approx((pixel + 0.5) / 2 - 0.5)
    assert CAMERA.cropped(100, -20, 50, 50).project(point) == pytest.approx(pixel - (100, -20))


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_camera(read, name):
    assert read(FORMS[name]) == CAMERA


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_what_opencv_writes_is_read(tmp_path, suffix):
    storage = cv2.FileStorage(str(path := tmp_path / f"camera{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("camera_matrix", MATRIX)
    storage.write("distortion_coefficients", np.array([TERMS]).T)
    storage.release()
    assert read_calibration(path) == CAMERA


@pytest.mark.parametrize("name", LENSES)
def test_what_is_written_is_read_here_and_by_opencv(tmp_path, name):
    write_calibration(path := tmp_path / "camera.yml", LENSES[name])
    assert read_calibration(path) == LENSES[name]
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
    assert (storage.getNode("camera_matrix").mat() == MATRIX).all()


@pytest.mark.parametrize(
    ("path", "focal", "k1"),
    [
        ("checkerboard/left_intrinsics.yml", 535.916, -0.26637),
        ("camera-info/usb_cam_camera_info.yaml", 438.783, -0.36198),
        ("tabletop/camera.json", 572.411, 0),
    ],
)
def test_real_files(data, path, focal, k1):
    camera = read_calibration(data / "vision" / path)
    found = camera.width, camera.height, camera.focal[0], camera.distortion[0]
    assert found == pytest.approx((640, 480, focal, k1), abs=1e-3)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "not a calibration"),
        ("a: [1, 2", "not valid YAML"),
        ("a: " + "[" * 100, "nested too deeply"),
        ("name: mine", "has no camera_matrix"),
        (ROS.replace("image_width: 640", ""), "Add image_width"),
        (ROS.replace("500.0", "five"), "must be plain numbers"),
        (ROS.replace("500.0", "nan"), "every number finite"),
        (ROS.replace("500.0", "3.6"), "not in millimetres"),
        (ROS.replace("640", "160"), "lies outside a picture"),
        (ROS.replace("plumb_bob", "plum_bob"), 'Did you mean "plumb_bob"'),
        (ROS.replace(str(K), str([0] * 9)), "never calibrated"),
        (FORMS["kalibr"] + FORMS["kalibr"].replace("cam0", "cam1"), "several cameras"),
        (json.dumps({"0": {"cam_K": K}, "1": {"cam_K": K}}), "Give its camera.json"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_file_is_named_with_its_cause(read, text, words):
    with pytest.raises(InputError, match=rf"camera\.yml: .*{words}"):
        read(text)
