"""Putting some worlds of one batch in the places of some of another."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from realgap.arrays import Array, namespace
from realgap.errors import InputError


@dataclasses.dataclass(frozen=True)
class Move:
    """The `rows` of a batch of `count` worlds take the `picks` of a batch of `offered`."""

    rows: Array
    picks: Array
    count: int
    offered: int

    @classmethod
    def where(cls, chosen: Array) -> Self:
        """Between two versions of one batch: the `chosen` worlds, (world,), take the second."""
        rows = np.flatnonzero(chosen)
        return cls(rows, rows, len(chosen), len(chosen))

    @classmethod
    def checked(cls, rows: Any, picks: Any, count: int, offered: int) -> Self:
        """From anything that indexes the worlds of each batch, a mask included."""
        try:
            rows, picks = np.arange(count)[rows].ravel(), np.arange(offered)[picks].ravel()
        except IndexError as error:
            raise InputError(f"there are no such worlds: {error}.") from None
        if len(rows) != len(picks) or len(set(rows.tolist())) != len(rows):
            raise InputError("each world that restarts must be named once, and have one pick.")
        return cls(rows, picks, count, offered)

    @functools.cached_property
    def moved(self) -> Array:
        return np.bincount(self.rows, minlength=self.count) > 0

    def merge(self, mine: Any, theirs: Any) -> Any:
        """A copy of `mine` with those rows from `theirs`: arrays, or containers of them."""
        return _paired(self._arrays, mine, theirs)

    def spread(self, theirs: Any) -> Any:
        """As `merge`, where the other rows are of no account."""
        picks = self.merge(np.zeros(self.count, int), np.arange(self.offered))
        return _paired(lambda part, _: part[picks] if part.ndim else part, theirs, theirs)

    def _arrays(self, mine: Array, theirs: Array) -> Array:
        if mine.shape[:1] != (self.count,) or theirs.shape != (self.offered, *mine.shape[1:]):
            return self._unlike(mine, theirs)
        merged = mine.copy() if mine.dtype == theirs.dtype else _widened(mine, theirs)
        merged[self.rows] = theirs[self.picks]
        return merged

    def _unlike(self, mine: Array, theirs: Array) -> Array:
        """One value may stand for all worlds, and a history may be longer than the other."""
        if not mine.ndim and not theirs.ndim and mine == theirs:
            return mine
        try:
            inner = np.broadcast_shapes(mine.shape[1:-1], theirs.shape[1:-1])
            ticks = max(part.shape[1:][-1:] for part in (mine, theirs))
            merged = _widened(_stretched(mine, (self.count, *inner, *ticks)), theirs)
            merged[self.rows] = _stretched(theirs, (self.offered, *inner, *ticks), self.picks)
        except ValueError:
            raise InputError(
                f"its arrays must have the worlds on their first axis, but one is {mine.shape} "
                f"for {self.count} worlds and {theirs.shape} for {self.offered}."
            ) from None
        return merged


def either(first: Array, one: Any, other: Any) -> Any:
    """`one` if `first` is true, else `other`, with no look at its value. As in `merge`, they are
    arrays or containers of them."""
    return _paired(functools.partial(namespace(first).where, first), one, other)


def _paired(join: Callable[[Array, Array], Array], mine: Any, theirs: Any) -> Any:
    """`join` of each two arrays that have the same place in their containers."""
    if isinstance(mine, np.ndarray) and isinstance(theirs, np.ndarray):
        return join(mine, theirs)
    if mine is None and theirs is None:
        return None
    if isinstance(mine, Mapping) and isinstance(theirs, Mapping):
        if mine.keys() == theirs.keys():
            return {name: _paired(join, value, theirs[name]) for name, value in mine.items()}
    elif isinstance(mine, tuple | list) and isinstance(theirs, tuple | list):
        if len(mine) == len(theirs):
            parts = [_paired(join, *pair) for pair in zip(mine, theirs, strict=True)]
            return getattr(mine, "_make", type(mine))(parts)
    elif dataclasses.is_dataclass(mine) and type(mine) is type(theirs):
        made: Any = type(mine)
        return made(**_paired(join, vars(mine), vars(theirs)))
    elif all(np.isscalar(part) or hasattr(part, "shape") for part in (mine, theirs)):
        return join(*map(namespace(mine, theirs).asarray, (mine, theirs)))
    raise InputError("it must be made of arrays, and keep its form from step to step.")


def _widened(mine: Array, theirs: Array) -> Array:
    return mine.astype(np.result_type(mine, theirs), order="C")


def _stretched(array: Array, shape: tuple[int, ...], rows: Any = slice(None)) -> Array:
    """These rows of it in `shape`. A history was steady before its first entry."""
    if array.ndim < 2:
        return np.broadcast_to(array, shape[::-1]).T[rows]
    own = (*shape[:-1], array.shape[-1])
    array = (array if array.shape == own else np.broadcast_to(array, own))[rows]
    if own == shape:
        return array
    return array[..., np.maximum(np.arange(own[-1] - shape[-1], own[-1]), 0)]
