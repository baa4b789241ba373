"""The logged state and commands along windows, at a network's own steps."""

from dataclasses import dataclass

import numpy as np
import scipy

from realgap.arrays import Array, Named
from realgap.identification.starts import measured_starts
from realgap.identification.windows import Windows
from realgap.robot.signals import LOOP_SETTINGS
from realgap.worlds.assembly import Assembly
from realgap.worlds.mechanics import state_arrays
from realgap.worlds.prescribing import speed_of

STRIDE = 5  # steps between two looks at the logged state
_STEPS = 100  # of a network in one window, roughly


@dataclass(frozen=True)
class Motion:
    timestep: float  # s, of the physics
    period: float  # s, of the network
    steps: int  # of the network in a window
    state: Named  # (window, look): smoothed; the first look is where a replay starts
    covered: Array  # (window, look): false past the end of a log
    commands: Named  # (window, step), by the names that effects use; it begins a window early
    known: frozenset[str]  # the state signals that the logs give
    followed: frozenset[str]  # those of them that a replay prescribes

    def at_every_step(self, name: str) -> Array:
        """One state signal, (window, step)."""
        looks = STRIDE * np.arange(self.covered.shape[1])
        lines = scipy.interpolate.make_interp_spline(looks, self.state[name], k=1, axis=1)
        return lines(np.arange(self.steps))

    def acceleration(self, speed: str) -> Array:
        """(window, look)."""
        return np.gradient(self.state[speed], STRIDE * self.period, axis=1)


def motion_of(assembly: Assembly, windows: Windows) -> Motion:
    timestep = float(assembly.model.opt.timestep)
    ticks = max(1, int(windows.seconds / _STEPS / timestep + 1e-6))
    period = ticks * timestep
    steps = STRIDE * max(2, int(windows.seconds / period / STRIDE + 1e-6))
    offsets = period * np.arange(0, steps + 1, STRIDE)
    logged = windows.around_start(offsets)
    known = measured_starts(assembly, windows.at_start).state(
        {name: part.value for name, part in logged.items()},
        {name: part.rate for name, part in logged.items()},
    )
    rest = dict(zip(("qpos", "qvel"), state_arrays(assembly.model, {}, 1), strict=True))
    state = {
        name: known.get(name, np.full((len(windows), len(offsets)), rest[field][0, slot]))
        for name, (field, slot) in assembly.state.items()
    }
    inner = {}
    for command, actuator in assembly.actuators.items():
        inner[command] = f"actuator.{actuator}.ctrl"
        inner |= {f"{command}.{key}": f"actuator.{actuator}.{key}" for key in LOOP_SETTINGS}
    sent = windows.commands(timestep, steps * ticks, steps * ticks)
    return Motion(
        timestep,
        period,
        steps,
        state,
        offsets <= windows.seconds * windows.filled[:, None] + 1e-9,
        {inner[name]: values[:, ::ticks].copy() for name, values in sent.items() if name in inner},
        frozenset(known),
        frozenset(known) & {*windows.prescribed, *map(speed_of, windows.prescribed)},
    )
