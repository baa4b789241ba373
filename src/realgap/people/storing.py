"""The file of patterns: TOML that a user can read, edit and annotate."""

import json
import math
import re
import tomllib
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from realgap import files, formats
from realgap.errors import InputError
from realgap.people.checking import patterns_from
from realgap.people.patterns import Pattern, Patterns, time_of_day
from realgap.people.vocabulary import ANGLES, CLOCKS, HEAD, MEANINGS

FILE, VERSIONS = "patterns.toml", "versions"
_KIND = "patterns"
_MOST_BYTES = 20 << 20
_WIDTH = 100
_SAME_PLACE = 1.5  # m


def file_of(path: str | Path) -> Path:
    path = Path(path)
    return path if path.is_file() or path.suffix == ".toml" else path / FILE


def load_patterns(path: str | Path) -> Patterns:
    """Open the folder that `people learn` wrote, or a file of patterns. Edits are checked."""
    if not (file := file_of(path)).exists():
        raise InputError(f"{file}: no such file. Make it with `realgap people learn TRACKS`.")
    with files.stored(file, _KIND, tomllib.loads, _MOST_BYTES) as document:
        return patterns_from({k: v for k, v in document.items() if k not in ("format", "version")})


def save_patterns(patterns: Patterns, folder: str | Path) -> Path:
    """Write `patterns.toml`. One that it replaces is kept in `versions/`, edits and all."""
    file, text = Path(folder) / FILE, _text(patterns)
    refuse_newer(file)
    with files.together(file.parent):
        if file.is_file() and (before := file.read_bytes()) != text.encode():
            kept = (home := file.parent / VERSIONS).glob("patterns-*.toml")
            numbers = [int(found[0]) for old in kept if (found := re.search(r"\d+", old.name))]
            files.write(home / f"patterns-{max(numbers, default=0) + 1}.toml", before)
        files.write(file, text)
    return file


def refuse_newer(file: Path) -> None:
    files.refuse_newer(file, tomllib.loads)


def with_notes(new: Patterns, old: Patterns) -> tuple[Patterns, list[str]]:
    """The user's notes on the patterns that are still there, and the names of those that are not.

    Gates and spots are numbered by how busy they are, so they are known by where they lie.
    """

    def middle(pattern: Any) -> Any:
        ends = getattr(pattern, "ends", None) or (pattern.centre,) * 2
        return [(a + b) / 2 for a, b in zip(*ends, strict=True)]

    def heir(kind: str, name: str) -> str | None:
        before, now = getattr(old, kind)[name], getattr(new, kind)
        if kind == "routes":
            ends = heir("gates", before.origin), heir("gates", before.destination)
            return next(
                (n for n, one in now.items() if (one.origin, one.destination) == ends), None
            )
        if kind in ("gates", "spots"):
            away = {n: math.dist(middle(one), middle(before)) for n, one in now.items()}
            return min(
                (n for n in away if away[n] < _SAME_PLACE), key=away.__getitem__, default=None
            )
        return name if name in now else None

    changes, lost = dict[str, Any](), []
    for kind in (field.name for field in fields(Patterns)):
        before, now = getattr(old, kind), getattr(new, kind)
        if isinstance(before, Pattern):
            changes[kind] = replace(now, note=before.note)
        elif isinstance(before, dict):
            changes[kind] = dict(now)
            for name in (name for name, pattern in before.items() if pattern.note):
                if (to := heir(kind, name)) and not changes[kind][to].note:
                    changes[kind][to] = replace(now[to], note=before[name].note)
                else:
                    lost.append(name)
    return replace(new, **changes), lost


def _text(patterns: Patterns) -> str:
    heading = (f"{key} = {_value(value)}" for key, value in formats.heading(_KIND).items())
    lines = [*_comment(HEAD), *heading, ""]
    lines += ["too_few = [", *(f"  {_value(said)}," for said in patterns.too_few), "]"]
    for kind, meaning in MEANINGS.items():
        content = getattr(patterns, kind)
        lines += ["", *_comment(meaning)]
        if isinstance(content, Pattern):
            lines += [f"[{kind}]", *_entries(content)]
        else:
            for name, pattern in content.items():
                lines += ["", f"[{kind}.{_value(name)}]", *_entries(pattern)]
    return "\n".join(lines) + "\n"


def _comment(text: str) -> list[str]:
    return [f"# {line}".rstrip() for line in text.strip().splitlines()]


def _entries(pattern: Pattern) -> Iterator[str]:
    for field in sorted(fields(pattern), key=lambda field: field.kw_only is True):
        name, value = field.name, getattr(pattern, field.name)
        if value is None or (value in ((), {}, "") and value == _default(field) and name != "note"):
            continue
        if name in ANGLES:
            value = round(math.degrees(value), 1)
        elif name in CLOCKS:
            value = (
                tuple(map(time_of_day, value)) if isinstance(value, tuple) else time_of_day(value)
            )
        line = f"{name} = {_value(value)}"
        yield line if len(line) <= _WIDTH or not isinstance(value, tuple) else _folded(name, line)


def _default(field: Any) -> Any:
    return field.default_factory() if callable(field.default_factory) else field.default


def _folded(name: str, line: str) -> str:
    """A long array, broken between its numbers or its points."""
    body, rows = line[len(name) + 4 : -1], [""]
    for piece in re.split(r"(?<=\],) " if "[" in body else r"(?<=,) ", body):
        if len(rows[-1]) + len(piece) > _WIDTH - 2:
            rows.append("")
        rows[-1] += f" {piece}"
    return "\n".join([f"{name} = [", *(f" {row}" for row in rows), "]"])


def _value(value: Any) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_value(k)} = {_value(v)}" for k, v in value.items()) + " }"
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, float):
        return repr(round(float(value), 3) + 0.0 if abs(value) >= 0.1 else float(f"{value:.3g}"))
    return str(value)
