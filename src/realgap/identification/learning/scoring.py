"""White, grey and black side by side, replayed over the same windows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array, Named
from realgap.identification.comparing import without_physics
from realgap.identification.gaps import distances, gap_units, mean_squares, root_mean_square
from realgap.identification.replay import Replay
from realgap.identification.validation import resampled
from realgap.identification.windows import Windows
from realgap.robot import Robot
from realgap.worlds import Twin

_NEGLIGIBLE = 0.002  # an error, as a share of how far its signal moves in a window


@dataclass(frozen=True)
class BoxGap:
    """One signal's RMS error over whole windows."""

    signal: str
    unit: str
    baseline: float  # without physics: the better of standing still and keeping the same speed
    unfitted: float
    white: float
    grey: float
    black: float


@dataclass(frozen=True)
class Share:
    """A gap as a share of the white box's: the geometric mean over signals, with 90 % interval."""

    value: float
    low: float
    high: float


def window_squares(windows: Windows, predicted: Array) -> Array:
    """Mean square errors, (gap, window), with a floor: a signal that is exact must not rule."""
    travels = distances(windows, np.broadcast_to(windows.measured[..., :1], predicted.shape))
    return np.stack(
        [
            mean_squares(found) + _NEGLIGIBLE**2 * mean_squares(travels[name]).mean()
            for name, found in distances(windows, predicted).items()
        ]
    )


def share_of(squares: Array, reference: Array) -> Array:
    """One gap as a share of another, from (gap, ..., window); (...)."""
    ratios = (squares.mean(axis=-1) + 1e-18) / (reference.mean(axis=-1) + 1e-18)
    return np.exp(np.log(ratios).mean(axis=0) / 2)


def predictions(twins: Mapping[str, Twin], windows: Windows) -> dict[str, Array]:
    """What each twin's best world measures, (window, signal, sample)."""
    return {
        name: Replay(twin.robot, windows).predict(
            {key: np.array([value]) for key, value in twin.spread.best.items()}
        )[0]
        for name, twin in twins.items()
    }


def gaps_of(robot: Robot, windows: Windows, predicted: Named) -> tuple[BoxGap, ...]:
    errors = {name: distances(windows, values) for name, values in predicted.items()}
    guesses = [distances(windows, guess) for guess in without_physics(windows)]
    return tuple(
        BoxGap(
            signal,
            unit,
            min(root_mean_square(guess[signal]) for guess in guesses),
            **{name: root_mean_square(found[signal]) for name, found in errors.items()},
        )
        for signal, unit in gap_units(robot).items()
    )


def shares_of(windows: Windows, predicted: Named, seed: int) -> dict[str, Share]:
    rows = resampled(len(windows), seed)
    squares = {name: window_squares(windows, values)[:, rows] for name, values in predicted.items()}
    shares = {name: share_of(found, squares["white"]) for name, found in squares.items()}
    return {
        name: Share(float(found[0]), *map(float, np.percentile(found[1:], [5, 95])))
        for name, found in shares.items()
        if name != "white"
    }
