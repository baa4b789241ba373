"""From a few failed attempts to a twin and a policy that suit the robot as it is now."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import threadpool_limits

from realgap.errors import InputError
from realgap.evaluation import Rate, Replay, replay, success_rate
from realgap.identification.limits import lift_limits
from realgap.logs import Log
from realgap.monitoring.changes import Reading, find_changes
from realgap.monitoring.diagnosing import Diagnosis, diagnose_part, failed_part
from realgap.monitoring.lens import MISFIT, Lens, short_windows
from realgap.monitoring.watching import thinned, updated
from realgap.tasks import Scenario, Task, TrainedPolicy
from realgap.training import PPO, CrossEntropy, train
from realgap.training.training import METHODS
from realgap.worlds import Twin
from realgap.worlds.devices import CPU, device_named
from realgap.worlds.twin import LogRecord

_DIAGNOSED = 3
_MISTAKES = ("deployment", "convention")
USABLE = 0.5  # the least share of successes of a policy that is offered
_FINE = 0.25  # of PPO's steps
_ENOUGH = 0.9  # the share of successes at which those will do


@dataclass(frozen=True)
class Repair:
    """Its rates are simulated, across the refitted twin."""

    diagnoses: tuple[Diagnosis, ...]
    changed: Mapping[str, Reading]
    explained: bool  # the refitted twin matches the attempts
    old: Rate
    new: Rate
    old_replays: tuple[Replay, ...]
    new_replays: tuple[Replay, ...]
    offered: bool  # it mostly succeeds, is no worse across the twin, and loses no scenario
    twin: Twin = field(repr=False, metadata={"stored": False})
    policy: TrainedPolicy = field(repr=False, metadata={"stored": False})


def repair(
    policy: TrainedPolicy,
    task: Task,
    twin: Twin,
    logs: Sequence[Log],
    method: CrossEntropy | PPO | None = None,
    *,
    scenarios: Sequence[Scenario] = (),
    seed: int = 0,
    device: str = CPU,
) -> Repair:
    """Diagnose the failed attempts, move what has changed in the twin, and train on from `policy`
    with the old `scenarios` and the new ones. Training and the success rates run on `device`."""
    device_named(device)
    parts = [
        failed_part(twin, log, task) for log in {log.fingerprint: log for log in logs}.values()
    ]
    failed = [(log, real) for log, real in parts if real and not real.success]
    diagnoses = tuple(diagnose_part(twin, *own, task, policy, seed) for own in failed[:_DIAGNOSED])
    mistakes = [d for d in diagnoses if d.conclusive and d.causes[0].where in _MISTAKES]
    if 2 * len(mistakes) > len(diagnoses):
        log, cause = mistakes[0].log, mistakes[0].causes[0]
        raise InputError(f"{log}: {cause.message} Mend that on the robot; training cannot.")
    with threadpool_limits(1):
        lifted = replace(twin, robot=lift_limits(twin.robot, logs))
        windows = short_windows(lifted.robot, [log for log, _ in parts])
        changes = find_changes(Lens(lifted, thinned(windows, np.arange(len(windows)))))
    new_twin = updated(twin, map(LogRecord.of, logs), changes.changed, seed)
    made = [d.reproduction.scenario for d in diagnoses if d.reproduction and d.reproduction.fails]
    scenarios = list({own.name: own for own in (*scenarios, *made)}.values())
    old_rate = success_rate(policy, task, new_twin, seed=seed, device=device)
    before = replay(policy, task, new_twin, scenarios)
    method, tries = method or METHODS[task.method](), []
    for effort, start in _efforts(method, policy):
        new = train(
            task, new_twin, effort, seed=seed, scenarios=scenarios, start=start, device=device
        )
        new_rate = success_rate(new, task, new_twin, seed=seed, device=device)
        after = replay(new, task, new_twin, scenarios)
        lost = any(was.success and not now.success for was, now in zip(before, after, strict=True))
        tries.append((lost, new_rate, new, after))
        if new_rate.share >= max(old_rate.share, _ENOUGH) and not lost:
            break
    lost, new_rate, new, after = max(tries, key=lambda own: (not own[0], own[1].share))
    return Repair(
        diagnoses,
        changes.changed,
        bool(np.median(changes.after) <= MISFIT),
        old_rate,
        new_rate,
        before,
        after,
        new_rate.share >= max(old_rate.share, USABLE) and not lost,
        new_twin,
        new,
    )


def _efforts(
    method: CrossEntropy | PPO, policy: TrainedPolicy
) -> list[tuple[CrossEntropy | PPO, TrainedPolicy | None]]:
    """The trainings to try in turn, each with its start. A small change takes PPO only a part of
    its steps, and after a large one a linear policy may be better begun anew."""
    if isinstance(method, PPO):
        return [(replace(method, steps=math.ceil(_FINE * method.steps)), policy), (method, policy)]
    return [(method, policy), (method, None)]
