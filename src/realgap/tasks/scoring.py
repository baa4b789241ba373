"""Summing up a batch of episodes as a policy plays them."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from realgap.arrays import Named, namespace
from realgap.tasks.controllers import Policy, started
from realgap.tasks.episodes import Episodes, Player
from realgap.tasks.policy import LinearPolicy, NeuralPolicy
from realgap.tasks.sensing import each


class Scores(Player):
    """Each sum is (world,). On a device, a policy that realgap trained runs within the compiled
    step. Any other is the user's own code, and is asked on the host before each."""

    _given = ("_policy",)
    _at_home = ("_ask",)

    def __init__(self, episodes: Episodes, policy: Policy, trace: bool) -> None:
        super().__init__(episodes)
        self._ask, self._trace = started(policy, episodes), trace
        self._policy = policy if type(policy) in (LinearPolicy, NeuralPolicy) else None
        self._memory: Any = None
        self.reward, self.lasted, self.effort = np.zeros((3, episodes.count))
        self.least = np.full(episodes.count, np.nan)
        names = (name for effect in episodes.worlds.robot.effects for name in effect.tallies)
        self.social = {name: episodes.state[name] for name in names}

    def play(self, singly: bool) -> Iterator[Named]:
        """To the end. With a trace, it yields each step's row."""
        if self._policy:
            return self.turns(itertools.repeat({}), singly=singly)
        return self.turns((self._ask() for _ in itertools.count()), singly=True)

    def turn(self, commands: Named) -> Named:
        episodes, task, before = self.episodes, self.episodes.task, self.episodes.running
        if self._policy:
            commands, self._memory = self._policy(episodes.observation, self._memory)
        earned, xp = self.step(commands), namespace(before)
        self.reward, self.lasted = self.reward + earned, self.lasted + episodes.running
        self.social = {n: xp.where(before, episodes.state[n], v) for n, v in self.social.items()}
        for name, (low, high) in episodes.ranges.items():
            share = (2 * episodes.commands[name] - low - high) / (high - low)
            self.effort = self.effort + before * share**2
        row = {"reward": earned}
        if (margin := task.margin(episodes.state)) is not None:
            row["margin"] = each(task, "margin", margin, episodes.count, float)
            self.least = xp.fmin(self.least, xp.where(before, row["margin"], np.nan))
        if not self._trace:
            return {}
        row = {**episodes.state, **episodes.commands, **row}
        return {name: xp.where(before, value, np.nan) for name, value in row.items()}
