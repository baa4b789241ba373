"""The simulated cell grows old: how policies fare on it, and what `watch` makes of its logs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import realgap as rg
from realgap.evaluation import Rate
from realgap.logs import Log
from realgap.monitoring import Watched, attempts
from realgap.parameters import Randomness
from realgap.tasks import TrainedPolicy

# At the end of the cell's life. What `wear` does to each axis is set in realgap.toml.
WEAR = 1.0
WARMING = 30.0  # K, from the friction of dry screws
DRYING = 0.35  # added to the peg's coefficient of friction, as its film of oil goes
BEYOND = 1.1  # training goes this far past that end
MEMORY = 1.0  # s

_LOGGED = (2, 3.0, 100.0)  # for `watch`: cycles, the first seconds of each, and Hz


@dataclass(frozen=True)
class Stage:
    """The stand-in at one age, from 0 when new to 1 when worn out."""

    age: float
    rates: Mapping[str, Rate]  # by policy
    watched: Watched  # the fixed policy's own log, against the twin of the new cell


def aged(cell: rg.Twin, age: float) -> rg.Twin:
    return cell.randomized(
        {
            "joint.*.wear": WEAR * age,
            "joint.*.warming": WARMING * age,
            "body.peg.contact_friction": {"add": DRYING * age},
        }
    )


def lifelong(twin: rg.Twin) -> rg.Twin:
    """The twin at every age. Wear, warmth and dryness are drawn apart, and not told to a policy."""

    def up_to(end: float) -> dict[str, Any]:
        return {"uniform": [0, BEYOND * end]}

    return twin.randomized(
        {
            "joint.*.wear": {**up_to(WEAR), "shared": True},
            "joint.*.warming": {**up_to(WARMING), "shared": True},
            "body.peg.contact_friction": {"add": up_to(DRYING)},
        }
    )


def for_life(project: rg.Project, twin: rg.Twin, seed: int) -> dict[str, TrainedPolicy]:
    """Two policies trained across all ages. The one without a memory shows what that adds."""
    assert isinstance(project.training, rg.PPO)
    worlds = lifelong(project.varied(twin))
    return {
        name: replace(project, training=replace(project.training, memory=memory)).train(
            worlds, seed=seed
        )
        for name, memory in (("robust", 0.0), ("adaptive", MEMORY))
    }


def watched(
    policy: TrainedPolicy, task: rg.Task, cell: rg.Twin, twin: rg.Twin, seed: int
) -> Watched:
    """What `watch` says of a few of the policy's ordinary cycles on this cell."""
    cycles, seconds, rate = _LOGGED
    task = replace(task, seconds=min(seconds, task.seconds))
    tried = attempts(policy, task, cell, Randomness.seeded(seed, cycles, "cycles"), rate=rate)
    stretches = tuple(stretch for log, _ in tried for stretch in log.stretches)
    return rg.watch(twin, Log(Path("cycles"), stretches, simulated=True))
