"""A twin with its limits and start pose: what trial commands are played on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.identification.excitation.bounds import choose_limits, choose_start
from realgap.identification.excitation.efforts import efforts
from realgap.identification.excitation.experiment import Experiment, Limit
from realgap.logs import Log, Series, Stretch
from realgap.parameters import Randomness
from realgap.worlds import Twin, Worlds
from realgap.worlds.assembly import assemble
from realgap.worlds.playing import play
from realgap.worlds.worlds import ticks_per_period

_BLOWN = 10.0  # the usage of a world that blew up
_GAP = 0.2  # s between trials in a log

_FREE = (
    "A free body starts where the model has it, so change that or [excite] limits. The commands "
    "are played with no feedback: for a robot that must fly or balance, `excite` cannot serve."
)


@dataclass(frozen=True, eq=False)
class Rig:
    """Commands are given as *swings*, (trial, command, row): 0 holds the start, ±1 is a limit."""

    twin: Twin
    rate: float
    limits: Mapping[str, Limit]
    start: Mapping[str, float]
    resting: Mapping[str, float]  # each limited signal at the start
    ticks: int  # physics steps to a row

    @classmethod
    def of(cls, twin: Twin, experiment: Experiment) -> "Rig":
        limits = choose_limits(twin, experiment)
        start, holding = choose_start(twin, experiment, limits)
        still = {n: float(v[0, 0]) for n, v in Worlds(twin.robot).reset(start).true.items()}
        resting = {name: (still | holding).get(name, 0.0) for name in limits}
        for name, limit in limits.items():
            # A command may rest on its limit, as a motor that only pushes does.
            inside = limit.low <= resting[name] <= limit.high
            if not inside or (name not in holding and resting[name] in (limit.low, limit.high)):
                advice = _FREE if name.startswith("body.") else "Change [excite] start or limits."
                raise InputError(
                    f"{name} is {resting[name]:.3g} at the start, which is not inside "
                    f"{described(limit)}. {advice}"
                )
        ticks = ticks_per_period(experiment.rate, assemble(twin.robot).model.opt.timestep)
        return cls(twin, experiment.rate, limits, start, resting, ticks)

    @property
    def timestep(self) -> float:
        return 1 / (self.rate * self.ticks)

    def commands(self, swings: Array) -> dict[str, Array]:
        """In SI units, (trial, row)."""
        found = {}
        for name, swing in zip(self.twin.robot.command_names, swings.swapaxes(0, 1), strict=True):
            limit, middle = self.limits[name], self.resting[name]
            rooms = sorted((middle - limit.low, limit.high - middle))
            # Even to both sides where it can be: a lopsided force would push the robot away.
            room = rooms[0] if rooms[0] > rooms[1] / 4 else rooms[1]
            found[name] = np.clip(middle + room * swing, limit.low, limit.high)
        return found

    def motion(self, swings: Array, values: Named, state: Named | None = None) -> dict[str, Array]:
        """Commands, states and efforts, (trial, world, tick), from each world's own `state`."""
        trials, count = len(swings), len(next(iter(values.values())))
        sent = {n: np.repeat(v, count, axis=0) for n, v in self.commands(swings).items()}
        each, start = (
            {n: np.tile(v, trials) for n, v in of.items()} for of in (values, state or {})
        )
        worlds = Worlds(self.twin.robot, each, timestep=self.timestep)
        true = play(worlds, start or self.start, sent, self.ticks).true
        length = (swings.shape[2] - 1) * self.ticks + 1
        sent = {name: np.repeat(v, self.ticks, axis=1)[:, :length] for name, v in sent.items()}
        signals = {**sent, **true, **efforts(worlds, sent, true)}
        return {name: v.reshape(trials, count, -1) for name, v in signals.items()}

    def usage(self, motion: Named) -> dict[str, Array]:
        """How far towards its limit each signal but the commands is, (trial, world, tick)."""
        found = {}
        for name, limit in self.limits.items():
            if name not in self.twin.robot.command_names:
                middle = self.resting[name]
                away = motion[name] - middle
                found[name] = np.maximum(away / (limit.high - middle), away / (limit.low - middle))
        return found

    def worst(self, motion: Named) -> Array:
        """The greatest usage of any limit, (trial, world, tick)."""
        found = 0 * motion[next(iter(assemble(self.twin.robot).state))]
        for usage in self.usage(motion).values():
            found = np.maximum(found, usage)
        return np.nan_to_num(found, nan=_BLOWN)

    def logs(self, swings: Array, state: Named | None, noise: Mapping[str, float]) -> Sequence[Log]:
        """What the best world would log in each trial. All meet the same noise."""
        values = {**self.twin.spread.best, **noise}
        keys = Randomness.seeded(0, 1, "excite noise")[np.zeros(len(swings), int)]
        worlds = Worlds(self.twin.robot, values, timestep=self.timestep, randomness=keys)
        sent = self.commands(swings)
        start = {name: v[0] for name, v in state.items()} if state else self.start
        trace = play(worlds, start, sent, self.ticks)
        seen = {name: np.nan_to_num(v[:, :: self.ticks]) for name, v in trace.measured.items()}
        # The trials share one series for each signal, so that its smoothing is chosen only once.
        rows, gap = swings.shape[2], round(_GAP * self.rate)
        time = np.arange(len(swings) * (rows + gap)) / self.rate
        commands, measured = (
            {n: Series(time, np.pad(v, ((0, 0), (gap, 0)), "edge").ravel()) for n, v in of.items()}
            for of in (sent, seen)
        )
        return [
            Log(Path("trial"), (Stretch(span[gap], span[-1], commands, measured),))
            for span in time.reshape(len(swings), -1)
        ]

    def coarser(self, swings: Array, values: Named) -> "Rig":
        """This rig with longer physics steps, if these trials then move nearly the same."""
        exact = self.motion(swings, values)
        for factor in (5, 2):
            rough = replace(self, ticks=-(-self.ticks // factor))
            if rough.ticks == self.ticks:
                break
            motion, apart = rough.motion(swings, values), []
            for name in assemble(self.twin.robot).state:
                a, b = exact[name][..., :: self.ticks], motion[name][..., :: rough.ticks]
                apart.append(np.median((a - b).std(axis=2) / (a.std(axis=2) + 1e-6)))
            if np.max(apart) < 0.1:
                return rough
        return self


def described(limit: Limit) -> str:
    source = {"given": "[excite]", "model": "the model", "logs": "the logs"}[limit.source]
    span = f"{limit.low:.3g} to {limit.high:.3g} {limit.unit}".rstrip()
    return f"its limit of {span}, from {source}"
