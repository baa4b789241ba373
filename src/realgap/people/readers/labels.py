"""Ids and groups, however they are spelled, as whole numbers."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from realgap import files
from realgap.arrays import Array
from realgap.errors import InputError, several
from realgap.logs.readers.cells import MISSING, numbers
from realgap.logs.readers.table import Field, Table
from realgap.people.motion import joined
from realgap.people.tracks import ALONE, Tracks

_MOST_BYTES = 20 << 20
_NO_GROUP = MISSING | {"alone", "single", "solo"}
_LARGEST_PARTY = 8  # a "group 0" with more people than this holds those who are in none


def people(field: Field, table: Table) -> tuple[Array, Array]:
    """Each row's id, and whether it lacks one. Names are numbered from 1 as they appear."""
    return _numbered(field, table, MISSING)


def groups(field: Field, table: Table, person: Array, notes: list[str]) -> Array | None:
    """None for a column that nobody has filled in."""
    if _numbered(field, table, MISSING)[1].all():
        notes.append(f'"{field.name}" is empty, so groups are inferred. Write -1 for people alone.')
        return None
    group, absent = _numbered(field, table, _NO_GROUP)
    absent |= group < 0
    if len(np.unique(person[(group == 0) & ~absent])) > _LARGEST_PARTY:
        notes.append("Group 0 is so large that it is taken to mean no group.")
        absent |= group == 0
    if absent.all():
        notes.append(
            f'"{field.name}" names no group, so everyone counts as alone. '
            "--infer-groups looks for groups all the same."
        )
    return np.where(absent, ALONE, group)


def _numbered(field: Field, table: Table, missing: frozenset[str]) -> tuple[Array, Array]:
    assert field.cells is not None
    read = numbers(field, table)
    known = read.values[~np.isnan(read.values)]
    if not read.unreadable.any() and ((known % 1 == 0) & (np.abs(known) < 2**52)).all():
        return np.nan_to_num(read.values).astype(int), np.isnan(read.values)
    names = [str(cell).strip() for cell in field.cells.tolist()]
    kept = (name for name in dict.fromkeys(names) if name.casefold() not in missing)
    number = {name: index for index, name in enumerate(kept, 1)}
    found = np.array([number.get(name, 0) for name in names])
    return found, found == 0


def with_listed_groups(tracks: Tracks, path: Path, notes: list[str]) -> Tracks:
    """Each line of the file lists the ids of one group. Lines that share an id are one group."""
    ids = tracks.person[tracks.firsts]
    index = {person: who for who, person in enumerate(ids.tolist())}
    pairs, unknown = [], set()
    for number, line in enumerate(files.read_text(path, _MOST_BYTES).splitlines(), 1):
        cells = re.findall(r"[^\s,;]+", line.partition("#")[0])
        for cell in (cell for cell in cells if not re.fullmatch(r"\d{1,15}(\.0*)?", cell, re.A)):
            raise InputError(
                f'{path}: line {number}: "{cell[:40]}" is no id. List one group a line, as 3 4 7.'
            )
        members = [int(float(cell)) for cell in cells]
        unknown |= set(members) - index.keys()
        seen = [index[member] for member in members if member in index]
        pairs += [(seen[0], other) for other in seen[1:]]
    a, b = np.array(pairs, int).reshape(-1, 2).T
    party = joined(a, b, len(ids))
    group = np.where(np.bincount(party)[party] > 1, party, ALONE)
    absent = f" It names {several(len(unknown), 'id')} with no track." if unknown else ""
    notes.append(f"Groups are from {path.name}.{absent}")
    return replace(tracks, group=group[tracks.who])
