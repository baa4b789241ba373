"""Stress tests: a policy across a spread, and past it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError, at, expect
from realgap.evaluation.conduct import Conduct, conduct
from realgap.evaluation.courtesy import Courtesy, courtesies
from realgap.evaluation.failures import Search, search, tried
from realgap.evaluation.margins import HOLDS, TRIALS, Margin, sweep
from realgap.evaluation.rates import Chance, Rate
from realgap.evaluation.recovery import Recovery, recoveries
from realgap.evaluation.splitting import ENOUGH, Tried, together
from realgap.parallel.pieces import cut, side_by_side
from realgap.parameters import Randomness
from realgap.parameters.names import select
from realgap.progress import logger
from realgap.robot import Robot
from realgap.tasks import Policy, Scenario, Task, run_episodes
from realgap.tasks.cutting import piece_size
from realgap.tasks.scenario import extended, scenario_cases
from realgap.tasks.stamps import require_same_view
from realgap.tasks.task import NO_TASK
from realgap.worlds import Twin
from realgap.worlds.devices import CPU
from realgap.worlds.engine import require_engine
from realgap.worlds.reach import Excursion, excursions

_SEARCHED = 100_000  # of the trials, at most, are kept for the search
_TRACED = 50
_IN_BULLET = 100


@dataclass(frozen=True)
class Replay:
    """A stored scenario, run again."""

    scenario: Scenario
    success: bool
    seconds: float


@dataclass(frozen=True)
class SecondEngine:
    name: str
    in_mujoco: Rate  # the same episodes
    differ: int  # episodes that succeed in only one of the two
    not_carried: tuple[str, ...]


@dataclass(frozen=True)
class Stress:
    """Every figure in it is simulated. A second engine gives only the success and `engine`."""

    tested_on: str
    success: Rate  # across the spread and the events, in worlds that training never drew
    diverged: int  # trials whose simulation blew up; they count as failures
    margins: tuple[Margin, ...] = ()  # tightest first; empty if the policy fails at the centre
    loop: Mapping[str, Margin] = field(default_factory=dict)  # "delay", "gain" and "noise"
    search: Search | None = None
    events: tuple[Recovery, ...] = ()
    conduct: Conduct | None = None
    replays: tuple[Replay, ...] = ()
    beyond_reach: tuple[Excursion, ...] = ()  # where the policy leaves the twin's logs
    engine: SecondEngine | None = None
    unsound: int = 0  # trials that failed because the policy gave NaN or infinity
    margin_trials: int = TRIALS  # for each value tried
    margin_share: float = HOLDS  # the share of successes that counts as holding
    social: tuple[Courtesy, ...] = ()  # among people, over the trials
    device: str = CPU  # of the trials

    def __str__(self) -> str:
        from realgap.evaluation.wording import in_words

        return in_words(self)


def stress(
    policy: Policy,
    task: Task,
    twin: Twin | Robot,
    *,
    trials: int = 400,
    seed: int = 0,
    rarest: float = 1e-5,
    scenarios: Sequence[Scenario] = (),
    engine: str = "mujoco",
    device: str = CPU,
    margins: Sequence[str] = ("*",),
) -> Stress:
    """How often a policy succeeds across a twin's spread, how it fails, and its margins.

    The search follows failures down to a chance of about `rarest`; 1 leaves it at the trials.
    `margins` names the parameters to sweep. Another `device` (see `Worlds`) runs the trials. The
    search and the sweeps stay on the CPU: their batches are small, and each would be compiled anew.
    """
    twin = Twin.of(twin)
    keys = _keys(policy, task, twin, trials, seed)
    if not 1e-12 <= rarest <= 1:
        raise InputError("rarest must be a chance from 1e-12 to 1.")
    require_engine(engine)
    with at("margins"):
        patterns = [margins] if isinstance(margins, str) else margins
        swept = {name for pattern in patterns for name in select(pattern, twin.spread.parameters)}
    if engine != "mujoco":
        if device != CPU:
            raise InputError(f'the engine "{engine}" runs on the device "{CPU}" only.')
        return _in_second_engine(policy, task, twin, keys, engine)
    replays = replay(policy, task, twin, scenarios)
    success, diverged, unsound, first, social = _trials(policy, task, twin, keys, device)
    logger.info(f"Simulated success: {success}")  # what follows may take far longer
    found, failures = search(policy, task, twin, first, rarest, seed), trials - success.successes
    if trials > len(first.keys) and (failures >= ENOUGH or not found.chance.value):
        found = replace(found, chance=Chance(1 - success.share, 1 - success.high, 1 - success.low))
    calm = replace(task, events=())
    ends, loop = sweep(policy, calm, twin, getattr(policy, "training_ranges", {}), seed, swept)
    few = keys[:_TRACED]
    behaviour, traced = conduct(policy, task, twin, few)
    undisturbed = run_episodes(policy, calm, twin, few, trace=True) if task.events else traced
    return Stress(
        twin.origin,
        success,
        diverged,
        ends,
        loop,
        found,
        recoveries(policy, task, twin, few, undisturbed),
        behaviour,
        replays,
        excursions(twin.robot, twin.coverage, traced.trace),
        unsound=unsound,
        social=social,
        device=device,
    )


def success_rate(
    policy: Policy,
    task: Task,
    twin: Twin | Robot,
    *,
    trials: int = 400,
    seed: int = 0,
    device: str = CPU,
) -> Rate:
    """The first part of `stress`: how often a policy succeeds across a twin's spread."""
    twin = Twin.of(twin)
    return _trials(policy, task, twin, _keys(policy, task, twin, trials, seed), device)[0]


