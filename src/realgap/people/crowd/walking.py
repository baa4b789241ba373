"""One step of everyone who follows the patterns, in all worlds at once."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from realgap.arrays import Array
from realgap.people.crowd import jostling, steering
from realgap.people.crowd.arriving import stays
from realgap.people.crowd.jostling import Near
from realgap.people.crowd.neighbours import summed
from realgap.people.crowd.scene import FREE, Manner, Parties, Persons, Scene, Walkers, put, taken
from realgap.people.crowd.space import SQUEEZE, limited, unit
from realgap.people.crowd.steering import Boxes, Movers
from realgap.people.patterns import BODY, MOVING

_LOOK = 1.2  # m along the way, to the point that a party heads for
_THERE = 0.3  # m from a stop or a gate
_EASE = 0.3  # s in which a velocity is taken up
_GATHER = 0.8  # s in which a member regains their place
_PATIENCE = 3.0  # s of getting nowhere, after which a party squeezes through
_GIVING_UP = 30.0  # s of it, after which a party leaves the scene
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
        return cls(rows, persons, world, party, leads, parties, home, taken(manner, home), middle)

    def any_of(self, chosen: Array) -> Array:
        """For each party, whether any of its members is among the chosen."""
        return np.bincount(self.party[chosen], minlength=len(self.leads)) > 0


def entered(cast: Cast, near: Near, robot: Movers, boxes: Boxes | None, least: float) -> Array:
    """For each party, whether it is in view. One that waits comes in once it has room."""
    place, present, party = cast.persons.place, cast.persons.present, cast.party
    waiting = np.flatnonzero(~present)
    world = cast.world[waiting]
    hemmed = abs(place[waiting] - robot.place[world]) < robot.width[world] + 5 * BODY
    if boxes:
        own = Boxes._make(column[world] for column in boxes)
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
        aside = np.exp(2j * np.pi * cast.parties.temper * (tries + 1))[cast.party]
        moved = scene.space.snapped(place + 0.7 * aside)
        place = np.where(inside | ~scene.space.sees(place, moved), place, moved)
        persons = put(walkers.persons, cast.rows, place=place, present=inside, lead=lead)
        walkers = walkers._replace(persons=persons)
        if inside.all():
            break
    return walkers


def walked(
    walkers: Walkers,
    scene: Scene,
    manner: Manner,
    robot: Movers,
    boxes: Boxes | None,
    seconds: float,
) -> tuple[Walkers, Array]:
    """Also gives the seconds that the robot cost each world's people in this step."""
    cast = Cast.of(walkers, manner)
    persons, parties, party = cast.persons, cast.parties, cast.party
    near = Near.of(cast.world, persons.place, party)
    inside = entered(cast, near, robot, boxes, max(scene.patterns.passing.least, 2 * BODY))
    present = inside[party]
    near = near.only(present[near.one] & present[near.other])
    time = walkers.steps[cast.home] * seconds
    wanted = _wanted(cast, scene, boxes, time) * inside
    velocity, unhindered = _velocities(cast, scene, near, inside, wanted, robot, seconds)
    place = persons.place + velocity * (seconds * present)
    place = near.parted(place, np.where(parties.stay > 0, 0.2, 1.0)[party])
    place = np.where(present, _kept_out(place, cast, scene, robot, boxes), persons.place)
    lost = (
        (unhindered - velocity) * (wanted / np.maximum(abs(wanted), MOVING) ** 2).conj()[party]
    ).real
    velocity = np.where(present, (place - persons.place) * (1 / seconds), persons.velocity)
    moved = summed(party, place, len(inside)) / parties.size
    changed, gone = _advanced(cast, scene, moved, wanted, inside, time, seconds)
    facing = np.where(parties.stay[party] > 0, moved[party] - place, velocity)
    turn = np.angle(facing * np.exp(-1j * persons.yaw)) * (abs(facing) > MOVING)
    after = put(
        walkers.persons,
        cast.rows,
        place=place,
        velocity=velocity,
        yaw=(persons.yaw + turn * min(1, seconds / _EASE) + np.pi) % (2 * np.pi) - np.pi,
        present=present & ~gone[party],
        lead=np.where(gone[party], FREE, persons.lead),
    )
    return (
        walkers._replace(
            persons=after,
            parties=put(walkers.parties, cast.leads, **changed),
            steps=walkers.steps + 1,
        ),
        np.bincount(cast.world, lost.clip(0, 1) * seconds, len(walkers.steps)),
    )


def _wanted(cast: Cast, scene: Scene, boxes: Boxes | None, time: Array) -> Array:
    """The velocity of each party, were there nobody else."""
    parties, ways = cast.parties, scene.ways
    left = (
        np.minimum(ways.halts[parties.way, parties.stop], ways.length[parties.way]) - parties.along
    )
    look = np.minimum(left.clip(0), np.maximum(_LOOK / (1 + parties.stuck), _THERE))
    phase = 2000 * np.pi * parties.temper
    sway = 1 + scene.patterns.walking.sway * 2**0.5 * np.sin(phase + time * (0.6 + parties.temper))
    speed = parties.speed * cast.manner.pace * sway.clip(0.3) * (parties.stay <= 0)
    aim = ways.at(parties.way, parties.along + look) - cast.middle
    # Once it has stepped aside, a party keeps to its new line for a while.
    line = ways.at(parties.way, parties.along + look) - ways.at(parties.way, parties.along)
    roomy = (scene.space.clearance(cast.middle + line) > BODY) & (left > 3 * _LOOK)
    wanted = unit(aim + 1.5 * line * roomy) * speed
    if boxes is None:
        return wanted
    own = Boxes._make(column[cast.home] for column in boxes)
    movers = Movers(cast.middle, wanted, scene.widths[0, parties.size])
    return steering.round_boxes(movers, left, own, scene.space)


