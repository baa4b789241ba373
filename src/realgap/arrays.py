"""The array types that every layer speaks, and what NumPy and a device must do differently."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Named: TypeAlias = Mapping[str, Array]
"""Arrays by parameter or signal name. The first axis runs over worlds."""

T = TypeVar("T", bound=tuple[Array, ...])
_ON_HOST = (np.ndarray, np.generic)


def namespace(*arrays: Any) -> Any:
    """The library to compute these with: NumPy, unless one of them is on a device.

    Plain numbers and NumPy's constants may be among them.
    """
    for array in arrays:
        if not isinstance(array, _ON_HOST) and hasattr(array, "__array_namespace__"):
            return array.__array_namespace__()
    return np


def needed(values: Array) -> bool:
    """False if all are known to be zero, so that work which would change nothing can be skipped.

    On a device they are not known while the step is compiled, so it is always done.
    """
    return namespace(values) is not np or bool(np.count_nonzero(values))


def needed_rows(chosen: Array) -> Array:
    """As `needed`, for each row: the indices of the `chosen` ones, or of all on a device."""
    return chosen.nonzero()[0] if namespace(chosen) is np else np.arange(len(chosen))


def scanned(step: Callable[[Array, Array], Array], state: Array, inputs: Array) -> Array:
    """The state after each of `inputs`, along their first axis. A device compiles one step."""
    if namespace(state, inputs) is not np:
        from jax import lax

        return lax.scan(lambda last, new: (step(last, new),) * 2, state, inputs)[1]
    states = np.empty((len(inputs), *state.shape), np.result_type(state, inputs))
    for place, value in enumerate(inputs):
        states[place] = state = step(state, value)
    return states


def repeated(step: Callable[[T], T], state: T, count: int) -> T:
    """The state, a tuple of arrays, after so many steps. A device compiles one."""
    if namespace(*state) is not np:
        from jax import lax

        return lax.fori_loop(0, count, lambda _, last: step(last), state)
    for _ in range(count):
        state = step(state)
    return state


def written(array: Array, index: Array, values: Array) -> Array:
    """The array with `values` at `index`. NumPy's is changed in place, so it must be a new one."""
    if namespace(array) is not np:
        return array.at[index].set(values)  # type: ignore[attr-defined]
    array[index] = values
    return array


def even_indices(count: int, most: int) -> Array:
    """At most `most` of `count` indices, evenly from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def unique_points(points: Array) -> tuple[Array, Array]:
    """Each of the (point, 3) once, and for each point its index among those."""
    points = np.ascontiguousarray(points + 0.0, float)  # so that -0 and 0 have the same bytes
    _, first, numbers = np.unique(points.view("V24").ravel(), True, True)
    return points[first], numbers
