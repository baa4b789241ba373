"""The extra thrust of rotors near the ground."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import mujoco
import scipy

from realgap.arrays import Named
from realgap.effects.air.airframe import OnAirframe, flying
from realgap.effects.part import Parts, quantity
from realgap.errors import InputError
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Amount

_MOST = 0.5  # of the thrust that the ground may account for; the formula has a pole


@dataclass(frozen=True)
class GroundEffect(OnAirframe):
    """Thrust is divided by 1 - `ground_effect` × (`radius` / 4 height)².

    With 1 that is Cheeseman and Bennett's formula for a lone rotor. The height is the body's above
    `floor`. A project file may leave `radius` out, for the largest rotors that would not touch.
    """

    stage: ClassVar = "physics"

    _: KW_ONLY
    radius: float = 0.0  # m
    floor: float = 0.0  # m

    ground_effect: float = quantity(0.0)

    @classmethod
    def suspects(cls, parts: Parts) -> list[Self]:
        bodies = [body for body in cls.targets(parts) if body in flying(parts)]
        return [found for body in bodies for found in cls(body).on_each(parts) if found.radius]

    @property
    def reads(self) -> tuple[str, ...]:
        return (f"{self.stem}.position[z]",)

    def on_each(self, parts: Parts) -> list[Self]:
        return [
            replace(effect, radius=effect.radius or effect._room(parts.model))
            for effect in super().on_each(parts)
        ]

    def check(self, parts: Parts) -> None:
        if not self.radius > 0:
            raise InputError("give radius, that of one rotor in metres.")
        super().check(parts)

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        # Close together, the rotors act as one disc that is as wide as the whole airframe.
        return {"ground_effect": Amount.around(self.ground_effect, 4.0 * len(self.actuators))}

    def idle(self, parameters: Named) -> bool:
        return not self.value(parameters, "ground_effect").any()

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        height = (signals[self.reads[0]] - self.floor).clip(self.radius / 2)
        share = self.value(parameters, "ground_effect") * (self.radius / (4 * height)) ** 2
        strength = 1 / (1 - share.clip(0, _MOST))
        return state, {f"actuator.{name}.strength": strength for name in self.actuators}

    def _room(self, model: mujoco.MjModel) -> float:
        """Half of the least distance between two rotors that are not on one shaft."""
        known = {model.actuator(i).name: model.actuator_trnid[i, 0] for i in range(model.nactuator)}
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        apart = scipy.spatial.distance.pdist(
            data.site_xpos[[known[n] for n in self.actuators if n in known], :2]
        )
        return round(float(min(apart[apart > 1e-6], default=0.0)) / 2, 6)