def _velocities(
    cast: Cast,
    scene: Scene,
    near: Near,
    inside: Array,
    wanted: Array,
    robot: Movers,
    seconds: float,
) -> tuple[Array, Array]:
    """Of each person; and what they would have been with no robot."""
    persons, parties, party, manner = cast.persons, cast.parties, cast.party, cast.manner
    passing, space = scene.patterns.passing, scene.space
    stands, patient = (parties.stay > 0).astype(int), parties.stuck < _PATIENCE
    velocity = summed(party, persons.velocity, len(inside)) / parties.size
    movers = Movers(cast.middle, velocity, scene.widths[stands, parties.size])
    lean = 0.5 * float(ndtri(np.clip(passing.right, 0.02, 0.98)))
    shown = np.flatnonzero(inside)
    added = np.zeros(len(inside), complex)
    added[shown] = steering.among(
        cast.home[shown],
        Movers._make(column[shown] for column in movers),
        wanted[shown],
        (passing.room * manner.room)[shown],
        lean,
        space,
    )
    mine = Movers._make(column[cast.home] for column in robot)
    rows, for_robot = steering.aside(
        movers._replace(velocity=wanted), mine, BODY + manner.robot_room, lean, space
    )
    heeds = parties.temper * 1e3 % 1 < manner.heed
    further = added.copy()
    further[rows] += for_robot * heeds[rows]

    spoke = cast.middle[party] - persons.place
    shape = scene.shapes[stands[party], parties.size[party], persons.rank]
    slack = spoke + shape * scene.formation(parties, cast.middle)[party]
    clearance, inward = space.walls(persons.place)
    respects = patient & (parties.temper * 1e5 % 1 < manner.respect)
    pushed = near.pushes(persons.place, spoke, respects[party])
    own = slack * (1 / _GATHER) + pushed + inward * jostling.push(clearance - SQUEEZE)
    own = np.where(stands[party], own - limited(own, MOVING), own)  # who stands does not fidget
    fastest = (1.2 * np.maximum(abs(wanted), 0.5))[party]
    towards = robot.place[cast.world] - persons.place
    touch = robot.width[cast.world] + BODY
    shy = -unit(towards) * jostling.push(abs(towards) - touch) * (heeds | (stands == 0))[party]
    free, aimed = (
        limited(steering.course(wanted, aside)[party] + push, fastest)
        for aside, push in ((added, own), (further, own + shy * (abs(towards) < touch + 0.6)))
    )
    free, aimed = (
        persons.velocity + (v - persons.velocity) * min(1, seconds / _EASE) for v in (free, aimed)
    )
    most = np.maximum(near.limits(persons.place, aimed), np.where(patient, 0, 2 * MOVING)[party])
    halted = jostling.behind(towards * unit(aimed).conj(), touch, MOVING)
    return limited(aimed, np.minimum(most, halted)), limited(free, most)


def _kept_out(place: Array, cast: Cast, scene: Scene, robot: Movers, boxes: Boxes | None) -> Array:
    """Nobody steps into the robot, a thing or a wall. If the robot drives into them, they stay."""
    centre = robot.place[cast.world]
    least = np.minimum(robot.width[cast.world] + BODY + 0.02, abs(cast.persons.place - centre))
    place = place + unit(place - centre) * (least - abs(place - centre)).clip(0)
    if boxes:
        apart, away = steering.from_boxes(place, Boxes._make(c[cast.world] for c in boxes))
        place = place + away * (BODY - apart).clip(0)
    clearance, inward = scene.space.walls(place)
    return place + inward * (SQUEEZE - clearance).clip(0)


def _advanced(
    cast: Cast,
    scene: Scene,
    middle: Array,
    wanted: Array,
    inside: Array,
    time: Array,
    seconds: float,
) -> tuple[dict[str, Array], Array]:
    """What changes in each party now that it has its new middle, and whether it leaves."""
    parties, ways = cast.parties, scene.ways
    halt, length = ways.halts[parties.way, parties.stop], ways.length[parties.way]
    walks, here = inside & (parties.stay <= 0), ways.at(parties.way, parties.along)
    ahead = unit(ways.at(parties.way, np.minimum(parties.along + _LOOK / 2, halt)) - here)
    gained = ((middle - here) * ahead.conj()).real.clip(0, 2 * abs(wanted) * seconds)
    along = np.minimum(parties.along + gained, halt)
    idle = (gained < 0.05 * seconds) & (parties.stay <= 0)
    stuck = np.where(idle, parties.stuck + seconds, (parties.stuck - 2 * seconds).clip(0))
    slack = _THERE + np.minimum(stuck, _PATIENCE)  # a place that is taken is not fought for
    stops = np.flatnonzero(walks & (halt - along < slack))
    stay, stop = (parties.stay - seconds).clip(0), parties.stop.copy()
    heading = unit(parties.heading + unit(wanted) * min(1, seconds / _GATHER))
    daytime = (cast.manner.daytime + time)[stops]
    stay[stops] = stays(scene, taken(parties, stops), daytime, scene.demand.stays)
    stay[stops] *= cast.manner.stay[stops]
    heading[stops] *= np.exp(1j * np.pi * (parties.temper[stops] - 0.5))
    stop[stops], along[stops], stuck[stops] = stop[stops] + 1, halt[stops], 0
    gone = (walks & np.isinf(halt) & (length - along < slack - _THERE / 2)) | (stuck > _GIVING_UP)
    return {"along": along, "stop": stop, "stay": stay, "heading": heading, "stuck": stuck}, gone
