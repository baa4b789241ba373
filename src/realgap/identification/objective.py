"""How badly a set of values predicts the logs, and how that changes with the values."""

from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.identification.replay import Replay
from realgap.identification.unknowns import Unknowns
from realgap.identification.windows import SAMPLES

_TINY = 1e-6  # in the scores
_BAD = 10.0  # a window whose mean square is this many times the usual has half a say
_WILD = 3.0  # a sample this many deviations off counts less, after Huber
_BLOWN = 1e3  # the error, in deviations, of a window whose simulation blew up


@dataclass(frozen=True)
class Point:
    scores: Array  # (unknown,)
    nudges: Array  # (window, state)
    errors: Array  # (window, signal, sample): predicted less measured


class Objective:
    """A robust sum of squares over windows, each signal in units of its own typical error."""

    def __init__(self, replay: Replay, unknowns: Unknowns) -> None:
        self.replay, self.unknowns = replay, unknowns
        self.rough = replay
        """The replay that derivatives are taken in."""
        windows = replay.windows
        counts = windows.valid.sum(axis=2, keepdims=True)
        # A window counts by its length, not by its log's rate.
        self._share = windows.valid * windows.filled[:, None, None] * SAMPLES / counts.clip(1)
        self._sizes = self._share.sum(axis=(1, 2)).clip(1e-9)
        shown = np.where(windows.valid, windows.measured, windows.measured[..., :1])
        self._travel = shown.std(axis=2)
        self._floors = np.maximum(1e-3 * np.sqrt(np.mean(self._travel**2, axis=0)), 1e-6)
        self.deviations = self._floors
        """(signal,): the typical error."""

    def points(self, scores: Array, nudges: Array) -> list[Point]:
        predicted = self.replay.predict(self.unknowns.values(scores), nudges)
        errors = (predicted - self.replay.windows.measured) * self.replay.windows.valid
        return [Point(*parts) for parts in zip(scores, nudges, errors, strict=True)]

    def rescale(self, point: Point) -> None:
        """Take each signal's typical error from this point."""
        known = np.isfinite(point.errors).all(axis=(1, 2))
        moving = (self._travel > 10 * self._floors).any(axis=1)
        rows = known & moving if (known & moving).any() else known
        errors, share = point.errors[rows], self._share[rows]
        if not rows.any():
            return
        squares = (share * errors**2).sum(axis=2) / share.sum(axis=2).clip(1e-9)
        self.deviations = np.maximum(np.sqrt(np.median(squares, axis=0)), self._floors)
        for _ in range(10):
            weights = (self._weights(point)[0] * self._share)[rows]
            variance = (weights * errors**2).sum(axis=(0, 2)) / weights.sum(axis=(0, 2)).clip(1e-9)
            self.deviations = np.maximum(np.sqrt(variance), self._floors)

    def costs(self, point: Point) -> Array:
        """(window,), on the scale of a chi-square with every sample independent."""
        return self._sizes * _BAD * np.arctan(self._weights(point)[1] / _BAD)

    def _standard(self, errors: Array) -> Array:
        standard = errors / self.deviations[:, None]
        return np.fmin(standard, _BLOWN, out=standard).clip(-_BLOWN, out=standard)  # NaN too

    def _weights(self, point: Point) -> tuple[Array, Array]:
        """Each sample's weight, and each window's mean square."""
        size = np.abs(self._standard(point.errors))
        near = np.minimum(size, _WILD)
        squares = (self._share * near * (2 * size - near)).sum(axis=(1, 2)) / self._sizes
        window = 1 / (1 + (squares / _BAD) ** 2)
        return window[:, None, None] * _WILD / np.maximum(size, _WILD), squares

    def coarsen(self, point: Point) -> None:
        """Take derivatives at a longer time step, if that predicts nearly the same motion.

        Errors are always found at the model's own step, so this moves the result very little.
        """
        replay, values = self.replay, self.unknowns.values(point.scores + np.c_[[0, _TINY]])
        exact = point.errors + replay.windows.measured
        for factor in (5, 2):
            if replay.ticks < 10 * factor:
                continue
            rough = Replay(replay.robot, replay.windows, replay.timestep * factor)
            found, moved = rough.predict(values, np.stack([point.nudges] * 2))
            apart = np.abs(found - [exact, moved]) * replay.windows.valid
            off, erratic = np.percentile(np.nan_to_num(apart, nan=1e9).max(axis=3), 80, axis=1)
            # A stiff loop may chatter at the longer step, with derivatives that are mere noise.
            if ((off < 200 * self._floors + self.deviations) & (erratic < self._floors)).all():
                self.rough = rough
                return
        self.rough = replay

    def weighing(self, point: Point) -> tuple[Array, Array]:
        """The factors that make least squares of the loss near a point, and its errors with them.

        Both are (window, sample), with the signals side by side. Errors that blew up are NaN.
        """
        roots = np.sqrt(self._weights(point)[0] * self._share)
        errors = self._standard(point.errors) * roots
        errors[np.isnan(point.errors[:, 0, 0])] = np.nan
        factors = roots / self.deviations[:, None]
        return factors.reshape(len(roots), -1), errors.reshape(len(roots), -1)

    def weighted(self, point: Point, changes: Array) -> Array:
        """Changes (set, window, signal, sample) to the predictions, as `Slopes` weighs them."""
        changes = self._standard(changes) * np.sqrt(self._weights(point)[0] * self._share)
        return changes.reshape(*changes.shape[:2], -1).transpose(1, 0, 2)

    def structure(self, point: Point) -> float:
        """The part of the weighted squared errors that lasts from one sample to the next."""
        errors = self._standard(point.errors) * np.sqrt(self._weights(point)[0] * self._share)
        return max(float((errors[..., 1:] * errors[..., :-1]).sum()), 0.0)

    @property
    def negligible(self) -> Array:
        """(window,): the cost of errors so small that time steps and smoothing may cause them."""
        return (self._share * (3 * self._floors / self.deviations)[:, None] ** 2).sum(axis=(1, 2))
