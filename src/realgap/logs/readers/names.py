"""Finding a column by the name that the user gave it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from realgap.logs.readers.headers import fold, split_unit
from realgap.logs.readers.table import Field


def matches(asked: str, fields: Sequence[Field]) -> list[Field]:
    """The fields that `asked` means by the strictest reading that finds any."""
    folded = fold(asked)
    bare, unit = split_unit(folded)
    readings: list[Callable[[Field], bool]] = [
        lambda f: asked == f.name,
        lambda f: asked in f.aliases,
        lambda f: folded in map(fold, (f.name, *f.aliases)),
        lambda f: unit == fold(f.unit or "") and bare in map(fold, (f.name, *f.aliases)),
    ]
    for reading in readings:
        if found := [field for field in fields if reading(field)]:
            return found
    return []


def numbered(fields: list[Field]) -> list[Field]:
    """Repeated names become `name#1`, `name#2`; mere copies become one column."""
    by_name: dict[str, list[Field]] = {}
    for field in fields:
        by_name.setdefault(field.name, []).append(field)
    renamed: dict[Field, Field] = {}
    for name, repeats in by_name.items():
        first, numbers = repeats[0], [f"{name}#{n + 1}" for n in range(len(repeats))]
        if len(repeats) == 1:
            renamed[first] = first
        elif all(_same(first, other) for other in repeats[1:]):
            renamed[first] = replace(first, aliases=(*first.aliases, *numbers))
        else:
            for field, number in zip(repeats, numbers, strict=True):
                renamed[field] = replace(field, name=number, aliases=(name, *field.aliases))
    return [renamed[field] for field in fields if field in renamed]


def _same(a: Field, b: Field) -> bool:
    if a.cells is None or b.cells is None or a.unit != b.unit or a.cells.dtype != b.cells.dtype:
        return False
    return np.array_equal(a.cells, b.cells, equal_nan=a.cells.dtype.kind == "f")
