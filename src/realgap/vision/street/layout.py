"""From drawn values to what stands where. The camera is at x = 0, and the road runs along x."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from realgap.parameters import Randomness
from realgap.vision.street import roadside
from realgap.vision.street.classes import Class
from realgap.vision.street.parts import Look, Parts, Prop
from realgap.vision.street.people import MOVING, POSES, person
from realgap.vision.street.vehicles import SHAPES, varied, vehicle
from realgap.vision.synthesis.scene import generator

Values = Mapping[str, float]

ENDS = (-60.0, 120.0)  # m, where buildings close the street
_BUSY = (-25.0, 80.0)  # m, the stretch that has vehicles, people, trees and poles
_SIDE_STREET = 4.0  # m, half its width
_ZEBRA, _BAY, _KERB, _WIDE = 3.0, 2.7, 0.13, 60.0  # m
_PAINT = Look((0.88, 0.88, 0.84), "grain")


@dataclass(frozen=True)
class Plan:
    """The road's measures, in metres."""

    lanes: int  # each way
    lane: float  # its width
    kerb: float  # from the middle of the road
    wall: float
    junction: float  # the x of the side street's middle
    keep: int  # the sign of y on the side that traffic keeps to, when it heads along x

    @classmethod
    def of(cls, values: Values) -> "Plan":
        lanes, lane = round(values["street.road.lanes"]), values["street.lane.width"]
        kerb = lanes * lane + (_BAY if values["street.parking.density"] else 0.3)
        wall, keep = kerb + values["street.pavement.width"], values["street.road.left"] >= 0.5
        return cls(lanes, lane, kerb, wall, values["street.junction.distance"], 1 if keep else -1)

    @property
    def own_lane(self) -> float:
        """The y of the camera's lane, which is the outer one."""
        return self.keep * (self.lanes - 0.5) * self.lane

    @property
    def zebra(self) -> tuple[float, float]:
        """The crossing lies just before the side street."""
        return self.junction - _SIDE_STREET - 1 - _ZEBRA, self.junction - _SIDE_STREET - 1

    def clear(self, x: float, reach: float) -> bool:
        """Whether something that reaches so far from x leaves the crossing and junction free."""
        return x + reach < self.zebra[0] - 1 or x - reach > self.junction + _SIDE_STREET + 1


def laid_out(values: Values, luck: Randomness) -> Parts:
    """Each kind of prop has luck of its own, so that a change to one leaves the rest in place."""
    plan = Plan.of(values)
    return Parts.of(
        [
            prop
            for make in (_ground, _buildings, _furniture, _traffic, _people)
            for prop in make(plan, values, generator(luck, make.__name__))
        ]
    )


def _facing(side: int) -> float:
    """The yaw of what faces the road from this side."""
    return -side * math.pi / 2


def _ground(plan: Plan, values: Values, rng: Generator) -> Iterator[Prop]:
    road, pavement = Prop(Class.ROAD), Prop(Class.PAVEMENT)
    dark, pale, warm = rng.uniform((0.36, 0.58, 0), (0.5, 0.74, 0.06)).tolist()
    tiles = (ENDS[1] - ENDS[0]) / 9, 2 * _WIDE / 9
    road.box(ENDS, (-_WIDE, _WIDE), (-0.2, 0), Look((dark, dark, dark + 0.015), "grain", tiles))
    paint = 0.0, 0.004
    for y in plan.lane * np.arange(1 - plan.lanes, plan.lanes):
        for x in np.arange(_BUSY[0] + rng.uniform(0, 6), ENDS[1] - 3, 6).tolist():
            if plan.clear(x, 1.5):
                road.box((x - 1.5, x + 1.5), (y - 0.07, y + 0.07), paint, _PAINT)
    for y in np.arange(0.4 - plan.kerb, plan.kerb - 0.6, 1).tolist():
        road.box(plan.zebra, (y, y + 0.5), paint, _PAINT)
    for along in _blocks(plan, _SIDE_STREET):
        slabs = Look((pale + warm, pale, pale - warm), "slabs", ((along[1] - along[0]) / 3, 18))
        for side in (-1, 1):
            edge = side * (plan.kerb + 0.2)
            pavement.box(along, (edge, side * _WIDE), (0, _KERB), slabs)
            pavement.box(along, (side * plan.kerb, edge), (0, _KERB), Look((pale + 0.06,) * 3))
    yield from (road, pavement)


def _blocks(plan: Plan, gap: float) -> list[tuple[float, float]]:
    return [(ENDS[0], plan.junction - gap), (plan.junction + gap, ENDS[1])]


