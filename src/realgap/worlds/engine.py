"""What takes a batch's physics steps: here MuJoCo's own threads, or Bullet behind the same face."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext, suppress
from typing import Any, cast

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError

from realgap.arrays import Array, Named
from realgap.errors import InputError, choices
from realgap.parallel.pieces import thread_count
from realgap.worlds.addresses import output_address
from realgap.worlds.assembly import Assembly
from realgap.worlds.devices import CPU, Carried, Device
from realgap.worlds.mechanics import couple_joints
from realgap.worlds.moves import Move
from realgap.worlds.prescribing import following
from realgap.worlds.profiler import stop_profiler
from realgap.worlds.running import column

ENGINES = ("mujoco", "pybullet")
_OF_MODEL = ("dof_", "opt.", "tendon_", "site_")  # the fields that effects add to, beside forces
_UNSTABLE = [
    int(getattr(mujoco.mjtWarning, f"mjWARN_BAD{part}"))
    for part in ("QPOS", "QVEL", "QACC", "CTRL")
]

Feed = Callable[[Named, Any], tuple[Named, Named]]
"""Called before a step, with that tick's inputs and its place among the ticks. It returns each
`ctrl` that effects set, and the signals that they give."""


def require_engine(name: str) -> None:
    if name not in ENGINES:
        raise InputError(f'there is no engine "{name}". {choices(name, ENGINES, "The engines")}')


def engine_for(
    name: str, device: Device, assembly: Assembly, model: mujoco.MjModel, count: int
) -> "Engine":
    require_engine(name)
    if name == "pybullet":
        if device.name != CPU:
            raise InputError(f'the engine "pybullet" runs on the device "{CPU}" only.')
        from realgap.worlds.bullet.batch import BulletBatch

        return Engine(assembly, BulletBatch(model, count))
    stop_profiler()
    batch = Batch(model, count, min(thread_count(), count))
    if device.name == CPU:
        return Engine(assembly, batch)
    from realgap.worlds.warp.device import WarpDevice
    from realgap.worlds.warp.engine import WarpEngine

    return WarpEngine(assembly, batch, cast(WarpDevice, device))


class Engine(Carried):
    """`batch` holds the model's fields. Worlds are posed in it between `reset` and `start`."""

    def __init__(self, assembly: Assembly, batch: Batch) -> None:
        self.batch, self.count, self._assembly, model = batch, batch.nsim, assembly, batch.model
        self.addresses = {**assembly.state, **assembly.sensed}
        self.slots = {
            f"actuator.{model.actuator(i).name}.ctrl": int(slot)
            for i, slot in enumerate(model.actuator_ctrladr)
        }
        fields = dict.fromkeys(address.field for address in self.addresses.values())
        self._views = {field: batch.bind(field) for field in (*fields, "ctrl")}
        self._widths = {field: self._views[field].shape[1] for field in fields}
        self.now: dict[str, Array] = {}
        """The true signals at present, (world,)."""
        self.failed = np.zeros(self.count, bool)
        self._places: dict[str, tuple[Array, Array | float]] = {}

    def reset(self, state: Mapping[str, Array | float]) -> None:
        batch = self.batch
        batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        self.withdraw()
        self.pose(state)
        couple_joints(batch.model, batch.qpos, batch.qvel, state)
        self.failed = np.zeros(self.count, bool)

    def pose(self, state: Mapping[str, Array | float]) -> None:
        addresses = self._assembly.state
        for name, value in state.items():
            if name not in addresses:
                raise InputError(f'"{name}" is no state. {choices(name, addresses, "States")}')
            self.batch.bind(addresses[name].field)[:, addresses[name].slot] = value

    def observed(self) -> dict[str, Array]:
        """The true signals of the worlds as they are posed."""
        batch = self.batch
        if self._assembly.sensed:
            batch.bind("sensordata")
            with suppress(SimulationError):
                batch.forward()
        return {n: batch.bind(a.field)[:, a.slot].copy() for n, a in self.addresses.items()}

    def start(self) -> None:
        """The worlds are posed."""
        self.now = self.observed()

    def follow(self) -> None:
        """The model's fields in `batch` are final, until the parameters change."""

    def restart(self, move: Move, fresh: "Engine") -> None:
        batch = self.batch
        if batch.warning[move.rows].any():
            batch.reset(np.sort(move.rows), stage=mujoco.mjtStage.mjSTAGE_NONE)
        batch.state[move.rows] = fresh.batch.state[move.picks]
        self.now = {n: move.merge(self.now[n], fresh.now[n]) for n in self.addresses}
        self.failed[move.rows] = False

    @property
    def restarts(self) -> bool:
        return type(self.batch) is Batch

    def add(self, outputs: Named) -> None:
        """The forces, friction and the like that effects add, in place of the last ones."""
        for name, value in (dict.fromkeys(self._places, 0.0) | outputs).items():  # type: ignore[operator]
            place, base = self._places.get(name) or self._place(name)
            place[:] = base + value

    def withdraw(self) -> None:
        """Take back all that was added."""
        for place, base in self._places.values():
            place[:] = base
        self._places = {}

    def tune(self, actuator: int, gain: Array, bias: tuple[Array, Array, Array]) -> None:
        """Set an actuator's first gain and its first three biases."""
        self.batch.expand("actuator_gainprm")[:, actuator, 0] = gain
        biases = self.batch.expand("actuator_biasprm")[:, actuator]
        biases[:, 0], biases[:, 1], biases[:, 2] = bias

    def run(
        self,
        feed: Feed,
        fed: Carried,
        sent: Named,
        ticks: int,
        active: Array | None,
        breaks: Callable[[], Iterable[int]],
    ) -> dict[str, Array]:
        """Take the steps, and return the true signals after each, (world, tick).

        `feed` changes only `fed`. It must be called at the `breaks`, and may be at any tick.
        """
        moving = ~self.failed if active is None else active & ~self.failed
        ids = None if np.count_nonzero(moving) == self.count else moving.nonzero()[0]
        # Effects and tasks read one signal of all worlds at a time, so those lie side by side.
        records = {
            field: np.zeros((self.count, ticks, width), order="F")
            for field, width in self._widths.items()
        }
        true = {name: records[a.field][:, :, a.slot] for name, a in self.addresses.items()}
        given: dict[str, Array] = defaultdict(lambda: np.zeros((self.count, ticks), order="F"))
        state = self._assembly.state
        driven, follows = sent.keys() & self.slots.keys(), sent.keys() & state.keys()
        for first, last in itertools.pairwise(breaks()):
            inputs = column(sent, first)
            altered, published = feed(inputs, first)
            block = {name: sent[name][:, first:last] for name in driven}
            block |= {name: np.asarray(value).reshape(-1, 1) for name, value in altered.items()}
            with following(self.batch, state, inputs) if follows else nullcontext():
                self._roll(block, ids, records, first, last)
            self.now = column(true, last - 1)
            for name, value in published.items():
                given[name].T[first:last] = value
        return true | given

    def _slot(self, name: str) -> int:
        if name not in self.slots:
            raise InputError(f'an effect gave "{name}". {choices(name, self.slots, "Inputs")}')
        return self.slots[name]

    def _place(self, name: str) -> tuple[Array, Array | float]:
        """A view of where an output goes, and what it is added to."""
        field, slot = output_address(self.batch.model, name)
        if field == "tendon_frictionloss" and type(self.batch) is not Batch:
            raise InputError(f'an effect gave "{name}", which only the engine mujoco applies.')
        of_model = field.startswith(_OF_MODEL)
        array = self.batch.expand(field) if of_model else self.batch.bind(field)
        place = array[:, *np.unravel_index(slot, array.shape[1:])]
        self._places[name] = place, place.copy() if of_model else 0.0
        return self._places[name]

    def _roll(self, sent: Named, ids: Array | None, records: Named, first: int, last: int) -> None:
        batch, ticks = self.batch, last - first
        rows, count = (slice(None), self.count) if ids is None else (ids, len(ids))
        control = np.zeros((self.count, ticks, batch.model.nu))
        for name, values in sent.items():
            control[:, :, self._slot(name)] = values
        if single := ticks == 1 and type(batch) is Batch:  # `step` is a few percent quicker
            self._views["ctrl"][:] = control[:, 0]
        else:
            out = {field: np.zeros((count, ticks, w)) for field, w in self._widths.items()}
        try:
            if single:
                batch.step(ids)
            else:
                batch.rollout(ticks, control[rows], record=list(out), ids=ids, out=out)
        except SimulationError as error:
            self.failed[error.ids] = True
        if (warnings := batch.warning).max():  # far quicker than the search below
            self.failed |= warnings[:, _UNSTABLE, 1].any(axis=1)
        for field, record in records.items():
            record[rows, first:last] = self._views[field][rows, None] if single else out[field]
