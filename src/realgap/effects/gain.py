"""An actuator that is stronger or weaker than its model."""

from collections.abc import Iterable
from dataclasses import dataclass

import mujoco

from realgap.arrays import Named
from realgap.parameters import Parameter
from realgap.parameters.distributions import Times
from realgap.robot.effect import Effect, Field


@dataclass(frozen=True)
class Gain(Effect):
    """A factor on all the force that an actuator makes, its position loop included."""

    actuator: str

    @property
    def name(self) -> str:
        return f"actuator.{self.actuator}.gain"

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        yield Parameter(self.name, 1.0, low=0.0, prior=Times(1.0, 1.25))

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        actuator, gain = model.actuator(self.actuator), parameters[self.name]
        yield Field("actuator_gainprm", (actuator.id, 0), gain, "times")
        if actuator.biastype[0] == mujoco.mjtBias.mjBIAS_AFFINE:
            yield Field("actuator_biasprm", (actuator.id, slice(3)), gain[:, None], "times")
