"""Propellers whose thrust is late, curved, and falls with the battery's voltage."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import mujoco
import numpy as np

from realgap.arrays import Named, namespace
from realgap.effects.air.airframe import OnAirframe
from realgap.effects.drives.battery import Battery
from realgap.effects.drives.lag import LONGEST
from realgap.effects.filters import smoothed
from realgap.effects.part import Parts, quantity
from realgap.effects.vectors import vector
from realgap.errors import InputError
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Near, Times
from realgap.robot.effect import TIMESTEP, UNLIMITED, Field


@dataclass(frozen=True)
class Rotors(OnAirframe):
    """Each rotor's speed follows its command with a lag, and its thrust is a power of that speed.

    The model gives the thrust and torque at the command `full`, which `thrust` and `rotor_torque`
    scale. With a `battery`, that holds at `voltage`, and the speed goes with the volts.
    `thrust_tilt` leans the thrust from each mount's z axis towards its x and y: the frame that the
    logs use is never quite the rotors'.
    """

    stage: ClassVar = "physics"
    native: ClassVar = ("thrust", "thrust_tilt", "rotor_torque", "rotor_lag")

    _: KW_ONLY
    full: float = 1.0
    battery: str = ""
    voltage: float = 0.0  # V

    thrust: float = quantity(1.0)
    thrust_exponent: float = quantity(2.0, low=0.5, high=4.0)
    thrust_tilt: float = quantity(0.0, "rad", low=-0.5, high=0.5, axes="xy")
    rotor_lag: float = quantity(0.05, "s", high=LONGEST)
    rotor_torque: float = quantity(1.0)

    @property
    def supply(self) -> str:
        return f"battery.{self.battery}.voltage"

    @property
    def heeds(self) -> tuple[str, ...]:
        return (self.supply,) if self.battery else ()

    def check(self, parts: Parts) -> None:
        super().check(parts)
        if not self.full > 0:
            raise InputError(f"full, the command for full thrust, must be above 0: {self.full}.")
        for name in self.actuators:
            motor = parts.model.actuator(name)
            slot = parts.model.actuator_ctrladr[motor.id]
            top = parts.model.actuator_ctrlrange[slot, 1]
            if parts.model.actuator_ctrllimited[slot] and not np.isclose(top, self.full):
                raise InputError(f'the ctrlrange of "{name}" ends at {top:g}: set full = {top:g}.')
            if motor.dyntype[0]:
                raise InputError(f'"{name}" has a lag of its own. Give it as rotor_lag instead.')
        given = (name for effect in parts.robot.effects for name in effect.gives)
        if self.battery and self.supply not in (*parts.robot.prescribed, *given):
            raise InputError(f'add "{self.supply}" to [measurements], with prescribed = true.')
        for pack in (effect for effect in parts.robot.effects if isinstance(effect, Battery)):
            if (
                pack.weakens
                and pack.battery == self.battery
                and {*pack.actuators} & {*self.actuators}
            ):
                raise InputError("the voltage would count twice. Give the battery weakens = false.")
        if bool(self.battery) != (self.voltage > 0) or self.voltage < 0:
            raise InputError("give battery together with voltage, its usual volts in flight.")

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {
            "thrust": Times(self.thrust, 1.5),
            "thrust_exponent": Near(self.thrust_exponent, 0.4),
            "thrust_tilt": Near(self.thrust_tilt, 0.02),
            "rotor_lag": Times(self.rotor_lag, 2.0),
            "rotor_torque": Times(self.rotor_torque, 2.0),
        }

    def fields(self, model: mujoco.MjModel, parameters: Named) -> Iterable[Field]:
        thrust, torque = (self.value(parameters, name) for name in ("thrust", "rotor_torque"))
        for motor in map(model.actuator, self.actuators):
            yield Field("actuator_gainprm", (motor.id, 0), thrust, "times")
            yield Field("actuator_gear", (motor.id, slice(3, 6)), torque[:, None], "times")
            for index, tilt in enumerate(vector(parameters, f"{self.stem}.thrust_tilt", "xy")):
                yield Field("actuator_gear", (motor.id, index), tilt * motor.gear[2], "add")

    def memory(self, parameters: Named) -> float:
        return 5 * float(self.value(parameters, "rotor_lag").max())

    def start(self, signals: Named, parameters: Named) -> Any:
        """Each rotor's share of its full speed, (world, rotor)."""
        sent = [signals[name] for name in self._inputs]
        return (namespace(*sent).asarray(sent) / self.full).clip(0, 1).T

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        lag, exponent = (self.value(parameters, n) for n in ("rotor_lag", "thrust_exponent"))
        speeds = smoothed(state.T, self.start(signals, parameters).T, lag, parameters[TIMESTEP])
        outputs = dict(zip(self._inputs, self.full * speeds**exponent, strict=True))
        if self.battery and self.supply in signals:
            strength = (signals[self.supply].clip(0) / self.voltage) ** exponent
            outputs |= {f"actuator.{name}.strength": strength for name in self.actuators}
        return speeds.T, outputs

    @functools.cached_property
    def _inputs(self) -> list[str]:
        return [f"actuator.{name}.ctrl" for name in self.actuators]

    def bake(self, spec: mujoco.MjSpec, parameters: Mapping[str, float]) -> bool:
        """MJCF has no curved thrust, so it gets the tangent at hover, and the lag."""
        lag, exponent = (parameters[f"{self.stem}.{n}"] for n in ("rotor_lag", "thrust_exponent"))
        model, motors = spec.compile(), [spec.actuator(name) for name in self.actuators]
        weight = model.body(self.body).subtreemass[0] * np.linalg.norm(model.opt.gravity)
        most = self.full * sum(m.gainprm[0] * np.linalg.norm(m.gear[:3]) for m in motors)
        hover = (weight / most) ** (1 / exponent) if 0 < weight < most else 1.0
        for motor in motors:
            motor.biastype = mujoco.mjtBias.mjBIAS_AFFINE
            motor.biasprm[:3] = (
                motor.gainprm[0] * self.full * (1 - exponent) * hover**exponent,
                0,
                0,
            )
            motor.gainprm[0] *= exponent * hover ** (exponent - 1)
            motor.forcerange = 0, motor.forcerange[1] or UNLIMITED
            motor.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE
            if lag > 0:
                motor.dyntype, motor.actearly = mujoco.mjtDyn.mjDYN_FILTEREXACT, True
                motor.actdim = 1
                motor.dynprm[0] = model.opt.timestep / np.log1p(model.opt.timestep / lag)
        for key in spec.keys:
            key.act = []
        return exponent == 1 and not self.battery
