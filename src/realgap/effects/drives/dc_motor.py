"""A brushed motor that is driven by its voltage."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import mujoco

from realgap.arrays import Named
from realgap.effects.drives.saturation import force_range, limit_force
from realgap.effects.part import OnActuator, quantity
from realgap.parameters import Distribution
from realgap.parameters.distributions import Times
from realgap.robot.effect import UNLIMITED, Field


@dataclass(frozen=True)
class DcMotor(OnActuator):
    """The command is the share of `supply` that reaches the motor, as a PWM duty is.

    The force is `torque_constant` times the current, which is what the back-EMF leaves of that
    voltage over `resistance`, up to `current_limit`. Constants are those at the actuator's output.
    """

    loops: ClassVar = False
    torque_constant: float = quantity(1.0, "{force}/A", low=1e-9)
    resistance: float = quantity(1.0, "Ω", low=1e-9)
    supply: float = quantity(1.0, "V")
    current_limit: float = quantity(UNLIMITED, "A", low=1e-9, high=UNLIMITED)

    def edit(self, spec: mujoco.MjSpec) -> None:
        self.allow_bias(spec)
        limit_force(spec, self.actuator)
        actuator = spec.actuator(self.actuator)
        actuator.gainprm[0] = self.torque_constant * self.supply / self.resistance
        actuator.ctrllimited, actuator.ctrlrange = mujoco.mjtLimited.mjLIMITED_TRUE, [-1, 1]
        if spec.option.integrator == mujoco.mjtIntegrator.mjINT_EULER:
            spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST  # at any back-EMF

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        fitted = ["torque_constant", "resistance"]
        fitted += ["current_limit"] * (self.current_limit < UNLIMITED)
        return {name: Times(getattr(self, name), 1.3) for name in fitted}

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        actuator, constant = (
            model.actuator(self.actuator),
            self.value(parameters, "torque_constant"),
        )
        stall = constant * self.value(parameters, "supply") / self.value(parameters, "resistance")
        yield Field("actuator_gainprm", (actuator.id, 0), stall / actuator.gainprm[0], "times")
        yield Field(
            "actuator_biasprm",
            (actuator.id, 2),
            -(constant**2) / self.value(parameters, "resistance"),
            "add",
        )
        yield force_range(model, self.actuator, constant * self.value(parameters, "current_limit"))
