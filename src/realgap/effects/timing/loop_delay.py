"""A position loop that acts on old measurements."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco
import numpy as np

from realgap.arrays import Named, namespace
from realgap.effects.delay import history_length, shifted
from realgap.effects.part import OnActuator, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Amount
from realgap.robot.effect import TIMESTEP


@dataclass(frozen=True)
class LoopDelay(OnActuator):
    """The loop sees its joint's position and speed as they were `loop_delay` ago.

    Unlike the delay of its target, this can make a stiff loop shake.
    """

    stage: ClassVar = "physics"
    suspect: ClassVar = True
    loops: ClassVar = True
    loop_delay: float = quantity(0.0, "s", high=0.5)

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {"loop_delay": Amount.around(self.loop_delay, 0.02)}

    def idle(self, parameters: Named) -> bool:
        return not self.value(parameters, "loop_delay").any()

    def start(self, signals: Named, parameters: Named) -> Any:
        """The past positions and speeds, each (world, tick)."""
        ago = parameters[TIMESTEP] * np.arange(self._length(parameters), 0, -1)
        place, speed = (
            signals[f"{self.stem}.{part}"][:, None] for part in ("position", "velocity")
        )
        return place - speed * ago, speed + 0 * ago

    def resume(self, state: Any, before: Named, parameters: Named) -> Any:
        """Before the past that a world's own delay needed, its speed was steady."""
        needed = np.ceil(self.value(before, "loop_delay") / parameters[TIMESTEP]).clip(1)
        ago = np.arange(self._length(parameters), 0, -1)
        known = np.minimum(ago, needed.astype(np.intp)[:, None])
        place, speed = (np.take_along_axis(past, -known, axis=1) for past in state)
        return place - speed * (ago - known) * parameters[TIMESTEP], speed

    def _length(self, parameters: Named) -> int:
        return history_length(self.value(parameters, "loop_delay") / parameters[TIMESTEP]) + 1

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        place, speed = signals[f"{self.stem}.position"], signals[f"{self.stem}.velocity"]
        xp = namespace(place)
        past = xp.concat([xp.stack(state)[..., 1:], xp.stack([place, speed])[..., None]], axis=-1)
        ticks = self.value(parameters, "loop_delay")[None] / parameters[TIMESTEP]
        old_place, old_speed = shifted(past, ticks, past.shape[-1] - 1, 1)[..., 0]
        # MuJoCo's loop sees the present, so the target moves by what the real loop has yet to see.
        ratio = signals[f"{self.stem}.kd"] / signals[f"{self.stem}.kp"].clip(1e-9)
        unseen = place - old_place + ratio * (speed - old_speed)
        return tuple(past), {self.ctrl: signals[self.ctrl] + unseen}
