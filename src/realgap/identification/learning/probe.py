"""Replaying a grey box while it is trained: what its network sees, and what a push would do."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.effects.learned.effect import Learned
from realgap.identification.learning.scoring import window_squares
from realgap.identification.replay import Replay
from realgap.identification.windows import Windows
from realgap.parameters import Parameter, Randomness
from realgap.robot.effect import TIME, TIMESTEP, Effect
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

KNOTS = 7  # pulses along a window, for each output
_NUMBER, _SIZE = "probe.pulse.number", "probe.pulse.size"


def pulse(knot: Array, share: Array) -> Array:
    """The height of a triangle that peaks at `knot`, at a `share` of the way along a window."""
    return np.maximum(0, 1 - np.abs(share * (KNOTS - 1) - knot))


@dataclass(frozen=True, eq=False)
class _Probe(Effect):
    """A network with a pulse added to one of its outputs. It notes down its inputs if asked."""

    stage: ClassVar = "physics"
    network: Learned
    seconds: float
    heard: list[list[Array]] | None = field(default=None, repr=False)  # for each batch and step

    @property
    def rate(self) -> float:
        return self.network.rate

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        return [Parameter(name, 0.0, "", -np.inf, np.inf) for name in (_NUMBER, _SIZE)]

    def memory(self, parameters: Named) -> float:
        return self.network.memory(parameters)

    def start(self, signals: Named, parameters: Named) -> Any:
        if self.heard is not None:
            self.heard.append([])
        return signals[TIME], self.network.start(signals, parameters)

    def step(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        network, began = self.network, state[0]
        commands = network.filtered(state[1], signals, parameters[TIMESTEP])
        seen = network.seen(signals, commands)
        if self.heard is not None:
            self.heard[-1].append(seen)
        knot, output = np.divmod(parameters[_NUMBER], len(network.outputs))
        height = parameters[_SIZE] * pulse(knot, (signals[TIME] - began) / self.seconds)
        pushed = height[:, None] * (output[:, None] == np.arange(len(network.outputs)))
        return (began, commands), network.loads(signals, network.respond(seen) + pushed)


class Trials:
    """Replays windows in a twin, each time with another residual."""

    def __init__(self, twin: Twin, windows: Windows) -> None:
        self.windows, self._twin = windows, twin
        self._timestep = self._rough = float(assemble(twin.robot).model.opt.timestep)

    def predict(self, network: Learned) -> Array:
        """(window, signal, sample)."""
        return self._run(self._timestep, network, {}, 1)[0]

    def listen(self, network: Learned) -> tuple[Array, Array]:
        """As `predict`, and what the network saw on the way: (window, step, input)."""
        heard: list[list[Array]] = []
        predicted = self._run(self._timestep, _Probe(network, self.windows.seconds, heard), {}, 1)[
            0
        ]
        steps = math.ceil(self.windows.seconds / network.period - 1e-6)
        return predicted, np.concatenate([np.stack(batch[-steps:], axis=1) for batch in heard])

    def slopes(self, network: Learned, size: float) -> Array:
        """What a pulse at each knot on each output does to `predict`: (pulse, window, ...)."""
        count = KNOTS * len(network.outputs) + 1
        pulses = {_NUMBER: np.arange(count) - 1.0, _SIZE: size * (np.arange(count) > 0)}
        pushed = self._run(self._rough, _Probe(network, self.windows.seconds), pulses, count)
        return (pushed[1:] - pushed[0]) / size

    def coarsen(self, network: Learned, predicted: Array) -> None:
        """Take slopes at a longer time step, if that moves predictions less than their error."""
        errors = window_squares(self.windows, predicted)
        for timestep in (2 * network.period, network.period):
            if timestep > self._timestep:
                coarse = self._run(timestep, network, {}, 1)[0]
                apart = window_squares(replace(self.windows, measured=predicted), coarse)
                if (apart.mean(axis=1) < errors.mean(axis=1)).all():
                    self._rough = timestep
                    return

    def _run(self, timestep: float, effect: Effect, values: Named, sets: int) -> Array:
        robot = self._twin.robot
        replay = Replay(replace(robot, effects=(*robot.effects, effect)), self.windows, timestep)
        best = {name: np.full(sets, value) for name, value in self._twin.spread.best.items()}
        return replay.predict({**best, **values})
