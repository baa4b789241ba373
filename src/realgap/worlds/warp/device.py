"""Compiling a batch's steps with JAX, and keeping its arrays on the device between them."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import jax
import numpy as np

from realgap.arrays import Named
from realgap.worlds.devices import Carried, Device
from realgap.worlds.warp.copies import Copies, fetched
from realgap.worlds.warp.finding import find
from realgap.worlds.warp.forms import Parts, Saved, assembled, borrowed, firm, shapes
from realgap.worlds.warp.looping import looped
from realgap.worlds.warp.refusing import blaming, refusal, unsettled, within_memory

T = TypeVar("T")
_PROGRAMS = 256  # that are kept, with the memory of Warp's that they use
_SETTLING = 4  # the forms that an effect's state may go through before it keeps one
_LOCK = threading.RLock()  # Warp's current device and its capture of a graph are the process's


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
        self._copies = Copies(self._jax)
        self._forms: WeakKeyDictionary[Carried, set[Hashable]] = WeakKeyDictionary()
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
        return looped(function, holder, ticks)

    def settling(self, holder: Carried, effect: Any, before: Any, after: Any) -> None:
        if self._needs is not None and (form := _form(after)) != _form(before):
            forms = self._forms.setdefault(holder, set())
            forms.add(form)
            if len(forms) > _SETTLING:
                raise unsettled(effect, self.name)

    def fetch(self, arrays: T) -> T:
        parts = Parts(arrays)
        return assembled(parts.form, fetched(parts.moving))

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
        moving, given = self._copies.put(parts.moving), self._copies.kept(parts.given, holders)
        program = self._program(function, parts, moving, given)
        for place, arguments in enumerate(calls if program.steady else calls[:1]):
            if place:
                moving = self._copies.put(Parts(arguments[1:]).moving) + moving[program.loose :]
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
        key = function, parts.form, shapes(moving), shapes(given)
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
            arrays = firm(after.moving)
            alike = shapes(arrays[after.loose :]) == shapes(moving[parts.loose :])
            found[:] = after.form, after.loose, alike and after.form[1:] == before.form[1:]
            return arrays

        self._needs = needs = list[Any]()
        try:
            # By default a GPU multiplies matrices with three decimal digits.
            with blaming(self.name), jax.default_matmul_precision("highest"):
                run = jax.jit(traced).lower(moving, given).compile()
        finally:
            self._needs = None
        form, loose, steady = found
        return _Program(run, form, loose, steady, needs)


def _form(state: Any) -> Hashable:
    parts = Parts(state)
    return parts.form, tuple(p if type(p) is float else np.shape(p) for p in parts.moving)
