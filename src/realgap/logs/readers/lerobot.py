"""LeRobot data sets, versions 2 and 3. Videos are never opened."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from realgap.errors import InputError, at
from realgap.logs.readers import limits
from realgap.logs.readers.formats import cause
from realgap.logs.readers.parquet import read_table
from realgap.logs.readers.table import Clock, Contents, Field, Request, Table

_BOOKKEEPING = ("timestamp", "frame_index", "episode_index", "index", "task_index")


def read(path: Path, request: Request) -> Contents:
    root = path if (path / "meta" / "info.json").exists() else path.resolve().parent
    info = _info(root / "meta" / "info.json")
    names = _names(info["features"])
    contents = Contents(constants={"fps": float(info["fps"])})
    files = sorted((root / "data").rglob("*.parquet"))
    limits.hold(len(files), 10 * limits.FILES, "files")
    if not files:
        return _without_frames(root, info, names, request, contents)
    stored = [key for key, name in names.items() if request.wants(name) or request.wants(key)]
    inner = Request(columns=[*stored, *(request.columns or _BOOKKEEPING), "episode_index"])
    episodes: dict[int, list[Table]] = {}
    held = 0
    for file in files:
        try:
            table = read_table(file, inner, contents)
            tables = _split(table, names, request, float(info["fps"]))
        except limits.LimitError:
            raise
        except Exception as error:  # A recording that was interrupted leaves a file with no footer.
            contents.warnings.append(f"{file.relative_to(root)} is lost: {cause(error)}.")
            continue
        limits.hold(held := held + table.rows * len(stored), limits.VALUES, "values")
        for number, part in tables.items():
            episodes.setdefault(number, []).append(part)
    if not episodes:
        raise InputError(" ".join(["none of its frames can be read.", *contents.warnings[:1]]))
    contents.episodes = [[part] for number in sorted(episodes) for part in episodes[number]]
    if len(episodes) < info.get("total_episodes", 0):
        contents.warnings.append(
            f"Only {len(episodes)} of its {info['total_episodes']} episodes have frames here."
        )
    return contents


def _info(path: Path) -> dict[str, Any]:
    with at("meta/info.json"):
        limits.hold(path.stat().st_size, limits.DOCUMENT_BYTES, "bytes of JSON")
        try:
            info = json.loads(path.read_text(encoding="utf-8-sig"))
        except json.JSONDecodeError as error:
            raise InputError(
                f"line {error.lineno}: this is not valid JSON ({error.msg})."
            ) from None
        if not isinstance(info.get("features"), dict) or not info.get("fps", 0) > 0:
            raise InputError("it lacks `features` or `fps`, as versions 2 and 3 have them.")
    return info


def _names(features: dict[str, Any]) -> dict[str, str]:
    """Our name for each stored column: `action[0]` is `action.shoulder_pan.pos`."""
    names = {}
    for key, feature in features.items():
        shape, labels = feature.get("shape") or [1], feature.get("names")
        is_number = feature.get("dtype") not in ("video", "image", "string")
        if not is_number or key in _BOOKKEEPING or len(shape) > 1 or shape[0] > limits.COLUMNS:
            continue
        if isinstance(labels, dict) and all(isinstance(v, int) for v in labels.values()):
            labels = sorted(labels, key=labels.__getitem__)
        elif isinstance(labels, dict):  # {"motors": [...]}
            labels = list(labels.values())
        if labels and all(isinstance(group, list) for group in labels):
            labels = [label for group in labels for label in group]
        named = isinstance(labels, list) and len(labels) == len(set(labels)) == shape[0]
        if named or shape[0] <= limits.VECTOR:
            for i in range(shape[0]):
                indexed = f"{key}[{i}]" if shape[0] > 1 else key
                names[f"{key}[{i}]"] = f"{key}.{labels[i]}" if named else indexed
        if shape[0] == 1:  # One value is stored with or without a list around it.
            names[key] = names[f"{key}[0]"]
    return names


def _split(table: Table, names: dict[str, str], request: Request, fps: float) -> dict[int, Table]:
    cells = {field.name: field.cells for field in table.fields}
    stamps = next((cells[n] for n in ("timestamp", "timestamp[0]") if n in cells), None)
    numbers = next((cells[n] for n in ("episode_index", "episode_index[0]") if n in cells), None)
    if numbers is None:
        raise InputError("it has no episode_index")
    fields = [
        replace(f, name=names.get(f.name, f.name), aliases=(f.name,))
        for f in table.fields
        if f.cells is not None and (f.name in names or request.names(f.name) or "[" in f.name)
    ]
    unread = [Field(name, None) for name in {*names.values()} - {field.name for field in fields}]
    order = np.argsort(numbers, kind="stable")
    distinct, starts = np.unique(numbers[order], return_index=True)
    tables = {}
    for number, rows in zip(distinct.tolist(), np.split(order, starts[1:]), strict=False):
        if stamps is None:
            clock = Clock("rate", 0, np.arange(len(rows)) / fps)
        else:
            clock = Clock("timestamp", 0, stamps[rows].astype(float))
        own = [replace(f, cells=f.cells[rows]) for f in fields if f.cells is not None]
        listed = unread if request.columns is not None else []
        tables[number] = Table(
            own + sorted(listed, key=lambda f: f.name), len(rows), clock, rows + 1
        )
    return tables


def _without_frames(
    root: Path, info: dict[str, Any], names: dict[str, str], request: Request, contents: Contents
) -> Contents:
    if request.columns:
        raise InputError("the data set's frames are absent: there are no Parquet files in data/.")
    lengths = []
    for file in sorted((root / "meta" / "episodes").rglob("*.parquet")):
        with file.open("rb") as opened:
            lengths += pq.ParquetFile(opened).read(["length"])["length"].to_pylist()
    if (listing := root / "meta" / "episodes.jsonl").exists():
        lines = listing.read_text(encoding="utf-8-sig").splitlines()
        lengths = [json.loads(line)["length"] for line in lines if line.strip()]
    count = len(lengths) or info.get("total_episodes", 1)
    frames = sum(lengths) or info.get("total_frames", 0)
    # As with frames present, an episode lasts from its first stamp to its last.
    contents.stated_duration = max(frames - count, 0) / info["fps"]
    fields = [Field(name, np.empty(0)) for name in dict.fromkeys(names.values())]
    table = Table(fields, 0, Clock("timestamp", 0, np.empty(0)))
    contents.episodes = [[table]] * max(1, min(count, 10 * limits.FILES))
    contents.warnings.append(
        f"The frames are absent: meta/ describes {count:,} episodes of {frames:,} frames in all, "
        "but data/ has no Parquet files."
    )
    return contents
