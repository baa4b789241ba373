"""LaserScan and PointCloud2 messages of ROS 1 and 2 bags, posed through tf or odometry."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pypcd4.pointcloud2 import PFTYPE_TO_NPTYPE

from realgap.arrays import Array
from realgap.errors import InputError, choices, listed, several
from realgap.logs.readers import ros1, ros2
from realgap.logs.readers.bag import Bag, Stream, stamp_of
from realgap.logs.readers.formats import format_of
from realgap.logs.readers.ros_types import Channel, decoder
from realgap.logs.readers.table import Request
from realgap.progress import progress
from realgap.sites.readers.content import Content, OpenQuestionError, coordinates
from realgap.sites.readers.sweeps import aimed, sweep_of
from realgap.sites.readers.transforms import Transforms, frame_name
from realgap.sites.scan import Scan, Sweep, planar

_SCANNERS = ("LaserScan", "PointCloud2")
_MOST_BEAMS = 10**7  # that are kept of a topic; sweeps are passed over evenly to stay below it
_LEVEL = np.cos(np.radians(5))
_LEVEL_RISE = 0.5  # m by which a flat scanner's height may wander


@dataclass
class _Scanner:
    messages: list[tuple[float, Any]] = field(default_factory=list)  # with their times
    lags: list[float] = field(default_factory=list)  # s from each stamp to its arrival
    count: int = 0
    stride: int = 1
    beams: int = 0

    def add(self, message: Any, arrival: int) -> None:
        time = _time(message, arrival)
        self.messages.append((time, message))
        self.lags.append(arrival / 1e9 - time)
        self.beams += _beams(message)
        if self.beams > _MOST_BEAMS and len(self.messages) > 1:
            self.messages, self.stride = self.messages[::2], 2 * self.stride
            self.beams = sum(_beams(kept) for _, kept in self.messages)


class _Sweeps(Bag):
    """Takes from the storage of a bag what a scan needs."""

    def __init__(self, topic: str | None, advance: Callable[[], None]) -> None:
        super().__init__(Request())
        self.transforms = Transforms()
        self.scanners: dict[str, _Scanner] = {}
        self.failures = 0
        self.lags: list[float] = []  # of the poses, which show how the clocks differ
        self._topic, self._advance = topic, advance

    def wants(self, channel: Channel) -> bool:
        kind, name = channel.type.rpartition("/")[2], _topic_name(channel.topic)
        if kind in _SCANNERS:
            self.scanners.setdefault(name, _Scanner())
            wanted = self._topic in (None, name)
        else:
            wanted = kind in ("TFMessage", "tfMessage", "Odometry")
        if wanted and channel not in self._decoders:
            self._decoders[channel] = decoder(channel)
        return wanted

    def take(self, stream: Stream) -> None:
        for channel, arrival, raw in stream:
            name, decode = _topic_name(channel.topic), self._decoders[channel]
            if scanner := self.scanners.get(name):
                self._advance()
                scanner.count += 1
                if (scanner.count - 1) % scanner.stride:
                    continue
            assert decode
            try:
                message = decode(raw)
            except Exception:  # One bad message should not cost the others.
                self.failures += 1
                continue
            if scanner:
                scanner.add(message, arrival)
            elif channel.type.endswith("Odometry"):
                self.transforms.add_odometry(name, message, _time(message, arrival))
                self.lags.append(arrival / 1e9 - _time(message, arrival))
            else:
                for one in message.transforms:
                    self.transforms.add_transform(one, _time(one, arrival), name.endswith("static"))


def read(path: Path, topic: str | None) -> Content:
    storage, topic = format_of(path), topic and _topic_name(topic)
    with progress(f"reading {path.name}", None, "sweep") as advance:
        bag = _Sweeps(topic, advance)
        (ros1 if storage.module == "ros1" else ros2).feed(path, bag)
    notes = list(bag.contents.warnings)
    if bag.failures:
        notes.append(f"Left out {several(bag.failures, 'message')} that cannot be decoded.")
    topic = _chosen(bag.scanners, topic, notes)
    scanner = bag.scanners[topic]
    if scanner.stride > 1:
        notes.append(f"Kept 1 in {scanner.stride} of the {scanner.count:,} sweeps, to fit memory.")
    frame = frame_name(scanner.messages[0][1].header.frame_id)
    messages = [(t, m) for t, m in scanner.messages if frame_name(m.header.frame_id) == frame]
    halves = np.array([_half_turn(message) for _, message in messages])
    lag = np.median(scanner.lags) - np.median(bag.lags or 0)
    if any(scanner.lags) and abs(lag) < np.median(halves):
        halves = -halves
        notes.append("Its stamps are taken to mark each sweep's end: the sweeps arrive that soon.")
    times = np.array([time for time, _ in messages]) + halves
    poses, how = bag.transforms.poses(frame, times)
    notes.append(f"Read {topic}. {how or 'No tf or odometry places it, so only its first sweep.'}")
    posed = np.flatnonzero(np.isfinite(poses).all(axis=(1, 2)))
    if not len(posed):
        raise InputError(
            f"no sweep of {topic} falls within the times of its transforms. "
            "They may be stamped by different clocks."
        )
    if lost := len(scanner.messages) - len(posed):
        notes.append(f"Left out {several(lost, 'sweep')} at whose time the pose is not known.")
    sweeps = [_sweep(messages[i][1], poses[i], times[i]) for i in (posed if how else posed[:1])]
    flat = hasattr(messages[0][1], "ranges") and _is_level(poses[posed])
    sweeps = [_levelled(sweep) for sweep in sweeps] if flat else sweeps
    points = np.concatenate([sweep.points for sweep in sweeps])
    if not flat and bag.transforms.is_fixed(frame):  # The scanner stood elsewhere.
        sweeps = []
    scan = Scan(points, format=storage.name, flat=flat, sweeps=tuple(sweeps), notes=tuple(notes))
    return Content(scan, 1.0, up="z")


def _chosen(scanners: dict[str, _Scanner], topic: str | None, notes: list[str]) -> str:
    if topic and topic not in scanners:
        raise InputError(f'it has no scanner "{topic}". {choices(topic, scanners, "Its scanners")}')
    heard = [name for name, scanner in scanners.items() if scanner.messages]
    if not heard:
        lack = f"{topic} has no messages." if topic else "it holds no LaserScan or PointCloud2."
        raise InputError(" ".join([lack, *notes]))
    if len(heard) > 1:
        raise OpenQuestionError(f"it has several scanners. Give one as --topic: {listed(heard)}.")
    return heard[0]


def _topic_name(topic: str) -> str:
    return "/" + topic.strip("/")


def _time(message: Any, arrival: int) -> float:
    return (stamp if (stamp := stamp_of(message)) > 0 else arrival) / 1e9


def _beams(message: Any) -> int:
    return len(message.ranges) if hasattr(message, "ranges") else message.width * message.height


def _half_turn(message: Any) -> float:
    """A LaserScan is stamped at its first beam, and is best posed at its middle one."""
    seconds = abs(getattr(message, "time_increment", 0.0)) * _beams(message)
    return seconds / 2 if seconds < 1 else 0.0


def _sweep(message: Any, pose: Array, time: float) -> Sweep:
    if not hasattr(message, "ranges"):
        return sweep_of(_cloud(message), pose, max(message.height, 1), float(time))
    ranges = message.ranges.astype(float)
    returned = (ranges > 0) & (ranges >= message.range_min) & (ranges < message.range_max)
    directions = aimed(message.angle_min + message.angle_increment * np.arange(len(ranges)))
    return Sweep(pose, directions, np.where(returned, ranges, np.nan), time=float(time))


def _cloud(message: Any) -> Array:
    """(beam, 3), NaN where nothing returned."""
    shape, steps = (message.height, message.width), (message.row_step, message.point_step)
    steps = max(steps[0], shape[1] * steps[1]), steps[1]
    if not steps[1] or len(message.data) < (shape[0] - 1) * steps[0] + shape[1] * steps[1]:
        raise InputError("a PointCloud2 has fewer bytes than its width and height promise.")
    if not _beams(message):
        return np.zeros((0, 3))
    data, columns = np.ascontiguousarray(message.data), {}
    for one in message.fields:
        if one.name in ("x", "y", "z"):
            kind = np.dtype(PFTYPE_TO_NPTYPE[one.datatype])
            kind = kind.newbyteorder(">" if message.is_bigendian else "<")
            columns[one.name] = np.ndarray(shape, kind, data, one.offset, steps)
    beams = coordinates(columns)
    beams[~(beams.any(axis=1) & np.isfinite(beams).all(axis=1))] = np.nan
    return beams


def _is_level(poses: Array) -> bool:
    upright = np.abs(poses[:, 2, 2]) > _LEVEL
    return bool(upright.mean() > 0.9 and np.ptp(poses[:, 2, 3]) < _LEVEL_RISE)


def _levelled(sweep: Sweep) -> Sweep:
    """On the floor, and upright if the scanner hangs upside down."""
    pose = sweep.pose
    flat = planar(np.arctan2(pose[1, 0], pose[0, 0]), *pose[:2, 3])
    return Sweep(
        flat, sweep.directions * (1, np.sign(pose[2, 2]), 1), sweep.ranges, time=sweep.time
    )
