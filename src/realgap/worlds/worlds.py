"""A batch of simulations of one robot, each with its own parameter values."""

import copy
import itertools
import math
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError

from realgap.arrays import Array, Named
from realgap.errors import InputError, choices
from realgap.parameters import Randomness
from realgap.robot import Robot
from realgap.robot.signals import LOOP_SETTINGS
from realgap.worlds.actuators import Actuators
from realgap.worlds.addresses import force_address
from realgap.worlds.assembly import assemble
from realgap.worlds.mechanics import couple_joints
from realgap.worlds.running import Running, column

_UNSTABLE = [
    int(getattr(mujoco.mjtWarning, f"mjWARN_BAD{part}"))
    for part in ("QPOS", "QVEL", "QACC", "CTRL")
]


def thread_count() -> int:
    """REALGAP_THREADS, or every core that this process may use. It never changes a result."""
    written = os.environ.get("REALGAP_THREADS", "")
    if not written:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
    if not written.isdecimal() or not 1 <= int(written) <= 1024:
        raise InputError(f'REALGAP_THREADS must be from 1 to 1024, not "{written}".')
    return int(written)


def ticks_per_period(rate: float, timestep: float) -> int:
    """The fewest equal physics steps, none longer than `timestep`, that fill one period."""
    return math.ceil(1 / (rate * timestep) - 1e-6)


@dataclass(frozen=True)
class Trace:
    """Signals after each physics step, (world, tick) by name."""

    true: Named  # the state, and whatever else is measured or watched
    measured: Named  # what the sensors report


