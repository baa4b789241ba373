"""The search for a policy's failures across worlds, starts and events."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from realgap.arrays import Array, Named
from realgap.evaluation.rates import Chance
from realgap.evaluation.shrinking import Failure, shrink
from realgap.evaluation.splitting import Judge, Searched, Tried, split
from realgap.evaluation.weighting import weigh
from realgap.parallel.pieces import side_by_side
from realgap.parameters import Randomness
from realgap.parameters.randomness import Steered
from realgap.progress import progress
from realgap.tasks import Outcomes, Policy, Task, run_episodes
from realgap.tasks.cases import draw_cases
from realgap.worlds import Twin
from realgap.worlds.devices import CPU

_RARE = 0.1  # an event with a lower chance gets a search of its own
_SHRUNK = 3


@dataclass(frozen=True)
class Search:
    chance: Chance  # of a failure; from the plain trials alone where the search found none
    episodes: int  # the plain trials that it began with included, shrinking not
    first_failure: int | None  # the episodes that it took
    depth: float  # the share of all episodes that are as near to failing as its last ones
    failures: tuple[Failure, ...]  # the likeliest first


def tried(
    policy: Policy, task: Task, twin: Twin, keys: Randomness, device: str = CPU
) -> tuple[Tried, Outcomes]:
    """Plain random episodes, with the scores that made them."""
    steered = Steered(keys.keys, {})
    outcomes = run_episodes(policy, task, twin, steered, device=device)
    return Tried(steered.scores, keys.keys, _danger(outcomes), np.arange(len(keys.keys))), outcomes


def search(
    policy: Policy, task: Task, twin: Twin, first: Tried, rarest: float, seed: int
) -> Search:
    generator, strata = np.random.default_rng(seed), list(_strata(task))
    found: list[tuple[float, Task, Searched]] = []
    drawn = draw_cases(task, twin, Randomness(first.keys)).incidents
    calm = sum((i.happens for i in drawn if i.event.chance < _RARE), np.zeros(len(first.keys))) == 0
    with progress("Searching for failures", None, "batch") as advance:
        for place, (weight, own) in enumerate(strata):

            def judge(scores: Named, keys: Array, own: Task = own) -> Array:
                advance()
                return _danger(run_episodes(policy, own, twin, Steered(keys, dict(scores))))

            start = first[calm]
            if place or not calm.any():
                count = min(max(len(first.keys) // 4, 1), 500)
                start = tried(policy, own, twin, Randomness.seeded(seed, count, f"rare {place}"))[0]
            found.append((weight, own, estimate(judge, start, rarest / weight, generator)))
    parts = [[w * s.chance.value, w * s.chance.low, w * s.chance.high] for w, _, s in found]
    spent = np.cumsum([0, *(s.episodes for *_, s in found)]).tolist()
    firsts = [before + s.first for before, (*_, s) in zip(spent, found, strict=False) if s.first]
    return Search(
        Chance(*np.minimum(np.sum(parts, axis=0), 1).tolist()),
        spent[-1],
        min(firsts, default=None),
        found[0][2].depth,
        _shrunk(policy, task, twin, found),
    )


def estimate(judge: Judge, plain: Tried, rarest: float, generator: np.random.Generator) -> Searched:
    """Find failures by splitting, and if they are rare, sharpen their chance by weighting."""
    found = split(judge, plain, rarest, generator)
    if found.depth == 1 or not len(found.failures.keys):
        return found
    chance, spent = weigh(judge, plain, found.failures, found.chance, generator)
    return replace(found, chance=chance, episodes=found.episodes + spent)


def _danger(outcomes: Outcomes) -> Array:
    """By the task's margin; else by its reward, and by the effort where that is all the same."""
    nearness = -outcomes.reward + 1e-6 * outcomes.effort
    return np.where(
        outcomes.success, np.where(np.isnan(outcomes.margin), nearness, -outcomes.margin), np.inf
    )


def _strata(task: Task) -> Iterator[tuple[float, Task]]:
    """Random episodes would hardly meet a rare event. So they are divided by the first rare event
    that happens, if any: each part's chance, and the task that draws from it."""
    rare = [place for place, event in enumerate(task.events) if 0 < event.chance < _RARE]
    for first in (None, *rare):
        absent = rare if first is None else rare[: rare.index(first)]
        weight = math.prod(1 - task.events[place].chance for place in absent)
        events = [replace(e, chance=0.0) if i in absent else e for i, e in enumerate(task.events)]
        if first is not None:
            weight, events[first] = (
                weight * events[first].chance,
                replace(events[first], chance=1.0),
            )
        yield weight, replace(task, events=tuple(events))


def _shrunk(
    policy: Policy, task: Task, twin: Twin, found: list[tuple[float, Task, Searched]]
) -> tuple[Failure, ...]:
    """A few failures of different families, each reduced to its causes, without repeats."""
    candidates = []
    for weight, own, searched in found:
        failures = searched.failures
        if len(failures.keys):
            scores = np.reshape(list(failures.scores.values()), (-1, len(failures.keys)))
            # Scores that have nothing to do with failing are as usual among the failures.
            matter = (np.square(scores).mean(axis=1) - 1).clip(0) ** 2
            order = np.argsort(matter @ np.square(scores), kind="stable")
            distinct = order[np.sort(np.unique(failures.root[order], return_index=True)[1])]
            for rank, row in enumerate(distinct[:_SHRUNK]):
                candidates.append((rank, -weight * searched.chance.value, own, failures[[row]]))
    kept: dict[frozenset[str], Failure] = {}
    chosen = sorted(candidates, key=lambda entry: entry[:2])[:_SHRUNK]
    cases = [draw_cases(own, twin, Steered(one.keys, dict(one.scores))) for *_, own, one in chosen]
    shrunk = partial(shrink, policy, task, twin)
    for failure in side_by_side(shrunk, cases, "Shrinking failures", "failure", in_turn=True):
        if not failure:
            continue
        names = frozenset(cause.name for cause in failure.causes)
        if names not in kept or failure.surprise < kept[names].surprise:
            kept[names] = failure
    return tuple(sorted(kept.values(), key=lambda failure: failure.surprise))
