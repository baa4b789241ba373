"""Whether a twin predicts data that it has not seen better than the unfitted model does."""

import numpy as np

from realgap.arrays import Array
from realgap.errors import percent
from realgap.identification.gaps import distances, gap_units, mean_squares, root_mean_square
from realgap.identification.replay import Replay
from realgap.worlds.twin import Validation

_RESAMPLES = 1000
_BLOCK = 3  # neighbouring windows are resampled together, as their errors are alike
_WORTHWHILE = 0.97  # a gain of less than this is not called one
_PROMISING = 0.85


def resampled(count: int, seed: int) -> Array:
    """(1 + resample, window): the windows as they are, and then as a block bootstrap draws them."""
    firsts = np.random.default_rng(seed).integers(count, size=(_RESAMPLES, -(-count // _BLOCK), 1))
    block = np.arange(_BLOCK if count >= 4 * _BLOCK else 1)
    return np.vstack([np.arange(count), np.resize((firsts + block) % count, (_RESAMPLES, count))])


def validate(replay: Replay, predicted: Array, data: str, seed: int) -> Validation:
    """Set what the twin `predicted` beside the unfitted model's `replay` of the same windows."""
    windows = replay.windows
    before, after = (distances(windows, of) for of in (replay.predict({})[0], predicted))
    count = len(windows)
    rows = resampled(count, seed)
    # Signals differ in unit, so each is weighed by the error that model and twin have in it.
    totals = np.zeros((2, count))
    for signal in before:
        squares = np.stack([mean_squares(of[signal]) for of in (before, after)])
        totals += squares / max(squares.mean(), 1e-12)
    model, twin = totals[:, rows].mean(axis=2) + 1e-9
    ratios = np.sqrt(twin / model)
    ratio, (low, high) = float(ratios[0]), np.percentile(ratios[1:], [5, 95])
    better = bool(high < _WORTHWHILE and count > 2)
    share, least, most = (percent(own, int(high < 0.1)) for own in (ratio, low, high))
    figure = f"its gap is {share} of the model's (90 % interval {least} to {most})"
    if count <= 2:
        verdict = f"The twin is not shown to be better on {data}: that is too little to tell."
    elif better:
        verdict = f"The twin is better than the model on {data}: {figure}."
    elif low > 1 / _WORTHWHILE:
        verdict = f"The twin is worse than the model on {data}: {figure}. Do not rely on it."
    elif ratio < _PROMISING:
        verdict = f"The twin seems better than the model, but not surely so, on {data}: {figure}."
    else:
        verdict = f"The twin is no better than the model on {data}: {figure}."
    return Validation(
        data,
        count,
        windows.seconds,
        {signal: root_mean_square(distance) for signal, distance in before.items()},
        {signal: root_mean_square(distance) for signal, distance in after.items()},
        gap_units(replay.robot),
        ratio,
        float(low),
        float(high),
        better,
        verdict,
    )
