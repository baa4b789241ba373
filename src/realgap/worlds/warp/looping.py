"""The ticks within a compiled step as one loop, whatever their number."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from realgap.arrays import Named
from realgap.worlds.devices import Carried
from realgap.worlds.warp.forms import Parts, assembled, borrowed, firm, shapes


class _UnsettledError(Exception):
    """The state has another form after a tick than before it."""


def looped(function: Callable[[Any], Named], holder: Carried, ticks: int) -> dict[str, Any]:
    """As `Device.each_tick`. A loop's state must keep its form, so the first ticks may go apart."""
    blocks = []
    for first in range(ticks):
        try:
            blocks.append(_scanned(function, holder, first, ticks))
            break
        except _UnsettledError:
            blocks.append({n: value[:, None] for n, value in function(jnp.int32(first)).items()})
    return {name: jnp.concatenate([block[name] for block in blocks], axis=1) for name in blocks[0]}


def _scanned(function: Callable[[Any], Named], holder: Carried, first: int, ticks: int) -> Named:
    before, names = Parts(None, [holder]), list[str]()
    holders, start = before.holders, firm(before.moving)

    def tick(carried: list[Any], number: jax.Array) -> tuple[list[Any], list[Any]]:
        with borrowed(holders):
            assembled(before.form, carried, holders)
            signals, after = function(number), Parts(None, holders)
        arrays, names[:] = firm(after.moving), signals
        if after.form != before.form or shapes(arrays) != shapes(start):
            raise _UnsettledError
        return arrays, list(signals.values())

    end, signals = jax.lax.scan(tick, start, jnp.arange(first, ticks, dtype=jnp.int32))
    assembled(before.form, end, holders)
    return {name: values.T for name, values in zip(names, signals, strict=True)}
