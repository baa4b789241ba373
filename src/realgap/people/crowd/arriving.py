"""Parties that come in at the gates, and those that are already there at the start."""

import math

import numpy as np

from realgap.arrays import Array
from realgap.parameters import Randomness
from realgap.people.crowd.demand import looked_up
from realgap.people.crowd.scene import FREE, Manner, Parties, Persons, Scene, Walkers, put, taken
from realgap.people.crowd.space import unit
from realgap.people.tracks import ALONE

# A world's parties take their chances from these strides round a circle, not independently, so
# that even a short run has the learned shares of ways, sizes, speeds and stays.
_STRIDES = np.array([(5**0.5 - 1) / 2, 2**0.5, 3**0.5, 7**0.5])


def under_way(scene: Scene, manner: Manner, slots: int) -> Walkers:
    """People as one would find them at a random moment. None is `present` yet."""
    shape = (len(manner.pace), slots)
    spot, real, whole = np.zeros(shape, complex), np.zeros(shape), np.zeros(shape, int)
    persons = Persons(spot, spot, real, real > 0, whole + FREE, whole, whole, whole)
    parties = Parties(whole, whole, real, whole, real, real, spot, real, real, real)
    nobody = Walkers(persons, parties, *np.zeros((3, shape[0]), int))
    expected = scene.demand.there.total[scene.demand.part(manner.daytime)] * manner.density
    keys = _keys(manner).fold("start")[:, None]
    come = keys.uniform(np.arange(slots)) < (expected / slots)[:, None]
    return _admitted(nobody, come.sum(axis=1), scene, manner, midway=True)


def arrived(walkers: Walkers, scene: Scene, manner: Manner, seconds: float) -> Walkers:
    """With the parties that come in the next `seconds`, as far as there are slots for them."""
    manner = manner._replace(daytime=manner.daytime + walkers.steps * seconds)
    rate = scene.demand.coming.total[scene.demand.part(manner.daytime)] * manner.density
    chance = _keys(manner).uniform(walkers.steps)
    count = np.floor(rate * seconds + chance).astype(int)
    return _admitted(walkers, count, scene, manner) if count.any() else walkers


def stays(scene: Scene, parties: Parties, manner: Manner, table: Array) -> Array:
    """The seconds for which each party stands at its next stop. `manner` is of each, as of now."""
    demand, spot = scene.demand, scene.ways.spots[parties.way, parties.stop]
    seconds = table[spot, looked_up((parties.luck + parties.stop * math.e) % 1)]
    stops = parties.trait(5) < manner.stopping[np.arange(len(spot)), demand.lure[spot]]
    return seconds * demand.longer[demand.part(manner.daytime), spot] * manner.stay * stops


def _keys(manner: Manner) -> Randomness:
    return Randomness(manner.arrangement.astype(np.uint64)).fold("people")


def _counted(counts: Array) -> tuple[Array, Array]:
    """For so many of each: which each belongs to, and its place among its own."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (counts.cumsum() - counts)[owner]


def _drawn(scene: Scene, manner: Manner, number: Array, midway: bool) -> Parties:
    """The parties that have these numbers in their worlds. `manner` is of each."""
    demand, ways, keys = scene.demand, scene.ways, _keys(manner)
    chances = (keys[:, None].uniform(np.arange(4)) + number[:, None] * _STRIDES).T % 1
    own, choice = keys.fold("party").fold(number), demand.there if midway else demand.coming
    stop, way = np.divmod(choice.pick(demand.part(manner.daytime), chances[0]), len(demand.order))
    way, zero = demand.order[way], np.zeros(len(way))
    size = 1 + (chances[1][:, None] > demand.sizes[way, :-1]).sum(axis=1)
    speed = (demand.met_speeds if midway else demand.speeds)[looked_up(chances[2])]
    speed = speed * demand.pace[way] * scene.paces[size]
    made = Parties(
        size, way, zero, stop, zero, speed, zero, zero, chances[3], own.uniform("temper")
    )
    if midway:
        stands = np.isfinite(halt := ways.halts[way, stop])
        along = np.where(stands, halt, own.uniform("along") * ways.length[way])
        stay = stands * stays(scene, made, manner, demand.met_stays)
        size = np.where(stands & (stay == 0), 0, size)  # it did not stop, so it has gone by now
        stop = (ways.halts[way] <= along[:, None]).sum(axis=1)
        made = made._replace(size=size, along=along, stay=stay, stop=stop)
    ahead = unit(ways.at(way, made.along + 1) - ways.at(way, made.along))
    facing = np.exp(2j * np.pi * made.temper)
    return made._replace(heading=np.where((made.stay > 0) | (ahead == 0), facing, ahead))


def _admitted(
    walkers: Walkers, count: Array, scene: Scene, manner: Manner, midway: bool = False
) -> Walkers:
    """With `count` more parties in each world, less those for which no slots are left."""
    persons, parties, steps, arrivals, heads = walkers
    world, nth = _counted(count)
    number = arrivals[world] + nth
    new = _drawn(scene, manner.of(world), number, midway)
    free = persons.lead == FREE
    vacant, room = np.flatnonzero(free), free.sum(axis=1)
    before = new.size.cumsum() - new.size
    before -= before[np.arange(len(world)) - nth]  # people who come earlier, in the same world
    fits = np.flatnonzero((before + new.size <= room[world]) & (new.size > 0))
    new, world, number, before = taken(new, fits), world[fits], number[fits], before[fits]
    party, rank = _counted(new.size)
    first = (room.cumsum() - room)[world] + before
    middle, walking = scene.ways.at(new.way, new.along), new.stay <= 0
    shape = scene.shapes[(~walking).astype(int)[party], new.size[party], rank]
    offset = shape * scene.formation(new, middle)[party]
    heading = new.heading[party]
    persons = put(
        persons,
        vacant[first[party] + rank],
        place=scene.space.snapped(middle[party] + offset),
        velocity=(new.speed * manner.pace[world] * walking)[party] * heading,
        yaw=np.angle(np.where(walking[party] | (offset == 0), heading, -offset)),
        lead=vacant[first][party] % free.shape[1],
        rank=rank,
        number=1 + (heads[world] + before)[party] + rank,
        group=np.where(new.size > 1, 1 + number, ALONE)[party],
    )
    heads = heads + np.bincount(world[party], minlength=len(heads))
    return Walkers(
        persons, put(parties, vacant[first], **new._asdict()), steps, arrivals + count, heads
    )
