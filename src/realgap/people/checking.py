"""A document of patterns, which a user may have edited, as checked `Patterns`."""

import math
import re
import types
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from datetime import time
from typing import Any, get_args, get_origin

from realgap.errors import InputError, at, choices, table_of
from realgap.people.patterns import Patterns
from realgap.people.vocabulary import ANGLES, CLOCKS

MOST_ENTRIES = 2_000  # of one kind
_LARGEST = 1e9
_SIGNED = ("outlines", "holes", "ends", "via", "centre", "angle")
_RANGES = {
    **dict.fromkeys(("right", "brushed", "crossed", "blocked", "share", "sway"), (0.0, 1.0)),
    **dict.fromkeys(("chance", "otherwise", "grouped", "stops", "sizes"), (0.0, 1.0)),
    **dict.fromkeys(("speeds", "median", "pace"), (0.01, 30.0)),
    **dict.fromkeys(("room", "least", "spacing", "circle", "claimed"), (0.0, 100.0)),
    **dict.fromkeys(_SIGNED, (-_LARGEST, _LARGEST)),
    "size": (0.001, 1000.0),
    "step": (1e-4, 3600.0),
    "per_hour": (0.0, 1e6),
}


def patterns_from(document: Mapping[str, Any]) -> Patterns:
    patterns: Patterns = _read(Patterns, document, "")
    if not patterns.area.outlines:
        raise InputError("area: it needs an outline.")
    if any(len(ring) < 3 for ring in (*patterns.area.outlines, *patterns.area.holes)):
        raise InputError("area: each outline and hole needs 3 corners or more.")
    if not sum(patterns.groups.sizes):
        raise InputError("groups: sizes needs a share above 0, as [1.0] for people alone.")
    for name, route in patterns.routes.items():
        with at(f'routes: "{name}"'):
            _among((route.origin, route.destination), patterns.gates, "gate")
            _among(route.stops, patterns.spots, "spot")
    for name, habit in patterns.habits.items():
        if max(habit.hours, default=0) > 1:
            raise InputError(f'habits: "{name}": hours holds shares of the time, from 0 to 1.')
    things = [*patterns.habits, *(habit.thing for habit in patterns.habits.values())]
    for name, link in patterns.links.items():
        with at(f'links: "{name}"'):
            _among([link.given], dict.fromkeys(things), "habit")
            _among([link.then], dict.fromkeys([*things, *patterns.spots]), "habit")
    return patterns


def _among(names: Any, known: Mapping[str, Any], what: str) -> None:
    for name in (name for name in names if name not in known):
        raise InputError(f'there is no {what} "{name}". {choices(name, known, f"The {what}s")}')


def _read(kind: Any, value: Any, key: str) -> Any:
    """`value` as the type `kind`, for the field `key`."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is types.UnionType:
        return _read(parts[0], value, key)
    if (origin is dict or is_dataclass(kind)) and not isinstance(value, dict):
        raise InputError(f"expected a table, not {_shown(value)}.")
    if is_dataclass(kind):
        return _record(kind, value)
    if origin is dict:
        if len(value) > MOST_ENTRIES:
            raise InputError(f"its {len(value):,} entries are past the limit of {MOST_ENTRIES:,}.")
        found = {}
        for name, item in value.items():
            with at(f'"{name}"'):
                found[name] = _read(parts[1], item, key)
        return found
    if origin is tuple:
        if not isinstance(value, list) or (parts[-1] is not ... and len(value) != len(parts)):
            count = "" if parts[-1] is ... else f" of {len(parts)}"
            raise InputError(f"expected a list{count}, not {_shown(value)}.")
        return tuple(_read(parts[0], item, key) for item in value)
    if kind is str:
        if not isinstance(value, str):
            raise InputError(f"expected text in quotes, not {_shown(value)}.")
        return value
    return clock_seconds(value) if key in CLOCKS else kind(_number(value, key))


def _record(kind: Any, entries: dict[str, Any]) -> Any:
    known, found = {field.name: field for field in fields(kind)}, {}
    for key, value in table_of(entries, known).items():
        with at(key):
            found[key] = own = _read(known[key].type, value, key)
            listed = key in ("speeds", "seconds") and isinstance(own, tuple)
            if listed and (own != tuple(sorted(own)) or (not own and known[key].default)):
                raise InputError("list one value or more, from least to most.")
    for key, field in known.items():
        if key not in found and field.default is MISSING and field.default_factory is MISSING:
            raise InputError(f'it lacks "{key}".')
    return kind(**found)


def _number(value: Any, key: str) -> float:
    low, high = _RANGES.get(key, (0.0, _LARGEST))
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(f"expected a number, not {_shown(value)}.")
    if not low <= value <= high:
        raise InputError(f"{_shown(value)} is not between {low:g} and {high:g}.")
    if key in ANGLES:
        return math.radians(value % 180 if key == "angle" else value)
    return value


def clock_seconds(value: Any) -> float:
    """Since midnight, for "14:30" or a time of TOML's own."""
    typed = value.isoformat() if isinstance(value, time) else str(value)
    if not (found := re.fullmatch(r"([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d))?", typed, re.ASCII)):
        raise InputError(f'expected a time of day such as "14:30", not {_shown(value)}.')
    return 3600.0 * int(found[1]) + 60 * int(found[2]) + int(found[3] or 0)


def _shown(value: Any) -> str:
    return repr(value)[:60]
