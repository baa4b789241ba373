"""What a task shows its policy, and whether the robot could sense that."""

import functools
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from realgap.arrays import Array, Named, namespace
from realgap.errors import InputError, at, listed
from realgap.parameters.names import split, whole
from realgap.robot.signals import measurement_unit
from realgap.tasks.task import Task
from realgap.worlds import Twin

T = TypeVar("T")


class _Asked(dict[str, Array]):
    """Blank measurements that make up, and note, any other signal that is asked for."""

    def __missing__(self, name: str) -> Array:
        self[name] = np.full(1, float(split(name).component == "w"))
        return self[name]


def inputs(task: Task, twin: Twin) -> dict[str, str]:
    """The unit of each signal that a policy gets on the robot: what that reports, and the goals."""
    robot = twin.robot
    return {**_seen(task, {name: robot.unit(name) for name in robot.reported}), **task.given}


def _seen(task: Task, signals: Mapping[str, T]) -> Mapping[str, T]:
    if not (unseen := task.unseen):
        return signals
    return {name: value for name, value in signals.items() if not _among(name, tuple(unseen))}


@functools.lru_cache(maxsize=4096)
def _among(name: str, signals: tuple[str, ...]) -> bool:
    return name in signals or whole(name) in signals


def blank(task: Task, twin: Twin) -> Named:
    """One world's worth of each signal that `observe` may read: its inputs, then others."""
    asked, known = _Asked(), inputs(task, twin)
    for name in known:
        asked.__missing__(name)
    with np.errstate(all="ignore"):
        task.observe(asked, asked)
    for name in asked.keys() - known.keys():
        with at(f'{type(task).__name__}.observe reads "{name}"'):
            if _among(name, tuple(task.unseen)):
                raise InputError("the task has that among its `unseen`.")
            measurement_unit(twin.robot.model, name)
    return dict(asked)


def lacking(task: Task, twin: Twin) -> list[str]:
    """The signals that `observe` reads, though the robot could not give them."""
    known = inputs(task, twin)
    return [name for name in blank(task, twin) if name not in known]


def unsensed(task: Task, twin: Twin) -> list[str]:
    """Warnings about inputs that the real robot may not have."""
    robot, warnings = twin.robot, []
    if true := lacking(task, twin):
        warnings.append(
            f"the policy sees {listed(true)}, which no log measures. It trains on the exact "
            "value, with no delay or noise, and the robot cannot give it that. Add it to "
            f"[measurements], or leave it out of {type(task).__name__}.observe."
        )
    if twin.logs and (unlogged := [n for n in robot.measurements if n not in twin.coverage]):
        warnings.append(
            f"the policy sees {listed(unlogged)}, which no log of this twin measures, so its "
            "delay and noise are unknown."
        )
    return warnings


def observed(task: Task, measured: Named, previous: Named, count: int) -> Named:
    seen = task.observe(_seen(task, measured), _seen(task, previous))
    if not isinstance(seen, Mapping) or not seen:
        raise InputError(f"{type(task).__name__}.observe must return a dict of arrays, by name.")
    return {name: each(task, "observe", value, count, float) for name, value in seen.items()}


def each(task: Task, method: str, value: Any, count: int, kind: type) -> Array:
    """What a task's method gave, as (world,). One value stands for all worlds."""
    found = as_array(value)
    suits = found.dtype.kind in ("b" if kind is bool else "biuf")
    if not suits or found.shape not in ((), (count,)):
        gave = "None" if value is None else f"{found.dtype} of shape {found.shape}"
        raise InputError(
            f"{type(task).__name__}.{method} must give a {kind.__name__} for each world, shape "
            f"({count},), not {gave}."
        )
    return found if found.ndim else namespace(found).full(count, found)


def as_array(value: Any) -> Array:
    return value if isinstance(value, np.ndarray) else namespace(value).asarray(value)
