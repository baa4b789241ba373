"""PX4 ULog files."""

import io
import struct
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from pyulog import ULog

from realgap.errors import several
from realgap.logs.readers import limits
from realgap.logs.readers.table import Clock, Contents, Field, Request, Table

_FILE_HEADER = 16
_FRAME = struct.Struct("<HB")


def read(path: Path, request: Request) -> Contents:
    limits.hold(path.stat().st_size, limits.UNPACKED_BYTES, "bytes")
    formats = _parsed(path, None, header_only=True).message_formats
    sizes: dict[str, int] = {}
    for name in formats:
        limits.hold(_size(name, formats, sizes, 0), 2**16, "fields in one message")
    wanted = None
    if request.columns is not None:
        wanted = [n for n in formats if any(request.names_within(n + end) for end in "/.")]
    log = _parsed(path, wanted, header_only=False)
    contents = Contents(topics=dict.fromkeys(formats))
    contents.constants = {name: float(value) for name, value in log.initial_parameters.items()}
    tables = [_table(topic, log.start_timestamp, request, contents) for topic in log.data_list]
    contents.episodes.append([table for table in tables if table.rows])
    if log.file_corruption:
        contents.warnings.append("The log is damaged in places; the messages there are lost.")
    elif not log.has_data_appended and (end := _last_whole_message(path)) < path.stat().st_size:
        contents.warnings.append(
            f"The log is cut short inside a message at byte {end:,}; what followed is lost."
        )
    if log.dropouts:
        contents.warnings.append(
            f"The logger fell behind {several(len(log.dropouts), 'time')} and lost "
            f"{sum(dropout.duration for dropout in log.dropouts):,} ms in all."
        )
    return contents


def _parsed(path: Path, topics: list[str] | None, *, header_only: bool) -> Any:
    # pyulog prints its complaints, and standard output may be carrying JSON.
    with path.open("rb") as file, redirect_stdout(io.StringIO()):
        return ULog(file, topics, parse_header_only=header_only)


def _size(name: str, formats: dict[str, Any], sizes: dict[str, int], depth: int) -> int:
    """How many fields pyulog would spell a message out into."""
    if name in formats and name not in sizes:
        limits.hold_depth(depth)
        fields = formats[name].fields
        sizes[name] = sum(
            max(n, 1) * _size(type_, formats, sizes, depth + 1) for type_, n, _ in fields
        )
    return max(sizes.get(name, 1), 1)


def _table(topic: Any, start: int, request: Request, contents: Contents) -> Table:
    prefix = topic.name + (f".{topic.multi_id}" if topic.multi_id else "")
    stamps = topic.data["timestamp"].astype(np.int64)
    # A logger first writes each topic's latest value, which may date from long before.
    old = int(np.argmax(stamps >= start)) if (stamps >= start).any() else len(stamps)
    if old:
        contents.notes.append(
            "Values published before logging began are timed at its start, or left out where "
            "a newer one follows."
        )
        stamps[:old] = start
    rows = slice(max(old - 1, 0), None)
    fields = []
    for field in topic.field_data:
        name = f"{prefix}/{field.field_name}"
        if field.field_name != "timestamp" and field.type_str != "char" and "_padding" not in name:
            aliases = () if topic.multi_id else (f"{prefix}.0/{field.field_name}",)
            wanted = any(map(request.wants, (name, *aliases)))
            cells = topic.data[field.field_name][rows] if wanted else None
            fields.append(Field(name, cells, None, aliases))
    clock = Clock("timestamp", start * 1000, (stamps[rows] - start) / 1e6)
    return Table(fields, len(clock.seconds), clock, None, "message")


def _last_whole_message(path: Path) -> int:
    """Where it ends. pyulog stops there without saying so."""
    size, end = path.stat().st_size, _FILE_HEADER
    with path.open("rb") as file:
        while end + _FRAME.size <= size:
            file.seek(end)
            following = end + _FRAME.size + _FRAME.unpack(file.read(_FRAME.size))[0]
            if following > size:
                break
            end = following
    return end
