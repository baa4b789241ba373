"""Real recordings, against durations worked out without the readers."""

import json

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from realgap.logs import read_recording

CLOCKS = ("vicon time", "time", "t", "elapsed time sensors")


def test_every_table_and_servo_run_has_its_true_duration(data):
    robots = data / "robots"
    paths = [path for path in robots.rglob("*.csv") if path.parent.name != "industrial-arm"]
    assert paths
    for path in paths:
        lines = path.read_text().splitlines()
        head, first, last = (lines[row].split(",") for row in (0, 1, -1))
        clock = next(head.index(name) for name in CLOCKS if name in head)
        recording = read_recording(path)
        assert recording.duration == pytest.approx(float(last[clock]) - float(first[clock])), path
        assert recording.warnings == (), path
    for path in (robots / "servo").glob("*.json"):
        run = json.loads(path.read_text())
        recording = read_recording(path, columns=["position", "kp"])
        stamps = [entry["timestamp"] for entry in run["entries"]]
        assert recording.duration == pytest.approx(stamps[-1] - stamps[0])
        assert recording.episodes[0].constants["kp"] == run["kp"]


@pytest.mark.parametrize(
    ("name", "episodes", "seconds"),
    [
        ("robots/ball-screw/DATA_EMPS.mat", 1, 24.84),
        ("robots/ball-screw/DATA_EMPS_PULSES.mat", 1, 24.84),
        ("formats/imu", 1, 50),
        ("formats/imu/xsens_acc_at_rest.txt", 1, 50),
        ("formats/px4/bagel_sample.ulg", 1, 41.5),
        ("formats/husky/test1.bag", 1, 395.3),
        ("formats/turtlebot3", 1, 62.8),
        ("formats/lerobot", 50, (22_449 - 50) / 30),
        ("formats/lerobot/other_frames.parquet", 50, 496.8),
    ],
)
def test_other_formats_have_their_true_duration(data, name, episodes, seconds):
    recording = read_recording(data / name)
    assert len(recording.episodes) == episodes
    assert recording.duration == pytest.approx(seconds, abs=0.1)


def test_the_arms_two_files_make_one_recording(data):
    paths = sorted((data / "robots/industrial-arm").glob("*.csv"))
    assert read_recording(paths[0], columns=["Joint_1"]).duration is None
    recording = read_recording(paths, rate=5000, columns=["pos_read_data/Joint_2"])
    assert recording.duration == pytest.approx(9, abs=0.001)
    assert recording.episodes[0].columns["pos_read_data/Joint_2"].values[0] == 50.265


@pytest.mark.parametrize("name", ["turtlebot3", "husky/test1.bag"])
def test_a_bag_agrees_with_rosbags_own_reader(data, name):
    path = data / "formats" / name
    with AnyReader([path]) as reader:
        imu = next(c for c in reader.connections if c.msgtype.endswith("/Imu"))
        messages = [reader.deserialize(raw, imu.msgtype) for _, _, raw in reader.messages([imu])]
    wanted = f"{imu.topic}/angular_velocity.z"
    recording = read_recording(path, columns=[wanted])
    values = recording.episodes[0].columns[wanted].values
    np.testing.assert_array_equal(values, [message.angular_velocity.z for message in messages])
    assert (recording.robot_description is not None) == (name == "turtlebot3")
