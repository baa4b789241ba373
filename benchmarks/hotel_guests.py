"""The guests of the simulated hotel. JuPedSim moves them; this file only says where they head."""

import math
from dataclasses import dataclass, field

import jupedsim
import numpy as np
import shapely
from hotel_habits import HOUR, WIDTH, Stay
from shapely import affinity

STEP = 0.4  # s between rows
_TICKS = 10  # of JuPedSim, in a step
_SETTLING = 90.0  # s before a clip begins
_FLOOR = shapely.box(0, -2.6, 5, 2.6) | shapely.box(4, -WIDTH / 2, 23, WIDTH / 2)
_LIFTS = ((1.4, 2.3), (3.4, 2.3))
_DOORS = ((9.2, 1), (9.2, -1), (12.8, -1), (16.0, 1), (19.2, 1), (21.8, -1))
_TALKS = ((7.2, -0.38), (14.4, 0.38))  # the middles of conversations
_TALKING = (30.0, 70.0)  # s
_APART = (1.1, 1.3)  # m between two who talk: the robot fits between them
_HOURS = (8, 10, 12, 14, 16, 18)
_BUSY = (1.3, 1.2, 0.8, 0.6, 1.0, 1.3)  # factors on the arrivals at those hours
_PARTIES = 0.11  # a second
_CHATS = 0.04  # a second, at each spot that is free
_PAIRS = 0.25  # of parties
_LIFT_EVERY = 75.0  # s


@dataclass
class Leg:
    """One place for each member of a party, and how long they then stand there."""

    places: list[tuple[float, float]]
    seconds: float = 0.0
    spot: tuple[float, float] | None = None  # of a conversation


@dataclass
class Party:
    number: int
    agents: list[int]
    legs: list[Leg]
    speed: float
    pet: bool = False
    standing: set[int] = field(default_factory=set)
    places: dict[int, tuple[float, float]] = field(default_factory=dict)  # a step ago
    tried: float = 0.0  # s spent on this leg


