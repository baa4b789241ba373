"""Messages that never arrive."""

from dataclasses import dataclass
from typing import ClassVar

from realgap.arrays import Array, Named, namespace
from realgap.effects.part import OnActuator, OnSensor, quantity
from realgap.effects.timing.messages import SLACK, Held
from realgap.parameters import Randomness
from realgap.robot.effect import TIMESTEP


@dataclass(frozen=True)
class _Drops(Held):
    drops: float = quantity(0.0, high=1.0)
    message_rate: float = quantity(100.0, "Hz", low=1e-3)

    def idle(self, parameters: Named) -> bool:
        return not self.value(parameters, "drops").any()

    def arrives(
        self, clock: Array, fresh: Array, parameters: Named, randomness: Randomness
    ) -> tuple[Array, Array]:
        """The clock's size is the time to the next message, and it is negative in a lost one."""
        where, timestep = namespace(clock).where, parameters[TIMESTEP]
        due = abs(clock) < (1.5 - SLACK) * timestep
        lost = where(due, randomness.uniform("lost") < self.value(parameters, "drops"), clock < 0)
        left = where(due, 1 / self.value(parameters, "message_rate"), abs(clock) - timestep)
        return where(lost, -left, left), ~lost


@dataclass(frozen=True)
class CommandDrops(_Drops, OnActuator):
    """Of `message_rate` commands a second, the share `drops` is lost, and the last one stands."""

    stage: ClassVar = "commands"


@dataclass(frozen=True)
class SensorDrops(_Drops, OnSensor):
    """Of `message_rate` readings a second, the share `drops` is lost, and the last one stands."""

    turns: ClassVar = True
