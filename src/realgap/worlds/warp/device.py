"""Compiling a batch's steps with JAX, and keeping its arrays on the device between them."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from realgap.arrays import Named
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.worlds.devices import CPU, Carried, Device
from realgap.worlds.warp.finding import find
from realgap.worlds.warp.forms import Parts, Saved, assembled, borrowed
from realgap.worlds.warp.refusing import blaming, refusal, within_memory

T = TypeVar("T")
_PROGRAMS = 256  # that are kept, with the memory of Warp's that they use
_SETTLING = 4  # the ticks after which the state must keep its form
_LOCK = threading.RLock()  # Warp's current device and its capture of a graph are the process's


class _UnsettledError(Exception):
    """The state has another form after a tick than before it."""


@dataclass(frozen=True)
class _Program:
    run: Callable[..., list[jax.Array]]  # from the arrays of the arguments, to those of `form`
    form: tuple[Any, ...]  # of the result and the holders, afterwards
    loose: int  # the arrays of the result
    steady: bool  # whether it can follow itself
    needs: list[Any]


class WarpDevice(Device):
    def __init__(self, name: str, ordinal: int | None) -> None:
        self.name = name
        self.warp, self._jax = find(name, ordinal)
        self._programs: OrderedDict[Hashable, _Program] = OrderedDict()
        self._copies: dict[int, jax.Array] = {}
        self._needs: list[Any] | None = None  # while a step is compiled

    def admit(self, part: Any) -> None:
        if part.cpu_only:
            raise refusal(part, self.name)

    def need(self, resource: Any) -> None:
        """Keep this for as long as the step that is being compiled."""
        assert self._needs is not None
        self._needs.append(resource)

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        return self._surely(function, [arguments])[0]

    def repeat(self, function: Callable[..., T], holder: Carried, inputs: Sequence[Any]) -> list[T]:
        return self._surely(function, [(holder, each) for each in inputs])

    def each_tick(self, function: Callable[[Any], Named], holder: Carried, ticks: int) -> Named:
        with _LOCK:
            if self._needs is None:  # a reset, on the host
                return super().each_tick(function, holder, ticks)
        blocks = []
        for first in range(min(ticks, _SETTLING)):
            try:
                blocks.append(_scanned(function, holder, first, ticks))
                break
            except _UnsettledError:
                blocks.append({n: v[:, None] for n, v in function(jnp.int32(first)).items()})
        else:
            if ticks > _SETTLING:
                raise InputError(
                    f'{_unsettled(function, holder)} cannot run on the device "{self.name}": its '
                    "state must keep its shapes from step to step, and hold arrays in place of "
                    f'numbers that change. Or use the device "{CPU}".'
                )
        return {name: jnp.concatenate([own[name] for own in blocks], axis=1) for name in blocks[0]}

    def fetch(self, arrays: T) -> T:
        parts = Parts(arrays)
        return assembled(parts.form, [_doubled(part) for part in jax.device_get(parts.moving)])

    def padded(self, size: int, least: int = 1) -> int:
        return 1 << (max(size, least) - 1).bit_length()

    def _surely(self, function: Callable[..., T], calls: Sequence[tuple[Any, ...]]) -> list[T]:
        """Make the calls, and again from the same state for as long as an object mends itself."""
        with _LOCK, jax.default_device(self._jax), within_memory(self.name):
            if self._needs is not None:
                return [function(*arguments) for arguments in calls]
            while True:
                parts = Parts(calls[0], given=True)
                saved = Saved(parts.holders)
                results = self._run(function, calls, parts)
                mends = [holder._mended() for holder in parts.holders]
                if not any(mends):
                    return results
                saved.restore()
                for holder, mend in zip(parts.holders, mends, strict=True):
                    vars(holder).update(mend)

    def _run(
        self, function: Callable[..., T], calls: Sequence[tuple[Any, ...]], parts: Parts
    ) -> list[T]:
        """All but the first of each call's arguments may differ, in their values alone."""
        holders, results = parts.holders, list[T]()
        moving, given = self._put(parts.moving), [self._copy(array) for array in parts.given]
        program = self._program(function, parts, moving, given)
        for place, arguments in enumerate(calls if program.steady else calls[:1]):
            if place:
                moving = self._put(Parts(arguments[1:]).moving) + moving[program.loose :]
            moving = program.run(moving, given)
            results.append(assembled(program.form[:1], moving))
        assembled(program.form, jax.block_until_ready(moving), holders)
        for holder in holders:
            for name in holder._counted & vars(holder).keys():
                setattr(holder, name, int(getattr(holder, name)))
        if rest := calls[len(results) :]:
            results += self._run(function, rest, Parts(rest[0], given=True))
        return results

    def _program(
        self, function: Callable[..., Any], parts: Parts, moving: list[Any], given: list[Any]
    ) -> _Program:
        key = function, parts.form, _shapes(moving), _shapes(given)
        if (program := self._programs.pop(key, None)) is None:
            program = self._compiled(function, parts, moving, given)
        self._programs[key] = program
        if len(self._programs) > _PROGRAMS:
            self._programs.popitem(last=False)
        return program

    def _compiled(
        self, function: Callable[..., Any], parts: Parts, moving: list[Any], given: list[Any]
    ) -> _Program:
        holders, before = parts.holders, Parts(None, parts.holders)
        found: list[Any] = []

        def traced(moving: list[Any], given: list[Any]) -> list[Any]:
            with borrowed(holders):
                after = Parts(function(*assembled(parts.form, moving, holders, given)), holders)
            arrays = _firm(after.moving)
            alike = _shapes(arrays[after.loose :]) == _shapes(moving[parts.loose :])
            found[:] = after.form, after.loose, alike and after.form[1:] == before.form[1:]
            return arrays

        self._needs = needs = []
        try:
            # By default a GPU multiplies matrices with three decimal digits.
            with blaming(self.name), jax.default_matmul_precision("highest"):
                run = jax.jit(traced).lower(moving, given).compile()
        finally:
            self._needs = None
        form, loose, steady = found
        return _Program(run, form, loose, steady, needs)

    def _put(self, arrays: list[Any]) -> list[jax.Array]:
        return [
            array if isinstance(array, jax.Array) else jax.device_put(_halved(array), self._jax)
            for array in arrays
        ]

    def _copy(self, array: Any) -> jax.Array:
        """The device's copy of an array that does not change, for as long as the array lives."""
        if isinstance(array, jax.Array):
            return array
        if id(array) not in self._copies:
            self._copies[id(array)] = self._put([array])[0]
            weakref.finalize(array, self._copies.pop, id(array))
        return self._copies[id(array)]


