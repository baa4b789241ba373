"""A task in motion, one episode in each world. Training, tests and Gymnasium all step this."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from realgap.arrays import Array, Named, namespace, needed
from realgap.errors import InputError, choices
from realgap.robot.effect import TIME
from realgap.tasks.cases import Cases
from realgap.tasks.sensing import as_array, each, lacking, observed
from realgap.tasks.task import Task, apart, command_ranges, prepared
from realgap.tasks.timeline import Timeline, whereabouts
from realgap.worlds import Trace, Twin, Worlds
from realgap.worlds.assembly import assemble
from realgap.worlds.devices import CPU, Carried, device_named
from realgap.worlds.moves import Move
from realgap.worlds.running import column
from realgap.worlds.worlds import ticks_per_period

_STRIDE = 32  # the steps that a device takes between looks at whether all have failed


class Episodes(Carried):
    """All start together. A world that has failed stands still while the others go on, until
    `restart` gives it a new episode.

    `timestep` is the longest physics step, by default the model's. It is shortened if need be, so
    that a whole number fits in the policy's. Without `stop`, the task's `failed` ends nothing.
    With `every_tick`, `trace` has the measurements between the policy's steps too.
    `engine` and `device` are those of `Worlds`.
    """

    _given = ("_goals",)
    _counted = ("steps",)
    _constant = ("task",)
    _at_home = ("values",)

    def __init__(
        self,
        task: Task,
        twin: Twin,
        cases: Cases,
        *,
        timestep: float | None = None,
        engine: str = "mujoco",
        device: str = CPU,
        reads: Iterable[str] = (),
        stop: bool = True,
        every_tick: bool = False,
    ) -> None:
        self._stop, self._latest = stop, not every_tick
        robot = twin.robot
        self.task = task = prepared(task, twin)
        self._device = device_named(device)
        self._device.admit(task)
        self.ranges = command_ranges(task, twin)
        self.count, self.length = len(cases), round(task.seconds * task.rate)
        self._ticks = ticks_per_period(task.rate, timestep or robot.model.compiled.opt.timestep)
        self._unsensed = lacking(task, twin)
        self._shown = [name for name in task.reads if name in assemble(robot).parameters]
        signals = [name for name in (*task.reads, *task.peaks) if name not in self._shown]
        start, self._goals = apart(cases.start)
        areas = any(incident.event.area for incident in cases.incidents)
        self.worlds = Worlds(
            robot,
            cases.values,
            count=self.count,
            timestep=1 / (task.rate * self._ticks),
            randomness=cases.noise,
            reads=(*signals, *self._unsensed, *reads, *whereabouts(robot) * areas),
            engine=engine,
            device=device,
        )
        self.values = self.worlds.values
        """The parameters that each world has before any event."""
        self._timeline = Timeline(cases.incidents, assemble(robot), self.values, task.rate)
        if device != CPU:
            self._timeline.require_timed(device)
        self.steps = 0
        self._began: int | Array = 0  # the step at which each episode began
        self.running = np.ones(self.count, bool)
        self.unsound = np.zeros(self.count, bool)  # failed by a command that is not a number
        self._held = np.ones(self.count, bool)
        self._finite: Any = np.True_  # whether every reward has been
        self.state: Named
        self.measured: Named
        self._change()
        held = assemble(robot).resting(start)  # until a delayed first target arrives
        before = {name: np.broadcast_to(value, self.count)[:, None] for name, value in held.items()}
        self._take(self.worlds.reset(start, commands=before))
        self.previous: Named = self.measured

    @property
    def observation(self) -> Named:
        """What the task shows a trained policy."""
        return self._device.call(Episodes._observed, self)

    @property
    def age(self) -> int | Array:
        """The steps that each episode has had: one number, until some have restarted."""
        return self.steps - self._began

    @property
    def ended(self) -> Array:
        """Which episodes have failed or run out of time."""
        return ~self.running | (self.age >= self.length)

    @property
    def over(self) -> bool:
        return bool(self.ended.all())

    @property
    def success(self) -> Array:
        """Of the episodes that have ended."""
        return self.running & self._held

    def step(self, commands: Named) -> Array:
        """Hold the commands for one period. Returns each world's reward; 0 if it has failed."""
        earned = self._device.call(Episodes._step, self, commands)
        self._between()
        return earned

    def restart(self, rows: Array, fresh: "Episodes", picks: Array) -> None:
        """Begin the episodes `picks` of `fresh` in the worlds `rows`, while the others go on.

        `fresh` has the same task and twin, is of any size, and has not been stepped.
        """
        self._timeline.check(fresh._timeline)
        move = Move.checked(rows, picks, self.count, fresh.count)
        plain = self.values is self.worlds.values and fresh.values is fresh.worlds.values
        self.worlds.restart(move.rows, fresh.worlds, move.picks)
        self.values = self.worlds.values if plain else move.merge(self.values, fresh.values)
        self._timeline.restart(move, fresh._timeline, self.values)
        self._began = np.where(move.moved, self.steps, self._began)
        self.running, self._held = self.running | move.moved, self._held | move.moved
        self._goals = move.merge(self._goals, fresh._goals)
        self.measured = move.merge(self.measured, fresh.measured)
        self.previous = move.merge(self.previous, fresh.previous)
        # What effects give is there only after a step.
        self.state = {n: move.merge(v, fresh.state.get(n, 0.0)) for n, v in self.state.items()}

    def _step(self, commands: Named) -> Array:
        task, count, timeline = self.task, self.count, self._timeline
        self.commands = self._within(commands)
        sent = timeline.commands(self.commands, self.age)
        loads = timeline.loads(self.age)
        trace = self.worlds._advance(sent, self._ticks, self.running, loads, self._latest)
        self.steps += 1
        self.previous = self.measured
        self._take(trace)
        failed = each(task, "failed", self._stop and task.failed(self.state), count, bool)
        self.running = self.running & ~self.worlds.diverged & ~failed
        xp, holding = namespace(self.running), self.length - self.age <= int(task.hold * task.rate)
        if xp is not np or (holding if isinstance(holding, bool) else holding.any()):
            achieved = each(task, "achieved", task.achieved(self.state), count, bool)
            self._held = self._held & (achieved | xp.logical_not(holding))
        earned = each(task, "reward", task.reward(self.state, self.commands), count, float)
        earned = xp.where(self.running, earned, 0.0)
        self._finite = self._finite & xp.isfinite(earned).all()
        return earned

    def _between(self) -> None:
        """What follows a step, and cannot be compiled."""
        if not self._finite:
            raise InputError(f"{type(self.task).__name__}.reward gave NaN or infinity.")
        self._change()

    def _observed(self) -> Named:
        return observed(self.task, self.measured, self.previous, self.count)

    def _change(self) -> None:
        if changed := self._timeline.parameters(self.age):
            self.worlds.change({**self.values, **changed})

    def _take(self, trace: Trace) -> None:
        self.trace = trace
        """Every physics step of the last period."""
        true, measured = column(trace.true, -1), column(trace.measured, -1)
        # A bump between two of the policy's steps counts too.
        true |= {
            n: values.max(axis=1) for n, values in trace.true.items() if n.endswith(".contacts")
        }
        true |= {f"{n}.peak": abs(trace.true[n]).max(axis=1) for n in self.task.peaks}
        xp, lost = namespace(self.running), self.worlds.diverged
        if needed(lost):  # its numbers must reach no policy and no mean
            true, measured = (
                {name: xp.where(lost, 0.0, value) for name, value in of.items()}
                for of in (true, measured)
            )
        task, time = self.task, xp.zeros(self.count) + self.age / self.task.rate
        shown = {name: self.worlds.values[name] for name in self._shown}
        state = {**true, **shown, **self._goals, TIME: time}
        for name, value in task.averaged(state).items():
            now = each(task, "averaged", value, self.count, float)
            mean = self.state[f"mean.{name}"] if xp is not np or self.steps else now
            state[f"mean.{name}"] = mean + (now - mean) / xp.maximum(self.age, 1)
        self.state = state
        self._timeline.locate(true, self.worlds.values)
        goals = task.goals(self.state)
        self.measured = {
            **self._timeline.measurements(measured, self.age),
            **{
                name: each(task, "goals", goals.get(name), self.count, float) for name in task.given
            },
            **{name: true[name] for name in self._unsensed},
        }

    def _within(self, commands: Named) -> Named:
        for name in commands:
            if name not in self.ranges and name not in self.worlds.robot.command_names:
                hint = choices(name, self.ranges, "The task's commands")
                raise InputError(f'the policy gives "{name}", which the task does not take. {hint}')
        sent, xp = {}, namespace(self.running)
        for name, (low, high) in self.ranges.items():
            given = as_array(commands.get(name, 0.0))
            if given.dtype.kind not in "biuf" or given.shape not in ((), (self.count,)):
                raise InputError(
                    f"the policy must give {name} a number for each world, shape ({self.count},), "
                    f"not {given.dtype} of shape {given.shape}."
                )
            if needed(unsound := ~xp.isfinite(given)):
                self.unsound = self.unsound | (self.running & unsound)
                self.running = self.running & ~unsound  # no robot could follow such a command
            sent[name] = xp.minimum(xp.maximum(xp.where(self.running, given, 0.0), low), high)
        return sent


class Player(Carried):
    """What gives episodes their commands and keeps what comes of them, a `turn` for each step.

    On a device a turn is compiled whole, so that nothing leaves the device between steps.
    """

    def __init__(self, episodes: Episodes) -> None:
        self.episodes, self.device = episodes, episodes._device

    def turn(self, given: Any) -> Any:
        """Call `step` once."""
        raise NotImplementedError

    def step(self, commands: Named) -> Array:
        return self.episodes._step(commands)

    def turns(self, inputs: Iterable[Any], *, singly: bool = False) -> Iterator[Any]:
        """One for each of the inputs, until the episodes are over.

        Unless `singly`, a device takes several at a time, and so a few after the last failure.
        """
        episodes, inputs = self.episodes, iter(inputs)
        while not episodes.over:
            stride = 1 if singly or self.device.name == CPU else self._stride
            if not (some := list(itertools.islice(inputs, stride))):
                return
            results = self.device.repeat(type(self).turn, self, some)
            episodes._between()
            yield from results

    @property
    def _stride(self) -> int:
        steps, timeline = self.episodes.steps, self.episodes._timeline
        return min(_STRIDE, self.episodes.length - steps, timeline.steady(steps))
