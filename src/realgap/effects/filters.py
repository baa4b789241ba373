"""Smoothing and wandering, over one tick or a block of them.

A block is worked on as (tick, ..., world). With the worlds side by side, NumPy's loops are long.
"""

from collections.abc import Iterable

from realgap.arrays import Array, Named, namespace, scanned
from realgap.parameters import Randomness


def block(signals: Named, names: Iterable[str]) -> Array:
    """(tick, signal, world), from signals that are (world, tick)."""
    parts = [signals[name].T for name in names]
    return namespace(*parts).asarray(parts).swapaxes(0, 1)


def by_name(names: Iterable[str], values: Array) -> dict[str, Array]:
    """The inverse of `block`."""
    return {name: values[:, place].T for place, name in enumerate(names)}


def scores(randomness: Randomness, rows: Array) -> Array:
    """Standard normal numbers, (tick, row, world), from keys that are (world, tick)."""
    return Randomness(randomness.keys.swapaxes(0, 1).copy())[:, None].normal(rows[:, None])


def smoothed(state: Array, value: Array, lag: Array, timestep: Array) -> Array:
    """One step of a first-order filter whose mean delay is `lag` at any time step."""
    return state + (value - state) * timestep / (timestep + lag)


def forgetting(time: Array, timestep: Array) -> tuple[Array, Array]:
    """The weights of the last value and of a fresh draw, in a process that keeps its deviation and
    forgets itself over `time` (Gauss-Markov)."""
    xp, decay = namespace(time), -timestep / time
    return xp.exp(decay), xp.sqrt(-xp.expm1(2 * decay))  # 1 - exp would lose a long time


def wandered(last: Array | None, fresh: Array, time: Array, timestep: Array) -> Array:
    """That process over a block of `fresh` draws. With no `last` value, it starts at the first."""
    if last is None:
        return namespace(fresh).concat([fresh[:1], wandered(fresh[0], fresh[1:], time, timestep)])
    kept, new = forgetting(time, timestep)
    return scanned(lambda value, kick: kept * value + kick, last, new * fresh)
