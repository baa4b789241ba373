"""Rows of text cells, from a text file or a sheet, as a table."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, several
from realgap.logs.readers import limits
from realgap.logs.readers.cells import TEXT, decimal_mark
from realgap.logs.readers.headers import clock_likeness, split_unit
from realgap.logs.readers.layout import Layout, Row, find_layout, trimmed
from realgap.logs.readers.table import Contents, Field, Request, Table

HEAD = 400  # rows that are looked at to find the layout
_VECTOR = re.compile(r"\s*(\[[-+.,\deE\s]+\]|\([-+.\deE]+(, [-+.\deE]+)+\))\s*")
_BATCH = 50_000  # cells


class Block(NamedTuple):
    """Consecutive rows of one width, as one flat list."""

    line: int
    width: int
    cells: list[str]

    def rows(self) -> Iterator[Row]:
        for index, start in enumerate(range(0, len(self.cells), self.width)):
            yield Row(self.line + index, self.cells[start : start + self.width])


def read_grid(
    pieces: Iterator[Row | Block],
    request: Request,
    contents: Contents,
    *,
    row_word: str = "line",
    spaced: bool = False,
    ragged: bool = False,
    decimal: str | None = None,
) -> Table:
    """Rows are not blank. `decimal` is the mark to assume where the numbers do not show it.

    Rows are `ragged` if they leave out the empty cells at their end, as a sheet's do.
    """
    head: list[Row] = []
    remarks = 0
    while len(head) - min(remarks, 100 * HEAD) < HEAD and (piece := next(pieces, None)):
        remarks += isinstance(piece, Row) and piece.comment
        head += islice(piece.rows(), HEAD) if isinstance(piece, Block) else [piece]
        if isinstance(piece, Block) and len(piece.cells) > HEAD * piece.width:
            rest = Block(piece.line + HEAD, piece.width, piece.cells[HEAD * piece.width :])
            pieces = chain([rest], pieces)
    width = max((len(row.cells) for row in head), default=0)
    limits.hold(width, limits.COLUMNS, "columns")
    if ragged:
        head = [row._replace(cells=row.cells + [""] * (width - len(row.cells))) for row in head]
    layout = find_layout(head, spaced=spaced)
    if ragged:
        layout = replace(layout, width=width, least=1)
    contents.constants |= layout.constants
    fields = _fields(layout)
    needed = [
        i
        for i, f in enumerate(fields)
        if i < 2 or request.needs(f.name, f.unit) or request.indices(f.name)
    ]
    sample = head[layout.start :: max(1, len(head) * layout.width // 1000)]
    decimal = decimal_mark(c for row in sample if not row.comment for c in row.cells) or decimal
    # Stamps stay as text, since a float would round them.
    exact = {i for i in needed if decimal == "," or _may_be_clock(fields[i], i, layout, request)}
    batches: dict[int, list[Array]] = {i: [] for i in needed}
    lines, count = [], 0
    body = _whole_rows(chain(head[layout.start :], pieces), layout, contents, row_word)
    for numbers, cells in _batches(body, layout.width):
        lines.append(numbers)
        count += len(numbers)
        limits.hold(count * len(needed), limits.VALUES, "values")
        for i in needed:
            batches[i].append(_packed(cells[i :: layout.width], as_text=i in exact))
    if not count:
        raise InputError(" ".join(["it has no whole rows of numbers.", *contents.warnings]))
    for i in needed:
        parts = batches.pop(i)
        if any(part.dtype == TEXT for part in parts):
            parts = [part.astype(TEXT, copy=False) for part in parts]
        fields[i] = replace(fields[i], cells=np.concatenate(parts))
    fields = [part for field in fields for part in _elements(field)]
    unnamed = layout.headings is None
    return Table(fields, count, None, np.concatenate(lines), row_word, decimal, unnamed)


def _elements(field: Field) -> list[Field]:
    """A column of printed vectors, such as `[0.1, 0.2]`, as a column for each element."""
    if field.cells is None or field.cells.dtype != TEXT or not _VECTOR.fullmatch(field.cells[0]):
        return [field]
    rows = [cell.strip("[]() ").replace(",", " ").split() for cell in field.cells.tolist()]
    width = len(rows[0])
    if not 1 < width <= limits.VECTOR:
        return [field]
    cells = np.array([row if len(row) == width else [""] * width for row in rows], TEXT)
    return [Field(f"{field.name}[{i}]", cells[:, i], field.unit) for i in range(width)]


def _may_be_clock(field: Field, index: int, layout: Layout, request: Request) -> bool:
    if request.time is not None:
        return Request(time=request.time).names(field.name)
    return clock_likeness(field.name, field.unit) > 0 or (layout.headings is None and index < 2)


def _packed(cells: list[str], *, as_text: bool) -> Array:
    if not as_text and "_" not in "".join(cells):  # Python reads 1_0 as ten.
        with suppress(ValueError):
            return np.fromiter(map(float, cells), float, len(cells))
    return np.array(cells, TEXT)


def _batches(body: Iterator[Row | Block], width: int) -> Iterator[tuple[Array, list[str]]]:
    """Line numbers, and the cells of those lines in one flat list."""
    lines: list[int] = []
    cells: list[str] = []
    for piece in chain(body, [Block(0, width, [])]):
        if isinstance(piece, Row):
            lines.append(piece.line)
            cells += piece.cells[:width]
        if lines and (isinstance(piece, Block) or len(cells) > _BATCH):
            yield np.array(lines), cells
            lines, cells = [], []
        if isinstance(piece, Block) and piece.cells:
            yield piece.line + np.arange(len(piece.cells) // width), piece.cells


def _fields(layout: Layout) -> list[Field]:
    headings = [" ".join(heading.split()) for heading in layout.headings or []]
    fields = []
    for i in range(layout.width):
        heading = headings[i] if i < len(headings) and headings[i] else f"column{i + 1}"
        name, unit = split_unit(heading)
        if unit is None and i < len(layout.units):
            unit = layout.units[i]
        unit = unit if unit not in ("", "-") else None
        fields.append(Field(name, None, unit, (heading,) if heading != name else ()))
    return fields


def _whole_rows(
    pieces: Iterator[Row | Block], layout: Layout, contents: Contents, row_word: str
) -> Iterator[Row | Block]:
    """The rows of data. One with too few or too many cells cannot be matched to the names."""
    width, headings = layout.width, layout.headings
    broken: list[Row] = []
    count, repeats = 0, []

    def opened(piece: Row | Block) -> Iterable[Row | Block]:
        if isinstance(piece, Row):
            return [piece]
        has_header = headings and headings[0] in piece.cells[::width]
        return piece.rows() if piece.width != width or has_header else [piece]

    for row in chain.from_iterable(map(opened, pieces)):
        cells = row.cells
        if isinstance(row, Block):
            yield row
            continue
        if row.comment:
            continue
        if headings and cells[0] == headings[0] and trimmed(cells) == headings:
            repeats.append(row.line)
        elif len(cells) == width:
            yield row
        elif len(cells) >= layout.least and len(trimmed(cells)) <= width:
            yield Row(row.line, cells + [""] * (width - len(cells)))
        else:
            broken = broken or [row]
            count += 1
    if repeats:
        contents.warnings.append(
            f"The header comes again at {row_word} {repeats[0]}: this may be several logs in one."
        )
    if broken:
        contents.warnings.append(
            f"Left out {several(count, row_word)} with the wrong number of cells: "
            f"{row_word} {broken[0].line} has {len(broken[0].cells)} and not {width}."
        )
