"""What the logs say near one point, as a quadratic in the features.

Errors within a window are far from independent, so the curvature of the sum of squares overstates
the evidence many times over. The real evidence is measured from how much the windows disagree
about the parameters (a sandwich estimate, with each window's own pull on the fit taken out),
and from how much whole logs do. What the model lacks misleads all windows alike, so it gets a term
of its own.
"""

from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.identification.objective import Point
from realgap.identification.slopes import Slopes
from realgap.identification.unknowns import Unknowns

_FAINT = 0.02  # a direction with less evidence than this, beside the prior's 1, is unseen
_TERMS = 5
_INEXACT = 0.005  # of each value: what smoothing and time steps leave, however clean the logs
_ABSORBED = 0.04  # of the errors' structure: as much again may have gone into each direction
_NEARLY, _SETTLED = 0.05, 1e-3  # steps in the scores that end the search along a ridge, and onto it
_LAGS = 3  # windows over which errors may stay alike


@dataclass(frozen=True)
class Quadratic:
    """The logs' chi-square, as |root @ features - target|²."""

    root: Array
    target: Array


class Evidence:
    """From the errors at a point, and derivatives at or near it."""

    def __init__(self, slopes: Slopes, point: Point) -> None:
        objective = slopes.objective
        self._unknowns = objective.unknowns
        self._overlap = objective.replay.windows.overlap
        self.point, self._logs = point, objective.replay.windows.logs
        (self.features,) = self._unknowns.features(point.scores[None])
        self._steps, self._products = slopes.steps, slopes.products(point)
        self._structure = objective.structure(point)
        self.temper(1.0)

    def temper(self, redundancy: float) -> None:
        """Count every `redundancy` samples as one, and solve for each window's start."""
        self.redundancy, along = redundancy, len(self._steps)
        products = self._products / redundancy
        self._coupling = products[:, along:-1, :along]
        self._own = products[:, along:-1, along:-1] + np.eye(self.point.nudges.shape[1])
        self._pull = products[:, along:-1, -1] + self.point.nudges
        solved = np.linalg.solve(self._own, self._coupling).transpose(0, 2, 1)
        self.curvatures = products[:, :along, :along] - solved @ self._coupling
        self._gradients = products[:, :along, -1] - (solved @ self._pull[..., None])[..., 0]
        sizes, axes = np.linalg.eigh(self.curvatures.sum(axis=0))
        kept = sizes > max(1e-3 * _FAINT**2, 1e-11 * sizes[-1])
        self._sizes, self._whiten = sizes[kept], axes[:, kept] / np.sqrt(sizes[kept])

    def calibrate(self, redundancy: float, most: float) -> float:
        """Find the redundancy at which the windows disagree as much as their curvature implies."""
        for _ in range(3):
            self.temper(redundancy)
            scatter = np.diag(self._scatter())[self._sizes > 1]
            if len(scatter):
                redundancy = float(np.clip(redundancy * scatter.mean(), 1, most))
        self.temper(redundancy)
        return redundancy

    def quadratic(self, by_direction: bool = False) -> Quadratic:
        """With `by_direction`, each direction is trusted by its own scatter, not by the mean."""
        root = (self._whiten * self._sizes).T @ self._steps
        target = root @ self.features - self._whiten.T @ self._gradients.sum(axis=0)
        if not by_direction or not len(root):
            return Quadratic(root, target)
        count, rank = len(self._gradients) / self._overlap, len(root)
        scatter = (count * self._scatter() + rank * np.eye(rank)) / (count + rank)
        sizes, axes = np.linalg.eigh(scatter)
        within = axes * np.maximum(sizes, 0.7) @ axes.T
        inexact = root * (_INEXACT * self.features)
        lacking = _ABSORBED * self._structure / self.redundancy * np.eye(rank)
        sizes, axes = np.linalg.eigh(within + self._between(within) + lacking + inexact @ inexact.T)
        loosen = axes.T / np.sqrt(sizes)[:, None]
        return Quadratic(loosen @ root, loosen @ target)

    def without(self, left_out: Array) -> Array:
        """The scores that a step from here finds with each of some sets of windows left out."""
        found, start = [], self.point.scores
        for kept in ~left_out:
            sizes, axes = np.linalg.eigh(
                self._whiten.T @ self.curvatures[kept].sum(0) @ self._whiten
            )
            sizes = np.sqrt(sizes.clip(1e-6))
            root = (axes * sizes).T @ (self._whiten * self._sizes).T @ self._steps
            pull = (axes / sizes).T @ self._whiten.T @ self._gradients[kept].sum(axis=0)
            target, nowhere = root @ self.features - pull, np.zeros((1, len(start)))
            found.append(settle(self._unknowns, root, target, nowhere, np.ones(1), start)[0])
        return np.array(found)

    def seen(self) -> Array:
        """The directions in the features that hold any evidence, even counted in full."""
        return self.quadratic().root[self._sizes * self.redundancy > _FAINT**2]

    def nudges(self, features: Array, shares: Array) -> Array:
        """The starts that go best with each of several sets of features. Each heeds its own errors
        by its share, (set, window)."""
        steps = (features - self.features) @ self._steps.T
        pull = shares[..., None] * self._pull + np.einsum("wnd,sd->swn", self._coupling, steps)
        return self.point.nudges - np.linalg.solve(self._own, pull[..., None])[..., 0]

    def falls(self, scores: Array, nudges: Array) -> Array:
        """(set, window): how far the chi-square should fall, with the priors, at these points."""
        along = (self._unknowns.features(scores) - self.features) @ self._steps.T
        along = np.repeat(along[:, None], nudges.shape[1], axis=1)
        moves = np.concatenate([along, nudges - self.point.nudges], axis=2).transpose(1, 0, 2)
        curvatures, gradients = self._products[:, :-1, :-1], self._products[:, -1:, :-1]
        logs = ((moves @ curvatures + 2 * gradients) * moves).sum(axis=2).T / self.redundancy
        shared = (self.point.scores**2 - scores**2).sum(axis=1, keepdims=True) / nudges.shape[1]
        return shared + (self.point.nudges**2 - nudges**2).sum(axis=2) - logs

    def squared_length(self, scores: Array) -> float:
        """Of the step to these scores, in the deviations that the twin's intervals would have."""
        moved = self._unknowns.features(scores[None])[0] - self.features
        seen = self.quadratic(by_direction=True).root @ moved
        return float(seen @ seen)

    def _pulls(self, curvatures: Array, gradients: Array) -> Array:
        """The whitened gradient of each part of the logs, as if it had not drawn the fit to it."""

        def leveraged(pulls: Array) -> Array:
            return (curvatures @ (pulls @ self._whiten.T)[..., None])[..., 0] @ self._whiten

        gradients = gradients @ self._whiten
        pulls = term = gradients - leveraged(gradients.sum(axis=0))  # as at the logs' own optimum
        # The series of 1 / √(1 - leverage). Cut short, it stays finite where one part decides all.
        for power in range(1, _TERMS + 1):
            term = (1 - 0.5 / power) * leveraged(term)
            pulls = pulls + term
        return pulls

    def _between(self, within: Array) -> Array:
        """The covariance that whole logs show beyond what their windows' scatter accounts for."""
        members = (self._logs == np.unique(self._logs)[:, None]) * 1.0
        pulls = self._pulls(np.tensordot(members, self.curvatures, 1), members @ self._gradients)
        between = pulls.T @ pulls
        ratio = np.trace(np.linalg.solve(within, between)) / len(within)
        return between * (1 - 1 / max(ratio, 1))

    def _scatter(self) -> Array:
        """The covariance of the whitened gradient; the identity if the weights are honest."""
        gradients = self._pulls(self.curvatures, self._gradients)
        alone, near = gradients.T @ gradients, np.zeros((len(self._sizes),) * 2)
        for lag in range(1, (_LAGS + 1) * self._overlap):
            same_log = (self._logs[lag:] == self._logs[:-lag])[:, None]
            product = (gradients[lag:] * same_log).T @ gradients[:-lag]
            near += min(1, (_LAGS + 1 - lag / self._overlap) / (_LAGS + 0.5)) * (
                product + product.T
            )
        # Under a periodic command, model errors of neighbours cancel by luck: give no credit.
        sizes, axes = np.linalg.eigh(near)
        return alone + axes * sizes.clip(0) @ axes.T


