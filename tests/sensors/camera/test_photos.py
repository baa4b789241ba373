import numpy as np
import pytest
from PIL import Image

from realgap import InputError
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.photos import listed_photos, read_photo

PICTURE = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
GREY = PICTURE[..., 0]
CAMERA = Calibration.ideal(40, 30, 50)
# What a camera stores under each EXIF orientation, for the picture that is to be shown.
STORED = {
    2: PICTURE[:, ::-1],
    3: np.rot90(PICTURE, 2),
    5: PICTURE.swapaxes(0, 1),
    6: np.rot90(PICTURE),
    8: np.rot90(PICTURE, -1),
}


@pytest.fixture
def saved(tmp_path):
    def save(pixels, name="photo.png", orientation=1):
        exif = Image.Exif()
        exif[0x0112] = orientation
        image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
        image.save(tmp_path / name, exif=exif)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
@pytest.mark.parametrize(("scale", "kind"), [(1, "u1"), (257, "u2"), (4095 / 255, "u2")])
def test_grey_of_any_depth(saved, scale, kind, name):
    found = read_photo(saved(np.rint(GREY * float(scale)).astype(kind), name), CAMERA)
    assert found.dtype == np.uint8 and (found == GREY[..., None]).all()


def test_transparency_shows_grey(saved):
    alpha = np.where(GREY > 128, 255, 0).astype(np.uint8)
    for pixels in PICTURE, GREY:
        expected = np.where(alpha[..., None], np.atleast_3d(pixels), 128)
        assert (read_photo(saved(np.dstack([pixels, alpha]))) == expected).all()


def test_palettes_and_cmyk(saved):
    few = PICTURE // 128 * 255
    assert (read_photo(saved(Image.fromarray(few).quantize(8))) == few).all()
    assert (read_photo(saved(Image.fromarray(PICTURE).convert("CMYK"), "a.tif")) == PICTURE).all()


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("orientation", STORED)
def test_exif_turns_a_photo(saved, orientation, name):
    path = saved(STORED[orientation], name, orientation)
    assert (read_photo(path) == PICTURE).all() and (read_photo(path, CAMERA) == PICTURE).all()


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_a_camera_on_its_side_keeps_its_calibration(saved, orientation):
    assert (read_photo(saved(PICTURE, orientation=orientation), CAMERA) == PICTURE).all()


@pytest.mark.parametrize(
    ("pixels", "words"),
    [(PICTURE[::2, ::2], "20 × 15 pixels.*40 × 30.*resize it"), (STORED[6], "on its side")],
    ids=["half", "turned"],
)
def test_another_size_is_refused(saved, pixels, words):
    with pytest.raises(InputError, match=rf"photo\.png: .*{words}"):
        read_photo(saved(pixels), CAMERA)


def test_unreadable_images(saved, tmp_path):
    whole = saved(PICTURE, "whole.jpg").read_bytes()
    for content, words in (
        (b"", "not a readable"),
        (b"text", "JPEG, PNG"),
        (whole[:-300], "damaged"),
    ):
        (tmp_path / "bad.jpg").write_bytes(content)
        with pytest.raises(InputError, match=rf"bad\.jpg: .*{words}"):
            read_photo(tmp_path / "bad.jpg")
    with pytest.raises(InputError, match="No such file"):
        read_photo(tmp_path / "absent.jpg")
    (tmp_path / "huge.pgm").write_bytes(b"P5 9000 9000 255 ")
    with pytest.raises(InputError, match="over 64 million pixels"):
        read_photo(tmp_path / "huge.pgm")


def test_folders_are_listed_as_people_count(saved, tmp_path):
    with pytest.raises(InputError, match="holds no photos"):
        listed_photos([tmp_path])
    (tmp_path / "scene/rgb").mkdir(parents=True)
    inner = saved(PICTURE, "scene/rgb/0.png")
    assert listed_photos([tmp_path]) == [inner]
    for name in "10.JPG", "2.png", "._2.png":
        saved(PICTURE, name)
    assert [path.name for path in listed_photos([tmp_path])] == ["2.png", "10.JPG"]
