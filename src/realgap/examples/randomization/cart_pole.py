"""The cart-pole's task and its two effects."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import realgap as rg

STATE = [f"joint.{joint}.{part}" for joint in ("cart", "pole") for part in ("position", "velocity")]


@dataclass(frozen=True, kw_only=True)
class Upright(rg.Task):
    """Keep the pole up and the cart on the track. The reward is time upright."""

    fall: float = 12.0  # degrees
    track: float = 2.4  # m to either side
    start_within: float = 0.05

    def start(self, randomness: Any) -> Any:
        return {n: randomness.uniform(n, -self.start_within, self.start_within) for n in STATE}

    def reward(self, state: Any, commands: Any) -> Any:
        return 1.0

    def failed(self, state: Any) -> Any:
        fallen = abs(state["joint.pole.position"]) > np.radians(self.fall)
        return fallen | (abs(state["joint.cart.position"]) > self.track)


@dataclass(frozen=True)
class PoleLength(rg.Effect):
    """The pole is a thin, even rod, so its length sets its centre and its inertia."""

    def parameters(self, model: Any) -> list[rg.Parameter]:
        return [rg.Parameter("body.pole.length", 1.0, "m", low=0.01)]

    def adjust(self, parameters: Any) -> Any:
        length = parameters["body.pole.length"]
        inertia = parameters["body.pole.mass"] * length**2 / 12
        return {
            "body.pole.com[z]": length / 2,
            "body.pole.inertia[xx]": inertia,
            "body.pole.inertia[yy]": inertia,
        }


@dataclass(frozen=True)
class Senses(rg.Effect):
    """One level for the noise of all four sensors, from 0 (none) to 1 (strong)."""

    def parameters(self, model: Any) -> list[rg.Parameter]:
        return [rg.Parameter("world.noise", 0.0, low=0.0)]

    def adjust(self, parameters: Any) -> Any:
        return {
            f"sensor.{joint}.{part}.noise": strong * parameters["world.noise"]
            for joint in ("cart", "pole")
            for part, strong in (("position", 0.05), ("velocity", 0.2))
        }
