import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from mcap.writer import CompressionType, Writer

from realgap.errors import InputError
from realgap.logs import read_recording
from realgap.logs.readers import limits

MS = 10**6
ELBOW = "/joint_states/elbow.position"


@pytest.fixture(params=["bag", "mcap", "db3"])
def ros(request, writers):
    return writers.ros(request.param)


@pytest.fixture
def ros2(writers):
    return writers.ros("mcap")


def joints(ros, stamps, arrivals):
    pairs = enumerate(zip(stamps, arrivals, strict=True))
    return [("/joint_states", at, ros.joints(stamp, {"elbow": i})) for i, (stamp, at) in pairs]


def steady(ros, start, count):
    stamps = [start + 10 * MS * i for i in range(count)]
    return joints(ros, stamps, stamps)


def columns(path, **options):
    return read_recording(path, **options).episodes[0].columns


def write_mcap(path, definition, payloads, encoding="ros2msg", name="lab/msg/Probe", **options):
    with path.open("wb") as file:
        writer = Writer(file, **options)
        writer.start()
        schema = writer.register_schema(name, encoding, definition.encode())
        channel = writer.register_channel("/probe", "json" if "json" in encoding else "cdr", schema)
        for i, payload in enumerate(payloads):
            writer.add_message(channel, i * MS, payload, i * MS)
        writer.finish()
    return path


def cdr(value):
    return b"\0\1\0\0" + np.float64(value).tobytes()


def test_joints_are_matched_by_name_in_every_message(ros, writers, tmp_path):
    orders = [{"a": 1, "b": 2}, {"b": 4, "a": 3}, {"grip": 9}, {"b": 6, "a": 5}]
    stamps = [writers.start + 100 * MS * i for i in range(4)]
    messages = [("/js", t, ros.joints(t, o)) for t, o in zip(stamps, orders, strict=True)]
    path = ros.write(tmp_path / "log", messages)
    found = columns(path)
    assert list(found) == ["/js/a.position", "/js/b.position", "/js/grip.position"]
    assert found["/js/b.position"].values.tolist() == [2, 4, 6]
    assert found["/js/b.position"].time.tolist() == [0, 0.1, 0.3]
    assert columns(path, columns=["js/grip.position"])["js/grip.position"].values.tolist() == [9]


def test_values_that_do_not_fit_their_names_are_left_out(ros2, tmp_path):
    path = ros2.write(tmp_path / "log", [("/js", 5, ros2.joints(5, {"a": 1, "b": 2}, [7]))])
    recording = read_recording(path)
    assert list(recording.episodes[0].columns) == ["/js/a.position", "/js/b.position"]
    assert "pair off" in recording.warnings[0]


def test_a_type_defined_in_the_bag_needs_no_package(ros, tmp_path):
    ros.define("lab/msg/Point", "float64[] positions")
    ros.define("lab/msg/State", "uint8 IDLE=0\nstring[] joint_names\nlab/Point goal\nbool on")
    message = ros.make("lab/State", ["b", "a"], ros.make("lab/Point", np.array([1.0, 2])), True)
    found = columns(ros.write(tmp_path / "log", [("/state", 5, message)]))
    values = {name: column.values.tolist() for name, column in found.items()}
    assert values == {
        "/state/b.goal.positions": [1],
        "/state/a.goal.positions": [2],
        "/state/on": [1],
    }


def test_header_time_is_preferred_unless_arrival_is_asked_for(ros, writers, tmp_path):
    stamps = [writers.start + MS * t for t in (0, 10, 20)]
    arrivals = [writers.start + MS * t for t in (1, 25, 26)]
    path = ros.write(tmp_path / "log", joints(ros, stamps, arrivals))
    assert columns(path)[ELBOW].time.tolist() == [0, 0.01, 0.02]
    assert columns(path, time="arrival")[ELBOW].time.tolist() == [0, 0.024, 0.025]


