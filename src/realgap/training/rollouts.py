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
    alive: Array  # with one more step; false from the step after a failure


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


def roll_out(
    policy: NeuralPolicy,
    episodes: Episodes,
    parameters: Sequence[str],
    deviations: Array,
    generator: np.random.Generator,
) -> Rollout:
    """Run the episodes to their end. `deviations`, (world, command), is the noise on the shares."""
    history, last = None, np.zeros(deviations.shape)
    features, hidden, alive = [], [], []
    taken: list[tuple[Array, ...]] = []
    while True:
        seen = policy.stacked(episodes.observation)
        features.append(policy.features(seen, history).astype(np.float32))
        hidden.append(hidden_state(episodes, parameters, last))
        alive.append(episodes.running)
        if episodes.over:
            break
        noise = generator.standard_normal(deviations.shape, np.float32)
        drawn = policy.forward(policy.normalised(features[-1])) + deviations * noise
        shares = drawn.clip(-1, 1).astype(float)
        reward = episodes.step(policy.commands(shares))
        taken.append((drawn, noise, reward, np.square(shares - last).mean(axis=1) * bool(taken)))
        history, last = policy.remember(seen, shares, history), shares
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
