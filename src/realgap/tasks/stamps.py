"""Fingerprints that tie a policy to the twin and the task that it was trained with."""

import hashlib
import json
from typing import Any

import numpy as np

from realgap import files
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.tasks.policy import TrainedPolicy
from realgap.tasks.sensing import blank, observed
from realgap.tasks.task import Task, prepared
from realgap.worlds import Twin


def fingerprint(*things: Any) -> str:
    text = json.dumps(files.plain(things), sort_keys=True, default=str)
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def stamp(task: Task, twin: Twin) -> dict[str, str]:
    """`observe` is known by what it makes of fixed signals, so a change to its code shows too."""
    task, keys = prepared(task, twin), Randomness.seeded(0, 4, "stamp")
    now, before = (
        {name: keys.fold(when).uniform(name, -1, 1) for name in blank(task, twin)}
        for when in ("now", "before")
    )
    with np.errstate(all="ignore"):
        seen = observed(task, now, before, 4)
    return {
        "twin": fingerprint(twin.robot.model.source, twin.spread.best, twin.spread.samples),
        "observe": fingerprint({name: [f"{v:.5g}" for v in row] for name, row in seen.items()}),
    }


def require_same_view(policy: Any, task: Task, twin: Twin) -> None:
    """Raise InputError if the task shows a trained policy other things than it did in training."""
    then = policy.stamp.get("observe") if isinstance(policy, TrainedPolicy) else None
    if then and then != stamp(task, twin)["observe"]:
        raise InputError(
            "the task's settings, its `observe` or the measurements have changed since the policy "
            "was trained, so its inputs mean something else now. Train it again."
        )