@pytest.mark.parametrize(
    ("stamp", "clock", "note"),
    [
        (lambda t, start: 0, "arrival", "zero"),
        (lambda t, start: 1 + t // 2, "arrival", "another clock"),
        (lambda t, start: start + t + 700 * MS, "header.stamp", "0.700 s ahead"),
    ],
)
def test_foreign_stamps_do_not_come_between_topics(ros2, writers, tmp_path, stamp, clock, note):
    times, start = [100 * MS * i for i in range(12)], writers.start
    messages = joints(ros2, [stamp(t, start) for t in times], [start + t for t in times])
    messages += [("/u", start + t, ros2.make("std_msgs/Float64", 1.0)) for t in times]
    recording = read_recording(ros2.write(tmp_path / "log", messages))
    found = recording.episodes[0].columns
    np.testing.assert_allclose(found[ELBOW].time, found["/u/data"].time, atol=1e-9)
    assert found[ELBOW].clock == clock
    assert note in recording.notes[0]


def test_payloads_are_skipped_and_the_description_is_kept(ros, writers, tmp_path):
    image = ros.make("sensor_msgs/CompressedImage", ros.header(1), "png", np.zeros(9000, np.uint8))
    layout = ros.make("std_msgs/MultiArrayLayout", [], 0)
    ranges = ros.make("std_msgs/Float64MultiArray", layout, np.arange(360.0))
    others = {"/camera": image, "/ranges": ranges}
    others["/robot_description"] = ros.make("std_msgs/String", "<robot/>")
    messages = [(topic, writers.start, message) for topic, message in others.items()]
    path = ros.write(tmp_path / "log", messages + steady(ros, writers.start, 3))
    recording = read_recording(path)
    assert list(recording.episodes[0].columns) == [ELBOW]
    assert "/camera, /ranges/data" in recording.notes[0]
    assert read_recording(path, columns=()).robot_description == "<robot/>"
    assert columns(path, columns=["/ranges/data[90]"])["/ranges/data[90]"].values.tolist() == [90]
    with pytest.raises(InputError, match="Its topics are /camera, /joint_states"):
        read_recording(path, columns=["/joints/elbow.position"])


@pytest.mark.parametrize(
    ("storage", "compression"),
    [("bag", "BZ2"), ("bag", "LZ4"), ("mcap", "STORAGE"), ("db3", "FILE"), ("db3", "MESSAGE")],
)
def test_compressed_bags(writers, tmp_path, storage, compression):
    ros = writers.ros(storage)
    path = ros.write(tmp_path / "log", steady(ros, writers.start, 90), compression)
    assert columns(path)[ELBOW].values.tolist() == list(range(90))


def test_a_ros1_bag_that_was_never_closed(writers, tmp_path):
    ros = writers.ros("bag")
    path = ros.write(tmp_path / "log", steady(ros, writers.start, 90))
    data = bytearray(path.read_bytes())
    at = data.index(b"index_pos=") + 10
    index, data[at : at + 8] = int.from_bytes(data[at : at + 8], "little"), bytes(8)
    path.write_bytes(data[:index])
    recording = read_recording(path)
    assert len(recording.episodes[0].columns[ELBOW].values) == 90
    assert "no index" in recording.warnings[0]


def test_a_split_bag_with_no_definitions(writers, tmp_path):
    ros = writers.ros("db3")
    messages = steady(ros, writers.start, 6)
    folder = ros.write(tmp_path / "log", messages[:3])
    next(folder.glob("*.db3")).rename(folder / "log_9.db3")
    next(ros.write(tmp_path / "more", messages[3:]).glob("*.db3")).rename(folder / "log_10.db3")
    for file in folder.glob("*.db3"):
        with closing(sqlite3.connect(file)) as database:
            database.execute("DROP TABLE message_definitions")
    assert columns(folder)[ELBOW].values.tolist() == list(range(6))


def test_a_bad_chunk_costs_only_itself(tmp_path):
    options = {"chunk_size": 400, "compression": CompressionType.NONE}
    path = write_mcap(tmp_path / "log.mcap", "float64 x", map(cdr, range(60)), **options)
    path.write_bytes(path.read_bytes().replace(cdr(30), cdr(-1)))
    recording = read_recording(path)
    values = recording.episodes[0].columns["/probe/x"].values
    assert (values.min(), values.max()) == (0, 59)
    assert "checksum" in recording.warnings[0]


@pytest.mark.parametrize("compression", [CompressionType.ZSTD, CompressionType.LZ4])
def test_a_chunk_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch, compression):
    monkeypatch.setattr(limits, "RECORD_BYTES", 10**5)
    path = write_mcap(tmp_path / "log.mcap", "float64 x", [bytes(10**6)], compression=compression)
    with pytest.raises(InputError, match="limit"):
        read_recording(path)


def test_idl_and_json_channels(tmp_path):
    idl = (
        "=" * 80
        + "\nIDL: lab/msg/Probe\nmodule lab { module msg { struct Probe { double x; }; }; };"
    )
    for path in (
        write_mcap(tmp_path / "a.mcap", idl, [cdr(2)], "ros2idl"),
        write_mcap(tmp_path / "b.mcap", "{}", [json.dumps({"x": 2}).encode()], "jsonschema"),
    ):
        assert columns(path)["/probe/x"].values.tolist() == [2]


@pytest.mark.parametrize(
    ("name", "definition"),
    [
        ("lab/msg/Probe: open({trap!r}, 'w')#", "float64 x"),
        ("lab/msg/Probe", "float64 x; open({trap!r}, 'w')"),
        ("lab/msg/Probe", "string[999999999] x"),
        ("lab/msg/Probe", "lab/Probe inner"),
    ],
)
def test_a_hostile_definition_is_neither_run_nor_expanded(tmp_path, name, definition):
    trap = tmp_path / "sprung"
    name, definition = (text.format(trap=str(trap)) for text in (name, definition))
    with pytest.raises(InputError, match="/probe cannot be read"):
        read_recording(write_mcap(tmp_path / "log.mcap", definition, [cdr(1)], name=name))
    assert not trap.exists()


def test_transforms_are_matched_by_frame(ros2, tmp_path):
    def transform(frame, stamp, x):
        shift = ros2.make("geometry_msgs/Vector3", x, 0, 0)
        turn = ros2.make("geometry_msgs/Quaternion", 0, 0, 0, 1)
        pose = ros2.make("geometry_msgs/Transform", shift, turn)
        return ros2.make("geometry_msgs/TransformStamped", ros2.header(stamp), frame, pose)

    messages = [
        ("/tf", t, ros2.make("tf2_msgs/TFMessage", [transform(f, t, t * len(f)) for f in frames]))
        for t, frames in enumerate([["a", "bb"], ["bb", "a"], ["bb"]], 1)
    ]
    name = "/tf/bb.transform.translation.x"
    found = columns(ros2.write(tmp_path / "log", messages), columns=[name])
    assert found[name].values.tolist() == [2, 4, 6]
