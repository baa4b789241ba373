"""How a policy takes each event, and how soon it is itself again."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from realgap.arrays import Array
from realgap.evaluation.rates import Rate
from realgap.parameters import Randomness
from realgap.tasks import Event, Outcomes, Policy, Task, run_episodes
from realgap.tasks.cases import draw_cases
from realgap.worlds import Twin

_PROBE = Event("lost_link", lasts=0.1)  # for a task that has no events
_STAYS = 0.25  # s
_LEFT = 0.1  # of the dip


@dataclass(frozen=True)
class Recovery:
    """One event, made certain, with no other."""

    event: str
    success: Rate
    typical: float | None  # s from the event's start, the median; None if that never comes
    slowest: float | None  # s, for the slowest of those that recovered
    unrecovered: int  # episodes that succeeded, but were not back by their end


def recoveries(
    policy: Policy, task: Task, twin: Twin, keys: Randomness, calm: Outcomes
) -> tuple[Recovery, ...]:
    """`calm` has the traces of the same keys without events."""
    found = []
    for event in task.events or (_PROBE,):
        own = replace(task, events=(replace(event, chance=1.0),))
        cases = draw_cases(own, twin, keys)
        hit = run_episodes(policy, own, twin, cases, trace=True)
        level = "margin" if "margin" in hit.trace else "reward"
        both, times = hit.success & calm.success, np.zeros(0)
        if both.any() and np.ptp(hit.trace[level][both]):
            own_level, usual = hit.trace[level][both], calm.trace[level][both]
            began, felt = cases.incidents[0].time[both], ~np.isclose(own_level, usual, 0, 1e-9)
            if event.area:  # it begins where the robot enters, and some never do
                began = felt.argmax(axis=1) / task.rate
            times = recovery_times(own_level, usual, began, task.rate)
            times = times[felt.any(axis=1)] if event.area else times
        back = times[np.isfinite(times)]
        found.append(
            Recovery(
                str(event) + f" for {event.lasts} s" * (not task.events),
                Rate.of(hit.success.sum(), len(cases)),
                float(np.median(times)) if 2 * len(back) > len(times) else None,
                float(back.max()) if len(back) else None,
                len(times) - len(back),
            )
        )
    return tuple(found)


def recovery_times(hit: Array, calm: Array, began: Array, rate: float) -> Array:
    """The seconds until each level, (world, step), is back to stay; infinite if it never is.

    It is back once it is within a tenth of its dip of its own calm run, or of where nine in ten
    calm runs are.
    """
    time = np.arange(1, hit.shape[1] + 1) / rate
    short = np.minimum(calm, np.quantile(calm, 0.1, axis=0)) - hit
    short = np.where(time >= began[:, None], short, 0)
    deepest, stay = short.argmax(axis=1), max(1, round(_STAYS * rate))
    near = np.pad(
        short <= _LEFT * short.max(axis=1, keepdims=True), ((0, 0), (0, stay - 1)), "edge"
    )
    back = sliding_window_view(near, stay, axis=1).all(axis=2) & (time >= time[deepest, None])
    times = np.where(back.any(axis=1), (time[back.argmax(axis=1)] - began).clip(0), np.inf)
    return np.where(short.max(axis=1) > 0, times, 0.0)
