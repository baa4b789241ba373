"""From paths to a recording."""

import math
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from realgap.errors import InputError, at
from realgap.logs.readers import limits
from realgap.logs.readers.episodes import Part, episodes_of
from realgap.logs.readers.formats import folder_format, format_of, is_log
from realgap.logs.readers.table import Contents, Request
from realgap.logs.recording import Episode, Recording

_TIME_UNITS = ("s", "ms", "us", "ns")


def read_recording(
    path: Path | Sequence[Path],
    *,
    time: str | None = None,
    time_unit: str | None = None,
    rate: float | None = None,
    columns: Collection[str] | None = None,
) -> Recording:
    """Read a log file, a folder, or several files that were recorded together.

    `time` names the clock's column, or is "arrival" for a bag; `time_unit` is "s", "ms", "us" or
    "ns". With no `time`, `rate` (Hz) makes a clock, and with neither, one is looked for.
    `columns` are the names wanted, of columns or of constants in the header; None means all.
    Whatever is wrong with a file is an InputError, or a line in the result's `warnings`.
    """
    if time_unit is not None and time_unit not in _TIME_UNITS:
        raise InputError(f'"{time_unit}" is not a unit of time here. Use s, ms, us or ns.')
    if rate is not None and not (math.isfinite(rate) and rate > 0):
        raise InputError(f"The rate must be a positive number of Hz, not {rate}.")
    request = Request(time, time_unit, rate, columns)
    paths = [Path(path)] if isinstance(path, str | os.PathLike) else [Path(p) for p in path]
    if not paths:
        raise InputError("No log file was given.")
    shown = paths[0]
    is_folder = len(paths) == 1 and shown.is_dir() and folder_format(shown) is None
    if is_folder:
        paths = _logs_in(shown)

    formats, files = [], {}
    with np.errstate(all="ignore"):  # Corrupt numbers overflow; they end as NaN, with a warning.
        for file in paths:
            with at(file):
                format_ = format_of(file)
                files[file] = format_.read(file, request)
            formats.append(format_.name)
        if len(files) == 1 or (is_folder and _alike(files.values())):
            episodes = _one_after_another(files, request)
            if len(files) > 1:
                for contents in files.values():
                    contents.notes.append(
                        f"The {len(files)} files have the same columns, so each is an episode. "
                        "If they were recorded together, list them instead of their folder."
                    )
        else:
            episodes = _side_by_side(files, request, shown if is_folder else None)
    stated = [c.stated_duration for c in files.values() if c.stated_duration is not None]
    if columns is None and not any(episode.columns for episode in episodes):
        lost = "".join(f" {warning}" for c in files.values() for warning in c.warnings)
        raise InputError(f"{shown}: it holds no columns of numbers, apart from any clock.{lost}")
    return Recording(
        shown,
        " + ".join(dict.fromkeys(formats)),
        tuple(episodes),
        notes=_remarks({file: contents.notes for file, contents in files.items()}),
        warnings=_remarks({file: contents.warnings for file, contents in files.items()}),
        robot_description=next(
            (c.robot_description for c in files.values() if c.robot_description), None
        ),
        stated_duration=sum(stated) if stated else None,
    )


def _logs_in(folder: Path) -> list[Path]:
    with at(folder):
        try:
            paths = sorted(filter(is_log, folder.iterdir()))
        except OSError as error:
            raise InputError(f"it cannot be opened: {error.strerror}.") from None
        if not paths:
            raise InputError("there are no log files directly in this folder.")
        limits.hold(len(paths), limits.FILES, "files")
    return paths


def _alike(files: Collection[Contents]) -> bool:
    names = {
        frozenset(field.name for tables in c.episodes for t in tables for field in t.fields)
        for c in files
    }
    tables = [table for contents in files for tables in contents.episodes for table in tables]
    if tables and all(table.unnamed for table in tables):
        # Without names, only the stamps can tell: the same ones mean the same moments.
        first: Any = [table.fields[0].cells for table in tables]
        return len(names) == 1 and not all(np.array_equal(first[0], cells) for cells in first)
    return len(names) == 1


def _one_after_another(files: dict[Path, Contents], request: Request) -> list[Episode]:
    return [
        episode
        for file, contents in files.items()
        for tables in contents.episodes
        for episode in episodes_of([Part(file, "", contents, tables)], request, file)
    ]


def _side_by_side(
    files: dict[Path, Contents], request: Request, folder: Path | None
) -> list[Episode]:
    stems = [file.stem for file in files]
    names = [file.name for file in files]
    parts: list[Part] = []
    for file, contents in files.items():
        if len(contents.episodes) != 1:
            raise InputError(f"{file}: it holds several episodes, so it must be read by itself.")
        prefix = file.stem
        if stems.count(file.stem) > 1:
            prefix = file.name if names.count(file.name) == 1 else f"{file.parent.name}.{file.stem}"
        if any(part.prefix == prefix for part in parts):
            raise InputError(f"{file}: another of the files has the same name. Rename one.")
        parts.append(Part(file, prefix, contents, contents.episodes[0]))
    counts = {table.rows for part in parts for table in part.tables}
    if request.rate is not None and request.time is None and len(counts) > 1:
        parts[0].contents.warnings.append(
            f"The files have from {min(counts):,} to {max(counts):,} rows; "
            "their first rows are taken to be simultaneous."
        )
    place = folder or Path(" + ".join(map(str, files)))
    return episodes_of(parts, request, place)


def _remarks(by_file: dict[Path, list[str]]) -> tuple[str, ...]:
    """Each remark once, behind its file's name unless it holds for every file."""
    everywhere = set.intersection(*map(set, by_file.values()))
    lines = (
        remark if remark in everywhere else f"{file.name}: {remark}"
        for file, remarks in by_file.items()
        for remark in remarks
    )
    return tuple(dict.fromkeys(lines))
