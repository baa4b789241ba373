"""One entry in a layout's list of inputs or outputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError, listed, table_of
from realgap.parameters.distributions import is_number
from realgap.parameters.names import split
from realgap.robot.signals import components

_KINDS = ("signal", "sin", "cos", "gravity", "constant", "last_action")
_SETTINGS = ("scale", "offset", "clip")


@dataclass(frozen=True, eq=False)
class Term:
    kind: str
    names: tuple[str, ...]  # the scalar signals that it reads or commands
    size: int
    scale: Array
    offset: Array
    clip: tuple[float, float]
    constant: Array | None = None

    def seen(self, measured: Named, action: Array) -> Array:
        """As an input, (world, size). `action` is the file's last output."""
        if self.names:
            values = np.stack([measured[name] for name in self.names], axis=1)
        elif self.constant is not None:
            values = np.tile(self.constant, (len(action), 1))
        else:
            values = action
        values = (_gravity(values) if self.kind == "gravity" else values) - self.offset
        if self.kind in ("sin", "cos"):
            values = getattr(np, self.kind)(values)
        return np.clip(values * self.scale, *self.clip)

    def commands(self, action: Array) -> dict[str, Array]:
        """As an output, from its own columns of the file's."""
        values = np.clip(self.offset + self.scale * action, *self.clip)
        return dict(zip(self.names, values.T, strict=True))


def _gravity(orientation: Array) -> Array:
    """The direction of down in the body's frame: (0, 0, -1) when it is level."""
    w, x, y, z = orientation.T
    down = [2 * (w * y - x * z), -2 * (w * x + y * z), x * x + y * y - w * w - z * z]
    # A world that blew up measures zeros.
    return np.stack(down, axis=1) / (orientation**2).sum(axis=1, keepdims=True).clip(1e-12)


def input_term(entry: Any, actions: int) -> Term:
    entry = table_of(
        {"signal": entry} if isinstance(entry, str) else entry, (*_KINDS, *_SETTINGS, "order")
    )
    kinds = [kind for kind in _KINDS if kind in entry]
    if len(kinds) != 1:
        raise InputError(f"give exactly one of {listed(_KINDS)}.")
    kind, given = kinds[0], entry[kinds[0]]
    whole = [] if kind in ("constant", "last_action") else _names(given)
    turns = [name for name in whole if split(name)[2:] == ("orientation", "")]
    order = entry.get("order")
    if turns and kind != "gravity":
        if order not in ("wxyz", "xyzw"):
            raise InputError('say in which order the file takes it: order = "wxyz" or "xyzw".')
    elif order is not None:
        raise InputError("only a whole orientation, given as a signal, takes an order.")
    if kind == "constant":
        constant = _numbers(given, "constant", len(given) if isinstance(given, list) else 1)
        return _term(kind, [], len(constant), entry, constant)
    if kind == "last_action":
        if given is not True:
            raise InputError("write last_action = true.")
        return _term(kind, [], actions, entry)
    if kind == "gravity" and (len(whole), len(turns)) != (1, 1):
        raise InputError('gravity comes from one orientation, such as "body.base.orientation".')
    names = []
    for name in whole:
        try:
            names += (
                [f"{name}[{p}]" for p in order] if order and name in turns else components(name)
            )
        except KeyError:
            raise InputError(f'"{name}" is nothing that a body or a mount measures.') from None
    return _term(kind, names, 3 if kind == "gravity" else len(names), entry)


def output_term(entry: Any) -> Term:
    entry = table_of({"signal": entry} if isinstance(entry, str) else entry, ("signal", *_SETTINGS))
    names = _names(entry.get("signal"))
    return _term("signal", names, len(names), entry)


def bounds(clip: Any) -> tuple[float, float]:
    if clip is None:
        return -np.inf, np.inf
    pair = [-clip, clip] if is_number(clip) else clip
    numbers = isinstance(pair, list | tuple) and len(pair) == 2 and all(map(is_number, pair))
    if not numbers or pair[0] >= pair[1]:
        raise InputError(f"a clip is a positive size, or [low, high], not {clip!r}.")
    return pair[0], pair[1]


def _term(
    kind: str, names: list[str], size: int, entry: Mapping[str, Any], constant: Array | None = None
) -> Term:
    scale = _numbers(entry.get("scale", 1), "scale", size)
    offset = _numbers(entry.get("offset", 0), "offset", size)
    return Term(kind, tuple(names), size, scale, offset, bounds(entry.get("clip")), constant)


def _names(given: Any) -> list[str]:
    names = list(given) if isinstance(given, list | tuple) else [given]
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError(f"expected a signal's full name, or a list of them, not {given!r}.")
    for name in (name for name in names if "*" in name):
        raise InputError(f'"{name}" would leave the order open. List the names.')
    return names


def _numbers(given: Any, key: str, size: int) -> Array:
    numbers = list(given) if isinstance(given, list | tuple) else [given] * size
    if not numbers or len(numbers) != size or not all(map(is_number, numbers)):
        raise InputError(f"{key} must be one number or a list of {size}, not {given!r}.")
    return np.array(numbers, float)
