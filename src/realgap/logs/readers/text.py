"""CSV, TSV and space-separated text."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from realgap.errors import InputError
from realgap.logs.readers import limits
from realgap.logs.readers.cells import is_value, is_word
from realgap.logs.readers.grid import HEAD, read_grid
from realgap.logs.readers.layout import Row
from realgap.logs.readers.table import Contents, Request

_MARKS = ("#", "%", "//")
_SPACED_CELL = re.compile(r'"([^"]*)"|(\S+(?: [\[(][^\s\])]*[\])](?!\S))?)')
_LONGEST_LINE = 10**6


def read(path: Path, request: Request) -> Contents:
    limits.hold(path.stat().st_size, limits.TEXT_BYTES, "bytes of text")
    contents = Contents()
    with path.open(encoding="utf-8-sig") as file:
        lines = _lines(iter(lambda: file.readline(_LONGEST_LINE), ""), contents)
        head = list(islice(lines, 2 * HEAD))
        delimiter = _delimiter(head)
        rows = _uncut(_rows(chain(head, lines), delimiter), path, contents)
        decimal = "," if delimiter == ";" else None
        table = read_grid(rows, request, contents, spaced=delimiter is None, decimal=decimal)
    contents.episodes.append([table])
    return contents


def _lines(lines: Iterator[str], contents: Contents) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if "\0" in line:
            if number == 1:
                raise InputError("it is not UTF-8 text, nor any other format of log.")
            # A logger that loses power leaves the rest of its last block as zeros.
            if line.strip("\0\n") or len(contents.warnings) == 0:
                contents.warnings[:] = [f"Left out line {number}, which has zero bytes in it."]
            line = "\n"
        elif len(line) == _LONGEST_LINE:
            raise InputError(f"line {number} is past the limit of {_LONGEST_LINE:,} characters.")
        yield line


def _split(line: str, delimiter: str | None) -> list[str]:
    if delimiter is not None:
        if '"' not in line:
            return line.rstrip("\n").split(delimiter)
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    if '"' in line or "[" in line or "(" in line:
        return [quoted or bare for quoted, bare in _SPACED_CELL.findall(line)]
    return line.split()


def _delimiter(head: list[str]) -> str | None:
    """What separates the cells; None for runs of spaces.

    `csv.Sniffer` is misled by titles and decimal commas, so this asks which split gives numbers.
    """
    lines = [line for line in head if line.strip(" \t\n,;") and not line.startswith(_MARKS)]
    lines = lines[len(lines) // 2 :][-12:]
    words: dict[str | None, int] = {}
    for delimiter in ("\t", ";", "|", ",", None):
        rows = [_split(line, delimiter)[:100] for line in lines]
        split = [cells for cells in rows if len(cells) > 1 and any(map(is_value, cells))]
        if split and 2 * len(split) >= len(rows):
            words[delimiter] = sum(is_word(cell) for cells in split for cell in cells)
    for delimiter in ("\t", ";", "|"):
        if delimiter in words:
            # Tabs that only line up columns of numbers come in uneven runs, or among spaces.
            uneven = len(Counter(line.count("\t") for line in lines[:-1])) > 1
            padded = uneven and len({len(line.split()) for line in lines[:-1]}) == 1
            mixed = words.get(None) == 0 and words[delimiter] > 0
            return None if delimiter == "\t" and (padded or mixed) else delimiter
    return min(words, key=words.__getitem__, default=",")


def _rows(lines: Iterator[str], delimiter: str | None) -> Iterator[Row]:
    blank = f" \t\n\x1a{delimiter or ''}"
    numbered = enumerate(lines, 1)
    ahead: deque[tuple[int, str]] = deque()
    while item := (ahead.popleft() if ahead else next(numbered, None)):
        number, line = item
        if not line.strip(blank):
            continue
        bare = line.lstrip()
        if bare.startswith(_MARKS) and not re.match(r"#[A-Z/0]+[!?]|#N/A|#[,;\t]", bare):
            yield Row(number, _split(bare.lstrip("#%/ "), delimiter) or [""], comment=True)
            continue
        if delimiter and line.count('"') % 2 and re.search(rf'(^|[{delimiter}])"[^"]*$', line):
            # A quoted cell may hold line breaks; a quote that never closes spoils only its line.
            ahead.extend(islice(numbered, 20 - len(ahead)))
            end = next((i for i, (_, more) in enumerate(ahead) if more.count('"') % 2), -1)
            line += "".join(ahead.popleft()[1] for _ in range(end + 1))
        cells = _split(line, delimiter)
        if '"' not in line or any(cell.strip() for cell in cells):
            yield Row(number, cells or [""])


def _uncut(rows: Iterator[Row], path: Path, contents: Contents) -> Iterator[Row]:
    """Hold back the last row if the file stops inside it, where 1.5e-3 would read as 1.5."""
    recent: deque[Row] = deque(maxlen=30)
    for row in rows:
        if recent:
            yield recent[-1]
        recent.append(row)
    if not recent:
        return
    last = recent.pop()
    with path.open("rb") as file:
        file.seek(-1, 2)
        ended = file.read(1) in b"\r\n"
    before = [r.cells[-1] for r in recent if len(r.cells) == len(last.cells) and not r.comment]
    lengths = [_decimals(cell) for cell in before if not is_word(cell)]
    if (
        not ended
        and not last.comment
        and len(lengths) >= 5
        and _decimals(last.cells[-1]) < min(lengths)
    ):
        contents.warnings.append(f"Left out line {last.line}, the last, which is cut short.")
    else:
        yield last


def _decimals(cell: str) -> int:
    """How much follows the whole part of a number; -1 for an empty cell."""
    return len(cell.strip().lstrip("+-0123456789")) if cell.strip() else -1
