"""Fingerprints that tie a policy to the twin and the task that it was trained with."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from realgap import files
from realgap.arrays import Array
from realgap.errors import InputError
from realgap.tasks.policy import TrainedPolicy
from realgap.tasks.sensing import blank, observed
from realgap.tasks.task import Task, prepared
from realgap.worlds import Twin

_NUMBERS = ("weights", "bias", "memory", "mean", "deviation", "layers")


def fingerprint(*things: Any) -> str:
    """Where one outlives a release, give it plain values: a dataclass may gain a field."""
    text = json.dumps(files.plain(things), sort_keys=True, default=str)
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def version_of(policy: TrainedPolicy) -> str:
    """A trained policy's name, unless the user gives it another. It goes by what it computes."""
    numbers = [getattr(policy, name) for name in _NUMBERS if hasattr(policy, name)]
    return fingerprint(policy.inputs, list(policy.ranges.items()), float(policy.rate), numbers)[:8]


def stamp(task: Task, twin: Twin) -> dict[str, Any]:
    """`observe` is known by what it makes of fixed signals, so a change to its code shows too."""
    task = prepared(task, twin)
    now, before = (
        {name: _probe(f"{when} {name}") for name in blank(task, twin)} for when in ("now", "before")
    )
    with np.errstate(all="ignore"):
        seen = observed(task, now, before, 4)
    return {
        "twin": fingerprint(twin.robot.model.source, twin.spread.best, twin.spread.samples),
        "observe": files.plain({n: [float(f"{v:.7g}") for v in row] for n, row in seen.items()}),
    }


def _probe(name: str) -> Array:
    """Four numbers from -1 to 1. Stored policies rest on them, so they can never change."""
    return np.frombuffer(hashlib.blake2b(name.encode(), digest_size=8).digest(), "<i2") / 2**15


def _alike(then: Mapping[str, Any], now: Mapping[str, Any]) -> bool:
    """But for rounding, which differs between machines and releases."""
    return then.keys() == now.keys() and all(
        np.allclose(np.array(then[n], float), np.array(now[n], float), 2e-5, 1e-9, equal_nan=True)
        for n in now
    )


def require_same_view(policy: Any, task: Task, twin: Twin) -> None:
    """Raise InputError if the task shows a trained policy other things than it did in training."""
    then = policy.stamp.get("observe") if isinstance(policy, TrainedPolicy) else None
    if then and not _alike(then, stamp(task, twin)["observe"]):
        raise InputError(
            "the task's settings, its `observe` or the measurements have changed since the policy "
            "was trained, so its inputs mean something else now. Train it again."
        )
