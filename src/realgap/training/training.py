"""Training, by either method."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from realgap import extras
from realgap.errors import InputError, several
from realgap.progress import logger
from realgap.robot import Robot
from realgap.tasks import LinearPolicy, NeuralPolicy, Scenario, Task, TrainedPolicy
from realgap.tasks.cutting import require_local
from realgap.tasks.events import MISTAKES
from realgap.tasks.scenario import extended
from realgap.tasks.sensing import unsensed
from realgap.tasks.stamps import require_same_view
from realgap.tasks.task import command_ranges, practised, prepared
from realgap.training.cross_entropy import CrossEntropy, train_each
from realgap.training.settings import PPO
from realgap.worlds import Twin
from realgap.worlds.devices import CPU

METHODS: dict[str, type[CrossEntropy | PPO]] = {"cross_entropy": CrossEntropy, "ppo": PPO}


def train(
    task: Task,
    twin: Twin | Robot,
    method: CrossEntropy | PPO | None = None,
    *,
    seed: int = 0,
    scenarios: Sequence[Scenario] = (),
    start: TrainedPolicy | None = None,
    checkpoint: str | Path | None = None,
    on_round: Callable[[Any], bool] | None = None,
    device: str = CPU,
) -> TrainedPolicy:
    """Learn a policy that does a task across a twin's spread, or on a robot's unfitted model.

    `scenarios` make up a part of the episodes, but for those of a wiring mistake, which is to be
    mended. `start` is a policy to go on from. PPO keeps its progress in the file `checkpoint`,
    and goes on from there if it finds this same run in it. It shows `on_round` the policy after
    each update, and stops if that returns true. On another `device` (see `Worlds`), the worlds,
    the policy and what it learns from stay there.
    """
    require_local(device)
    scenarios = [
        own for own in scenarios if all(e.train or e.kind not in MISTAKES for e in own.events)
    ]
    twin = extended(Twin.of(twin), scenarios)
    task = prepared(practised(task), twin)
    method = method or METHODS[task.method]()
    for warning in unsensed(task, twin):
        logger.warning(warning)
    if start:
        require_same_view(start, task, twin)
        kind = NeuralPolicy if isinstance(method, PPO) else LinearPolicy
        if not isinstance(start, kind) or start.ranges != command_ranges(task, twin):
            raise InputError("the policy to go on from is of another method, or has other limits.")
    if isinstance(start, NeuralPolicy) and isinstance(method, PPO):
        sizes = [layer.shape[1] for layer in start.layers[:-1]]
        method = replace(method, layers=sizes, memory=start.memory)
    policy: TrainedPolicy
    if isinstance(method, PPO):
        extras.require("learn", "PPO")
        from realgap.training.ppo import train_ppo

        path = Path(checkpoint) if checkpoint else None
        policy = train_ppo(task, twin, method, seed, scenarios, start, path, on_round, device)
    else:
        [policy] = train_each(
            task, twin, method, seeds=[seed], scenarios=scenarios, start=start, device=device
        )
    if policy.diverged:
        logger.warning(
            f"{several(policy.diverged, 'episode')} of training blew up, and counted as failures. "
            "A shorter time step may mend that."
        )
    return policy
