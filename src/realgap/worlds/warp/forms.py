"""Taking objects apart into their arrays and a form that says all else, and back.

JAX's own trees will not do: they sort a dict's keys, and cannot hold one object in two places.
"""

import dataclasses
import enum
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import jax
import numpy as np

from realgap.worlds.devices import Carried

Form = Any  # nested tuples, which can be hashed and compared
_ARRAYS = (np.ndarray, np.generic, jax.Array)


class _Leaf(enum.Enum):
    MOVING = enum.auto()
    GIVEN = enum.auto()


class _Same:
    """Any value, as a part of a form."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return hash(type(self.value))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and _equal(self.value, other.value)


def _equal(one: Any, other: Any) -> bool:
    """As `==`, but arrays may be within, and a dataclass's every field counts."""
    if one is other or type(one) is not type(other) or type(one).__eq__ is object.__eq__:
        return one is other
    if dataclasses.is_dataclass(one):
        names = (field.name for field in dataclasses.fields(one))
        return all(_equal(getattr(one, name), getattr(other, name)) for name in names)
    if isinstance(one, Mapping):
        return _equal(list(one.items()), list(other.items()))
    if isinstance(one, tuple | list):
        return len(one) == len(other) and all(map(_equal, one, other))
    return np.array_equal(one, other) if isinstance(one, _ARRAYS) else bool(one == other)


class Parts:
    """The arrays in `value` and in the `holders`, and in all that is `Carried` within them.

    Without `given`, what steps only read is left out: these are the parts after a step.
    """

    def __init__(self, value: Any, holders: Sequence[Carried] = (), *, given: bool = False) -> None:
        self.holders, self.moving = list(holders), list[Any]()
        self.given: list[Any] = []
        self._places: dict[int, int] = {}  # of the given arrays, many of which are held twice
        forms = [self._form(value, loose=True)]
        self.loose = len(self.moving)
        """How many of the moving arrays are in `value` itself. They come first."""
        for holder in self.holders:  # it grows
            skipped = holder._at_home if given else (*holder._at_home, *holder._given)
            names = sorted(vars(holder).keys() - skipped)
            forms.append(tuple((name, self._attribute(holder, name)) for name in names))
        self.form: tuple[Any, ...] = tuple(forms)

    def _attribute(self, holder: Carried, name: str) -> Form:
        value = vars(holder)[name]
        if name in holder._constant:
            return _Same(value)
        counted = name in holder._counted and isinstance(value, int)
        return self._form(np.int32(value) if counted else value, given=name in holder._given)

    def _form(self, value: Any, *, given: bool = False, loose: bool = False) -> Form:
        if value is None or type(value) is str:
            return value
        if isinstance(value, _ARRAYS) or (loose and isinstance(value, float)):
            return self._leaf(value, given)
        if isinstance(value, Carried):
            if value not in self.holders:
                self.holders.append(value)
            return Carried, self.holders.index(value)
        kind, names = type(value), None
        if isinstance(value, Mapping):
            kind, names, value = dict, tuple(value), value.values()
        elif dataclasses.is_dataclass(value) and not isinstance(value, type):
            names, value = tuple(vars(value)), vars(value).values()
        elif not isinstance(value, tuple | list):
            return _Same(value)
        return kind, names, tuple(self._form(part, given=given, loose=loose) for part in value)

    def _leaf(self, array: Any, given: bool) -> Form:
        if np.dtype(getattr(array, "dtype", float)).kind not in "biufc":
            return _Same(array)
        if not given:
            self.moving.append(array)
            return _Leaf.MOVING
        if not array.ndim:  # such as the time step, on which shapes may depend
            return _Same(array)
        if id(array) not in self._places:
            self._places[id(array)] = len(self.given)
            self.given.append(array)
        return _Leaf.GIVEN, self._places[id(array)]


def assembled(
    form: tuple[Any, ...],
    moving: Sequence[Any],
    holders: Sequence[Carried] = (),
    given: Sequence[Any] = (),
) -> Any:
    """The value that had this form, with these arrays. The holders get their attributes too."""
    arrays = iter(moving)

    def built(part: Any) -> Any:
        if part is _Leaf.MOVING:
            return next(arrays)
        if not isinstance(part, tuple):
            return part.value if isinstance(part, _Same) else part
        if len(part) == 2:
            return (holders if part[0] is Carried else given)[part[1]]
        kind, names, values = *part[:2], map(built, part[2])
        if names is None:
            return kind._make(values) if hasattr(kind, "_make") else kind(values)
        named = dict(zip(names, values, strict=True))
        if kind is dict:
            return named
        made = object.__new__(kind)
        vars(made).update(named)
        return made

    value = built(form[0])
    for holder, attributes in zip(holders, form[1:], strict=False):
        vars(holder).update((name, built(part)) for name, part in attributes)
    return value


def shapes(arrays: Sequence[Any]) -> Hashable:
    return tuple((array.shape, array.dtype) for array in arrays)


def firm(arrays: Sequence[Any]) -> list[jax.Array]:
    """With no weak types, which would count as others at the next call."""
    return [array.astype(array.dtype) for array in map(jax.numpy.asarray, arrays)]


class Saved:
    """The attributes of some objects as they are now."""

    def __init__(self, holders: Sequence[Carried]) -> None:
        self._kept = [(holder, dict(vars(holder))) for holder in holders]

    def restore(self) -> None:
        for holder, attributes in self._kept:
            holder.__dict__ = dict(attributes)


@contextmanager
def borrowed(holders: Sequence[Carried]) -> Iterator[None]:
    """Inside, the objects may hold JAX's tracers, which must not outlive a trace."""
    saved = Saved(holders)
    try:
        yield
    finally:
        saved.restore()
