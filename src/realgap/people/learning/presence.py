"""Minute by minute: when each habit's thing was there, and when anyone would have noticed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.people.observations import NOTHING, WATCHED, Entry

MINUTES = 1440
_ROUND = (30.0, 180.0)  # minutes between rounds: where the table does not show it, and at most


@dataclass(frozen=True, eq=False)
class Presence:
    """Both are (day, minute). It is there only while it is watched."""

    there: Array
    watched: Array

    @property
    def by_minute(self) -> Array:
        """(minute,): the share of the watched days on which it was there then."""
        return self.there.sum(0) / self.watched.sum(0).clip(1)

    @property
    def runs(self) -> Array:
        """The minutes of each unbroken stay."""
        edges = np.flatnonzero(np.diff(np.r_[False, self.there.ravel(), False]))
        return edges[1::2] - edges[::2]

    def __or__(self, other: "Presence") -> "Presence":
        return Presence(self.there | other.there, self.watched | other.watched)


def presences(entries: Sequence[Entry], habits: Mapping[str, list[Entry]]) -> dict[str, Presence]:
    """A sighting stands for the time that is nearer to its round than to any other.

    Rows of `watched` say when anyone looked. Failing those, rows of `nothing` show that every round
    was written down. Otherwise each of its days was watched for the hours that the table spans.
    """
    days = int(max(entry.end or entry.start for entry in entries) // 60 // MINUTES) + 1
    minutes = np.arange(days * MINUTES) + 0.5
    looks = np.unique([entry.start / 60 for entry in entries if _is_look(entry)])
    empty = [entry for entry in entries if entry.thing == NOTHING and _is_look(entry)]
    interval = _interval([*habits.values(), empty])
    firsts = looks[np.diff(looks, prepend=-np.inf) > interval / 3]
    rounds = np.searchsorted(firsts, looks, "right") - 1
    middles = np.bincount(rounds, looks) / np.bincount(rounds)
    nearest = np.searchsorted((middles[1:] + middles[:-1]) / 2, minutes)
    covered = np.zeros(len(minutes), bool)
    if len(middles):
        # Between two rounds in a row there is no unwatched time, even if one was a little late.
        gaps = np.diff(middles, prepend=-np.inf, append=np.inf)[np.searchsorted(middles, minutes)]
        covered = (np.abs(minutes - middles[nearest]) <= interval / 2) | (gaps < 1.5 * interval)
    stated = _within([entry for entry in entries if entry.thing == WATCHED], len(minutes))
    active = (covered | _within(entries, len(minutes))).reshape(days, MINUTES)
    counts = active.sum(0)
    hours = (counts.cumsum() > 0) & (counts[::-1].cumsum()[::-1] > 0)
    spanned = np.outer(active.any(1), hours).ravel()
    found = {}
    for name, own in habits.items():
        sighted = np.searchsorted(firsts, [e.start / 60 for e in own if _is_look(e)], "right") - 1
        lasting = _within(own, len(minutes))
        by_rounds = len(sighted) > len(own) / 2
        watched = stated if stated.any() else covered if empty and by_rounds else spanned
        if by_rounds and stated.any() and not stated[looks.astype(int)].all():
            watched = stated | covered
        there = lasting | (covered & np.isin(nearest, sighted) & watched)
        found[name] = Presence(there.reshape(days, -1), (watched | there).reshape(days, -1))
    return found


def _is_look(entry: Entry) -> bool:
    return entry.end is None


def _interval(kinds: Sequence[list[Entry]]) -> float:
    """Minutes from one round to the next: the shorter gaps between sightings of one thing."""
    times = (np.unique([entry.start / 60 for entry in own if _is_look(entry)]) for own in kinds)
    gaps = np.concatenate([np.diff(own) for own in times])
    gaps = gaps[gaps <= 1.5 * _ROUND[1]]
    if not len(gaps):
        return _ROUND[0]
    return float(np.clip(np.median(gaps[gaps <= 1.5 * np.quantile(gaps, 0.3)]), 1, _ROUND[1]))


def _within(entries: Sequence[Entry], count: int) -> Array:
    mask = np.zeros(count, bool)
    for entry in entries:
        if entry.end is not None:
            first = int(entry.start // 60)
            mask[first : max(first + 1, round(entry.end / 60))] = True
    return mask
