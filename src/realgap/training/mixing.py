"""Stored scenarios among the episodes of training."""

import math
from collections.abc import Sequence
from dataclasses import replace

from realgap.parameters import Randomness
from realgap.tasks import Scenario, Task
from realgap.tasks.cases import Cases
from realgap.tasks.scenario import scenario_cases
from realgap.worlds import Twin

SHARE = 0.15


def rehearsed(
    scenarios: Sequence[Scenario], task: Task, twin: Twin, episodes: int, keys: Randomness
) -> list[Cases]:
    """Scenarios picked at random, with new noise, to make up a share of so many episodes."""
    if not scenarios:
        return []
    own = keys[: math.ceil(SHARE * episodes)].fold("scenario")
    picked = (own.uniform("which") * len(scenarios)).astype(int).tolist()
    distinct = list(dict.fromkeys(picked))
    cases = scenario_cases([scenarios[i] for i in distinct], task, twin)
    return [replace(cases[[distinct.index(i) for i in picked]], noise=own)]
