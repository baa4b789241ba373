"""How a robot behaves among people, tallied as it goes. The robot and each person are circles."""

from typing import NamedTuple, Self

import numpy as np

from realgap.arrays import Array
from realgap.people.crowd.scene import Persons
from realgap.people.crowd.steering import Movers
from realgap.people.patterns import MOVING
from realgap.robot.effect import FAR

PERSONAL = 0.45  # m from a person's body
_LET_GO = 0.1  # m apart, after which a touch is a new one
_DRIVING = 0.05  # m/s towards someone
_TOGETHER = 3.0  # m between companions, at most
_THROUGH = 1.0  # m from a group, after which a pass through it is a new one


class Social(NamedTuple):
    """Each is (world,). All but the first three are over the episode so far."""

    present: Array  # people in view
    gap: Array  # m from the robot's rim to the nearest body
    group_gap: Array  # m from its centre to the nearest line between companions
    closest: Array  # the least `gap`
    contacts: Array  # touches begun
    bumps: Array  # those in which the robot was driving at the person
    intrusion: Array  # s within PERSONAL of someone
    crossings: Array  # passes between companions
    interruptions: Array  # those in which they stood
    delay: Array  # s that people lost to it


class Tally(NamedTuple):
    social: Social
    number: Array  # (world, slot): whom the rest is about
    touching: Array
    side: Array  # of the line from their party's first to them, on which the robot was; or 0
    parted: Array  # in the slot of a party's first: whether the robot is passing through it

    @classmethod
    def of(cls, persons: Persons, robot: Movers, radius: float) -> Self:
        zero, nobody = np.zeros(len(persons.place)), np.zeros(persons.place.shape, bool)
        social = Social._make([zero] * len(Social._fields))._replace(closest=zero + FAR)
        return cls(social, persons.number, nobody, nobody * 0.0, nobody).after(
            persons, robot, radius, 0, zero
        )

    def after(
        self, persons: Persons, robot: Movers, radius: float, seconds: float, lost: Array
    ) -> Self:
        """With one more step, at whose end everyone is where `persons` and `robot` have them."""
        before, same = self.social, self.number == persons.number
        apart = persons.place - robot.place[:, None]
        distance = abs(apart)
        gaps = np.where(persons.present, distance - robot.width[:, None] - radius, FAR)
        gap, touched = gaps.min(axis=1).clip(max=FAR), self.touching & same
        met = (gaps < 0) & ~touched
        driving = (apart * robot.velocity.conj()[:, None]).real > _DRIVING * distance

        # Whatever parts a group crosses a line from its first member to another.
        count, slots = apart.shape
        rows = np.flatnonzero(persons.present & (persons.lead != np.arange(slots)))
        world = rows // slots
        leads = world * slots + persons.lead.flat[rows]
        first = apart.flat[leads]
        line = apart.flat[rows] - first
        length = np.maximum(abs(line), 1e-9)
        seen = -first * line.conj() / length  # the robot: along the line, and across it
        off = np.where(length < _TOGETHER, abs(seen - seen.real.clip(0, length)), FAR)
        side, group_gap = np.zeros(apart.shape), np.full(count, FAR)
        side.flat[rows] = np.where(seen.imag > 0, 1, -1) * (off < _THROUGH)
        np.minimum.at(group_gap, world, off)
        between = (
            ((side * self.side * same).flat[rows] < 0) & (seen.real > 0) & (seen.real < length)
        )
        stand = abs(persons.velocity.flat[rows] + persons.velocity.flat[leads]) < 2 * MOVING

        def parties(chosen: Array) -> Array:
            return np.bincount(leads[chosen], minlength=apart.size).reshape(apart.shape) > 0

        parted = self.parted & same & parties(off < _THROUGH)
        crossed = parties(between) & ~parted
        social = Social(
            present=persons.present.sum(axis=1, dtype=float),
            gap=gap,
            group_gap=group_gap,
            closest=np.minimum(before.closest, gap),
            contacts=before.contacts + met.sum(axis=1),
            bumps=before.bumps + (met & driving).sum(axis=1),
            intrusion=before.intrusion + seconds * (gap < PERSONAL),
            crossings=before.crossings + crossed.sum(axis=1),
            interruptions=before.interruptions + (crossed & parties(between & stand)).sum(axis=1),
            delay=before.delay + lost,
        )
        touching = met | (touched & (gaps < _LET_GO))
        return type(self)(social, persons.number, touching, side, parted | crossed)
