"""Neighbouring worlds with the same parameter values, as when one robot replays many windows.

What follows from the values alone is then worked out once for each run.
"""

from typing import NamedTuple

import numpy as np

from realgap.arrays import Array, Named


class Runs(NamedTuple):
    firsts: Array
    lengths: Array


def runs_of(values: Named, least: int = 30) -> Runs | None:
    """None unless `least` of the worlds, (world,) by name, and half, repeat the one before."""
    count = len(next(iter(values.values()), ()))
    if count <= least:
        return None
    table = np.array(list(values.values()))
    firsts = np.flatnonzero(np.append(True, (table[:, 1:] != table[:, :-1]).any(axis=0)))
    if count - len(firsts) < max(least, count / 2):
        return None
    return Runs(firsts, np.diff(firsts, append=count))
