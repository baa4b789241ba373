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
    anchors: Array  # the middles of its gates and spots
    halts: tuple[int, ...] = ()  # the corners that are stops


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
        drafts = [
            draft
            for name, route in patterns.routes.items()
            if route.per_hour > 0 and _joined(name, patterns, space)
            for draft in _drafts(name, patterns, _WAYS * route.per_hour / total)
        ]
        if not drafts:
            raise InputError("the patterns have no route that people can take.")
        each = tuple(_laid(drafts, patterns, space))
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
    found: dict[tuple[str, ...], int] = {(): int(np.clip(count, 8, 96))}
    for spot, chance in route.stops.items():
        for _ in range(int(np.clip(count * chance, 4, 48)) if chance > 0 else 0):
            stops = tuple(s for s, p in route.stops.items() if s == spot or rng.random() < p)
            found[stops] = found.get(stops, 0) + 1
    return found


def _drafts(name: str, patterns: Patterns, count: float) -> Iterator[Way]:
    """A route's ways as straight lines from gate to spot to gate, with no regard for walls."""
    route, rng = patterns.routes[name], np.random.default_rng(list(name.encode()))
    origin, goal = (_places(*patterns.gates[g].ends) for g in (route.origin, route.destination))
    if abs(origin - goal).sum() > abs(origin - goal[::-1]).sum():
        goal = goal[::-1]  # so that people mostly keep their lanes
    centres = {spot: complex(*patterns.spots[spot].centre) for spot in route.stops}
    onward = {s: abs(at - origin.mean()) - abs(at - goal.mean()) for s, at in centres.items()}
    for stops, size in _outings(route, count, rng).items():
        order = tuple(sorted(stops, key=onward.__getitem__))
        anchors = np.array([origin.mean(), *(centres[spot] for spot in order), goal.mean()])
        lane = (np.arange(size) + rng.random(size)) / size
        later = 1 - abs(1 - abs(lane + rng.normal(0, _LANES, size)))
        spreads = np.reshape([patterns.spots[spot].spread for spot in order], (-1, 2))
        stands = anchors[1:-1] + rng.normal(0, spreads, (size, *spreads.shape)) @ [1, 1j]
        ends = (gate[0] + at * (gate[1] - gate[0]) for gate, at in ((origin, lane), (goal, later)))
        for corners in np.column_stack([next(ends), stands, next(ends)]):
            yield Way(name, order, 1 / size, corners, anchors)


def _laid(drafts: list[Way], patterns: Patterns, space: Space) -> Iterator[Way]:
    """The ways round the walls. No gate or stop is left in a wall, or shut off from its anchor."""
    marks = np.concatenate([draft.corners for draft in drafts])
    anchors = np.concatenate([draft.anchors for draft in drafts])
    marks = space.snapped(np.where(space.region(marks) == space.region(anchors), marks, anchors))
    firsts = np.cumsum([0, *(len(draft.corners) for draft in drafts)])
    legs: dict[int, Array] = {}  # the bends after each mark
    direct = (
        (draft.route, first)
        for draft, first in zip(drafts, firsts[:-1], strict=True)
        if not draft.spots
    )
    for name, own in itertools.groupby(direct, lambda pair: pair[0]):
        rows = np.array([first for _, first in own])
        gates = anchors[rows[0] : rows[0] + 2]
        via = _places(*patterns.routes[name].via)
        legs |= {
            rows[k]: bends for k, bends in _through(via, gates, marks[rows], marks[rows + 1], space)
        }
    rows = np.setdiff1d(np.arange(len(marks)), [*legs, *(firsts[1:] - 1)])
    legs |= dict(
        zip(rows, space.bends(marks[rows], marks[rows + 1], anchors[rows + 1]), strict=True)
    )
    for draft, (first, end) in zip(drafts, itertools.pairwise(firsts), strict=True):
        parts = [np.append(marks[k], legs[k]) for k in range(first, end - 1)]
        halts = tuple(itertools.accumulate(map(len, parts[:-1])))
        yield draft._replace(corners=np.concatenate([*parts, marks[end - 1 : end]]), halts=halts)


def _through(
    via: Array, gates: Array, starts: Array, ends: Array, space: Space
) -> Iterator[tuple[int, Array]]:
    """A route's own bends for those whom the walls let follow them, each to their own side."""
    left, along = np.arange(len(starts)), abs(np.diff([gates[0], *via, gates[1]])).cumsum()
    share = along[:-1] / max(along[-1], 1e-9)
    sides = np.outer(starts - gates[0], 1 - share) + np.outer(ends - gates[1], share)
    for factor in (0.8, 0.4, 0.0) if len(via) else ():
        line = np.c_[starts[left], space.snapped(via + factor * sides[left]), ends[left]]
        clear = space.sees(line[:, :-1], line[:, 1:]).all(axis=1)
        yield from zip(left[clear], line[clear, 1:-1], strict=True)
        left = left[~clear]
