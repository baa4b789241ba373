"""A task's `observe` as part of a graph."""

import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from realgap.deployment.tracing.graph import Value
from realgap.deployment.tracing.operations import applied
from realgap.deployment.tracing.symbols import MIXED, Symbol, traced
from realgap.errors import InputError

_WORLDS = 2  # the fewest in which code that mixes worlds shows
_NOT_THE_USERS = ("numpy.", "scipy.", "realgap.deployment.")


def trace(
    observe: Callable[..., Any], measured: Mapping[str, Value], previous: Mapping[str, Value]
) -> dict[str, Value]:
    """What `observe` makes of these columns. Each is (batch, 1), and so is each result."""
    now, before = (
        {
            name: traced(np.array([Symbol(value, world) for world in range(_WORLDS)], object))
            for name, value in columns.items()
        }
        for columns in (measured, previous)
    )
    title = getattr(observe, "__qualname__", "observe")
    try:
        with np.errstate(all="ignore"):
            seen = observe(now, before)
    except Exception as error:  # it ran on numbers, so the symbols are the cause
        said = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{title} cannot go into the graph. {_line(error)}{said}") from error
    any_column = next(iter(measured.values()))
    found = {name: _column(entries, any_column) for name, entries in seen.items()}
    for name in (name for name, column in found.items() if column is None):
        raise InputError(f'{title} cannot go into the graph. In "{name}", {MIXED}')
    return {name: column for name, column in found.items() if column}


def _column(entries: Any, any_column: Value) -> Value | None:
    """None unless each world has the same function of its own signals."""
    first, second = np.broadcast_to(np.asarray(entries, object), _WORLDS)
    if isinstance(first, Symbol) and isinstance(second, Symbol):
        same = (first.value.name, first.world, second.world) == (second.value.name, 0, 1)
        return applied("positive", first.value) if same else None
    if isinstance(first, Symbol) or isinstance(second, Symbol) or first != second:
        return None
    return any_column.graph.lift(float(first)).then("Expand", any_column.then("Shape"))


def _line(error: Exception) -> str:
    """The innermost line of the user's own code."""
    own = [
        (frame, number)
        for frame, number in traceback.walk_tb(error.__traceback__)
        if not f"{frame.f_globals.get('__name__')}.".startswith(_NOT_THE_USERS)
    ]
    return "".join(
        f"{Path(place.filename).name}, line {place.lineno}, `{place.line}`: "
        for place in traceback.StackSummary.extract(iter(own[-1:]))
    )
