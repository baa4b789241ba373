"""Holding a pose, stable or not."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError, at
from realgap.parameters import Randomness
from realgap.parameters.names import select, split
from realgap.tasks.task import Task, command_ranges
from realgap.worlds import Twin

_SWAY = 0.1  # s: a speed that crosses the tolerance in this time is a large one
_EFFORT = 0.2  # the share of the reward that a command at its limit costs


@dataclass(frozen=True, kw_only=True)
class Balance(Task):
    """Start near `pose`, and keep every joint in it within `tolerance` for the whole time."""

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
        return replace(
            self,
            pose=pose,
            tolerance=tolerance,
            _turning=tuple(f"joint.{joint}.position" for joint in free),
            _ranges=command_ranges(self, twin),
        )

    def start(self, randomness: Randomness) -> Named:
        return {
            name: value
            + self.start_within * self._tolerance(name) * randomness.uniform(name, -1, 1)
            for name, value in self.pose.items()
        }

    def observe(self, measured: Named, previous: Named) -> Named:
        """Each joint's distance from the pose and its speed, differenced if not measured."""
        seen = dict(measured)
        for name in self.pose:
            speed = name.removesuffix("position") + "velocity"
            moved = measured.get(speed)
            if moved is None:
                moved = (measured[name] - previous[name]) * self.rate
            seen[name] = self._error(name, measured)
            seen[speed] = moved * (_SWAY / self._tolerance(name))
        return seen

    def reward(self, state: Named, commands: Named) -> Array:
        """Up to 1 a step: less for being off the pose, and a little less for pushing hard."""
        off = sum(self._error(name, state) ** 2 for name in self.pose) / len(self.pose)
        effort = sum(
            ((2 * commands[name] - low - high) / (high - low)) ** 2
            for name, (low, high) in self._ranges.items()
        )
        return 1 - (1 - _EFFORT) / 2 * np.sqrt(off) - _EFFORT * effort / len(self._ranges)

    def failed(self, state: Named) -> Array:
        return np.any([np.abs(self._error(name, state)) > 1 for name in self.pose], axis=0)

    def _tolerance(self, name: str) -> float:
        return self.tolerance[name] if isinstance(self.tolerance, Mapping) else self.tolerance

    def _error(self, name: str, signals: Named) -> Array:
        """In tolerances. A whole turn of a joint without stops makes no difference."""
        error = signals[name] - self.pose[name]
        if name in self._turning:
            error = (error + np.pi) % (2 * np.pi) - np.pi
        return error / self._tolerance(name)
