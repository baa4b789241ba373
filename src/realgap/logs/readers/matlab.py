"""MATLAB files up to version 7, through SciPy. Version 7.3 is HDF5."""

import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatlabFunction, MatlabOpaque

from realgap.logs.readers import limits
from realgap.logs.readers.table import Contents, Request
from realgap.logs.readers.tree import read_tree

_HEADER = 128
_COMPRESSED = 15


def read(path: Path, request: Request) -> Contents:
    limits.hold(_unpacked_size(path), limits.UNPACKED_BYTES, "bytes unpacked")
    contents = Contents()
    with path.open("rb") as file:
        variables = loadmat(file, simplify_cells=True)
    if "__function_workspace__" in variables:
        contents.warnings.append(
            "Tables, timeseries and other MATLAB objects are not read. "
            "Save them as arrays, or with `table2struct` or `writetable`."
        )
    tree = {
        n: value for n, value in variables.items() if not n.startswith("__") and _is_data(value)
    }
    read_tree(tree, request, contents)
    return contents


def _is_data(value: Any) -> bool:
    is_object = isinstance(value, np.ndarray) and "s0" in (value.dtype.names or ())
    return not (is_object or isinstance(value, MatlabOpaque | MatlabFunction))


def _unpacked_size(path: Path) -> int:
    """The sizes that the variables state, of which only the first bytes are unpacked."""
    total = 0
    with path.open("rb") as file:
        order = {b"IM": "<", b"MI": ">"}.get(file.read(_HEADER)[-2:])
        if order is None:  # Version 4 has no compression.
            return path.stat().st_size
        while len(tag := file.read(8)) == 8:
            kind, length = struct.unpack(f"{order}II", tag)
            end = file.tell() + length
            if kind == _COMPRESSED:
                inner = zlib.decompressobj().decompress(file.read(min(length, 4096)), 8)
                length = struct.unpack(f"{order}II", inner)[1]
            total += length
            file.seek(end)
    return total
