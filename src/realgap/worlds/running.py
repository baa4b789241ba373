"""An effect in motion: its state, its rate and its randomness."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from realgap.arrays import Array, Named, namespace
from realgap.errors import InputError, at
from realgap.parameters import Randomness
from realgap.robot.effect import TIMESTEP, Effect, Surface
from realgap.worlds.devices import Carried, Device
from realgap.worlds.moves import Move, either


class Running(Carried):
    """A `tick` is a number, or (world,) once some worlds have restarted."""

    _given = ("values", "_randomness")
    _constant = ("effect",)

    def __init__(
        self, effect: Effect, values: Named, timestep: float, randomness: Randomness, device: Device
    ) -> None:
        self.effect, self.timestep, self.gives = effect, timestep, frozenset(effect.gives)
        self.period = max(1, round(1 / (effect.rate * timestep))) if effect.rate else 1  # ticks
        self.values = {**values, TIMESTEP: np.asarray(self.period * timestep)}
        self.awake = not effect.idle(values)
        self.passed: Named = {}
        """What last went past it as it slept, (world, tick). It starts from that if it is woken."""
        self._randomness, self._device = randomness, device
        self._in_blocks = type(effect).steps is not Effect.steps
        self.state: Any = None
        self._held: Any = None
        # The worlds for which the two above are still None, while the others' are not.
        self._stateless: Array | None = None
        self._unheld: Array | None = None

    def start(self, signals: Named) -> None:
        self.state, self._stateless = self.effect.start(signals, self.values), None
        self.release()

    @property
    def surface(self) -> Surface | None:
        if type(self.effect).surface is Effect.surface:
            return None
        return self.effect.surface(self._device.fetch(self.state), self.values)

    @property
    def remembers(self) -> bool:
        """Whether what it makes of a tick may depend on the ticks before."""
        return self.awake and not (
            self._in_blocks and self.state is None and not self.effect.senses
        )

    def release(self) -> None:
        """Step at the next tick, whatever the rate."""
        self._held = self._unheld = None

    def change(self, values: Named, own: Iterable[str]) -> None:
        before, self.values = self.values, {**self.values, **values}
        resumes = self.state is not None and type(self.effect).resume is not Effect.resume
        if resumes and any((before[name] != values[name]).any() for name in own):
            self.state = self.effect.resume(self._device.fetch(self.state), before, self.values)

    def adopt(self, move: Move, other: "Running", values: Named) -> None:
        """Take some worlds from the same effect in another batch."""
        self.values = {**self.values, **values}
        if self.effect.random:
            self._randomness = Randomness(move.merge(self._randomness.keys, other._randomness.keys))
        if self.awake:
            with at(f"the state of {type(self.effect).__name__}"):
                self.state, self._stateless = _joined(
                    move, self.state, self._stateless, other.state
                )
            if self.period > 1:
                self._held, self._unheld = _joined(move, self._held, self._unheld, other._held)

    def step(self, signals: Named, tick: int | Array) -> Named:
        """The effect's output at one tick; `signals` are (world,)."""
        due: Any = self._held is None or self.period == 1 or tick % self.period == 0
        if self._unheld is not None:
            due, self._unheld = due | self._unheld, None
        some = isinstance(due, np.ndarray)
        unknown = not (some or isinstance(due, bool | np.bool_))  # while the step is compiled
        if unknown or (due.any() if some else due):
            randomness = self._randomness.fold(tick) if self.effect.random else self._randomness
            result = self._call(self.effect.step, signals, randomness)
            if unknown:
                result = either(due, result, (self.state, self._held))
            elif some and not due.all():
                result = Move.where(due).merge((self.state, self._held), result)
            self.state, self._held = result
        return self._held

    def steps(self, signals: Named, tick: int | Array, count: int) -> dict[str, Array]:
        """`signals`, (world, tick), after the effect has acted on them from `tick` on."""
        if self._in_blocks:
            randomness = self._randomness
            if self.effect.random:
                randomness = randomness[:, None].fold(_following(tick, count))
            self.state, changed = self._call(self.effect.steps, signals, randomness)
            return {**signals, **changed}
        changed = self._device.each_tick(
            lambda k: self.step(column(signals, k), tick + k), self, count
        )
        return {**signals, **changed}

    def _call(
        self, method: Callable[..., Any], signals: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        result = method(self.state, signals, self.values, randomness)
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)):
            name = type(self.effect).__name__
            raise InputError(f"{name}.step must return its state and a dict of signals.")
        self._device.settling(self, self.effect, self.state, result[0])
        if self._stateless is not None:
            move, self._stateless = Move.where(self._stateless), None
            return move.merge(result, method(None, signals, self.values, randomness))
        return result


def column(signals: Named, tick: int) -> dict[str, Array]:
    """One tick of (world, tick) signals."""
    return {name: values[:, tick] for name, values in signals.items()}


def _following(tick: int | Array, count: int) -> Array:
    """`count` ticks from this one on, along a new last axis."""
    return namespace(tick).asarray(tick)[..., None] + np.arange(count)


def _joined(move: Move, mine: Any, lacking: Array | None, theirs: Any) -> tuple[Any, Array | None]:
    """Merge what either side may not have yet. Also returns the worlds that lack it."""
    if theirs is None:
        if mine is None:
            return None, None
        return mine, move.moved if lacking is None else lacking | move.moved
    if mine is None:
        return move.spread(theirs), ~move.moved
    return move.merge(mine, theirs), None if lacking is None else lacking & ~move.moved
