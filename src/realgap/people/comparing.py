"""Real recordings beside simulated ones, and beside what was learned."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError, percent
from realgap.people.changes import Change, changed_habits, changed_people
from realgap.people.crowd.simulating import simulate
from realgap.people.learning.seen import Seen
from realgap.people.measures import median
from realgap.people.observations import Observations
from realgap.people.patterns import DAY, Patterns, shape_of
from realgap.people.portraits import Portrait, portrait
from realgap.people.tracks import Tracks

CELL = 1.0  # m: of the maps that are compared
_MOST_CLIPS, _MOST_SECONDS = 24, 3600.0  # that are simulated


@dataclass(frozen=True)
class Likeness:
    """One thing that was learned. A value is NaN where there was nothing to measure."""

    meaning: str
    unit: str  # "%" for a share, which is held from 0 to 1
    real: float
    simulated: float
    tolerance: float | None = None  # the usual aim, if there is one

    @property
    def within(self) -> bool | None:
        gap = abs(self.real - self.simulated)
        return None if self.tolerance is None or math.isnan(gap) else gap <= self.tolerance


@dataclass(frozen=True, eq=False)
class CrowdComparison:
    """Real people beside simulated ones, and the patterns that have changed."""

    figures: dict[str, Likeness]
    overlaps: dict[str, float]  # the share that the real and simulated distributions have in common
    changes: tuple[Change, ...]
    too_few: tuple[str, ...]
    real: Portrait | None = field(default=None, metadata={"stored": False})
    simulated: Portrait | None = field(default=None, metadata={"stored": False})


def compare(
    patterns: Patterns,
    tracks: Tracks | Sequence[Tracks] = (),
    *,
    observations: Observations | None = None,
    simulated: Sequence[Tracks] = (),
    seed: int = 0,
) -> CrowdComparison:
    """Hold patterns against recordings and a table that they were not learned from.

    People are simulated for the same times as were recorded, unless `simulated` ones are given.
    """
    tracks, too_few = [tracks] if isinstance(tracks, Tracks) else tracks, list[str]()
    habits = changed_habits(patterns, observations, too_few) if observations else []
    if patterns.habits and not observations:
        too_few.append("Habits: no new table was given (see --observations), so none is checked.")
    if not tracks:
        return CrowdComparison({}, {}, tuple(habits), tuple(too_few))
    _same_place(patterns, tracks)
    real = portrait(patterns, tracks)
    changes = (*changed_people(patterns, real, too_few), *habits)
    made = [one for one in simulated or _simulated(patterns, real.seen, seed) if one.step]
    if not made:
        too_few.append("Nobody came in so short a simulation, so there is nothing to compare.")
        return CrowdComparison({}, {}, changes, tuple(too_few))
    ours = portrait(patterns, made)
    return CrowdComparison(
        _figures(real, ours), _overlaps(real, ours), changes, tuple(too_few), real, ours
    )


def _same_place(patterns: Patterns, recordings: Sequence[Tracks]) -> None:
    if not patterns.gates:
        raise InputError("the patterns have no gates, so nobody can be simulated.")
    low, high = np.reshape(shape_of(patterns.area).bounds, (2, 2))
    for tracks in recordings:
        outside = ((tracks.position < low - 2) | (tracks.position > high + 2)).any(1).mean()
        if outside > 0.5:
            raise InputError(
                f"{tracks.name}: {percent(outside)} of it lies outside the area of the patterns. "
                "Compare recordings of one place, in one frame."
            )


def _simulated(patterns: Patterns, seen: Seen, seed: int) -> list[Tracks]:
    """A run for each hour of each clip. Several average out, so only a lone one must be typical."""
    pieces = [
        (clock + start, min(3600.0, length - start))
        for clock, length in zip(seen.clocks, seen.lengths, strict=True)
        for start in np.arange(0, length, 3600.0)
    ]
    pieces = pieces[:: math.ceil(len(pieces) / _MOST_CLIPS)]
    share = min(1.0, _MOST_SECONDS / sum(seconds for _, seconds in pieces))
    runs = []
    for index, (clock, seconds) in enumerate(pieces):
        daytime, draws = clock % DAY if seen.timed else None, 1 if len(pieces) > 1 else None
        runs.append(
            simulate(
                patterns,
                seconds=max(seconds * share, 1),
                seed=seed + index,
                daytime=daytime,
                draws=draws,
            )
        )
    return runs


def _figures(real: Portrait, simulated: Portrait) -> dict[str, Likeness]:
    def values(one: Portrait) -> dict[str, float]:
        claimed = float(np.quantile(one.approaches, 0.1)) if len(one.approaches) else math.nan
        own = {"per_hour": one.per_hour, "stay": median(one.stays), "claimed": claimed}
        return vars(one.measures) | own

    first, second = values(real), values(simulated)
    return {
        key: Likeness(meaning, unit, first[key], second[key], tolerance)
        for key, meaning, unit, tolerance in (
            ("per_hour", "parties an hour", "", None),
            ("present", "people in view", "", None),
            ("speed", "median speed of those who move", "m/s", 0.1),
            ("standing", "time spent standing", "%", 0.15),
            ("stay", "median stay of those who stand", "s", None),
            ("right", "head-on meetings passed on the right", "%", None),
            ("room", "median room in those meetings", "m", None),
            ("brushed", "near strangers who come within 0.3 m", "%", 0.015),
            ("grouped", "people in groups", "%", 0.15),
            ("spacing", "median spacing of companions", "m", None),
            ("claimed", "space that a group claims", "m", None),
            ("crossed", "near strangers who pass between companions", "%", 0.02),
        )
    }


def _overlaps(real: Portrait, simulated: Portrait) -> dict[str, float]:
    def kinds(one: Portrait) -> dict[str, Array]:
        motion = one.seen.motion
        cells = np.floor(motion.tracks.position / CELL) @ [1, 1j]
        return {
            "gates": one.uses,
            "routes": one.journeys[(one.journeys >= 0).all(1)] @ [1, 1j],
            "ways": cells[motion.moving],
            "spots": np.repeat(np.arange(len(one.visits)), one.visits),
        }

    first, second = kinds(real), kinds(simulated)
    found = {key: overlap(first[key], second[key]) for key in first}
    known = np.isfinite(real.hourly + simulated.hourly)
    rates = [one.hourly[known] for one in (real, simulated)]
    if known.sum() > 1 and all(own.any() for own in rates):
        found["hours"] = float(np.min([own / own.sum() for own in rates], 0).sum())
    return found


def overlap(first: Array, second: Array) -> float:
    """1 for two samples with the same shares of each value, and 0 for two with none in common."""
    if not (len(first) and len(second)):
        return math.nan
    values, which = np.unique(np.r_[first, second], return_inverse=True)
    parts = np.split(which, [len(first)])
    return float(np.min([np.bincount(own, None, len(values)) / len(own) for own in parts], 0).sum())
