"""Arrays whose entries are symbols. NumPy arranges them; arithmetic on them builds a graph."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from realgap.deployment.tracing.functions import REWRITTEN, UNCHANGED
from realgap.deployment.tracing.graph import Value
from realgap.deployment.tracing.operations import ELEMENTWISE, applied
from realgap.errors import InputError

MIXED = "it mixes worlds, and the robot has only one. Is an axis missing or wrong?"
_PRODUCTS = ("matmul", "vecdot", "matvec", "vecmat")


def _ufunc(_: Any, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    name, out = ufunc.__name__, options.pop("out", (None,))[0]
    chosen = options.pop("where", True)
    if name in _PRODUCTS:
        found = traced(ufunc(*map(_bare, inputs), **options))
    elif name in ELEMENTWISE and method == "__call__":
        found = _each(functools.partial(_computed, name, ufunc), *inputs)
    elif name in ELEMENTWISE and method in ("reduce", "accumulate") and chosen is True:
        # A sum counts booleans, where `+` would join them with "or".
        entries = _bare(inputs[0] * 1.0 if name == "add" else inputs[0])
        pair = np.frompyfunc(functools.partial(_computed, name, ufunc), 2, 1, identity=None)
        found = traced(getattr(pair, method)(entries, **(options | {"dtype": object})))
    else:
        raise InputError(f"{name}{f'.{method}' * (method != '__call__')} cannot be exported.")
    if out is None:
        return found
    if out.dtype != object:
        raise InputError("it writes into an array of plain numbers. Write a = a + b, not a += b.")
    out[...] = found if chosen is True else _where(chosen, found, out)
    return out


@dataclass(frozen=True, eq=False)
class Symbol(NDArrayOperatorsMixin):
    """One number of one world. It does arithmetic itself, since `np.array` strips `Traced` off."""

    value: Value
    world: int

    __array_ufunc__ = _ufunc

    def __getattr__(self, name: str) -> Any:
        """On a plain array of objects, `np.sin` calls each one's `sin`."""
        if name not in ELEMENTWISE:
            raise AttributeError(f"{name} cannot be exported.")
        return functools.partial(getattr(np, name), self)

    def __float__(self) -> NoReturn:
        raise InputError(
            "it needs a plain number or truth value, which a signal does not have in a graph. Use "
            "np.where to choose, and np.stack in place of np.array, np.asarray, a list of arrays "
            "or writing into an array."
        )

    __bool__ = __int__ = __index__ = __float__


class Traced(np.ndarray):
    """An array of objects, each a `Symbol` or a plain number."""

    __array_ufunc__ = _ufunc

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        name = function.__name__
        if name == "where" and len(args) == 3:
            return _where(*args)
        if name in REWRITTEN:
            return REWRITTEN[name](*args, **kwargs)
        if name not in UNCHANGED:
            raise InputError(f"{name} cannot be exported.")
        return traced(super().__array_function__(function, types, args, kwargs))

    def astype(self, dtype: Any, *_: Any, **__: Any) -> Any:
        kind = np.dtype(dtype)
        if kind.kind == "b":
            return self != 0
        if kind.kind == "i":
            return np.trunc(self)
        if kind not in (np.float64, object):
            raise InputError(f"astype({kind}) cannot be exported. Leave it out.")
        return self * 1.0

    def round(self, decimals: Any = 0, out: Any = None) -> Any:
        return np.round(self, decimals)


def traced(found: Any) -> Any:
    """Arrays of objects as `Traced`, and any others as plain arrays."""
    if isinstance(found, list | tuple):
        return type(found)(map(traced, found))
    if isinstance(found, np.ndarray):
        return found.view(Traced if found.dtype == object else np.ndarray)
    return found


def _bare(entries: Any) -> Any:
    return np.asarray(entries, dtype=object)


def _each(function: Callable[..., Any], *inputs: Any) -> Any:
    return traced(np.frompyfunc(function, len(inputs), 1)(*map(_bare, inputs)))


def _where(*inputs: Any) -> Any:
    return _each(functools.partial(_computed, "where", np.where), *inputs)


def _computed(name: str, plainly: Callable[..., Any], *entries: Any) -> Any:
    symbols = [entry for entry in entries if isinstance(entry, Symbol)]
    if not symbols:
        return np.asarray(plainly(*entries)).item()
    if len({symbol.world for symbol in symbols}) > 1:
        raise InputError(MIXED)
    graph = symbols[0].value.graph
    values = [e.value if isinstance(e, Symbol) else graph.lift(e) for e in entries]
    return Symbol(applied(name, *values), symbols[0].world)
