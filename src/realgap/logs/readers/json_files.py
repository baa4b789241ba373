"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from realgap.errors import InputError, several
from realgap.logs.readers import limits
from realgap.logs.readers.records import records_table
from realgap.logs.readers.table import Contents, Request
from realgap.logs.readers.tree import read_tree

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{},]')


def read(path: Path, request: Request) -> Contents:
    limits.hold(path.stat().st_size, limits.DOCUMENT_BYTES, "bytes of JSON")
    text = path.read_text(encoding="utf-8-sig").rstrip("\0")
    contents = Contents()
    try:
        if _has_lines(text):
            _read_lines(text, request, contents)
        else:
            read_tree(_document(text, contents), request, contents)
    except RecursionError:
        limits.hold_depth(limits.DEPTH + 1)
    return contents


def _decoder() -> json.JSONDecoder:
    def unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            for key, value in pairs:
                if value != members[key] and value is not members[key]:
                    raise InputError(f'an object has two values for "{key}". Rename one.')
        return members

    return json.JSONDecoder(object_pairs_hook=unrepeated)


def _has_lines(text: str) -> bool:
    """Whether several of the first lines are each a whole value, whatever the file is called."""
    lines = [line for line in text[: 10**6].split("\n") if line.strip()][:6]
    starts = [line for line in lines if line[0] in "{["]
    whole = [line for line in starts if line.rstrip()[-1] == {"{": "}", "[": "]"}[line[0]]]
    return len(starts) > 1 and len(whole) >= len(lines) / 2 and lines[0].strip() not in "[{"


def _document(text: str, contents: Contents) -> Any:
    decoder = _decoder()
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, character {error.colno}"
        # An error in the last token, with a list still open, is a file that was cut short.
        is_last = error.msg.startswith("Unterminated") or not re.search(
            r"[,\]}]", text[error.pos :]
        )
        if is_last and (mended := _closed(text)):
            try:
                document = decoder.decode(mended)
            except json.JSONDecodeError:
                pass
            else:
                contents.warnings.append(f"The file is cut short at {place}; the rest is lost.")
                return document
        raise InputError(f"{place}: this is not valid JSON ({error.msg}).") from None


def _closed(text: str) -> str | None:
    """The text up to the last whole item of its outermost open list, with the brackets closed."""
    closers: list[str] = []
    commas: list[int] = []
    for token in _TOKEN.finditer(text):
        mark = token[0]
        if mark in ("[", "{"):
            closers.append("]" if mark == "[" else "}")
            commas.append(0)
        elif closers and mark in ("]", "}"):
            closers.pop()
            commas.pop()
        elif closers and mark == ",":
            commas[-1] = token.start()
    for depth, (closer, comma) in enumerate(zip(closers, commas, strict=True)):
        if closer == "]" and comma:
            return text[:comma] + "".join(reversed(closers[: depth + 1]))
    return None


def _read_lines(text: str, request: Request, contents: Contents) -> None:
    records = _records(text, contents)
    head = list(islice(records, 50))
    if len(head) > 2 and all(isinstance(record, dict) for _, record in head):
        later = {key for _, record in head[1:] for key in record}
        if not any(isinstance(head[0][1].get(key), float | int) for key in later & {*head[1][1]}):
            first = head[0][1]
            if not (later & {*first}) or len({*first} - later) > len(later & {*first}):
                settings = Contents(constants=contents.constants)  # a line of settings comes first
                read_tree(head.pop(0)[1], Request(), settings)
    table = records_table(chain(head, records), request, contents, row_word="line")
    contents.episodes.append([table])


def _records(text: str, contents: Contents) -> Iterator[tuple[int, Any]]:
    decoder, lost, first = _decoder(), 0, ""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.startswith(("#", "//")):
            try:
                yield number, decoder.decode(line.rstrip(", \t"))
            except json.JSONDecodeError as error:
                lost += 1
                first = first or f"line {number} ({error.msg} at character {error.colno})"
    if lost:
        contents.warnings.append(
            f"Left out {several(lost, 'line')} of cut or invalid JSON, first {first}."
        )
