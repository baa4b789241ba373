"""Low sun that dazzles a LiDAR."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

import realgap as rg
from realgap.parameters import Randomness


@dataclass(frozen=True)
class Glare(rg.Effect):
    """Near a habit whose name begins with `habit`, while that is there, beams that look towards
    the sun lose their return with the chance `sensor.<mount>.range.glare`.

    A simple model, which has not been compared with a real scanner.
    """

    stage = "measurements"
    random = last = cpu_only = True

    mount: str
    habit: str = "glare"
    reach: float = 2.5  # m from the habit's centre
    azimuth: float = 0.0  # rad from the site's x, to the sun
    cone: float = 0.9  # rad to either side of it
    arc: float = 4.7  # rad, and
    max_range: float = 5.0  # m: the LiDAR's

    @property
    def reads(self) -> tuple[str, ...]:
        return f"mount.{self.mount}.position", f"mount.{self.mount}.orientation"

    def parameters(self, model: mujoco.MjModel) -> Iterable[rg.Parameter]:
        return [rg.Parameter(f"sensor.{self.mount}.range.glare", 0.5, "", 0, 1)]

    def steps(
        self,
        state: Any,
        signals: Mapping[str, Any],
        parameters: Mapping[str, Any],
        randomness: Randomness,
    ) -> tuple[Any, Mapping[str, Any]]:
        mount, lit = f"mount.{self.mount}", np.zeros(randomness.keys.shape, bool)
        for name, present in parameters.items():
            if name.startswith(f"habit.{self.habit}") and name.endswith(".present"):
                stem = name.removesuffix("present")
                x, y = (
                    signals[f"{mount}.position[{a}]"] - parameters[f"{stem}position[{a}]"][:, None]
                    for a in "xy"
                )
                lit |= (present[:, None] > 0) & (np.hypot(x, y) < self.reach)
        if not lit.any():
            return state, {}
        beams = [name for name in signals if name.startswith(f"{mount}.range[")]
        yaw = 2 * np.arctan2(*(signals[f"{mount}.orientation[{part}]"][lit] for part in "zw"))
        looks = yaw + np.linspace(-0.5, 0.5, len(beams))[:, None] * self.arc
        chance = parameters[f"sensor.{self.mount}.range.glare"][lit.nonzero()[0]]
        lost = randomness[lit].uniform(np.arange(len(beams))[:, None]) < chance
        lost &= np.cos(looks - self.azimuth) > np.cos(self.cone)
        ranges = np.array([signals[name] for name in beams])
        ranges[:, lit] = np.where(lost, self.max_range, ranges[:, lit])
        return state, dict(zip(beams, ranges, strict=True))
