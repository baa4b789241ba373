"""Writers that make small logs with each format's own library."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from realgap.logs import read_recording

START = 1_700_000_000 * 10**9  # ns


class Ros:
    """Messages, and bags of them, in one version of ROS."""

    def __init__(self, storage):
        self.storage = storage
        self.store = get_typestore(Stores.ROS1_NOETIC if storage == "bag" else Stores.ROS2_JAZZY)

    def define(self, name, definition):
        self.store.register(get_types_from_msg(definition, name))

    def make(self, type_, /, *args, **fields):
        return self.store.types[type_.replace("/", "/msg/")](*args, **fields)

    def header(self, stamp):
        time = self.make("builtin_interfaces/Time", stamp // 10**9, stamp % 10**9)
        return self.make("std_msgs/Header", *([0] if self.storage == "bag" else []), time, "")

    def joints(self, stamp, positions, velocities=()):
        values = np.array(list(positions.values()), float), np.array(velocities, float), np.empty(0)
        return self.make("sensor_msgs/JointState", self.header(stamp), list(positions), *values)

    def write(self, path, messages, compression=None):
        """`messages` are (topic, arrival in ns, message). Returns the bag's file or folder."""
        if self.storage == "bag":
            path = path.with_suffix(".bag")
            writer, serialize = rosbag1.Writer(path), self.store.serialize_ros1
            writer.chunk_threshold = 4000
            if compression:
                writer.set_compression(writer.CompressionFormat[compression])
        else:
            plugin = rosbag2.StoragePlugin["MCAP" if self.storage == "mcap" else "SQLITE3"]
            writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
            serialize = self.store.serialize_cdr
            if compression:
                mode = rosbag2.CompressionMode[compression]
                writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
        connections = {}
        with writer:
            for topic, arrival, message in messages:
                type_ = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, type_, typestore=self.store)
                writer.write(connections[topic], arrival, serialize(message, type_))
        return path


def write_data_set(root, version, episodes, names):
    """A LeRobot data set at 100 Hz; each episode is an array of (frame, joint)."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    vector = {"dtype": "float32", "shape": [episodes[0].shape[1]], "names": names}
    video = {"dtype": "video", "shape": [480, 640, 3], "names": ["height", "width", "channels"]}
    features = {"action": vector, "observation.state": vector, "observation.images.top": video}
    info = {"codebase_version": f"v{version}.0", "fps": 100, "total_episodes": len(episodes)}
    (root / "meta").mkdir(parents=True)
    (root / "meta/info.json").write_text(json.dumps({**info, "features": features}))
    tables = [
        pa.table(
            {
                "action": (-frames).tolist(),
                "observation.state": frames.tolist(),
                "timestamp": np.arange(len(frames), dtype=np.float32) / 100,
                "episode_index": np.full(len(frames), number),
            }
        )
        for number, frames in enumerate(episodes)
    ]
    chunk = root / "data/chunk-000"
    chunk.mkdir(parents=True)
    if version == 3:
        pq.write_table(pa.concat_tables(tables), chunk / "file-000.parquet")
    else:
        for number, table in enumerate(tables):
            pq.write_table(table, chunk / f"episode_{number:06d}.parquet")
    return root


def write_ulog(path, topics, start=1_000_000):
    """From the specification, as pyulog writes only what it has read.

    `topics` maps (name, instance) to rows of (stamp in µs, angle, speed).
    """
    import struct

    def message(kind, body):
        return struct.pack("<HB", len(body), ord(kind)) + body

    data = b"ULog\x01\x12\x35\x01" + struct.pack("<Q", start) + message("B", bytes(40))
    for name in {name for name, _ in topics}:
        data += message("F", f"{name}:uint64_t timestamp;double angle;double speed;".encode())
    data += message("P", b"\x08float kp" + struct.pack("<f", 40))
    for number, ((name, instance), rows) in enumerate(topics.items()):
        data += message("A", struct.pack("<BH", instance, number) + name.encode())
        data += b"".join(message("D", struct.pack("<HQdd", number, *row)) for row in rows)
    path.write_bytes(data)
    return path


@pytest.fixture(scope="session")
def writers():
    return SimpleNamespace(ros=Ros, data_set=write_data_set, ulog=write_ulog, start=START)


@pytest.fixture
def read(tmp_path):
    """Save text as a log, and read it."""

    def read(text, name="log.csv", **options):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_recording(path, **options)

    return read
