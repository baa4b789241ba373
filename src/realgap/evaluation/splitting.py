"""Finding rare failures, and their chance, by subset simulation (Au and Beck, 2001).

An episode is a function of standard normal scores. The episodes that came closest to failing are
kept and varied, never to less danger than theirs, and so on. Each level is a known share of the
last, and the product of the shares is the chance of the final one.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from realgap.arrays import Array, Named
from realgap.evaluation.rates import Chance, Rate
from realgap.parameters.distributions import SCORE_95

ENOUGH = 10  # failures at one level, to estimate from
_MOST_KEPT = 200
_CHAIN = 5  # episodes from each one that is kept, itself included
_ACCEPTED = 0.4  # the share of moves at which their size is right
_WIDER = 1.25  # on the interval: few families are left at the end to tell the variance from
JUMPS = ("/sample", "/which")  # scores that pick from a list, so that no move is small


@dataclass(frozen=True)
class Tried:
    """Episodes and how they went; each array is (episode,)."""

    scores: Named
    keys: Array  # of all the randomness that has no score, such as the sensors' noise
    danger: Array  # infinite for a failure
    root: Array  # the plain random episode that it descends from

    def __getitem__(self, rows: Any) -> "Tried":
        scores = {name: values[rows] for name, values in self.scores.items()}
        return Tried(scores, self.keys[rows], self.danger[rows], self.root[rows])

    @property
    def failed(self) -> Array:
        return self.danger == np.inf


Judge = Callable[[Named, Array], Array]
"""The danger of the episodes with these scores and keys."""


@dataclass(frozen=True)
class Searched:
    chance: Chance  # of a failure
    failures: Tried
    episodes: int
    first: int | None  # the episodes that it took to see a failure
    depth: float  # the chance of the last level


def split(judge: Judge, first: Tried, rarest: float, generator: np.random.Generator) -> Searched:
    """Go on from plain random episodes until failures are common, or rarer than `rarest`."""
    level, count = first, len(first.keys)
    kept, depth, stride, variance = min(max(count // 10, 2), _MOST_KEPT), 1.0, 0.8, 0.0
    episodes, seen = count, int(first.failed.argmax()) + 1 if first.failed.any() else None
    chains = np.arange(count)
    while level.failed.sum() < min(ENOUGH, kept) and depth > (3 if seen else 20) * rarest:
        bar = np.sort(level.danger)[-kept - 1] if len(level.danger) > kept else np.inf
        above = level.danger > bar
        if not above.any():  # they are all alike, so nothing points the way
            break
        depth *= above.mean()
        variance += _spread_of(above, chains)
        links = [level[generator.permutation(np.resize(np.flatnonzero(above), kept))]]
        widths = {name: max(values.std(), 0.3) for name, values in links[0].scores.items()}
        for _ in range(_CHAIN - 1):
            moved, share = _moved(judge, links[-1], bar, widths, stride, generator)
            stride = min(stride * math.exp(share - _ACCEPTED), 2.0)
            links.append(moved)
            episodes += kept
            seen = seen or (episodes if moved.failed.any() else None)
        level, chains = together(links), np.tile(np.arange(kept), _CHAIN)
    plain = Rate.of(int(first.failed.sum()), count)
    chance = Chance(plain.share, plain.low, plain.high)
    if level is not first and level.failed.any():
        # Levels share their ancestors' luck, which the first sum leaves out and the second sees.
        variance = max(
            variance + _spread_of(level.failed, chains), _spread_of(level.failed, level.root)
        )
        value, factor = (
            depth * level.failed.mean(),
            math.exp(_WIDER * SCORE_95 * math.sqrt(variance)),
        )
        chance = Chance(value, value / factor, min(value * factor, max(plain.high, value)))
    return Searched(chance, level[level.failed], episodes, seen, float(depth))


def _moved(
    judge: Judge,
    now: Tried,
    bar: float,
    widths: dict[str, float],
    stride: float,
    generator: np.random.Generator,
) -> tuple[Tried, float]:
    """One move of each chain that leaves the scores standard normal; and the share accepted."""
    count, scores = len(now.keys), {}
    for name, values in now.scores.items():
        size = np.full(count, min(stride * widths[name], 1.0))
        if name.endswith(JUMPS):
            size = 1.0 * (generator.random(count) < size / 2)
        scores[name] = np.sqrt(1 - size**2) * values + size * generator.standard_normal(count)
    fresh = generator.integers(2**64, size=count, dtype=np.uint64)
    keys = np.where(generator.random(count) < min(stride, 1) / 2, fresh, now.keys)
    proposed = Tried(scores, keys, judge(scores, keys), now.root)
    taken = proposed.danger > bar
    return together([now, proposed])[np.arange(count) + count * taken], float(taken.mean())


def _spread_of(chosen: Array, families: Array) -> float:
    """The relative variance of the share chosen, where only different families are independent."""
    shares = np.bincount(families, chosen) / chosen.sum()
    return max(float(np.square(shares).sum()) - 1 / len(shares), 0.0)


def together(parts: Sequence[Tried]) -> Tried:
    scores = {name: np.concatenate([p.scores[name] for p in parts]) for name in parts[0].scores}
    rest = (np.concatenate([getattr(p, key) for p in parts]) for key in ("keys", "danger", "root"))
    return Tried(scores, *rest)
