"""What a few successes and failures can show. Every interval is 90 %, as elsewhere."""

import bisect
import math
from collections.abc import Sequence

import numpy as np
import scipy

from realgap.evaluation.rates import Chance, Rate
from realgap.parameters.distributions import SCORE_95

LEVEL = 0.05  # a p-value at or below this counts as shown
MOST_TRIALS = 10**7  # beyond which a need is not stated
_SCORE_975, _SCORE_80 = 1.959964, 0.841621
_MOST_EXACT = 200  # attempts, above which the trend's test is the normal approximation


def fisher(first: Rate, second: Rate) -> float:
    """The two-sided p-value of Fisher's exact test that both have one rate."""
    total = first.successes + second.successes
    ours = np.arange(max(0, total - second.trials), min(total, first.trials) + 1)
    cells = (ours, first.trials - ours, total - ours, second.trials - total + ours)
    weights = -scipy.special.gammaln(np.array(cells) + 1).sum(axis=0)
    chances = np.exp(weights - weights.max())
    seen = chances[first.successes - ours[0]]
    return min(1.0, float(chances[chances <= seen * (1 + 1e-7)].sum() / chances.sum()))


def difference(first: Rate, second: Rate) -> Chance:
    """The second share minus the first, with Newcombe's interval from their Wilson intervals."""
    value = second.share - first.share
    below = math.hypot(second.share - second.low, first.high - first.share)
    above = math.hypot(second.high - second.share, first.share - first.low)
    return Chance(value, value - below, value + above)


def trials_to_tell(first: float, second: float) -> int | None:
    """The trials of each with which the test finds these true rates different four times in five.

    It is Fleiss's formula, with the correction for continuity.
    """
    gap, middle = abs(first - second), (first + second) / 2
    if gap < 1e-9:
        return None
    apart = math.sqrt(first * (1 - first) + second * (1 - second))
    plain = ((_SCORE_975 * math.sqrt(2 * middle * (1 - middle)) + _SCORE_80 * apart) / gap) ** 2
    needed = math.ceil(plain / 4 * (1 + math.sqrt(1 + 4 / (plain * gap))) ** 2)
    return needed if needed <= MOST_TRIALS else None


def trials_to_claim(seen: Rate, claim: float, share: float) -> int | None:
    """The further trials, succeeding at `share`, that lift the interval's lower end to `claim`."""

    def shown(more: int) -> bool:
        trials = seen.trials + more
        excess = (seen.successes + share * more) / trials - claim
        return claim < 1 and excess >= SCORE_95 * math.sqrt(claim * (1 - claim) / trials)

    if shown(0):
        return 0
    more = bisect.bisect_left(range(MOST_TRIALS + 1), True, key=shown)
    return more if more <= MOST_TRIALS else None


def decline(days: Sequence[Sequence[bool]]) -> float:
    """The one-sided p-value that failures come no later in their day than chance would put them.

    The statistic is the sum of the failures' places in their days. Orders are only ever compared
    within a day, so a bad day is no decline.
    """
    failed = [~np.array(day, bool) for day in days]
    sizes = [(len(day), int(day.sum())) for day in failed]
    # Counted from its least, it is the pairs of a success and a later failure.
    pairs = sum(int(np.cumsum(~day)[day].sum()) for day in failed)
    if sum(count for count, _ in sizes) > _MOST_EXACT:
        mean = sum(k * (n - k) / 2 for n, k in sizes)
        variance = sum(k * (n - k) * (n + 1) / 12 for n, k in sizes)
        score = (mean - pairs + 0.5) / math.sqrt(variance) if variance else math.inf
        return float(scipy.special.ndtr(score))
    chances = np.ones(1)
    for count, failures in sizes:
        chances = np.convolve(chances, _pair_chances(count, failures))
    return min(1.0, float(chances[pairs:].sum()))


def _pair_chances(count: int, failures: int) -> np.ndarray:
    """Mann and Whitney's distribution, as the coefficients of a Gaussian binomial."""
    fewer = min(failures, count - failures)
    ways = [1] + [0] * (fewer * (count - fewer))
    for k in range(1, fewer + 1):
        for i in range(len(ways) - 1, count - fewer + k - 1, -1):
            ways[i] -= ways[i - (count - fewer + k)]
        for i in range(k, len(ways)):
            ways[i] += ways[i - k]
    return np.array(ways, float) / math.comb(count, fewer)
