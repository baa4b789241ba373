"""From where a party wants to go, to each member's velocity among the others and the robot."""

import numpy as np
from scipy.special import ndtri

from realgap.arrays import Array
from realgap.people.crowd import jostling, steering
from realgap.people.crowd.cast import Cast
from realgap.people.crowd.jostling import Near
from realgap.people.crowd.neighbours import pairs, summed
from realgap.people.crowd.scene import Scene
from realgap.people.crowd.space import SQUEEZE, limited, unit
from realgap.people.crowd.steering import Movers, chosen
from realgap.people.patterns import BODY, MOVING

EASE = 0.3  # s in which a velocity is taken up
GATHER = 0.8  # s in which a member regains their place
PATIENCE = 3.0  # s of getting nowhere, after which a party squeezes through
_SIGHT = 5.0  # m
_NEARBY = np.linspace(-3, 1, 17)  # m along a way from its party, where a straggler may rejoin it
_SLIPPING = 0.5  # of strangers who ignore a pair, the share who pass through each metre of its gap


def velocities(
    cast: Cast,
    scene: Scene,
    near: Near,
    inside: Array,
    wanted: Array,
    robot: Movers,
    seconds: float,
) -> tuple[Array, Array]:
    """Of each person; and what they would have been with no robot."""
    persons, parties, party = cast.persons, cast.parties, cast.party
    movers = Movers(cast.middle, cast.mean(persons.velocity), scene.width(parties))
    lean = 0.5 * float(ndtri(min(max(scene.patterns.passing.right, 0.02), 0.98)))
    added = _for_others(cast, scene, movers, inside, wanted, lean)
    heeds = parties.trait(1) < cast.manner.heed
    room = BODY + cast.manner.robot_room
    rows, for_robot = steering.aside(
        movers._replace(velocity=wanted), chosen(robot, cast.home), room, lean, scene.space
    )
    further = added + summed(rows, for_robot * heeds[rows], len(added))
    own, stands = _pushed(cast, scene, near, wanted), parties.stay > 0
    towards, touch = robot.place[cast.world] - persons.place, robot.width[cast.world] + BODY
    gap = abs(towards) - touch
    shy = -unit(towards) * jostling.push(gap) * ((heeds | ~stands)[party] & (gap < 3 * BODY))
    fastest = (1.2 * np.maximum(abs(wanted), 0.5))[party]

    def eased(aside: Array, pushed: Array) -> Array:
        aim = limited(steering.course(wanted, aside)[party] + pushed, fastest)
        return persons.velocity + (aim - persons.velocity) * min(1, seconds / EASE)

    aimed = eased(further, own + shy)
    most = near.limits(persons.place, unit(aimed), wanted[party])
    most = np.maximum(most, np.where(parties.stuck < PATIENCE, 0, 2 * MOVING)[party])
    halted = jostling.behind(towards * unit(aimed).conj(), touch, jostling.PASSING)
    return limited(aimed, np.minimum(most, halted + MOVING)), limited(eased(added, own), most)


def _minded(cast: Cast, scene: Scene, one: Array, other: Array) -> Array:
    """Whether each two parties keep out of each other's midst, as most do."""
    groups = scene.patterns.groups
    careless = groups.crossed / (_SLIPPING * min(max(groups.spacing - 2.25 * BODY, 0.1), 0.6))
    respect, luck = cast.manner.respect * (1 - careless), cast.parties.trait(2)
    chance = luck[one] + luck[other]
    return chance - (chance > 1) < respect[one]


def _for_others(
    cast: Cast, scene: Scene, movers: Movers, inside: Array, wanted: Array, lean: float
) -> Array:
    """What each party adds to the velocity that it wants, to pass the others."""
    shown, size, passing = np.flatnonzero(inside), cast.parties.size, scene.patterns.passing
    a, b = (shown[rows] for rows in pairs(cast.home[shown], cast.middle[shown], _SIGHT))
    rows = np.flatnonzero(_minded(cast, scene, a, b) | (size[a] + size[b] == 2))
    a, b = np.append(a[rows], b[rows]), np.append(b[rows], a[rows])
    room = (passing.room + passing.least) / 2 * cast.manner.room
    mine = chosen(movers._replace(velocity=wanted), a)
    rows, added = steering.aside(mine, chosen(movers, b), room[a], lean, scene.space)
    return summed(a[rows], added, len(wanted))


def _pushed(cast: Cast, scene: Scene, near: Near, wanted: Array) -> Array:
    """Each person's own velocity: to their place in the party, and off people and walls."""
    persons, parties, party = cast.persons, cast.parties, cast.party
    spoke, stands = cast.middle[party] - persons.place, (parties.stay > 0)[party]
    shape = scene.shapes[stands.astype(int), parties.size[party], persons.rank]
    slack = spoke + shape * scene.formation(parties, cast.middle)[party]
    clearance, inward = scene.space.walls(persons.place)
    one, other = party[near.one], party[near.other]
    minds = _minded(cast, scene, one, other) & (parties.stuck < PATIENCE)[one]
    own = slack * (1 / GATHER) + near.pushes(persons.place, spoke, minds)
    # Someone who has a wall in their face, as beside a door, goes back to the party's way.
    aim = unit(wanted[party] + own)
    rows = np.flatnonzero((clearance < 3 * BODY) & ((aim * inward.conj()).real < -0.7) & ~stands)
    way, along = parties.way[party[rows]], parties.along[party[rows]]
    tried = (
        scene.ways.at(way[:, None], (along[:, None] + _NEARBY).clip(0)) - persons.place[rows, None]
    )
    back = tried[np.arange(len(rows)), abs(tried).argmin(axis=1)]
    own[rows] += limited(4 * back, 1 + abs(own[rows] + wanted[party[rows]]))
    own += inward * jostling.push(clearance - SQUEEZE)
    return np.where(stands, own - limited(own, MOVING), own)  # who stands does not fidget
