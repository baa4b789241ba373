"""`[commands]` and `[measurements]`: where the logs have each signal."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from realgap.errors import InputError, at
from realgap.logs import units
from realgap.logs.source import Source
from realgap.parameters.distributions import is_number
from realgap.parameters.names import split
from realgap.project.tables import Table, by_name
from realgap.robot import Command, Model, Robot
from realgap.robot.signals import LOOP_SETTINGS, command_unit, components, measurement_unit

_KEYS = ("column", "columns", "unit", "scale", "offset", "wrap")
_ORDERS = ("wxyz", "xyzw", "rpy")
_OWN_FRAMES = {"velocity": "world", "velocimeter": "body", "gyro": "body", "accelerometer": "body"}


@dataclass(frozen=True)
class Signals:
    commands: tuple[Command, ...]  # a gain that the logs hold is 1 here
    command_sources: Mapping[str, Source]  # with `<command>.kp` and the like
    measurement_sources: Mapping[str, Source]  # by scalar signal
    in_world: tuple[str, ...]  # vectors of a body's own frame that the logs give in the world's
    written: Mapping[str, tuple[str, Any]]  # each signal's key and entry, as in the file
    prescribed: tuple[str, ...] = ()  # those of the measurements that a replay follows

    def robot(self, model: Model) -> Robot:
        measured = [name for name in self.measurement_sources if name not in self.prescribed]
        return Robot(model, self.commands, measured, prescribed=self.prescribed)

    def as_run(self) -> "Signals":
        """As the runner logs them: each in SI units, in a column of its own name."""
        sent = {n: Source({n: 1}) for n in self.command_sources if not n.endswith(".enable")}
        seen = {n: Source({n: 1}) for n in self.measurement_sources}
        return replace(self, command_sources=sent, measurement_sources=seen, in_world=())


def parse_signals(model: Model, commands: Any, measurements: Any) -> Signals:
    driven, sent, in_world, written = [], {}, [], {}
    seen: dict[str, Source] = {}
    prescribed: list[str] = []
    with at("[commands]"):
        commands = by_name(commands)
    with at("[measurements]"):
        measurements = by_name(measurements)
    for name, entry in commands.items():
        with at(f'[commands] "{name}"'):
            unit = command_unit(model, name)
            is_loop = split(name).quantity.startswith("target")
            table = _table(entry, LOOP_SETTINGS if is_loop else ("enable",))
            sent[name], gains = _source(table, unit), {}
            for setting in LOOP_SETTINGS:
                value = table.entries.get(setting)
                if setting == "kp" and value is not None and name.endswith("_velocity"):
                    raise InputError("a velocity loop has no kp. Its gain is kd.")
                if isinstance(value, str | dict):
                    with at(setting):
                        sent[f"{name}.{setting}"], value = _setting(value), 1.0
                elif value is not None and (
                    setting == "enable" or not is_number(value) or value < 0
                ):
                    kinds = (
                        "a column" if setting == "enable" else "a number, 0 or more, or a column"
                    )
                    raise InputError(f"{setting} must be {kinds}, not {value!r}.")
                gains[setting] = value
            driven.append(Command(name, kp=gains["kp"], kd=gains["kd"]))
            written[name] = (name, entry)
    for key, entry in measurements.items():
        with at(f'[measurements] "{key}"'):
            unit = measurement_unit(model, key)
            if len(components(key)) == 1:
                table = _table(entry, ("prescribed", "repeats"))
                found = {key: _source(table, unit)}
            else:
                table = _table(entry, ("order", "frame", "prescribed", "repeats"))
                name, turned = _framed(key, table)
                found = dict(zip(components(name), _vector(key, table, unit), strict=True))
                in_world += [name] * turned
            if twice := found.keys() & seen.keys():
                raise InputError(f"{min(twice)} is given twice.")
            if not isinstance(followed := table.entries.get("prescribed", False), bool):
                raise InputError(f"prescribed must be true or false, not {followed!r}.")
            prescribed += found.keys() if followed else ()
            seen |= found
            written |= dict.fromkeys(found, (key, entry))
    for name in in_world:
        kind, owner, *_ = split(name)
        if f"{kind}.{owner}.orientation[w]" not in seen:
            raise InputError(
                f'[measurements] "{name}": frame = "world" needs {kind}.{owner}.orientation.'
            )
    return Signals(tuple(driven), sent, seen, tuple(in_world), written, tuple(prescribed))


def _table(entry: Any, more: tuple[str, ...]) -> Table:
    if isinstance(entry, str | list):
        entry = {"column" if isinstance(entry, str) else "columns": entry}
    if not isinstance(entry, dict):
        raise InputError(f"expected a column's name in quotes, or a table, not {entry!r}.")
    table = Table(entry, (*_KEYS, *more))
    if ("column" in entry) == ("columns" in entry):
        raise InputError('give either column = "..." or columns.')
    return table


def _setting(entry: str | dict[str, Any]) -> Source:
    """A loop's logged kp, kd or enable. A scale turns a firmware's own units into SI."""
    table = Table({"column": entry} if isinstance(entry, str) else entry, ("column", "scale"))
    if not (column := table.text("column")):
        raise InputError('give column = "...".')
    return Source({column: 1}, scale=table.number("scale", 1.0, positive=True), wrap=False)


def _source(table: Table, si: str) -> Source:
    columns = table.entries.get("columns", {table.text("column"): 1})
    if not isinstance(columns, dict) or not columns or not all(map(is_number, columns.values())):
        raise InputError("columns must give each column a weight: { a = 1, b = -0.5 }.")
    wrap = table.entries.get("wrap")
    unit, scale = table.text("unit"), table.number("scale", 1.0)
    if unit is not None:
        units.factor(unit, si)
    if scale == 0:
        raise InputError("scale cannot be 0.")
    if not any(columns.values()):
        raise InputError("the weights of columns cannot all be 0.")
    if wrap is not False:
        wrap = table.number("wrap", positive=True)
    if not isinstance(repeats := table.entries.get("repeats", False), bool):
        raise InputError(f"repeats must be true or false, not {repeats!r}.")
    return Source(columns, si, unit, scale, table.number("offset", 0.0), wrap, repeats)


def _vector(key: str, table: Table, si: str) -> list[Source]:
    """A source for each component, in the order of `components`."""
    parts = [split(name).component for name in components(key)]
    order = table.text("order", _ORDERS)
    if order != "rpy":
        return _parts(parts, order, table, si)
    if len(parts) != 4:
        raise InputError('order = "rpy" is for an orientation.')
    if "unit" not in table.entries:  # small turns in degrees would pass for large ones in radians
        raise InputError('say what its angles are in: unit = "deg" or "rad".')
    angles = tuple(_parts(["x", "y", "z"], None, table, "rad"))
    return [Source({name: 1 for angle in angles for name in angle.columns}, angles=angles)] * 4


def _parts(parts: list[Any], order: str | None, table: Table, si: str) -> list[Source]:
    columns = table.entries.get("columns")
    if columns is None:  # a message's field, whose components have their own names
        columns = [f"{table.text('column')}.{part}" for part in parts]
    elif not isinstance(columns, list) or [type(c) for c in columns] != [str] * len(parts):
        angles = ', or roll, pitch and yaw with order = "rpy"' * (len(parts) == 4)
        raise InputError(f"columns must list {len(parts)} names{angles}.")
    elif len(parts) == 4:
        if order is None:
            raise InputError('say in which order its columns are: order = "xyzw" or "wxyz".')
        columns = [columns[order.index(part)] for part in parts]
    each = {}
    for setting, default in (("scale", 1.0), ("offset", 0.0)):
        value = table.entries.get(setting, default)
        each[setting] = value if isinstance(value, list) else [value] * len(parts)
        if len(each[setting]) != len(parts):
            raise InputError(f"{setting} must be one number or {len(parts)}.")
    shared = {k: v for k, v in table.entries.items() if k in ("unit", "wrap", "repeats")}
    sources = [
        _source(Table({**shared, "column": column, "scale": scale, "offset": offset}), si)
        for column, scale, offset in zip(columns, each["scale"], each["offset"], strict=True)
    ]
    return [replace(source, wrap=source.wrap or False) for source in sources]


def _framed(key: str, table: Table) -> tuple[str, bool]:
    """The signal that a vector in its stated frame is, and whether the log must be turned."""
    kind, owner, quantity, _ = split(key)
    frame = table.text("frame", ("world", "body"))
    if frame is None or frame == _OWN_FRAMES.get(quantity, "world"):
        return key, False
    if quantity not in _OWN_FRAMES:
        raise InputError(f"a {quantity} is always in the world's frame.")
    if quantity in ("velocity", "velocimeter"):
        return f"{kind}.{owner}.{'velocity' if frame == 'world' else 'velocimeter'}", False
    return key, True
