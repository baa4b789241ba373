import io
import math

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from realgap import InputError
from realgap.sensors.camera.estimating.traits import traits_of
from realgap.sensors.camera.tones import encoded, linear


@pytest.mark.parametrize("deviation", [0.8, 1.5, 3])
def test_blur(discs, faulty, deviation):
    blurred = encoded(gaussian_filter(linear(discs(0)), (deviation, deviation, 0)))
    found = traits_of(faulty(blurred, {"shot_noise": 0.02})).blur
    assert found == pytest.approx(deviation, rel=0.2)


def test_a_clean_picture_has_no_faults(discs):
    found = traits_of(discs(0))
    assert found.blur < 0.3 and found.noise < 0.7 and found.compression == 0


@pytest.mark.parametrize("channels", [1, 3])
def test_noise_in_levels(discs, channels):
    ramp = np.linspace(90, 150, 320)[:, None] + np.zeros((240, 1, 3))
    noisy = ramp + np.random.default_rng(0).normal(0, 5, (240, 320, channels))
    assert traits_of(np.rint(noisy).astype(np.uint8)).noise == pytest.approx(5, rel=0.1)


def test_shot_noise_is_told_from_read_noise(discs, faulty):
    shot = traits_of(faulty(discs(0), {"shot_noise": 0.06}))
    read = traits_of(faulty(discs(0), {"read_noise": 0.01}))
    assert shot.shot_noise == pytest.approx(0.06, rel=0.15) and shot.read_noise < 0.008
    assert read.read_noise == pytest.approx(0.01, rel=0.25) and read.shot_noise < 0.015


@pytest.mark.parametrize("quality", [20, 50, 75, 90])
def test_jpeg_and_the_noise_before_it(discs, faulty, quality):
    file = io.BytesIO()
    Image.fromarray(faulty(discs(0), {"shot_noise": 0.1})).save(file, "JPEG", quality=quality)
    found = traits_of(np.array(Image.open(file)))
    assert found.compression == pytest.approx(1 - quality / 100, abs=0.015)
    assert found.noise == pytest.approx(13, rel=0.3)


def test_gains_are_read_back(discs, faulty):
    before = traits_of(discs(0))
    assert traits_of(faulty(discs(0), {"exposure": -1.5})).exposure - before.exposure == (
        pytest.approx(-1.5, abs=0.03)
    )
    after = traits_of(faulty(discs(0), {"white_balance[blue]": -0.5, "vignetting": 0.5}))
    changes = after.red - before.red, after.blue - before.blue, after.vignetting - before.vignetting
    assert changes == pytest.approx((0, -0.5, 1), abs=0.05)


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_picture_cannot_tell(level):
    found = traits_of(np.full((64, 64, 3), level, np.uint8))
    assert math.isnan(found.blur) and math.isnan(found.noise) and found.clipped == level / 255
    with pytest.raises(InputError, match="32 pixels or more"):
        traits_of(np.full((8, 64, 3), level, np.uint8))


def test_the_command_on_real_photos(data, cli):
    paths = [data / f"vision/checkerboard/left0{number}.jpg" for number in (3, 1)]
    status, found, _ = cli("vision", "estimate", *paths, "--json")
    assert status == 0 and [image["path"] for image in found["images"]] == list(map(str, paths))
    assert found["traits"]["compression"]["value"] == 0.5  # as their headers say
    assert 0.45 < found["traits"]["blur"]["value"] < 0.85  # fitted to the board's edges: 0.64
