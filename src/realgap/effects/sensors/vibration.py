"""A sensor that picks up the machine's shaking, or rings by itself."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco
import numpy as np

from realgap.arrays import Array, Named, namespace
from realgap.effects.part import OnSensor, quantity
from realgap.parameters import Distribution, Randomness
from realgap.parameters.distributions import Times
from realgap.robot.effect import TIMESTEP


@dataclass(frozen=True)
class Vibration(OnSensor):
    """A tone of amplitude `vibration` and `vibration_frequency`, in a random phase on each axis."""

    random: ClassVar = True
    vibration: float = quantity(0.0, "{signal}")
    vibration_frequency: float = quantity(50.0, "Hz")

    def idle(self, parameters: Named) -> bool:
        return not self.value(parameters, "vibration").any()

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        names = list(self.channels(signals))
        phases = randomness.uniform(np.arange(len(names))[:, None]) if state is None else state.T
        tones = self.value(parameters, "vibration") * namespace(phases).sin(2 * math.pi * phases)
        phases = phases + self.value(parameters, "vibration_frequency") * parameters[TIMESTEP]
        phases = phases % 1  # or single precision would lose them in a long run
        return phases.T, {name: signals[name] + tones[i] for i, name in enumerate(names)}


@dataclass(frozen=True)
class Ringing(OnSensor):
    """A tool on a springy force sensor: the reading rings at `resonance` after each change."""

    resonance: float = quantity(100.0, "Hz", low=0.1)
    ringing_damping: float = quantity(0.05, low=1e-3, high=0.99)

    def sizes(self, model: mujoco.MjModel, scales: Mapping[str, float]) -> dict[str, Distribution]:
        return {
            "resonance": Times(self.resonance, 1.3),
            "ringing_damping": Times(self.ringing_damping, 2.0),
        }

    def memory(self, parameters: Named) -> float:
        return min(
            3
            / float(
                (
                    2
                    * math.pi
                    * self.value(parameters, "resonance")
                    * self.value(parameters, "ringing_damping")
                ).min()
            ),
            1.0,
        )

    def start(self, signals: Named, parameters: Named) -> Any:
        kept, weight = self._mode(parameters)
        return kept, weight, {name: weight * signals[name] for name in self.channels(signals)}

    def resume(self, state: Any, before: Named, parameters: Named) -> Any:
        (_, old, modes), (kept, weight) = state, self._mode(parameters)
        return kept, weight, {n: mode + (weight - old) * mode.real for n, mode in modes.items()}

    def _mode(self, parameters: Named) -> tuple[Array, Array]:
        """The share of the ringing that a step keeps, and the weight of the input."""
        ratio = self.value(parameters, "ringing_damping")
        pitch = 2 * math.pi * self.value(parameters, "resonance")
        pole = pitch * (1j * (1 - ratio**2) ** 0.5 - ratio)
        weight = 1 + 1j * pole.real / pole.imag  # so that a step starts with no slope
        return namespace(pole).exp(pole * parameters[TIMESTEP]), weight

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        kept, weight, modes = state
        modes = {n: kept * mode + (1 - kept) * weight * signals[n] for n, mode in modes.items()}
        return (kept, weight, modes), {name: mode.real for name, mode in modes.items()}
