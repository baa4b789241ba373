"""Turning what `check` found into lines of the project file."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from realgap.identification.checks.finding import Finding, Remap
from realgap.logs import units
from realgap.logs.source import Source
from realgap.parameters.names import split, whole
from realgap.project.signals import Signals
from realgap.robot.signals import LOOP_SETTINGS, components


def spelled(value: Any) -> str:
    """A value in TOML. Its basic strings have JSON's escapes, so text stays text."""
    if isinstance(value, Mapping):
        keys = (key if key.isascii() and key.isidentifier() else spelled(key) for key in value)
        return (
            "{ "
            + ", ".join(f"{k} = {spelled(v)}" for k, v in zip(keys, value.values(), strict=True))
            + " }"
        )
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(spelled, value)) + "]"
    if isinstance(value, float):
        return f"{value:.7g}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def with_lines(finding: Finding, signals: Signals) -> Finding:
    """The finding with a line for each signal that it remaps, also at the end of its message."""
    entries = mended_entries(signals, finding.remaps, finding.frames)
    lines = tuple(
        f"[{'commands' if name in signals.command_sources else 'measurements'}] "
        f"{spelled(name)} = {spelled(entry)}"
        for name, entry in entries.items()
    )
    mend = lines + finding.mend
    return replace(finding, mend=mend, message="\n".join([finding.message, *mend]))


def mended_entries(
    signals: Signals, remaps: Mapping[str, Remap], frames: Mapping[str, str]
) -> dict[str, Any]:
    """The entries of `[commands]` and `[measurements]` that read these signals rightly."""
    sources, entries = {**signals.command_sources, **signals.measurement_sources}, {}
    for name in remaps:
        if sources[name].angles:  # a quaternion's components are not its columns
            continue
        key, written = signals.written[name]
        parts = [name] if key == name else components(whole(name))
        mended = [_remapped(sources, remaps.get(part) or Remap(part)) for part in parts]
        entry = _scalar(mended[0]) if key == name else _vector(key, mended)
        if isinstance(written, dict):
            entry |= {
                k: v
                for k, v in written.items()
                if k in (*LOOP_SETTINGS, "frame", "prescribed", "repeats")
            }
        if whole(name) in frames:
            entry["frame"] = frames[whole(name)]
        entries[key] = entry["column"] if list(entry) == ["column"] else entry
    return entries


def _remapped(sources: Mapping[str, Source], remap: Remap) -> Source:
    source = sources[remap.source]
    scale, unit = source.scale * remap.factor, source.unit
    if abs(remap.factor) != 1:  # a unit reads better than its factor
        total = scale * (units.factor(unit, source.si) if unit else 1)
        for name, factor in units.FACTORS.get(source.si, {}).items():
            if math.isclose(abs(total), factor, rel_tol=1e-6):
                scale, unit = math.copysign(1, total), name if factor != 1 else None
    return replace(
        source, scale=scale, unit=unit, offset=source.offset * remap.factor + remap.offset
    )


def _scalar(source: Source) -> dict[str, Any]:
    plain = list(source.columns.values()) == [1]
    entry: dict[str, Any] = (
        {"column": next(iter(source.columns))} if plain else {"columns": source.columns}
    )
    settings = {
        "unit": source.unit,
        "scale": source.scale,
        "offset": source.offset,
        "wrap": source.wrap,
    }
    defaults = {"unit": None, "scale": 1, "offset": 0, "wrap": None}
    return entry | {key: value for key, value in settings.items() if value != defaults[key]}


def _vector(key: str, sources: list[Source]) -> dict[str, Any]:
    entry: dict[str, Any] = {"columns": [next(iter(source.columns)) for source in sources]}
    if split(key).quantity == "orientation":
        entry["order"] = "wxyz"
    if sources[0].unit:
        entry["unit"] = sources[0].unit
    for setting, default in (("scale", 1), ("offset", 0)):
        values = [float(getattr(source, setting)) for source in sources]
        if set(values) != {default}:
            entry[setting] = values[0] if len(set(values)) == 1 else values
    return entry
