"""What the trials come to, and how near the learned habits are to the hidden ones."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from realgap import people

from .stand_in import Trials

HEADERS = ("Trained", "Delivered (%)", "Contacts", "Interruptions", "Time (s)")
_RESAMPLES = 2000


@dataclass(frozen=True)
class Mean:
    """`low` to `high` is its 90 % interval."""

    value: float
    low: float
    high: float

    def text(self, digits: int, scale: float = 1.0) -> str:
        value, low, high = (f"{scale * v:.{digits}f}" for v in (self.value, self.low, self.high))
        return f"{value} ({low} to {high})" if math.isfinite(self.value) else "–"


@dataclass(frozen=True)
class Score:
    """For one trial; `seconds` is over those that arrive."""

    delivered: Mean
    contacts: Mean
    interruptions: Mean
    seconds: Mean

    @property
    def cells(self) -> tuple[str, ...]:
        counts = (self.contacts.text(2), self.interruptions.text(2))
        return self.delivered.text(1, 100), *counts, self.seconds.text(1)


@dataclass(frozen=True)
class Recovered:
    """One quantity of a hidden habit. `learned` is NaN if the habit was not found."""

    habit: str
    quantity: str
    truth: float
    learned: float
    error: float
    allowed: float
    unit: str  # of the error


def score(seeds: Sequence[Trials]) -> Score:
    return Score(*(_mean(_resampled(seeds, measure.name)) for measure in fields(Score)))


def ruder(seeds: Sequence[Trials], others: Sequence[Trials]) -> Mean:
    """The interruptions in `seeds` over those in `others`, which met the same trials."""
    return _mean(_over(_resampled(seeds, "interruptions"), _resampled(others, "interruptions")))


def _resampled(seeds: Sequence[Trials], measure: str) -> np.ndarray:
    """The mean, and then its bootstrap. Trials of one replay or one seed are alike, so it draws
    whole replays and whole seeds, the same ones at every call."""
    rng, replay = np.random.default_rng(0), np.unique(seeds[0].replay, return_inverse=True)[1]
    of_seeds, of_replays = (
        np.vstack([np.ones(n), rng.multinomial(n, np.full(n, 1 / n), _RESAMPLES)])
        for n in (len(seeds), replay.max() + 1)
    )
    values = np.array([getattr(trials, measure) for trials in seeds], float)
    parts = np.nan_to_num(values), np.isfinite(values)
    return _over(*((of_seeds @ part * of_replays[:, replay]).sum(axis=1) for part in parts))


def _over(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan)


def _mean(drawn: np.ndarray) -> Mean:
    known = drawn[np.isfinite(drawn)] if np.isfinite(drawn[0]) else [np.nan]
    return Mean(float(drawn[0]), *np.quantile(known, [0.05, 0.95]).tolist())


def recovered(
    patterns: people.Patterns, truths: Iterable[Mapping[str, Any]]
) -> Iterator[Recovered]:
    learned = {(habit.thing, habit.place): habit for habit in patterns.habits.values()}
    for truth in truths:
        name = f"{truth['thing']} at {truth['place']}"
        habit = learned.get((truth["thing"], truth["place"]), people.Habit(name))
        if "degrees" in truth:
            angle, blocked = (math.nan if v is None else v for v in (habit.angle, habit.blocked))
            off = abs((math.degrees(angle) - truth["degrees"] + 90) % 180 - 90)
            yield Recovered(name, "angle (°)", truth["degrees"], math.degrees(angle), off, 10, "°")
            real, found = 100 * truth["blocked"], 100 * blocked
            yield Recovered(name, "blocked (%)", real, found, abs(found - real), 10, "points")
            continue
        for key, seconds in zip(("since", "until"), habit.usual or (math.nan,) * 2, strict=True):
            off = abs(seconds / 60 - 60 * truth[key])
            yield Recovered(name, f"{key} (h)", truth[key], seconds / 3600, off, 30, "min")
