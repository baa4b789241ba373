"""A drive that can give only so much."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.effects.part import OnActuator, quantity
from realgap.parameters import Distribution
from realgap.parameters.distributions import LogUniform, Times
from realgap.robot.effect import UNLIMITED, Field


def limit_prior(nominal: float, usual: float, peak: float) -> Distribution:
    """Near a stated limit; or else anywhere from the usual size to a little past the peak."""
    if nominal < UNLIMITED:
        return Times(nominal, 1.3)
    return LogUniform(min(usual, peak) / 2, 1.2 * peak)


def limit_force(spec: mujoco.MjSpec, name: str) -> None:
    """Switch an actuator's force range on, so that each world can have its own."""
    actuator = spec.actuator(name)
    if actuator.forcelimited == mujoco.mjtLimited.mjLIMITED_FALSE or not any(actuator.forcerange):
        actuator.forcerange = [-UNLIMITED, UNLIMITED]
    actuator.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE


def force_range(model: mujoco.MjModel, name: str, limit: Array) -> Field:
    """A limit either way, within the model's own."""
    actuator = model.actuator(name)
    both = np.stack([-limit, limit], axis=1).clip(*actuator.forcerange)
    return Field("actuator_forcerange", actuator.id, both)


@dataclass(frozen=True)
class Saturation(OnActuator):
    """The actuator's force stops at `saturation` either way."""

    suspect: ClassVar = True
    saturation: float = quantity(UNLIMITED, "{force}", low=1e-9, high=UNLIMITED)

    def edit(self, spec: mujoco.MjSpec) -> None:
        limit_force(spec, self.actuator)

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        usual, peak = scales[f"{self.stem}.force"], scales[f"{self.stem}.force.peak"]
        return {"saturation": limit_prior(self.saturation, usual, peak)}

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        yield force_range(model, self.actuator, self.value(parameters, "saturation"))
