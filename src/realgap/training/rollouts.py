"""Episodes of practice, and what PPO learns from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.parameters import Randomness
from realgap.tasks import NeuralPolicy, Task
from realgap.tasks.cases import draw_cases
from realgap.tasks.episodes import Episodes
from realgap.tasks.timeline import Timeline
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

_PROBES = 64


@dataclass(frozen=True)
class Rollout:
    """Each is (step, world, ...). The first two have one more step: where the last one led."""

    features: Array  # what the policy saw
    hidden: Array  # what only the critic sees; the parameters come first
    shares: Array  # as drawn, before they were clipped
    noise: Array  # the standard normal numbers in them
    rewards: Array  # the task's own
    jumps: Array  # the mean square of the change in the shares
    alive: Array  # with one more step; false after a failure, and in worlds that do not explore


def varying(task: Task, twin: Twin) -> list[str]:
    """The parameters that differ between worlds, or that the task's events change."""
    cases, assembly = draw_cases(task, twin, Randomness.seeded(0, _PROBES)), assemble(twin.robot)
    values = assembly.complete(cases.values, _PROBES)
    names = {n for n, v in cases.values.items() if np.ptp(v) > 1e-6 * np.abs(v).max()}
    timeline = Timeline(cases.incidents, assembly, values, task.rate)
    for step in range(round(task.seconds * task.rate) if task.events else 0):
        names |= timeline.parameters(step).keys()
    return sorted(names)


def hidden_state(episodes: Episodes, parameters: Sequence[str], shares: Array) -> Array:
    """The world's parameters, the sensors' errors, the rest of the state, and the last action."""
    values, measured = episodes.worlds.values, episodes.measured
    known = assemble(episodes.worlds.robot).state
    rows = [
        *(values[name] for name in parameters),
        *(episodes.state[name] - measured.get(name, 0) for name in known),
        *shares.T,
    ]
    return np.array(rows, np.float32).T


class Practice:
    """A batch of episodes, played in stretches between which the policy may change."""

    def __init__(self, episodes: Episodes, explores: Array, parameters: Sequence[str]) -> None:
        self.episodes, self._explores, self._parameters = episodes, explores, parameters
        self._history: Array | None = None
        self._last = np.zeros((episodes.count, len(episodes.ranges)))
        self.earned = np.zeros(episodes.count)

    def play(
        self, policy: NeuralPolicy, deviations: Array, batch: int, generator: np.random.Generator
    ) -> Rollout:
        """Go on for about `batch` steps of the worlds that explore, with this much noise."""
        episodes, noisy = self.episodes, self._explores[:, None] * deviations
        features, hidden, alive, taken, steps = [], [], [], [], 0
        while True:
            seen = policy.stacked(episodes.observation)
            features.append(policy.features(seen, self._history).astype(np.float32))
            hidden.append(hidden_state(episodes, self._parameters, self._last))
            alive.append(episodes.running & self._explores)
            ahead = alive[-1].sum() * (episodes.length - episodes.steps)
            if episodes.over or (steps >= batch and ahead >= batch / 2):
                break
            steps += alive[-1].sum()
            noise = generator.standard_normal(noisy.shape, np.float32)
            drawn = policy.forward(policy.normalised(features[-1])) + noisy * noise
            shares = drawn.clip(-1, 1).astype(float)
            jump = np.square(shares - self._last).mean(axis=1) * (episodes.steps > 0)
            reward = episodes.step(policy.commands(shares))
            taken.append((drawn, noise, reward, jump))
            self._history, self._last = policy.remember(seen, shares, self._history), shares
            self.earned += reward
        shares, noise, rewards, jumps = map(np.array, zip(*taken, strict=True))
        return Rollout(
            np.array(features), np.array(hidden), shares, noise, rewards, jumps, np.array(alive)
        )


def advantages(rewards: Array, values: Array, alive: Array, discount: float, trust: float) -> Array:
    """Generalised advantage estimates, (step, world); `values` and `alive` have one more step.

    After a failure nothing more is earned. A time-out is no failure: the world would have gone
    on, so the value of its last state stands for the rest.
    """
    values = values * alive
    surprises = (rewards + discount * values[1:] - values[:-1]) * alive[:-1]
    found, ahead = np.empty_like(surprises), 0.0
    for step in reversed(range(len(rewards))):
        found[step] = ahead = surprises[step] + discount * trust * ahead
    return found
