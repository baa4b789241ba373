"""The columns of one table as timed series: which rows each keeps, and what is wrong in them."""

from dataclasses import dataclass, replace

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, several
from realgap.logs.readers.cells import numbers
from realgap.logs.readers.clocks import timing
from realgap.logs.readers.headers import fold
from realgap.logs.readers.names import numbered
from realgap.logs.readers.stamps import LARGEST_STAMP, to_clock
from realgap.logs.readers.table import EPISODE_NAMES, Clock, Contents, Field, Request, Table, place


@dataclass(frozen=True, eq=False)
class Samples:
    """Some rows of a table, and their stamps. Columns with the same rows share one."""

    rows: Array
    clock: Clock | None
    lines: Array | None


@dataclass(frozen=True)
class Series:
    values: Array
    unit: str | None
    samples: Samples


class TimedTable:
    """A table whose clock is settled. Remarks go to the notes and warnings of `contents`."""

    def __init__(self, table: Table, request: Request, contents: Contents) -> None:
        self.table = table = replace(table, fields=numbered(table.fields))
        self._request, self._contents = request, contents
        self.timing = timing(table, request, contents.notes)
        self.fields = [field for field in table.fields if field not in self.timing.fields]
        self._shared: dict[tuple[int, bytes], Samples] = {}
        self._other_clocks: dict[str, Clock] = {}
        clock = self.timing.clock
        self._stamped = np.ones(table.rows, bool)
        if clock is not None:
            self._stamped = np.abs(clock.seconds) < LARGEST_STAMP
        others = [~np.isnan(other.offsets) for other in self.timing.others]
        lost = np.flatnonzero(~np.any([self._stamped, *others], axis=0))
        if len(lost):
            stamp = self.timing.fields[0].cells if self.timing.fields else None
            shown = "" if stamp is None else f' ("{str(stamp[lost[0]])[:40]}")'
            contents.warnings.append(
                f"Left out {several(len(lost), table.row_word)} with no readable time stamp, "
                f"first at {place(table, lost[0])}{shown}."
            )

    def series(self, field: Field, *, wanted: bool) -> Series | None:
        """None for a column of text, unless it is `wanted` by name, which is an error."""
        assert field.cells is not None
        if not self.table.rows:
            return Series(np.empty(0), field.unit, self._samples(self._stamped, self.timing.clock))
        read = numbers(field, self.table)
        known = ~np.isnan(read.values)
        clock, keep = self._clock_of(field, known | read.unreadable)
        count = (known & keep).sum()
        if not wanted and (not count or count < (read.unreadable & keep).sum()):
            return None
        if not count:
            words = np.flatnonzero(read.unreadable)
            what = "it is empty"
            if len(words):
                what = f'{place(self.table, words[0])} has "{str(field.cells[words[0]])[:40]}"'
            raise InputError(f'column "{field.name}" holds no numbers: {what}.')
        empty = ~known & ~read.unreadable
        if clock is not None and _is_slower(empty[keep]):
            keep = keep & ~empty
        self._warn(field, keep & empty, keep & read.unreadable)
        samples = self._samples(keep, clock)
        values = read.values if len(samples.rows) == len(keep) else read.values[samples.rows]
        return Series(values, field.unit or read.unit, samples)

    def episodes(self) -> Array | None:
        """The episode of each row, counted in order of appearance, if a column states it."""
        by_name = {fold(field.name): field for field in self.fields}
        field = next((by_name[name] for name in EPISODE_NAMES if name in by_name), None)
        if field is None or field.cells is None or self.table.clock is not None:
            return None
        labels = field.cells[self._stamped]
        _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
        if not 1 < len(first) <= len(labels) / 2:
            return None
        self._contents.notes.append(f'"{field.name}" splits the log into {len(first)} episodes.')
        episodes = np.full(self.table.rows, -1)
        episodes[self._stamped] = np.argsort(np.argsort(first))[inverse]
        return episodes

    def _clock_of(self, field: Field, filled: Array) -> tuple[Clock | None, Array]:
        """Blocks that stand side by side have a clock each, known by the rows that it fills."""
        for other in self.timing.others:
            if np.array_equal(filled, ~np.isnan(other.offsets)) and not filled.all():
                notes = self._contents.notes
                if other.name not in self._other_clocks:
                    clock = to_clock(other, self._request.time_unit, notes)
                    self._other_clocks[other.name] = clock
                if field not in other.fields:
                    notes.append(f'"{field.name}" fills the rows of "{other.name}", its clock.')
                return self._other_clocks[other.name], filled
        return self.timing.clock, self._stamped

    def _samples(self, keep: Array, clock: Clock | None) -> Samples:
        key = (id(clock), np.packbits(keep).tobytes())
        if key not in self._shared:
            rows = np.flatnonzero(keep)
            lines = rows + 1 if self.table.lines is None else self.table.lines[rows]
            kept = clock and replace(clock, seconds=clock.seconds[rows])
            self._shared[key] = Samples(rows, kept, lines)
        return self._shared[key]

    def _warn(self, field: Field, empty: Array, unreadable: Array) -> None:
        assert field.cells is not None
        if self.table.clock is not None and self.table.row_word == "message":
            return  # In a message, NaN is how a sender says that it has no value.
        for rows, what in (
            (np.flatnonzero(unreadable), "is not a number"),
            (np.flatnonzero(empty), "has no value"),
        ):
            if len(rows):
                cell = str(field.cells[rows[0]]).strip()[:40]
                shown = f'"{cell}"' if cell else "the cell"
                more = f", like {several(len(rows) - 1, 'other')}" if len(rows) > 1 else ""
                self._contents.warnings.append(
                    f'Column "{field.name}", {place(self.table, rows[0])}: {shown} {what}{more}.'
                )


def _is_slower(empty: Array) -> bool:
    """Whether empty cells are the pattern of a signal at its own rate, rather than losses."""
    starts = np.flatnonzero(np.diff(empty.astype(np.int8), prepend=0) == 1)
    if len(starts) >= 2 and empty.mean() >= 0.4 and len(starts) >= (~empty).sum() / 4:
        return True
    if len(starts) < 4 or starts[-1] - starts[0] < len(empty) / 2:
        return False
    spacing = np.diff(starts)
    usual = np.median(spacing)
    return bool((np.abs(spacing - usual) <= max(1, usual / 4)).mean() >= 0.9)
