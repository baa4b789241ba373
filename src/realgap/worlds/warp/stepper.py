"""One physics step of MuJoCo Warp, as a pure function of JAX's arrays.

Warp's model and data are only room to work in. All that a step reads is copied in and all that it
leaves is copied out, within the device, so that batches of one shape share them and their graph.
"""

import copy
import itertools
import operator
import weakref
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import mujoco
import mujoco_warp
import numpy as np
import warp as wp

from realgap.errors import InputError

STATE = ("time", "qpos", "qvel", "act", "history", "qacc_warmstart", "plastic")
_CONTACTS, _ROWS, _MATCHES = 32, 64, 64  # for each world, at first
# Warp leaves out the work for these if its model has them at zero, whatever the worlds have.
_SWITCHES = (
    "actuator_biasprm",
    "body_gravcomp",
    "opt.density",
    "opt.viscosity",
    "tendon_damping",
    "tendon_stiffness",
)
_NUMBERS = itertools.count()
_STEPPERS: "weakref.WeakValueDictionary[int, Stepper]" = weakref.WeakValueDictionary()


def warp_model(model: mujoco.MjModel, device: Any) -> mujoco_warp.Model:
    """Raises InputError for a feature that Warp lacks."""
    try:
        with wp.ScopedDevice(device):
            return mujoco_warp.put_model(model)
    except (NotImplementedError, ValueError) as error:
        raise InputError(str(error).strip().rstrip(".")) from None


class Stepper:
    """`inputs` names the fields of the data and of the model that each step is given. `room`
    multiplies the contacts and constraints that a world has room for."""

    def __init__(
        self, model: mujoco.MjModel, count: int, inputs: tuple[str, ...], room: int, device: Any
    ) -> None:
        self._inputs, self._count, model = inputs, count, copy.copy(model)
        self._outputs = [name for name in STATE if name in inputs]
        self._outputs += ["sensordata"] * bool(model.nsensordata)
        for name in set(inputs) & set(_SWITCHES):
            owner, field = _owner(model, name)
            value = np.where(getattr(owner, field) == 0, 1e-9, getattr(owner, field))
            setattr(owner, field, value if value.ndim else float(value))
        self._model = warp_model(model, device)
        self._model.opt.warn_overflow = 0
        self._model.opt.contact_sensor_maxmatch = room * _MATCHES
        with wp.ScopedDevice(device):
            self._data = mujoco_warp.make_data(
                model, nworld=count, nconmax=room * _CONTACTS, njmax=room * _ROWS
            )
            self._capture([self._field(name) for name in inputs])
        self._number = next(_NUMBERS)
        _STEPPERS[self._number] = self

    def __call__(self, arrays: Mapping[str, jax.Array]) -> tuple[dict[str, jax.Array], jax.Array]:
        """The state and the sensors after a step, and each world's `OverflowType`."""
        packed = jnp.concatenate([arrays[name].ravel() for name in self._inputs], dtype=jnp.float32)
        sizes = {"after": self._after.size, "flags": self._count}
        after, flags = _STEP(packed, self._number, output_dims=sizes)
        parts = zip(self._outputs, jnp.split(after, np.cumsum(self._sizes)[:-1]), strict=True)
        shapes = {name: array.shape for name, array in arrays.items()}
        return {n: part.reshape(shapes.get(n, (self._count, -1))) for n, part in parts}, flags

    def launch(self, before: wp.array, after: wp.array, flags: wp.array) -> None:
        """On the current stream, which is JAX's."""
        wp.copy(self._before, before)
        wp.capture_launch(self._graph)
        wp.copy(after, self._after)
        wp.copy(flags, self._data.overflow)

    def _field(self, name: str) -> wp.array:
        """A flat view of one of the inputs, which gets a value for each world."""
        if hasattr(self._data, name):
            return _flat(getattr(self._data, name))
        owner, field = _owner(self._model, name)
        shared = getattr(owner, field)
        setattr(owner, field, wp.array(shared.numpy().repeat(self._count, 0), dtype=shared.dtype))
        return _flat(getattr(owner, field))

    def _capture(self, inputs: list[wp.array]) -> None:
        model, data = self._model, self._data
        outputs = [_flat(getattr(data, name)) for name in self._outputs]
        self._sizes = [array.size for array in outputs]
        self._before = wp.zeros(sum(array.size for array in inputs), dtype=wp.float32)
        self._after = wp.zeros(sum(self._sizes), dtype=wp.float32)
        mujoco_warp.step(model, data)  # so that no kernel is loaded during the capture
        with wp.ScopedCapture() as capture:
            data.overflow.zero_()
            for array, first in zip(inputs, _starts(inputs), strict=False):
                wp.copy(array, self._before, src_offset=first, count=array.size)
            mujoco_warp.step(model, data)
            for array, first in zip(outputs, _starts(outputs), strict=False):
                wp.copy(self._after, array, dest_offset=first, count=array.size)
        self._graph = capture.graph
        wp.synchronize_device()  # from here on it is used on another stream


def _step(
    before: wp.array[wp.float32],
    number: int,
    after: wp.array[wp.float32],
    flags: wp.array[wp.int32],
) -> None:
    _STEPPERS[number].launch(before, after, flags)


# The solver's loop is a conditional node, which JAX cannot capture. So the graph is Warp's own.
_STEP = wp.jax_callable(
    _step,
    num_outputs=2,
    graph_mode=wp.JaxCallableGraphMode.NONE,
    module_preload_mode=wp.JaxModulePreloadMode.NONE,
)


def _owner(model: Any, name: str) -> tuple[Any, str]:
    path, _, field = name.rpartition(".")
    return (operator.attrgetter(path)(model) if path else model), field


def _flat(array: wp.array) -> wp.array:
    return array.view(wp.float32).flatten()


def _starts(arrays: list[wp.array]) -> list[int]:
    return [0, *itertools.accumulate(array.size for array in arrays)]
