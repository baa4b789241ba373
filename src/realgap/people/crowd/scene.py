"""Patterns made ready for stepping, and the state of the people who follow them."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.people.crowd.demand import Demand
from realgap.people.crowd.space import Space
from realgap.people.crowd.ways import Ways
from realgap.people.patterns import BODY, Patterns

FREE = -1
"""The `lead` of a slot that nobody has."""
MOST_PEOPLE = 2000  # in one world at once
_ABREAST = 3
_LEAST = 2 * BODY + 0.05  # m between companions


class Persons(NamedTuple):
    """Each is (world, slot). A slot is used again once its person has left."""

    place: Array
    velocity: Array
    yaw: Array  # where they face
    present: Array  # false too for someone who waits for room to come in
    lead: Array  # the slot of the first of their party, or FREE
    rank: Array  # their place in it, from 0
    number: Array  # which no one else in the world has had
    group: Array  # likewise of their group, or ALONE


class Parties(NamedTuple):
    """Each is (world, slot), and means something only in the slot of a party's first."""

    size: Array
    way: Array
    along: Array  # m
    stop: Array  # how many it has made
    stay: Array  # s for which it will go on standing
    speed: Array  # m/s, its own
    heading: Array  # of length 1
    stuck: Array  # s for which it has got nowhere
    luck: Array  # (world, slot), from 0 to 1: decides its stays
    temper: Array  # likewise: decides its traits

    def trait(self, which: int) -> Array:
        """A chance from 0 to 1 that a party keeps. Each of the first six is independent."""
        scaled = self.temper * 128.0**which
        return scaled - np.floor(scaled)


class Walkers(NamedTuple):
    persons: Persons
    parties: Parties
    steps: Array  # (world,)
    arrivals: Array  # (world,): parties so far
    heads: Array  # (world,): people so far


class Manner(NamedTuple):
    """The effect's parameters, (world,)."""

    arrangement: Array
    daytime: Array
    density: Array
    pace: Array
    room: Array
    stay: Array
    respect: Array
    heed: Array
    robot_room: Array
    stopping: Array  # (world, 1 + lure), from `lures.stopping`

    def of(self, rows: Array) -> "Manner":
        return Manner._make(column[rows] for column in self)


Columns = TypeVar("Columns", Persons, Parties)


def taken(columns: Columns, rows: Array) -> Columns:
    """Those entries of each array, counted through all worlds."""
    return type(columns)._make(column.ravel()[rows] for column in columns)


def put(columns: Columns, rows: Array, **values: Array | float) -> Columns:
    """A copy with those entries of the named arrays replaced."""
    changed = {name: getattr(columns, name).copy() for name in values}
    for name, value in values.items():
        changed[name].reshape(-1)[rows] = value
    return columns._replace(**changed)


@dataclass(frozen=True, eq=False)
class Scene:
    patterns: Patterns
    space: Space
    ways: Ways
    demand: Demand
    shapes: Array  # (standing, size, rank): each member's place about the middle, heading along x
    widths: Array  # (standing, size): m from the middle to the outermost, sideways
    paces: Array  # (size,): factors on a party's speed

    @classmethod
    def of(cls, patterns: Patterns) -> Self:
        space, groups = Space(patterns.area), patterns.groups
        ways = Ways.of(patterns, space)
        demand = Demand.of(patterns, ways)
        most = demand.sizes.shape[1]
        shapes = np.zeros((2, most + 1, most), complex)
        for size in range(2, most + 1):
            row, column = np.divmod(np.arange(size), 2 if size == 4 else _ABREAST)
            file = (1j * column - 1.2 * row) * max(groups.spacing, _LEAST)
            radius = max(groups.circle, _LEAST / 2 / math.sin(math.pi / size))
            circle = -1j * radius * np.exp(2j * np.pi * np.arange(size) / size)
            shapes[:, size, :size] = file - file.mean(), circle
        widths = np.array([abs(shapes[0].imag).max(axis=1), abs(shapes[1]).max(axis=1)])
        paces = np.where(np.arange(most + 1) > 1, groups.pace, 1.0)
        usual = np.average(paces[1 : len(groups.sizes) + 1], weights=groups.sizes)
        return cls(patterns, space, ways, demand, shapes, widths, paces / usual)

    def slots(self, factor: float) -> int:
        """Enough for the busiest hour with `factor` times its people, and for its swings."""
        usual, largest = factor * self.demand.people.max(), self.demand.sizes.shape[1]
        if usual > MOST_PEOPLE:
            raise InputError(f"that is {usual:.0f} people at once, and the limit is {MOST_PEOPLE}.")
        return min(math.ceil(1.2 * usual + 4 * usual**0.5 + largest), MOST_PEOPLE)

    def width(self, parties: Parties) -> Array:
        """m from each party's middle to its outermost member, sideways."""
        return self.widths[(parties.stay > 0).astype(int), parties.size] * _looseness(parties)

    def formation(self, parties: Parties, middle: Array) -> Array:
        """What turns each party's shape into the world's frame. In narrows it goes in file."""
        soon = self.ways.at(parties.way, parties.along + (parties.stay <= 0))
        room = np.minimum(self.space.clearance(middle), self.space.clearance(soon)) - BODY
        abreast = (room / np.maximum(self.width(parties), 1e-9)).clip(0, 1)
        return parties.heading * (abreast + 1j * np.sqrt(1 - abreast**2)) * _looseness(parties)


def _looseness(parties: Parties) -> Array:
    return 0.7 + 0.6 * parties.trait(4)
