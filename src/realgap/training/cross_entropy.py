"""Training a linear policy with the cross-entropy method."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.progress import progress
from realgap.robot import Robot
from realgap.search import Search
from realgap.tasks import LinearPolicy, Scenario, Task, TrainedPolicy, run_episodes
from realgap.tasks.cases import Cases, draw_cases, joined
from realgap.tasks.policy import Round
from realgap.tasks.sensing import blank, observed
from realgap.tasks.stamps import stamp
from realgap.tasks.task import command_ranges, prepared, resting_shares
from realgap.training.mixing import rehearsed
from realgap.worlds import Twin
from realgap.worlds.devices import CPU

MOST_EPISODES = 100_000  # in one round
_BIAS = 0.2  # the first deviation of a constant term, beside a weight's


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


def train_each(
    task: Task,
    twin: Twin | Robot,
    method: CrossEntropy | None = None,
    *,
    seeds: Iterable[int],
    scenarios: Sequence[Scenario] = (),
    start: TrainedPolicy | None = None,
    device: str = CPU,
) -> list[LinearPolicy]:
    """What `train` gives for each seed, but sooner: all of them share one batch of worlds."""
    twin, method = Twin.of(twin), method or CrossEntropy()
    task = prepared(task, twin)
    inputs = tuple(observed(task, blank(task, twin), blank(task, twin), 1))
    ranges = command_ranges(task, twin)

    def policy_of(numbers: Array) -> LinearPolicy:
        table = numbers.reshape(*numbers.shape[:-1], len(ranges), -1)
        bias = table[..., len(inputs) :].sum(axis=-1)
        return LinearPolicy(
            inputs, ranges, task.rate, table[..., : len(inputs)], bias, trained_on=twin.origin
        )

    rest, widths = resting_shares(task, twin)
    first, columns = (
        np.column_stack([np.zeros((len(ranges), len(inputs))), rest]),
        len(inputs) + method.bias,
    )
    if isinstance(start, LinearPolicy):
        first = np.column_stack([start.weights, start.bias])
    deviations = np.outer(widths, [1.0] * len(inputs) + [_BIAS] * method.bias) * method.deviation
    learners = [_Learner(method, deviations.ravel(), seed) for seed in seeds]
    for learner in learners:
        learner.search.mean = first[:, :columns].ravel()
    with progress("Training", method.rounds, "round") as advance:
        while going := [learner for learner in learners if not learner.done]:
            numbers, parts = zip(*(s.propose(task, twin, scenarios) for s in going), strict=True)
            cases = joined(parts, twin)
            outcomes = run_episodes(
                policy_of(np.concatenate(numbers)), task, twin, cases, device=device
            )
            for each, rows in zip(going, np.split(np.arange(len(cases)), len(going)), strict=True):
                values = {name: column[rows] for name, column in outcomes.values.items()}
                each.learn(outcomes.reward[rows], outcomes.success[rows], values)
                each.diverged += int(outcomes.diverged[rows].sum())
            advance(f"{100 * np.mean([s.rounds[-1].success for s in going]):.0f} % succeed")
    return [
        replace(
            policy_of(each.search.mean),
            training_ranges=each.seen,
            rounds=tuple(each.rounds),
            diverged=each.diverged,
            stamp=stamp(task, twin),
        )
        for each in learners
    ]


class _Learner:
    """The search of one seed, and the record of its rounds."""

    def __init__(self, method: CrossEntropy, deviations: Array, seed: int) -> None:
        self.search = Search(deviations, np.random.default_rng(seed))
        self.rounds: list[Round] = []
        self.seen: dict[str, tuple[float, float]] = {}
        self.diverged = 0
        self._method = method
        self._keys = Randomness.seeded(seed, method.attempts, "train")

    @property
    def done(self) -> bool:
        patience = self._method.patience
        if len(self.rounds) >= self._method.rounds:
            return True
        if not patience or len(self.rounds) <= patience:
            return False
        rewards = [entry.reward for entry in self.rounds[-patience:]]
        settled = np.mean(rewards[-2:]) - np.mean(rewards[:2]) < 0.01 * abs(rewards[-1])
        return bool(settled) and all(entry.success == 1 for entry in self.rounds[-patience:])

    def propose(self, task: Task, twin: Twin, scenarios: Sequence[Scenario]) -> tuple[Array, Cases]:
        """The policy's numbers and the case of each episode in the next round."""
        method, keys = self._method, self._keys.fold(len(self.rounds))
        candidates = self.search.propose(method.candidates)
        replays = rehearsed(scenarios, task, twin, method.attempts, keys)
        cases = joined([draw_cases(task, twin, keys), *replays], twin)
        rows = np.tile(np.arange(len(cases)), method.candidates)
        return np.repeat(candidates, len(cases), axis=0), cases[rows]

    def learn(self, rewards: Array, successes: Array, values: Named) -> None:
        method = self._method
        rewards, successes = (
            a.reshape(method.candidates, -1).mean(1) for a in (rewards, successes)
        )
        best = self.search.learn(rewards, method.kept)
        self.rounds.append(Round(float(rewards[best].mean()), float(successes[best].mean())))
        for name, drawn in values.items():
            low, high = self.seen.get(name, (np.inf, -np.inf))
            self.seen[name] = (min(low, float(drawn.min())), max(high, float(drawn.max())))
