"""CSV, TSV and space-separated text."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice, repeat
from pathlib import Path
from typing import TextIO

from realgap.errors import InputError, several
from realgap.logs.readers import limits
from realgap.logs.readers.cells import is_value, is_word
from realgap.logs.readers.grid import HEAD, Block, read_grid
from realgap.logs.readers.layout import Row
from realgap.logs.readers.table import Contents, Request

_MARKS = ("#", "%", "//")
_SPACED_CELL = re.compile(r'"([^"]*)"|(\S+(?: [\[(][^\s\])]*[\])](?!\S))?)')
_LONGEST_LINE = 10**6
_PASSAGE = 2**18  # characters
_HELD = 30  # lines


def read(path: Path, request: Request) -> Contents:
    limits.hold(path.stat().st_size, limits.TEXT_BYTES, "bytes of text")
    contents = Contents()
    with path.open(encoding="utf-8-sig") as file:
        passages = _passages(file, contents)
        first = next(passages, [""])
        sample = _sample(first)
        delimiter = _delimiter(sample)
        if delimiter is None:
            first[:HEAD] = (_regrouped(line, len(sample[0].split())) for line in first[:HEAD])
        pieces = _pieces(first, passages, delimiter, contents)
        decimal = "," if delimiter == ";" else None
        table = read_grid(pieces, request, contents, spaced=delimiter is None, decimal=decimal)
    contents.episodes.append([table])
    return contents


def _passages(file: TextIO, contents: Contents) -> Iterator[list[str]]:
    """Lists of whole lines. The file's very last line is empty if the one before it was ended."""
    number, rest = 1, ""
    while text := file.read(_PASSAGE):
        text = rest + text
        lines = text.split("\n")
        if "\0" in text:
            if number == 1 and "\0" in lines[0]:
                raise InputError("it is not UTF-8 text, nor any other format of log.")
            # A logger that loses power leaves the rest of its last block as zeros.
            spoiled = [i for i, line in enumerate(lines) if "\0" in line]
            warning = f"Left out {several(len(spoiled), 'line')} with zero bytes, from line "
            contents.warnings.append(f"{warning}{number + spoiled[0]}.")
            lines = ["" if "\0" in line else line for line in lines]
            if spoiled[-1] == len(lines) - 1:
                lines[-1] = "#"  # so that the rest of that line is passed over too
        # The last lines wait for the next passage: one may be unfinished, or inside quotes.
        end = max(len(lines) - _HELD, 0)
        if '"' in text:
            quotes = sum(line.count('"') for line in lines[:end])
            while quotes % 2 and end < len(lines) - 1:
                quotes, end = quotes + lines[end].count('"'), end + 1
        limits.hold(max(map(len, lines)), _LONGEST_LINE, "characters in one line")
        rest = "\n".join(lines[end:])
        if end >= HEAD or (end and number > 1):
            yield lines[:end]
            number += end
        else:
            rest = "\n".join(lines)
    yield rest.split("\n")


def _pieces(
    first: list[str], passages: Iterator[list[str]], delimiter: str | None, contents: Contents
) -> Iterator[Row | Block]:
    lines, number = first, 1
    for following in passages:
        start = 0 if number > 1 else HEAD
        block = _block(lines[start:], number + start, delimiter)
        if block is None or '"' in "".join(lines[:start]):
            yield from _rows(lines, number, delimiter)
        else:
            yield from _rows(lines[:start], number, delimiter)
            yield block
        lines, number = following, number + len(lines)
    rows = list(_rows(lines, number, delimiter))
    if lines[-1].strip() and _is_cut(rows):
        contents.warnings.append(f"Left out line {rows.pop().line}, the last, which is cut short.")
    yield from rows


def _block(lines: list[str], number: int, delimiter: str | None) -> Block | None:
    """The quick way through lines that are all alike, with nothing quoted, remarked or blank."""
    text = (delimiter or " ").join(lines)
    if any(mark in text for mark in ('"', "[", "(", *_MARKS)):
        return None
    if delimiter is None:
        counts = {len(line.split()) for line in lines}
    else:
        counts = {count + 1 for count in set(map(str.count, lines, repeat(delimiter)))}
    if len(counts) != 1 or 0 in counts:
        return None
    block = Block(number, counts.pop(), text.split(delimiter))
    return block if all(map(str.strip, block.cells[:: block.width])) else None


def _split(line: str, delimiter: str | None) -> list[str]:
    if delimiter is not None:
        if '"' not in line:
            return line.split(delimiter)
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    if '"' in line or "[" in line or "(" in line:
        return [quoted or bare for quoted, bare in _SPACED_CELL.findall(line)]
    return line.split()


def _sample(head: list[str]) -> list[str]:
    """Some lines from well below any title."""
    lines = [line for line in head if line.strip(" \t,;") and not line.startswith(_MARKS)][:HEAD]
    return lines[len(lines) // 2 :][-12:]


def _regrouped(line: str, width: int) -> str:
    """Quote headings that have single spaces in them and wider gaps between them."""
    headings = re.split(r"\s{2,}", line.strip())
    if len(line.split()) > len(headings) == width and not line.lstrip().startswith((*_MARKS, '"')):
        return " ".join(f'"{heading}"' for heading in headings)
    return line


def _delimiter(lines: list[str]) -> str | None:
    """What separates the cells; None for runs of spaces.

    `csv.Sniffer` is misled by titles and decimal commas, so this asks which split gives numbers.
    """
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


def _rows(lines: list[str], first: int, delimiter: str | None) -> Iterator[Row]:
    blank = f" \t\n\x1a{delimiter or ''}"
    numbered = enumerate(lines, first)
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
            line += "".join(f" {ahead.popleft()[1]}" for _ in range(end + 1))
        cells = _split(line, delimiter)
        if '"' not in line or any(cell.strip() for cell in cells):
            yield Row(number, cells or [""])


def _is_cut(rows: list[Row]) -> bool:
    """Whether a last row with no line end stops inside a number, where 1.5e-3 would read as 1.5."""
    if not rows or rows[-1].comment:
        return False
    last = rows[-1].cells
    alike = [row.cells[-1] for row in rows[-_HELD:-1] if len(row.cells) == len(last)]
    lengths = [_decimals(cell) for cell in alike if not is_word(cell)]
    return len(lengths) >= 5 and _decimals(last[-1]) < min(lengths)


def _decimals(cell: str) -> int:
    """How much follows the whole part of a number; -1 for an empty cell."""
    return len(cell.strip().lstrip("+-0123456789")) if cell.strip() else -1
