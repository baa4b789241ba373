"""Who is with whom, from how they move.

Each two people who stay near each other get odds of being companions from a few cues, and groups
are joined for as long as the odds between their members stay fair on average. In a
packed stream strangers move as companions do, so tracks that are set apart in time serve as a
control: where they make nearly as many pairs, walking together is taken to show nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.special import expit

from realgap.arrays import Array
from realgap.people.motion import Motion, joined, motion_of
from realgap.people.patterns import MOVING
from realgap.people.tracks import ALONE, Tracks

CUES = ("constant", "distance", "velocity", "overlap", "behind")
WEIGHTS = (2.6, -3.3, -0.4, 2.9, -1.8)
"""Of the log odds, by cue. `benchmarks/people_groups.py` fits and tests them."""

TOO_DENSE = (
    "people walk in so dense a stream that companions cannot be told from strangers, so those who "
    "walk count as alone. A group column would settle it."
)

_GOLDEN = 0.618034  # its multiples spread evenly
_STEP = 0.4  # s: one grid, so that the cues mean the same at any frame rate
_NEAR = 2.5  # m
_LEAST_NEAR = 0.4  # of the time for which both are in view
_LEAST_FRAMES = 3
_LOOKS = 24  # moments at which each pair is looked at
_JOINS = 0.25  # the mean chance between their members at which two groups are one
_SHIFT = 8.0  # s by which tracks are set apart in time, to see what pairs chance makes
_BY_CHANCE, _ENOUGH = 0.6, 10  # so large a share of the walking pairs, and so many, say nothing
_LARGEST_GROUP = 6  # any more who keep together are likelier a queue
_LARGEST = 200  # people linked by likely pairs: any more are a crowd that moves as one


@dataclass(frozen=True, eq=False)
class Candidates:
    """Pairs of people, counted from 0 among those of `motion`."""

    motion: Motion
    a: Array
    b: Array
    cues: Array  # (pair, cue)
    walking: Array


def with_groups(tracks: Tracks, weights: Sequence[float] = WEIGHTS) -> Tracks:
    """The same tracks with inferred groups, in place of any that they had."""
    found = candidates(tracks)
    seen, chance, notes = found.motion.tracks, expit(found.cues @ np.array(weights)), tracks.notes
    control = candidates(replace(tracks, time=tracks.time + tracks.who * _GOLDEN % 1 * _SHIFT))
    false = (control.walking & (control.cues @ np.array(weights) > 0)).sum()
    if false >= max(_ENOUGH, _BY_CHANCE * (found.walking & (chance > 0.5)).sum()):
        chance, notes = np.where(found.walking, 0, chance), (*notes, TOO_DENSE)
    party = _parties(found, chance)
    group = np.full(len(tracks.firsts), ALONE)
    among = np.searchsorted(tracks.person[tracks.firsts], seen.person[seen.firsts])
    group[among] = np.where(np.bincount(party)[party] > 1, party, ALONE)
    return replace(tracks, group=group[tracks.who], notes=notes)


def candidates(tracks: Tracks) -> Candidates:
    motion = motion_of(replace(tracks, group=None), _STEP)
    even, velocity = motion.tracks, motion.velocity
    count, (one, other) = max(len(even.firsts), 1), motion.pairs(_NEAR)
    keys, near = np.unique(even.who[one] * count + even.who[other], return_counts=True)
    first, last = motion.frame[even.firsts], motion.frame[even.lasts]
    a, b = np.divmod(keys, count)
    both = np.minimum(last[a], last[b]) - np.maximum(first[a], first[b]) + 1
    kept = (near >= _LEAST_FRAMES) & (near >= _LEAST_NEAR * both)
    a, b, both = a[kept], b[kept], both[kept]
    looks = (both[:, None] * (np.arange(_LOOKS) + 0.5) / _LOOKS).astype(int)
    frames = np.maximum(first[a], first[b])[:, None] + looks
    one, other = ((even.firsts - first)[who][:, None] + frames for who in (a, b))
    apart, course = even.position[other] - even.position[one], velocity[one] + velocity[other]
    distance, speed = np.linalg.norm(apart, axis=2), np.linalg.norm(course, axis=2)
    behind = np.abs((apart * course).sum(2)) / speed.clip(0.8)
    either = (last - first + 1)[a] + (last - first + 1)[b] - both
    cues = [
        np.ones(len(a)),
        np.log(distance.mean(1).clip(0.5)),
        np.log(0.1 + np.linalg.norm(velocity[one] - velocity[other], axis=2).mean(1)),
        np.log(both / either),
        behind.mean(1),
    ]
    return Candidates(motion, a, b, np.stack(cues, 1), speed.mean(1) > 2 * MOVING)


def _parties(found: Candidates, chance: Array) -> Array:
    """(person,): average linkage, within each set of people that likely pairs connect."""
    count, likely = len(found.motion.tracks.firsts), chance > 0.5
    knot = joined(found.a[likely], found.b[likely], count)
    sizes, party = np.bincount(knot), knot * _LARGEST
    people = np.split(np.argsort(knot, kind="stable"), np.cumsum(sizes)[:-1])
    inside = np.flatnonzero(knot[found.a] == knot[found.b])
    inside = inside[np.argsort(knot[found.a[inside]], kind="stable")]
    pairs = np.split(inside, np.searchsorted(knot[found.a[inside]], np.arange(1, len(sizes))))
    for members, own in zip(people, pairs, strict=True):
        if len(members) > _LARGEST:
            party[members] = -1 - members
        elif len(members) > 2:
            a, b = (np.searchsorted(members, who[own]) for who in (found.a, found.b))
            doubt = 1 - np.eye(len(members))
            doubt[a, b] = doubt[b, a] = 1 - chance[own]
            tree = linkage(squareform(doubt), "average")
            tree[tree[:, 3] > _LARGEST_GROUP, 2] = 1.0
            party[members] += fcluster(tree, 1 - _JOINS, "distance") - 1
    return np.unique(party, return_inverse=True)[1]


def agreement(labelled: Tracks, inferred: Tracks) -> tuple[float, float, float]:
    """Precision, recall and F1 over the pairs of people who share a group, in the same tracks."""

    def pairs(*groups: Array) -> int:
        inside = np.stack(groups, 1)[np.all([group != ALONE for group in groups], 0)]
        sizes = np.unique(inside, axis=0, return_counts=True)[1]
        return int((sizes * (sizes - 1) // 2).sum())

    true, said = pairs(labelled.groups), pairs(inferred.groups)
    right = pairs(labelled.groups, inferred.groups)
    if not true + said:
        return 1.0, 1.0, 1.0
    return right / max(said, 1), right / max(true, 1), 2 * right / (true + said)
