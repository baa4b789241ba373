"""Figures of a crowd, taken the same way from real and from simulated tracks."""

import math
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.people.motion import Motion, cross, least_of, motion_of
from realgap.people.tracks import Tracks

NEAR = 2.0  # m within which two people have met
BRUSH = 0.3  # m between centres
_HEAD_ON = math.cos(math.radians(135))


@dataclass(frozen=True)
class Measures:
    """NaN where there was nothing to measure. Strangers are people who share no group."""

    speed: float  # m/s: the median over the time for which people move, above 0.2 m/s
    standing: float  # the share of people's time that is slower
    grouped: float  # the share of people who are in a group
    crossed: float  # of strangers within 2 m of two companions' middle, those who pass between
    brushed: float  # of strangers who come within 2 m of each other, those within 0.3 m
    right: float  # the share of head-on meetings in which both keep to their right
    room: float  # m: the median closest approach in those meetings
    spacing: float  # m: the median from a walking member of a group to the nearest companion
    present: float  # people in view, on average
    people: int


@dataclass(frozen=True, eq=False)
class Meetings:
    """One entry for each two strangers who came within 2 m, at their closest."""

    row: Array  # of the first of them
    distance: Array  # m
    head_on: Array  # whether both walked, in opposite directions, and got past each other
    right: Array  # whether each had the other on their left


@dataclass(frozen=True, eq=False)
class Approaches:
    """One entry for each two companions and each stranger who came within 2 m of their middle."""

    row: Array  # of the stranger, at their closest
    distance: Array  # m from the middle
    between: Array  # whether the stranger ever crossed the line between them


def measure(tracks: Tracks, step: float | None = None) -> Measures:
    """Sampled each `step` seconds, or as the tracks are. Tracks with no groups count as alone."""
    return measures_of(motion_of(tracks, step))


def measures_of(motion: Motion) -> Measures:
    met, near = meetings(motion), approaches(motion)
    return Measures(
        speed=median(motion.speed[motion.moving]),
        standing=mean(~motion.moving),
        grouped=mean(grouped(motion)),
        crossed=mean(near.between),
        brushed=mean(met.distance < BRUSH),
        right=mean(met.right[met.head_on]),
        room=median(met.distance[met.head_on]),
        spacing=median(spacings(motion)[1]),
        present=len(motion.frame) / int(motion.frame.max(initial=0) + 1),
        people=len(motion.tracks.firsts),
    )


def grouped(motion: Motion) -> Array:
    """(person,): whether someone else in the tracks shares their group."""
    count = max(len(motion.tracks.firsts), 1)
    party, who = np.divmod(np.unique(motion.party * count + motion.tracks.who), count)
    return np.isin(np.arange(len(motion.tracks.firsts)), who[np.bincount(party)[party] > 1])


def meetings(motion: Motion) -> Meetings:
    tracks, (a, b) = motion.tracks, motion.pairs(NEAR)
    strangers = motion.party[a] != motion.party[b]
    a, b = a[strangers], b[strangers]
    distance = np.linalg.norm(tracks.position[b] - tracks.position[a], axis=1)
    closest = least_of(tracks.who[a] * len(tracks.firsts) + tracks.who[b], distance)
    a, b = a[closest], b[closest]
    mine, theirs = motion.velocity[a], motion.velocity[b]
    opposed = (mine * theirs).sum(1) < _HEAD_ON * motion.speed[a] * motion.speed[b]
    cut_off = np.isin([a, b], np.r_[tracks.firsts, tracks.lasts]).any(0)
    head_on = opposed & motion.moving[a] & motion.moving[b] & ~cut_off
    right = cross(mine - theirs, tracks.position[b] - tracks.position[a]) > 0
    return Meetings(a, distance[closest], head_on, right)


def approaches(motion: Motion) -> Approaches:
    tracks, (a, b) = motion.tracks, motion.companions()
    place, count = tracks.position, len(tracks.firsts)
    couple = np.unique(tracks.who[a] * count + tracks.who[b], return_inverse=True)[1]
    which, other = motion.around((place[a] + place[b]) / 2, motion.frame[a], NEAR)
    strange = motion.party[other] != motion.party[a[which]]
    which, other = which[strange], other[strange]
    a, b = a[which], b[which]
    distance = np.linalg.norm(place[other] - (place[a] + place[b]) / 2, axis=1)

    def sides(on: Array | int) -> tuple[Array, Array]:
        """Where the stranger is, as (across, along) the line from one companion to the other."""
        line, offset = place[b + on] - place[a + on], place[other + on] - place[a + on]
        return cross(line, offset), (line * offset).sum(1) / (line**2).sum(1).clip(1e-12)

    goes_on = ~np.isin([a, b, other], tracks.lasts).any(0)
    (before, along), (after, onward) = sides(0), sides(goes_on.astype(int))
    turned = (before > 0) != (after > 0)
    where = along + (onward - along) * before / np.where(turned, before - after, 1)
    keys = couple[which] * count + tracks.who[other]
    closest = least_of(keys, distance)
    between = np.isin(keys[closest], keys[turned & (where > 0) & (where < 1)])
    return Approaches(other[closest], distance[closest], between)


def spacings(motion: Motion) -> tuple[Array, Array]:
    """The rows of walking members of groups, and the metres to each one's nearest companion."""
    a, b = motion.companions()
    a, b = np.r_[a, b], np.r_[b, a]
    distance = np.linalg.norm(motion.tracks.position[a] - motion.tracks.position[b], axis=1)
    nearest = least_of(a, distance)
    nearest = nearest[motion.moving[a[nearest]]]
    return a[nearest], distance[nearest]


def mean(values: Array) -> float:
    return float(np.mean(values)) if len(values) else math.nan


def median(values: Array) -> float:
    return float(np.median(values)) if len(values) else math.nan
