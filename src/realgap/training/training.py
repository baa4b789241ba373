"""Training, by either method."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from realgap import extras
from realgap.progress import logger
from realgap.robot import Robot
from realgap.tasks import Scenario, Task, Trained
from realgap.tasks.sensing import unsensed
from realgap.tasks.task import prepared
from realgap.training.cross_entropy import CrossEntropy, train_each
from realgap.training.settings import PPO
from realgap.worlds import Twin

METHODS: dict[str, type[CrossEntropy | PPO]] = {"cross_entropy": CrossEntropy, "ppo": PPO}


def train(
    task: Task,
    twin: Twin | Robot,
    method: CrossEntropy | PPO | None = None,
    *,
    seed: int = 0,
    scenarios: Sequence[Scenario] = (),
    checkpoint: str | Path | None = None,
    watch: Callable[[Any], bool] | None = None,
) -> Trained:
    """Learn a policy that does a task across a twin's spread, or on a robot's unfitted model.

    `scenarios` make up a part of the episodes. PPO keeps its progress in the file `checkpoint`, and
    goes on from there if it finds this same run in it. It shows `watch` the policy after each
    update, and stops if that returns true.
    """
    twin = Twin.of(twin)
    task = prepared(replace(task, events=tuple(e for e in task.events if e.train)), twin)
    method = method or METHODS[task.method]()
    for warning in unsensed(task, twin):
        logger.warning(warning)
    policy: Trained
    if isinstance(method, PPO):
        extras.require("learn", "PPO")
        from realgap.training.ppo import train_ppo

        path = Path(checkpoint) if checkpoint else None
        policy = train_ppo(task, twin, method, seed, scenarios, path, watch)
    else:
        policy = train_each(task, twin, method, seeds=[seed], scenarios=scenarios)[0]
    if policy.diverged:
        logger.warning(
            f"{policy.diverged} episodes of training blew up, and counted as failures. "
            "A shorter time step may mend that."
        )
    return policy
