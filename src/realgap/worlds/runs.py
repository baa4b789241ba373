"""Neighbouring worlds with the same parameter values, as when one robot replays many windows.

What follows from the values alone is then worked out once for each run.
"""

from typing import NamedTuple

import numpy as np

from realgap.arrays import Array, Named

_WORTHWHILE = 30  # worlds spared


class Runs(NamedTuple):
    firsts: Array
    lengths: Array


def runs_of(values: Named) -> Runs | None:
    """None where too few of the worlds, (world,) by name, repeat the one before."""
    count = len(next(iter(values.values()), ()))
    if count <= _WORTHWHILE:
        return None
    table = np.array(list(values.values()))
    firsts = np.flatnonzero(np.append(True, (table[:, 1:] != table[:, :-1]).any(axis=0)))
    if count - len(firsts) < max(_WORTHWHILE, count / 2):
        return None
    return Runs(firsts, np.diff(firsts, append=count))
