import io

import cv2
import numpy as np
import pytest
from PIL import Image

from realgap import InputError
from realgap.parameters import Randomness
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.faults.catalogue import FAULTS, fault_spread
from realgap.sensors.camera.faults.developing import develop, follow, margin, nudged
from realgap.sensors.camera.faults.shot import Motion
from realgap.sensors.camera.frames import Frames
from realgap.sensors.camera.tones import encoded, linear

CAMERA = Calibration.ideal(120, 90, 100)
ONE = Randomness.seeded(0, 1)
SWEPT = [name for name, fault in FAULTS.items() if fault.severe is not None and name != "delay"]
MOVES = {
    "barrel": ({"distortion[k1]": -0.25, "distortion[k2]": 0.05}, None),
    "pincushion": ({"distortion[k1]": 0.3}, None),
    "turn": ({"turn[x]": 0.04, "turn[y]": -0.06, "turn[z]": 0.1}, None),
    "shift": ({"shift[x]": 0.04, "shift[z]": 0.1}, None),
    "panning": ({"rolling_shutter": 0.15}, None),
    "driving": ({"rolling_shutter": 0.1, "turn[z]": 0.1}, Motion((1, 0, 1), (0.3, 0, 1))),
}


def flat(level, depth=1.0):
    return Frames(np.full((1, 90, 120, 3), level, np.uint8), np.full((1, 90, 120), depth, "f4"))


def light(frames, faults, **more):
    return linear(develop(frames, CAMERA, faults, ONE, **more).colour[0])


def spot():
    frames = flat(0)
    frames.colour[0, 44:47, 59:62] = 255
    return frames


def variances(image):
    weights = image[..., 1] / image[..., 1].sum()
    places = np.indices(weights.shape)[::-1].reshape(2, -1)
    return np.cov(places, aweights=weights.ravel(), ddof=0).diagonal() - 2 / 3


@pytest.fixture(scope="module")
def scene(discs):
    depth = np.linspace(3, 0.5, 90, dtype="f4")[:, None].repeat(120, 1)
    return Frames(discs(0, 120, 90)[None], depth[None], (depth[None] > 1).astype(np.int32))


def test_every_byte_survives_as_light():
    levels = np.arange(256, dtype=np.uint8)[None]
    assert (encoded(linear(levels)) == levels).all()
    assert linear(levels)[0, 188] == pytest.approx(0.5029, abs=1e-4)  # sRGB's table
    assert encoded(np.array([[-1, 50]], np.float32)).tolist() == [[0, 255]]


def test_no_fault_changes_nothing(scene):
    found = develop(scene, CAMERA, {"camera.main.exposure": 0, "light.sun.hour": 3}, ONE)
    assert (found.colour == scene.colour).all() and (found.depth == scene.depth).all()


@pytest.mark.parametrize("name", SWEPT)
def test_each_fault_acts_and_bears_its_limits(scene, name):
    fault, before = FAULTS[name], scene.colour.copy()
    found = develop(scene, CAMERA, {f"camera.wrist.{name}": fault.severe}, ONE)
    if name.startswith("depth"):
        assert (found.depth != scene.depth).mean() > 0.2 and (found.colour == before).all()
    else:
        assert (found.colour != before).mean() > 0.05
    for value in fault.low, fault.high:
        assert np.isfinite(develop(scene, CAMERA, {name: value}, ONE).depth).all()
    assert (scene.colour == before).all()


def test_a_picture_does_not_depend_on_its_batch(scene):
    keys = Randomness.seeded(3, 4)
    values = fault_spread().draw_with(keys) | {"rain": np.full(4, 30), "drops": np.full(4, 0.1)}
    together = develop(scene[[0] * 4], CAMERA, values, keys)
    alone = develop(scene, CAMERA, {name: own[2] for name, own in values.items()}, keys[2:3])
    assert (alone.colour[0] == together.colour[2]).all()
    assert (together.colour[1] != together.colour[2]).any()
    assert (together.labels == scene.labels).all()


