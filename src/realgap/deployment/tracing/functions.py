"""The functions of NumPy, other than the elementwise ones, that can be traced."""

from collections.abc import Callable
from typing import Any

import numpy as np

from realgap.errors import InputError

_ARRANGING = """stack unstack concatenate hstack vstack dstack column_stack append split array_split
    reshape ravel squeeze expand_dims transpose matrix_transpose swapaxes moveaxis broadcast_to
    broadcast_arrays atleast_1d atleast_2d take roll flip tile repeat diagonal copy shape ndim size
    zeros_like ones_like full_like empty_like copyto"""
_COMPUTING = """sum mean prod cumsum var std max min amax amin ptp any all clip diff trace polyval
    dot inner tensordot einsum matmul vecdot cross"""
UNCHANGED = frozenset((_ARRANGING + " " + _COMPUTING).split())
"""NumPy's own code for these only moves entries about, or calls elementwise functions."""


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is None or (isinstance(axis, int) and ord == 2):
        return np.sqrt(np.sum(x * x, axis=axis, keepdims=keepdims))
    if not isinstance(axis, int) or ord not in (1, np.inf):
        raise InputError("only the norms 1, 2 and inf along one axis can be exported.")
    return (np.sum if ord == 1 else np.max)(np.abs(x), axis=axis, keepdims=keepdims)


def _round(a: Any, decimals: int = 0) -> Any:
    return np.rint(a * 10.0**decimals) / 10.0**decimals


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = np.where(condition, choice, default)
    return default


def _interp(x: Any, xp: Any, fp: Any) -> Any:
    """A sum of ramps, one for each stretch of a fixed table."""
    ramps = zip(xp[:-1], np.diff(xp), np.diff(fp), strict=True)
    return sum((np.clip((x - start) / run, 0, 1) * rise for start, run, rise in ramps), fp[0])


def _nan_to_num(
    x: Any, copy: bool = True, nan: float = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    largest = np.finfo(float).max
    ends = [nan, largest if posinf is None else posinf, -largest if neginf is None else neginf]
    return _select([np.isnan(x), x == np.inf, x == -np.inf], ends, x)


REWRITTEN: dict[str, Callable[..., Any]] = {
    "norm": _norm,
    "vector_norm": lambda x, axis=None, keepdims=False, ord=None: _norm(x, ord, axis, keepdims),
    "round": _round,
    "around": _round,
    "select": _select,
    "interp": _interp,
    "nan_to_num": _nan_to_num,
    "astype": lambda x, dtype, **_: x.astype(dtype),
}
