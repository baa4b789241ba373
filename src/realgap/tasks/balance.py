"""Holding a pose, stable or not."""

from dataclasses import dataclass

from realgap.arrays import Array, Named
from realgap.parameters import Randomness
from realgap.tasks.pose import PoseTask

_SWAY = 0.1  # s: a speed that crosses the tolerance in this time is a large one
_EFFORT = 0.2  # the share of the reward that a command at its limit costs


@dataclass(frozen=True, kw_only=True)
class Balance(PoseTask):
    """Start near `pose`, and keep every joint in it within `tolerance` for the whole time."""

    def start(self, randomness: Randomness) -> Named:
        return {
            name: value
            + self.start_within * self._tolerance(name) * randomness.uniform(name, -1, 1)
            for name, value in self.pose.items()
        }

    def observe(self, measured: Named, previous: Named) -> Named:
        """Each joint's distance from the pose, and its speed."""
        seen = {
            name.removesuffix("position") + "error": self._error(name, measured)
            for name in self.pose
        }
        for name in self.pose:
            sway = self._speed(name, measured, previous) * (_SWAY / self._tolerance(name))
            seen[name.removesuffix("position") + "speed"] = sway
        return seen | self._others(measured)

    def reward(self, state: Named, commands: Named) -> Array:
        """Up to 1 a step: less for being off the pose, and a little less for pushing hard."""
        off = sum(self._error(name, state) ** 2 for name in self.pose) / len(self.pose)
        return 1 - (1 - _EFFORT) / 2 * off**0.5 - _EFFORT * self._effort(commands)

    def failed(self, state: Named) -> Array:
        return self._farthest(state) > 1

    def margin(self, state: Named) -> Array:
        return 1 - self._farthest(state)
