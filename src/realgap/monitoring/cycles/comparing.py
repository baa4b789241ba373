"""Two operators side by side."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy

from realgap.arrays import Array
from realgap.monitoring.cycles.scoring import Shift

# What is said of the operator with the higher score, and of the one with the lower.
_WORDS = {
    "time": ("takes longer", "is quicker"),
    "load": ("carries more", "carries less"),
    "smoothness": ("is smoother", "is rougher"),
    "effort": ("takes more work", "takes less work"),
}


@dataclass(frozen=True)
class Difference:
    """Two means over cycles, and the 90 % interval of the second less the first."""

    first: float
    second: float
    low: float
    high: float

    @property
    def clear(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Operators:
    """Two operators' shifts, and the difference in each score with its 90 % interval."""

    first: Shift
    second: Shift
    differences: Mapping[str, Difference]

    @property
    def verdict(self) -> str:
        one, other = self.first.name, self.second.name
        said = [
            _WORDS[name][found.high < 0]
            for name, found in self.differences.items()
            if found.clear and name in _WORDS
        ]
        if not said:
            return f"These cycles cannot tell {other} from {one}."
        listing = " and ".join(filter(None, (", ".join(said[:-1]), said[-1])))
        return f"Compared with {one}, {other} {listing}."


def compare_operators(first: Shift, second: Shift) -> Operators:
    """Welch's interval for each score. It takes cycles as independent, and the jobs as alike."""
    ours, theirs = first.scores, second.scores
    return Operators(
        first, second, {n: _welch(v, theirs[n]) for n, v in ours.items() if n in theirs}
    )


def _welch(first: Array, second: Array) -> Difference:
    counts, width = np.array([len(first), len(second)]), np.inf
    if counts.min() > 1:
        parts = np.array([first.var(ddof=1), second.var(ddof=1)]) / counts + 1e-30
        freedom = parts.sum() ** 2 / (parts**2 / (counts - 1)).sum()
        width = float(scipy.special.stdtrit(freedom, 0.95) * np.sqrt(parts.sum()))
    one, other = float(first.mean()), float(second.mean())
    return Difference(one, other, other - one - width, other - one + width)
