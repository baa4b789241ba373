"""How noisy a sensor is, and how that varies with time and with the motion."""

from collections.abc import Sequence

import numpy as np

from realgap.arrays import Array
from realgap.identification.smoothing import deviation, rough_rows, roughness, smooth
from realgap.logs import Series

_PARTS = 12
_BY_CHANCE = 1.5  # over its samples: the most that a part's squared relative error is likely to be


def noise_of(
    every: Sequence[Series], count: int, generator: np.random.Generator
) -> tuple[float, Array]:
    """The noise's deviation, and `count` factors on it that other logs might show.

    Real noise often grows with speed, as when time stamps jitter. So the samples are sorted by
    time, size and rate of change, and the factors follow the sorting that shows the most.
    """
    rough = np.concatenate([roughness(series) for series in every])
    size, parts = deviation(rough), min(_PARTS, len(rough))
    if not size:
        return 0.0, np.ones(count)
    motion = [smooth(series, series.time[rough_rows(series)]) for series in every]
    keys = (
        np.arange(len(rough)),
        np.abs(np.concatenate([part.value for part in motion])),
        np.abs(np.concatenate([part.rate for part in motion])),
    )
    sortings = [
        np.array([deviation(part) / size for part in np.array_split(rough[np.argsort(key)], parts)])
        for key in keys
    ]
    levels, chance = max(sortings, key=np.var), _BY_CHANCE * parts / len(rough)
    real = np.sqrt(max(1 - chance / max(levels.var(), 1e-300), 0))
    error = np.sqrt(min(sortings[0].var(), chance) / max(parts - 3, 1))
    varied = 1 + real * (np.resize(levels, count) - 1)
    return size, generator.permutation(varied) * np.exp(error * generator.standard_normal(count))
