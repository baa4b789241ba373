"""From a few failed attempts to a twin and a policy that suit the robot as it is now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import threadpool_limits

from realgap.errors import InputError
from realgap.evaluation import Rate, Replay, replay, success_rate
from realgap.logs import Log
from realgap.monitoring.changes import Reading, find_changes
from realgap.monitoring.diagnosing import Diagnosis, diagnose, failed_part
from realgap.monitoring.lens import Lens, short_windows
from realgap.monitoring.watching import MISFIT, thinned, updated
from realgap.tasks import Scenario, Task, Trained
from realgap.training import PPO, CrossEntropy, train
from realgap.worlds import Twin

_DIAGNOSED = 3
_USABLE = 0.5  # the least share of successes of a policy that is offered
_FINE = 0.25  # of PPO's steps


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
    policy: Trained = field(repr=False, metadata={"stored": False})


def repair(
    twin: Twin,
    policy: Trained,
    task: Task,
    logs: Sequence[Log],
    method: CrossEntropy | PPO | None = None,
    *,
    scenarios: Sequence[Scenario] = (),
    seed: int = 0,
) -> Repair:
    """Diagnose the failed attempts, move what has changed in the twin, and train on from `policy`
    with the old `scenarios` and the new ones."""
    parts = [
        failed_part(twin, log, task) for log in {log.fingerprint: log for log in logs}.values()
    ]
    failed = [log for log, real in parts if real and not real.success]
    diagnoses = tuple(diagnose(twin, log, task, policy, seed=seed) for log in failed[:_DIAGNOSED])
    firsts = [found.causes[0] for found in diagnoses if found.conclusive]
    mistakes = [cause for cause in firsts if cause.where in ("deployment", "convention")]
    if 2 * len(mistakes) > len(diagnoses):
        raise InputError(f"{mistakes[0].message} Mend that on the robot; training cannot.")
    with threadpool_limits(1):
        windows = short_windows(twin.robot, [log for log, _ in parts])
        changes = find_changes(Lens(twin, thinned(windows, np.arange(len(windows)))))
    new_twin = updated(twin, logs, changes.changed, seed)
    made = [d.reproduction.scenario for d in diagnoses if d.reproduction and d.reproduction.fails]
    scenarios = list({own.name: own for own in (*scenarios, *made)}.values())
    if isinstance(method, PPO):
        method = replace(method, steps=max(round(_FINE * method.steps), 1))
    new = train(task, new_twin, method, seed=seed, scenarios=scenarios, start=policy)
    old_rate, new_rate = (success_rate(p, task, new_twin, seed=seed) for p in (policy, new))
    before, after = (replay(p, task, new_twin, scenarios) for p in (policy, new))
    lost = any(was.success and not now.success for was, now in zip(before, after, strict=True))
    return Repair(
        diagnoses,
        changes.changed,
        bool(np.median(changes.after) <= MISFIT),
        old_rate,
        new_rate,
        before,
        after,
        new_rate.share >= max(old_rate.share, _USABLE) and not lost,
        new_twin,
        new,
    )
