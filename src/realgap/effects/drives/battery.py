"""A battery that sags under load and runs down."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import mujoco

from realgap.arrays import Named
from realgap.effects.part import OnPart, Parts, quantity
from realgap.errors import InputError, choices
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Amount
from realgap.parameters.names import matches
from realgap.robot.effect import TIME


@dataclass(frozen=True)
class Battery(OnPart):
    """Drives that set a voltage are as strong as the battery's voltage is beside `rated`.

    The voltage is `charge` × `rated`, less `drain` for each second and `sag` for each unit of the
    drives' summed force. Where a log prescribes `battery.<name>.voltage`, it is that.
    Without `weakens` the drives only load it: `Rotors` take its voltage by themselves.
    """

    kind: ClassVar = "battery"
    stage: ClassVar = "physics"
    battery: str = "main"
    actuators: tuple[str, ...] = ("*",)
    weakens: bool = field(default=True, kw_only=True)
    rated: float = quantity(12.0, "V", low=1e-9)
    charge: float = quantity(1.0)
    sag: float = quantity(0.0, "V/(N·m or N)")
    drain: float = quantity(0.0, "V/s")

    def on_each(self, parts: Parts) -> list[Self]:
        driven, fed = list(parts.actuators.values()), []
        for pattern in self.actuators:
            if not (found := [name for name in driven if matches(str(pattern), name)]):
                hint = choices(str(pattern), driven, "The commanded actuators")
                raise InputError(f'no command drives an actuator "{pattern}". {hint}')
            fed += found
        return [replace(self, actuators=tuple(dict.fromkeys(fed)))]

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(f"actuator.{name}.force" for name in self.actuators)

    @property
    def gives(self) -> tuple[str, ...]:
        return (f"{self.stem}.voltage",)

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        force = sum(scales[name] for name in self.reads)
        return {
            "sag": Amount.around(self.sag, 0.3 * self.rated / force),
            "drain": Amount.around(self.drain, 0.3 * self.rated / scales[TIME]),
        }

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        load = sum(abs(signals[name]) for name in self.reads)
        voltage = (
            self.value(parameters, "charge") * self.value(parameters, "rated")
            - self.value(parameters, "drain") * signals[TIME]
            - self.value(parameters, "sag") * load
        )
        voltage = signals.get(self.gives[0], voltage.clip(0))
        weakened = (f"actuator.{name}.strength" for name in self.actuators if self.weakens)
        strengths = dict.fromkeys(weakened, voltage / self.value(parameters, "rated"))
        return state, {self.gives[0]: voltage, **strengths}
