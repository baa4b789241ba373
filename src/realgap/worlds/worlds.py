"""A batch of simulations of one robot, each with its own parameter values."""

import copy
import math
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import mujoco
import numpy as np

from realgap.arrays import Array, Named, namespace
from realgap.errors import InputError, expect
from realgap.parameters import Randomness
from realgap.parameters.parameter import carried
from realgap.robot import Robot
from realgap.robot.effect import TIME, Effect, Surface
from realgap.worlds.actuators import Actuators
from realgap.worlds.addresses import state_addresses
from realgap.worlds.assembly import assemble
from realgap.worlds.commands import Commands
from realgap.worlds.devices import CPU, Carried, device_named
from realgap.worlds.engine import engine_for
from realgap.worlds.feedback import Feedback
from realgap.worlds.fields import Fields
from realgap.worlds.moves import Move
from realgap.worlds.prescribing import locked
from realgap.worlds.running import column
from realgap.worlds.stages import Stages

E = TypeVar("E", bound=Effect)


def ticks_per_period(rate: float, timestep: float) -> int:
    """The fewest equal physics steps, none longer than `timestep`, that fill one period."""
    return math.ceil(1 / (rate * timestep) - 1e-6)


@dataclass(frozen=True)
class Trace:
    """Signals after each physics step, (world, tick) by name."""

    true: Named  # the state, and whatever else is measured or watched
    measured: Named  # what the sensors report


