"""MCAP files, read from front to back so that a cut or a bad chunk costs only itself."""

import struct
import zlib
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader

from realgap.errors import InputError
from realgap.logs.readers import limits
from realgap.logs.readers.bag import Bag, Stream
from realgap.logs.readers.formats import cause
from realgap.logs.readers.ros_types import Channel
from realgap.logs.readers.unpacking import unpack

MAGIC = b"\x89MCAP0\r\n"
_FRAME = struct.Struct("<BQ")  # opcode, length
_MESSAGE = struct.Struct("<HIQQ")  # channel, sequence, arrival, publication
_READ = (Opcode.SCHEMA, Opcode.CHANNEL, Opcode.MESSAGE, Opcode.CHUNK)


def messages(path: Path, bag: Bag) -> Stream:
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise InputError("it is not an MCAP file: it does not start as one.")
        yield from _Walk(bag).messages(file, path)


class _Walk:
    def __init__(self, bag: Bag) -> None:
        self._bag = bag
        self._schemas: dict[int, records.Schema] = {}
        self._channels: dict[int, Channel | None] = {}  # None where it is not wanted

    def messages(self, file: BinaryIO, path: Path) -> Stream:
        size, warnings = path.stat().st_size, self._bag.contents.warnings
        unwanted = self._unwanted_chunks(file)
        start = len(MAGIC)
        while start + _FRAME.size <= size:
            file.seek(start)
            opcode, length = _FRAME.unpack(file.read(_FRAME.size))
            if opcode in (Opcode.DATA_END, Opcode.FOOTER):
                return
            if opcode == 0 or (Opcode.DATA_END < opcode < 0x80):
                break
            is_whole = start + _FRAME.size + length <= size
            if opcode in _READ and start not in unwanted and (is_whole or opcode == Opcode.CHUNK):
                limits.hold(min(length, size - start), limits.RECORD_BYTES, "bytes in one chunk")
                body = file.read(min(length, size - start))
                try:
                    if opcode == Opcode.CHUNK:
                        yield from self._chunk(body, is_whole)
                    else:
                        yield from self._record(opcode, body, 0, len(body))
                except InputError:
                    raise
                except Exception as error:
                    if is_whole:
                        warnings.append(
                            f"{path.name} is damaged at byte {start:,} ({cause(error)}); "
                            f"the messages in the next {length:,} bytes are lost."
                        )
            if not is_whole:
                break
            start += _FRAME.size + length
        warnings.append(
            f"{path.name} is cut short or damaged after byte {start:,} of {size:,}; "
            "the messages after the last whole one are lost."
        )

    def _unwanted_chunks(self, file: BinaryIO) -> set[int]:
        """Where the summary, if the file has a sound one, places chunks with no wanted topic."""
        try:
            file.seek(0)
            summary = SeekingReader(file, record_size_limit=limits.RECORD_BYTES).get_summary()
            if summary is None:
                return set()
            self._schemas |= summary.schemas
            for channel in summary.channels.values():
                self._declare(channel)
        except Exception:  # The summary only saves time: the data section repeats all of it.
            return set()
        return {
            index.chunk_start_offset
            for index in summary.chunk_indexes
            if index.message_index_offsets
            and all(self._channels.get(n, True) is None for n in index.message_index_offsets)
        }

    def _chunk(self, body: bytes, is_whole: bool) -> Stream:
        chunk = records.Chunk.read(ReadDataStream(BytesIO(body)))
        data = unpack(chunk.data, chunk.compression)
        if is_whole and len(data) != chunk.uncompressed_size:
            raise ValueError("a chunk is not of its stated size")
        if is_whole and chunk.uncompressed_crc not in (0, zlib.crc32(data)):
            raise ValueError("a chunk fails its checksum")
        end = 0
        while end < len(data):
            opcode, length = _FRAME.unpack_from(data, end)
            start, end = end + _FRAME.size, end + _FRAME.size + length
            if end > len(data) or opcode == 0:
                raise ValueError("a record does not fit its chunk")
            yield from self._record(opcode, data, start, end)

    def _record(self, opcode: int, data: bytes, start: int, end: int) -> Stream:
        if opcode == Opcode.MESSAGE:
            number, _, arrival, _ = _MESSAGE.unpack_from(data, start)
            if number not in self._channels:
                raise ValueError("a message belongs to no topic")
            if channel := self._channels[number]:
                yield channel, arrival, data[start + _MESSAGE.size : end]
        elif opcode == Opcode.SCHEMA:
            schema = records.Schema.read(ReadDataStream(BytesIO(data[start:end])))
            self._schemas[schema.id] = schema
        elif opcode == Opcode.CHANNEL:
            self._declare(records.Channel.read(ReadDataStream(BytesIO(data[start:end]))))

    def _declare(self, record: records.Channel) -> None:
        channel = Channel(record.topic, "", record.message_encoding)
        if record.schema_id:
            schema = self._schemas[record.schema_id]
            text = schema.data.decode() if schema.encoding.startswith("ros") else ""
            is_idl = schema.encoding == "ros2idl"
            channel = Channel(record.topic, schema.name, record.message_encoding, text, is_idl)
        self._channels[record.id] = channel if self._bag.wants(channel) else None
