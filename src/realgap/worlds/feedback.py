"""Carrying what effects work out at each step into the engine."""

import copy
from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from realgap.arrays import Array, Named
from realgap.robot.effect import Effect
from realgap.robot.signals import LOOP_SETTINGS
from realgap.worlds.actuators import Actuators
from realgap.worlds.devices import Carried
from realgap.worlds.engine import Engine
from realgap.worlds.moves import Move
from realgap.worlds.running import Running
from realgap.worlds.stages import Stages


class Feedback(Carried):
    """The effects of the stage "physics", in one batch."""

    def __init__(self, engine: Engine, actuators: Actuators, stages: Stages) -> None:
        self._engine, self._actuators, self._stages = engine, actuators, stages
        self.given: dict[str, Array] = {}
        """The latest value of each signal that the effects publish."""
        self._new: Array | None = None  # the worlds that have restarted since the last step

    def clear(self) -> None:
        self.given, self._new = {}, None

    def restart(self, move: Move) -> None:
        """What was given so far is not of these worlds' past."""
        if self.given:
            self._new = move.moved if self._new is None else self._new | move.moved

    def start(self, now: Named, earlier: Named, pasts: Mapping[Effect, Any]) -> None:
        """Run the effects that remember through the `earlier` inputs, (world, tick)."""
        count = max((values.shape[1] for values in earlier.values()), default=1)
        state = {**now, **self._actuators.signals(now)}
        for running in self._stages.physics:
            ticks = running.effect.memory(running.values) / running.timestep
            first = max(count - 1 - int(np.ceil(ticks)), 0)
            running.start(state | {name: values[:, first] for name, values in earlier.items()})
            for k in range(first + 1, count):
                running.step(state | {n: values[:, k] for n, values in earlier.items()}, k - count)
            running.release()
            if running.effect.lasting:
                running.state = pasts.get(running.effect, running.state)
            self.given |= running.effect.shown(running.state, running.values)

    def apply(self, now: Named, sent: Named, tick: int | Array, loads: Named) -> dict[str, Array]:
        """Step the effects, and write their forces and gains. Returns each `ctrl` that they set."""
        # An effect sees what later ones give as it was a step ago.
        stepping = self._stages.physics
        signals = {**self.given, **now, **self._actuators.signals(now)} if stepping else {}
        signals |= sent
        settings = {n: v for n, v in sent.items() if n.rpartition(".")[2] in LOOP_SETTINGS}
        controls: dict[str, Array] = {}
        added: dict[str, Any] = dict(loads)
        new, self._new = self._new, None
        stale = set() if new is None else self.given.keys() - sent.keys()
        for running in stepping:
            for name in running.gives - sent.keys():  # it sees its own only if they are prescribed
                signals.pop(name, None)
            if new is not None and (stale := stale - running.gives):
                outputs = _step_without(stale, Move.where(new), running, signals, tick)
            else:
                outputs = running.step(signals, tick)
            for name, value in outputs.items():
                stem, _, quantity = name.rpartition(".")
                if name in running.gives:
                    signals[name] = self.given[name] = sent.get(name, value)
                elif quantity == "ctrl" and stem.startswith("actuator."):
                    signals[name] = controls[name] = value
                elif quantity == "strength" and stem in self._actuators:
                    signals[name] = settings[name] = settings.get(name, 1.0) * value
                else:
                    added[name] = added.get(name, 0) + value
        self._engine.add(added)
        self._actuators.drive(settings)
        return controls


def _step_without(
    names: Container[str], move: Move, running: Running, signals: Named, tick: int | Array
) -> Named:
    """One step, in which the moved worlds do not see these signals."""
    apart = copy.copy(running)
    theirs = apart.step({n: value for n, value in signals.items() if n not in names}, tick)
    mine = running.step(signals, tick)
    running.adopt(move, apart, {})
    return move.merge(mine, theirs)