def test_gains_are_in_stops_of_light():
    plain = light(flat(100), {})[0, 0, 0]
    found = light(flat(100), {"exposure": 1, "white_balance[red]": -2})
    assert found[5, 5] / plain == pytest.approx([0.5, 2, 2], rel=0.02)
    shaded = light(flat(100), {"vignetting": 0.6})[..., 0] / plain
    assert (shaded[0, 0], shaded[45, 60]) == pytest.approx((0.4, 1), abs=0.01)


@pytest.mark.parametrize("level", [60, 200])
def test_noise_has_the_variance_of_photons_and_readout(level):
    found = light(flat(level), {"shot_noise": 0.04, "read_noise": 0.008})
    plain = light(flat(level), {}).mean()
    assert found.mean() == pytest.approx(plain, rel=0.005)
    assert found.var() == pytest.approx(0.04**2 * plain + 0.008**2, rel=0.04)


def test_fog_follows_koschmieders_law():
    frames = flat(120, depth=20)
    frames.colour[0, 45, 60] = 0
    frames.depth[0, :5] = 0
    found = light(frames, {"fog": 0.05})[..., 0]
    assert 1 - found[45, 60] / found[0, 0] == pytest.approx(np.exp(-1), abs=0.01)


@pytest.mark.parametrize("deviation", [0.5, 1.5])
def test_defocus_has_its_deviation(deviation):
    found = variances(light(spot(), {"defocus": deviation}))
    assert found == pytest.approx([deviation**2] * 2, rel=0.06)


def test_only_what_is_off_the_focus_is_blurred():
    assert (light(spot(), {"aperture": 0.05}) == light(spot(), {})).all()
    found = variances(light(spot(), {"aperture": 0.05, "focus": 0.5}))
    assert found == pytest.approx([5**2 / 16] * 2, rel=0.06)  # of a disc 5 px across


def test_motion_smears_along_the_path():
    for motion in Motion(spin=(0, 2, 0)), Motion(velocity=(2, 0, 0)):
        found = variances(light(spot(), {"motion_blur": 0.06}, motion=motion))
        assert found == pytest.approx([12**2 / 12, 0], abs=1.2)
    assert variances(light(spot(), {"motion_blur": 0.12})).sum() == pytest.approx(12, abs=0.6)
    assert (light(spot(), {"motion_blur": 0.06}, motion=Motion()) == light(spot(), {})).all()


def test_flicker_makes_bands_unless_the_shutter_spans_whole_cycles():
    faults = {"flicker": 0.5, "rolling_shutter": 0.03}
    rows = light(flat(100), faults, motion=Motion())[:, 0, 0]
    waves = np.abs(np.fft.rfft(rows / rows.mean() - 1)) / 45
    assert (waves.argmax(), waves.max()) == (3, pytest.approx(0.5, abs=0.02))
    assert np.ptp(light(flat(100), faults | {"motion_blur": 0.01}, motion=Motion())) == 0


def test_dirt_stays_on_the_lens_from_picture_to_picture(scene):
    faults, keys = {"dust": 0.3, "drops": 0.2, "glare": 0.3}, Randomness.seeded(1, 2)
    same = develop(scene[[0, 0]], CAMERA, faults, keys, lasting=ONE[[0, 0]]).colour
    other = develop(scene[[0, 0]], CAMERA, faults, keys).colour
    assert (same[0] == same[1]).all() and (other[0] != other[1]).mean() > 0.5


def test_compression_is_jpeg(scene):
    Image.fromarray(scene.colour[0]).save(file := io.BytesIO(), "JPEG", quality=30)
    found = develop(scene, CAMERA, {"compression": 0.7}, ONE).colour[0]
    assert np.abs(found - np.array(Image.open(file), float)).mean() < 0.5


def test_depth_is_lost_first_at_edges_and_errs_with_its_square():
    frames = flat(128)
    frames.depth[0, :, 60:] = 2
    holes = develop(frames, CAMERA, {"depth_holes": 0.1}, ONE).depth[0] == 0
    assert holes.mean() == pytest.approx(0.1, abs=0.005) and holes[:, 59:61].mean() > 0.95
    noisy = develop(frames, CAMERA, {"depth_noise": 0.01}, ONE).depth[0]
    assert (noisy[:, :60].std(), noisy[:, 60:].std()) == pytest.approx((0.01, 0.04), rel=0.05)


