"""The effects that step in a batch, in their order. One that would change nothing sleeps."""

from collections.abc import Callable, Iterator

import numpy as np

from realgap.arrays import Array, Named
from realgap.parameters import Randomness
from realgap.robot.signals import components
from realgap.worlds.assembly import Assembly
from realgap.worlds.devices import Carried, Device
from realgap.worlds.moves import Move
from realgap.worlds.running import Running, column

Present = Callable[[], Named]  # gives the true signals of a batch, (world,)


class Stages(Carried):
    _at_home = ("_owned",)

    def __init__(
        self,
        assembly: Assembly,
        values: Named,
        count: int,
        timestep: float,
        randomness: Randomness | None,
        device: Device,
    ) -> None:
        keys = randomness or Randomness.seeded(0, count)
        places = [
            place
            for place, effect in enumerate(assembly.bound)
            if effect.stage and (randomness or not effect.random or effect.senses)
        ]
        self._all = [
            Running(assembly.bound[place], values, timestep, keys.fold(f"effect {place}"), device)
            for place in places
        ]
        self._owned, self._device = [assembly.owned[place] for place in places], device
        for running in self._all:
            if running.awake:
                device.admit(running.effect)
        self._of = {
            stage: [running for running in self._all if running.effect.stage == stage]
            for stage in ("commands", "physics", "measurements")
        }
        self.physics = [running for running in self._of["physics"] if running.awake]
        """Those of that stage that are awake."""
        read = (name for running in self._of["measurements"] for name in running.effect.reads)
        self.sensed = [*assembly.robot.measurements, *(p for n in read for p in components(n))]
        """The true signals that the stage "measurements" starts from."""
        for effect in (running.effect for running in self.physics):
            stems = tuple(f"{body}." for body in effect.objects)
            self.sensed += [name for name in effect.gives if name.startswith(stems)]

    @property
    def memory(self) -> float:
        return sum(running.effect.memory(running.values) for running in self._all if running.awake)

    def __iter__(self) -> Iterator[Running]:
        return iter(self._all)

    def like(self, other: "Stages") -> bool:
        return len(self._all) == len(other._all)

    def warm_up(self, stage: str, signals: Named, next_tick: int) -> Named:
        """Start the effects, and run them through `signals`, which end before `next_tick`."""
        count = max((values.shape[1] for values in signals.values()), default=1)
        return self.run(stage, signals, next_tick - count, count, start=True)

    def run(
        self,
        stage: str,
        signals: Named,
        tick: int | Array,
        count: int,
        *,
        start: bool = False,
        latest: bool = False,
    ) -> Named:
        """`signals`, (world, tick), after the stage "commands" or "measurements".

        Where only the `latest` tick is wanted, the others are dropped as soon as no effect that
        follows would remember them.
        """
        effects = self._of[stage]
        for place, running in enumerate(effects):
            if latest and count > 1 and not any(later.remembers for later in effects[place:]):
                signals = {name: values[:, -1:] for name, values in signals.items()}
                tick, count = tick + (count - 1), 1
            if not running.awake:
                running.passed = signals
                continue
            if start:
                running.start(column(signals, 0))
            signals = running.steps(signals, tick, count)
        for running in self._of["physics"] if stage == "commands" else ():
            if not running.awake:
                running.passed = signals
        return signals

    def undo(self, measured: Named) -> Named:
        for running in reversed(self._of["measurements"]):
            if running.awake:
                measured = {**measured, **running.effect.undo(measured, running.values)}
        return measured

    def due(self, tick: int | Array, count: int) -> set[int]:
        """Which of the next `count` ticks have a step of the stage "physics", in any world."""
        found: set[int] = set()
        for period in {running.period for running in self.physics}:
            firsts = -tick % period
            for first in set(firsts.tolist()) if isinstance(firsts, np.ndarray) else [firsts]:
                found.update(range(first, count, period))
        return found

    def change(self, values: Named, present: Present | None) -> None:
        """An effect that has been needed stays awake. There is no `present` before a reset."""
        for running, own in zip(self._all, self._owned, strict=True):
            running.change(values, own)
            if not running.awake and not running.effect.idle(values):
                self._wake(running, present)

    def adopt(
        self, move: Move, other: "Stages", values: Named, present: Present, theirs: Present
    ) -> None:
        for running, source in zip(self._all, other._all, strict=True):
            if source.awake and not running.awake:
                self._wake(running, present)
            elif running.awake and not source.awake:
                other._wake(source, theirs)
            elif not running.awake:
                mine, new = running.passed, source.passed
                running.passed = {
                    name: move.merge(last[:, -1:], new[name][:, -1:]) if name in new else last
                    for name, last in mine.items()
                }
            running.adopt(move, source, values)

    def _wake(self, running: Running, present: Present | None) -> None:
        self._device.admit(running.effect)
        running.awake = True
        self.physics = [each for each in self._of["physics"] if each.awake]
        if present:
            state = present() if running.effect.stage == "physics" else {}
            passed, running.passed = self._device.fetch(running.passed), {}
            running.start({**state, **column(passed, -1)})
