"""People with no robot among them, as tracks."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.people.crowd.effect import ARRANGEMENTS, DAYTIME
from realgap.people.crowd.people import People
from realgap.people.crowd.things import ARRANGEMENT, Things
from realgap.people.patterns import DAY, Patterns
from realgap.people.tracks import Tracks
from realgap.progress import progress
from realgap.robot import Model, Robot
from realgap.worlds import Worlds

_STEP = 0.1  # s, at most
_CHUNK = 50  # rows of the tracks that are simulated at a time
MOST_ROWS = 20_000_000
_EMPTY = Model("an empty place", "<mujoco/>")


def simulate(
    patterns: Patterns, seconds: float | None = None, seed: int = 0, daytime: float | None = None
) -> Tracks:
    """New people for `seconds` from `daytime`: by default, those of the recording."""
    return simulate_many(patterns, 1, seconds, seed, daytime)[0][0]


def simulate_many(
    patterns: Patterns,
    count: int,
    seconds: float | None = None,
    seed: int = 0,
    daytime: float | None = None,
    values: Mapping[str, Array | float] | None = None,
) -> tuple[list[Tracks], Named]:
    """The tracks of `count` worlds, and each world's parameters. `values` sets some of those."""
    watched, people = patterns.watched, People(patterns)
    seconds = watched.seconds if seconds is None else seconds
    daytime = watched.daytime if daytime is None else daytime
    if not 0 < seconds < math.inf:
        raise InputError(f"the seconds to simulate must be above 0, not {seconds:g}.")
    step = row_seconds(patterns)
    if (rows := count * seconds / step * max(people.scene.demand.people.mean(), 1)) > MOST_ROWS:
        raise InputError(
            f"that would be about {rows:,.0f} rows, and the limit is {MOST_ROWS:,}. "
            "Simulate less at a time, with other seeds."
        )
    ticks = math.ceil(step / _STEP - 1e-6)
    people = People(patterns, steps_a_second=ticks / step)
    things = [Things(patterns.habits, patterns.links)] if patterns.habits else []
    chosen = np.floor(
        Randomness.seeded(seed, count, "people").uniform("arrangement") * ARRANGEMENTS
    )
    given = {
        "people.arrangement": chosen,
        DAYTIME.name: DAYTIME.nominal if daytime is None else daytime % DAY,
        **({ARRANGEMENT: chosen} if things else {}),
        **(values or {}),
    }
    worlds = Worlds(Robot(_EMPTY, effects=[people, *things]), given, timestep=step / ticks)
    parts = list(_rows(worlds, people, max(1, round(seconds / step)), ticks))
    world, frame, x, y, number, group = (
        np.concatenate(column) for column in zip(*parts, strict=True)
    )
    shares = np.split(
        np.argsort(world, kind="stable"), np.bincount(world, minlength=count).cumsum()[:-1]
    )
    tracks = [
        Tracks.of(
            frame[own] * step, number[own], np.c_[x[own], y[own]], group[own], daytime, "simulated"
        )
        for own in shares
    ]
    return tracks, worlds.values


def row_seconds(patterns: Patterns) -> float:
    """Between two rows of one person: as in the recording, within 0.04 to 0.5 s."""
    return round(min(max(patterns.watched.step, 0.04), 0.5), 4)


def _rows(worlds: Worlds, people: People, frames: int, ticks: int) -> Iterator[tuple[Array, ...]]:
    def present(true: Named, first: int, every: int) -> tuple[Array, ...]:
        x, y, number, group = (
            np.array([true[f"{body}.{quantity}"][:, every - 1 :: every] for body in people.bodies])
            for quantity in ("position[x]", "position[y]", "id", "group")
        )
        at = np.nonzero(number)
        return at[1], first + at[2], x[at], y[at], number[at], group[at]

    yield present(worlds.reset().true, 0, 1)
    with progress("simulating people", math.ceil(frames / _CHUNK), "part") as stepped:
        for first in range(0, frames, _CHUNK):
            trace = worlds.advance({}, min(_CHUNK, frames - first) * ticks)
            yield present(trace.true, first + 1, ticks)
            stepped()