class Worlds(Carried):
    """Simulations that share a robot and differ in their parameters.

    `values` gives each named parameter a number, or one for each world; the rest are nominal.
    Without `randomness` there is no noise. `reads` names true signals to record beside the state.
    `engine` is "mujoco" or "pybullet". On a `device` other than "cpu" ("gpu", "cuda:1", or
    "warp-cpu" with no GPU) MuJoCo Warp takes the steps, and their traces are JAX's, in float32.
    """

    _given = ("values", "_began")
    _counted = ("_tick",)
    _constant = ("_assembly",)
    _at_home = ("robot", "_commands", "_fields", "_fixed")

    def __init__(
        self,
        robot: Robot,
        values: Mapping[str, Array | float] | None = None,
        *,
        count: int | None = None,
        timestep: float | None = None,
        randomness: Randomness | None = None,
        reads: Iterable[str] = (),
        engine: str = "mujoco",
        device: str = CPU,
    ) -> None:
        values = values or {}
        self.robot = robot
        expect(robot, Robot, "A twin has one, as `twin.robot`.")
        self._assembly = assembly = assemble(robot, tuple(reads))
        sizes = [np.size(value) for value in values.values()]
        self.count: int = count or max([*sizes, len(randomness.keys) if randomness else 1])
        self.values: Named = assembly.complete(values, self.count)
        """What each world really got: every parameter, after bounds and carried inertia."""
        model = copy.copy(assembly.model)
        self.timestep: float = timestep or float(model.opt.timestep)
        model.opt.timestep = self.timestep
        self._device = device_named(device)
        self._stages = Stages(
            assembly, self.values, self.count, self.timestep, randomness, self._device
        )
        self._engine = engine_for(engine, self._device, assembly, model, self.count)
        self._commands = Commands(assembly, self.count)
        self._fields = Fields(assembly, self._engine.batch, self.values)
        self._actuators = Actuators(assembly, self._engine, self.values)
        self._feedback = Feedback(self._engine, self._actuators, self._stages)
        self._started = False
        self._fixed: dict[str, float] | None = None

    @property
    def memory(self) -> int:
        """The ticks of history that `reset` can make use of."""
        return math.ceil((self._stages.memory + self._actuators.memory) / self.timestep) + 1

    def model_of(self, world: int) -> mujoco.MjModel:
        """A copy of one world's model, with that world's values in its fields."""
        return self._engine.batch.get_model(world)

    def reset(
        self,
        state: Mapping[str, Array | float] | None = None,
        *,
        commands: Named | None = None,
        history: Named | None = None,
        since: Named | None = None,
        pasts: Mapping[Effect, Any] | None = None,
    ) -> Trace:
        """Start every world at rest in the model's pose, but for the signals in `state`.

        `commands` and `history` (true signals) are what went before, (world, tick); delays and
        other effects run through them. Without them the past was steady, with commands of zero.
        `since` sums up a longer past, (world,): `world.time`, and each `<command>.rms`.
        `pasts` holds the state that a lasting effect has already come to.
        Returns the start, as a trace of one tick.
        """
        engine, names = self._engine, self._commands
        engine.reset(state or {})
        self._feedback.clear()
        self._tick: int | Array = 0  # (world,) once some have restarted
        self._started = True
        length = max((values.shape[1] for values in (commands or {}).values()), default=1)
        arrived = self._stages.warm_up("commands", names.blocks(commands or {}, length), 0)
        self._actuators.start(arrived, self.timestep)
        for name in arrived.keys() & engine.slots.keys():
            engine.batch.ctrl[:, engine.slots[name]] = arrived[name][:, -1]
        self._actuators.drive({n: v[:, -1] for n, v in arrived.items() if names.is_setting(n)})
        self._settle(state or {}, column(history or {}, -1))
        engine.start()
        if self._device.name != CPU:  # where each step drives the actuators from their own gains
            self._withdraw()
            engine.follow()
        summary = {names.inner(name): value for name, value in (since or {}).items()}
        self._began = summary.setdefault(TIME, np.zeros(self.count))
        self._feedback.start(engine.now | summary, arrived, pasts or {})
        now = {name: value[:, None] for name, value in (engine.now | self._feedback.given).items()}
        past = history or {}
        length = max((values.shape[1] for values in past.values()), default=0)
        seen = {
            name: np.hstack([past.get(name, now[name].repeat(length, axis=1)), now[name]])
            for name in self._stages.sensed
        }
        measured = self._stages.warm_up("measurements", seen, 1)
        return Trace(now, {name: measured[name][:, -1:] for name in self.robot.reported})

    def change(self, values: Mapping[str, Array | float]) -> None:
        """Give these parameters new values from now on. The motion goes on from where it is.

        As in a new batch, an inertia that is not among them follows its mass.
        """
        assembly, old = self._assembly, self.values
        given = assembly.bounded(values, self.count)
        moved = np.any([value != old[name] for name, value in given.items()], axis=0)
        if not moved.any():
            return
        new = assembly.complete(carried(assembly.parameters, old, given), self.count)
        self.values, self._fixed = Move.where(moved).merge(old, new), None
        self._withdraw()
        self._fields.rewrite(self.values, np.flatnonzero(moved))
        self._engine.follow()
        self._actuators.read(self.values)
        self._stages.change(self.values, self._signals if self._started else None)

    def restart(self, rows: Array, fresh: "Worlds", picks: Array) -> None:
        """Start the worlds `rows` anew as copies of the worlds `picks` of `fresh`, with their
        values, state and noise. The others go on undisturbed.

        `fresh` is built like this batch, of any size, and has been reset but not advanced. Building
        one is slow and copying from it is fast, so let one serve many restarts.
        """
        engine = self._engine
        if not (engine.restarts and fresh._engine.restarts):
            raise InputError(
                f'single worlds can restart only in the engine "mujoco", on the device "{CPU}".'
            )
        alike = fresh.robot == self.robot and fresh._engine.addresses == engine.addresses
        if not (alike and fresh.timestep == self.timestep and fresh._stages.like(self._stages)):
            raise InputError("worlds restart only from a batch with the same robot and settings.")
        if not (self._started and fresh._started) or np.any(fresh._tick):
            raise InputError("both batches must have been reset, and the fresh one not advanced.")
        move = Move.checked(rows, picks, self.count, fresh.count)
        if not len(move.rows):
            return
        fixed = self._fixed = dict(self._alike().items() & fresh._alike().items())
        varied = {name: value for name, value in self.values.items() if name not in fixed}
        values = {**self.values, **move.merge(varied, {n: fresh.values[n] for n in varied})}
        self._stages.adopt(move, fresh._stages, values, self._signals, fresh._signals)
        self.values = values
        self._withdraw()
        self._fields.adopt(move, fresh._fields)
        self._actuators.read(values)
        self._feedback.restart(move)
        engine.restart(move, fresh._engine)
        self._began = move.merge(self._began, fresh._began)
        self._tick = np.where(move.moved, 0, self._tick)

    def advance(
        self,
        commands: Mapping[str, Array | float],
        ticks: int,
        active: Array | None = None,
        *,
        loads: Named | None = None,
    ) -> Trace:
        """Take `ticks` physics steps. Each command is (world, tick), or (world,) and held.

        A loop's settings may come along as `<command>.kp`, `.kd` and `.enable`, and so may the
        values that the robot's prescribed signals have after each step. Worlds where `active` is
        false stand still, and their trace is zero. `loads` act from outside during this call, each
        (world,): `joint.<name>.load`, `body.<name>.force[x]` or `.torque[x]`.
        """
        if not self._started:
            self.reset()
        return self._device.call(Worlds._advance, self, commands, ticks, active, loads or {})

    def undo(self, measured: Named) -> Named:
        """The true signals behind `measured` ones, (world, tick), as far as effects can tell."""
        return self._stages.undo(measured)

    @property
    def diverged(self) -> Array:
        """Which worlds have blown up since the reset. They stand still; the others go on."""
        return self._engine.failed.copy()

    @property
    def surface(self) -> Surface | None:
        """The ground as it is now, where an effect such as soil shapes it."""
        return next(filter(None, (running.surface for running in self._stages.physics)), None)

    def states(self, kind: type[E]) -> list[tuple[E, Any]]:
        """Each effect of this kind that steps, as it is bound, with its present state."""
        if not self._started:
            self.reset()
        fetch = self._device.fetch
        return [(r.effect, fetch(r.state)) for r in self._stages if isinstance(r.effect, kind)]

    def _advance(
        self,
        commands: Mapping[str, Array | float],
        ticks: int,
        active: Array | None,
        loads: Named,
        latest: bool = False,
    ) -> Trace:
        """With `latest`, the trace's measurements may lack all but the last tick."""
        engine, stages, feedback, began = self._engine, self._stages, self._feedback, self._tick
        blocks = self._commands.blocks(commands, ticks, namespace(began))
        sent = stages.run("commands", blocks, began, ticks)

        def feed(inputs: Named, passed: int) -> tuple[Named, Named]:
            tick = began + passed
            now = engine.now | {TIME: self._began + tick * self.timestep}
            return feedback.apply(now, inputs, tick, loads), feedback.given

        def breaks() -> list[int]:
            return sorted(self._commands.breaks(sent, ticks) | stages.due(began, ticks))

        true = engine.run(feed, feedback, sent, ticks, active, breaks)
        sensed = {name: true[name] for name in stages.sensed}
        measured = stages.run("measurements", sensed, began + 1, ticks, latest=latest)
        self._tick = began + ticks
        return Trace(true, {name: measured[name] for name in self.robot.reported})

    def _alike(self) -> dict[str, float]:
        """The parameters that all worlds share. Most do, and a restart need not copy them."""
        if self._fixed is None:
            self._fixed = {n: float(v[0]) for n, v in self.values.items() if (v == v[0]).all()}
        return self._fixed

    def _withdraw(self) -> None:
        """Leave the model's fields as the parameters alone make them, until the next step."""
        self._engine.withdraw()
        self._actuators.drive({})

    def _signals(self) -> Named:
        """The present, as an effect of the stage "physics" sees it."""
        time = {TIME: self._began + self._tick * self.timestep}
        given, now = self._device.fetch((self._feedback.given, self._engine.now))
        return {**given, **now, **time, **self._actuators.signals(now)}

    def _settle(self, given: Container[str], logged: Named) -> None:
        """Start the joints that effects added where the load would have put them."""
        own = state_addresses(self.robot.model.compiled) if self.robot.effects else None
        added = {n: a for n, a in self._assembly.state.items() if own is not None and n not in own}
        sensed = {name: value for name, value in logged.items() if name in self._assembly.sensed}
        if added and not any(name in given for name in added):
            engine, dofs = self._engine, [a.slot for a in added.values() if a.field == "qvel"]
            for effect in self.robot.effects:
                if type(effect).settle is not Effect.settle:
                    with locked(engine.batch, dofs):
                        engine.pose(effect.settle(engine.observed() | sensed, self.values))
