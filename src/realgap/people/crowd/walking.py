"""One step of everyone who follows the patterns, in all worlds at once."""

import numpy as np

from realgap.arrays import Array
from realgap.people.crowd import steering
from realgap.people.crowd.arriving import stays
from realgap.people.crowd.cast import Cast, entered
from realgap.people.crowd.jostling import Near
from realgap.people.crowd.scene import FREE, Manner, Scene, Walkers, put, taken
from realgap.people.crowd.space import SQUEEZE, unit
from realgap.people.crowd.steering import Boxes, Movers, chosen
from realgap.people.crowd.velocities import EASE, GATHER, PATIENCE, velocities
from realgap.people.patterns import BODY, MOVING

_LOOK = 1.2  # m along the way, to the point that a party heads for
_THERE = 0.3  # m from a stop or a gate
_GIVING_UP = 30.0  # s of getting nowhere, after which a party leaves the scene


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
    velocity, unhindered = velocities(cast, scene, near, inside, wanted, robot, seconds)
    place = persons.place + velocity * (seconds * present)
    place = near.parted(place, np.where(parties.stay > 0, 0.2, 1.0)[party])
    place = np.where(present, _kept_out(place, cast, scene, robot, boxes), persons.place)
    onward = wanted.conj() / np.maximum(abs(wanted), MOVING) ** 2
    lost = ((unhindered - velocity) * onward[party]).real
    velocity = np.where(present, (place - persons.place) * (1 / seconds), persons.velocity)
    moved = cast.mean(place)
    changed, gone = _advanced(cast, scene, moved, wanted, inside, time, seconds)
    facing = np.where(parties.stay[party] > 0, moved[party] - place, velocity)
    turn = np.angle(facing * np.exp(-1j * persons.yaw)) * (abs(facing) > MOVING)
    after = put(
        walkers.persons,
        cast.rows,
        place=place,
        velocity=velocity,
        yaw=(persons.yaw + turn * min(1, seconds / EASE) + np.pi) % (2 * np.pi) - np.pi,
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
    end = np.minimum(ways.halts[parties.way, parties.stop], ways.length[parties.way])
    left = end - parties.along
    look = np.minimum(left.clip(0), np.maximum(_LOOK / (1 + parties.stuck), _THERE))
    phase = 2 * np.pi * parties.trait(3)
    sway = scene.patterns.walking.sway * 2**0.5 * np.sin(phase + time * (0.6 + parties.temper))
    speed = parties.speed * cast.manner.pace * np.exp(sway) * (parties.stay <= 0)
    ahead = ways.at(parties.way, parties.along + look)
    # Once it has stepped aside, a party keeps to its new line for a while.
    aim, line = ahead - cast.middle, ahead - ways.at(parties.way, parties.along)
    roomy = (scene.space.clearance(cast.middle + line) > BODY) & (left > 3 * _LOOK)
    wanted = unit(aim + 1.5 * line * roomy) * speed
    if boxes is None:
        return wanted
    movers = Movers(cast.middle, wanted, scene.width(parties))
    return steering.round_boxes(movers, left, chosen(boxes, cast.home), scene.space)


def _kept_out(place: Array, cast: Cast, scene: Scene, robot: Movers, boxes: Boxes | None) -> Array:
    """Nobody steps into the robot, a thing or a wall. If the robot drives into them, they stay."""
    centre = robot.place[cast.world]
    least = np.minimum(robot.width[cast.world] + BODY + 0.02, abs(cast.persons.place - centre))
    place = place + unit(place - centre) * (least - abs(place - centre)).clip(0)
    if boxes:
        apart, away = steering.from_boxes(place, chosen(boxes, cast.world))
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
    slack = _THERE + np.minimum(stuck, PATIENCE)  # a place that is taken is not fought for
    stops = np.flatnonzero(walks & (halt - along < slack))
    stay, stop = (parties.stay - seconds).clip(0), parties.stop.copy()
    heading = unit(parties.heading + unit(wanted) * min(1, seconds / GATHER))
    manner = cast.manner._replace(daytime=cast.manner.daytime + time).of(stops)
    stay[stops] = stays(scene, taken(parties, stops), manner, scene.demand.stays)
    heading[stops] *= np.exp(1j * np.pi * (parties.temper[stops] - 0.5))
    stop[stops], along[stops], stuck[stops] = stop[stops] + 1, halt[stops], 0
    at_gate = length - along < _THERE / 2 + np.minimum(stuck, PATIENCE) * _THERE
    gone = (walks & np.isinf(halt) & at_gate) | (stuck > _GIVING_UP)
    return {"along": along, "stop": stop, "stay": stay, "heading": heading, "stuck": stuck}, gone
