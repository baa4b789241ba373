"""The sensors' noise in a unit that is not yet seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from realgap.identification.posterior import SAMPLES, Posterior

_MOST_FACTOR = 3.0  # beyond the quietest and the noisiest unit


def unseen_noise(units: Sequence[Posterior], generator: np.random.Generator) -> Posterior:
    """Each sensor's noise in one more unit: Student's prediction from the units' logarithms."""
    found, count = Posterior({}, {}, {}), len(units)
    for name, first in units[0].estimates.items():
        logs = np.log([max(unit.estimates[name].value, 1e-300) for unit in units])
        ranks = scipy.special.stdtrit(count - 1, (generator.permutation(SAMPLES) + 0.5) / SAMPLES)
        drawn = logs.mean() + logs.std(ddof=1) * np.sqrt(1 + 1 / count) * ranks
        drawn = drawn.clip(logs.min() - np.log(_MOST_FACTOR), logs.max() + np.log(_MOST_FACTOR))
        doubt = units[0].samples[name] / (first.value or 1)  # in reading noise off one unit's logs
        found.samples[name] = np.exp(drawn) * doubt
        low, high = map(float, np.percentile(found.samples[name], [5, 95]))
        value = float(np.exp(logs.mean())) if first.value else 0.0
        found.estimates[name] = replace(
            first, value=value, low=min(low, value), high=max(high, value)
        )
    return found