class Guests:
    """One clip, with things that stay where they are."""

    def __init__(self, daytime: float, things: list[Stay], rng: np.random.Generator) -> None:
        solids = [_outline(stay) for stay in things if stay.habit.thing != "glare"]
        floor = _FLOOR - shapely.union_all([solid.buffer(0.06, 1) for solid in solids])
        self._floor = max(shapely.get_parts(floor), key=lambda part: part.area)
        self._inside = self._floor.buffer(-0.22)
        self._rng, self._busy = rng, np.interp(daytime / HOUR, _HOURS, _BUSY)
        self._narrows = [_beside(*s.bounds) for s in solids if s.bounds[0] > 5]
        model = jupedsim.AnticipationVelocityModel(rng_seed=int(rng.integers(2**31)))
        self._sim = jupedsim.Simulation(model=model, geometry=self._floor, dt=STEP / _TICKS)
        self._stage = self._sim.add_direct_steering_stage()
        self._journey = self._sim.add_journey(jupedsim.JourneyDescription([self._stage]))
        self._parties: list[Party] = []
        self._count = 0

    def rows(self, seconds: float) -> np.ndarray:
        """Columns: step, agent, x, y, group (or -1), and whether it is the pet."""
        rows, first = [], round(_SETTLING / STEP)
        for step in range(first + round(seconds / STEP)):
            self._arrive()
            for party in list(self._parties):
                self._lead(party)
            self._sim.iterate(_TICKS)
            for party in self._parties if step >= first else ():
                group = party.number if len(party.agents) > 1 else -1
                for agent in party.agents:
                    place = self._sim.agent(agent).position
                    rows.append((step - first, agent, *place, group, party.pet))
        return np.array(rows, float)

    def _arrive(self) -> None:
        rng = self._rng
        lift, door = _LIFTS[rng.integers(len(_LIFTS))], _DOORS[rng.integers(len(_DOORS))]
        size = 1 + (rng.random() < _PAIRS)
        if rng.random() < _PARTIES * self._busy * STEP:
            if rng.random() < 0.45:
                self._enter([Leg(_abreast(lift, size)), Leg(_abreast(door, size))])
            else:
                waiting = _abreast((rng.uniform(0.9, 4.1), rng.uniform(0.2, 1.6)), size)
                wait = Leg(waiting, rng.uniform(10, _LIFT_EVERY))
                self._enter([Leg(_abreast(door, size), 1.2), wait, Leg(_abreast(lift, size))])
        taken = {leg.spot for party in self._parties for leg in party.legs}
        for spot in _TALKS:
            if spot not in taken and rng.random() < _CHATS * self._busy * STEP:
                middle = complex(*rng.normal(spot, (0.3, 0.04)))
                half = rng.uniform(*_APART) / 2 * 1j * np.exp(1j * rng.normal(0, 0.3))
                places = [(z.real, z.imag) for z in (middle - half, middle + half)]
                ends = [Leg(_abreast(end, 2)) for end in rng.permutation([lift, door]).tolist()]
                self._enter([ends[0], Leg(places, rng.uniform(*_TALKING), spot), ends[1]])
        if not any(party.pet for party in self._parties) and rng.random() < 0.01 * STEP:
            sniffs = np.c_[np.sort(rng.uniform(1, 22, 6)), rng.uniform(-1, 1, 6)].tolist()
            legs = [Leg([tuple(place)], rng.uniform(1, 5)) for place in sniffs]
            self._enter([Leg([lift]), *legs, Leg([_DOORS[-1]])], pet=True)

    def _enter(self, legs: list[Leg], pet: bool = False) -> None:
        """Nobody comes through a door before which someone stands."""
        others = [self._sim.agent(a).position for party in self._parties for a in party.agents]
        for leg in legs:
            leg.places = [self._reachable(*place) for place in leg.places]
        if any(math.dist(place, other) < 0.7 for place in legs[0].places for other in others):
            return
        agents = [
            self._sim.add_agent(
                jupedsim.AnticipationVelocityModelAgentParameters(
                    position=place,
                    time_gap=0.5,
                    journey_id=self._journey,
                    stage_id=self._stage,
                )
            )
            for place in legs[0].places
        ]
        self._count += 1
        speed = np.clip(self._rng.normal(1.15 - 0.1 * (len(agents) > 1), 0.18), 0.6, 1.6)
        self._parties.append(Party(self._count, agents, legs, speed, pet))

    def _lead(self, party: Party) -> None:
        leg, party.tried = party.legs[0], party.tried + STEP
        agents = [self._sim.agent(number) for number in party.agents]
        left = [math.dist(a.position, place) for a, place in zip(agents, leg.places, strict=True)]
        for rank, (agent, place) in enumerate(zip(agents, leg.places, strict=True)):
            # One who finds their place taken settles for less and less.
            if left[rank] < 0.1 + 0.1 * max(party.tried - 25, 0) + 0.3 * (len(party.legs) == 1):
                party.standing.add(rank)
            agent.target = self._heading(agent.position, place, rank - (len(agents) - 1) / 2, party)
            pace = party.speed * np.clip(1 + 0.5 * (left[rank] - np.mean(left)), 0.5, 1.25)
            agent.model.desired_speed = min(pace, 2 * left[rank]) * (rank not in party.standing)
            # Two streams lock in a gap, until those who are held up turn their shoulders.
            moved = math.dist(agent.position, party.places.get(rank, place))
            party.places[rank] = agent.position
            held = moved < 0.4 * STEP * agent.model.desired_speed
            agent.model.radius = np.clip(agent.model.radius + (-0.04 if held else 0.02), 0.04, 0.2)
        if len(party.standing) == len(agents):
            leg.seconds -= STEP
            if leg.seconds <= 0:
                party.legs, party.standing, party.tried = party.legs[1:], set(), 0.0
        if not party.legs:
            self._parties.remove(party)
            for number in party.agents:
                self._sim.mark_agent_for_removal(number)

    def _heading(
        self, here: tuple[float, float], goal: tuple[float, float], side: float, party: Party
    ) -> tuple[float, float]:
        """Guests keep right, and take the free side of a cart or of a conversation."""
        way = math.copysign(1, goal[0] - here[0])
        talks = [
            _beside(*shapely.MultiPoint(other.legs[0].places).buffer(0.2).bounds)
            for other in self._parties
            if other is not party and other.legs[0].spot and other.standing
        ]
        ahead = [
            (way * (x - here[0]), x, y)
            for x, y in (*self._narrows, *talks)
            if -0.4 < way * (x - here[0]) < min(4, abs(goal[0] - here[0]))
        ]
        if ahead:
            distance, x, y = min(ahead)
            return self._reachable(x + way * (-0.7 if distance > 1.3 else 1), y - 0.15 * way)
        if abs(goal[0] - here[0]) < 3 or party.pet:
            return goal
        return self._reachable(here[0] + 3 * way, -0.5 * way + 0.65 * side)

    def _reachable(self, x: float, y: float) -> tuple[float, float]:
        return shapely.shortest_line(self._inside, shapely.Point(x, y)).coords[0]


def _abreast(middle: tuple[float, float], size: int) -> list[tuple[float, float]]:
    return [(middle[0] + 0.65 * (rank - (size - 1) / 2), middle[1]) for rank in range(size)]


def _outline(stay: Stay) -> shapely.Polygon:
    length, width = stay.habit.size
    box = shapely.box(-length / 2, -width / 2, length / 2, width / 2)
    return affinity.translate(affinity.rotate(box, stay.yaw, use_radians=True), stay.x, stay.y)


def _beside(west: float, south: float, east: float, north: float) -> tuple[float, float]:
    """The middle of the wider gap beside something in the corridor."""
    gap = (north + WIDTH / 2) / 2 if north + south < 0 else (south - WIDTH / 2) / 2
    return (west + east) / 2, gap
