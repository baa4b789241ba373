"""Tracks on one regular time grid, with velocities, and who is near whom."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from realgap.arrays import Array
from realgap.people.patterns import MOVING
from realgap.people.tracks import ALONE, Tracks

_FINEST = 0.2  # s: a finer grid only multiplies the pairs
STRIDE = 0.4  # s over which a velocity is taken, so that a tracker's jitter is no motion
_FAR = 1e3  # m that set one frame apart from the next in a search for neighbours


@dataclass(frozen=True, eq=False)
class Motion:
    """Rows in order of person, then frame, with no frame missing inside a person's track."""

    tracks: Tracks
    frame: Array  # (row,) whole steps since the recording began
    step: float  # s

    @cached_property
    def velocity(self) -> Array:
        """(row, 2) m/s over the coming 0.4 s, or the last 0.4 s of a track."""
        tracks, span = self.tracks, max(1, round(STRIDE / self.step))
        after = np.minimum(np.arange(len(self.frame)) + span, tracks.lasts[tracks.who])
        before = np.maximum(after - span, tracks.firsts[tracks.who])
        moved = tracks.position[after] - tracks.position[before]
        return moved / (np.maximum(after - before, 1) * self.step)[:, None]

    @cached_property
    def speed(self) -> Array:
        return np.linalg.norm(self.velocity, axis=1)

    @cached_property
    def moving(self) -> Array:
        return self.speed > MOVING

    @cached_property
    def party(self) -> Array:
        """(row,): counted from 0. Someone who is in no group is a party of one."""
        who, group = self.tracks.who, self.tracks.group
        mixed = who if group is None else np.where(group == ALONE, -1 - who, group)
        return np.unique(mixed, return_inverse=True)[1]

    def pairs(self, within: float) -> tuple[Array, Array]:
        """The rows of every two people who are that near in one frame; the lower row is first."""
        found = self._tree.query_pairs(within, output_type="ndarray")
        return found[:, 0], found[:, 1]

    def around(self, places: Array, frames: Array, within: float) -> tuple[Array, Array]:
        """Indices of `places`, and the rows of those who are near each in its frame."""
        others = cKDTree(np.c_[places, frames * _FAR], balanced_tree=False)
        found = others.sparse_distance_matrix(self._tree, within, output_type="ndarray")
        return found["i"], found["j"]

    @cached_property
    def density(self) -> Array:
        """(row,): other people a square metre, within a metre. It reads low beside a wall."""
        return np.bincount(np.concatenate(self.pairs(1.0)), minlength=len(self.frame)) / np.pi

    def companions(self) -> tuple[Array, Array]:
        """The rows of every two members of one group in one frame."""
        tree = cKDTree(np.c_[self.party, self.frame], balanced_tree=False)
        found = tree.query_pairs(0.5, output_type="ndarray")
        return found[:, 0], found[:, 1]

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(np.c_[self.tracks.position, self.frame * _FAR], balanced_tree=False)


def step_for(tracks: Tracks) -> float:
    """The tracks' own step, or a whole number of them where that is needlessly fine."""
    own = tracks.step or _FINEST
    return own * max(1, round(_FINEST / own))


def motion_of(tracks: Tracks, step: float | None = None) -> Motion:
    """At `step` seconds, or else at the tracks' own. People seen for under one step drop out."""
    step = step or step_for(tracks)
    start = float(tracks.time.min()) if len(tracks.time) else 0.0
    ticks = (tracks.time - start) / step
    first = np.ceil(ticks[tracks.firsts] - 0.05).astype(int)
    counts = np.floor(ticks[tracks.lasts] + 0.05).astype(int) - first + 1
    counts = np.where(counts > 1, counts, 0)
    who = np.repeat(np.arange(len(counts)), counts)
    frame = first[who] + np.arange(len(who)) - (np.cumsum(counts) - counts)[who]
    # With people laid end to end along one axis, one interpolation serves them all.
    lap = ticks.max(initial=0.0) + 2
    known = ticks + tracks.who * lap
    asked = np.clip(frame, ticks[tracks.firsts][who], ticks[tracks.lasts][who]) + who * lap
    rows = np.interp(asked, known, np.arange(len(known))) if len(known) else asked
    below = rows.astype(int)
    here, ahead = tracks.rows(below), tracks.position[np.minimum(below + 1, len(known) - 1)]
    position = here.position + (rows - below)[:, None] * (ahead - here.position)
    return Motion(replace(here, time=start + frame * step, position=position), frame, step)


def cross(a: Array, b: Array) -> Array:
    """Positive where (..., 2) `b` points to the left of `a`."""
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def quantile_by(keys: Array, values: Array, count: int, share: float = 0.5) -> Array:
    """(count,): that quantile of the values of each key from 0 up; NaN for a key with none."""
    sizes = np.bincount(keys, minlength=count)
    ordered = np.r_[values[np.lexsort((values, keys))], np.nan]
    place = np.where(sizes > 0, np.cumsum(sizes) - sizes + share * (sizes - 1), len(values))
    return (ordered[np.floor(place).astype(int)] + ordered[np.ceil(place).astype(int)]) / 2


def joined(a: Array, b: Array, count: int) -> Array:
    """(count,): a label from 0 up that is the same for all that a chain of pairs links."""
    links = sparse.coo_array((np.ones(len(a), bool), (a, b)), (count, count))
    return sparse.csgraph.connected_components(links, directed=False)[1].astype(int)


def least_of(keys: Array, values: Array) -> Array:
    """For each different key, in order, the index of its least value."""
    order = np.lexsort((values, keys))
    return order[np.unique(keys[order], return_index=True)[1]]
