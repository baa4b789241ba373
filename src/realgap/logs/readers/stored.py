"""Arrays stored by name, as in NumPy, MATLAB and HDF5 files, sorted into tables."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from realgap.arrays import Array
from realgap.errors import listed
from realgap.logs.readers import limits
from realgap.logs.readers.cells import TEXT
from realgap.logs.readers.headers import clock_likeness, split_unit
from realgap.logs.readers.table import Contents, Field, Request, Table

_SETTING = 16  # an array up to this long, with no clock, beside far longer ones


@dataclass(frozen=True)
class Stored:
    """An array that is loaded only if it is needed."""

    path: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype
    load: Callable[[], Array]
    unit: str | None = None

    @classmethod
    def of(cls, path: tuple[str, ...], array: Array) -> "Stored":
        return cls(path, array.shape, array.dtype, lambda: array)


def tables_of(
    arrays: list[Stored], request: Request, contents: Contents, separator: str = "."
) -> list[Table]:
    """Arrays of one length share a table, unless their group has a clock of its own."""
    series, skipped = [], []
    for stored in (member for array in arrays for member in _members(array)):
        name = separator.join(stored.path)
        stored = replace(stored, shape=tuple(n for n in stored.shape if n != 1))
        if stored.dtype.kind not in "biufmMUST" or 0 in stored.shape:
            skipped.append(name)
        elif stored.shape:
            series.append((name, stored))
        elif stored.dtype.kind in "biuf":
            contents.constants[split_unit(name)[0]] = float(stored.load().item())
    lengths = Counter(stored.shape[0] for _, stored in series if len(stored.shape) == 1)
    clocks = {
        (stored.path[:-1], stored.shape[0])
        for _, stored in series
        if len(stored.shape) == 1 and clock_likeness(*split_unit(stored.path[-1]))
    }
    clocked = {rows for _, rows in clocks}
    longest = max((max(stored.shape) for _, stored in series), default=0)
    groups: dict[tuple[tuple[str, ...], int], list[Field]] = {}
    held = 0
    for name, stored in series:
        shape = stored.shape
        axis = max(
            {0, len(shape) - 1}, key=lambda a: (shape[a] in clocked, _fit(shape[a], lengths), -a)
        )
        rows, width = shape[axis], math.prod(shape) // shape[axis]
        if rows not in clocked and rows * width <= _SETTING and rows * 4 < longest:
            if stored.dtype.kind in "biuf":
                values = stored.load().ravel().tolist()
                contents.constants |= {f"{name}[{i}]": float(v) for i, v in enumerate(values)}
            continue
        if width > limits.VECTOR and len(series) > 1 and not request.indices(name):
            skipped.append(name)
            continue
        limits.hold(width, limits.COLUMNS, "columns")
        fields = _fields(name, stored, width)
        if len(series) == 1 or any(request.needs(f.name, f.unit) for f in fields):
            limits.hold(held := held + rows * width, limits.VALUES, "values")
            limits.hold(rows * width * stored.dtype.itemsize, limits.UNPACKED_BYTES, "bytes")
            cells = np.moveaxis(stored.load().reshape(shape), axis, 0).reshape(rows, width)
            cells = cells.astype(TEXT) if cells.dtype.kind in "US" else cells
            fields = [replace(field, cells=cells[:, i]) for i, field in enumerate(fields)]
        owners = (stored.path[:n] for n in reversed(range(len(stored.path))))
        # With no clock above it, an array takes the only one of its length.
        same = [group for group, length in clocks if length == rows]
        owner = next((g for g in owners if g in same), same[0] if len(same) == 1 else ())
        groups.setdefault((owner, rows), []).extend(fields)
    if skipped:
        contents.notes.append(f"Skipped, as too wide or not real numbers: {listed(skipped)}.")
    lone_matrix = len(series) == 1 and len(series[0][1].shape) == 2
    return [Table(fields, rows, unnamed=lone_matrix) for (_, rows), fields in groups.items()]


def _fit(length: int, lengths: Counter[int]) -> tuple[bool, int]:
    """How much an axis looks like time: as long as the plain series, else simply long."""
    return length > _SETTING and length in lengths, length


def _members(stored: Stored) -> list[Stored]:
    """The fields of a structured array, each as an array."""
    if not stored.dtype.names:
        return [stored]
    limits.hold_depth(len(stored.path))
    limits.hold(math.prod(stored.shape) * stored.dtype.itemsize, limits.UNPACKED_BYTES, "bytes")
    whole = stored.load()
    parts = (Stored.of((*stored.path, name), whole[name]) for name in stored.dtype.names)
    return [member for part in parts for member in _members(part)]


def _fields(heading: str, stored: Stored, width: int) -> list[Field]:
    if not heading:
        return [Field(f"column{i + 1}", None) for i in range(width)]
    name, unit = split_unit(heading)
    if width > 1:
        return [Field(f"{name}[{i}]", None, unit or stored.unit) for i in range(width)]
    return [Field(name, None, unit or stored.unit, (heading,) if unit else ())]


def takes_of(arrays: list[Stored]) -> list[list[Stored]]:
    """Groups such as `demo_0`, `demo_1` are episodes. What lies outside them belongs to each."""
    takes: dict[int, list[Stored]] = {}
    shared = []
    for stored in arrays:
        for depth, group in enumerate(stored.path[:-1]):
            if found := re.fullmatch(r"(?i)(?:demo|episode|traj|trial|run)[_ -]?(\d{1,9})", group):
                inner = replace(stored, path=stored.path[depth + 1 :])
                takes.setdefault(int(found[1]), []).append(inner)
                break
        else:
            shared.append(stored)
    if len(takes) < 2:
        return [arrays]
    settings = [stored for stored in shared if math.prod(stored.shape) == 1]
    return [takes[number] + settings for number in sorted(takes)]
