"""What the attempts of one version of the policy show."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from realgap.evaluation.rates import Chance, Rate
from realgap.monitoring.trials import statistics
from realgap.monitoring.trials.attempts import Attempt, Prediction

_LONG_DAY = 6  # attempts
_MOST_VALUES = 8  # of a condition that the rate is split by


@dataclass(frozen=True)
class Tally:
    """How often damage or help was noted, among the attempts whose table has that column."""

    rate: Rate
    kinds: Mapping[str, int]


@dataclass(frozen=True)
class RecoveryTimes:
    attempts: int
    typical: float  # s, the median
    slowest: float


@dataclass(frozen=True)
class Decline:
    days: int
    early: Rate  # in the first half of each day's attempts
    late: Rate
    p: float
    declines: bool


@dataclass(frozen=True)
class Claim:
    rate: float
    shown: bool  # the interval lies at or above it
    refuted: bool  # or wholly below it
    more_without_failure: int | None  # None if no number would do
    more_at_this_rate: int | None


@dataclass(frozen=True)
class Version:
    """The decided attempts of one policy: either all real, or all simulated."""

    policy: str
    simulated: bool
    success: Rate
    undecided: int  # further attempts, which are in no figure
    predicted: Prediction | None
    gap: Chance | None  # achieved minus predicted
    agrees: bool | None  # the test finds no difference
    failures: Mapping[str, int]
    damage: Tally | None
    help: Tally | None
    recovery: RecoveryTimes | None
    decline: Decline | None
    conditions: Mapping[str, Mapping[str, Rate]]
    claim: Claim | None
    days: Sequence[Sequence[bool]] = field(default=(), repr=False, metadata={"stored": False})


def version_from(
    attempts: list[Attempt], predicted: Prediction | None, claim: float | None
) -> Version:
    own = [attempt for attempt in attempts if attempt.success is not None]
    success, days = _rate(a.success for a in own), _days(own)
    seconds = [a.recovery for a in own if a.recovery is not None]
    return Version(
        own[0].policy,
        own[0].simulated,
        success,
        len(attempts) - len(own),
        predicted,
        statistics.difference(predicted.success, success) if predicted else None,
        statistics.fisher(predicted.success, success) > statistics.LEVEL if predicted else None,
        dict(Counter(a.failure or "not stated" for a in own if not a.success).most_common()),
        _tally([a.damage for a in own if a.damage is not None]),
        _tally([a.help for a in own if a.help is not None]),
        RecoveryTimes(len(seconds), float(np.median(seconds)), max(seconds)) if seconds else None,
        _decline(days) if days else None,
        _conditions(own),
        None if claim is None else _claim(success, claim),
        days,
    )


def _rate(outcomes: Iterable[object]) -> Rate:
    counted = list(map(bool, outcomes))
    return Rate.of(sum(counted), len(counted))


def _tally(noted: list[str]) -> Tally | None:
    kinds = Counter(text.casefold() for text in noted if text)
    return Tally(_rate(noted), dict(kinds.most_common())) if noted else None


def _days(own: list[Attempt]) -> list[list[bool]]:
    """The outcomes of each long day: by the clock if every attempt has a time, else as listed."""
    days: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in own:
        if attempt.day or attempt.time:
            days[attempt.day or attempt.source].append(attempt)
    ordered = (
        sorted(day, key=lambda a: a.time) if all(a.time for a in day) else day
        for day in days.values()
    )
    return [[bool(a.success) for a in day] for day in ordered if len(day) >= _LONG_DAY]


def _decline(days: list[list[bool]]) -> Decline:
    early = _rate(outcome for day in days for outcome in day[: len(day) // 2])
    late = _rate(outcome for day in days for outcome in day[len(day) // 2 :])
    p = statistics.decline(days)
    return Decline(len(days), early, late, p, p <= statistics.LEVEL)


def _conditions(own: list[Attempt]) -> dict[str, dict[str, Rate]]:
    found: dict[str, dict[str, list[bool | None]]] = defaultdict(lambda: defaultdict(list))
    for attempt in own:
        for name, value in attempt.conditions.items():
            found[name][value.casefold()].append(attempt.success)
    return {
        name: {value: _rate(outcomes) for value, outcomes in values.items()}
        for name, values in found.items()
        if 1 < len(values) <= min(_MOST_VALUES, sum(map(len, values.values())) / 2)
    }


def _claim(success: Rate, rate: float) -> Claim:
    best, steady = (statistics.trials_to_claim(success, rate, s) for s in (1.0, success.share))
    return Claim(rate, best == 0, success.high < rate, best, steady)
