"""An estimate of attitude that wanders, as one from a drifting IMU does."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from realgap.arrays import Named, namespace
from realgap.effects.filters import scores, wandered
from realgap.effects.part import OnSensor, Parts, quantity
from realgap.effects.vectors import composed
from realgap.parameters import Randomness
from realgap.robot.effect import TIMESTEP
from realgap.robot.signals import components


@dataclass(frozen=True)
class AttitudeDrift(OnSensor):
    """A measured orientation is off by a small turn in the world's frame.

    It has the deviation `tilt_drift` about each level axis and `heading_drift` about the upright,
    and forgets itself over `drift_time`.
    """

    random: ClassVar = True
    measures: ClassVar = ("orientation",)
    tilt_drift: float = quantity(0.0, "rad", high=0.5)
    heading_drift: float = quantity(0.0, "rad", high=0.5)
    drift_time: float = quantity(5.0, "s", low=1e-3)

    @classmethod
    def targets(cls, parts: Parts) -> list[str]:
        measured = set(parts.robot.measurements)
        return [name for name in super().targets(parts) if set(components(name)) <= measured]

    def idle(self, parameters: Named) -> bool:
        return not any(self.value(parameters, f"{n}_drift").any() for n in ("tilt", "heading"))

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        names, fresh = self.channels(signals), scores(randomness, np.arange(3))
        sizes = [self.value(parameters, f"{n}_drift") for n in ("tilt", "tilt", "heading")]
        error = wandered(
            None if state is None else state.T,
            namespace(fresh).asarray(sizes) * fresh,
            self.value(parameters, "drift_time"),
            parameters[TIMESTEP],
        )
        a, b, c = (error / 2).swapaxes(0, 1)
        turned = composed([np.ones(()), a, b, c], [signals[name].T for name in names])
        length = (1 + a * a + b * b + c * c) ** 0.5
        return error[-1].T, {n: (part / length).T for n, part in zip(names, turned, strict=True)}
