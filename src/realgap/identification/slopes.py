"""How the predictions change with the unknowns and with each window's start."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Self

import numpy as np

from realgap.arrays import Array
from realgap.identification.objective import Objective, Point

_STEP = 1e-6
_MOST_KEPT = 50_000_000  # numbers of four bytes


class Slopes:
    """Finite differences at one point. Kept, they serve the points near it as well.

    `seen` (direction, feature) limits them to what the logs can see.
    """

    def __init__(self, objective: Objective, point: Point, seen: Array | None = None) -> None:
        self.objective, self.point, self._seen = objective, point, seen
        self._orient()
        along, states = self.directions.shape[1], point.nudges.shape[1]
        self.worlds = along + states + 1
        """How many replay each window."""
        self.kept = self.worlds * point.errors.size <= _MOST_KEPT
        self._parts = list(self._simulated(_differences)) if self.kept else []

    def _orient(self) -> None:
        by_score, seen = self.objective.unknowns.slopes(self.point.scores[None])[0], self._seen
        if seen is None or not len(seen):
            seen, directions = np.eye(len(by_score)), np.eye(by_score.shape[1])
        else:
            directions = np.linalg.svd(seen @ by_score, full_matrices=False)[2].T
        self.directions: Array = directions
        """(unknown, direction), in the scores."""
        self.steps: Array = np.linalg.pinv(seen @ by_score @ directions, rcond=1e-9) @ seen
        """(direction, feature): how far along each a change in the features leads."""

    def hold(self, name: str, value: float) -> Self:
        """Leave out one of all the unknowns, which has this value at the point."""
        objective, point = self.objective, self.point
        place = objective.unknowns.names.index(name)
        objective.unknowns = objective.unknowns.holding(name, value)
        self.point = Point(np.delete(point.scores, place), point.nudges, point.errors)
        self._parts = [(rows, np.delete(part, place, axis=1)) for rows, part in self._parts]
        self.worlds -= 1
        self._orient()
        return self

    def weighted(self, point: Point) -> Array:
        """(window, row, sample): along each direction, by each nudge, and the point's errors."""
        return self._reduced(point, _weighted)

    def products(self, point: Point) -> Array:
        """(window, row, row): the inner products of those."""
        return self._reduced(point, _products)

    def _reduced(self, point: Point, reduce: Callable[..., Array]) -> Array:
        reduce = partial(reduce, *self.objective.weighing(point))
        if self.kept:
            return np.concatenate([reduce(rows, part) for rows, part in self._parts])
        parts = self._simulated(lambda rows, predicted: reduce(rows, _differences(rows, predicted)))
        return np.concatenate([part for _, part in parts])

    def _simulated(self, reduce: Callable[[slice, Array], Array]) -> Iterator[tuple[slice, Array]]:
        along, point = self.directions.shape[1], self.point
        moves = _STEP * np.eye(self.worlds, self.worlds - 1)
        values = self.objective.unknowns.values(point.scores + moves[:, :along] @ self.directions.T)
        return self.objective.rough.in_parts(values, point.nudges + moves[:, None, along:], reduce)


def _differences(rows: slice, predicted: Array) -> Array:
    """(window, row, sample), with the signals side by side."""
    changes = (predicted[:-1] - predicted[-1]).reshape(len(predicted) - 1, predicted.shape[1], -1)
    return changes.transpose(1, 0, 2).astype(np.float32, order="C")


def _weighted(factors: Array, errors: Array, rows: slice, differences: Array) -> Array:
    count, width, samples = differences.shape
    slopes = np.empty((count, width + 1, samples))
    np.multiply(differences, factors[rows, None] / _STEP, out=slopes[:, :-1])
    slopes[:, -1] = errors[rows]
    slopes[~np.isfinite(slopes.sum(axis=(1, 2)))] = 0  # a simulation blew up
    return slopes


def _products(factors: Array, errors: Array, rows: slice, differences: Array) -> Array:
    slopes = _weighted(factors, errors, rows, differences)
    return slopes @ slopes.mT
