"""Training a linear policy with the cross-entropy method."""

from dataclasses import dataclass, replace

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.progress import progress
from realgap.robot import Robot
from realgap.tasks import LinearPolicy, Task, run_episodes
from realgap.tasks.policy import Round
from realgap.tasks.task import command_ranges
from realgap.worlds import Twin

MOST_EPISODES = 100_000  # in one round
_EXPLORATION = 0.25  # of the first deviation, added in the first round and fading to nothing


@dataclass(frozen=True, kw_only=True)
class CrossEntropy:
    """Each round tries `candidates` policies in the same `attempts` worlds, newly drawn, and
    draws the next round's from a normal distribution around the `kept` best."""

    candidates: int = 48
    kept: int = 8
    rounds: int = 25
    attempts: int = 5
    deviation: float = 1.0  # of the first round's weights
    bias: bool = True  # whether each command has a constant term
    patience: int = 5  # stop once so many rounds succeed throughout and gain nothing; 0 never

    def __post_init__(self) -> None:
        if not 2 <= self.kept <= self.candidates:
            raise InputError("kept must be from 2 to the number of candidates.")
        if self.rounds < 1 or self.attempts < 1 or self.deviation <= 0 or self.patience < 0:
            raise InputError("rounds, attempts and deviation must be above 0; patience, 0 or more.")
        if self.candidates * self.attempts > MOST_EPISODES:
            raise InputError(f"candidates × attempts is above the limit of {MOST_EPISODES}.")


def train(
    task: Task, twin: Twin | Robot, method: CrossEntropy | None = None, *, seed: int = 0
) -> LinearPolicy:
    """Learn a policy that does a task across a twin's spread, or on a robot's unfitted model."""
    twin = twin if isinstance(twin, Twin) else Twin.ideal(twin)
    method = method or CrossEntropy()
    blank = {name: np.zeros(1) for name in twin.robot.measurements}
    inputs, ranges = tuple(task.prepare(twin).observe(blank, blank)), command_ranges(task, twin)

    def policy_of(numbers: Array) -> LinearPolicy:
        table = numbers.reshape(*numbers.shape[:-1], len(ranges), -1)
        bias = table[..., len(inputs) :].sum(axis=-1)
        return LinearPolicy(inputs, ranges, table[..., : len(inputs)], bias, task.rate)

    first = np.tile([1.0] * len(inputs) + [0.2] * method.bias, len(ranges)) * method.deviation
    mean, covariance = np.zeros(len(first)), np.diag(first**2)
    generator, keys = np.random.default_rng(seed), Randomness.seeded(seed, method.attempts, "train")
    everyone = np.tile(np.arange(method.attempts), method.candidates)
    rounds: list[Round] = []
    seen: dict[str, tuple[float, float]] = {}
    with progress("Training", method.rounds, "round") as advance:
        while len(rounds) < method.rounds and not _settled(rounds, method.patience):
            candidates = generator.multivariate_normal(mean, covariance, method.candidates, method="eigh")
            policies = policy_of(np.repeat(candidates, method.attempts, axis=0))
            outcomes = run_episodes(policies, task, twin, keys.fold(len(rounds))[everyone])
            rewards = outcomes.reward.reshape(method.candidates, -1).mean(axis=1)
            best = np.argsort(-rewards, kind="stable")[: method.kept]
            successes = outcomes.success.reshape(method.candidates, -1)[best]
            rounds.append(Round(float(rewards[best].mean()), float(successes.mean())))
            mean, covariance = _refit(candidates[best], mean, covariance, first, len(rounds) / method.rounds)
            for name, values in outcomes.values.items():
                low, high = seen.get(name, (np.inf, -np.inf))
                seen[name] = (min(low, float(values.min())), max(high, float(values.max())))
            advance(f"{rounds[-1].success:.0%} succeed")
    origin = twin.origin + (", randomized" if twin.spread.rules else "")
    return replace(policy_of(mean), trained_on=origin, training_ranges=seen, rounds=tuple(rounds))


def _refit(
    kept: Array, mean: Array, covariance: Array, first: Array, done: float
) -> tuple[Array, Array]:
    """The next distribution. A few candidates cannot fix a covariance, so it changes gradually.

    Their scatter is taken about the old mean, which stretches it along the way it is moving.
    """
    steps = kept - mean
    scatter = steps.T @ steps / len(kept)
    share = min(0.5, len(kept) / (2 * len(mean)))
    floor = (_EXPLORATION * first) ** 2 * max(0.0, 1 - 2 * done) ** 2 / 100
    return kept.mean(axis=0), (1 - share) * covariance + share * scatter + np.diag(floor)


def _settled(rounds: list[Round], patience: int) -> bool:
    if not patience or len(rounds) <= patience:
        return False
    recent = rounds[-patience:]
    gain = np.mean([r.reward for r in recent[-2:]]) - np.mean([r.reward for r in recent[:2]])
    return all(r.success == 1 for r in recent) and bool(gain < 0.01 * abs(recent[-1].reward))
