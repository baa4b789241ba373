import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from realgap import files
from realgap.sensors.camera.calibration import Calibration
from realgap.vision.locating.lessons import SIDE, Instance, answers_for
from realgap.vision.locating.runner import matching
from realgap.vision.locating.runner.optics import Optics, facing, halved
from realgap.vision.locating.runner.voting import RADII, Votes

MATRIX = [[900, 0, 610.0], [0, 910, 470.0], [0, 0, 1]]
LENSES = {
    "pinhole": Calibration(1280, 960, MATRIX),
    "barrel": Calibration(1280, 960, MATRIX, [-0.25, 0.08, 0.002, -0.001, 0]),
    "fisheye": Calibration(1280, 960, MATRIX, [0.03, -0.01, 0, 0], model="fisheye"),
}


@pytest.mark.parametrize("focal", [150, 500, 1100])
@pytest.mark.parametrize("name", LENSES)
def test_a_virtual_camera_sees_a_point_where_a_pinhole_would(name, focal):
    lens, point = LENSES[name], np.array([0.45, -0.3, 1.0])
    column, row = lens.project(point)
    blob = np.exp(-((np.arange(960)[:, None] - row) ** 2 + (np.arange(1280) - column) ** 2) / 100)
    optics, turn = Optics(files.plain(lens)), facing(point + np.array([0.004, 0.003, 0]), 0.7)
    picture = cv2.merge([(255 * blob).astype(np.uint8)] * 3)
    view = optics.view(halved(picture), turn, focal, (70, 80), 160)[..., 0].astype(float)
    x, y, z = point @ turn
    expected = np.array([70, 80]) + focal * np.array([x, y]) / z
    rows, columns = np.indices(view.shape)
    view *= np.hypot(columns - expected[0], rows - expected[1]) < focal / 25
    assert [np.average(axis, weights=view) for axis in (columns, rows)] == pytest.approx(
        expected, abs=0.2
    )
    assert optics.pixel(point) == pytest.approx((column, row))
    assert optics.rays(np.array([[column, row]]))[0] == pytest.approx(
        point / np.linalg.norm(point), abs=1e-4
    )


@given(st.floats(10, SIDE - 20), st.floats(10, SIDE - 20), st.floats(*RADII))
def test_the_right_votes_give_the_object_back(column, row, radius):
    right = answers_for([Instance(np.array([column, row]), radius)], np.zeros((SIDE, SIDE), "u1"))
    odds = 20 * (right.presence - 0.3)
    votes = np.dstack([odds, right.vote, np.zeros_like(odds)])
    ((presence, pixel, seen),) = Votes(votes).peaks(4)
    assert presence > 0.99
    assert (*pixel, seen) == pytest.approx((column, row, radius), abs=0.2)


@pytest.mark.parametrize(("shift", "size"), [((0, 0), 1), ((0.22, -0.1), 0.9), ((-0.3, 0.2), 1.15)])
def test_a_view_is_matched_where_it_was_planted(shift, size):
    rng, spots = np.random.default_rng(0), np.stack(np.meshgrid(range(3, 11), range(3, 11)), -1)
    words = rng.random((50, 64, 1)).argsort(axis=1)
    points = np.dstack([np.tile(spots.reshape(64, 2), (50, 1, 1)), np.zeros((50, 64, 2)), words])
    rotations = Rotation.random(50, rng=rng).as_matrix()
    places = (spots.reshape(64, 2) * 8 + 1.5 - 55.5) / 52 * size + shift  # of view 7, in radii
    grid = np.stack(np.meshgrid(*[np.arange(-34, 35) * 8 / 52 / 3] * 2), -1)
    near = np.exp(-np.sum((grid[:, :, None] - places) ** 2, axis=-1) / 0.008)
    kinds = np.eye(1 + matching.PARTS + 64)[1 + matching.PARTS + words[7, :, 0]]
    field = (near @ kinds).astype(np.float32)
    match = matching.Matcher(points, rotations, np.full(50, 64.0)).best(field, True)
    assert (*match.shift, match.size) == pytest.approx((*shift, size), abs=0.06)
    assert Rotation.from_matrix(match.rotation @ rotations[7].T).magnitude() < 0.25
