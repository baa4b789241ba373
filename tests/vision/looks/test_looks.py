import numpy as np
import pytest

from realgap import InputError
from realgap.parameters import Randomness
from realgap.project.randomizing import randomized_by
from realgap.sensors.camera.calibration import Calibration
from realgap.vision.looks.kinds import KINDS, drawn, looks
from realgap.vision.looks.lighting import glowing, lighting, sun_colour, sun_direction
from realgap.vision.looks.viewpoints import viewpoints

LUCK = Randomness.seeded(0, 50)


def test_switching_a_kind_on_leaves_the_draws_of_the_others_alone():
    none, every, changed = drawn(looks(()), LUCK), drawn(looks(), LUCK), []
    assert not any(np.ptp(values) for values in none.values())
    for kind in KINDS:
        alone = drawn(looks([kind]), LUCK)
        own = [name for name in alone if not np.array_equal(alone[name], none[name])]
        assert own and all(np.array_equal(alone[name], every[name]) for name in own)
        changed += own
    assert len(changed) == len(set(changed))


def test_the_sun_is_where_an_almanac_has_it():
    """At 51.5° north, midsummer's noon sun is 61.9° high, and the day lasts 16.4 h."""
    latitude, hours = np.radians(51.5), np.arange(0, 24, 0.01)
    sun = sun_direction(hours, 172, latitude)
    assert np.degrees(np.arcsin(sun[1200, 2])) == pytest.approx(61.9, abs=0.2)
    assert 24 * (sun[:, 2] > 0).mean() == pytest.approx(16.4, abs=0.1)
    assert sun[800, 0] > 0 > sun[1600, 0] and sun[1200, 1] < 0
    noon, dusk, night = sun_colour(sun[[1200, 2000, 2300]])
    assert noon.min() > 0.95 and dusk[0] > 2 * dusk[2] and not night.any()


def test_lamps_shine_from_above_and_share_their_brightness():
    values = drawn(looks(), LUCK)
    lights, _ = lighting(values, LUCK)
    lamps = lights.colour[:, 1:].mean(axis=2)
    np.testing.assert_allclose(lamps.sum(axis=1), values["light.lamps.brightness"])
    np.testing.assert_array_equal((lamps > 0).sum(axis=1), values["light.lamps.count"])
    assert (lights.direction[:, 1:, 2] < 0).all()
    assert glowing(6500) == pytest.approx(1) and (np.diff(glowing(3000)) < 0).all()


def test_the_camera_stands_and_aims_as_drawn():
    camera = Calibration(201, 101, [[150, 0, 90], [0, 150, 60], [0, 0, 1]], [-0.2, 0, 0, 0])
    values = drawn(looks(), LUCK)
    positions, rotations = viewpoints(values, camera)
    height = values["view.camera.distance"] * np.sin(values["view.camera.elevation"])
    np.testing.assert_allclose(positions[:, 2], height)
    pixels = camera.project(np.einsum("vij,vi->vj", rotations, -positions))
    aims = np.stack([values[f"view.camera.aim[{axis}]"] for axis in "xy"], 1)
    np.testing.assert_allclose(pixels, (1 + aims) * (100, 50), atol=1e-3)
    right, down, _ = viewpoints(drawn(looks(()), LUCK))[1][0].T
    assert right[2] == pytest.approx(0) and down[2] < 0


@pytest.mark.parametrize("heading", ["", "[randomize]\r\n"])
def test_a_file_replaces_some_rules_and_keeps_the_rest(tmp_path, heading):
    lines = 'light.sun.hour = 15\r\n"camera.*.fog" = { uniform = [0.1, 0.2] }'
    (tmp_path / "looks.toml").write_text(heading + lines, "utf-8-sig")
    values = drawn(randomized_by(looks(), tmp_path / "looks.toml"), LUCK)
    assert (values["light.sun.hour"] == 15).all() and values["camera.main.fog"].min() > 0.1
    assert np.ptp(values["light.sun.day"]) > 100


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"light.sun.huor" = 3', 'Did you mean "hour"'),
        ('"light.sun.hour" = 30', "cannot be above 24"),
        ('"light.sun.hour" = 3\n[randomize]', 'no key "light.sun.hour" here'),
        ("= 3", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, message):
    (tmp_path / "looks.toml").write_text(text)
    with pytest.raises(InputError, match=f"looks.toml: .*{message}"):
        randomized_by(looks(), tmp_path / "looks.toml")
