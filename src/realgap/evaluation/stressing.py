"""Stress tests: a policy across a spread, and past it."""

from dataclasses import dataclass

from tabulate import tabulate

from realgap.errors import InputError
from realgap.evaluation.margins import HOLDS, TRIALS, Margin, sweep
from realgap.evaluation.rates import Rate
from realgap.parameters import Randomness
from realgap.progress import progress
from realgap.robot import Robot
from realgap.tasks import Policy, Task, run_episodes
from realgap.worlds import Twin
from realgap.worlds.reach import Excursion, advice, excursions

_BATCH = 2000
_TRACED = 20


@dataclass(frozen=True)
class Stress:
    """Every figure in it is simulated."""

    tested_on: str
    success: Rate  # across the spread, in worlds that training never drew
    diverged: int  # trials whose simulation blew up; they count as failures
    margins: tuple[Margin, ...]  # tightest first; empty if the policy fails even at the centre
    beyond_reach: tuple[
        Excursion, ...
    ] = ()  # where the policy leaves the motion of the twin's logs
    margin_trials: int = TRIALS  # for each value tried
    margin_share: float = HOLDS  # the share of successes that counts as holding

    def __str__(self) -> str:
        lines = [f"Success across {self.tested_on}, simulated: {self.success}."]
        if self.diverged:
            lines.append(f"{self.diverged} of the failures are simulations that blew up.")
        if self.beyond_reach:
            lines.append(f"The policy goes beyond the twin's logs: {advice(self.beyond_reach)}")
        breaking = [m for m in self.margins if m.breaks]
        if breaking:
            rows = [
                (
                    m.name,
                    m.unit,
                    m.centre,
                    *(m.trained or (None, None)),
                    m.fails_below,
                    m.fails_above,
                )
                for m in breaking
            ]
            headers = (
                "parameter",
                "unit",
                "centre",
                "trained from",
                "to",
                "fails below",
                "fails above",
            )
            lines += [
                f"\nMoved alone, with {self.margin_trials} trials at each value:\n",
                tabulate(rows, headers, floatfmt=".3g", missingval="-"),
            ]
        if spare := len(self.margins) - len(breaking):
            lines.append(f"\n{spare} parameters were swept without a failure.")
        if not self.margins:
            lines.append("There are no margins: the policy fails even at the spread's centre.")
        return "\n".join(lines)


def stress(
    policy: Policy, task: Task, twin: Twin | Robot, *, trials: int = 400, seed: int = 0
) -> Stress:
    """A policy's success rate across a twin's spread, and each parameter's margin to failure."""
    twin = Twin.of(twin)
    success, diverged = _tally(policy, task, twin, trials, seed)
    margins = sweep(policy, task, twin, getattr(policy, "training_ranges", {}), seed)
    left: tuple[Excursion, ...] = ()
    if twin.coverage:
        keys = Randomness.seeded(seed, min(trials, _TRACED), "stress")
        left = excursions(
            twin.robot, twin.coverage, run_episodes(policy, task, twin, keys, trace=True).trace
        )
    return Stress(twin.origin, success, diverged, margins or (), left)


def success_rate(
    policy: Policy, task: Task, twin: Twin | Robot, *, trials: int = 400, seed: int = 0
) -> Rate:
    """The first half of `stress`: how often a policy succeeds across a twin's spread."""
    twin = Twin.of(twin)
    return _tally(policy, task, twin, trials, seed)[0]


def _tally(policy: Policy, task: Task, twin: Twin, trials: int, seed: int) -> tuple[Rate, int]:
    if not 1 <= trials <= 10**7:
        raise InputError("the number of trials must be from 1 to 10 million.")
    if (rate := getattr(policy, "rate", task.rate)) != task.rate:
        raise InputError(
            f"the policy was trained at {rate:g} Hz, but the task runs at {task.rate:g}."
        )
    keys = Randomness.seeded(seed, trials, "stress")
    successes = diverged = 0
    with progress("Testing", -(-trials // _BATCH), "batch") as advance:
        for first in range(0, trials, _BATCH):
            outcomes = run_episodes(policy, task, twin, keys[first : first + _BATCH])
            successes += int(outcomes.success.sum())
            diverged += int(outcomes.diverged.sum())
            advance()
    return Rate.of(successes, trials), diverged
