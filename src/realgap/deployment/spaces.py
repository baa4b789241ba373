"""A task's named observations and commands as the plain arrays that Gymnasium wants."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from realgap.arrays import Array, Named
from realgap.errors import InputError, listed
from realgap.parameters import Randomness
from realgap.robot import Robot
from realgap.tasks.cases import draw_cases
from realgap.tasks.controllers import Policy
from realgap.tasks.episodes import Episodes
from realgap.tasks.sensing import blank, observed
from realgap.tasks.task import Task, command_ranges, prepared
from realgap.worlds import Twin

_LARGEST = float(np.finfo(np.float32).max)


class TaskArrays:
    """What the single and the vector environment share."""

    def __init__(self, task: Task, twin: Twin | Robot) -> None:
        self.twin = Twin.of(twin)
        self.task = prepared(task, self.twin)
        self.ranges = command_ranges(self.task, self.twin)
        """The commands that the actions -1 and 1 stand for."""
        signals = blank(self.task, self.twin)
        with np.errstate(all="ignore"):
            self.observation_names = tuple(observed(self.task, signals, signals, 1))
        self.action_names = tuple(self.ranges)

    def controller(self, predict: Callable[[Array], Any]) -> Policy:
        """A model that was trained here, as a policy for `success_rate`, `stress` and the like.

        `predict` takes observations, (world, observation), and gives actions, (world, action).
        """

        def control(measured: Named, previous: Named | None) -> tuple[Named, Named]:
            count = len(next(iter(measured.values())))
            seen = self._stacked(observed(self.task, measured, previous or measured, count))
            return self._commands(predict(seen), count), measured

        control.rate = self.task.rate  # type: ignore[attr-defined]
        return control

    def _spaces(self) -> tuple[Box, Box]:
        """Of one world's observation, and of its action."""
        return (
            Box(-_LARGEST, _LARGEST, (len(self.observation_names),), np.float32),
            Box(-1.0, 1.0, (len(self.action_names),), np.float32),
        )

    def _drawn(self, generator: np.random.Generator, count: int) -> Episodes:
        keys = Randomness.seeded(int(generator.integers(2**63)), count, "gymnasium")
        return Episodes(self.task, self.twin, draw_cases(self.task, self.twin, keys))

    def _stacked(self, observation: Named) -> Array:
        seen = np.array([observation[name] for name in self.observation_names]).T
        return seen.clip(-_LARGEST, _LARGEST).astype(np.float32, order="C")

    def _commands(self, actions: Any, *worlds: int) -> Named:
        shape = (*worlds, len(self.ranges))
        try:
            shares = np.asarray(actions, float)
        except (TypeError, ValueError):
            shares = None
        if shares is None or shares.shape != shape:
            given = f"a {type(actions).__name__}" if shares is None else f"shape {shares.shape}"
            raise InputError(
                f"actions must be numbers of shape {shape}, for {listed(self.ranges)}, not {given}."
            )
        return {
            name: (low + high) / 2 + (high - low) / 2 * share
            for (name, (low, high)), share in zip(self.ranges.items(), shares.T, strict=True)
        }
