"""Nested objects and lists, as JSON and MATLAB's structs hold them, as tables."""

from dataclasses import replace
from typing import Any

import numpy as np

from realgap.logs.readers import limits
from realgap.logs.readers.cells import is_value, is_word
from realgap.logs.readers.headers import clock_likeness
from realgap.logs.readers.records import cells_of, records_table
from realgap.logs.readers.stored import Stored, tables_of
from realgap.logs.readers.table import Contents, Request

Place = tuple[str, ...]


def read_tree(tree: Any, request: Request, contents: Contents) -> None:
    """Add the episodes of a whole document to `contents`."""
    arrays: list[Stored] = []
    lists: dict[Place, list[Any]] = {}
    _gather((), tree, arrays, lists)
    if len(lists) == 1 and all(map(_is_take, takes := next(iter(lists.values())))):
        tables_of(arrays, request, contents)
        for take in takes:
            own = Contents(notes=contents.notes, warnings=contents.warnings)
            read_tree(take, request, own)
            for tables in own.episodes:
                contents.episodes.append([replace(t, constants=own.constants) for t in tables])
        return
    tables = tables_of(arrays, request, contents)
    for place, records in lists.items():
        prefix = "".join(f"{key}." for key in place)
        numbered = enumerate(records, 1)
        tables.append(records_table(numbered, request, contents, prefix, bare=len(lists) == 1))
    contents.episodes.append(tables)


def _is_take(item: Any) -> bool:
    """Whether an object in a list is a whole log, with a run of time stamps, and not one sample."""
    if not isinstance(item, dict):
        return False
    for key, value in item.items():
        if isinstance(value, list | np.ndarray) and len(value) > 2:
            keys = value[0] if isinstance(value[0], dict) else (key,)
            if any(clock_likeness(k, None) == 2 or k == "t" for k in keys):
                return True
    return False


def _gather(place: Place, value: Any, arrays: list[Stored], lists: dict[Place, list[Any]]) -> None:
    limits.hold_depth(len(place))
    if isinstance(value, dict):
        if len(value) > 2 and all(key == str(i) for i, key in enumerate(value)):
            _gather(place, list(value.values()), arrays, lists)  # pandas keys its rows by number
        elif isinstance(value.get("columns"), list) and (rows := _rows_of(value)):
            lists[place] = [dict(zip(_unique(value["columns"]), r, strict=False)) for r in rows]
        else:
            for key, member in value.items():
                _gather((*place, key), member, arrays, lists)
    elif isinstance(value, np.ndarray) and value.dtype.kind != "O":
        arrays.append(Stored.of(place, value))
    elif isinstance(value, list | np.ndarray):
        _gather_list(
            place, list(np.ravel(value) if isinstance(value, np.ndarray) else value), arrays, lists
        )
    elif isinstance(value, str):
        if (number := _setting(value)) is not None:
            arrays.append(Stored.of(place, np.array(number)))
    elif isinstance(value, float | int | np.number):
        arrays.append(Stored.of(place, np.array(float(value))))


def _gather_list(
    place: Place, items: list[Any], arrays: list[Stored], lists: dict[Place, list[Any]]
) -> None:
    if any(isinstance(item, dict) for item in items):
        lists[place] = items
    elif not any(isinstance(item, list | np.ndarray) for item in items):
        arrays.append(Stored.of(place, cells_of(items)))
    elif _is_heading(items[0]) and not _is_heading(items[-1]):
        lists[place] = [dict(zip(_unique(items[0]), row, strict=False)) for row in items[1:]]
    else:
        rows = [_flat(item, len(place)) for item in items]
        width = max(map(len, rows))
        limits.hold(width * len(rows), limits.VALUES, "values")
        # A short row does not say which of its values are missing, so all are.
        cells = [cell for row in rows for cell in (row if len(row) == width else [None] * width)]
        arrays.append(Stored.of(place, cells_of(cells).reshape(len(rows), width)))


def _flat(item: Any, depth: int) -> list[Any]:
    limits.hold_depth(depth)
    if not isinstance(item, list | np.ndarray):
        return [item]
    if not any(isinstance(part, list | np.ndarray) for part in item):
        return list(item)
    return [cell for part in item for cell in _flat(part, depth + 1)]


def _rows_of(value: dict[str, Any]) -> list[list[Any]] | None:
    rows = value.get("data", value.get("rows"))
    fits = isinstance(rows, list) and _is_heading(value["columns"])
    return rows if fits and all(isinstance(row, list) for row in rows or ()) else None


def _is_heading(row: Any) -> bool:
    return isinstance(row, list) and all(isinstance(cell, str) and is_word(cell) for cell in row)


def _unique(names: list[str]) -> list[str]:
    if len(set(names)) == len(names):
        return names
    return [
        f"{n}#{names[: i + 1].count(n)}" if names.count(n) > 1 else n for i, n in enumerate(names)
    ]


def _setting(text: str) -> float | None:
    try:
        return float(text) if is_value(text.strip()) else None
    except ValueError:
        return None
