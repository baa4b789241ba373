"""Where people come into view and leave it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from realgap.arrays import Array
from realgap.errors import several
from realgap.people.learning.area import inside
from realgap.people.motion import joined
from realgap.people.patterns import FEWEST, Gate, point

MOST_GATES = 24
_REACHES = (0.7, 1.5, 3.0)  # m between neighbours in one gate: tight gates are found first
_BIN = 0.2  # m
_LONGEST, _THICKEST = 2.0, 0.6  # m: standard deviations along a gate and across it
_PART_OF = 1.0  # m from a gate within which a stray end is one of its own


def learn_gates(places: Array, shape: Any) -> dict[str, Gate]:
    """From the ends of tracks, (end, 2). The busiest comes first."""
    left, found = places[_near(places, shape)], list[Array]()
    for reach in _REACHES:
        labels = knots(left, reach, FEWEST + len(places) // 300) if len(left) else np.zeros(0, int)
        found += [
            part for k in np.unique(labels[labels >= 0]) for part in _parts(left[labels == k])
        ]
        left = left[labels < 0]
        if found and len(left):
            left = left[distances(left, np.array([_line(own) for own in found])).min(1) > _PART_OF]
    if len(found) < 2:  # too few to cluster: the two ends of the place stand in
        found = [half for half in _halves(places) if len(half)]
    found = sorted(found, key=len, reverse=True)[:MOST_GATES]
    lines = [_line(own) if len(own) >= FEWEST else np.round([own.mean(0)] * 2) for own in found]
    ends = np.array([inside(shape, line) for line in lines])
    counts = np.bincount(distances(places, ends).argmin(1), minlength=len(ends))
    return {
        f"gate {number}": Gate(
            (point(ends[k, 0]), point(ends[k, 1])),
            seen=int(counts[k]),
            evidence=f"{several(counts[k], 'party')} came or went here",
        )
        for number, k in enumerate(np.argsort(-counts, kind="stable"), 1)
        if counts[k]
    }


def distances(places: Array, lines: Array) -> Array:
    """(place, line) m, for lines given by their ends as (line, 2, 2)."""
    along, offset = lines[:, 1] - lines[:, 0], places[:, None] - lines[:, 0]
    share = ((offset * along).sum(2) / (along**2).sum(1).clip(1e-12)).clip(0, 1)
    return np.linalg.norm(offset - share[..., None] * along, axis=2)


def _near(places: Array, shape: Any) -> Array:
    return np.linalg.norm(inside(shape, places) - places, axis=1) < 3.0


def knots(places: Array, reach: float, least: int) -> Array:
    """A label for each place with `least` others in reach, the same along a chain; else -1."""
    bins, which, counts = np.unique(
        np.round(places / _BIN), axis=0, return_inverse=True, return_counts=True
    )
    a, b = cKDTree(bins * _BIN).query_pairs(reach, output_type="ndarray").T
    around = counts + np.bincount(np.r_[a, b], counts[np.r_[b, a]], len(bins))
    core = around >= least
    both = core[a] & core[b]
    labels = np.where(core, joined(a[both], b[both], len(bins)), -1)[which]
    return np.where(np.bincount(labels + 1)[labels + 1] >= FEWEST, labels, -1)


def _axes(places: Array) -> tuple[Array, Array]:
    """Standard deviations across and along, and those directions as columns."""
    variances, directions = np.linalg.eigh(np.cov(places.T, ddof=0))
    return np.sqrt(variances.clip(0)), directions


def _halves(places: Array) -> tuple[Array, Array]:
    along = (places - places.mean(0)) @ _axes(places)[1][:, 1]
    return places[along < 0], places[along >= 0]


def _parts(places: Array) -> Iterator[Array]:
    across, along = _axes(places)[0]
    halves = _halves(places)
    if (along > _LONGEST or across > _THICKEST) and min(map(len, halves)) >= FEWEST:
        for half in halves:
            yield from _parts(half)
    else:
        yield places


def _line(places: Array) -> Array:
    """The ends of the line along which an even spread has their mean and their variance."""
    (_, deviation), directions = _axes(places)
    along = (places - places.mean(0)) @ directions[:, 1]
    reach = (np.sqrt(3) * deviation * np.array([-1, 1])).clip(along.min(), along.max())
    return places.mean(0) + reach[:, None] * directions[:, 1]
