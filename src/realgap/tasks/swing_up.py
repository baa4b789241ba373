"""Reaching a pose from rest, by swinging if the motors are too weak to lift."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from realgap.arrays import Array, Named, namespace
from realgap.parameters import Randomness
from realgap.parameters.names import split
from realgap.tasks.pose import PoseTask, largest, velocity_of
from realgap.worlds import Twin

_BRISK = 0.05  # s: a speed that crosses the tolerance in this time is a large one
_EFFORT = 0.1  # the share of the reward that commands at their limits cost


@dataclass(frozen=True, kw_only=True)
class SwingUp(PoseTask):
    """Start at rest in the model's pose, and be within `tolerance` of `pose` for the last `hold`
    seconds."""

    method: ClassVar = "ppo"
    seconds: float = 10.0
    hold: float = 2.0
    fastest: float | None = None  # rad/s or m/s; a joint that goes faster fails the episode
    _rest: Mapping[str, float] = field(default_factory=dict, repr=False)

    def prepare(self, twin: Twin) -> Self:
        task, model = super().prepare(twin), twin.robot.model.compiled
        rest = {name: model.joint(split(name).owner).qpos0.item() for name in task.pose}
        return replace(task, _rest=rest)

    def start(self, randomness: Randomness) -> Named:
        return {
            name: rest + self.start_within * self._tolerance(name) * randomness.uniform(name, -1, 1)
            for name, rest in self._rest.items()
        }

    def practise(self, randomness: Randomness) -> Named:
        """Half of the starts are the task's own, and the others at all distances from the pose."""
        own, near = self.start(randomness), randomness.uniform("practice") < 0.5
        reach, start = randomness.uniform("reach") ** 3, {}
        for name, goal in self.pose.items():
            size = self._tolerance(name)
            far = np.pi if name in self._turning else max(abs(goal - self._rest[name]) / 2, size)
            off = (size / 2 + reach * far) * randomness.uniform(f"{name} off", -1, 1)
            start[name] = np.where(near, goal + off, own[name])
            speed = (0.1 + reach) * size / _BRISK * randomness.normal(velocity_of(name))
            start[velocity_of(name)] = np.where(near, speed, 0.0)
        return start

    def observe(self, measured: Named, previous: Named) -> Named:
        """Each joint's distance from the pose, also finely where it is small, and its speed."""
        seen, xp = self._others(measured), namespace(*measured.values())
        for name in self.pose:
            stem, size = name.removesuffix("position"), self._tolerance(name)
            off = measured[name] - self.pose[name]
            if name in self._turning:
                seen |= {f"{stem}cosine": xp.cos(off)}
                off = xp.sin(off)
            speed = self._speed(name, measured, previous) * (_BRISK / size)
            seen |= {f"{stem}error": off, f"{stem}fine_error": xp.tanh(off / size)}
            seen |= {f"{stem}speed": speed, f"{stem}fine_speed": xp.tanh(2 * speed)}
        return seen

    def reward(self, state: Named, commands: Named) -> Array:
        """Up to 1 a step: half for being anywhere near the pose, and half for resting in it."""
        near, close, speed = np.ones(1), np.zeros(1), np.zeros(1)
        for name in self.pose:
            error, size = self._error(name, state), self._tolerance(name)
            xp, far = namespace(error), max(abs(self.pose[name] - self._rest[name]), 2 * size)
            if name in self._turning:
                near = near * (1 + xp.cos(error * size)) / 2
            else:
                near = near * xp.exp(-2 * (error * size / far) ** 2)
            close = close + error**2 / len(self.pose)
            speed = speed + (state[velocity_of(name)] * _BRISK / size) ** 2 / len(self.pose)
        earned = near * (0.25 + 0.25 / (1 + speed / 4)) + 0.5 / (1 + close + speed)
        return (0.1 + 0.9 * earned) * (1 - _EFFORT * self._effort(commands))

    def failed(self, state: Named) -> Array | bool:
        if self.fastest is None:
            return False
        return largest([state[velocity_of(name)] for name in self.pose]) > self.fastest

    def achieved(self, state: Named) -> Array:
        return self._farthest(state) <= 1
