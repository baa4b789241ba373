"""HDF5 files, which include MATLAB's version 7.3."""

from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.logs.readers import limits
from realgap.logs.readers.cells import TEXT
from realgap.logs.readers.stored import Stored, tables_of, takes_of
from realgap.logs.readers.table import Contents, Request


def read(path: Path, request: Request) -> Contents:
    contents = Contents()
    with h5py.File(path, "r", locking=False) as file:
        is_matlab = file.userblock_size > 0 and path.suffix.lower() == ".mat"
        arrays = _attributes((), file)

        def visit(name: str, item: Any) -> None:
            place = tuple(name.split("/"))
            limits.hold_depth(len(place))
            limits.hold(len(arrays), 50 * limits.COLUMNS, "data sets")
            if place[0].startswith("#"):  # MATLAB's own bookkeeping
                return
            if "pandas_type" in item.attrs and item.attrs["pandas_type"] != b"frame_table":
                raise InputError("it is a pandas store. Save the frame as Parquet or CSV.")
            if isinstance(item, h5py.Group) and not is_matlab:
                arrays.extend(_attributes(place, item))
            elif isinstance(item, h5py.Dataset) and item.shape is not None:
                if item.is_virtual or item.external:
                    contents.warnings.append(f"{name} is kept in other files, and is not read.")
                elif not is_matlab or _is_matlab_number(item):
                    arrays.append(_stored(place, item, is_matlab))

        file.visititems(visit)  # It follows no soft or external link.
        for take in takes_of(arrays):
            contents.episodes.append(tables_of(take, request, contents, "." if is_matlab else "/"))
    return contents


def _is_matlab_number(item: Any) -> bool:
    kind = _text(item.attrs.get("MATLAB_class", "double"))
    is_number = kind in ("double", "single", "logical") or "int" in kind
    return is_number and "MATLAB_empty" not in item.attrs


def _stored(place: tuple[str, ...], item: Any, is_matlab: bool) -> Stored:
    unit = next((item.attrs[key] for key in ("units", "unit", "Units") if key in item.attrs), None)
    dtype = TEXT if h5py.check_string_dtype(item.dtype) else item.dtype
    shape = item.shape[::-1] if is_matlab else item.shape
    load = partial(_load, item, is_matlab)
    return Stored(place, shape, dtype, load, None if unit is None else _text(unit))


def _load(item: Any, transposed: bool) -> Array:
    is_text = h5py.check_string_dtype(item.dtype)
    values = np.array(item.asstr()[()], TEXT) if is_text else np.asarray(item[()])
    return values.T if transposed else values


def _attributes(place: tuple[str, ...], group: Any) -> list[Stored]:
    found = []
    for name in group.attrs:
        attribute = group.attrs.get_id(name)
        if attribute.dtype.kind in "biuf" and attribute.shape in ((), (1,)):
            found.append(Stored.of((*place, name), np.asarray(group.attrs[name])))
    return found


def _text(value: Any) -> str:
    value = value.flat[0] if isinstance(value, np.ndarray) and value.size else value
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
