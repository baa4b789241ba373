"""The locator here is a threshold on redness, whose limits can be worked out by hand."""

import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import trimesh

from realgap import InputError
from realgap.sensors.camera.calibration import Calibration
from realgap.vision import Locator, Mesh, stress
from realgap.vision.looks.kinds import looks

CAMERA = Calibration.ideal(96, 64, 200.0)
DEPTH = 1.5  # m


def locate(picture):
    red = np.argwhere((picture[..., 0] > 110) & (picture[..., 1:].max(axis=-1) < 30))
    return SimpleNamespace(
        pixel=red.mean(axis=0)[::-1] if len(red) else None, position=(0, 0, DEPTH)
    )


@pytest.fixture(scope="module")
def locator():
    ball = trimesh.creation.icosphere(1, 0.05)
    paint = np.full((80, 3, 2), 0.5), np.full((2, 2, 3), (255, 0, 0), np.uint8)
    mesh = Mesh("ball", np.array(ball.vertices), np.array(ball.faces), *paint, True)
    spread = looks(distance=(1.0, 1.1))
    return SimpleNamespace(mesh=mesh, calibration=CAMERA, spread=spread, locate=locate)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder, poses = tmp_path_factory.mktemp("photos"), {}
    (folder / "rgb").mkdir()
    for number in range(3):
        pixel = 44 + 3 * number, 32
        photo = cv2.circle(np.full((64, 96, 3), 90, np.uint8), pixel, 6, (0, 0, 200), -1)
        cv2.imwrite(str(folder / f"rgb/{number:06d}.png"), photo)
        shift = (1000 * DEPTH * CAMERA.rays(pixel)).tolist()
        poses[number] = [{"cam_R_m2c": np.eye(3).tolist(), "cam_t_m2c": shift, "obj_id": 2}]
    (folder / "scene_gt.json").write_text(json.dumps(poses))
    return folder


def test_margins_are_those_of_geometry_and_of_the_threshold(locator, photos):
    result = stress(locator, photos, tolerance=0.016)
    margins = {margin.name: margin for margin in result.margins}
    assert result.located.successes == 3 and result.error < 1e-9
    for name, limit in ("turn[y]", 0.016 / DEPTH), ("shift[x]", 0.016):
        assert 0 < margins[name].holds[1] < limit < margins[name].fails_above
    assert margins["delay"].holds[1] < 0.016 / DEPTH < margins["delay"].fails_above
    darkest = np.log2(((110 / 255 + 0.055) / (200 / 255 + 0.055)) ** 2.4)
    assert margins["exposure"].fails_below < darkest < margins["exposure"].holds[0]
    assert margins["exposure"].fails_above is None and not margins["turn[z]"].breaks
    assert margins["exposure"].trained == pytest.approx((-1.05, 1.05), abs=0.15)
    assert result.curves["turn[y]"][-1].error == pytest.approx(0.05 * DEPTH, rel=0.03)
    assert result.curves["exposure"][0].error == np.inf and "depth_holes" not in margins


def test_rendered_scenes_are_labelled_truly(locator):
    result = stress(locator, pictures=4, faults=["camera.main.shift[x]"], tolerance=0.05)
    assert result.tested_on == "rendered scenes" and result.located.successes >= 3
    assert result.error < 0.02 and list(result.curves) == ["shift[x]"]


def test_the_command(locator, photos, cli, tmp_path, monkeypatch):
    (tmp_path / "locator.json").touch()
    monkeypatch.setattr(Locator, "load", lambda folder: locator)
    command = "stress", tmp_path, "--photos", photos, "--faults", "exposure", "shift"
    status, out, _ = cli(*command, "--json")
    assert (status, out["tolerance"], out["curves"]["exposure"][0]["error"]) == (0, 0.025, None)
    assert [point["value"] for point in out["curves"]["shift[z]"]] == [0, 0.02]
    assert "Error against each fault" in (tmp_path / "stress.html").read_text()
    monkeypatch.setattr(locator, "locate", lambda picture: SimpleNamespace(pixel=None))
    status, out, _ = cli(*command, "--require", 0.5)
    assert status == 1 and "No fault was swept" in out
    assert cli(*command, "--ideal")[0] == cli("stress", photos, "--faults", "fog")[0] == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"faults": ["defocs"]}, 'Did you mean "defocus"'),
        ({"pictures": 0}, "number of pictures"),
        ({"tolerance": float("nan")}, "tolerance"),
        ({"object": 9}, "Its objects are 2"),
    ],
)
def test_bad_settings_are_explained(locator, photos, settings, message):
    with pytest.raises(InputError, match=message):
        stress(locator, photos, **settings)
