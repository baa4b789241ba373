"""Cells of text as numbers, however a person or a spreadsheet spelled them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.logs.readers.headers import is_unit
from realgap.logs.readers.table import Field, Table, place

TEXT = np.dtypes.StringDType()
MISSING = frozenset({"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "nat", "-", "--"})

_TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0", "on": "1", "off": "0"}
_TYPOGRAPHY = str.maketrans("−–－\u00a0\u202f’．０１２３４５６７８９", "---  '.0123456789")
_BOOKKEEPERS_MINUS = re.compile(r"\((\d[\d.,]*)\)|(\d[\d.,]*)-")
_PLAIN = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_SPELLED = re.compile(
    r"([-+]?(?:\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*\.?|[.,]\d+)(?:[eEdD][-+]?\d+)?)"
    r" ?(\D.{0,12})?",
    re.ASCII,
)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_HEX = re.compile(r"0[xX][0-9a-fA-F]{1,16}")
_STAMP = re.compile(r"(.{0,40}[ T_])?\d{1,3}:\d\d(:\d\d)?([.,:]\d+)? ?[-+:\w ]{0,10}")
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}")


@dataclass(frozen=True)
class Numbers:
    values: Array  # float; NaN where missing or unreadable
    unreadable: Array  # bool; something is there, but it is no number
    exact: Array  # what `values` was rounded from: integers, or plainly spelled text
    unit: str | None = None  # where every cell carries the same one


def _digits(cell: str) -> tuple[str, str | None] | None:
    """The number in a cell, still with its own marks, and the unit behind it."""
    if len(cell) > 400:
        return None
    cell = cell.translate(_TYPOGRAPHY).strip().lstrip("'")
    if negative := _BOOKKEEPERS_MINUS.fullmatch(cell):
        cell = f"-{negative[1] or negative[2]}"
    if (found := _SPELLED.fullmatch(cell)) and (found[2] is None or is_unit(found[2])):
        return re.sub("[ ']", "", found[1]).lower().replace("d", "e"), found[2]
    if _HEX.fullmatch(cell):
        return str(int(cell, 16)), None
    truth = _TRUTH.get(cell.casefold())
    return (truth, None) if truth else None


def is_stamp(cell: str) -> bool:
    """Whether a cell looks like a date or a time of day."""
    return bool(_STAMP.fullmatch(cell.strip()) or _DATE.fullmatch(cell.strip()))


def is_value(cell: str) -> bool:
    """Whether a cell holds data, as opposed to a name or a remark."""
    return bool(_PLAIN.fullmatch(cell)) or _digits(cell) is not None or is_stamp(cell)


def is_figure(cell: str) -> bool:
    """Whether a cell is a value that could not also be a name, as `on` could."""
    return is_value(cell) and cell.strip().casefold() not in _TRUTH


def is_word(cell: str) -> bool:
    return cell.strip().casefold() not in MISSING and not is_value(cell)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that most cells prove. `1,234` proves nothing: it may be a thousand."""
    votes = {".": 0, ",": 0}
    for cell in cells:
        found = (cell, None) if _PLAIN.fullmatch(cell) else _digits(cell)
        digits = found[0] if found else ""
        mark = max(".,", key=digits.rfind)
        if digits.count(mark) == 1 and not _GROUPED[mark].fullmatch(digits):
            votes[mark] += 1
        elif digits.count(mark) > 1 and _GROUPED[mark].fullmatch(digits):
            votes["," if mark == "." else "."] += 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def numbers(field: Field, table: Table) -> Numbers:
    """The cells of a field that was read, as numbers."""
    cells = field.cells
    assert cells is not None
    if cells.dtype.kind in "mM":
        nanoseconds = cells.astype(f"{cells.dtype.kind}8[ns]").astype(np.int64)
        values = np.where(np.isnat(cells), np.nan, nanoseconds / 1e9)
        return Numbers(values, np.zeros(len(cells), bool), values, "s")
    if cells.dtype.kind != "T":
        return _finite(np.ascontiguousarray(cells, float), cells)
    try:
        plain = np.where(cells == "", "nan", cells)
        values = plain.astype(float)
    except ValueError:
        return _respelled(field, table)
    # Python reads 1_000, and a file of decimal commas may mean a thousand by 1.000.
    if table.decimal == "," or (np.strings.find(cells, "_") >= 0).any():
        return _respelled(field, table)
    return _finite(values, plain)


def _finite(values: Array, exact: Array) -> Numbers:
    infinite = np.isinf(values)
    return Numbers(
        np.where(infinite, np.nan, values) if infinite.any() else values, infinite, exact
    )


def _respelled(field: Field, table: Table) -> Numbers:
    assert field.cells is not None
    cells = field.cells.tolist()
    found = {cell: _digits(cell) for cell in dict.fromkeys(cells)}
    digits = {cell: number[0] for cell, number in found.items() if number}
    mark = decimal_mark(digits.values()) or table.decimal
    if mark is None and (doubt := next((c for c in digits if "," in digits[c]), None)):
        raise InputError(
            f'{place(table, cells.index(doubt))}, column "{field.name}": the comma in "{doubt}" '
            "may mark decimals or thousands. Save the file with decimal points."
        )
    units = {number[1] for number in found.values() if number and number[1]}
    if len(units) > 1:
        raise InputError(
            f'column "{field.name}" mixes the units {" and ".join(sorted(units)[:2])}. '
            "Save it in one unit."
        )
    plain = {cell: _plain(number, mark or ".") for cell, number in digits.items()}
    exact = np.array([plain.get(cell, "nan") for cell in cells], TEXT)
    values = _finite(exact.astype(float), exact).values
    missing = {cell for cell in found if cell.strip().casefold() in MISSING}
    unreadable = np.isnan(values) & np.array([cell not in missing for cell in cells], bool)
    return Numbers(values, unreadable, exact, next(iter(units), None))


def _plain(digits: str, mark: str) -> str:
    group = "," if mark == "." else "."
    if mark not in digits and not _GROUPED[group].fullmatch(digits):
        mark, group = group, mark  # A cell typed with the other mark, which can mean nothing else.
    whole, point, fraction = digits.partition(mark)
    if _GROUPED[group].fullmatch(whole):
        whole = whole.replace(group, "")
    digits = whole + ("." if point else "") + fraction
    return digits if _PLAIN.fullmatch(digits) else "nan"
