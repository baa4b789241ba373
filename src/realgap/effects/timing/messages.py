"""A command or a measurement that is held until the next one arrives."""

from dataclasses import dataclass
from typing import Any, ClassVar

from realgap.arrays import Array, Named, namespace
from realgap.effects.part import OnPart, OnSensor
from realgap.parameters import Randomness

SLACK = 1e-3  # of a step, so that rounding does not decide at which one a message is due


@dataclass(frozen=True)
class Held(OnPart):
    """Its state is the last value that got through, and a clock for each world."""

    random: ClassVar = True
    last: ClassVar = True

    def carried(self, signals: Named) -> list[str]:
        if isinstance(self, OnSensor):
            return list(self.channels(signals))
        return [f"{self.stem}.ctrl"]

    def arrives(
        self, clock: Array, fresh: Array, parameters: Named, randomness: Randomness
    ) -> tuple[Array, Array]:
        """The next clock, and where the value gets through. It differs where `fresh`."""
        raise NotImplementedError

    def start(self, signals: Named, parameters: Named) -> Any:
        held = {name: signals[name] for name in self.carried(signals)}
        return held, 0 * next(iter(held.values()))

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        held, clock = state
        fresh = sum(abs(signals[name] - value) for name, value in held.items())
        clock, through = self.arrives(clock, fresh > 0, parameters, randomness)  # type: ignore[arg-type]
        where = namespace(clock).where
        held = {name: where(through, signals[name], value) for name, value in held.items()}
        return (held, clock), held
