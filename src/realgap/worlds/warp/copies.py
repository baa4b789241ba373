"""Arrays on their way between the host, in 64 bits, and a device, in 32."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import jax
import numpy as np

from realgap.parameters import Randomness
from realgap.worlds.devices import Carried


class Copies:
    def __init__(self, device: Any) -> None:
        self._device = device
        self._kept: WeakKeyDictionary[Carried, dict[int, tuple[Any, Any]]] = WeakKeyDictionary()

    def put(self, arrays: Sequence[Any]) -> list[jax.Array]:
        return [
            array if isinstance(array, jax.Array) else jax.device_put(_halved(array), self._device)
            for array in arrays
        ]

    def kept(self, arrays: Sequence[Any], holders: Sequence[Carried]) -> list[jax.Array]:
        """As `put`, but what the first of the holders had at its last call is not sent again."""
        if not holders:
            return self.put(arrays)
        old = self._kept.get(holders[0], {})
        new = self._kept[holders[0]] = {
            id(array): old.get(id(array)) or (array, *self.put([array])) for array in arrays
        }
        return [new[id(array)][1] for array in arrays]


def fetched(arrays: Sequence[Any]) -> list[Any]:
    return [
        own if type(own) is float else _doubled(array)
        for own, array in zip(arrays, jax.device_get(list(arrays)), strict=True)
    ]


def _halved(value: Any) -> np.ndarray:
    """Always a copy: on the CPU, JAX may share the memory that it is given."""
    array = np.asarray(value)
    if array.dtype == np.uint64:
        return Randomness(array).words
    with np.errstate(over="ignore"):
        return array.astype(jax.dtypes.canonicalize_dtype(array.dtype))


def _doubled(value: Any) -> np.ndarray:
    array = np.asarray(value)
    return array.astype({"f": float, "c": complex}.get(array.dtype.kind, array.dtype))
