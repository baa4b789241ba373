"""Spots at which people stand more often, or less, while some thing is there.

Parties set out for such a spot at the higher of its two rates, and only some then stop.
"""

from typing import NamedTuple

import numpy as np

from realgap.arrays import Array, Named
from realgap.people.patterns import Patterns


class Lure(NamedTuple):
    """Of those who set out for a spot, the shares who stop."""

    habits: tuple[str, ...]
    there: float  # while any of them is
    gone: float
    usual: float


def lures_of(patterns: Patterns) -> dict[str, Lure]:
    """By spot, from the strongest link to it."""
    found = {}
    for link in sorted(patterns.links.values(), key=lambda one: abs(one.chance - one.otherwise)):
        habits = {n: h for n, h in patterns.habits.items() if link.given in (n, h.thing)}
        if link.then in patterns.spots and habits and (most := max(link.chance, link.otherwise)):
            never = float(np.prod([1 - habit.share for habit in habits.values()]))
            there, gone = link.chance / most, link.otherwise / most
            found[link.then] = Lure(
                tuple(habits), there, gone, max(there + never * (gone - there), 0.05)
            )
    return found


def stopping(lures: dict[str, Lure], parameters: Named, count: int) -> Array:
    """(world, 1 + lure): the share who stop at any other spot, and then at each of these."""
    shares = np.ones((count, 1 + len(lures)))
    for column, lure in enumerate(lures.values(), 1):
        seen = [parameters[n] for h in lure.habits if (n := f"habit.{h}.present") in parameters]
        shares[:, column] = np.where(np.any(seen, 0), lure.there, lure.gone) if seen else lure.usual
    return shares
