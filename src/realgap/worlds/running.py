"""An effect in motion: its state, its rate and its randomness."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.robot.effect import TIMESTEP, Effect

_UNSTARTED = object()  # an effect that a change of parameters wakes starts at its first step


class Running:
    def __init__(
        self, effect: Effect, values: Named, timestep: float, randomness: Randomness
    ) -> None:
        self.effect, self.timestep, self.gives = effect, timestep, frozenset(effect.gives)
        self.period = max(1, round(1 / (effect.rate * timestep))) if effect.rate else 1  # ticks
        self.values = {**values, TIMESTEP: np.asarray(self.period * timestep)}
        self._randomness = randomness
        self._in_blocks = type(effect).steps is not Effect.steps
        self._state: Any = _UNSTARTED
        self._held: Named | None = None

    def start(self, signals: Named) -> None:
        self._state, self._held = self.effect.start(signals, self.values), None

    def release(self) -> None:
        """Step at the next tick, whatever the rate."""
        self._held = None

    def step(self, signals: Named, tick: int) -> Named:
        """The effect's output at one tick; `signals` are (world,)."""
        if self._state is _UNSTARTED:
            self.start(signals)
        if self._held is None or tick % self.period == 0:
            randomness = self._randomness.fold(tick) if self.effect.random else self._randomness
            self._held = self._take(self.effect.step(self._state, signals, self.values, randomness))
        return self._held

    def steps(self, signals: Named, tick: int, count: int) -> dict[str, Array]:
        """`signals`, (world, tick), after the effect has acted on them from `tick` on."""
        if self._in_blocks:
            if self._state is _UNSTARTED:
                self.start(column(signals, 0))
            randomness = self._randomness
            if self.effect.random:
                randomness = randomness[:, None].fold(np.arange(tick, tick + count))
            changed = self._take(self.effect.steps(self._state, signals, self.values, randomness))
            return {**signals, **changed}
        outputs = [self.step(column(signals, k), tick + k) for k in range(count)]
        return {**signals, **{n: np.stack([o[n] for o in outputs], axis=1) for n in outputs[0]}}

    def _take(self, result: tuple[Any, Named]) -> Named:
        """Keep the new state, and pass on the signals."""
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)):
            name = type(self.effect).__name__
            raise InputError(f"{name}.step must return its state and a dict of signals.")
        self._state = result[0]
        return result[1]


def column(signals: Named, tick: int) -> dict[str, Array]:
    """One tick of (world, tick) signals."""
    return {name: values[:, tick] for name, values in signals.items()}
