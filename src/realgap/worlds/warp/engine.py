"""The engine whose steps MuJoCo Warp takes, with the state in JAX's arrays."""

import operator
import weakref
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import jax.numpy as jnp
import mujoco
import numpy as np
from mujoco.batch import Batch
from mujoco_warp import OverflowType

from realgap.arrays import Array, Named
from realgap.errors import InputError, listed
from realgap.worlds.addresses import output_address
from realgap.worlds.assembly import Assembly
from realgap.worlds.devices import CPU, Carried
from realgap.worlds.engine import Engine, Feed
from realgap.worlds.running import column
from realgap.worlds.warp.device import WarpDevice
from realgap.worlds.warp.fields import fields_of, require_model
from realgap.worlds.warp.stepper import STATE, Stepper

_FULL = int(
    OverflowType.NEFC
    | OverflowType.NJMAX_NNZ
    | OverflowType.BROADPHASE
    | OverflowType.NARROWPHASE
    | OverflowType.CCD
    | OverflowType.CONTACT_MATCH
)
_BLOWN = int(OverflowType.BADQACC)
_MOST_ROOM = 64
_FORCES = ("ctrl", "qfrc_applied", "xfrc_applied")
_ROOMS: "weakref.WeakKeyDictionary[Assembly, int]" = weakref.WeakKeyDictionary()
_STEPPERS: "weakref.WeakValueDictionary[Hashable, Stepper]" = weakref.WeakValueDictionary()


class WarpEngine(Engine):
    """MuJoCo's `batch` still poses the worlds and derives their models' constants, on the host.
    Those go to the device, and nothing comes back."""

    _given = ("_fields", "_rest")
    _constant = ("_assembly",)
    _at_home = ("batch", "addresses", "slots", "_views", "_widths", "_places", "_edits")

    def __init__(self, assembly: Assembly, batch: Batch, device: WarpDevice) -> None:
        require_model(assembly, device)
        if followed := [name for name in assembly.robot.prescribed if name in assembly.state]:
            raise InputError(
                f'{listed(followed)} cannot be prescribed on the device "{device.name}": that '
                f'needs double precision. Use the device "{CPU}".'
            )
        super().__init__(assembly, batch)
        self._device, self._timestep = device, float(batch.model.opt.timestep)
        self._room = _ROOMS.get(assembly, 1)
        self._full: Any = np.False_  # whether contacts or constraints have been dropped
        self._edits: dict[str, Any] | None = None  # the arrays of the tick that is being traced

    @property
    def restarts(self) -> bool:
        return False

    def start(self) -> None:
        super().start()
        state = {name: self.batch.bind(name) for name in STATE}
        self._rest = {name: values.copy() for name, values in state.items() if values.size}
        self._state: Named = self._rest

    def follow(self) -> None:
        self._fields = fields_of(self._assembly, self.batch, self._device)

    def add(self, outputs: Named) -> None:
        for name, value in outputs.items():
            field, slot = output_address(self.batch.model, name)
            self._edit(field, slot, value, adding=True)

    def tune(self, actuator: int, gain: Array, bias: tuple[Array, Array, Array]) -> None:
        if self._edits is None:
            return super().tune(actuator, gain, bias)
        self._edit("actuator_gainprm", actuator * mujoco.mjNGAIN, gain)
        for place, value in enumerate(bias):
            self._edit("actuator_biasprm", actuator * mujoco.mjNBIAS + place, value)

    def run(
        self,
        feed: Feed,
        fed: Carried,
        sent: Named,
        ticks: int,
        active: Array | None,
        breaks: Callable[[], Iterable[int]],
    ) -> dict[str, Array]:
        def tick(number: Any) -> dict[str, Any]:
            inputs, arrays = column(sent, number), dict(self._fields)
            self._edits = arrays
            altered, published = feed(inputs, number)
            controls = {name: value for name, value in inputs.items() if name in self.slots}
            for name, value in {**controls, **altered}.items():
                self._edit("ctrl", self._slot(name), value)
            self._edits = None
            self._step(arrays, ~self.failed if active is None else active & ~self.failed)
            return self.now | {n: jnp.broadcast_to(v, self.count) for n, v in published.items()}

        return dict(self._device.each_tick(tick, fed, ticks))

    def _step(self, arrays: dict[str, Any], moving: Any) -> None:
        # Warp steps every world. One that stands still gets a harmless step, which is thrown away.
        for name in _FORCES:
            if name in arrays:
                arrays[name] = _rows(moving, arrays[name], 0.0)
        arrays |= {name: _rows(moving, own, self._rest[name]) for name, own in self._state.items()}
        after, flags = self._stepper(tuple(sorted(arrays)))(arrays)
        sizes = jnp.hstack([after["qpos"], after["qvel"], arrays.get("ctrl", after["qvel"])])
        sound = (abs(sizes) <= mujoco.mjMAXVAL).all(axis=1) & (flags & _BLOWN == 0)
        self.failed, moving = self.failed | (moving & ~sound), moving & sound
        self._full = self._full | (moving & (flags & _FULL != 0)).any()
        self._state = {name: _rows(moving, after[name], own) for name, own in self._state.items()}
        self.now: dict[str, Any] = {
            name: jnp.where(moving, after[field][:, slot], 0.0)
            for name, (field, slot) in self.addresses.items()
        }

    def _edit(self, field: str, slot: int, value: Array, *, adding: bool = False) -> None:
        """For this tick only: every tick starts again from the worlds' own fields."""
        arrays = self._edits
        assert arrays is not None
        if field not in arrays:
            if field in _FORCES:
                arrays[field] = jnp.zeros(self.batch.bind(field).shape)
            else:
                shared = jnp.asarray(operator.attrgetter(field)(self.batch.model))
                arrays[field] = jnp.broadcast_to(shared, (self.count, *shared.shape))
        place = arrays[field].at[:, *np.unravel_index(slot, arrays[field].shape[1:])]
        arrays[field] = place.add(value) if adding else place.set(value)

    def _stepper(self, inputs: tuple[str, ...]) -> Stepper:
        key = self._assembly, self._timestep, self.count, inputs, self._room, self._device
        stepper = _STEPPERS.get(key)
        if stepper is None:
            stepper = Stepper(self.batch.model, self.count, inputs, self._room, self._device.warp)
        self._device.need(_STEPPERS.setdefault(key, stepper))
        return stepper

    def _mended(self) -> dict[str, Any]:
        """Warp's buffers have a fixed size. Steps that overflowed them are taken again."""
        if not self._full:
            return {}
        if self._room >= _MOST_ROOM:
            raise InputError(
                f"{self._assembly.robot.model.name} makes more contacts or constraints than the "
                f'device "{self._device.name}" has room for. Give it fewer shapes that collide, or '
                f'use the device "{CPU}".'
            )
        _ROOMS[self._assembly] = 2 * self._room
        return {"_room": 2 * self._room}


def _rows(chosen: Any, these: Any, others: Any) -> Any:
    return jnp.where(chosen.reshape(-1, *[1] * (these.ndim - 1)), these, others)