class Worlds:
    """Simulations that share a robot and differ in their parameters.

    `values` gives each named parameter a number, or one for each world; the rest are nominal.
    Without `randomness` there is no noise. `watch` names true signals to record beside the state.
    """

    def __init__(
        self,
        robot: Robot,
        values: Mapping[str, Array | float] | None = None,
        *,
        count: int | None = None,
        timestep: float | None = None,
        randomness: Randomness | None = None,
        watch: Iterable[str] = (),
    ) -> None:
        values = values or {}
        self.robot = robot
        self._assembly = assembly = assemble(robot, tuple(watch))
        sizes = [np.size(value) for value in values.values()]
        self.count: int = count or max([*sizes, len(randomness.keys) if randomness else 1])
        self.values: Named = assembly.complete(values, self.count)
        """What each world really got: every parameter, after bounds and carried inertia."""
        model = copy.copy(assembly.model)
        self.timestep: float = timestep or float(model.opt.timestep)
        model.opt.timestep = self.timestep
        self._batch = Batch(model, self.count, min(thread_count(), self.count))
        self._addresses = {**assembly.state, **assembly.sensed}
        self._slots = {
            command: int(model.actuator_ctrladr[model.actuator(name).id])
            for command, name in assembly.actuators.items()
        }
        self._write_fields()
        self._actuators = Actuators(assembly, self._batch, self.values)
        keys = randomness or Randomness.seeded(0, self.count)
        self._running = [
            Running(effect, self.values, self.timestep, keys.fold(f"effect {place}"))
            for place, effect in enumerate(assembly.effects)
            if effect.stage and (randomness or not effect.random) and not effect.idle(self.values)
        ]
        self._stages = {
            stage: [running for running in self._running if running.effect.stage == stage]
            for stage in ("commands", "physics", "measurements")
        }
        self._started = False

    @property
    def memory(self) -> int:
        """The ticks of history that `reset` can make use of."""
        seconds = sum(running.effect.memory(self.values) for running in self._running)
        seconds += self._actuators.memory
        return math.ceil(seconds / self.timestep) + 1

    def model_of(self, world: int) -> mujoco.MjModel:
        """A copy of one world's model, with that world's values in its fields."""
        return self._batch.get_model(world)

    def reset(
        self,
        state: Mapping[str, Array | float] | None = None,
        *,
        commands: Named | None = None,
        history: Named | None = None,
    ) -> Trace:
        """Start every world at rest in the model's pose, but for the signals in `state`.

        `commands` and `history` (true signals) are what went before, (world, tick); delays and
        other effects run through them. Without them the past was steady, with commands of zero.
        Returns the start, as a trace of one tick.
        """
        batch, addresses = self._batch, self._assembly.state
        batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        for name, value in (state or {}).items():
            if name not in addresses:
                raise InputError(f'"{name}" is no state. {choices(name, addresses, "States")}')
            batch.bind(addresses[name].field)[:, addresses[name].slot] = value
        couple_joints(batch.model, batch.qpos, batch.qvel, state or {})
        self._tick, self._started = 0, True
        self._failed = np.zeros(self.count, bool)
        before = commands or {name: np.zeros((self.count, 1)) for name in self._slots}
        arrived = self._warm_up("commands", before, 0)
        self._actuators.start(arrived, self.timestep)
        sent = column(arrived, -1)
        if self._assembly.sensed:
            for name, slot in self._slots.items():
                batch.ctrl[:, slot] = sent[name]
            batch.bind("sensordata")
            with suppress(SimulationError):
                batch.forward()
        now = {n: batch.bind(a.field)[:, a.slot, None].copy() for n, a in self._addresses.items()}
        self._now = column(now, 0)
        for running in self._stages["physics"]:
            running.start({**self._now, **sent})
        past = history or {}
        length = max((values.shape[1] for values in past.values()), default=0)
        seen = {
            name: np.hstack([past.get(name, now[name].repeat(length, axis=1)), now[name]])
            for name in self.robot.measurements
        }
        measured = self._warm_up("measurements", seen, 1)
        return Trace(now, {name: values[:, -1:] for name, values in measured.items()})

    def advance(
        self, commands: Mapping[str, Array | float], ticks: int, active: Array | None = None
    ) -> Trace:
        """Take `ticks` physics steps. Each command is (world, tick), or (world,) and held.

        A loop's settings may come along as `<command>.kp`, `.kd` and `.enable`. Worlds where
        `active` is false stand still, and their trace is zero.
        """
        if not self._started:
            self.reset()
        sent = self._blocks(commands, ticks)
        for running in self._stages["commands"]:
            sent = running.steps(sent, self._tick, ticks)
        ids = np.flatnonzero(~self._failed if active is None else active & ~self._failed)
        fields = dict.fromkeys(address.field for address in self._addresses.values())
        records = {
            field: np.zeros((self.count, ticks, self._batch.bind(field).shape[1]))
            for field in fields
        }
        for first, last in itertools.pairwise(self._breaks(sent, ticks)):
            block = {name: values[:, first:last] for name, values in sent.items()}
            self._roll(self._with_feedback(block, self._tick + first), ids, records, first, last)
            self._now = {
                n: records[a.field][:, last - 1, a.slot] for n, a in self._addresses.items()
            }
        true = {name: records[a.field][:, :, a.slot] for name, a in self._addresses.items()}
        measured = {name: true[name] for name in self.robot.measurements}
        for running in self._stages["measurements"]:
            measured = running.steps(measured, self._tick + 1, ticks)
        self._tick += ticks
        return Trace(true, measured)

    def undo(self, measured: Named) -> Named:
        """The true signals behind `measured` ones, (world, tick), as far as effects can tell."""
        for running in reversed(self._stages["measurements"]):
            measured = {**measured, **running.effect.undo(measured, running.values)}
        return measured

    @property
    def diverged(self) -> Array:
        """Which worlds have blown up since the reset. They stand still; the others go on."""
        return self._failed.copy()

    def _write_fields(self) -> None:
        assembly = self._assembly
        written = False
        for effect in assembly.effects:
            if effect in self.robot.effects or assembly.changes(effect, self.values):
                for name, index, value in effect.fields(assembly.model, self.values):
                    place = index if isinstance(index, tuple) else (index,)
                    self._batch.expand(name)[:, *place] = value
                    written = True
        if written:
            self._batch.set_const()

    def _blocks(self, commands: Mapping[str, Array | float], ticks: int) -> dict[str, Array]:
        blocks = {}
        for name, value in commands.items():
            loop, _, setting = name.rpartition(".")
            if name not in self._slots and not (loop in self._slots and setting in LOOP_SETTINGS):
                raise InputError(
                    f'"{name}" is no command. {choices(name, self._slots, "Commands")}'
                )
            blocks[name] = np.empty((self.count, ticks))
            blocks[name][:] = np.asarray(value)[:, None] if np.ndim(value) == 1 else value
        return {name: np.zeros((self.count, ticks)) for name in self._slots} | blocks

    def _warm_up(self, stage: str, signals: Named, next_tick: int) -> Named:
        count = max((values.shape[1] for values in signals.values()), default=1)
        for running in self._stages[stage]:
            running.start(column(signals, 0))
            signals = running.steps(signals, next_tick - count, count)
        return signals

    def _breaks(self, sent: Named, ticks: int) -> list[int]:
        """The ticks at which the engine must stop for feedback or a loop's new settings."""
        breaks = {0, ticks}
        for running in self._stages["physics"]:
            breaks.update(range(-self._tick % running.period, ticks, running.period))
        for name in sent.keys() - self._slots.keys():
            breaks.update((np.flatnonzero(np.diff(sent[name]).any(axis=0)) + 1).tolist())
        return sorted(breaks)

    def _with_feedback(self, block: dict[str, Array], tick: int) -> dict[str, Array]:
        """Let effects that see the state alter the commands and apply their forces."""
        forces: dict[str, Array] = {}
        for running in self._stages["physics"]:
            for name, value in running.step({**self._now, **column(block, 0)}, tick).items():
                if name in block:
                    block[name] = np.broadcast_to(value[:, None], block[name].shape)
                else:
                    forces[name] = forces.get(name, 0) + value
        for name, value in forces.items():
            field, slot = force_address(self._batch.model, name)
            applied = self._batch.bind(field)
            applied[:, *np.unravel_index(slot, applied.shape[1:])] = value
        for loop in {name.rpartition(".")[0] for name in block.keys() - self._slots.keys()}:
            self._actuators.set_loop(loop, column(block, 0))
        return block

    def _roll(self, sent: Named, ids: Array, records: Named, first: int, last: int) -> None:
        batch = self._batch
        control = np.zeros((self.count, last - first, batch.model.nu))
        for name, slot in self._slots.items():
            control[:, :, slot] = sent[name]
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
