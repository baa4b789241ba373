"""NumPy's .npy and .npz files. Arrays of objects are pickles, and are never loaded."""

import zipfile
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.logs.readers import limits
from realgap.logs.readers.stored import Stored, tables_of
from realgap.logs.readers.table import Contents, Request


def read(path: Path, request: Request) -> Contents:
    contents = Contents()
    with path.open("rb") as file:
        is_single = file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX
    if is_single:
        contents.episodes.append(tables_of([_single(path, contents)], request, contents))
        return contents
    limits.hold_archive(path, limits.UNPACKED_BYTES)
    with zipfile.ZipFile(path) as archive:
        arrays = []
        for member in archive.namelist():
            if member.endswith(".npy"):
                with archive.open(member) as opened:
                    shape, _, dtype = _header(opened)
                if dtype.hasobject:
                    contents.warnings.append(f"{member[:-4]} is a pickle, so it is not read.")
                else:
                    load = partial(_member, archive, member)
                    arrays.append(Stored(tuple(member[:-4].split("/")), shape, dtype, load))
        contents.episodes.append(tables_of(arrays, request, contents, "/"))
    return contents


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    is_first = npy.read_magic(file) == (1, 0)
    return (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)


def _member(archive: zipfile.ZipFile, member: str) -> Array:
    with archive.open(member) as file:
        return npy.read_array(file, allow_pickle=False)


def _single(path: Path, contents: Contents) -> Stored:
    with path.open("rb") as file:
        shape, by_column, dtype = _header(file)
        if dtype.hasobject:
            raise InputError(
                "it holds Python objects as a pickle, which runs code when read. "
                "Save plain arrays with numpy.savez."
            )
        size = path.stat().st_size - file.tell()
        limits.hold(size, limits.UNPACKED_BYTES, "bytes")
        row = int(np.prod(shape[1:])) * dtype.itemsize
        if shape and not by_column and 0 < row <= size < shape[0] * row:
            contents.warnings.append(
                f"The file is cut short: it has {size // row:,} of its {shape[0]:,} rows."
            )
            values = np.frombuffer(file.read(size // row * row), dtype)
            return Stored.of((), values.reshape(-1, *shape[1:]))
    if (shape[0] * row if shape else 0) > size:
        raise InputError(f"it is cut short: {size:,} bytes cannot hold an array of shape {shape}.")
    return Stored.of((), np.load(path, allow_pickle=False))
