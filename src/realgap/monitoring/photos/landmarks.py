"""Whether the whole view has moved, or only things in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from realgap.arrays import Array

SIDE = 480  # px along the longer side, at which views are matched
STILL = 1.0  # px, within which a landmark has not moved
_CELL = 30  # px. Evidence is counted in cells, so that one richly patterned thing cannot outvote
_FEWEST = 6  # cells
_STAYED = 0.25  # if so many cells stay for each that moves, a thing has moved and not the camera


@dataclass(frozen=True, eq=False)
class Landmarks:
    places: Array  # (landmark, 2), px
    looks: Array  # (landmark, 128)

    def __getitem__(self, which: Array) -> "Landmarks":
        return Landmarks(self.places[which], self.looks[which])

    @property
    def cells(self) -> int:
        return _count(self.places)


@dataclass(frozen=True, eq=False)
class Move:
    matrix: Array  # (2, 3), from the old pixels to the new
    distance: float  # px that the landmarks have moved, in the mean
    shift: Array  # px to the right and down, in the mean
    roll: float  # rad, clockwise


def landmarks_of(picture: Array) -> Landmarks:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    levelled = cv2.convertScaleAbs(grey, alpha=50 / max(float(grey.std()), 4) / 1.2)
    points, looks = cv2.SIFT.create(1500, contrastThreshold=0.02).detectAndCompute(levelled, None)
    places = np.array([point.pt for point in points], np.float32).reshape(-1, 2)
    order = np.lexsort([[point.angle for point in points], *places.T])  # threads shuffle them
    return Landmarks(places, looks if points else np.zeros((0, 128), np.float32))[order]


def lasting(views: Sequence[Landmarks]) -> Landmarks:
    """The landmarks that several views of a fixed camera have in one place."""
    if len(views) < 3:
        return views[-1]
    kept = []
    for index, view in enumerate(views):
        seen = np.zeros(len(view.places), bool)
        for other in views[index + 1 :]:
            ours, theirs = _matched(view, other)
            seen[ours[_apart(view.places[ours], other.places[theirs]) < STILL]] = True
        kept.append(view[seen])
    places, looks = (np.vstack([getattr(k, name) for k in kept]) for name in ("places", "looks"))
    return Landmarks(places, looks)[np.unique(places // 2, axis=0, return_index=True)[1]]


def move_between(old: Landmarks, new: Landmarks) -> Move | None:
    """How the view has moved; None if too little of it is recognised."""
    ours, theirs = _matched(old, new)
    before, after = old.places[ours], new.places[theirs]
    order = np.argsort(cells := _cells(before), kind="stable")
    rank = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    voters = order[rank < 3]
    if not (found := _fitted(before[voters], after[voters])):
        return None
    moved = _apart(before @ found.matrix[:, :2].T + found.matrix[:, 2], after) < 1.5 * STILL
    stayed = _apart(before, after) < STILL
    if _count(before[stayed & ~moved]) >= max(_FEWEST, _STAYED * _count(before[moved])):
        return _fitted(before[stayed], after[stayed])
    return found


def _fitted(before: Array, after: Array) -> Move | None:
    if _count(before) < _FEWEST:
        return None
    matrix, inliers = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=1.5 * STILL)
    if matrix is None:
        return None
    before, after = (places[inliers.ravel() > 0] for places in (before, after))
    if min(_count(before), _count(after)) < _FEWEST:
        return None
    steps = before @ matrix[:, :2].T + matrix[:, 2] - before
    roll = float(np.arctan2(matrix[1, 0], matrix[0, 0]))
    return Move(matrix, float(np.linalg.norm(steps, axis=1).mean()), steps.mean(axis=0), roll)


def _matched(old: Landmarks, new: Landmarks) -> tuple[Array, Array]:
    """Indices into both, of those that look much more like each other than like any other."""
    if len(old.places) < 1 or len(new.places) < 2:
        return np.zeros(0, int), np.zeros(0, int)
    squares = np.square(old.looks).sum(1)[:, None] + np.square(new.looks).sum(1)
    squares -= 2 * old.looks @ new.looks.T
    best, second = np.partition(squares, 1, axis=1)[:, :2].T
    clear = np.flatnonzero(best < 0.75**2 * second)
    return clear, squares[clear].argmin(axis=1)


def _apart(first: Array, second: Array) -> Array:
    return np.linalg.norm(first - second, axis=1)


def _cells(places: Array) -> Array:
    return (places // _CELL).astype(int) @ (1, SIDE)


def _count(places: Array) -> int:
    return len(np.unique(_cells(places)))
