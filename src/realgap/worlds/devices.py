"""Where a batch's arrays live, and how the functions that step it are run there.

Each step is written once, as a method that reads and replaces its objects' attributes. The CPU
just calls it. Another device compiles it, with those attributes as arguments and results.
"""

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np

from realgap import extras
from realgap.arrays import Named
from realgap.errors import InputError, choices

T = TypeVar("T")
CPU, WARP_CPU = "cpu", "warp-cpu"
_NAMES = (CPU, "gpu", "cuda:0", WARP_CPU)


class Carried:
    """An object whose attributes a compiled step takes along.

    Its arrays, in any containers, move to the device and stay there. A step is compiled anew when
    their shapes or any other value changes. The names below are the exceptions.
    """

    _given: ClassVar[tuple[str, ...]] = ()
    """Arrays that steps only read. They stay in NumPy, and the device keeps a copy."""
    _counted: ClassVar[tuple[str, ...]] = ()
    """Whole numbers that steps count up."""
    _constant: ClassVar[tuple[str, ...]] = ()
    """What a step is compiled for, taken whole: a task, an effect, a model."""
    _at_home: ClassVar[tuple[str, ...]] = ()
    """What no step reads, or what follows from the constants."""

    def _mended(self) -> dict[str, Any]:
        """New values for attributes, if the steps just compiled and taken must be taken again."""
        return {}


class Device:
    """The CPU, with NumPy."""

    name = CPU

    def admit(self, part: Any) -> None:
        """Raise InputError unless this effect or task can run here."""

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """`function` must be the same object at each call, and reach arrays by its arguments."""
        return function(*arguments)

    def repeat(self, function: Callable[..., T], holder: Carried, inputs: Sequence[Any]) -> list[T]:
        """`function(holder, each)` for each of the inputs in turn."""
        return [function(holder, each) for each in inputs]

    def each_tick(self, function: Callable[[Any], Named], holder: Carried, ticks: int) -> Named:
        """The signals that `function(tick)` gives, (world, tick). It may change only `holder`."""
        outputs = [function(tick) for tick in range(ticks)]
        return {name: np.stack([own[name] for own in outputs], axis=1) for name in outputs[0]}

    def settling(self, holder: Carried, effect: Any, before: Any, after: Any) -> None:
        """Raise InputError if an effect's state keeps changing its form, and cannot do so here."""

    def fetch(self, arrays: T) -> T:
        """An array, or a container of them, in NumPy and in double precision."""
        return arrays

    def padded(self, size: int, least: int = 1) -> int:
        """The size to give an axis that varies, so that few shapes need compiling."""
        return size


@functools.cache
def device_named(name: str) -> Device:
    """Raises InputError, with the way out, unless it can be used."""
    if name == CPU:
        return Device()
    gpu = re.fullmatch(r"gpu|cuda(?::(\d{1,3}))?", name) if isinstance(name, str) else None
    if not gpu and name != WARP_CPU:
        hint = choices(str(name), _NAMES, "The devices")
        raise InputError(f'there is no device "{name}". {hint}')
    extras.require("gpu", f'the device "{name}"')
    from realgap.worlds.warp.device import WarpDevice

    return WarpDevice(name, int(gpu[1] or 0) if gpu else None)
