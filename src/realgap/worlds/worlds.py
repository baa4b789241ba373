"""A batch of simulations of one robot, each with its own parameter values."""

import copy
import itertools
import math
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError

from realgap.arrays import Array, Named
from realgap.errors import InputError, choices
from realgap.parallel.pieces import thread_count
from realgap.parameters import Randomness
from realgap.parameters.parameter import carried
from realgap.robot import Robot
from realgap.robot.effect import TIME, Effect, Surface
from realgap.robot.signals import LOOP_SETTINGS
from realgap.worlds.actuators import Actuators
from realgap.worlds.addresses import state_addresses
from realgap.worlds.assembly import assemble
from realgap.worlds.feedback import Feedback
from realgap.worlds.fields import Fields
from realgap.worlds.mechanics import couple_joints
from realgap.worlds.moves import Move
from realgap.worlds.prescribing import following, locked
from realgap.worlds.profiler import stop_profiler
from realgap.worlds.running import column
from realgap.worlds.stages import Stages

E = TypeVar("E", bound=Effect)
ENGINES = ("mujoco", "pybullet")
_UNSTABLE = [
    int(getattr(mujoco.mjtWarning, f"mjWARN_BAD{part}"))
    for part in ("QPOS", "QVEL", "QACC", "CTRL")
]


def ticks_per_period(rate: float, timestep: float) -> int:
    """The fewest equal physics steps, none longer than `timestep`, that fill one period."""
    return math.ceil(1 / (rate * timestep) - 1e-6)


def require_engine(name: str) -> None:
    if name not in ENGINES:
        raise InputError(f'there is no engine "{name}". {choices(name, ENGINES, "The engines")}')


def _engine(name: str) -> Any:
    require_engine(name)
    if name == "mujoco":
        stop_profiler()
        return Batch
    from realgap.worlds.bullet.batch import BulletBatch

    return BulletBatch


@dataclass(frozen=True)
class Trace:
    """Signals after each physics step, (world, tick) by name."""

    true: Named  # the state, and whatever else is measured or watched
    measured: Named  # what the sensors report


