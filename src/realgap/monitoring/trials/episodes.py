"""The episodes of a log, as attempts that the task judges."""

import hashlib
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from realgap.arrays import Array
from realgap.evaluation.recovery import recovery_times
from realgap.logs import Log, Stretch
from realgap.logs.readers.moments import in_name
from realgap.monitoring.runs import judged
from realgap.monitoring.trials.attempts import Attempt
from realgap.parameters.distributions import robust_deviation
from realgap.progress import logger
from realgap.tasks import Task
from realgap.worlds import Twin

_SETTLED = 0.25  # s
_LEAST_DIP = 0.2  # of the level's size
_DEVIATIONS = 6  # of the settled level, which a dip must exceed too
_ENOUGH = 20  # samples, below which two different episodes may well start alike


def logged_attempts(log: Log, task: Task, twin: Twin, source: str, notes: str) -> list[Attempt]:
    episodes = [list(own) for _, own in groupby(log.stretches, lambda stretch: stretch.episode)]
    day, time = in_name(log.path.name)
    found = []
    for stretches in episodes:
        first = stretches[0]
        verdict = judged(task, twin, first)
        success, reason, failed_at = verdict.success, verdict.reason, verdict.failed_at
        if verdict.later:
            logger.warning(f"{source}: {reason}. It counts as a success; see [task] seconds.")
        if failed_at == 0:
            success, failed_at, reason = None, None, "it starts beyond the task's limits"
        elif success is None and len(verdict.level) and len(stretches) > 1:
            reason = f"it has a gap at {first.end - first.start:.3g} s, which may hide a failure"
            for later in stretches[1:]:
                when = judged(task, twin, later).failed_at
                if when is not None and later.start + when <= first.start + task.seconds:
                    success, failed_at = False, later.start + when - first.start
                    break
        kind = "missed the goal" if failed_at is None else "broke a limit of the task"
        # A log that grew after its attempt was decided is known by the part that decided it.
        decided = first.start + (task.seconds if failed_at is None else failed_at)
        found.append(
            Attempt(
                source,
                f"episode {first.episode}" if len(episodes) > 1 or first.episode else "",
                success,
                (_fingerprint(stretches, np.inf), _fingerprint(stretches, decided)),
                simulated=log.simulated,
                failure=reason if success is None else "" if success else kind,
                recovery=recovery_time(verdict.level, task.rate) if success else None,
                day=day,
                time=time,
                notes=notes,
            )
        )
    return found


def recovery_time(level: Array, rate: float) -> float | None:
    """How long the deepest dip lasts, once the level has settled. None without one that ends.

    A log has no calm run beside it, so the level of its own second half stands in for one.
    """
    late, stay = level[len(level) // 2 :], max(1, round(_SETTLED * rate))
    if len(level) < 2 * stay or not np.isfinite(level).all():
        return None
    usual = np.median(late)
    deviation = robust_deviation(late - usual)
    least = max(_DEVIATIONS * deviation, _LEAST_DIP * max(abs(usual), np.ptp(level)))
    settled = sliding_window_view(level >= usual - least / 2, stay).all(axis=1)
    level = level[settled.argmax() :]
    if not settled.any() or usual - level.min() <= least:
        return None
    calm, deepest = usual - 2 * deviation, level.argmin()
    before = np.flatnonzero(level[:deepest] >= calm - 0.1 * (calm - level[deepest]))
    began = (before[-1] + 1 if len(before) else 0) / rate
    seconds = recovery_times(level[None], np.full((1, len(level)), calm), np.array([began]), rate)
    return float(seconds[0]) if np.isfinite(seconds[0]) else None


def _fingerprint(stretches: Sequence[Stretch], until: float) -> str:
    """Of the values alone, and coarsely, so that another clock or format changes nothing."""
    digest = hashlib.sha256()
    for stretch in (one for one in stretches if one.start <= until):
        for name, series in sorted({**stretch.commands, **stretch.measurements}.items()):
            count = max(int(np.searchsorted(series.time, until)), _ENOUGH)
            digest.update(name.encode() + series.values[:count].astype(np.float32).tobytes())
    return digest.hexdigest()[:16]
