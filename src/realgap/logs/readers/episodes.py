"""The tables of one take, from one file or several, as episodes of named columns."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, at, choices, listed
from realgap.logs.readers.clocks import named_clock
from realgap.logs.readers.names import matches, numbered
from realgap.logs.readers.series import Samples, Series, TimedTable
from realgap.logs.readers.table import Contents, Field, Request, Table
from realgap.logs.recording import Column, Episode


@dataclass(frozen=True, eq=False)
class Part:
    """What one file gives to a take. `prefix` goes before its names where there are several."""

    path: Path
    prefix: str
    contents: Contents
    tables: list[Table]


@dataclass(frozen=True)
class _Source:
    part: Part
    table: TimedTable
    field: Field


def episodes_of(parts: list[Part], request: Request, path: Path) -> list[Episode]:
    with at(path):
        _check_clock_name(parts, request)
    sources: dict[Field, _Source] = {}
    tables = []
    for part in parts:
        for table in part.tables:
            with at(part.path):
                tables.append(timed := TimedTable(table, request, part.contents))
            sources |= {_offered(f, part): _Source(part, timed, f) for f in timed.fields}
    stated = {
        _offered(Field(name, None), part): value
        for part in parts
        for own in (part.contents.constants, *(table.constants for table in part.tables))
        for name, value in own.items()
        if math.isfinite(value)
    }
    constants = {field.name: value for field, value in stated.items()}
    if request.columns is None:
        chosen = {field.name: source for field, source in sources.items()}
    else:
        with at(path):
            try:
                chosen = _chosen(request, sources, stated, constants, tables)
            except InputError as error:
                raise InputError(f"{error}{_other_leads(parts)}") from None

    series: dict[str, tuple[Part, Series]] = {}
    skipped: dict[Part, list[str]] = {}
    for name, source in chosen.items():
        with at(source.part.path):
            read = source.table.series(source.field, wanted=request.columns is not None)
        if read is not None:
            series[name] = (source.part, read)
        elif source.table.table.row_word != "message":
            skipped.setdefault(source.part, []).append(source.field.name)
    for part, names in skipped.items():
        part.contents.notes.append(f"Columns without numbers are left out: {listed(names)}.")

    untimed = [name for name, (_, one) in series.items() if one.samples.clock is None]
    if untimed and any(table.timing.clock for table in tables):
        series[untimed[0]][0].contents.warnings.append(
            f"The log has a clock, but none with as many stamps as {listed(untimed)}."
        )
    labels = tables[0].episodes() if len(tables) == 1 else None
    takes = [series] if labels is None else _split(series, labels)
    return [Episode(_aligned(take), constants) for take in takes]


def _other_leads(parts: list[Part]) -> str:
    """Where else a name that was not found may be: in a topic not read, or in what was lost."""
    topics = sorted(topic for part in parts for topic in part.contents.topics)
    lost = [warning for part in parts for warning in part.contents.warnings]
    return "".join(
        f" {lead}"
        for lead in [*([f"Its topics are {listed(topics)}."] if topics else []), *lost[:3]]
    )


def _offered(field: Field, part: Part) -> Field:
    if not part.prefix:
        return field
    names = (field.name, *field.aliases)
    full = [f"{part.prefix}/{name.lstrip('/')}" for name in names]
    return replace(field, name=full[0], aliases=(*full[1:], *names))


def _check_clock_name(parts: list[Part], request: Request) -> None:
    tables = [table for part in parts for table in part.tables if table.clock is None]
    if request.time is None or not tables:
        return
    tables = [replace(table, fields=numbered(table.fields)) for table in tables]
    if not any(named_clock(table, request.time) for table in tables):
        names = dict.fromkeys(field.name for table in tables for field in table.fields)
        raise InputError(
            f'there is no column "{request.time}" to take as the clock. '
            + choices(request.time, names, "Its columns")
        )


def _chosen(
    request: Request,
    sources: dict[Field, _Source],
    stated: dict[Field, float],
    constants: dict[str, float],
    tables: list[TimedTable],
) -> dict[str, _Source]:
    """The column for each wanted name. A wanted constant goes into `constants` as it was asked."""
    chosen = {}
    for name in request.columns or ():
        found = matches(name, list(sources))
        exact_constant = name in constants and not any(name == field.name for field in found)
        if exact_constant or not found:
            found = matches(name, list(stated))
        if len(found) > 1 and len({stated.get(field, field) for field in found}) > 1:
            raise InputError(
                f'"{name}" may mean {listed(field.name for field in found)}. Ask for one of those.'
            )
        if found and found[0] in stated:
            constants[name] = stated[found[0]]
        elif found and found[0].cells is not None:
            chosen[name] = sources[found[0]]
        elif any(matches(name, table.timing.fields) for table in tables):
            raise InputError(
                f'"{name}" is the clock, so it is not a signal. '
                "If it is one, set `[logs] time` or `[logs] rate`."
            )
        else:
            message = choices(name, (field.name for field in sources), "Its columns")
            if not sources:
                message = "Nothing by that name was recorded."
            if stated:
                message += f" Its constants are {listed(field.name for field in stated)}."
            raise InputError(f'there is no column "{name}". {message}')
    return chosen


def _split(
    series: dict[str, tuple[Part, Series]], labels: Array
) -> list[dict[str, tuple[Part, Series]]]:
    takes: list[dict[str, tuple[Part, Series]]] = [{} for _ in range(labels.max() + 1)]
    pieces: dict[Samples, list[Samples]] = {}
    for name, (part, whole) in series.items():
        samples = whole.samples
        if samples not in pieces:
            own = labels[samples.rows]
            order = np.argsort(own, kind="stable")
            bounds = np.searchsorted(own[order], np.arange(len(takes) + 1))
            pieces[samples] = [_subset(samples, rows) for rows in np.split(order, bounds)[1:-1]]
        for take, piece in zip(takes, pieces[samples], strict=True):
            take[name] = (part, Series(whole.values[piece.rows], whole.unit, piece))
    return takes


def _subset(samples: Samples, rows: Array) -> Samples:
    clock = samples.clock and replace(samples.clock, seconds=samples.clock.seconds[rows])
    return Samples(rows, clock, None if samples.lines is None else samples.lines[rows])


def _aligned(series: dict[str, tuple[Part, Series]]) -> dict[str, Column]:
    """Columns on one origin, the earliest stamp."""
    spans: dict[Part, tuple[int, int]] = {}  # ns
    owners = {one.samples: part for part, one in series.values()}
    for samples, part in owners.items():
        if (clock := samples.clock) is not None and len(clock.seconds):
            first = clock.origin + round(clock.seconds.min() * 1e9)
            last = clock.origin + round(clock.seconds.max() * 1e9)
            before = spans.get(part, (first, last))
            spans[part] = (min(first, before[0]), max(last, before[1]))
    origins = _origins(spans)
    times: dict[Samples, Array | None] = {}
    for samples, part in owners.items():
        clock = samples.clock
        if clock is None or not len(clock.seconds):
            times[samples] = None if clock is None else clock.seconds
        else:
            first = clock.seconds.min()
            late = clock.origin + round(first * 1e9) - origins[part]
            times[samples] = clock.seconds - first + late / 1e9
    return {
        name: Column(
            one.values,
            times[one.samples],
            unit=one.unit,
            clock=one.samples.clock.name if one.samples.clock else None,
            lines=one.samples.lines,
        )
        for name, (_, one) in series.items()
    }


def _origins(spans: dict[Part, tuple[int, int]]) -> dict[Part, int]:
    """Files whose stamps overlap are on one clock. One that overlaps none starts at zero."""
    origins: dict[Part, int] = {}
    origin = end = None
    for part in sorted(spans, key=spans.__getitem__):
        first, last = spans[part]
        if origin is None or end is None or first > end:
            if end is not None:
                part.contents.warnings.append(
                    f"Its clock starts {(first - end) / 1e9:.6g} s after the other files end, so "
                    "it is taken to be another clock, and the files to start together."
                )
            origin, end = first, last
        origins[part], end = origin, max(end, last)
    return origins