def _buildings(plan: Plan, values: Values, rng: Generator) -> Iterator[Prop]:
    def one(width: float) -> Prop:
        height = values["street.buildings.height"] * rng.uniform(0.65, 1.35)
        return roadside.building(width, height, rng)

    gap, behind = _SIDE_STREET + 2.5, plan.wall + roadside.DEPTH
    for side in (-1, 1):
        for first, last in _blocks(plan, gap):
            edges = np.cumsum([0, *rng.uniform(1, 2, math.ceil((last - first) / 14))])
            edges = (first + edges / edges[-1] * (last - first)).tolist()
            for a, b in pairwise(edges):
                y = side * (plan.wall + rng.uniform(0, 0.6))
                yield one(b - a).at((a + b) / 2, y, yaw=_facing(side))
        for x, yaw in ((plan.junction - gap, 0), (plan.junction + gap, math.pi)):
            yield one(_WIDE - behind).at(x, side * (behind + _WIDE) / 2, yaw=yaw)
        yield one(2 * gap).at(plan.junction, side * _WIDE, yaw=_facing(side))
    for x, yaw in zip(ENDS, (0, math.pi), strict=True):
        yield one(2 * plan.wall + 2).at(x, 0, yaw=yaw)


def _furniture(plan: Plan, values: Values, rng: Generator) -> Iterator[Prop]:
    """Along each kerb, every third place has a lamp, and the others a tree, a sign or nothing."""
    for side in (-1, 1):
        y, oncoming = side * (plan.kerb + 0.5), math.pi * (side == plan.keep)
        yield roadside.signal(rng).at(plan.zebra[0] - 0.5, y, _KERB, oncoming)
        for place, x in enumerate(np.arange(_BUSY[0] + rng.uniform(0, 20), _BUSY[1], 7).tolist()):
            if not plan.clear(x, 0.5):
                continue
            if place % 3 == 0:
                yield roadside.lamp_post().at(x, y, _KERB, _facing(side))
            elif rng.random() < values["street.trees.density"]:
                yield roadside.tree(rng).at(x, y, _KERB)
            elif rng.random() < 0.3:
                yield roadside.sign(rng).at(x, y, _KERB, oncoming)


def _traffic(plan: Plan, values: Values, rng: Generator) -> Iterator[Prop]:
    shares = np.cumsum([values[f"vehicle.{name}.share"] for name in SHAPES])
    if not shares[-1]:
        return

    def one(driven: bool) -> tuple[Prop, float]:
        name = list(SHAPES)[np.searchsorted(shares, rng.random() * shares[-1], "right")]
        shape = varied(SHAPES[name][1], values[f"vehicle.{name}.variety"], rng)
        return vehicle(name, shape, rng, driven), shape.length / 2

    moving, parked = values["street.traffic.density"], values["street.parking.density"]
    rows = [((lane + 0.5) * plan.lane, moving, True) for lane in range(plan.lanes)]
    for out, density, driven in [*rows, (plan.kerb - _BAY / 2, parked, False)]:
        for side in (-1, 1):
            x, y = _BUSY[0] + rng.uniform(0, 6), side * out
            while x < _BUSY[1]:
                if rng.random() >= density:
                    x += 6
                    continue
                prop, reach = one(driven)
                x += reach
                if plan.clear(x, reach) and not (y == plan.own_lane and abs(x) < reach + 5):
                    yaw = math.pi * (side != plan.keep) + rng.normal(0, 0.012)
                    yield prop.at(x, y + rng.uniform(-0.1, 0.1), yaw=yaw)
                x += reach + rng.uniform(0.7, 2) + 2 * driven
    for side in (-1, 1):  # and across the junction
        if rng.random() < 2 * moving and abs(plan.junction) > 2 * _SIDE_STREET:
            x, y = plan.junction + side * _SIDE_STREET / 2, rng.uniform(-plan.wall, plan.wall)
            yield one(True)[0].at(x, y, yaw=plan.keep * _facing(side))


def _people(plan: Plan, values: Values, rng: Generator) -> Iterator[Prop]:
    """They stand in places a metre apart, so that no two overlap."""
    density, poses = values["street.people.density"], [*POSES, *MOVING, *MOVING]
    places = np.arange(*_BUSY)
    for side in (-1, 1):
        for x in places[rng.random(len(places)) < density].tolist():
            name, y = poses[rng.integers(len(poses))], rng.uniform(plan.kerb + 1.1, plan.wall - 0.4)
            yaw = rng.normal(math.pi * rng.integers(2), 0.2 if name in MOVING else 2)
            if abs(x - plan.junction) > _SIDE_STREET + 0.5:
                yield person(name, rng).at(x, side * y, _KERB, yaw)
    places = np.arange(0.6 - plan.kerb, plan.kerb - 0.5)
    for y in places[rng.random(len(places)) < 2 * density].tolist():
        x, name = rng.uniform(*plan.zebra), MOVING[rng.integers(len(MOVING))]
        if math.hypot(x, y - plan.own_lane) > 3:
            yield person(name, rng).at(x, y, yaw=rng.normal(_facing(rng.choice((-1, 1))), 0.2))
