"""From which gate to which parties go, how often, and which way."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from scipy.spatial import cKDTree

from realgap.arrays import Array
from realgap.errors import several
from realgap.people.learning.gates import distances
from realgap.people.learning.hours import arrival_hours
from realgap.people.learning.seen import Seen
from realgap.people.patterns import FEWEST, Gate, Point, Route, point

_AT_GATE = 1.0  # m
_WAYPOINTS = 7
_STRAIGHT = 0.6  # m by which a way may bow and still need no waypoint


@dataclass(frozen=True, eq=False)
class Journeys:
    """By party. One that the recording shows only half of counts for half a journey."""

    gates: Array  # (party, 2): its origin and its destination
    weight: Array
    route: Array  # counted from 0, the most used first


def journeys_of(seen: Seen, gates: dict[str, Gate]) -> Journeys:
    """A party that was cut off goes on like the whole one that moved most like it there."""
    motion, ends = seen.motion, seen.ends
    lines = np.array([gate.ends for gate in gates.values()])
    away = distances(motion.tracks.position[ends.ravel()], lines).reshape(len(ends), 2, -1)
    chosen, cut = away.argmin(2), seen.cut & (away.min(2) > _AT_GATE)
    state = np.c_[motion.tracks.position, 3 * motion.velocity]
    known = np.flatnonzero(~cut.any(1)[motion.party] & motion.moving)
    if len(known) and cut.any():
        known = known[:: max(1, len(known) // 50_000)]
        like = motion.party[known[cKDTree(state[known]).query(state[ends[cut]])[1]]]
        chosen[cut] = chosen[like, np.nonzero(cut)[1]]
    unseen = (np.take_along_axis(away, chosen[..., None], 2)[..., 0] - _AT_GATE).clip(0).sum(1)
    walked = seen.walked[ends[:, 1]] + _AT_GATE
    weight = walked / (walked + unseen)
    pair = np.unique(chosen, axis=0, return_inverse=True)[1]
    rank = np.argsort(np.argsort(-np.bincount(pair, weight), kind="stable"))
    return Journeys(chosen, weight, rank[pair])


def learn_routes(
    seen: Seen, gates: dict[str, Gate], journeys: Journeys, paces: Array, shape: Any
) -> dict[str, Route]:
    """In the order of `journeys.route`, and as yet without their stops."""
    names, routes, hours = list(gates), {}, arrival_hours(seen, journeys.route)
    for index, pace in enumerate(paces):
        own = np.flatnonzero(journeys.route == index)
        origin, destination = (names[gate] for gate in journeys.gates[own[0]])
        few = "" if len(own) >= FEWEST else ": too few to show their way, pace or stops"
        routes[f"{origin} to {destination}"] = Route(
            origin,
            destination,
            per_hour=float(3600 * journeys.weight[own].sum() / seen.seconds),
            via=_via(seen, own[journeys.weight[own] > 0.9], shape),
            pace=float(pace),
            hours=hours[index],
            seen=len(own),
            evidence=f"{len(own)} of {several(len(journeys.route), 'party')}{few}",
        )
    return routes


def _via(seen: Seen, parties: Array, shape: Any) -> tuple[Point, ...]:
    """The bends in the mean of their ways."""
    if len(parties) < FEWEST:
        return ()
    ways, places = [], seen.motion.tracks.position
    for first, last in seen.ends[parties[:: max(1, len(parties) // 200)]]:
        walked = seen.walked[first : last + 1]
        marks = np.linspace(0, walked[-1], _WAYPOINTS + 2)
        ways.append([np.interp(marks, walked, axis) for axis in places[first : last + 1].T])
    bends = shapely.get_coordinates(shapely.LineString(np.mean(ways, 0).T).simplify(_STRAIGHT))[
        1:-1
    ]
    return tuple(map(point, bends[shapely.contains_xy(shape, *bends.T)]))