class Worlds:
    """Simulations that share a robot and differ in their parameters.

    `values` gives each named parameter a number, or one for each world; the rest are nominal.
    Without `randomness` there is no noise. `reads` names true signals to record beside the state.
    `engine` is "mujoco" or "pybullet".
    """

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
    ) -> None:
        values = values or {}
        self.robot = robot
        self._assembly = assembly = assemble(robot, tuple(reads))
        sizes = [np.size(value) for value in values.values()]
        self.count: int = count or max([*sizes, len(randomness.keys) if randomness else 1])
        self.values: Named = assembly.complete(values, self.count)
        """What each world really got: every parameter, after bounds and carried inertia."""
        model = copy.copy(assembly.model)
        self.timestep: float = timestep or float(model.opt.timestep)
        model.opt.timestep = self.timestep
        self._batch = _engine(engine)(model, self.count, min(thread_count(), self.count))
        self._addresses = {**assembly.state, **assembly.sensed}
        self._slots = {
            f"actuator.{model.actuator(i).name}.ctrl": int(slot)
            for i, slot in enumerate(model.actuator_ctrladr)
        }
        self._fields = Fields(assembly, self._batch, self.values)
        self._actuators = Actuators(assembly, self._batch, self.values)
        self._stages = Stages(assembly, self.values, self.count, self.timestep, randomness)
        self._feedback = Feedback(self._batch, self._actuators, self._stages.physics)
        self._started = False

    @property
    def memory(self) -> int:
        """The ticks of history that `reset` can make use of."""
        return math.ceil((self._stages.memory + self._actuators.memory) / self.timestep) + 1

    def model_of(self, world: int) -> mujoco.MjModel:
        """A copy of one world's model, with that world's values in its fields."""
        return self._batch.get_model(world)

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
        batch = self._batch
        batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        self._feedback.clear()
        self._place(state or {})
        couple_joints(batch.model, batch.qpos, batch.qvel, state or {})
        self._tick: int | Array = 0  # (world,) once some have restarted
        self._started = True
        self._failed = np.zeros(self.count, bool)
        length = max((values.shape[1] for values in (commands or {}).values()), default=1)
        arrived = self._stages.warm_up("commands", self._blocks(commands or {}, length), 0)
        self._actuators.start(arrived, self.timestep)
        for name in arrived.keys() & self._slots.keys():
            batch.ctrl[:, self._slots[name]] = arrived[name][:, -1]
        self._actuators.drive({n: v[:, -1] for n, v in arrived.items() if self._is_setting(n)})
        self._settle(state or {}, column(history or {}, -1))
        self._now = self._observed()
        summary = {self._inner(name): value for name, value in (since or {}).items()}
        self._began = summary.setdefault(TIME, np.zeros(self.count))
        self._feedback.start(self._now | summary, arrived, pasts or {})
        now = {name: value[:, None] for name, value in (self._now | self._feedback.given).items()}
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
        self.values = Move.where(moved).merge(old, new)
        self._withdraw()
        self._fields.rewrite(self.values, np.flatnonzero(moved))
        self._actuators.read(self.values)
        self._stages.change(self.values, self._signals if self._started else None)

    def restart(self, rows: Array, fresh: "Worlds", picks: Array) -> None:
        """Start the worlds `rows` anew as copies of the worlds `picks` of `fresh`, with their
        values, state and noise. The others go on undisturbed.

        `fresh` is built like this batch, of any size, and has been reset but not advanced. Building
        one is slow and copying from it is fast, so let one serve many restarts.
        """
        if {type(self._batch), type(fresh._batch)} != {Batch}:
            raise InputError('single worlds can restart only in the engine "mujoco".')
        alike = fresh.robot == self.robot and fresh._addresses == self._addresses
        if not (alike and fresh.timestep == self.timestep and fresh._stages.like(self._stages)):
            raise InputError("worlds restart only from a batch with the same robot and settings.")
        if not (self._started and fresh._started) or np.any(fresh._tick):
            raise InputError("both batches must have been reset, and the fresh one not advanced.")
        move, batch = Move.checked(rows, picks, self.count, fresh.count), self._batch
        if not len(move.rows):
            return
        values = move.merge(self.values, fresh.values)
        self._stages.adopt(move, fresh._stages, values, self._signals, fresh._signals)
        self.values = values
        self._withdraw()
        self._fields.adopt(move, fresh._fields)
        self._actuators.read(values)
        self._feedback.restart(move)
        if batch.warning[move.rows].any():
            batch.reset(np.sort(move.rows), stage=mujoco.mjtStage.mjSTAGE_NONE)
        batch.state[move.rows] = fresh._batch.state[move.picks]
        self._now = {n: move.merge(self._now[n], fresh._now[n]) for n in self._addresses}
        self._began = move.merge(self._began, fresh._began)
        self._tick = np.where(move.moved, 0, self._tick)
        self._failed[move.rows] = False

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
        sent = self._stages.run("commands", self._blocks(commands, ticks), self._tick, ticks)
        ids = np.flatnonzero(~self._failed if active is None else active & ~self._failed)
        fields = dict.fromkeys(address.field for address in self._addresses.values())
        # Effects and tasks read one signal of all worlds at a time, so those lie side by side.
        records = {
            field: np.zeros((self.count, ticks, self._batch.bind(field).shape[1]), order="F")
            for field in fields
        }
        true = {name: records[a.field][:, :, a.slot] for name, a in self._addresses.items()}
        given: dict[str, Array] = defaultdict(lambda: np.zeros((self.count, ticks), order="F"))
        driven, follows = (
            sent.keys() & self._slots.keys(),
            sent.keys() & self._assembly.state.keys(),
        )
        for first, last in itertools.pairwise(self._breaks(sent, ticks)):
            tick, inputs = self._tick + first, column(sent, first)
            self._now[TIME] = self._began + tick * self.timestep
            altered = self._feedback.apply(self._now, inputs, tick, loads or {})
            block = {name: sent[name][:, first:last] for name in driven}
            block |= {name: np.asarray(value).reshape(-1, 1) for name, value in altered.items()}
            with following(self._batch, self._assembly.state, inputs) if follows else nullcontext():
                self._roll(block, ids, records, first, last)
            self._now = column(true, last - 1)
            for name, value in self._feedback.given.items():
                given[name].T[first:last] = value
        true |= given
        sensed = {name: true[name] for name in self._stages.sensed}
        measured = self._stages.run("measurements", sensed, self._tick + 1, ticks)
        self._tick += ticks
        return Trace(true, {name: measured[name] for name in self.robot.reported})

    def undo(self, measured: Named) -> Named:
        """The true signals behind `measured` ones, (world, tick), as far as effects can tell."""
        return self._stages.undo(measured)

    @property
    def diverged(self) -> Array:
        """Which worlds have blown up since the reset. They stand still; the others go on."""
        return self._failed.copy()

    @property
    def surface(self) -> Surface | None:
        """The ground as it is now, where an effect such as soil shapes it."""
        return next(filter(None, (running.surface for running in self._stages.physics)), None)

    def states(self, kind: type[E]) -> list[tuple[E, Any]]:
        """Each effect of this kind that steps, as it is bound, with its present state."""
        if not self._started:
            self.reset()
        return [(each.effect, each.state) for each in self._stages if isinstance(each.effect, kind)]

    def _withdraw(self) -> None:
        """Leave the model's fields as the parameters alone make them, until the next step."""
        self._feedback.withdraw()
        self._actuators.drive({})

    def _signals(self) -> Named:
        """The present, as an effect of the stage "physics" sees it."""
        time = {TIME: self._began + self._tick * self.timestep}
        return {**self._feedback.given, **self._now, **time, **self._actuators.signals(self._now)}

    def _place(self, state: Mapping[str, Array | float]) -> None:
        addresses = self._assembly.state
        for name, value in state.items():
            if name not in addresses:
                raise InputError(f'"{name}" is no state. {choices(name, addresses, "States")}')
            self._batch.bind(addresses[name].field)[:, addresses[name].slot] = value

    def _observed(self) -> dict[str, Array]:
        batch = self._batch
        if self._assembly.sensed:
            batch.bind("sensordata")
            with suppress(SimulationError):
                batch.forward()
        return {n: batch.bind(a.field)[:, a.slot].copy() for n, a in self._addresses.items()}

    def _settle(self, given: Container[str], logged: Named) -> None:
        """Start the joints that effects added where the load would have put them."""
        own = state_addresses(self.robot.model.compiled) if self.robot.effects else None
        added = {n: a for n, a in self._assembly.state.items() if own is not None and n not in own}
        sensed = {name: value for name, value in logged.items() if name in self._assembly.sensed}
        if added and not any(name in given for name in added):
            for effect in self.robot.effects:
                if type(effect).settle is not Effect.settle:
                    with locked(self._batch, (a.slot for a in added.values() if a.field == "qvel")):
                        self._place(effect.settle(self._observed() | sensed, self.values))

    def _inner(self, name: str) -> str:
        """What effects call a command or one of its settings."""
        command, _, setting = name.rpartition(".")
        stems = self._assembly.actuators
        if name in stems:
            return f"actuator.{stems[name]}.ctrl"
        return f"actuator.{stems[command]}.{setting}" if command in stems else name

    def _is_setting(self, name: str) -> bool:
        stem, _, setting = name.rpartition(".")
        return setting in LOOP_SETTINGS and stem in self._actuators

    def _blocks(self, commands: Mapping[str, Array | float], ticks: int) -> dict[str, Array]:
        blocks, names = {}, self._assembly.actuators
        for name, value in {**dict.fromkeys(names, 0.0), **commands}.items():
            inner = self._inner(name)
            if not (name in names or name in self.robot.prescribed or self._is_setting(inner)):
                raise InputError(f'"{name}" is no command. {choices(name, names, "Commands")}')
            blocks[inner] = np.empty((self.count, ticks), order="F")
            blocks[inner][:] = np.asarray(value)[:, None] if np.ndim(value) == 1 else value
        return blocks | {f"actuator.{n}.sent": blocks[f"actuator.{n}.ctrl"] for n in names.values()}

    def _breaks(self, sent: Named, ticks: int) -> list[int]:
        """The ticks at which the engine must stop for feedback or a loop's new settings."""
        breaks = {0, ticks, *self._stages.due(self._tick, ticks)}
        for name in sent:
            if name in self._assembly.state:
                return list(range(ticks + 1))
            if self._is_setting(name):
                changed = np.abs(np.diff(sent[name])) > 1e-9 * np.abs(sent[name][:, 1:])
                breaks.update((np.flatnonzero(changed.any(axis=0)) + 1).tolist())
        return sorted(breaks)

    def _roll(self, sent: Named, ids: Array, records: Named, first: int, last: int) -> None:
        batch = self._batch
        control = np.zeros((self.count, last - first, batch.model.nu))
        for name, values in sent.items():
            if name not in self._slots:
                raise InputError(f'an effect gave "{name}". {choices(name, self._slots, "Inputs")}')
            control[:, :, self._slots[name]] = values
        everyone = len(ids) == self.count
        rows = slice(None) if everyone else ids
        out = {f: np.zeros((len(ids), last - first, r.shape[2])) for f, r in records.items()}
        try:
            batch.rollout(
                last - first,
                control[rows],
                record=list(out),
                ids=None if everyone else ids,
                out=out,
            )
        except SimulationError as error:
            self._failed[error.ids] = True
        self._failed |= batch.warning[:, _UNSTABLE, 1].any(axis=1)
        for field, values in out.items():
            records[field][rows, first:last] = values
