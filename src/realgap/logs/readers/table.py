"""What every format's reader is asked for, and what it hands back."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from realgap.arrays import Array
from realgap.logs.readers.headers import clock_likeness, fold, split_unit

EPISODE_NAMES = ("episode_index", "episode")


@dataclass(frozen=True)
class Request:
    """The arguments of `read_recording`."""

    time: str | None = None
    time_unit: str | None = None
    rate: float | None = None
    columns: Collection[str] | None = None

    @cached_property
    def _spellings(self) -> frozenset[str]:
        """Each name asked for, with and without a file's stem, a unit and a repeat's number."""
        found = set()
        for asked in [*(self.columns or ()), *([self.time] if self.time else [])]:
            for name in (
                asked,
                f"/{asked}",
                asked.partition("/")[2],
                "/" + asked.partition("/")[2],
            ):
                bare = re.sub(r"#\d+$", "", name.strip())
                found |= {fold(name), fold(bare), fold(split_unit(bare)[0])}
        return frozenset(found - {"", "/"})

    def names(self, name: str) -> bool:
        """Whether the column `name` was asked for by name."""
        return fold(name) in self._spellings

    def names_within(self, prefix: str) -> bool:
        """Whether a column whose name starts with `prefix` was asked for by name."""
        prefix = fold(prefix)
        return any(spelling.startswith(prefix) for spelling in self._spellings)

    def indices(self, name: str) -> list[int]:
        """The elements of the array `name` that were asked for, as `name[3]`."""
        pattern = re.compile(rf"{re.escape(fold(name))}\[(\d{{1,9}})\].*")
        return sorted({int(m[1]) for m in map(pattern.fullmatch, self._spellings) if m})

    def wants(self, name: str) -> bool:
        return self.columns is None or self.names(name)

    def needs(self, name: str, unit: str | None = None) -> bool:
        """Whether a table's column must be read: it is wanted, or may mark time or episodes."""
        return self.wants(name) or clock_likeness(name, unit) > 0 or fold(name) in EPISODE_NAMES


@dataclass(frozen=True)
class Clock:
    """Stamps as an exact origin and seconds since it, NaN where a row has none."""

    name: str
    origin: int  # ns
    seconds: Array

    @classmethod
    def from_nanoseconds(cls, name: str, stamps: Array) -> "Clock":
        origin = int(stamps[0]) if len(stamps) else 0
        return cls(name, origin, (stamps - origin) / 1e9)


@dataclass(frozen=True, eq=False)
class Field:
    """A column as stored: numbers, dates or text cells; None if it was not needed."""

    name: str
    cells: Array | None
    unit: str | None = None
    aliases: tuple[str, ...] = ()  # other names that it answers to, such as its full heading


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of one length that share their rows."""

    fields: list[Field]
    rows: int
    clock: Clock | None = None  # where the format has its own
    lines: Array | None = None
    row_word: str = "row"
    decimal: str | None = None  # the mark that the file's numbers use, where that is evident
    unnamed: bool = False  # the names are ours, so a clock can be known only by its values
    constants: dict[str, float] = field(default_factory=dict)  # that hold for its episode alone


@dataclass
class Contents:
    """One file: its tables by episode, and what there is to say about reading it."""

    episodes: list[list[Table]] = field(default_factory=list)
    constants: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    robot_description: str | None = None
    stated_duration: float | None = None
    topics: dict[str, None] = field(default_factory=dict)  # all, whether or not they were read


def place(table: Table, row: int) -> str:
    """Where the file has `row`, such as `line 12`."""
    return f"{table.row_word} {row + 1 if table.lines is None else table.lines[row]}"
