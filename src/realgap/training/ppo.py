"""Training a neural policy with PPO: rounds of whole episodes, with an update after each batch.

A round depends only on its number and on what has been learned, never on a simulation left over
from the last one. That is what lets a checkpoint resume to the very same result.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from realgap.arrays import Array
from realgap.errors import at, percent
from realgap.parallel.residents import Home, residents
from realgap.parameters import Randomness
from realgap.progress import logger, progress
from realgap.tasks import NeuralPolicy, Scenario, Task, TrainedPolicy, run_episodes
from realgap.tasks.cases import Cases, draw_cases, joined
from realgap.tasks.cutting import piece_size
from realgap.tasks.episodes import Episodes
from realgap.tasks.policy import Caution, Round
from realgap.tasks.stamps import fingerprint, stamp
from realgap.tasks.task import resting_shares
from realgap.training import checkpoints
from realgap.training.learner import Learner
from realgap.training.mixing import rehearsed
from realgap.training.rollouts import Practice, hidden_state, varying
from realgap.training.settings import MOST_BATCH, PPO
from realgap.training.squads import Squad, Squads
from realgap.training.widening import Widening
from realgap.worlds import Twin
from realgap.worlds.devices import CPU, device_named

_WORLDS = (64, 1024)  # that explore in a round
_LEAST_STEPS = 64  # of a batch for each world, where a large one asks for more worlds than that
_JUDGED = 50  # episodes without exploration that `until` looks back on
_NARROWING = 0.15  # of the steps, for the copy that measures what widening costs
_NOMINAL_TRIALS = 200


def train_ppo(
    task: Task,
    twin: Twin,
    method: PPO,
    seed: int,
    scenarios: Sequence[Scenario],
    start: TrainedPolicy | None,
    checkpoint: Path | None,
    on_round: Callable[[NeuralPolicy], bool] | None,
    device: str,
) -> NeuralPolicy:
    with threadpool_limits(1):  # the matrices are small, and sums must not depend on the cores
        run = _Run(task, twin, method, seed, scenarios, device)
        if isinstance(start, NeuralPolicy):
            run.learner.adopt(start)
        mark = run.fingerprint() if checkpoint else ""
        if checkpoint and (stored := checkpoints.recall(checkpoint, mark)):
            run.restore(stored)
            logger.info(f"Going on from {checkpoint}, after {run.steps:,} steps")
        kept, stopped = time.monotonic(), False

        def look() -> bool:
            nonlocal stopped
            stopped = bool(on_round and on_round(run.policy()))
            return stopped

        with progress("Training", None, "round") as advance, residents() as home:
            while run.steps < method.steps and not (run.good_enough or stopped):
                run.round(home, max(1 - run.steps / method.steps, 0.03), look if on_round else None)
                if checkpoint and time.monotonic() - kept >= method.checkpoint_every:
                    checkpoints.keep(checkpoint, mark, run.arrays)
                    kept = time.monotonic()
                advance(run.remark)
        policy = run.policy()
        return replace(policy, caution=run.caution(policy)) if method.widen else policy


class _Entry(NamedTuple):
    """One round."""

    reward: float  # per step, of the episodes without exploration
    successes: float  # among those
    trials: float
    steps: float  # in all rounds so far
    length: float  # the mean of an exploring episode, in steps
    diverged: float


class _Run:
    def __init__(
        self,
        task: Task,
        twin: Twin,
        method: PPO,
        seed: int,
        scenarios: Sequence[Scenario],
        device: str = CPU,
    ) -> None:
        self._whole, self._twin, self._method, self._seed = task, twin, method, seed
        self._device = device_named(device)
        seconds, self._scenarios = method.seconds or task.seconds, scenarios
        with at("[train] seconds"):
            self._task = replace(task, seconds=seconds, hold=task.hold * seconds / task.seconds)
        for event in task.events:
            if isinstance(event.time, int | float) and event.time >= seconds:
                logger.warning(f"the {event} comes after the end of an episode of training.")
        self._episodes = partial(Episodes, self._task, twin, timestep=method.timestep)
        varied = varying(self._task, twin)
        self._widening = Widening(method, task, twin, varied)
        self._varied = list(dict.fromkeys([*varied, *self._widening.names]))
        sample = self._episodes(draw_cases(self._task, twin, Randomness.seeded(seed, 1)))
        inputs, ranges, blank = tuple(sample.observation), sample.ranges, np.zeros(0)
        self._policy = NeuralPolicy(
            inputs, ranges, task.rate, method.memory, blank, blank, (),
            trained_on=twin.origin, stamp=stamp(task, twin),
        )  # fmt: skip
        self._features = len(inputs) + self._policy.slots * (len(inputs) + len(ranges))
        hidden = hidden_state(sample, self._varied, np.zeros((1, len(ranges)))).shape[1]
        guesses = len(self._varied) if method.memory else 0
        self.learner = Learner(
            method, task.rate, self._features, hidden, resting_shares(task, twin), guesses, seed,
            self._device,
        )  # fmt: skip
        self._seen = np.tile([np.inf, -np.inf], (len(sample.values), 1))
        self._history: list[_Entry] = []

    @property
    def arrays(self) -> checkpoints.Arrays:
        record = [self._seen, np.array(self._history, float)]
        return {**self.learner.arrays, "widening": self._widening.arrays, "record": record}

    def restore(self, arrays: checkpoints.Arrays) -> None:
        self.learner.arrays = {key: arrays[key] for key in self.learner.arrays}
        self._widening.arrays, (self._seen, history) = arrays["widening"], arrays["record"]
        self._history = [_Entry(*row) for row in history.tolist()]

    def fingerprint(self) -> str:
        """The task and the effects are code, so they are known by what they do in a few worlds."""
        episodes = self._episodes(self._cases(8, 2, 0, Randomness.seeded(self._seed, 10))[0])
        tried = Practice(episodes, np.ones(episodes.count, bool), self._varied)
        tried.play(self._current(), np.full(1, 0.5), MOST_BATCH, np.random.default_rng(0))
        method = replace(self._method, checkpoint_every=0)
        return fingerprint(
            method, self._seed, self._whole.events, self._scenarios, self._policy.stamp,
            episodes.values, episodes.success, tried.earned, episodes.task.hold,
        )  # fmt: skip

    @property
    def steps(self) -> int:
        return int(self._history[-1].steps) if self._history else 0

    @property
    def _success(self) -> tuple[float, float]:
        """The share over the latest rounds, and the trials behind it."""
        successes, trials = np.cumsum([(e.successes, e.trials) for e in self._history[::-1]], 0).T
        last = min(int(np.searchsorted(trials, _JUDGED)), len(trials) - 1)
        return successes[last] / trials[last], trials[last]

    @property
    def good_enough(self) -> bool:
        if self._method.until is None or not self.steps:
            return False
        share, trials = self._success
        return bool(share >= self._method.until and trials >= _JUDGED)

    @property
    def remark(self) -> str:
        done, reward = min(self.steps / self._method.steps, 1), self._history[-1].reward
        return (
            f"{percent(done)} of the steps, reward {reward:.3g}, "
            f"{percent(self._success[0])} succeed"
        )

    def round(
        self, home: Home[Squad], pace: float, after_update: Callable[[], bool] | None = None
    ) -> None:
        number, task = len(self._history), self._task
        length = self._history[-1].length if number else min(task.seconds * task.rate, 64)
        batch, (fewest, most) = self._method.batch, _WORLDS
        exploring = int(np.clip(batch / length, fewest, max(most, batch // _LEAST_STEPS)))
        exploring, device = self._device.padded(exploring), self._device.name
        tests, probes = max(4, exploring // 10), exploring // 3 * bool(self._widening.names)
        keys = Randomness.seeded(self._seed, exploring + tests + probes, "train").fold(number)
        cases, picked = self._cases(exploring, tests, probes, keys)
        explores, begin = np.arange(len(cases)) < exploring, partial(self._episodes, device=device)
        count = exploring // piece_size(task, self._twin) if device == CPU else 1
        squads = Squads(home, begin, cases, explores, self._varied, max(count, 1))
        generator, learner, taken = np.random.default_rng([self._seed, number]), self.learner, 0
        while not squads.over:
            rollout = squads.play(self._current(), learner.deviations, batch, generator)
            taken += learner.learn(rollout, pace, generator)
            if after_update and after_update():
                break
        earned, success, diverged, values = squads.tally()
        self._seen = np.stack(
            [
                np.minimum(self._seen[:, 0], values.min(1)),
                np.maximum(self._seen[:, 1], values.max(1)),
            ],
            1,
        )
        tested = slice(exploring, exploring + tests)
        self._history.append(
            _Entry(
                reward=float(earned[tested].mean()),
                successes=int(success[tested].sum()),
                trials=tests,
                steps=self.steps + taken,
                length=taken / exploring,
                diverged=int(diverged.sum()),
            )
        )
        self._widening.record(picked, success, self._success[0] >= self._method.holds)

    def policy(self) -> NeuralPolicy:
        now, explained = self._current(), self.learner.arrays["explained"][0]
        seen = zip(self._twin.spread.parameters, self._seen.tolist(), strict=True)
        return replace(
            now,
            mean=np.array(now.mean, float),
            deviation=np.array(now.deviation, float),
            layers=tuple(np.array(layer, float) for layer in now.layers),
            training_ranges={name: (low, high) for name, (low, high) in seen},
            rounds=tuple(
                Round(e.reward, e.successes / e.trials, int(e.steps)) for e in self._history
            ),
            diverged=int(sum(entry.diverged for entry in self._history)),
            infers=dict(zip(self._varied, explained.tolist(), strict=False)),
            widened=self._widening.reached(),
        )

    def caution(self, policy: NeuralPolicy) -> Caution:
        """Train on without widening, and try both policies in the best world. Ends the run."""
        self._widening.names, self._widening.arrays = [], [np.zeros((0, 2))] * 3
        first, extra = self.steps, _NARROWING * self.steps
        doing = "Training a copy without widening"
        with progress(doing, None, "round") as advance, residents() as home:
            while self.steps < first + extra:
                self.round(home, 0.5 * max(1 - (self.steps - first) / extra, 0.06))
                advance()
        keys, centre = (
            Randomness.seeded(self._seed, _NOMINAL_TRIALS, "nominal"),
            self._twin.spread.centre(),
        )
        task = replace(self._whole, events=())
        copy = self._device.fetch(self._current())
        wide, narrow = (run_episodes(p, task, self._twin, keys, centre) for p in (policy, copy))
        a, b, c, d = (float(part.mean()) for o in (wide, narrow) for part in (o.reward, o.success))
        return Caution(a, b, c, d, _NOMINAL_TRIALS)

    def _current(self) -> NeuralPolicy:
        mean, deviation = (part[: self._features] for part in self.learner.scale)
        return replace(self._policy, mean=mean, deviation=deviation, layers=self.learner.actor)

    def _cases(
        self, exploring: int, tests: int, probes: int, keys: Randomness
    ) -> tuple[Cases, Array]:
        """Those that explore, those that test the policy, and those that probe a range's end."""
        task, twin, rows = self._task, self._twin, np.arange(len(keys.keys))
        replays = rehearsed(self._scenarios, task, twin, exploring, keys)
        first = len(replays[0]) if replays else 0
        practice = draw_cases(task, twin, keys[first:exploring], practice=True)
        cases = joined([practice, draw_cases(task, twin, keys[exploring:])], twin)
        picked = np.full(len(rows), -1)
        if self._widening.names:
            probing = rows[first:] >= exploring + tests
            plain = (rows[first:] >= exploring) & ~probing
            cases, picked[first:] = self._widening.applied(
                cases, probing, plain, keys[first:].fold("widen")
            )
        return (joined([*replays, cases], twin) if replays else cases), picked
