"""Episodes of practice, and what PPO learns from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from realgap.arrays import Array, namespace, scanned
from realgap.parameters import Randomness
from realgap.tasks import NeuralPolicy, Task
from realgap.tasks.cases import draw_cases
from realgap.tasks.episodes import Episodes, Player
from realgap.tasks.timeline import Timeline
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

_PROBES = 64
_FEWEST = 16  # steps of a rollout on a device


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
    return namespace(shares).array(rows, np.float32).T


class _Step(NamedTuple):
    """One step of a `Rollout`."""

    features: Array
    hidden: Array
    alive: Array
    taken: tuple[Array, ...]  # the shares, noise, rewards and jumps; none after the last step


class Practice(Player):
    """A batch of episodes, played in stretches between which the policy may change."""

    _given = ("_explores", "_policy", "_deviations")
    _counted = ("_steps",)

    def __init__(self, episodes: Episodes, explores: Array, parameters: Sequence[str]) -> None:
        super().__init__(episodes)
        self._explores, self._parameters = explores, parameters
        self._history: Array | None = None
        self._last = np.zeros((episodes.count, len(episodes.ranges)))
        self.earned = np.zeros(episodes.count)

    def play(
        self, policy: NeuralPolicy, deviations: Array, batch: int, generator: np.random.Generator
    ) -> Rollout:
        """Go on for about `batch` steps of the worlds that explore, with this much noise.

        On a device it stays there, and may begin with steps in which no world is alive.
        """
        episodes, device, steps = self.episodes, self.device, list[_Step]()
        self._policy, self._deviations, self._steps = policy, deviations, 0
        while not episodes.over:
            alive = int((episodes.running & self._explores).sum())
            left = episodes.length - episodes.steps
            if self._steps >= batch and alive * left >= batch / 2:
                break
            # Worlds only drop out, so the batch cannot be full any sooner.
            count = -((self._steps - batch) // alive) if self._steps < batch and alive else left
            shape = self._last.shape
            steps += self.turns(generator.standard_normal(shape, np.float32) for _ in range(count))
        idle = steps[0]._replace(alive=np.zeros(episodes.count, bool))
        steps[:0] = [idle] * (device.padded(len(steps), _FEWEST) - len(steps))
        return device.call(_stacked, steps, device.call(Practice._look, self)[1])

    def turn(self, noise: Array) -> _Step:
        policy, (seen, step) = self._policy, self._look()
        noisy = self._explores[:, None] * self._deviations
        drawn = policy.forward(policy.normalised(step.features)) + noisy * noise
        shares = drawn.clip(-1, 1).astype(float)
        jump = ((shares - self._last) ** 2).mean(axis=1) * (self.episodes.steps > 0)
        reward = self.step(policy.commands(shares))
        self._history, self._last = policy.remember(seen, shares, self._history), shares
        self.earned, self._steps = self.earned + reward, self._steps + step.alive.sum()
        return step._replace(taken=(drawn, noise, reward, jump))

    def _look(self) -> tuple[Array, _Step]:
        episodes, seen = self.episodes, self._policy.stacked(self.episodes.observation)
        features = self._policy.features(seen, self._history).astype(np.float32)
        hidden = hidden_state(episodes, self._parameters, self._last)
        return seen, _Step(features, hidden, episodes.running & self._explores, ())


def _stacked(steps: Sequence[_Step], last: _Step) -> Rollout:
    stack = namespace(last.alive).array
    features, hidden, alive = map(stack, zip(*(step[:3] for step in (*steps, last)), strict=True))
    shares, noise, rewards, jumps = map(stack, zip(*(step.taken for step in steps), strict=True))
    return Rollout(features, hidden, shares, noise, rewards, jumps, alive)


def advantages(rewards: Array, values: Array, alive: Array, discount: float, trust: float) -> Array:
    """Generalised advantage estimates, (step, world); `values` and `alive` have one more step.

    After a failure nothing more is earned. A time-out is no failure: the world would have gone
    on, so the value of its last state stands for the rest.
    """
    values = values * alive
    surprises = (rewards + discount * values[1:] - values[:-1]) * alive[:-1]
    none = namespace(surprises).zeros_like(surprises[0])
    return scanned(lambda ahead, now: now + discount * trust * ahead, none, surprises[::-1])[::-1]
