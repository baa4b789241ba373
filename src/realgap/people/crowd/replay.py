"""Given tracks, played around a robot, as an effect."""

import functools
import heapq
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.parameters import Parameter
from realgap.people.crowd.effect import DAYTIME, Crowd
from realgap.people.crowd.scene import FREE, MOST_PEOPLE, Persons
from realgap.people.crowd.space import unit
from realgap.people.crowd.steering import Movers
from realgap.people.motion import motion_of
from realgap.people.patterns import DAY, MOVING
from realgap.people.tracks import ALONE, Tracks

_NOTICE = 0.6  # m before the robot, at which someone halts


class Played(NamedTuple):
    persons: Persons
    time: Array  # (world, slot): s into the recording
    waited: Array  # (world, slot): s for which each has been standing before the robot


class Reel(NamedTuple):
    """The rows of the tracks on a regular grid, in order of slot, then frame."""

    keys: Array  # slot × frames + frame
    persons: Persons  # (row,), with the velocity that leads to the next row
    frames: int
    step: float  # s


@dataclass(frozen=True, eq=False)
class RecordedPeople(Crowd):
    """It begins at `<name>.start`, a share of the recording, and goes round at the end.

    The people do not step aside. With `patience`, a party waits while the robot is in its way.
    """

    tracks: Tracks = field(repr=False)
    _: KW_ONLY
    patience: float = 0.0  # s
    clocked: bool = False  # begin at `people.daytime` instead

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.clocked and self.tracks.daytime is None:
            raise InputError(f"{self.tracks.name} has no time of day, so it cannot be clocked.")
        if self.patience < 0:
            raise InputError("patience must be 0 or more seconds.")

    @functools.cached_property
    def slots(self) -> int:
        return int(self._reel.keys[-1]) // self._reel.frames + 1

    def varied(self) -> dict[str, Any]:
        return {} if self.clocked else {f"{self.name}.start": {"uniform": [0, 1]}}

    def parameters(self, model: mujoco.MjModel) -> Iterable[Parameter]:
        start = Parameter(f"{self.name}.start", 0, "", 0, 1, swept=False)
        return [DAYTIME] if self.clocked else [DAYTIME, start]

    def begin(self, robot: Movers, parameters: Named) -> Played:
        if self.clocked:
            time = (parameters[DAYTIME.name] - self.tracks.daytime - self.tracks.time.min()) % DAY
        else:
            time = parameters[f"{self.name}.start"] * self.tracks.duration
        time = np.repeat(time[:, None], self.slots, axis=1)
        return Played(self._at(time), time, 0 * time)

    def move(
        self, state: Played, robot: Movers, parameters: Named, seconds: float
    ) -> tuple[Played, Array]:
        persons, time, waited = state
        halts = np.zeros(time.shape, bool)
        if self.patience:
            going, touch = self._at(time).velocity, robot.width[:, None] + self.radius
            seen = (robot.place[:, None] - persons.place) * unit(going).conj()
            blocked = (
                (seen.real > 0) & (seen.real < touch + _NOTICE) & (abs(seen.imag) < touch + 0.05)
            )
            blocked &= persons.present & (abs(going) > MOVING)
            leads = np.arange(len(time))[:, None] * self.slots + persons.lead.clip(0)
            blocked = (np.bincount(leads[blocked], minlength=time.size) > 0)[
                leads
            ] & persons.present
            waited = (waited + seconds) * blocked
            halts = blocked & (waited <= self.patience)
        time = time + seconds * ~halts
        # Once someone who was held up has left, their slot catches up with the others.
        now = self._at(time)
        left = persons.present & (~now.present | (now.number != persons.number))
        if self.patience and left.any():
            time = np.where(left, time.max(axis=1, keepdims=True), time)
            now = self._at(time)
        now = now._replace(velocity=now.velocity * ~halts)
        return Played(now, time, waited), halts.sum(axis=1) * seconds

    def _at(self, time: Array) -> Persons:
        keys, rows, frames, step = self._reel
        frame, part = np.divmod(time / step + 1e-9, 1)
        asked = np.arange(self.slots) * frames + frame.astype(int) % frames
        found = np.searchsorted(keys, asked).clip(max=len(keys) - 1)
        now = Persons._make(column[found] for column in rows)
        there = (keys[found] == asked) & now.present
        # Slots that run late may have lost the first of their party, or not yet have it.
        lead = np.take_along_axis(np.where(there, now.group, ALONE), now.lead, axis=1) == now.group
        lead = np.where(lead & (now.group != ALONE), now.lead, np.arange(self.slots))
        place = now.place + now.velocity * part * step
        return now._replace(place=place, present=there, lead=np.where(there, lead, FREE))

    @functools.cached_property
    def _reel(self) -> Reel:
        motion = motion_of(self.tracks, self.tracks.step or None)
        tracks, frame = motion.tracks, motion.frame
        if not len(frame):
            raise InputError(f"{tracks.name} holds nobody who is seen twice.")
        slot = _slots(frame[tracks.firsts], frame[tracks.lasts])[tracks.who]
        if slot.max() >= MOST_PEOPLE:
            raise InputError(
                f"{tracks.name} has more than the limit of {MOST_PEOPLE} people at once."
            )
        place, frames = tracks.position @ [1, 1j], int(frame.max()) + 1
        goes_on = np.append(np.diff(tracks.who) == 0, False)
        velocity = np.diff(place, append=0) / motion.step * goes_on
        party = np.unique(motion.party * frames + frame, return_inverse=True)[1]
        lead = np.full(party.max() + 1, MOST_PEOPLE)
        np.minimum.at(lead, party, slot)
        index = np.arange(len(frame))
        faced = np.maximum.accumulate(np.where(motion.moving | ~np.roll(goes_on, 1), index, 0))
        yaw = np.angle(motion.velocity @ [1, 1j])[faced]
        group = np.full(len(frame), ALONE) if tracks.group is None else tracks.group
        persons = Persons(
            place, velocity, yaw, goes_on, lead[party], 0 * slot, tracks.who + 1, group
        )
        order = np.argsort(keys := slot * frames + frame)
        return Reel(keys[order], Persons._make(c[order] for c in persons), frames, motion.step)


def _slots(firsts: Array, lasts: Array) -> Array:
    """A slot for each person, from as few as will do."""
    found, busy = np.zeros(len(firsts), int), list[tuple[int, int]]()
    for person in np.argsort(firsts, kind="stable"):
        vacated = busy and busy[0][0] < firsts[person]
        found[person] = heapq.heappop(busy)[1] if vacated else len(busy)
        heapq.heappush(busy, (lasts[person], found[person]))
    return found
