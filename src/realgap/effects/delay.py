"""Commands and measurements that arrive late.

MuJoCo's own delay acts as a whole step for any value below one step, so a fit could neither find
a short delay nor reach zero. Worlds therefore delay signals here, by linear interpolation, which
equals the native delay from one step up. `twin.xml` gets the native one.
"""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco
import numpy as np

from realgap.arrays import Array, Named, namespace
from realgap.effects.filters import by_name
from realgap.parameters import Distribution, Parameter, Randomness
from realgap.parameters.distributions import Amount
from realgap.robot.effect import TIMESTEP, Effect

LONGEST = 5.0  # s


def shifted(series: Array, ticks: Array, first: int, count: int) -> Array:
    """`series[..., first + k - ticks]` for k below `count`, interpolated and held at the ends."""
    xp = namespace(series, ticks)
    whole = xp.floor(ticks)
    part = (ticks - whole)[..., None]
    rows = np.arange(first - 1, first + count) - whole.astype(int)[..., None]
    length = series.shape[-1]
    starts = np.arange(0, series.size, length).reshape(*series.shape[:-1], 1)
    taken = series.take(starts + xp.minimum(xp.maximum(rows, 0), length - 1))
    return taken[..., 1:] + part * (taken[..., :-1] - taken[..., 1:])


def history_length(ticks: Array) -> int:
    """Enough for the longest of these delays, and 1 for none. It is rounded up, since a device
    compiles its step anew for each length."""
    longest = float(ticks.max())
    return 4 * math.ceil((longest + 1) / 4) if longest else 1


@dataclass(frozen=True)
class _Delay(Effect):
    owners: Mapping[str, str]  # signal: the actuator or sensor that delays it

    def memory(self, parameters: Named) -> float:
        return max((float(parameters[f"{o}.delay"].max()) for o in self.owners.values()), default=0)

    def idle(self, parameters: Named) -> bool:
        return self.memory(parameters) == 0

    def start(self, signals: Named, parameters: Named) -> Any:
        """Each signal's latest ticks, (world, tick), of which there are always as many."""
        return {
            signal: signals[signal][None].repeat(history_length(late), axis=0).T
            for signal, late in zip(self.owners, self._ticks(self.owners, parameters), strict=True)
        }

    def resume(self, state: Any, before: Named, parameters: Named) -> Any:
        """A delay that grows holds what arrived last, however much the other worlds had kept."""
        kept, (was, now) = {}, (self._ticks(state, values) for values in (before, parameters))
        for (signal, past), old, new in zip(state.items(), was, now, strict=True):
            ago = np.arange(max(past.shape[1], history_length(new)))[::-1]
            known = np.minimum(ago, np.ceil(old).astype(int)[:, None])
            kept[signal] = np.take_along_axis(past, -1 - known, axis=1)
        return kept

    def steps(
        self, state: Any, signals: Named, parameters: Named, randomness: Randomness
    ) -> tuple[Any, Named]:
        """The pasts and news of all late signals are laid end to end, as (tick, world), and what
        arrives is read from them at once."""
        kept = {signal: signals[signal][:, -1:] for signal in state}
        if not (late := [signal for signal, past in state.items() if past.shape[1] > 1]):
            return kept, {}
        parts = [part.T for signal in late for part in (state[signal], signals[signal])]
        xp, (count, worlds) = namespace(*parts), parts[1].shape
        series = xp.concat(parts).ravel()
        ends = list(itertools.accumulate(map(len, parts)))[1::2]
        ticks = self._ticks(late, parameters)
        whole = xp.floor(ticks)
        rows = np.subtract(ends, count + 1)[:, None] - whole.astype(int)
        onwards = np.arange((count + 1) * worlds).reshape(-1, 1, worlds)
        taken = series.take(rows * worlds + onwards)
        arrived = taken[:-1] - taken[1:]
        arrived *= ticks - whole
        arrived += taken[1:]
        for signal, end in zip(late, ends, strict=True):
            kept[signal] = series.reshape(-1, worlds)[end - state[signal].shape[1] : end].T
        return kept, by_name(late, arrived)

    def _ticks(self, signals: Iterable[str], parameters: Named) -> Array:
        seconds = [parameters[f"{self.owners[signal]}.delay"] for signal in signals]
        return namespace(*seconds).asarray(seconds) / parameters[TIMESTEP]


def _bake(element: Any, delay: float, timestep: float) -> None:
    """The native delay cannot lie between 0 and one step, so such a value is rounded."""
    if delay >= timestep / 2:
        element.delay = max(delay, timestep)
        element.nsample = math.ceil(element.delay / timestep) + 1
        element.interp = 1


def _prior(nominal: float, scales: Mapping[str, float]) -> Distribution:
    return Amount.around(nominal, max(0.08, 3 * scales["world.period"]))


@dataclass(frozen=True)
class CommandDelay(_Delay):
    """The time from a command being sent to its actuator getting it. A loop's target is delayed,
    and the loop itself is not."""

    stage: ClassVar = "commands"
    nominal: Mapping[str, float]  # actuator: the delay that the model file gave it

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        for owner in self.owners.values():
            yield Parameter(f"{owner}.delay", self.nominal[owner], "s", 0.0, LONGEST)

    def priors(
        self, model: mujoco.MjModel, scales: Mapping[str, float]
    ) -> Mapping[str, Distribution]:
        return {p.name: _prior(p.nominal, scales) for p in self.parameters(model)}

    def bake(self, spec: mujoco.MjSpec, parameters: Mapping[str, float]) -> bool:
        for owner in self.owners.values():
            actuator = spec.actuator(owner.removeprefix("actuator."))
            _bake(actuator, parameters[f"{owner}.delay"], spec.option.timestep)
        return True


@dataclass(frozen=True)
class SensorDelay(_Delay):
    """The age of a measurement when it is reported."""

    stage: ClassVar = "measurements"
    nominal: Mapping[str, float]  # of the sensors that are known to be late

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        for owner in dict.fromkeys(self.owners.values()):
            yield Parameter(f"{owner}.delay", self.nominal.get(owner, 0.0), "s", 0.0, LONGEST)

    def priors(
        self, model: mujoco.MjModel, scales: Mapping[str, float]
    ) -> Mapping[str, Distribution]:
        # Logs show only the sum of a command's delay and a sensor's. So positions set the clock,
        # commands get the whole loop's delay, and other sensors get their lag behind positions.
        sensors = dict.fromkeys(self.owners.values())
        placed = [s for s in sensors if s.endswith((".position", ".orientation"))]
        clocks = placed or list(sensors)
        late = {s: 0.0 for s in sensors if s not in clocks} | dict(self.nominal)
        return {f"{sensor}.delay": _prior(delay, scales) for sensor, delay in late.items()}

    def undo(self, signals: Named, parameters: Named) -> Named:
        ticks = self._ticks(self.owners, parameters)
        return {
            name: shifted(signals[name], -late, 0, signals[name].shape[-1])
            for name, late in zip(self.owners, ticks, strict=True)
            if late.any()
        }

    def bake(self, spec: mujoco.MjSpec, parameters: Mapping[str, float]) -> bool:
        for owner in self.owners.values():
            sensor = spec.sensor(owner.removeprefix("sensor."))
            _bake(sensor, parameters[f"{owner}.delay"], spec.option.timestep)
        return True