def settle(
    unknowns: Unknowns,
    root: Array,
    targets: Array,
    anchors: Array,
    pulls: Array,
    start: Array,
    rounds: int = 8,
) -> Array:
    """Minimise |root @ features - target|² + pull × |scores - anchor|², for several sets at once.

    It runs no simulation. The last rounds heed the logs alone, so that every result is on their
    ridge even where the rounds were too few for it to settle along the ridge.
    """
    if not len(root):
        return anchors
    scores = np.broadcast_to(start, anchors.shape).copy()
    anchored = rounds
    for turn in range(rounds + 3):
        features, slopes = unknowns.linearised(scores)
        slopes, reached = root @ slopes, features @ root.T
        free = (anchors - scores) * (turn < anchored)
        miss = targets - reached - (slopes @ free[..., None])[..., 0]
        gram = slopes @ slopes.mT + pulls[:, None, None] * np.eye(len(root))
        step = free + (slopes.mT @ np.linalg.solve(gram, miss[..., None]))[..., 0]
        lengths = np.abs(step).max(axis=1, keepdims=True)
        if turn < anchored and (turn == rounds - 1 or lengths.max() < _NEARLY):
            targets, anchored = reached + (slopes @ step[..., None])[..., 0], turn + 1
        scores += step / np.maximum(1, lengths * (1 + min(turn, rounds) / 3) / 2)
        if lengths.max() < _SETTLED or turn == anchored + 2:
            break
    return scores
