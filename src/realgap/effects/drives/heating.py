"""A motor that weakens as it warms."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco

from realgap.arrays import Named, namespace
from realgap.effects.part import OnActuator, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Amount, Times
from realgap.robot.effect import TIME, TIMESTEP


@dataclass(frozen=True)
class Heating(OnActuator):
    """The winding settles `heating` × force² above `ambient`, over `thermal_time`.

    The motor loses `derating` of its strength for each degree; the default is copper's.
    """

    stage: ClassVar = "physics"
    heating: float = quantity(0.0, "K/({force})²")
    thermal_time: float = quantity(60.0, "s", low=0.01)
    derating: float = quantity(0.0039, "1/K")
    ambient: float = quantity(25.0, "°C", low=-273.15)

    @property
    def reads(self) -> tuple[str, ...]:
        return (f"{self.stem}.force",)

    @property
    def gives(self) -> tuple[str, ...]:
        return (f"{self.stem}.temperature",)

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {
            "heating": Amount.around(self.heating, 80 / scales[f"{self.stem}.force"] ** 2),
            "thermal_time": Times(self.thermal_time, 2.0),
        }

    def start(self, signals: Named, parameters: Named) -> Any:
        """As warm as the command's RMS since the log began would have made it.

        A loop's command says nothing of its force, so that starts cold.
        """
        effort = signals.get(f"{self.stem}.rms", 0.0) * (signals[f"{self.stem}.kp"] == 0)
        effort = effort * signals[f"{self.stem}.per_ctrl"]
        elapsed = signals[TIME] / self.value(parameters, "thermal_time")
        return -self.value(parameters, "heating") * effort**2 * namespace(elapsed).expm1(-elapsed)

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        share = parameters[TIMESTEP] / (
            parameters[TIMESTEP] + self.value(parameters, "thermal_time")
        )
        rise = state + share * (
            self.value(parameters, "heating") * signals[f"{self.stem}.force"] ** 2 - state
        )
        temperature = signals.get(self.gives[0], self.value(parameters, "ambient") + rise)
        strength = 1 / (
            1
            + self.value(parameters, "derating") * (temperature - self.value(parameters, "ambient"))
        )
        return rise, {self.gives[0]: temperature, f"{self.stem}.strength": strength}
