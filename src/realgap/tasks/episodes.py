"""Running a policy on a task, one episode in each world."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError, choices
from realgap.parameters import Randomness
from realgap.tasks.policy import Policy
from realgap.tasks.task import Task, command_ranges, prepared
from realgap.worlds import Twin, Worlds
from realgap.worlds.running import column
from realgap.worlds.worlds import ticks_per_period


@dataclass(frozen=True)
class Outcomes:
    """Each is (world,)."""

    success: Array
    reward: Array  # the mean per step; steps after a failure earn nothing
    seconds: Array  # until the failure or the end
    diverged: Array  # the simulation blew up, which counts as a failure
    values: Named  # the parameters that each world really had
    trace: Named  # if asked for: true signals and commands, (world, step)


def run_episodes(
    policy: Policy,
    task: Task,
    twin: Twin,
    randomness: Randomness,
    values: Mapping[str, Array | float] | None = None,
    *,
    trace: bool = False,
) -> Outcomes:
    """One episode for each key of `randomness`, in worlds drawn from the twin's spread.

    `values` gives the worlds' parameters instead of a draw.
    """
    task, ranges = prepared(task, twin), command_ranges(task, twin)
    if values is None:
        values = twin.spread.draw_with(randomness.fold("world"))
    # The physics step is shortened if need be, so that a whole number fits in the policy's.
    ticks = ticks_per_period(task.rate, twin.robot.model.compiled.opt.timestep)
    count, steps = len(randomness.keys), round(task.seconds * task.rate)
    worlds = Worlds(
        twin.robot,
        values,
        count=count,
        timestep=1 / (task.rate * ticks),
        randomness=randomness.fold("noise"),
        watch=task.watch,
    )
    previous = measured = column(worlds.reset(task.start(randomness.fold("start"))).measured, -1)
    running, held = np.ones(count, bool), np.ones(count, bool)
    reward, lasted, kept = np.zeros(count), np.zeros(count), []
    for step in range(steps):
        commands = _within(policy(observed(task, measured, previous, count)), ranges, count)
        latest = worlds.advance(commands, ticks, running)
        state, previous, measured = column(latest.true, -1), measured, column(latest.measured, -1)
        if trace:
            kept.append({n: np.where(running, v, np.nan) for n, v in {**state, **commands}.items()})
        running = (
            running & ~worlds.diverged & ~_each(task, "failed", task.failed(state), count, bool)
        )
        earned = _each(task, "reward", task.reward(state, commands), count, float)
        reward += np.where(running, earned, 0)
        lasted += running
        if steps - 1 - step <= task.hold * task.rate:
            held &= _each(task, "achieved", task.achieved(state), count, bool)
        if not running.any():
            break
    if not np.isfinite(reward).all():
        raise InputError(f"{type(task).__name__}.reward gave NaN or infinity.")
    traces = {name: np.stack([row[name] for row in kept], 1) for name in (kept[0] if kept else ())}
    return Outcomes(
        running & held, reward / steps, lasted / task.rate, worlds.diverged, worlds.values, traces
    )


def observed(task: Task, measured: Named, previous: Named, count: int) -> Named:
    seen = task.observe(measured, previous)
    if not isinstance(seen, Mapping) or not seen:
        raise InputError(f"{type(task).__name__}.observe must return a dict of arrays, by name.")
    return {name: _each(task, "observe", value, count, float) for name, value in seen.items()}


def _each(task: Task, method: str, value: object, count: int, kind: type) -> Array:
    """What a task's method gave, as (world,). One value stands for all worlds."""
    found = np.asarray(value)
    suits = found.dtype.kind in ("b" if kind is bool else "biuf")
    if not suits or found.shape not in ((), (count,)):
        gave = "None" if value is None else f"{found.dtype} of shape {found.shape}"
        raise InputError(
            f"{type(task).__name__}.{method} must give a {kind.__name__} for each world, shape "
            f"({count},), not {gave}."
        )
    return found if found.ndim else np.full(count, found)


def _within(commands: Named, ranges: Mapping[str, tuple[float, float]], count: int) -> Named:
    for name in commands.keys() - ranges.keys():
        hint = choices(name, ranges, "The task's commands")
        raise InputError(f'the policy gives "{name}", which the task does not take. {hint}')
    sent = {name: commands.get(name, np.zeros(count)) for name in ranges}
    return {
        name: np.minimum(np.maximum(sent[name], low), high) for name, (low, high) in ranges.items()
    }
