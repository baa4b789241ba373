"""A file of tracks, in any of its forms, as `Tracks` in metres and seconds."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, at, several
from realgap.logs.readers.cells import numbers
from realgap.logs.readers.formats import format_of
from realgap.logs.readers.table import Contents, Field, Request, Table, place
from realgap.people.readers import labels, mending, scales
from realgap.people.readers.clocks import clock_of
from realgap.people.readers.forms import OBSMAT, Form, form_of
from realgap.people.tracks import Tracks

MOST_ROWS = 5_000_000
_FARTHEST = 1e9  # in any unit; past it a coordinate can only be damage


def read_tracks(
    path: str | Path,
    *,
    unit: str | float | None = None,
    rate: float | None = None,
    daytime: float | None = None,
    homography: str | Path | None = None,
) -> Tracks:
    """Read a table of `time,id,x,y[,group]`, an ETH/UCY obsmat or its folder, or a Jülich file.

    `unit` is a length's name or the metres in one unit, `rate` is in frames a second, and `daytime`
    is the time of day of the first row in seconds since midnight. `homography` is a file of the
    3 × 3 matrix that takes (x, y, 1) to metres. What had to be assumed or mended is in `notes`.
    """
    path = Path(path)
    if (path / "obsmat.txt").is_file():
        path = path / "obsmat.txt"
    matrix = None if homography is None else scales.read_homography(Path(homography))
    with at(path):
        if path.is_dir():
            raise InputError("this folder holds no obsmat.txt. Name the files of tracks in it.")
        contents = format_of(path).read(path, Request())
        table, notes = _table(contents), list(contents.warnings)
        form = form_of(table, notes)
        person, unnamed = labels.people(form.person, table)
        position = np.stack([numbers(field, table).values for field in form.place], 1)
        clock = clock_of(form, table, person, position, rate, contents.constants, notes)
        time = clock.seconds.round(6)  # so that sums of steps which should be equal are
        whole = np.isfinite(time) & (np.abs(position) < _FARTHEST).all(1) & ~unnamed
        _account(whole, table, notes)
        group = None if form.group is None else labels.groups(form.group, table, person, notes)
        daytime = clock.daytime if daytime is None else daytime - float(time[whole].min())
        rows = np.flatnonzero(whole)[np.lexsort((time[whole], person[whole]))]
        tracks = Tracks(time, person, position, group, daytime, str(path), (), clock.date)
        tracks = tracks.rows(rows)
        if not tracks.step:
            raise InputError(
                f'nobody is seen at two different times. "{form.person.name}" should be the same '
                "in all the rows of one person."
            )
        stated = unit if unit is not None else _stated(form, table)
        tracks = scales.in_metres(tracks, stated, matrix, form, notes)
    if form.name == OBSMAT and (beside := path.with_name("groups.txt")).is_file():
        tracks = labels.with_listed_groups(tracks, beside, notes)
    with at(path):
        tracks = mending.mended(tracks, notes)
    return replace(tracks, notes=tuple(notes))


def _table(contents: Contents) -> Table:
    tables = [table for episode in contents.episodes for table in episode]
    if len(tables) != 1:
        raise InputError(
            f"it holds {len(tables)} tables. Save each recording as a file of its own."
        )
    if tables[0].rows > MOST_ROWS:
        raise InputError(
            f"its {tables[0].rows:,} rows are past the limit of {MOST_ROWS:,}. Split it by time, "
            "or keep 2 to 5 rows a second of each person."
        )
    return tables[0]


def _account(whole: Array, table: Table, notes: list[str]) -> None:
    if whole.all():
        return
    first = place(table, int(whole.argmin()))
    if not whole.any():
        raise InputError(f"no row has all of a time, an id, x and y: see {first}.")
    notes.append(
        f"Left out {several(int((~whole).sum()), 'row')} with no readable time, id, x or y, "
        f"from {first}."
    )


def _stated(form: Form, table: Table) -> str | None:
    def own(field: Field) -> str | None:
        return field.unit or numbers(field, table).unit

    x, y = map(own, form.place)
    if x and y and x != y:
        raise InputError(f"x is in {x} and y in {y}. Save both in one unit.")
    return x or y
