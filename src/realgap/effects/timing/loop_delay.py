"""A position loop that acts on old measurements."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco
import numpy as np

from realgap.arrays import Named, namespace
from realgap.effects.delay import shifted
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
        timestep = parameters[TIMESTEP]
        ago = timestep * np.arange(
            math.ceil(self.value(parameters, "loop_delay").max() / timestep) + 2, 0, -1
        )
        place, speed = (
            signals[f"{self.stem}.{part}"][:, None] for part in ("position", "velocity")
        )
        return namespace(place).stack([place - speed * ago, speed + 0 * ago])

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        place, speed = signals[f"{self.stem}.position"], signals[f"{self.stem}.velocity"]
        xp = namespace(place)
        past = xp.concat([state[..., 1:], xp.stack([place, speed])[..., None]], axis=-1)
        ticks = self.value(parameters, "loop_delay")[None] / parameters[TIMESTEP]
        old_place, old_speed = shifted(past, ticks, past.shape[-1] - 1, 1)[..., 0]
        # MuJoCo's loop sees the present, so the target moves by what the real loop has yet to see.
        ratio = signals[f"{self.stem}.kd"] / signals[f"{self.stem}.kp"].clip(1e-9)
        unseen = place - old_place + ratio * (speed - old_speed)
        return past, {self.ctrl: signals[self.ctrl] + unseen}
