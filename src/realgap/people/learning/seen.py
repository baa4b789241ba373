"""All that was recorded of one place, as one crowd on one time grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.people.companions import with_groups
from realgap.people.motion import Motion, least_of, motion_of, step_for
from realgap.people.patterns import DAY
from realgap.people.tracks import ALONE, Tracks

_BREAK = 600.0  # s with nobody in view, at least, for the recording to have been off
_UNTIMED_BREAK = 3600.0  # the same with no time of day, where a lull is likelier than a clip
_UNLIKELY = 15  # arrivals that were due in that time, by the rate on both sides of it
_BESIDE = 8  # arrivals from which that rate is taken


@dataclass(frozen=True, eq=False)
class Seen:
    """Unbroken clips, laid end to end in time. A party is one person alone, or one group."""

    motion: Motion
    starts: Array  # (clip,) s on the motion's clock
    lengths: Array  # (clip,) s
    clocks: Array  # (clip,) s from the midnight of day 0 to each start; NaN with no time of day
    inferred: bool  # whether any of the groups were
    recordings: tuple[Tracks, ...]  # as given, with their groups

    @property
    def seconds(self) -> float:
        return float(self.lengths.sum())

    @property
    def timed(self) -> bool:
        return bool(np.isfinite(self.clocks).all())

    @cached_property
    def clip(self) -> Array:
        """(row,)"""
        return np.searchsorted(self.starts, self.motion.tracks.time + self.motion.step) - 1

    @cached_property
    def clock(self) -> Array:
        """(row,) s since the midnight of day 0."""
        return self.motion.tracks.time + (self.clocks - self.starts)[self.clip]

    @cached_property
    def party(self) -> Array:
        """(person,)"""
        return self.motion.party[self.motion.tracks.firsts]

    @cached_property
    def sizes(self) -> Array:
        """(party,)"""
        return np.bincount(self.party)

    @cached_property
    def leaders(self) -> Array:
        """(party,): its member who is in view for longest."""
        return least_of(self.party, self.motion.tracks.firsts - self.motion.tracks.lasts)

    @cached_property
    def ends(self) -> Array:
        """(party, 2): its leader's first and last row."""
        return np.c_[self.motion.tracks.firsts, self.motion.tracks.lasts][self.leaders]

    @cached_property
    def cut(self) -> Array:
        """(party, 2): whether it was there as its clip began, and as it ended."""
        clip, step = self.clip[self.ends[:, 0]], self.motion.step
        since = self.motion.tracks.time[self.ends] - self.starts[clip, None]
        return np.c_[since[:, 0] < 1.5 * step, since[:, 1] > self.lengths[clip] - 2.5 * step]

    @cached_property
    def walked(self) -> Array:
        """(row,): m that its person has walked so far, without their swaying as they stand."""
        total = np.cumsum(self.motion.speed * self.motion.moving) * self.motion.step
        return total - total[self.motion.tracks.firsts][self.motion.tracks.who]


def seen_in(recordings: Sequence[Tracks]) -> Seen:
    for one in recordings:
        if not len(one.time):
            raise InputError(f"{one.name}: it holds no rows.")
    step = max((step_for(one) for one in recordings), default=1.0)
    known = tuple(with_groups(one) if one.group is None else one for one in recordings)
    parts, starts, lengths, clocks = [], [0.0], [], []
    people = parties = 0
    for clip in (clip for one in known for clip in _clips(one)):
        first, group = float(clip.time.min()), clip.groups
        counted = np.where(
            group == ALONE, ALONE, parties + np.unique(group, return_inverse=True)[1]
        )
        time = clip.time - first + starts[-1]
        parts.append((time, people + clip.who, clip.position, counted[clip.who]))
        people, parties = people + len(group), parties + len(group)
        lengths.append(clip.duration + step)
        starts.append(starts[-1] + step * (round(clip.duration / step) + 3))
        daytime = np.nan if clip.daytime is None else clip.daytime
        clocks.append((clip.date or 0) * DAY + daytime + first)
    if not parts:
        raise InputError("there are no tracks to learn from.")
    motion = motion_of(Tracks(*map(np.concatenate, zip(*parts, strict=True))), step)  # type: ignore[arg-type]
    if not len(motion.frame):
        raise InputError(f"{known[0].name}: nobody is in view for as long as {2 * step:.2g} s.")
    inferred = any(one.group is None for one in recordings)
    return Seen(motion, np.array(starts[:-1]), np.array(lengths), np.array(clocks), inferred, known)


def _clips(tracks: Tracks) -> list[Tracks]:
    """A place that empties gradually is quiet. One that empties all at once was not watched."""
    order = np.argsort(tracks.time[tracks.firsts])
    came = tracks.time[tracks.firsts][order]
    gone = np.maximum.accumulate(tracks.time[tracks.lasts][order])
    gaps, breaks = came[1:] - gone[:-1], []
    long = np.flatnonzero(gaps > (_UNTIMED_BREAK if tracks.daytime is None else _BREAK)) + 1
    edges = [0, *long.tolist(), len(came)]
    for before, at, after in zip(edges, edges[1:], edges[2:], strict=False):
        low, high = max(before, at - _BESIDE), min(after, at + _BESIDE)
        seconds = gone[at - 1] - came[low] + came[high - 1] - came[at]
        if gaps[at - 1] * (high - low - 2) > _UNLIKELY * seconds and high - low >= _BESIDE:
            breaks.append(came[at])
    if not breaks:
        return [tracks]
    clip = np.searchsorted(breaks, tracks.time, "right")
    rows = np.split(np.argsort(clip, kind="stable"), np.cumsum(np.bincount(clip))[:-1])
    return [replace(tracks.rows(own), notes=()) for own in rows]
