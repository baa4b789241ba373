"""Noise and compression, from the cosine transform of blocks of 8 × 8 pixels."""

import math

import cv2
import numpy as np
from scipy.fft import dctn
from scipy.optimize import nnls
from scipy.special import ndtr

from realgap.arrays import Array
from realgap.sensors.camera.tones import decoded

_GREY = np.array([[0.299, 0.587, 0.114]])  # JPEG's brightness, which it keeps best
_ORDER = np.add.outer(np.arange(8), np.arange(8)).ravel()
_FINE = np.flatnonzero((_ORDER > 4) & (_ORDER <= 9))
# The steps of JPEG's standard table at quality 50, for the low frequencies that it keeps.
_STEPS = {1: 11, 8: 12, 2: 10, 9: 12, 16: 14, 10: 14, 17: 13, 11: 19, 18: 16, 25: 17}
_KEPT = [2, 9, 16, 11, 18, 25]
_BANDS = 8  # of brightness
_FEWEST = 30  # blocks in a band
_FLATTEST = 0.15  # of a band's blocks
_MOST_BLOCKS = 40_000
_ROUNDING = 0.05  # levels², the variance that is lost in whole levels


def blocks_of(picture: Array) -> Array:
    """The transforms (block, 64) of the brightness on JPEG's grid, but for clipped blocks."""
    rows, columns = (side // 8 for side in picture.shape[:2])
    tiles = picture[: rows * 8, : columns * 8].reshape(rows, 8, columns, 8, 3).swapaxes(1, 2)
    tiles = tiles.reshape(-1, 64, 3)[:: max(rows * columns // _MOST_BLOCKS, 1)]
    grey = cv2.transform(tiles.astype(np.float32), _GREY).reshape(-1, 8, 8)
    clipped = ((tiles == 0) | (tiles == 255)).mean(axis=(1, 2)) > 0.05
    return dctn(grey, axes=(1, 2), norm="ortho").reshape(-1, 64)[~clipped]


def noise_of(blocks: Array, compression: float, grey: bool) -> tuple[float, float]:
    """`shot_noise` and `read_noise`; NaN if clipping or JPEG has left too little of the noise.

    As in Ponomarenko's method, the flattest blocks are picked by some frequencies and measured on
    the others, so that picking them does not pick low noise.
    """
    if len(blocks) < _FEWEST:
        return math.nan, math.nan
    count = min(_BANDS, len(blocks) // _FEWEST)
    measured = _KEPT if compression else _FINE
    picking = np.setdiff1d(np.arange(1, 64), measured)
    levels, found = np.empty((2, count))
    for k, band in enumerate(np.array_split(blocks[blocks[:, 0].argsort(kind="stable")], count)):
        order = np.square(band[:, picking]).sum(axis=1).argsort(kind="stable")
        flat = band[order[: max(round(_FLATTEST * len(band)), 5)]]
        levels[k], own = np.median(flat[:, 0]) / 8, flat[:, measured]
        found[k] = (
            _before_jpeg(own, compression) if compression else np.median(np.square(own).mean(1))
        )
    if (told := np.isfinite(found)).mean() <= 0.5:
        return math.nan, math.nan
    levels, found = levels[told], found[told]
    # The model is of light, and of each colour, of which the brightness is a mean.
    gain = _slope(levels) ** 2 / (1 if grey else np.square(_GREY).sum())
    design = np.stack([decoded(levels / 255), np.ones(len(found))], 1) / gain[:, None]
    weights = 1 / (np.maximum(found, np.quantile(found, 0.25)) + _ROUNDING)
    for _ in range(6):  # a band that is all texture reads high, so those above the fit count less
        terms, _ = nnls(design * weights[:, None], found * weights)
        fitted = design @ terms + _ROUNDING
        weights = 1 / (fitted * np.maximum(found / fitted, 1))
    return math.sqrt(terms[0]), math.sqrt(terms[1])


def in_levels(shot: float, read: float) -> float:
    """The deviation of each colour's noise at mid grey, in levels of 255."""
    grey = np.array(118)
    return float(np.sqrt(shot**2 * decoded(grey / 255) + read**2) / _slope(grey))


def compression_of(blocks: Array) -> float:
    """1 - JPEG quality / 100, from the steps that the coefficients are multiples of; 0 if none.

    It needs no file header, so it also finds what is left of JPEG in a PNG.
    """
    sizes = np.rint(4 * np.abs(blocks[:, list(_STEPS)])).astype(int)
    counts = np.array([np.bincount(own, minlength=sizes.max(initial=0) + 1) for own in sizes.T])
    seen = np.flatnonzero(counts.any(axis=0))
    # How well each frequency's coefficients, but for those that round to 0, fit each step.
    tried = np.arange(1, 256)[:, None]
    beyond = (seen / 4 > tried / 2 + 0.5) * 1.0
    fits = (np.cos(math.tau * seen / 4 / tried) * beyond) @ counts[:, seen].T
    qualities = np.arange(1, 94)
    steps = _steps(qualities[:, None], list(_STEPS))
    fit, total = (
        table[steps - 1, np.arange(len(_STEPS))].sum(axis=1)
        for table in (fits, beyond @ counts[:, seen].T)
    )
    scores = fit / (total + 20) * (steps.min(axis=1) > 1)
    if scores.max() < 0.3:
        return 0.0
    # The multiples of a step are those of its half too, so the coarsest good ones are taken.
    sums = steps.sum(axis=1)
    coarse = sums > 0.7 * sums[np.argmax(scores > 0.9 * scores.max())]
    usual = 1e-9 * (qualities % 5 == 0)  # neighbouring qualities may share these steps
    return float(100 - qualities[np.argmax(scores * coarse + usual)]) / 100


def _steps(quality: Array, frequencies: list[int]) -> Array:
    scale = np.where(quality < 50, 5000 // quality, 200 - 2 * quality)
    return ((scale * [_STEPS[k] for k in frequencies] + 50) // 100).clip(1, 255)


def _before_jpeg(coefficients: Array, compression: float) -> float:
    """The variance of the noise that JPEG would round to so many steps; NaN if to hardly any."""
    steps = _steps(np.array(round(100 * (1 - compression))), _KEPT)
    deviations = np.geomspace(0.3, 100, 120)
    thresholds = (np.arange(100)[:, None] + 0.5) * steps
    expected = 2 * ndtr(-thresholds / deviations[:, None, None]).sum(axis=1).mean(axis=1)
    seen = np.rint(np.abs(coefficients) / steps)
    return float(np.interp(seen.mean(), expected, deviations)) ** 2 if seen.sum() > 3 else math.nan


def _slope(levels: Array) -> Array:
    """Light for each level, at these levels of 255."""
    return decoded((levels + 0.5) / 255) - decoded((levels - 0.5) / 255)
