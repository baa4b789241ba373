"""Many ways that the routes may take, drawn once, so that a step only looks them up."""

import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.people.crowd.space import Space
from realgap.people.patterns import Patterns, Point, Route

_PITCH = 0.25  # m between the points of a way
_WAYS = 2000  # about, in all
_LANES = 0.2  # of a gate's length: how far across it a party strays between coming and going


class Way(NamedTuple):
    route: str
    spots: tuple[str, ...]  # at which it stops, in order
    stands_for: float  # the share of the route's ways with just these stops
    corners: Array
    halts: tuple[int, ...]  # the corners that are stops


@dataclass(frozen=True, eq=False)
class Ways:
    each: tuple[Way, ...]
    points: Array  # of all ways, end to end
    first: Array  # (way,) among the points
    length: Array  # (way,) m
    halts: Array  # (way, stop): m along it; after its own stops, infinity
    spots: Array  # (way, stop): which spot

    @classmethod
    def of(cls, patterns: Patterns, space: Space) -> Self:
        total = sum(route.per_hour for route in patterns.routes.values())
        each = tuple(
            way
            for name, route in patterns.routes.items()
            if route.per_hour > 0 and _joined(name, patterns, space)
            for way in _ways(name, patterns, space, _WAYS * route.per_hour / total)
        )
        if not each:
            raise InputError("the patterns have no route that people can take.")
        names = {name: index for index, name in enumerate(patterns.spots)}
        halts = np.full((len(each), 1 + max(len(way.spots) for way in each)), np.inf)
        spots, lines, length = np.zeros(halts.shape, int), [], np.empty(len(each))
        for row, way in enumerate(each):
            along = np.append(0, abs(np.diff(way.corners)).cumsum())
            length[row] = along[-1]
            lines.append(
                np.interp(np.arange(0, along[-1] + 2 * _PITCH, _PITCH), along, way.corners)
            )
            halts[row, : len(way.halts)] = along[list(way.halts)]
            spots[row, : len(way.spots)] = [names[name] for name in way.spots]
        first = np.cumsum([0, *map(len, lines[:-1])])
        return cls(each, np.concatenate(lines), first, length, halts, spots)

    def at(self, way: Array, along: Array) -> Array:
        """The place that is so many metres along each way."""
        steps = np.minimum(along, self.length[way]) * (1 / _PITCH)
        whole = steps.astype(int)
        here = self.points[index := self.first[way] + whole]
        return here + (steps - whole) * (self.points[index + 1] - here)


def _places(*points: Point) -> Array:
    return np.array(points, float).reshape(-1, 2) @ [1, 1j]


def _joined(name: str, patterns: Patterns, space: Space) -> bool:
    route = patterns.routes[name]
    gates = (np.mean(patterns.gates[g].ends, axis=0) for g in (route.origin, route.destination))
    places = _places(*gates, *(patterns.spots[spot].centre for spot in route.stops))
    if not (joined := np.ptp(space.region(places)) == 0):
        logging.getLogger("realgap").warning(
            'The route "%s" is left out: walls part its gates or spots from each other.', name
        )
    return bool(joined)


def _outings(route: Route, count: float, rng: np.random.Generator) -> dict[tuple[str, ...], int]:
    """Sets of stops, with how many ways each gets. Even the rarest spot is in some."""
    found = {(): int(np.clip(count, 8, 96))}
    for spot, chance in route.stops.items():
        for _ in range(int(np.clip(count * chance, 4, 48)) if chance > 0 else 0):
            stops = tuple(s for s, p in route.stops.items() if s == spot or rng.random() < p)
            found[stops] = found.get(stops, 0) + 1
    return found


def _ways(name: str, patterns: Patterns, space: Space, count: float) -> Iterator[Way]:
    route, rng = patterns.routes[name], np.random.default_rng(list(name.encode()))
    origin, destination = (
        _places(*patterns.gates[g].ends) for g in (route.origin, route.destination)
    )
    if abs(origin - destination).sum() > abs(origin - destination[::-1]).sum():
        destination = destination[::-1]  # so that people mostly keep their lanes
    entrance, exit_ = origin.mean(), destination.mean()
    for stops, size in _outings(route, count, rng).items():
        lane = (rng.permutation(size) + rng.random(size)) / size
        later = 1 - abs(1 - abs(lane + rng.normal(0, _LANES, size)))
        centres = {spot: complex(*patterns.spots[spot].centre) for spot in stops}
        order = tuple(
            sorted(stops, key=lambda s: abs(centres[s] - entrance) - abs(centres[s] - exit_))
        )
        anchors = [entrance, *(centres[spot] for spot in order), exit_]
        drawn = [
            origin[0] + lane * np.diff(origin),
            *(
                centres[s] + rng.normal(0, patterns.spots[s].spread, (size, 2)) @ [1, 1j]
                for s in order
            ),
            destination[0] + later * np.diff(destination),
        ]
        marks = [_about(a, places, space) for a, places in zip(anchors, drawn, strict=True)]
        legs = [
            space.bends(starts, ends, anchor) if stops else _through(route, anchors, marks, space)
            for (starts, ends), anchor in zip(itertools.pairwise(marks), anchors[1:], strict=True)
        ]
        for k in range(size):
            parts = [np.append(leg[k], mark[k]) for leg, mark in zip(legs, marks[1:], strict=True)]
            halts = tuple(itertools.accumulate(map(len, parts[:-1])))
            yield Way(name, order, 1 / size, np.concatenate([marks[0][k : k + 1], *parts]), halts)


def _about(anchor: complex, places: Array, space: Space) -> Array:
    """The places, but none in a wall or shut off from their anchor."""
    middle = np.array([anchor])
    return space.snapped(np.where(space.region(places) == space.region(middle), places, middle))


def _through(route: Route, gates: list[complex], marks: list[Array], space: Space) -> list[Array]:
    """The route's own bends, each party to its side of them, as far as the walls allow."""
    starts, ends = marks
    found: list[Array] = [np.zeros(0, complex)] * len(starts)
    left, via = np.arange(len(starts)), _places(*route.via)
    along = abs(np.diff([gates[0], *via, gates[1]])).cumsum()
    share = along[:-1] / max(along[-1], 1e-9)
    sides = np.outer(starts - gates[0], 1 - share) + np.outer(ends - gates[1], share)
    for factor in (0.8, 0.4, 0.0) if len(via) else ():
        line = np.c_[starts[left], space.snapped(via + factor * sides[left]), ends[left]]
        clear = space.sees(line[:, :-1], line[:, 1:]).all(axis=1)
        for row, own in zip(left[clear], line[clear], strict=True):
            found[row] = own[1:-1]
        left = left[~clear]
    for row, own in zip(left, space.bends(starts[left], ends[left], gates[1]), strict=True):
        found[row] = own
    return found
