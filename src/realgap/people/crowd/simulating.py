"""People with no robot among them."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.people.crowd.effect import ARRANGEMENTS, DAYTIME
from realgap.people.crowd.footage import Footage, in_order, rows_of
from realgap.people.crowd.people import People
from realgap.people.crowd.rehearsing import scene_of
from realgap.people.crowd.things import ARRANGEMENT, Things
from realgap.people.measures import measure
from realgap.people.patterns import DAY, Patterns
from realgap.people.tracks import Tracks
from realgap.progress import progress
from realgap.robot import Model, Robot
from realgap.worlds import Worlds

MOST_ROWS = 10_000_000
_STEP = 0.1  # s, at most
_CHUNK = 200_000  # slots × ticks that are simulated at a time
_DRAWS, _ROWS_DRAWN = 16, 400_000  # at most, to choose a typical run from
_SPANNED = 0.9  # of its time, from its first row to its last, for a run to be preferred
_EMPTY = Model("an empty place", "<mujoco/>")
# How far from the usual a run's figure may be before it counts for much.
_USUAL = {"speed": 0.015, "standing": 0.01, "grouped": 0.01, "crossed": 0.005, "present": 0.15}


def simulate(
    patterns: Patterns,
    *,
    seconds: float | None = None,
    seed: int = 0,
    daytime: float | None = None,
    draws: int | None = None,
) -> Tracks:
    """New people for `seconds` from `daytime`: by default, those of the recording.

    It is the most typical of `draws` runs: by default up to 16, and fewer of a long one.
    """
    footage, episode = typical(patterns, seconds, seed, daytime, draws)
    return footage.tracks(episode, daytime=patterns.watched.daytime if daytime is None else daytime)


def typical(
    patterns: Patterns,
    seconds: float | None = None,
    seed: int = 0,
    daytime: float | None = None,
    draws: int | None = None,
    values: Mapping[str, float] | None = None,
) -> tuple[Footage, int]:
    """Several runs, and which of them has figures nearest to what the patterns lead to.

    A few minutes hold few parties, and one long conversation can double the time spent standing.
    """
    seconds = _checked(patterns, seconds, 1, values)
    if draws is None:
        draws = int(np.clip(_ROWS_DRAWN / _rows_in(patterns, seconds, values), 1, _DRAWS))
    footage = filmed(patterns, draws, seconds, seed, daytime, values)
    runs = {k: run for k in range(draws) if (run := footage.tracks(k)).step}
    if len(runs) < 2:
        return footage, next(iter(runs), 0)
    measured = [vars(measure(run)) for run in runs.values()]
    table = np.ma.masked_invalid([[one[key] for key in _USUAL] for one in measured])
    usual = dict(zip(_USUAL, table.mean(axis=0).filled(np.nan), strict=True))
    if not values:
        usual |= _stated(patterns, footage.values[DAYTIME.name][0] + np.linspace(0, seconds, 100))
    scales = _USUAL | {"present": _USUAL["present"] * usual["present"]}
    off = np.ma.masked_invalid((table - list(usual.values())) / list(scales.values()))
    # Tracks have no rows while nobody is there, so a run that starts or ends empty looks short.
    short = [max(_SPANNED - run.duration / seconds, 0) for run in runs.values()]
    return footage, list(runs)[np.lexsort(((off**2).filled(0).sum(axis=1), short))[0]]


def _stated(patterns: Patterns, daytimes: Array) -> dict[str, float]:
    """The figures that follow from the patterns themselves, which a few runs tell poorly."""
    demand, sizes = scene_of(patterns).demand, np.array(patterns.groups.sizes)
    parts, walking = demand.part(daytimes), patterns.walking
    return {
        "standing": demand.standing[parts].sum() / max(demand.people[parts].sum(), 1e-9),
        "grouped": 1 - sizes[0] / (sizes @ np.arange(1, len(sizes) + 1)),
        "crossed": patterns.groups.crossed,
        **({"speed": walking.median} if walking.seen else {}),
    }


def filmed(
    patterns: Patterns,
    count: int,
    seconds: float | None = None,
    seed: int = 0,
    daytime: Array | float | None = None,
    values: Mapping[str, float] | None = None,
) -> Footage:
    """`count` independent episodes. `values` sets parameters, such as `people.density`."""
    seconds, step = _checked(patterns, seconds, count, values), _row_seconds(patterns)
    daytime = patterns.watched.daytime if daytime is None else daytime
    ticks = math.ceil(step / _STEP - 1e-6)
    most = scene_of(patterns).slots(_fuller(values))
    people = People(patterns, most, update_rate=ticks / step)
    things = [Things(patterns.habits, patterns.links)] if patterns.habits else []
    seeds = np.floor(Randomness.seeded(seed, count, "people").uniform("seed") * ARRANGEMENTS)
    given = {
        "people.arrangement": seeds,
        DAYTIME.name: DAYTIME.nominal if daytime is None else daytime % DAY,
        **({ARRANGEMENT: seeds} if things else {}),
        **(values or {}),
    }
    for own in people.parameters(None):
        if not own.low <= (values or {}).get(own.name, own.nominal) <= own.high:
            raise InputError(f"{own.name} must be from {own.low:g} to {own.high:g}.")
    worlds = Worlds(Robot(_EMPTY, effects=[people, *things]), given, timestep=step / ticks)
    chunk = int(np.clip(_CHUNK / (most * count * ticks), 1, 50))
    rows = _rows(worlds, max(1, round(seconds / step)), ticks, chunk)
    return Footage(step, in_order(list(rows)), worlds.values)


def _row_seconds(patterns: Patterns) -> float:
    """Between two rows of one person: as in the recording, within 0.04 to 0.5 s."""
    return round(min(max(patterns.watched.step, 0.04), 0.5), 4)


def _fuller(values: Mapping[str, float] | None) -> float:
    """At most, how many times as many people these values bring into view."""
    density, stay, pace = (
        (values or {}).get(f"people.{q}", 1.0) for q in ("density", "stay", "pace")
    )
    return max(density, 0) * max(stay, 1 / max(pace, 0.3))


def _rows_in(patterns: Patterns, seconds: float, values: Mapping[str, float] | None) -> float:
    present = scene_of(patterns).demand.people.max() * _fuller(values)
    return seconds / _row_seconds(patterns) * max(present, 1)


def _checked(
    patterns: Patterns, seconds: float | None, count: int, values: Mapping[str, float] | None
) -> float:
    seconds = patterns.watched.seconds if seconds is None else seconds
    if not 0 < seconds < math.inf:
        raise InputError(f"the seconds to simulate must be above 0, not {seconds:g}.")
    if count < 1:
        raise InputError("at least one run must be simulated.")
    if (rows := count * _rows_in(patterns, seconds, values)) > MOST_ROWS:
        raise InputError(
            f"{count} × {seconds:g} s could be {rows:,.0f} rows, and the limit is {MOST_ROWS:,}. "
            "Simulate less at a time, with other seeds."
        )
    return seconds


def _rows(worlds: Worlds, frames: int, ticks: int, chunk: int) -> Iterator[Named]:
    yield rows_of(worlds.reset().true, "people", 0)
    with progress("Simulating people", math.ceil(frames / chunk), "part") as stepped:
        for first in range(0, frames, chunk):
            trace = worlds.advance({}, min(chunk, frames - first) * ticks)
            yield rows_of(trace.true, "people", first + 1, ticks)
            stepped()
