"""Those who have a slot, gathered from all worlds, and which of them have room to come in."""

from typing import NamedTuple, Self

import numpy as np

from realgap.arrays import Array
from realgap.people.crowd import steering
from realgap.people.crowd.jostling import Near
from realgap.people.crowd.neighbours import summed
from realgap.people.crowd.scene import FREE, Manner, Parties, Persons, Scene, Walkers, put, taken
from realgap.people.crowd.steering import Boxes, Movers, chosen
from realgap.people.patterns import BODY

_TRIES = 5


class Cast(NamedTuple):
    """Those who have a slot, through all worlds: one entry for each person, or for each party."""

    rows: Array
    persons: Persons
    world: Array
    party: Array  # of each person
    leads: Array  # the rows of the parties
    parties: Parties
    home: Array  # the world of each party
    manner: Manner  # of each party
    middle: Array

    @classmethod
    def of(cls, walkers: Walkers, manner: Manner) -> Self:
        lead = walkers.persons.lead
        rows, leads = np.flatnonzero(lead != FREE), np.flatnonzero(lead == np.arange(lead.shape[1]))
        persons, parties = taken(walkers.persons, rows), taken(walkers.parties, leads)
        world, home = rows // lead.shape[1], leads // lead.shape[1]
        index = np.zeros(lead.size, int)
        index[leads] = np.arange(len(leads))
        party = index[world * lead.shape[1] + persons.lead]
        middle = summed(party, persons.place, len(leads)) / parties.size
        return cls(rows, persons, world, party, leads, parties, home, manner.of(home), middle)

    def mean(self, vectors: Array) -> Array:
        """For each party, over its members."""
        return summed(self.party, vectors, len(self.leads)) / self.parties.size

    def any_of(self, people: Array) -> Array:
        """For each party, whether any of its members is among these."""
        return np.bincount(self.party[people], minlength=len(self.leads)) > 0


def entered(cast: Cast, near: Near, robot: Movers, boxes: Boxes | None, least: float) -> Array:
    """For each party, whether it is in view. One that waits comes in once it has room."""
    place, present, party = cast.persons.place, cast.persons.present, cast.party
    waiting = np.flatnonzero(~present)
    world = cast.world[waiting]
    hemmed = abs(place[waiting] - robot.place[world]) < robot.width[world] + 5 * BODY
    if boxes:
        own = chosen(boxes, world)
        hemmed |= steering.from_boxes(place[waiting], own)[0] < BODY
    one, other, _ = near.only(near.strangers & ~present[near.one])
    close = abs(place[one] - place[other]) < least
    blocked = cast.any_of(np.append(waiting[hemmed], one[close & present[other]]))
    later = close & ~blocked[party[other]] & (party[other] < party[one])
    return ~blocked & ~cast.any_of(one[later])


def begun(
    walkers: Walkers, scene: Scene, manner: Manner, robot: Movers, boxes: Boxes | None
) -> Walkers:
    """With everyone in view. A party that lacks room tries some places nearby, or is left out."""
    for tries in reversed(range(_TRIES)):
        cast = Cast.of(walkers, manner)
        near = Near.of(cast.world, cast.persons.place, cast.party)
        inside = entered(cast, near, robot, boxes, 2 * BODY)[cast.party]
        place, lead = cast.persons.place, np.where(inside | (tries > 0), cast.persons.lead, FREE)
        aside = np.exp(2j * np.pi * cast.parties.trait(tries))[cast.party]
        moved = scene.space.snapped(place + 0.7 * aside)
        place = np.where(inside | ~scene.space.sees(place, moved), place, moved)
        persons = put(walkers.persons, cast.rows, place=place, present=inside, lead=lead)
        walkers = walkers._replace(persons=persons)
        if inside.all():
            break
    return walkers
