"""A run of objects, one for each sample, as a table."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from realgap.arrays import Array
from realgap.errors import listed
from realgap.logs.readers import limits
from realgap.logs.readers.cells import TEXT, decimal_mark
from realgap.logs.readers.headers import split_unit
from realgap.logs.readers.table import Contents, Field, Request, Table


def cells_of(values: list[Any]) -> Array:
    """Plain numbers where that loses nothing; else text, which keeps dates and 19-digit stamps."""
    kinds = set(map(type, values))
    if not kinds - {float, int, bool}:
        cells = np.array(values)
        if cells.dtype.kind in "bif":
            return cells
    return np.array(["" if value is None else str(value) for value in values], TEXT)


def records_table(
    records: Iterable[tuple[int, Any]],
    request: Request,
    contents: Contents,
    prefix: str = "",
    *,
    bare: bool = True,
    row_word: str = "record",
) -> Table:
    """A row for each numbered object. With `bare`, names go without `prefix`, but answer to it."""
    columns: dict[str, list[Any] | None] = {}
    lines: list[int] = []
    long: dict[str, None] = {}
    held = 0

    def keep(name: str, value: Any) -> None:
        nonlocal held
        if name not in columns:
            limits.hold(len(columns) + 1, limits.COLUMNS, "columns")
            plain, unit = split_unit(name)
            needed = len(columns) < 2 or request.needs(plain, unit) or request.names(prefix + plain)
            columns[name] = [] if needed else None
            held += needed
        if (cells := columns[name]) is not None and len(cells) <= len(lines):
            if len(cells) < len(lines):
                cells.extend([None] * (len(lines) - len(cells)))
            cells.append(value)

    def visit(name: str, value: Any, depth: int) -> None:
        if isinstance(value, dict):
            limits.hold_depth(depth)
            for key, member in value.items():
                visit(f"{name}.{key}" if name else key, member, depth + 1)
        elif isinstance(value, list | np.ndarray):
            limits.hold_depth(depth)
            indices: Iterable[int] = range(len(value))
            if len(value) > limits.VECTOR:
                long[name] = None
                indices = [i for i in request.indices(name) if i < len(value)]
            for i in indices:
                visit(f"{name}[{i}]" if name else f"column{i + 1}", value[i], depth + 1)
        else:
            keep(name or "column1", value)

    for line, record in records:
        visit("", record, 0)
        lines.append(line)
        limits.hold(held * len(lines), limits.VALUES, "values")
    if long and request.columns is None:
        contents.notes.append(f"Long arrays are skipped unless asked for by name: {listed(long)}.")
    fields, texts = [], []
    for heading, values in columns.items():
        cells = None if values is None else cells_of(values + [None] * (len(lines) - len(values)))
        if cells is not None and cells.dtype.kind == "T":
            texts += cells[:20].tolist()
        name, unit = split_unit(heading)
        names = [name, prefix + name] if bare else [prefix + name, name]
        fields.append(Field(names[0], cells, unit, (names[1], heading, prefix + heading)))
    unnamed = next(iter(columns), "") == "column1"
    return Table(fields, len(lines), None, np.array(lines), row_word, decimal_mark(texts), unnamed)
