"""What a crowd did at the gates and spots of some patterns: the same for real and simulated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from realgap.arrays import Array
from realgap.people import measures
from realgap.people.learning.gates import distances
from realgap.people.learning.hours import hour_of, watched_hours
from realgap.people.learning.seen import Seen, seen_in
from realgap.people.learning.spots import SHORTEST, stands_of
from realgap.people.measures import Measures
from realgap.people.patterns import Patterns
from realgap.people.tracks import Tracks

_AT_SPOT = 1.0  # m beyond two of its standard deviations


@dataclass(frozen=True, eq=False)
class Portrait:
    seen: Seen
    measures: Measures
    journeys: Array  # (party, 2): the gate nearest to where it came and went; -1 if cut off
    visits: Array  # (spot + 1,): the parties that stood at each, and last those that did elsewhere
    elsewhere: Array  # (party, 2): where those did
    stays: Array  # s that each party stood, of those that did
    hourly: Array  # (24,) parties an hour; NaN where it was not watched
    passes: Array  # m between those who met head-on; negative where they kept to their left
    nearest: Array  # m between each two strangers who came within 2 m
    spacings: Array  # m from walking members of groups to their nearest companions
    approaches: Array  # m from strangers to the middle of two companions, at their closest

    @property
    def uses(self) -> Array:
        """The gate of each coming and going."""
        return self.journeys[self.journeys >= 0]

    @property
    def per_hour(self) -> float:
        """Parties that pass through."""
        return 1800 * len(self.uses) / self.seen.seconds


def portrait(patterns: Patterns, recordings: Sequence[Tracks]) -> Portrait:
    seen = seen_in(recordings)
    motion, lines = seen.motion, np.array([gate.ends for gate in patterns.gates.values()])
    gates = distances(motion.tracks.position[seen.ends.ravel()], lines).argmin(1).reshape(-1, 2)
    stands, parties = stands_of(seen), len(seen.sizes)
    away = [np.full(len(stands.party), _AT_SPOT)]
    for spot in reversed(patterns.spots.values()):
        offset = np.abs(stands.place - spot.centre)
        beyond = np.linalg.norm((offset - 2 * np.array(spot.spread)).clip(0), axis=1)
        away.insert(0, beyond + 0.01 * np.linalg.norm(offset, axis=1))
    where = np.argmin(away, 0)
    stood = np.zeros((len(away), parties))
    np.add.at(stood, (where, stands.party), stands.people * motion.step / seen.sizes[stands.party])
    came, stays, astray = stood >= SHORTEST, stood.sum(0), where == len(away) - 1
    whose, first = np.unique(stands.party[astray], return_index=True)
    met, watched, hourly = measures.meetings(motion), watched_hours(seen), np.full(24, np.nan)
    if watched.any():
        counts = np.bincount(hour_of(seen.clock[seen.ends[~seen.cut[:, 0], 0]]), minlength=24)
        np.divide(3600 * counts, watched, out=hourly, where=watched > 0)
    return Portrait(
        seen,
        measures.measures_of(motion),
        np.where(seen.cut, -1, gates),
        came.sum(1),
        stands.place[astray][first][came[-1, whose]],
        stays[stays >= SHORTEST],
        hourly,
        np.where(met.right, met.distance, -met.distance)[met.head_on],
        met.distance,
        measures.spacings(motion)[1],
        measures.approaches(motion).distance,
    )
