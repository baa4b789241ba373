"""A satellite receiver, whose fixes are few, late and wandering."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from realgap.arrays import Named
from realgap.effects.filters import forgetting
from realgap.effects.part import OnSensor, quantity
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.robot.effect import TIMESTEP


@dataclass(frozen=True)
class Gps(OnSensor):
    """A fix comes `fix_rate` times a second, and is `latency` old when it does.

    The latency is the nominal value of the sensor's `delay`, which a fit then estimates. The error
    has the deviation `wander`, and forgets itself over `wander_time`.
    """

    random: ClassVar = True
    last: ClassVar = True
    measures: ClassVar = ("position", "velocity")
    fix_rate: float = field(default=5.0, kw_only=True)  # Hz
    latency: float = field(default=0.2, kw_only=True)  # s
    wander: float = quantity(0.0, "{signal}")
    wander_time: float = quantity(30.0, "s", low=1e-3)

    def __post_init__(self) -> None:
        if not (self.fix_rate > 0 and 0 <= self.latency <= 5):
            raise InputError("fix_rate must be above 0, and latency from 0 to 5 seconds.")

    @property
    def rate(self) -> float:
        return self.fix_rate

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        names = list(self.channels(signals))
        error = self.value(parameters, "wander") * randomness.normal(np.arange(len(names))[:, None])
        if state is not None:
            kept, new = forgetting(self.value(parameters, "wander_time"), parameters[TIMESTEP])
            error = kept * state.T + new * error
        return error.T, {name: signals[name] + error[i] for i, name in enumerate(names)}