def _scanned(function: Callable[[Any], Named], holder: Carried, first: int, ticks: int) -> Named:
    """The ticks from `first` on as one loop, whatever their number."""
    before, names = Parts(None, [holder]), list[str]()
    holders, start = before.holders, _firm(before.moving)

    def tick(carried: list[Any], number: jax.Array) -> tuple[list[Any], list[Any]]:
        with borrowed(holders):
            assembled(before.form, carried, holders)
            signals, after = function(number), Parts(None, holders)
        arrays, names[:] = _firm(after.moving), signals
        if after.form != before.form or _shapes(arrays) != _shapes(start):
            raise _UnsettledError
        return arrays, list(signals.values())

    end, signals = jax.lax.scan(tick, start, jnp.arange(first, ticks, dtype=jnp.int32))
    assembled(before.form, end, holders)
    return {name: values.T for name, values in zip(names, signals, strict=True)}


def _unsettled(function: Callable[[Any], Named], holder: Carried) -> str:
    """The effect whose state has another form after one more tick."""
    holders = [own for own in Parts(None, [holder]).holders if hasattr(own, "effect")]

    def forms() -> list[Any]:
        return [(p.form, _shapes(_firm(p.moving))) for p in (Parts(None, [h]) for h in holders)]

    before, _, after = forms(), function(jnp.int32(0)), forms()
    changed = (vars(h)["effect"] for h, a, b in zip(holders, before, after, strict=True) if a != b)
    return next((f"the effect {type(effect).__name__}" for effect in changed), "an effect")


def _shapes(arrays: Sequence[Any]) -> Hashable:
    return tuple((array.shape, array.dtype) for array in arrays)


def _firm(arrays: Sequence[Any]) -> list[jax.Array]:
    """With no weak types, which would count as others at the next call."""
    return [array.astype(array.dtype) for array in map(jnp.asarray, arrays)]


def _halved(value: Any) -> np.ndarray:
    """A copy in 32 bits: on the CPU, JAX may share the memory that it is given."""
    array = np.asarray(value)
    if array.dtype == np.uint64:
        return Randomness(array).words
    with np.errstate(over="ignore"):
        return array.astype(jax.dtypes.canonicalize_dtype(array.dtype))


def _doubled(value: Any) -> np.ndarray:
    array = np.asarray(value)
    return array.astype({"f": float, "c": complex}.get(array.dtype.kind, array.dtype))
