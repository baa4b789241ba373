"""A log seen through a twin: how far each short window is from what the twin expects."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from realgap.arrays import Array
from realgap.identification.replay import Replay
from realgap.identification.windows import Windows, cut_windows, sample_period
from realgap.logs import Log
from realgap.robot import Robot
from realgap.robot.signals import sensor_of
from realgap.worlds import Twin

Values = Mapping[str, float]
MISFIT = 4.0  # a typical window's, past which a robot does not match: twice the expected error
_SECONDS = 0.2
_FEW = 20  # windows; with fewer, they overlap
_SAMPLES = 24  # of the twin's spread
_INDEPENDENT = 4.0  # samples that a signal's errors in one window count as
_LOOSE = 3.0  # on a start's standard error
_INEXACT = 0.02  # of the motion in a window, for smoothing and time steps
_UNVALIDATED = 0.1  # and the same for a twin that has no score
_MOST_DOUBT = 25.0
_BLOWN = 1e3


def short_windows(robot: Robot, logs: Sequence[Log], seconds: float | None = None) -> Windows:
    """Short enough that an unstable robot stays near its log."""
    seconds = seconds or max(_SECONDS, 6 * sample_period(logs))
    few = sum(log.seconds for log in logs) < _FEW * seconds
    return cut_windows(robot, logs, seconds, overlap=1 + few)


class Lens:
    """Errors are in units of those to expect: from the sensors' noise, the twin's own score on
    left-out data, and the doubt that its spread leaves. What a slightly different start of a
    window would account for is taken out. So a `misfit` up to about 1 is a match.
    """

    def __init__(
        self, twin: Twin, windows: Windows, like: "Lens | None" = None, samples: int = _SAMPLES
    ) -> None:
        """With `like`, it keeps that lens's time step and makes do with few worlds, for speed."""
        self.twin, self.windows = twin, windows
        self.usual = twin.spread.completed(twin.spread.best)
        replay = Replay(twin.robot, windows)
        self.predicted = replay.predict(_columns([self.usual]))[0]
        """At the twin's best values, (window, signal, sample)."""
        self._weights = self._expected_weights()
        self._replays, self._timestep, self._coarse_error = (
            {twin.robot: replay},
            replay.timestep,
            0.0,
        )
        self._coarsen(replay, like)
        self._first = self._raw([self.usual], twin.robot)[0]
        states, self._scale = len(replay.starts.errors), np.ones((len(windows), 1))
        nudges = np.repeat(np.eye(states)[:, None], len(windows), axis=1)
        moved = (
            self._raw([self.usual] * states, twin.robot, nudges) if states else self._first[None]
        )
        self._starts = _LOOSE * (moved - self._first).transpose(1, 0, 2)
        gram = self._starts @ self._starts.transpose(0, 2, 1)
        self._undone = np.linalg.solve(gram + np.eye(gram.shape[1]), self._starts)
        rows = twin.spread.samples
        count = min(max(map(len, rows.values()), default=0), 6 if like else samples)
        drawn = [{name: values[k] for name, values in rows.items()} for k in range(count)]
        self.doubts = self._projected(
            self._raw([{**self.usual, **d} for d in drawn or [{}]], twin.robot) - self._first
        )
        """What each of a few worlds of the spread changes, as `errors` would give it."""
        self._scale = (1 + np.minimum(self.misfit(self.doubts).mean(axis=0), _MOST_DOUBT))[
            :, None
        ] ** -0.5
        self.doubts = self.doubts * self._scale
        self.base = self._projected(self._first[None])[0]
        """The errors at the twin's best values."""

    def errors(self, changes: Sequence[Values], robot: Robot | None = None) -> Array:
        """(set, window, sample), with each set of values changed; `robot` may have more effects."""
        return self._projected(
            self._raw([{**self.usual, **c} for c in changes], robot or self.twin.robot)
        )

    def prediction(self, changes: Values) -> Array:
        """As `predicted`, with these values changed."""
        replay = self._replays[self.twin.robot]
        return replay.predict(_columns([{**self.usual, **changes}]))[0] - self._coarse_error

    def misfit(self, errors: Array) -> Array:
        """The mean square of each window."""
        return np.square(errors).sum(axis=-1) / (_INDEPENDENT * len(self.windows.signals))

    def worst_signal(self, rows: Array) -> str:
        squares = np.square(self.base[rows]).reshape(-1, *self.windows.measured.shape[1:])
        return self.windows.signals[int(squares.sum(axis=(0, 2)).argmax())]

    def _raw(self, sets: Sequence[Values], robot: Robot, nudges: Array | None = None) -> Array:
        if robot not in self._replays:
            self._replays[robot] = Replay(robot, self.windows, self._timestep)
        predicted = self._replays[robot].predict(_columns(sets), nudges) - self._coarse_error
        errors = np.nan_to_num((predicted - self.windows.measured) * self._weights, nan=_BLOWN)
        return errors.clip(-_BLOWN, _BLOWN).reshape(*errors.shape[:2], -1)

    def _projected(self, errors: Array) -> Array:
        by_window = errors.transpose(1, 0, 2)
        left = by_window - by_window @ self._starts.transpose(0, 2, 1) @ self._undone
        return left.transpose(1, 0, 2) * self._scale

    def _expected_weights(self) -> Array:
        windows, score = self.windows, self.twin.validation
        travel = np.where(windows.valid, windows.measured, windows.measured[..., :1]).std(axis=2)
        expected = []
        for name, moved in zip(windows.signals, travel.T, strict=True):
            noise, gap = self.usual[f"{sensor_of(name)}.noise"], 0.0
            if score and (scored := score.twin.get(name.partition("[")[0])):
                gap = (
                    math.sqrt(max(scored**2 - noise**2, 0))
                    * min(windows.seconds / score.seconds, 1)
                    / 2
                )
            inexact = (_INEXACT if score else _UNVALIDATED) * (moved + np.median(moved))
            expected.append(np.sqrt(noise**2 + gap**2 + inexact**2 + 1e-12))
        share = windows.valid * _INDEPENDENT / windows.valid.sum(axis=2, keepdims=True).clip(1)
        return np.sqrt(share) / np.transpose(expected)[..., None]

    def _coarsen(self, replay: Replay, like: "Lens | None") -> None:
        """Compare hypotheses at a longer time step, less its error, where that error is small."""
        for factor in (5, 2):
            if replay.ticks >= 18 * factor and (
                not like or like._timestep >= 0.99 * factor * replay.timestep
            ):
                rough = Replay(replay.robot, self.windows, replay.timestep * factor)
                apart = rough.predict(_columns([self.usual]))[0] - self.predicted
                if (
                    np.quantile(self.misfit((apart * self._weights).reshape(len(apart), -1)), 0.9)
                    < 2
                ):
                    self._replays, self._timestep = {replay.robot: rough}, rough.timestep
                    self._coarse_error = apart
                    return


def _columns(sets: Sequence[Values]) -> dict[str, Array]:
    return {name: np.array([values[name] for values in sets]) for name in sets[0]}
