"""Parquet files."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from realgap.arrays import Array
from realgap.errors import listed
from realgap.logs.readers import limits
from realgap.logs.readers.cells import TEXT
from realgap.logs.readers.headers import split_unit
from realgap.logs.readers.table import Contents, Field, Request, Table


def read(path: Path, request: Request) -> Contents:
    contents = Contents()
    contents.episodes.append([read_table(path, request, contents)])
    return contents


def read_table(path: Path, request: Request, contents: Contents) -> Table:
    # The file is opened here because pyarrow would take a path for a URL.
    with pa.OSFile(str(path)) as source:
        file = pq.ParquetFile(source, page_checksum_verification=True)
        schema, rows = file.schema_arrow, file.metadata.num_rows
        limits.hold(len(schema), limits.COLUMNS, "columns")
        payloads = [field.name for field in schema if _is_payload(field.type, 0)]
        needed = [f.name for f in schema if f.name not in payloads and _is_needed(f, request)]
        _hold_size(file.metadata, needed)
        table = file.read(list(dict.fromkeys(needed)), use_threads=False)
    fields: list[Field] = []
    for field, column in zip(table.schema, table.columns, strict=True):
        unit = (field.metadata or {}).get(b"unit", b"").decode() or None
        fields += _fields(field.name, column.combine_chunks(), unit, request, payloads)
    fields += [Field(split_unit(n)[0], None) for n in schema.names if n not in needed + payloads]
    if payloads and request.columns is None:
        contents.notes.append(f"Payloads are skipped: {listed(payloads)}.")
    return Table(fields, rows)


def _hold_size(metadata: Any, needed: list[str]) -> None:
    values = size = 0
    prefixes = tuple(f"{name}." for name in needed)
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for column in map(group.column, range(group.num_columns)):
            if f"{column.path_in_schema}.".startswith(prefixes):
                values += column.num_values
                size += column.total_uncompressed_size
    limits.hold(max(values, metadata.num_rows), limits.VALUES, "values")
    limits.hold(size, limits.UNPACKED_BYTES, "bytes unpacked")


def _is_payload(type_: Any, depth: int) -> bool:
    """Whether a type holds raw bytes, such as an image, at any depth."""
    limits.hold_depth(depth)
    if pa.types.is_binary(type_) or pa.types.is_large_binary(type_) or pa.types.is_map(type_):
        return True
    return any(_is_payload(type_.field(i).type, depth + 1) for i in range(type_.num_fields))


def _is_needed(field: Any, request: Request) -> bool:
    name, unit = split_unit(field.name)
    if request.needs(name, unit) or pa.types.is_timestamp(field.type):
        return True
    return pa.types.is_struct(field.type) or (field.type.num_fields and request.names_within(name))


def _fields(
    heading: str, column: Any, stated: str | None, request: Request, payloads: list[str]
) -> list[Field]:
    if isinstance(column, pa.ExtensionArray):
        column = column.storage
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    name, unit = split_unit(heading)
    unit = unit or stated
    if pa.types.is_struct(column.type):
        parts = [
            (f"{name}.{f.name}", c) for f, c in zip(column.type, column.flatten(), strict=True)
        ]
    elif column.type.num_fields:
        lengths = pc.list_value_length(column).fill_null(0).to_numpy()
        width = int(lengths.max(initial=0))
        indices = list(range(width))
        if width > limits.VECTOR:
            payloads.append(name)
            indices = [i for i in request.indices(name) if i < width]
        starts, items = np.cumsum(lengths) - lengths, column.flatten()
        parts = [
            (f"{name}[{i}]", items.take(pa.array(starts + i, mask=lengths <= i))) for i in indices
        ]
    else:
        return [Field(name, _cells(column), unit, (heading,) if heading != name else ())]
    return [f for part, values in parts for f in _fields(part, values, unit, request, payloads)]


def _cells(column: Any) -> Array:
    kind = column.type
    if pa.types.is_time(kind):
        column = column.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
    elif pa.types.is_boolean(kind):
        column = column.cast(pa.float32())
    elif pa.types.is_floating(kind) or pa.types.is_temporal(kind):
        pass
    elif not pa.types.is_integer(kind) or column.null_count:
        # Integers with gaps would become floats, which cannot hold nanoseconds since 1970.
        return np.array(column.cast(pa.string()).fill_null("").to_pylist(), TEXT)
    return column.to_numpy(zero_copy_only=False)