def replay(
    policy: Policy, task: Task, twin: Twin | Robot, scenarios: Sequence[Scenario]
) -> tuple[Replay, ...]:
    """Run a policy through stored scenarios."""
    if not scenarios:
        return ()
    twin = extended(Twin.of(twin), scenarios)
    require_same_view(policy, task, twin)
    outcomes = run_episodes(policy, task, twin, scenario_cases(scenarios, task, twin))
    return tuple(map(Replay, scenarios, outcomes.success.tolist(), outcomes.seconds.tolist()))


def _keys(policy: Policy, task: Task, twin: Twin, trials: int, seed: int) -> Randomness:
    expect(task, Task, NO_TASK)
    if not 1 <= trials <= 10**7:
        raise InputError("the number of trials must be from 1 to 10 million.")
    require_same_view(policy, task, twin)
    return Randomness.seeded(seed, trials, "stress")


def _trials(
    policy: Policy, task: Task, twin: Twin, keys: Randomness, device: str = CPU
) -> tuple[Rate, int, int, Tried, tuple[Courtesy, ...]]:
    """Successes, blow-ups, unsound commands, episodes to begin a search with, and courtesy."""

    def batch(piece: tuple[int, Randomness]) -> tuple[Array, Named, Tried | None]:
        first, (part, outcomes) = piece[0], tried(policy, task, twin, piece[1], device)
        counts = np.sum([outcomes.success, outcomes.diverged, outcomes.unsound], axis=1)
        searched = replace(part, root=part.root + first) if first < _SEARCHED else None
        return counts, outcomes.social, searched

    parts = cut(len(keys.keys), piece_size(task, twin, device))
    pieces = [(rows.start, keys[rows]) for rows in parts]
    batches = side_by_side(batch, pieces, "Testing", "batch", in_turn=True)
    each, social, searched = zip(*batches, strict=True)
    counts, kept = np.sum(each, axis=0), [part for part in searched if part]
    success = Rate.of(counts[0], len(keys.keys))
    treated = courtesies({name: np.hstack([part[name] for part in social]) for name in social[0]})
    return success, int(counts[1]), int(counts[2]), together(kept), treated


def _in_second_engine(
    policy: Policy, task: Task, twin: Twin, keys: Randomness, engine: str
) -> Stress:
    from realgap.worlds.bullet.carrying import not_carried

    def in_both(part: Randomness) -> list[Array]:
        theirs = run_episodes(policy, task, twin, part, engine=engine)
        return [theirs.success, theirs.diverged, run_episodes(policy, task, twin, part).success]

    notes = not_carried(twin)
    pieces = [keys[first : first + _IN_BULLET] for first in range(0, len(keys.keys), _IN_BULLET)]
    runs = side_by_side(in_both, pieces, f"Testing in {engine}", "batch", in_turn=True)
    there, diverged, here = np.hstack(list(runs))
    second = SecondEngine(engine, Rate.of(here.sum(), len(here)), int((here != there).sum()), notes)
    return Stress(twin.origin, Rate.of(there.sum(), len(there)), int(diverged.sum()), engine=second)
