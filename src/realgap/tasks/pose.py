"""What the tasks that aim at a pose have in common."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from realgap.arrays import Array, Named, namespace
from realgap.errors import InputError, at
from realgap.parameters.names import select, split
from realgap.tasks.task import Task, command_ranges
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

_TURN = 2 * np.pi


@dataclass(frozen=True, kw_only=True)
class PoseTask(Task):
    pose: Mapping[str, float]  # joint.<name>.position: rad or m
    tolerance: float | Mapping[str, float] = 0.2
    start_within: float = 0.25  # of the tolerance
    _turning: tuple[str, ...] = field(default=(), repr=False)
    _ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict, repr=False)

    def prepare(self, twin: Twin) -> Self:
        model = twin.robot.model
        joints = [f"joint.{joint}.position" for joint in model.names("joint")]
        with at("[task] pose"):
            for bare in self.pose.keys() & set(model.names("joint")):
                raise InputError(f'write "{bare}" in full, as "joint.{bare}.position".')
            pose = {
                n: value
                for key, value in self.pose.items()
                for n in select(key, joints, "joint position")
            }
            if not pose:
                raise InputError('it is empty. Give { "joint.<name>.position" = ... }.')
            for name, value in pose.items():
                low, high = model.limits(split(name).owner) or (-np.inf, np.inf)
                if not low < value < high:
                    raise InputError(f"{name} = {value} is not inside its limits, {low} to {high}.")
            if unseen := [name for name in pose if name not in twin.robot.measurements]:
                raise InputError(f"{unseen[0]} is not in [measurements], so no policy can see it.")
        with at("[task] tolerance"):
            given = self.tolerance if isinstance(self.tolerance, Mapping) else {"*": self.tolerance}
            tolerance = {n: size for key, size in given.items() for n in select(key, pose, "pose")}
            if lacking := [name for name in pose if not tolerance.get(name, 0) > 0]:
                raise InputError(f"{lacking[0]} needs one above 0.")
        if not 0 <= self.start_within < 1:
            raise InputError("[task] start_within must be at least 0 and below 1.")
        free = [j for j in model.names("joint") if not model.slides(j) and not model.limits(j)]
        loops = assemble(twin.robot).resting({})  # a target's size is no effort
        return replace(
            self,
            pose=pose,
            tolerance=tolerance,
            _turning=tuple(f"joint.{joint}.position" for joint in free),
            _ranges={n: r for n, r in command_ranges(self, twin).items() if n not in loops},
        )

    def _tolerance(self, name: str) -> float:
        return self.tolerance[name] if isinstance(self.tolerance, Mapping) else self.tolerance

    def _error(self, name: str, signals: Named) -> Array:
        """In tolerances. A whole turn of a joint without stops makes no difference."""
        error = signals[name] - self.pose[name]
        if name in self._turning:
            error = error - _TURN * namespace(error).floor(error / _TURN + 0.5)  # `%` is slow
        return error / self._tolerance(name)

    def _farthest(self, state: Named) -> Array:
        return largest([self._error(name, state) for name in self.pose])

    def _speed(self, name: str, measured: Named, previous: Named) -> Array:
        """Differenced, if it is not measured."""
        speed = measured.get(velocity_of(name))
        return (measured[name] - previous[name]) * self.rate if speed is None else speed

    def _others(self, measured: Named) -> dict[str, Array]:
        """The measurements that are not of the pose's joints."""
        own = {*self.pose, *map(velocity_of, self.pose)}
        return {name: value for name, value in measured.items() if name not in own}

    def _effort(self, commands: Named) -> Array:
        """From 0, to 1 with every command at its limit."""
        shares = [
            (2 * commands[n] - low - high) / (high - low) for n, (low, high) in self._ranges.items()
        ]
        return sum((share**2 for share in shares), np.zeros(())) / max(len(shares), 1)


def velocity_of(position: str) -> str:
    return position.removesuffix("position") + "velocity"


def largest(values: Sequence[Array]) -> Array:
    """The largest size among them, in each world."""
    return functools.reduce(namespace(*values).maximum, map(abs, values))
