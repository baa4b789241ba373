"""A round's episodes, dealt into pieces that may be played on different machines."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from realgap.arrays import Array
from realgap.parallel.residents import Home
from realgap.tasks import NeuralPolicy
from realgap.tasks.cases import Cases
from realgap.tasks.episodes import Episodes
from realgap.training.rollouts import Practice, Rollout


class Tally(NamedTuple):
    """Of a round. The worlds are on each array's last axis."""

    earned: Array  # the mean reward per step
    success: Array
    diverged: Array
    values: Array  # (parameter, world)


class Squad(NamedTuple):
    practice: Practice
    place: int


class Squads:
    """Each of `count` squads gets every so-manyth case, and so its share of those that explore."""

    def __init__(
        self,
        home: Home[Squad],
        begin: Callable[[Cases], Episodes],
        cases: Cases,
        explores: Array,
        parameters: Sequence[str],
        count: int,
    ) -> None:
        self._home, self.over = home, False
        self._rows = [np.arange(first, len(cases), count) for first in range(count)]
        dealt = [(cases[rows], explores[rows], place) for place, rows in enumerate(self._rows)]
        home.settle(partial(_squad, begin, parameters), dealt)

    def play(
        self, policy: NeuralPolicy, deviations: Array, batch: int, generator: Generator
    ) -> Rollout:
        """As `Practice.play`, with the batch shared among the squads."""
        share = -(-batch // len(self._rows))
        played = self._home.call(partial(_play, policy, deviations, share, generator))
        rollouts, overs, streams = zip(*played, strict=True)
        generator.bit_generator.state = streams[0].bit_generator.state
        self.over = all(overs)
        return _beside([rollout for rollout in rollouts if rollout])

    def tally(self) -> Tally:
        order, parts = np.argsort(np.concatenate(self._rows)), self._home.call(_tally)
        return Tally(*(np.hstack(each)[..., order] for each in zip(*parts, strict=True)))


def stream(generator: Generator, place: int) -> Generator:
    """The noise of one piece. The first goes on as `generator` would; the rest start far ahead."""
    if not place:
        return copy.deepcopy(generator)
    return Generator(generator.bit_generator.jumped(place))  # type: ignore[attr-defined]


def _squad(
    begin: Callable[[Cases], Episodes], parameters: Sequence[str], dealt: tuple[Cases, Array, int]
) -> Squad:
    cases, explores, place = dealt
    return Squad(Practice(begin(cases), explores, parameters), place)


def _play(
    policy: NeuralPolicy, deviations: Array, batch: int, generator: Generator, squad: Squad
) -> tuple[Rollout | None, bool, Generator]:
    practice, own = squad.practice, stream(generator, squad.place)
    rollout = None if practice.episodes.over else practice.play(policy, deviations, batch, own)
    return rollout, practice.episodes.over, own


def _tally(squad: Squad) -> Tally:
    episodes = squad.practice.episodes
    values = np.array(list(episodes.values.values()))
    ends = squad.practice.earned, episodes.success, episodes.worlds.diverged
    earned, success, diverged = squad.practice.device.fetch(ends)
    return Tally(earned / episodes.length, success, diverged, values)


def _beside(rollouts: Sequence[Rollout]) -> Rollout:
    """All their worlds in one. A shorter rollout begins later, so that each ends as it did."""
    if len(rollouts) == 1:
        return rollouts[0]
    longest = max(len(rollout.rewards) for rollout in rollouts)

    def padded(rollout: Rollout, name: str) -> Array:
        array = getattr(rollout, name)
        return np.pad(array, [(longest - len(rollout.rewards), 0)] + [(0, 0)] * (array.ndim - 1))

    names = (field.name for field in fields(Rollout))
    return Rollout(*(np.concatenate([padded(r, name) for r in rollouts], axis=1) for name in names))
