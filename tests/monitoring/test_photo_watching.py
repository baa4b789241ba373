import cv2
import numpy as np
import pytest
from PIL import Image

from realgap.cli import watching
from realgap.monitoring.photos.reference import Reference
from realgap.monitoring.photos.watching import watch_photo
from realgap.sensors.camera.tones import encoded, linear

MOUNT, EXPOSURE = "camera.main.mount", "camera.main.exposure"


@pytest.fixture(scope="module")
def take(discs, faulty, tmp_path_factory):
    """A fixed camera's photo of a scene with a patterned thing in it, at some place."""
    home = tmp_path_factory.mktemp("photos")

    def photo(name, left=200, shift=0.0, gain=1.0, scene=0, **faults):
        picture = discs(scene).copy()
        picture[70:190, left : left + 110] = discs(1)[:120, :110]
        move = np.array([[1, 0, shift], [0, 1, 0]], float)
        picture = cv2.warpAffine(picture, move, (320, 240), borderMode=cv2.BORDER_REFLECT)
        picture = encoded(linear(picture) * np.float32(gain))
        (home / name).parent.mkdir(exist_ok=True)
        Image.fromarray(faulty(picture, {"shot_noise": 0.02} | faults, left)).save(home / name)
        return home / name

    return photo


@pytest.fixture(scope="module")
def usual(take):
    paths = [take(f"usual/{left}.png", left) for left in (10, 100, 160)]
    return paths[0].parent


@pytest.fixture(scope="module")
def reference(usual):
    return Reference.of([usual])


@pytest.mark.parametrize(
    ("change", "names"),
    [
        ({}, ()),
        ({"shift": 3}, (MOUNT,)),
        ({"shift": -40, "gain": 0.3}, (MOUNT, EXPOSURE)),
        ({"gain": (1, 1, 0.7)}, ("camera.main.white_balance[blue]",)),
        ({"gain": np.where(np.arange(240) < 80, 0.4, 1)[:, None, None]}, ("light.scene.pattern",)),
        ({"defocus": 1.2}, ("camera.main.defocus",)),
    ],
)
def test_each_change_is_named_and_no_other(reference, take, change, names):
    seen = watch_photo(reference, take("new.bmp", **change))
    assert (seen.drift, seen.changed) == (bool(names), names)
    assert seen.readings[MOUNT].value == pytest.approx(abs(change.get("shift", 0)), abs=0.3)
    if EXPOSURE in names:
        assert seen.readings[EXPOSURE].value == pytest.approx(np.log2(0.3), abs=0.1)
        assert "40.0 px further left" in seen.message and "darker" in seen.message


def test_a_covered_lens_and_a_camera_that_moves(reference, take):
    covered = watch_photo(reference, take("black.bmp", gain=0))
    assert covered.verdict == "another view" and covered.drift
    roving = Reference.of([take(f"roving/{k}.bmp", shift=12 * k) for k in range(3)])
    seen = watch_photo(roving, take("new.bmp", shift=-10))
    assert not seen.drift and "a nudge cannot be told" in seen.message
    assert watch_photo(roving, take("new.bmp", gain=0.4)).changed == (EXPOSURE,)


def test_a_real_camera_that_stood_still(data):
    folder = data / "vision/checkerboard"
    real = Reference.of([folder / f"left0{number}.jpg" for number in (1, 2, 6)])
    seen = watch_photo(real, folder / "left12.jpg")
    assert not seen.drift and seen.readings[MOUNT].value < 0.5


def test_a_photo_can_stand_for_the_project(usual, take, cli, tmp_path):
    (tmp_path / "bad.jpg").write_text("no")
    given = take("moved.bmp", shift=5), tmp_path / "bad.jpg", take("same.bmp")
    status, found, _ = cli("watch", usual / "10.png", *given, "--out", tmp_path, "--json")
    assert status == 1 and [own["path"] for own in found["logs"]] == list(map(str, given))
    assert [own["verdict"] for own in found["logs"]] == ["changed", "unread", "matches"]
    assert "nudged" in (tmp_path / "watch.html").read_text()


def test_a_project_keeps_its_reference(usual, take, cli, tmp_path, monkeypatch):
    (tmp_path / "m.xml").write_text(
        '<mujoco><worldbody><body><joint name="j"/><geom size="1"/></body></worldbody></mujoco>'
    )
    (tmp_path / "realgap.toml").write_text(
        'model = "m.xml"\n[commands]\n"joint.j.torque" = "u"\n'
        '[measurements]\n"joint.j.position" = "q"\n'
    )
    moved = take("later/moved.png", shift=5)

    def verdicts(*arguments):
        return [own["verdict"] for own in cli("watch", tmp_path, *arguments, "--json")[1]["logs"]]

    status, _, err = cli("watch", tmp_path, moved)
    assert status == 2 and "no reference photos" in err
    assert verdicts(usual / "10.png", "--update") == ["reference"]
    monkeypatch.setattr(watching, "arriving", lambda listing: [listing()])
    assert verdicts(moved.parent, "--follow") == ["changed"]
    assert verdicts(moved.parent, "--new") == []
    assert verdicts(moved, "--update") == ["changed"]
    assert verdicts(moved) == ["matches"]
