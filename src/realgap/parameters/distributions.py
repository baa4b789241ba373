"""Distributions of one number.

Each is a rising function of a standard normal score, so drawing from it and fitting under it are
one operation: a draw picks the score at random, and a fit moves the score as little as it can.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, choices

SCORE_95 = 1.6448536269514722  # the score below which 95 % of draws fall


def rank_of(score: Array) -> Array:
    """The share of standard normal scores below each. SciPy's takes a tenth of a fit to import."""
    tails = map(math.erfc, (np.ravel(score) * -math.sqrt(0.5)).tolist())
    return np.fromiter(tails, float, np.size(score)).reshape(np.shape(score)) / 2


class Distribution:
    """A distribution of one number."""

    def at(self, score: Array) -> Array:
        """The value whose rank is that of a standard normal `score`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Uniform(Distribution):
    """Any value from `low` to `high` with equal chance."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise InputError(f"uniform needs [low, high], and {self.low} is above {self.high}.")

    def at(self, score: Array) -> Array:
        return self.low + (self.high - self.low) * rank_of(score)


@dataclass(frozen=True)
class LogUniform(Distribution):
    """Uniform in the logarithm, for a value of which only the order of magnitude is known."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not 0 < self.low <= self.high:
            raise InputError("log_uniform needs [low, high] with 0 < low <= high.")

    def at(self, score: Array) -> Array:
        return self.low * (self.high / self.low) ** rank_of(score)


@dataclass(frozen=True)
class Normal(Distribution):
    """A bell curve, with a standard `deviation`."""

    mean: float
    deviation: float

    def __post_init__(self) -> None:
        if not self.deviation >= 0:
            raise InputError("normal needs [mean, deviation] with a deviation of 0 or more.")

    def at(self, score: Array) -> Array:
        return self.mean + self.deviation * score


@dataclass(frozen=True)
class Choice(Distribution):
    """Each of `values` with equal chance."""

    values: tuple[float, ...]

    def __post_init__(self) -> None:
        if not len(self.values):
            raise InputError("choice needs at least one value.")

    def at(self, score: Array) -> Array:
        count = len(self.values)
        return np.sort(self.values)[np.minimum(rank_of(score) * count, count - 1).astype(int)] * 1.0


def robust_deviation(errors: Array) -> float:
    """A normal's standard deviation from the median size of its `errors`, whatever a few are."""
    return 1.4826 * float(np.median(np.abs(errors)))


def heavy(score: Array) -> Array:
    """A score with heavy tails: much the same up to 2, and 12 at 5. Model files hold blunders."""
    return 2 * np.sinh(np.clip(score, -8, 8) / 2)


@dataclass(frozen=True)
class Near(Distribution):
    """A prior: usually within `width` of `centre`, and now and then far off."""

    centre: float
    width: float

    def at(self, score: Array) -> Array:
        return self.centre + self.width * heavy(score)


@dataclass(frozen=True)
class Times(Distribution):
    """A prior: usually within `factor` times `centre` either way, and now and then far off."""

    centre: float
    factor: float

    def at(self, score: Array) -> Array:
        return self.centre * self.factor ** heavy(score)


@dataclass(frozen=True)
class Amount(Distribution):
    """A prior for something that may be absent, such as friction.

    Half of it lies between 0 and `median`, and 95 % below `large`.
    """

    median: float
    large: float

    @classmethod
    def around(cls, nominal: float, large: float) -> "Amount":
        """Centred on the model's own value, or on a small one where the model has none."""
        median = nominal if nominal > large / 1000 else large / 30
        return cls(median, max(large, 4 * median))

    def at(self, score: Array) -> Array:
        def rise(z: Any) -> Any:
            return (np.logaddexp(0, 4 * z) - math.log(2)) / 4

        slope = math.log(self.large / (1.9 * self.median)) / rise(SCORE_95)
        return self.median * 2 * rank_of(score) * np.exp(slope * rise(np.minimum(score, 8)))


_PAIRS = {"uniform": Uniform, "log_uniform": LogUniform, "normal": Normal}
KINDS = (*_PAIRS, "choice")


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def parse_distribution(entry: Any) -> Distribution:
    """A distribution as a project file spells it: a number, or `{ uniform = [0, 1] }`."""
    if isinstance(entry, Distribution):
        return entry
    if is_number(entry):
        return Choice((float(entry),))
    if not isinstance(entry, dict) or len(entry) != 1:
        raise InputError(f"expected a number or {{ uniform = [low, high] }}, not {entry!r}.")
    ((spelled, numbers),) = entry.items()
    kind = "log_uniform" if spelled in ("loguniform", "log-uniform") else spelled
    if kind not in KINDS:
        raise InputError(f'"{kind}" is no distribution. {choices(kind, KINDS, "Distributions")}')
    if not isinstance(numbers, list | tuple) or not all(map(is_number, numbers)):
        raise InputError(f"{kind} needs a list of finite numbers, not {numbers!r}.")
    if kind == "choice":
        return Choice(tuple(map(float, numbers)))
    if len(numbers) != 2:
        raise InputError(f"{kind} needs two numbers, not {len(numbers)}.")
    return _PAIRS[kind](*map(float, numbers))


def spell_distribution(distribution: Distribution) -> dict[str, list[float]]:
    """The inverse of `parse_distribution`."""
    if isinstance(distribution, Choice):
        return {"choice": list(distribution.values)}
    for kind, made in _PAIRS.items():
        if type(distribution) is made:
            return {kind: list(vars(distribution).values())}
    raise InputError(f"{distribution!r} cannot be stored. Use one of {', '.join(KINDS)}.")
