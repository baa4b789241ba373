"""What a lasting effect has come to at each window's start, rebuilt from the logged motion.

Soil that was dug a minute ago is still gone. No short history can give that, so such an effect is
led once through each whole log, along the measured path and with no dynamics.
"""

from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from realgap.arrays import Array, Named
from realgap.identification.smoothing import smooth
from realgap.identification.windows import Windows
from realgap.logs import Stretch
from realgap.parameters import Randomness
from realgap.robot import Robot
from realgap.robot.effect import TIME, Effect
from realgap.worlds import Worlds
from realgap.worlds.assembly import assemble
from realgap.worlds.devices import Device
from realgap.worlds.moves import Move
from realgap.worlds.running import Running, column

_AT_ONCE = 500  # poses; it bounds the memory


def pasts(robot: Robot, windows: Windows, values: Named) -> dict[Effect, Any]:
    """The state of each lasting effect, with the windows on its first axis.

    It is rebuilt for the first set of `values` that these windows meet, and then kept. So a fit's
    loss is steady, and the past follows the estimates each time that the fit cuts new windows.
    """
    first = {name: value[0] for name, value in values.items()}
    lasting = [effect for effect in assemble(robot).bound if effect.lasting]
    for effect in lasting:
        if effect not in windows.pasts:
            windows.pasts[effect] = _rebuilt(effect, robot, windows, first)
    return {effect: windows.pasts[effect] for effect in lasting}


def numbers_in(state: Any) -> int:
    """The size of an effect's state."""
    if isinstance(state, Mapping) or is_dataclass(state):
        state = tuple((state if isinstance(state, Mapping) else vars(state)).values())
    return sum(map(numbers_in, state)) if isinstance(state, tuple | list) else int(np.size(state))


def _rebuilt(effect: Effect, robot: Robot, windows: Windows, values: Named) -> Any:
    assembly, runs = assemble(robot), list(dict.fromkeys(windows.stretches))
    period = 1 / effect.rate if effect.rate else float(assembly.model.opt.timestep)
    run = np.array([runs.index(stretch) for stretch in windows.stretches])
    began = np.array([(stretch.whole or stretch).start for stretch in runs])
    # A window begins with a step of the effect, so its state is that of about one period before.
    due = (np.rint((windows.starts - began[run]) / period).astype(int) - 1).clip(0)
    elapsed = period * np.arange(due.max() + 1)
    logged = {
        name: np.array([_followed(s, name, t + elapsed) for s, t in zip(runs, began, strict=True)])
        for name in (*robot.measurements, *robot.prescribed)
    }
    motion = _motion(robot, values, logged) | {TIME: np.tile(elapsed, (len(runs), 1))}
    keys = Randomness.seeded(0, len(runs))
    running = Running(effect, assembly.complete(values, len(runs)), period, keys, Device())
    running.start(column(motion, 0))
    found = Move(np.arange(len(run)), run, len(run), len(runs)).spread(running.state)
    for tick in range(1, len(elapsed)):
        running.step(column(motion, tick), tick)
        if len(rows := np.flatnonzero(due == tick)):
            found = Move(rows, run[rows], len(run), len(runs)).merge(found, running.state)
    return found


def _followed(stretch: Stretch, name: str, time: Array) -> Array:
    """A smoothed measurement, also from before the stretch was cut out of its episode."""
    own, early = smooth(stretch.measurements[name], time).value, time < stretch.start
    if stretch.whole and early.any() and name in stretch.whole.measurements:
        own[early] = smooth(stretch.whole.measurements[name], time[early]).value
    return own


def _motion(robot: Robot, values: Named, logged: Named) -> dict[str, Array]:
    """Every true signal of the robot in the `logged` states; both are (run, tick)."""
    shape, states = next(iter(logged.values())).shape, assemble(robot).state
    parts = []
    for first in range(0, shape[0] * shape[1], _AT_ONCE):
        seen = {name: v.reshape(-1, 1)[first : first + _AT_ONCE] for name, v in logged.items()}
        worlds = Worlds(robot, values, count=len(next(iter(seen.values()))))
        true = worlds.undo(seen)
        parts.append(worlds.reset({n: v[:, 0] for n, v in true.items() if n in states}).true)
    return {n: np.concatenate([part[n] for part in parts]).reshape(shape) for n in parts[0]}
