"""ROS bags, whatever their storage: which topics are read, and on which clock."""

from array import array
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from realgap.arrays import Array
from realgap.errors import listed, several
from realgap.logs.readers import limits
from realgap.logs.readers.bag_clocks import topic_clocks
from realgap.logs.readers.formats import cause
from realgap.logs.readers.messages import Messages
from realgap.logs.readers.ros_types import Channel, decoder
from realgap.logs.readers.table import Clock, Contents, Field, Request, Table

Stream = Iterator[tuple[Channel, int, bytes]]  # with the time of arrival, in ns

_PAYLOADS = frozenset(
    {"Image", "CompressedImage", "CompressedVideo", "CameraInfo", "PointCloud", "PointCloud2"}
    | {"LaserScan", "MultiEchoLaserScan", "OccupancyGrid", "Path", "Marker", "MarkerArray"}
    | {"Log", "ParameterEvent", "DiagnosticArray"}
)
_PAYLOAD_BYTES = 32_000


class _Topic:
    def __init__(self, channel: Channel, name: str, request: Request) -> None:
        self.name = name
        joint_state = channel.type.endswith("/JointState")
        self.messages = Messages(name, request, joint_state=joint_state)
        self.arrivals, self.stamps = array("q"), array("q")
        self.failures, self.failure = 0, ""


class Bag:
    """Asked which channels it wants, then fed their messages."""

    def __init__(self, request: Request) -> None:
        self.contents = Contents()
        self._request = request
        self._topics: dict[str, _Topic] = {}
        self._decoders: dict[Channel, Callable[[bytes], Any] | None] = {}
        self._skipped: dict[str, None] = {}

    def wants(self, channel: Channel) -> bool:
        if channel not in self._decoders:
            self._decoders[channel] = self._decoder(channel)
        return self._decoders[channel] is not None

    def _decoder(self, channel: Channel) -> Callable[[bytes], Any] | None:
        name = "/" + channel.topic.strip("/")
        self.contents.topics[name] = None
        if not _is_description(channel):
            if self._request.columns is not None:
                if not self._request.names_within(f"{name}/"):
                    return None
            elif channel.type.rpartition("/")[2] in _PAYLOADS:
                self._skipped[name] = None
                return None
        try:
            decode = decoder(channel)
        except Exception as error:  # One bad definition should not cost the other topics.
            self.contents.warnings.append(f"The topic {name} cannot be read: {cause(error)}.")
            return None
        self._topics.setdefault(channel.topic, _Topic(channel, name, self._request))
        return decode

    def take(self, stream: Stream) -> None:
        for count, (channel, arrival, raw) in enumerate(stream):
            decode = self._decoders[channel]
            if decode is None:
                continue
            topic = self._topics[channel.topic]
            is_description = not topic.arrivals and _is_description(channel)
            is_bulky = len(raw) > _PAYLOAD_BYTES and not topic.arrivals and not is_description
            if is_bulky and self._request.columns is None:
                self._skipped[topic.name] = self._decoders[channel] = None
                continue
            try:
                message = decode(raw)
                stamp = stamp_of(message)
            except Exception as error:
                topic.failures += 1
                topic.failure = topic.failure or f"number {len(topic.arrivals) + 1}: {cause(error)}"
                continue
            if is_description:
                self.contents.robot_description = self.contents.robot_description or message.data
                continue
            topic.messages.add(message)
            topic.arrivals.append(min(arrival, 2**62))
            topic.stamps.append(stamp)
            if count % 4096 == 0:
                held = sum(topic.messages.size for topic in self._topics.values())
                limits.hold(held, limits.VALUES, "values")

    def finish(self) -> Contents:
        contents, filled = self.contents, []
        for topic in sorted(self._topics.values(), key=lambda topic: topic.name):
            if topic.failures:
                contents.warnings.append(
                    f"Left out {several(topic.failures, 'message')} of {topic.name} that cannot "
                    f"be decoded, first {topic.failure}."
                )
            if topic.messages.mismatch:
                contents.warnings.append(
                    f"Left out values of {topic.name} that do not pair off with the names in "
                    f"their message, first in message {topic.messages.mismatch}."
                )
            if self._request.columns is None:
                self._skipped |= dict.fromkeys(topic.messages.long_arrays)
            if topic.messages.columns():
                filled.append(topic)
        clocks = self._clocks(filled)
        tables = [table for t in filled for table in _tables(t.messages.columns(), clocks[t.name])]
        if self._skipped:
            contents.notes.append(
                f"Payloads are skipped unless asked for by name: {listed(sorted(self._skipped))}."
            )
        contents.episodes.append(tables)
        return contents

    def _clocks(self, topics: list[_Topic]) -> dict[str, Clock]:
        arrivals = {topic.name: np.frombuffer(topic.arrivals, np.int64) for topic in topics}
        if self._request.time == "arrival":
            return {name: Clock.from_nanoseconds("arrival", arrivals[name]) for name in arrivals}
        times = {t.name: (arrivals[t.name], np.frombuffer(t.stamps, np.int64)) for t in topics}
        return topic_clocks(times, self.contents.notes)


def _is_description(channel: Channel) -> bool:
    return channel.topic.endswith("robot_description") and channel.type.endswith("/String")


def stamp_of(message: Any) -> int:
    """The header's stamp in ns; -1 where there is no header."""
    if transforms := getattr(message, "transforms", None):
        message = transforms[0]
    stamp: Any = getattr(getattr(message, "header", None), "stamp", None)
    if not hasattr(stamp, "nanosec"):
        return -1
    return min(max(int(stamp.sec) * 10**9 + int(stamp.nanosec), 0), 2**62)


def _tables(columns: list[tuple[str, Array | None, Array | None]], clock: Clock) -> list[Table]:
    """A table for each set of messages: joints may come in separate messages of one topic."""
    tables: dict[bytes, Table] = {}
    for name, values, rows in columns:
        key = b"" if rows is None else rows.tobytes()
        if key not in tables:
            own = clock if rows is None else Clock(clock.name, clock.origin, clock.seconds[rows])
            lines = None if rows is None else rows + 1
            tables[key] = Table([], len(own.seconds), own, lines, "message")
        tables[key].fields.append(Field(name, values, None, (name[1:],)))
    return list(tables.values())
