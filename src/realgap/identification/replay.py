"""Driving worlds with logged commands, to see what they would have measured."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from realgap.arrays import Array, Named
from realgap.identification.pasts import numbers_in, pasts
from realgap.identification.starts import choose_starts
from realgap.identification.windows import Windows
from realgap.parallel.pieces import side_by_side
from realgap.robot import Robot
from realgap.robot.effect import Effect
from realgap.worlds import Worlds
from realgap.worlds.assembly import assemble
from realgap.worlds.moves import Move

_MOST_NUMBERS = 12_000_000  # in one batch's trace; it bounds the memory
_LEAST_WORK, _USUAL_WORK = 40_000, 200_000  # in a part: worlds times ticks times degrees of freedom
_LEAST_WORLDS = 1000  # in a part, where Python runs at every tick
_MOMENT = 1e-4  # s, for carrying a rate of change through an effect's `undo`


class Replay:
    """Replays a robot's windows for many sets of parameter values at once."""

    def __init__(self, robot: Robot, windows: Windows, timestep: float | None = None) -> None:
        self.robot, self.windows = robot, windows
        self.assembly = assemble(robot)
        self.timestep = timestep or float(self.assembly.model.opt.timestep)
        self.ticks = math.ceil(windows.seconds / self.timestep - 1e-6)
        self.starts = choose_starts(self.assembly, windows.at_start)

    def predict(self, values: Named, nudges: Array | None = None) -> Array:
        """What each set of values, (set,) by name, measures: (set, window, signal, sample).

        `nudges`, (set, window, state), move each start by that many of its standard errors. A
        window in which the simulation blew up is NaN.
        """
        return np.concatenate([part for _, part in self.in_parts(values, nudges)], axis=1)

    def errors(self, values: Named) -> Array:
        """(set, signal): the mean over windows of the RMS error, which is huge after a blow-up."""
        misses = (self.predict(values) - self.windows.measured) * self.windows.valid
        misses = np.nan_to_num(misses, nan=1e9).clip(-1e9, 1e9)
        return np.sqrt((misses**2).mean(axis=3)).mean(axis=1)

    def in_parts(
        self,
        values: Named,
        nudges: Array | None = None,
        reduce: Callable[[slice, Array], Array] = lambda rows, predicted: predicted,
    ) -> Iterator[tuple[slice, Array]]:
        """As `predict`, for a few windows at a time. The parts run side by side, each as far as
        what `reduce` makes of it."""
        sizes = [len(value) for value in values.values()]
        sets = len(nudges) if nudges is not None else max(sizes, default=1)
        lasting = pasts(self.robot, self.windows, values)
        parts = self._parts(sets, sum(map(numbers_in, lasting.values())))

        def part(piece: tuple[slice, Array | None]) -> Array:
            return reduce(piece[0], self._run(values, sets, *piece, lasting))

        pieces = [(rows, None if nudges is None else nudges[:, rows]) for rows in parts]
        return zip(parts, side_by_side(part, pieces), strict=True)

    def _parts(self, sets: int, lasting: int) -> list[slice]:
        """Each is worth building worlds for. Their number is a power of two, as that of cores."""
        model, count = self.assembly.model, len(self.windows)
        width = 2 * (model.nq + model.nv + model.nsensordata + model.nu)
        numbers = sets * (count * self.ticks * width + 3 * lasting)
        work = sets * count * self.ticks * model.nv
        worth = max(work / _USUAL_WORK, min(work / _LEAST_WORK, 2))
        if self.robot.prescribed or any(effect.stage == "physics" for effect in self.robot.effects):
            worth = min(worth, sets * count / _LEAST_WORLDS)
        parts = max(2 ** int(math.log2(max(worth, 1))), math.ceil(numbers / _MOST_NUMBERS))
        edges = np.linspace(0, count, min(parts, count) + 1).round().astype(int).tolist()
        return [slice(*ends) for ends in itertools.pairwise(edges)]

    def _run(
        self,
        values: Named,
        sets: int,
        rows: slice,
        nudges: Array | None,
        lasting: dict[Effect, Any],
    ) -> Array:
        count = rows.stop - rows.start
        each = {name: np.repeat(value, count) for name, value in values.items()}
        worlds = Worlds(self.robot, each, count=sets * count, timestep=self.timestep)
        memory = worlds.memory
        logged = self.windows.resampled(self.timestep, memory, self.ticks)

        def tiled(array: Array, last: int | None) -> Array:
            stop = None if last is None else logged.reach + last
            return np.tile(array[rows, logged.reach - memory : stop], (sets, 1))

        sent = {name: tiled(array, None) for name, array in logged.sent.items()}
        seen = {name: tiled(part.value, memory + 1) for name, part in logged.seen.items()}
        soon = {n: seen[n] + _MOMENT * tiled(p.rate, memory + 1) for n, p in logged.seen.items()}
        true, later = worlds.undo(seen), worlds.undo(soon)
        now = {name: array[:, memory] for name, array in true.items()}
        rates = {n: (later[n][:, memory] - now[n]) / _MOMENT for n in now}
        state = self.starts.state(now, rates, rows)
        if nudges is not None:
            for i, (name, error) in enumerate(self.starts.errors.items()):
                state[name] = state[name] + (nudges[:, :, i] * error[rows]).ravel()
        picks = np.tile(np.arange(rows.start, rows.stop), sets)
        taken = Move(np.arange(len(picks)), picks, len(picks), len(self.windows))
        start = worlds.reset(
            state,
            commands={name: array[:, :memory] for name, array in sent.items()},
            history={name: array[:, :memory] for name, array in true.items()},
            since={name: np.tile(value[rows], sets) for name, value in self.windows.since.items()},
            pasts={e: taken.spread(s) for e, s in lasting.items()},
        )
        trace = worlds.advance(
            {name: array[:, memory:] for name, array in sent.items()}, self.ticks
        )
        measured = np.empty((sets, count, *self.windows.offsets.shape[1:]))
        for i, name in enumerate(self.windows.signals):
            ticks = np.concatenate([start.measured[name].T, trace.measured[name].T])
            measured[:, :, i] = self._sampled(ticks, self.windows.offsets[rows, i])
        measured[worlds.diverged.reshape(sets, count)] = np.nan
        return measured

    def _sampled(self, trace: Array, offsets: Array) -> Array:
        """A trace (tick, world) at the times of the log's own samples: (set, window, sample)."""
        ticks, count = offsets / self.timestep, len(offsets)
        before = np.minimum(ticks.astype(int), self.ticks - 1)
        by_set = np.ascontiguousarray(trace.reshape(len(trace), -1, count).transpose(2, 0, 1))
        places = (before + len(trace) * np.arange(count)[:, None]).ravel()
        early, late = (by_set.reshape(count * len(trace), -1).take(places + i, 0) for i in (0, 1))
        early += (ticks - before).reshape(-1, 1) * (late - early)
        return early.T.reshape(-1, *offsets.shape)
