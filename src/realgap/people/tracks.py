"""Where people were, row by row: observed or simulated."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from realgap.arrays import Array

ALONE = -1
"""The group of someone who is in none."""


@dataclass(frozen=True, eq=False)
class Tracks:
    """One recording. Rows are in order of person, then time: `Tracks.of` sorts them."""

    time: Array  # (row,) s
    person: Array  # (row,) whole numbers
    position: Array  # (row, 2) m
    group: Array | None = None  # (row,) whole numbers or ALONE; None where nobody has said
    daytime: float | None = None  # s since midnight at time 0; None with no time of day
    name: str = "tracks"
    notes: tuple[str, ...] = ()  # choices made on reading
    date: int | None = None  # the day whose midnight `daytime` counts from, in days since 1970

    @classmethod
    def of(
        cls,
        time: Array,
        person: Array,
        position: Array,
        *,
        group: Array | None = None,
        daytime: float | None = None,
        name: str = "tracks",
    ) -> "Tracks":
        """From rows in any order."""
        groups = None if group is None else np.asarray(group, int)
        time, person = np.asarray(time, float), np.asarray(person, int)
        loose = cls(time, person, np.asarray(position, float), groups, daytime, name)
        return loose.rows(np.lexsort((time, person)))

    def rows(self, chosen: Array) -> "Tracks":
        """Those rows alone, given as a mask or as indices."""
        group = None if self.group is None else self.group[chosen]
        time, person, position = self.time[chosen], self.person[chosen], self.position[chosen]
        return replace(self, time=time, person=person, position=position, group=group)

    def split(self, share: float) -> tuple["Tracks", "Tracks"]:
        """The first `share` of the recording's time, and the rest."""
        early = self.time < self.time.min() + share * self.duration
        return self.rows(early), self.rows(~early)

    @property
    def duration(self) -> float:
        """Seconds from the first row to the last."""
        return float(np.ptp(self.time)) if len(self.time) else 0.0

    @cached_property
    def firsts(self) -> Array:
        """Each person's first row."""
        return np.unique(self.person, return_index=True)[1]

    @cached_property
    def lasts(self) -> Array:
        """Each person's last row."""
        return np.r_[self.firsts, len(self.person)][1:] - 1

    @cached_property
    def who(self) -> Array:
        """(row,): the person, counted from 0."""
        return np.repeat(np.arange(len(self.firsts)), self.lasts - self.firsts + 1)

    @cached_property
    def groups(self) -> Array:
        """(person,): the group that each is in for longest, or ALONE."""
        found = np.full(len(self.firsts), ALONE)
        if self.group is not None:
            inside = self.group != ALONE
            pairs = np.c_[self.who[inside], self.group[inside]]
            pairs, counts = np.unique(pairs, axis=0, return_counts=True)
            who, group = pairs[np.argsort(counts, kind="stable")].T
            found[who] = group
        return found

    @cached_property
    def step(self) -> float:
        """The usual seconds between two rows of one person."""
        steps = np.diff(self.time)[np.diff(self.person) == 0]
        steps = steps[steps > 0]
        return float(np.median(steps)) if len(steps) else 0.0
