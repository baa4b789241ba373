import json

import numpy as np
import pytest

from realgap import InputError
from realgap.sensors.camera.calibration_files import read_calibration
from realgap.vision.labels import read_labels

POSE = {"cam_R_m2c": [0, -1, 0, 1, 0, 0, 0, 0, 1], "cam_t_m2c": [10, 20, 500], "obj_id": 4}


def scene(folder, poses, shares=None):
    (folder / "rgb").mkdir(parents=True)
    for name in "000002.png", "000010.JPG":
        (folder / "rgb" / name).touch()
    (folder / "scene_gt.json").write_text(json.dumps(poses), "utf-8-sig")
    if shares:
        (folder / "scene_gt_info.json").write_text(json.dumps(shares))
    return folder


def test_labels_are_in_metres_and_in_the_order_of_the_photos(tmp_path, caplog):
    poses = {"10": [POSE], "2": [POSE | {"obj_id": 1}, POSE], "3": [POSE]}
    scene(tmp_path / "test" / "000001", poses, {"2": [{"visib_fract": 1}, {"visib_fract": 0.5}]})
    first, second = read_labels(tmp_path, object=4)
    assert (first.photo.name, first.visible) == ("000002.png", 0.5)
    assert (second.photo.name, second.visible) == ("000010.JPG", 1)
    np.testing.assert_allclose(first.rotation @ (1, 0, 0) + first.position, (0.01, 1.02, 0.5))
    assert "1 of the 3 labelled photos are absent" in caplog.text
    assert len(read_labels(tmp_path, least_visible=0.7)) == 2


@pytest.mark.parametrize(
    ("poses", "message"),
    [
        ([], "must map each photo's number"),
        ({"a": []}, '"a" must be'),
        ({"7": [POSE]}, "holds none of the photos"),
        ({"2": [3]}, 'photo "2": each object needs "cam_R_m2c"'),
        ({"2": [POSE | {"cam_t_m2c": [0, None, 1]}]}, '"cam_t_m2c", with 3 finite'),
        ({"2": [POSE | {"cam_t_m2c": [0, 0, 0.5]}]}, "must be in mm"),
        ({"2": [POSE | {"cam_R_m2c": [1] * 9}]}, "no rotation"),
        ({"2": [POSE | {"obj_id": 1}]}, "no object has the number 4. Its objects are 1"),
    ],
)
def test_bad_labels_are_explained(tmp_path, poses, message):
    with pytest.raises(InputError, match=message):
        read_labels(scene(tmp_path, poses), object=4)


def test_real_origins_fall_in_their_published_boxes(data):
    folder = data / "vision/tabletop"
    boxes = json.loads((folder / "scene_gt_info.json").read_text()).values()
    camera, labels = read_calibration(folder / "camera.json"), read_labels(folder)
    for label, entry in zip(labels, (entry for photo in boxes for entry in photo), strict=True):
        if label.visible > 0.7:
            offset = camera.project(label.position) - entry["bbox_obj"][:2]
            assert (offset > 0).all() and (offset < entry["bbox_obj"][2:]).all()
