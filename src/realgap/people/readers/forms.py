"""Which column of a table of tracks is which."""

import re
from dataclasses import dataclass, replace

import numpy as np

from realgap.errors import InputError, listed, several
from realgap.logs.readers.cells import is_stamp, numbers
from realgap.logs.readers.headers import clock_likeness, is_unit, words
from realgap.logs.readers.table import Field, Table

TABLE, OBSMAT, JULICH = "a table", "ETH/UCY", "Jülich"

_WHO = "person|pers|pedestrian|ped|track|tracker|tracking|agent|object|obj|human|target"
_WHERE = "pos|position|centre|center|world|coord|coordinate|loc|location"
_ROLES = {
    "person": (rf"({_WHO}|p)(id|no|nr|number)|id", _WHO),
    "x": ("x", rf"({_WHERE}|p|c)x|x({_WHERE})|east(ing)?"),
    "y": ("y", rf"({_WHERE}|p|c)y|y({_WHERE})|north(ing)?"),
    "group": ("(group|party|grp|g)(id|no|nr|number|label)|group|party|grp",),
    "frame": ("frames?(id|no|nr|number|index|idx)?|fr",),
    "date": ("date|day",),
}
_NAME_THEM = "Put time,id,x,y above its columns."


@dataclass(frozen=True)
class Form:
    name: str
    clock: Field
    person: Field
    place: tuple[Field, Field]
    frames: bool = False  # whether the clock counts them
    group: Field | None = None
    date: Field | None = None
    velocity: tuple[Field, ...] = ()


def form_of(table: Table, notes: list[str]) -> Form:
    return _unnamed(table, notes) if table.unnamed else _named(table)


def _named(table: Table) -> Form:
    fields = [_with_unit(field) for field in table.fields]
    found = {role: _playing(role, fields) for role in _ROLES}
    clocks = [f for f in fields if f not in found.values() and clock_likeness(f.name, f.unit)]
    time = max(clocks, key=lambda f: clock_likeness(f.name, f.unit), default=None)
    clock, person, x, y = (
        time or found["frame"] or found["date"],
        *map(found.get, ["person", "x", "y"]),
    )
    if not (clock and person and x and y):
        needed = {"time": clock, "id": person, "x": x, "y": y}
        raise InputError(
            f"it has no column for {' or '.join(name for name, f in needed.items() if not f)}. "
            f"Tracks need time (or frame), id, x and y. Its columns are "
            f"{listed(field.name for field in table.fields)}."
        )
    frames = clock is found["frame"]
    name = JULICH if frames and fields[:2] == [person, clock] and len(fields) == 5 else TABLE
    name = TABLE if found["group"] else name
    return Form(
        name, clock, person, (x, y), frames, found["group"], found["date"] if time else None
    )


def _with_unit(field: Field) -> Field:
    """`x_cm` and `x/cm` are x, in cm."""
    found = re.fullmatch(r"(.*[xy])[/_ ]+(\w+)", field.name, re.IGNORECASE)
    if found and (is_unit(found[2]) or found[2].casefold().startswith("pix")):
        return replace(field, name=found[1], unit=found[2])
    if found := re.fullmatch(r"(?:px|pixel)[_ ]([xy])|([xy]) ?[(\[]pixels?[)\]]", field.name, re.I):
        return replace(field, name=found[1] or found[2], unit="px")
    return field


def _playing(role: str, fields: list[Field]) -> Field | None:
    for pattern in _ROLES[role]:
        found = [field for field in fields if re.fullmatch(pattern, "".join(words(field.name)))]
        if len(found) > 1:
            names = " and ".join(f'"{field.name}"' for field in found[:3])
            raise InputError(f"the columns {names} may each be the {role}. Keep one of them.")
        if found:
            return found[0]
    return None


def _unnamed(table: Table, notes: list[str]) -> Form:
    fields = table.fields
    if len(fields) == 8:
        frame, person, x, _, y, vx, _, vy = fields
        return Form(OBSMAT, frame, person, (x, y), True, velocity=(vx, vy))
    if len(fields) not in (4, 5):
        raise InputError(
            f"it has {several(len(fields), 'column')} and no names for them. {_NAME_THEM}"
        )
    first, second, x, y, *rest = fields
    assert first.cells is not None
    if not is_stamp(str(first.cells[0])):
        a, b, *place = (numbers(field, table).values for field in fields[:4])

        def stride(who: np.ndarray, when: np.ndarray) -> float:
            """From row to row of one person it is short, and from person to person it is long."""
            order = np.lexsort((when, who))
            moved = np.hypot(*(np.diff(axis[order]) for axis in place))[np.diff(who[order]) == 0]
            moved = moved[np.isfinite(moved)]
            return float(np.median(moved)) if len(moved) else np.inf

        if stride(a, b) < stride(b, a):
            return Form(JULICH, second, first, (x, y), frames=bool((b % 1 == 0).all()))
        if not rest and (a % 1 == 0).all() and np.diff(np.unique(a)).min(initial=np.inf) > 1:
            notes.append("Its columns have no names; they are taken as ETH/UCY's frame, id, x, y.")
            return Form(OBSMAT, first, second, (x, y), frames=True)
    if rest and (numbers(rest[0], table).values % 1 > 0).any():
        rest = []  # heights
    notes.append(
        f"Its columns have no names; they are taken as time, id, x, y{', group' * len(rest)}."
    )
    return Form(TABLE, first, second, (x, y), group=rest[0] if rest else None)
