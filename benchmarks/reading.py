"""Peak memory on 1 GB bags, and how reading time grows with rows, beside bare libraries.

`speed.py` runs these. Files are written to a temporary folder, one at a time. Unix only.
"""

import json
import multiprocessing
import resource
import struct
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from timing import Row

JOINTS = [f"joint_{i}" for i in range(1, 8)]
WANTED = [f"/joint_states/{joint}.position" for joint in JOINTS[:2]]
ROWS = 20_000
REPEATS = 5


def write_bag(path: Path, states: int, states_per_image: int | None = None) -> None:
    """Joint states at 1 kHz, and among them 0.9 MB images of noise. The suffix is the storage."""
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    is_ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
    serialize, types = store.serialize_ros1 if is_ros1 else store.serialize_cdr, store.types
    stamp = types["builtin_interfaces/msg/Time"](0, 0)
    header = types["std_msgs/msg/Header"](*([0] if is_ros1 else []), stamp, "")
    random = np.random.default_rng(0)
    pixels = random.integers(256, size=640 * 480 * 3, dtype=np.uint8)
    state = types["sensor_msgs/msg/JointState"](header, JOINTS, *random.random((3, len(JOINTS))))
    image = types["sensor_msgs/msg/Image"](header, 480, 640, "rgb8", 0, 640 * 3, pixels)
    raw_state, raw_image = (bytearray(serialize(m, m.__msgtype__)) for m in (state, image))
    if is_ros1:
        writer = rosbag1.Writer(path)
    else:
        plugin = rosbag2.StoragePlugin["MCAP" if path.suffix == ".mcap" else "SQLITE3"]
        writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
    with writer:
        joints = writer.add_connection("/joint_states", state.__msgtype__, typestore=store)
        camera = writer.add_connection("/camera", image.__msgtype__, typestore=store)
        for i in range(states):
            now = 17 * 10**17 + i * 10**6
            struct.pack_into("<II", raw_state, 4, *divmod(now, 10**9))
            writer.write(joints, now, bytes(raw_state))
            if states_per_image and i % states_per_image == 0:
                writer.write(camera, now, bytes(raw_image))


def write_table(path: Path, rows: int) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    names = ["time", *JOINTS]
    values = np.random.default_rng(0).random((rows, len(names)))
    values[:, 0] = np.arange(rows) / 1000
    if path.suffix == ".csv":
        np.savetxt(path, values, "%.6f", ",", header=",".join(names), comments="")
    elif path.suffix == ".jsonl":
        records = (dict(zip(names, row, strict=True)) for row in values.round(6).tolist())
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    else:
        pq.write_table(pa.table(dict(zip(names, values.T, strict=True))), path)


def with_realgap(path: Path, columns: list[str] | None = None) -> None:
    from realgap.logs import read_recording

    assert not read_recording(path, columns=columns).warnings


def with_rosbags(path: Path) -> None:
    from rosbags.highlevel import AnyReader

    with AnyReader([path]) as reader:
        connections = [c for c in reader.connections if c.topic == "/joint_states"]
        rows = []
        for connection, arrival, raw in reader.messages(connections):
            message = reader.deserialize(raw, connection.msgtype)
            rows.append((arrival, *message.position[:2].tolist()))


def with_pyarrow(path: Path) -> None:
    from pyarrow import csv, parquet

    if path.suffix == ".csv":
        csv.read_csv(path, csv.ReadOptions(use_threads=False))
    else:
        parquet.read_table(path, use_threads=False)


def cost(job: Callable[[], Any]) -> tuple[float, float]:
    """Processor seconds of the job, and the peak megabytes of this whole process."""
    start = time.process_time()
    job()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def in_fresh_process(job: Callable[[], Any]) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(cost, job).result()


def large_bags() -> Iterator[Row]:
    bags = [(suffix, 108_000, 100) for suffix in (".mcap", ".db3", ".bag")]
    for suffix, states, states_per_image in [*bags, (".mcap", 2_900_000, None)]:
        with TemporaryDirectory() as folder:
            path = Path(folder, f"run{suffix}")
            in_fresh_process(partial(write_bag, path, states, states_per_image))
            ours = in_fresh_process(partial(with_realgap, path, WANTED))
            peer = in_fresh_process(partial(with_rosbags, path))
        what = f"`{suffix}`, {states:,} joint states" + " among images" * bool(states_per_image)
        for unit, own, theirs in zip(("s", "MB"), ours, peer, strict=True):
            yield Row(what, own, "Bare rosbags", theirs, unit)


def growth() -> Iterator[Row]:
    for suffix in (".csv", ".jsonl", ".parquet", ".mcap"):
        is_bag = suffix == ".mcap"
        write, count = (write_bag, ROWS // 4) if is_bag else (write_table, ROWS)
        read = partial(with_realgap, columns=WANTED if is_bag else None)
        with TemporaryDirectory() as folder:
            paths = [Path(folder, f"{size}{suffix}") for size in ("small", "large")]
            write(paths[0], count)
            write(paths[1], 10 * count)
            runs = [[cost(partial(read, path))[0] for path in paths] for _ in range(REPEATS)]
        small, large = 1e3 * np.median(runs, axis=0)
        what = f"Reading {10 * count:,} rows of `{suffix}`"
        yield Row(what, large, f"{count:,}", small, "ms of CPU", most=12)


def comparisons() -> Iterator[Row]:
    for suffix, count in {".csv": 10 * ROWS, ".parquet": 10 * ROWS, ".mcap": 50_000}.items():
        is_bag = suffix == ".mcap"
        write, peer = (write_bag, with_rosbags) if is_bag else (write_table, with_pyarrow)
        reads = partial(with_realgap, columns=WANTED if is_bag else None), peer
        with TemporaryDirectory() as folder:
            write(path := Path(folder, f"log{suffix}"), count)
            runs = [[cost(partial(read, path))[0] for read in reads] for _ in range(REPEATS)]
        ours, theirs = 1e3 * np.median(runs, axis=0)
        name = "Bare rosbags" if is_bag else "Bare pyarrow"
        yield Row(f"Reading {count:,} rows of `{suffix}`", ours, name, theirs, "ms")
