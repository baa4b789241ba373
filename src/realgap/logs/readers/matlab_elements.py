"""A check of a version 5 to 7 MAT-file's structure, before SciPy reads it.

SciPy's compiled reader trusts the types and counts in the file: a wrong one ends the process.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from realgap.errors import InputError
from realgap.logs.readers import limits

_HEADER = 128
_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18})
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_COMPLEX = 0x800


def check_structure(path: Path) -> None:
    limits.hold(path.stat().st_size, limits.UNPACKED_BYTES, "bytes")
    data = memoryview(path.read_bytes())
    if 0 in data[:4]:  # Version 4, which SciPy reads in plain Python.
        return
    order = {b"IM": "<", b"MI": ">"}.get(bytes(data[_HEADER - 2 : _HEADER]))
    if order is None:
        raise InputError("it is not a MAT-file: it does not start as one.")
    number = unpacked = 0
    try:
        for kind, body in _elements(data[_HEADER:], order):
            if kind == _COMPRESSED:
                stream = zlib.decompressobj()
                kind, length = struct.unpack(f"{order}II", stream.decompress(body, 8))
                limits.hold(unpacked := unpacked + length, limits.UNPACKED_BYTES, "bytes unpacked")
                body = memoryview(stream.decompress(stream.unconsumed_tail, length + 1))
            _expect(kind == _MATRIX, "it is not an array")
            _check_matrix(body, order, 0)
            number += 1
    except (struct.error, zlib.error, IndexError) as error:
        raise InputError(f"variable {number + 1} is damaged or cut short ({error}).") from None


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise struct.error(otherwise)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(data):
        kind, length = struct.unpack_from(f"{order}II", data, at)
        if kind >> 16:  # Up to four bytes are packed into the tag itself.
            _expect(kind >> 16 <= 4 and kind & 0xFFFF in _DATA_TYPES, "a tag is invalid")
            yield kind & 0xFFFF, data[at + 4 : at + 4 + (kind >> 16)]
            at += 8
        else:
            _expect(at + 8 + length <= len(data), "it ends early")
            yield kind, data[at + 8 : at + 8 + length]
            at += 8 + length + (0 if kind == _COMPRESSED else -length % 8)


def _check_matrix(body: memoryview, order: str, depth: int) -> None:
    """Each class of array has so many plain elements, followed by so many arrays."""
    limits.hold_depth(depth)
    if not body:
        return
    parts = list(_elements(body, order))
    _expect(len(parts[0][1]) == 8, "its flags are invalid")
    (flags,) = struct.unpack_from(f"{order}I", parts[0][1])
    class_, is_complex = flags & 0xFF, bool(flags & _COMPLEX)
    plain, arrays = 4 + is_complex, 0
    if class_ == _OPAQUE:
        plain, arrays = 4, 1
    else:
        shape = struct.unpack(f"{order}{len(parts[1][1]) // 4}i", parts[1][1])
        _expect(len(shape) >= 2 and min(shape) >= 0, "its shape is invalid")
        count = math.prod(shape)
        if class_ in (_CELL, _FUNCTION):
            plain, arrays = 3, count if class_ == _CELL else 1
        elif class_ in (_STRUCT, _OBJECT):
            plain = 5 + (class_ == _OBJECT)
            (name_length,) = struct.unpack(f"{order}i", parts[plain - 2][1])
            _expect(name_length > 0 and count <= len(body), "its fields are invalid")
            arrays = count * (len(parts[plain - 1][1]) // name_length)
        elif class_ == _SPARSE:
            plain += 2
        else:
            _expect(_CHAR <= class_ < _FUNCTION, "its class is unknown")
            _expect(count <= len(body), "its shape is larger than its data")
            plain = 4 if class_ == _CHAR else plain
    _expect(len(parts) == plain + arrays, "it has the wrong number of parts")
    _expect(all(kind in _DATA_TYPES for kind, _ in parts[:plain]), "a type of data is unknown")
    for kind, inner in parts[plain:]:
        _expect(kind == _MATRIX, "a member is not an array")
        _check_matrix(inner, order, depth + 1)
