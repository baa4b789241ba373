"""A logged run of a policy, judged as its task would judge it."""

from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array, Named, even_indices
from realgap.logs import Stretch
from realgap.parameters import Randomness
from realgap.parameters.names import split, whole
from realgap.robot.effect import TIME
from realgap.tasks import Task
from realgap.tasks.sensing import each
from realgap.tasks.task import apart, prepared
from realgap.worlds import Twin, Worlds
from realgap.worlds.addresses import state_addresses

_POSE = ("position", "orientation")
_MOST_LATER = 5000  # moments that are looked at after the task's end


@dataclass(frozen=True)
class Judged:
    """Times are seconds from the run's start. The measurements stand in for the true state."""

    success: bool | None  # None if the log cannot tell
    failed_at: float | None  # when the task's `failed` first held; None if it only missed its goal
    reason: str
    time: Array  # of each step of the policy
    level: Array  # the task's margin at each step, or else its reward; empty if it cannot tell
    later: float | None = None  # when a success fails after all, past the task's end


def state_at(stretch: Stretch, time: Array) -> Named:
    """The measurements at these times on the log's clock, with any lacking speed differenced."""
    state = {name: series.at(time) for name, series in stretch.measurements.items()}
    for name, series in stretch.measurements.items():
        if split(name).quantity == "position":
            half, speed = series.period, "velocity".join(name.rsplit("position", 1))
            early, late = (np.clip(time + k * half, *series.time[[0, -1]]) for k in (-1, 1))
            state.setdefault(speed, (series.at(late) - series.at(early)) / (late - early + 1e-12))
    return state


def _poses(task: Task, twin: Twin, state: Named) -> dict[str, Array]:
    """The poses that the task reads, such as a tip's, where the log has every joint."""
    wanted = [name for name in task.reads if split(name).quantity in _POSE]
    addresses = state_addresses(twin.robot.model.compiled)
    pose = {name for name in addresses if split(name).quantity in _POSE}
    if not wanted or not pose <= state.keys():
        return {}
    worlds = Worlds(twin.robot, count=len(state[TIME]), reads=wanted)
    true = worlds.reset({name: state[name] for name in pose}).true
    return {n: values[:, 0] for n, values in true.items() if {n, whole(n)} & set(wanted)}


def judged(task: Task, twin: Twin, stretch: Stretch) -> Judged:
    """Only the task's `seconds` count. A shorter run that has not failed is undecided."""
    task, lasted = prepared(task, twin), stretch.end - stretch.start
    time = np.arange(int(min(lasted, task.seconds) * task.rate + 1e-6) + 1) / task.rate
    state, count = _seen(task, twin, stretch, time), len(time)
    commands = {name: s.held(stretch.start + time) for name, s in stretch.commands.items()}
    failed, level = np.zeros(count, bool), np.zeros(0)
    try:
        failed = each(task, "failed", task.failed(state), count, bool)
        achieved = each(task, "achieved", task.achieved(state), count, bool)
        margin = task.margin(state)
        level = each(
            task, "reward", task.reward(state, commands) if margin is None else margin, count, float
        )
    except KeyError as error:
        if not failed.any():
            told = " (it has only what the policy was told)" * (error.args[0] in stretch.goals)
            reason = f"the task needs {error}, which the log lacks{told}"
            return Judged(None, None, reason, time, level)
    if failed.any():
        when = float(time[failed.argmax()])
        return Judged(False, when, f"it fails its task at {when:.3g} s", time, level)
    if lasted < task.seconds - max(2 / task.rate, 0.02 * task.seconds):
        reason = f"it ends after {lasted:.3g} of the task's {task.seconds:g} s, without a failure"
        return Judged(None, None, reason, time, level)
    met = bool(achieved[time >= time[-1] - task.hold].all())
    if met and (later := _failure_after(task, twin, stretch)):
        reason = f"it succeeds for the task's {task.seconds:g} s, but fails later, at {later:.3g} s"
        return Judged(True, None, reason, time, level, later)
    return Judged(met, None, "it succeeds" if met else "it misses its goal", time, level)


def _seen(task: Task, twin: Twin, stretch: Stretch, time: Array) -> Named:
    state = {**state_at(stretch, stretch.start + time), TIME: time}
    state = _poses(task, twin, state) | state
    if not stretch.goals:
        return state
    # A task may tell its policy something else than the goal of that name, so try some of its own.
    _, own = apart(task.start(Randomness.seeded(0, len(time), "goals")))
    drawn = {name: np.broadcast_to(goal, len(time)) for name, goal in own.items()}
    try:
        told = task.goals(state | drawn)
    except KeyError:
        return state
    plain = [n for n in stretch.goals if n in drawn and np.allclose(told[n], drawn[n])]
    return state | {name: stretch.goals[name].held(stretch.start + time) for name in plain}


def first_goals(task: Task, twin: Twin, stretch: Stretch) -> dict[str, float]:
    """Those of the prepared task's goals that the log holds."""
    time = np.linspace(0, min(stretch.end - stretch.start, task.seconds), 20)
    state = _seen(task, twin, stretch, time)
    return {name: float(state[name][0]) for name in stretch.goals if name in state}


def _failure_after(task: Task, twin: Twin, stretch: Stretch) -> float | None:
    """The task's clock stands at its end, past which a plan may have nothing to say."""
    time = np.arange(task.seconds, stretch.end - stretch.start, 1 / task.rate)
    if not len(time := time[even_indices(len(time), _MOST_LATER)]):
        return None
    state = {**_seen(task, twin, stretch, time), TIME: np.full(len(time), task.seconds)}
    failed = each(task, "failed", task.failed(state), len(time), bool)
    return float(time[failed.argmax()]) if failed.any() else None