def test_points_land_where_opencv_projects_them():
    points = np.random.default_rng(0).uniform((-0.5, -0.4, 1), (0.5, 0.4, 2), (1, 30, 3))
    faults = {"distortion[k1]": -0.2, "distortion[k2]": 0.05, "turn[y]": 0.1, "shift[x]": 0.03}
    turn, terms = np.array([0, -0.1, 0]), np.array([-0.2, 0.05, 0, 0])
    theirs, _ = cv2.projectPoints(points[0] - (0.03, 0, 0), turn, 0 * turn, CAMERA.matrix, terms)
    assert follow(points, CAMERA, faults, ONE)[0] == pytest.approx(theirs.reshape(-1, 2))
    position, rotation, rest = nudged(np.zeros((1, 3)), np.eye(3)[None], faults)
    moved = (points - position) @ rotation
    assert follow(moved, CAMERA, rest, ONE)[0] == pytest.approx(theirs.reshape(-1, 2))


def test_a_rolling_shutter_leans_an_upright_line():
    line = np.array([[[0, -0.4, 1], [0, 0.4, 1]]])
    found = follow(line, CAMERA, {"rolling_shutter": 0.09}, ONE, motion=Motion((1, 0, 0)))
    assert found[0, :, 0] - 59.5 == pytest.approx([4, -4])  # 40 ms from the middle, at 100 px/s


@pytest.mark.parametrize("name", MOVES)
def test_colour_labels_depth_and_points_move_together(name):
    faults, motion = MOVES[name]
    extra = margin(CAMERA, faults, ONE, motion=motion)
    wide = CAMERA.cropped(-extra, -extra, 120 + 2 * extra, 90 + 2 * extra)
    points = np.array([[-0.35, -0.25, 1], [0.3, 0.2, 1], [0.3, -0.2, 1]])
    apart = np.linalg.norm(wide.rays()[:, :, None] - points, axis=-1)
    labels = np.where(apart.min(-1) < 0.07, apart.argmin(-1), -1).astype(np.int32)
    labels[[0, -1]] = labels[:, [0, -1]] = 9  # the rim, which a margin must keep from repeating
    colour = np.where(labels[..., None] < 0, 0, [255] * 3).astype(np.uint8)
    ideal = Frames(colour[None], np.ones((1, *labels.shape), "f4"), labels[None])
    found = develop(ideal, CAMERA, faults, ONE, motion=motion)
    assert (found.labels[0, 2:-2, 2:-2] != 9).all()
    assert ((found.colour[0, ..., 0] > 127) == (found.labels[0] >= 0)).mean() > 0.997
    for label, pixel in enumerate(follow(points[None], CAMERA, faults, ONE, motion=motion)[0]):
        assert np.argwhere(found.labels[0] == label).mean(0)[::-1] == pytest.approx(pixel, abs=0.5)
    if name == "shift":
        assert found.depth == pytest.approx(0.9)


@pytest.mark.parametrize(
    ("faults", "words"),
    [
        ({"exposur": 1}, 'Did you mean "exposure"'),
        ({"camera.a.dust": 2}, "camera.a.dust must be from 0 to 1, not 2"),
        ({"fog": np.nan}, "not nan"),
        ({"fog": [1, 2]}, "one for each of the 1 pictures"),
        ({"camera.a.fog": 1, "camera.b.fog": 0}, "Name the camera"),
    ],
)
def test_wrong_values_are_named(faults, words):
    with pytest.raises(InputError, match=words):
        develop(flat(9), CAMERA, faults, ONE)


def test_one_camera_is_picked_by_name_and_sizes_must_fit():
    faults = {"camera.a.exposure": 1, "camera.b.exposure": 0}
    assert (light(flat(90), faults, camera="b") == light(flat(90), {})).all()
    with pytest.raises(InputError, match="as the calibration says"):
        develop(flat(9), CAMERA.scaled(2), {}, ONE)
