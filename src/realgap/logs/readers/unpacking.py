"""The compressed chunks of a bag, unpacked within a limit, and as far as they go if cut short."""

import bz2

import lz4.frame
import zstandard

from realgap.errors import InputError
from realgap.logs.readers import limits


def unpack(data: bytes, compression: str) -> bytes:
    most = limits.RECORD_BYTES + 1
    if compression == "zstd":
        pieces, size = [], 0
        with zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True) as reader:
            while size < most and (piece := reader.read(2**20)):
                pieces.append(piece)
                size += len(piece)
        data = b"".join(pieces)
    elif compression in ("lz4", "bz2"):
        stream = lz4.frame.LZ4FrameDecompressor() if compression == "lz4" else bz2.BZ2Decompressor()
        pieces = [stream.decompress(data, 2**22)]
        while not (stream.eof or stream.needs_input) and len(pieces) * 2**22 < most:
            pieces.append(stream.decompress(b"", 2**22))
        data = b"".join(pieces)
    elif compression not in ("", "none"):
        raise InputError(f'its compression, "{compression[:20]}", is not lz4, zstd or bz2.')
    limits.hold(len(data), limits.RECORD_BYTES, "bytes in one chunk")
    return data
