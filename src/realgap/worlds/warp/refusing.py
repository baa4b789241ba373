"""Saying which effect or task a device cannot run, and why."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jax

from realgap.errors import InputError
from realgap.robot.effect import Effect
from realgap.worlds.devices import CPU, Carried

_NO_MEMORY = ("RESOURCE_EXHAUSTED", "Failed to allocate")  # in the words of JAX, and of Warp
_CAUSES = {
    jax.errors.TracerArrayConversionError: "it gives the device's arrays to NumPy",
    jax.errors.TracerBoolConversionError: "it branches on the values of an array",
    jax.errors.ConcretizationTypeError: "it needs the values of an array in Python",
    jax.errors.NonConcreteBooleanIndexError: "it picks from an array by a mask",
}


def refusal(part: Any, device: str) -> InputError:
    """For one that says that it needs the CPU."""
    kind, way = ("effect", "leave it out, or ") if isinstance(part, Effect) else ("task", "")
    return InputError(
        f'the {kind} {type(part).__name__} cannot run on the device "{device}": it needs NumPy or '
        f'a library of the CPU. {f"{way}use".capitalize()} the device "{CPU}".'
    )


def unsettled(effect: Effect, device: str) -> InputError:
    return InputError(
        f'the effect {type(effect).__name__} cannot run on the device "{device}": its state must '
        "keep its shapes from step to step, and hold arrays in place of numbers that change. Or "
        f'use the device "{CPU}".'
    )


@contextmanager
def within_memory(device: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not any(words in str(error) for words in _NO_MEMORY):
            raise
        raise InputError(
            f'the device "{device}" has too little memory for so many worlds. Lower `batch` or '
            f'`candidates` in [train], end other programs on it, or use the device "{CPU}".'
        ) from error


@contextmanager
def blaming(device: str) -> Iterator[None]:
    """Inside, what JAX cannot trace is laid to the object that the batch had called."""
    try:
        yield
    except (TypeError, IndexError, AttributeError, NotImplementedError) as error:
        frames = list(traceback.walk_tb(error.__traceback__))
        owners = [frame.f_locals.get("self") for frame, _ in frames]
        last = max((i for i, own in enumerate(owners) if isinstance(own, Carried)), default=-1)
        found = next((i for i in range(last + 1, len(frames)) if hasattr(owners[i], "cpu_only")), 0)
        if not found:
            raise
        code = frames[found][0].f_code
        line = [line for frame, line in frames if frame.f_code.co_filename == code.co_filename][-1]
        said = re.split(r"\.\s|\.$|\n", str(error))[0]
        cause = next((words for kind, words in _CAUSES.items() if isinstance(error, kind)), said)
        raise InputError(
            f'{type(owners[found]).__name__}.{code.co_name} cannot run on the device "{device}": '
            f"{cause} ({Path(code.co_filename).name}, line {line}). Compute with "
            "`xp = realgap.namespace(array)` in place of NumPy, choose with `xp.where`, and "
            f'change no array in place; or use the device "{CPU}".'
        ) from error
