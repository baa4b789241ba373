"""What people do at arm's length: keep their distance, and slow down behind someone.

The speed follows the free space ahead, as in the collision-free speed model of Tordeux, Chraibi
and Seyfried.
"""

from typing import NamedTuple, Self

import numpy as np

from realgap.arrays import Array
from realgap.people.crowd.neighbours import pairs, summed
from realgap.people.crowd.space import unit
from realgap.people.patterns import BODY

TOUCH = 2 * BODY - 0.04  # m between centres: nobody comes nearer
_SLIP = 0.08  # m of overlap that people slip past by turning their shoulders
_REACH = 1.6  # m
FOLLOWING = 0.6  # s that someone keeps behind one who goes the same way
PASSING = 0.3  # s that they keep from anyone else
_FADE = 0.12  # m over which a push weakens e-fold
_PUSH = 0.8  # m/s, at touch


def push(gap: Array) -> Array:
    """The speed with which someone shies from what is so many metres from their body."""
    return _PUSH * np.exp(np.minimum(-gap / _FADE, 1))


def behind(seen: Array, touch: Array | float, seconds: Array | float) -> Array:
    """The fastest that one walks with something at `seen`: ahead + i to the left."""
    blocks = (seen.real > 0) & (abs(seen.imag) < touch - _SLIP)
    return np.where(blocks, np.maximum(abs(seen) - touch, 0) / seconds, np.inf)


class Near(NamedTuple):
    """Every two people within reach, in both orders."""

    one: Array
    other: Array
    strangers: Array

    @classmethod
    def of(cls, world: Array, place: Array, party: Array) -> Self:
        a, b = pairs(world, place, _REACH)
        one, other = np.append(a, b), np.append(b, a)
        return cls(one, other, party[one] != party[other])

    def only(self, chosen: Array) -> Self:
        rows = np.flatnonzero(chosen)
        return type(self)._make(column[rows] for column in self)

    def pushes(self, place: Array, spoke: Array, minds: Array) -> Array:
        """In pairs that `minds` marks, a member's body reaches along `spoke` to their middle."""
        apart = place[self.one] - place[self.other]
        spoke = spoke[self.other] * (self.strangers & minds)
        along = (apart * spoke.conj()).real / np.maximum(spoke.real**2 + spoke.imag**2, 1e-9)
        apart = apart - along.clip(0, 1) * spoke
        distance = np.maximum(abs(apart), 1e-9)
        strength = push(distance - TOUCH) * np.where(self.strangers, 1.0, 0.3)
        return summed(self.one, apart * (strength / distance), len(place))

    def limits(self, place: Array, heading: Array, wanted: Array) -> Array:
        """The fastest that each can go along their heading."""
        one, other, _ = self.only(self.strangers)
        seen = (place[other] - place[one]) * heading.conj()[one]
        way = unit(wanted)
        follows = (way[one] * way[other].conj()).real > 0.7
        fastest = np.full(len(place), np.inf)
        np.minimum.at(fastest, one, behind(seen, 2 * BODY, np.where(follows, FOLLOWING, PASSING)))
        return fastest

    def parted(self, place: Array, gives: Array) -> Array:
        """The places with overlaps undone. Each of two moves in the measure that they give way."""
        apart = place[self.one] - place[self.other]
        rows = np.flatnonzero(apart.real**2 + apart.imag**2 < TOUCH**2)
        one, other, apart = self.one[rows], self.other[rows], apart[rows]
        away = unit(apart + 1e-6 * np.sign(one - other))
        share = gives[one] / (gives[one] + gives[other])
        return place + summed(one, away * (TOUCH - abs(apart)) * share, len(place))
