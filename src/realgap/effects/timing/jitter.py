"""Messages that are late by a different time each."""

from dataclasses import dataclass
from typing import ClassVar

from realgap.arrays import Array, Named, namespace
from realgap.effects.part import OnActuator, OnSensor, quantity
from realgap.effects.timing.messages import Held
from realgap.parameters import Randomness
from realgap.robot.effect import TIMESTEP


@dataclass(frozen=True)
class _Jitter(Held):
    jitter: float = quantity(0.0, "s", high=5.0)

    def idle(self, parameters: Named) -> bool:
        return not self.value(parameters, "jitter").any()

    def arrives(
        self, clock: Array, fresh: Array, parameters: Named, randomness: Randomness
    ) -> tuple[Array, Array]:
        where, timestep = namespace(clock).where, parameters[TIMESTEP]
        drawn = self.value(parameters, "jitter") * randomness.uniform("wait") + timestep / 2
        left = where(clock > 0, clock, drawn * fresh) - timestep
        return left.clip(0), left <= 0


@dataclass(frozen=True)
class CommandJitter(_Jitter, OnActuator):
    """Each new command waits a further time, drawn evenly from 0 to `jitter`."""

    stage: ClassVar = "commands"


@dataclass(frozen=True)
class SensorJitter(_Jitter, OnSensor):
    """A measurement is renewed after waits drawn evenly from 0 to `jitter`."""

    turns: ClassVar = True
