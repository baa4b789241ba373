"""How a party picks its course: it foresees near passes, and steps aside in good time.

The whole party steps aside for the whole of another, so neither is split.
"""

from typing import NamedTuple, TypeVar

import numpy as np

from realgap.arrays import Array
from realgap.people.crowd.space import Space, limited, unit
from realgap.people.patterns import BODY, MOVING

NOWHERE = 1e9  # m along x: where the robot is taken to be when there is none
_HORIZON = 3.0  # s
_HURRY = 0.5  # s: no step aside is planned to take less
_ROUND = 3.0  # m before a thing, at which the way round it begins
_SPARE = BODY + 0.15  # m from a centre to a thing that it passes


class Movers(NamedTuple):
    """Parties, or robots."""

    place: Array
    velocity: Array
    width: Array  # m from the middle to the outermost centre


class Boxes(NamedTuple):
    """The things that stand on the floor, (world, thing) or (person, thing)."""

    place: Array
    turn: Array  # the direction of the length
    half: Array  # half the length + i half the width
    there: Array


Many = TypeVar("Many", Movers, Boxes)


def chosen(many: Many, rows: Array) -> Many:
    return type(many)._make(column[rows] for column in many)


def aside(
    mine: Movers, theirs: Movers, room: Array, lean: float, space: Space
) -> tuple[Array, Array]:
    """Those of `mine` that would pass theirs too near, and the velocity that each should add.

    `lean` is the metres by which they would rather keep right in a head-on meeting.
    """
    closing = mine.velocity - theirs.velocity
    speed = np.maximum(abs(closing), 1e-3)
    seen = (theirs.place - mine.place) * closing.conj() * (1 / speed)  # ahead, and to the left
    need = room + mine.width + theirs.width
    time = seen.real / speed
    rows = np.flatnonzero((time > 0) & (time < _HORIZON) & (abs(seen.imag) < need))
    mine, theirs = chosen(mine, rows), chosen(theirs, rows)
    miss, need, time, left = seen.imag[rows], need[rows], time[rows], 1j * unit(closing[rows])
    opposed = (mine.velocity * theirs.velocity.conj()).real < 0
    side = np.where(miss + lean * opposed > 0, 1.0, -1.0)  # 1 to pass with them on the left
    # Someone who stands cannot share the dodge, so the side must be one with room.
    reach = (theirs.width + 2.5 * BODY) * left * side
    own, other = space.clearance(theirs.place - reach), space.clearance(theirs.place + reach)
    still = abs(theirs.velocity) < MOVING
    side = np.where(still & (own < BODY) & (other > own), -side, side)
    share = np.where(still, 1.0, 0.7) * np.minimum(1, 2 * (1 - time / _HORIZON))
    return rows, -left * side * (need - side * miss) * share / np.maximum(time, _HURRY)


def course(wanted: Array, added: Array) -> Array:
    """The wanted velocity with a step aside, which hardly changes the speed."""
    speed = abs(wanted)
    turned = wanted + limited(added, 0.9 * speed)
    return unit(turned) * abs(turned).clip(0.9 * speed, 1.1 * speed)


def round_boxes(parties: Movers, left: Array, boxes: Boxes, space: Space) -> Array:
    """Each party's wanted velocity, turned past the nearest thing in its next `left` metres."""
    ahead = unit(parties.velocity)[:, None]
    seen, turn = (boxes.place - parties.place[:, None]) * ahead.conj(), boxes.turn * ahead.conj()
    cos, sin = abs(turn.real), abs(turn.imag)
    deep = cos * boxes.half.real + sin * boxes.half.imag
    wide = sin * boxes.half.real + cos * boxes.half.imag + _SPARE
    front = seen.real - deep
    blocks = boxes.there & (abs(seen.imag) < wide + parties.width[:, None])
    blocks &= (seen.real > -deep / 2) & (front < np.minimum(left, _ROUND)[:, None]) & (ahead != 0)
    rows = np.flatnonzero(blocks.any(axis=1))
    at = rows, np.where(blocks, front, np.inf)[rows].argmin(axis=1)
    sides, ahead = np.array([[1j], [-1j]]), ahead[rows, 0]
    room = space.clearance(boxes.place[at] + sides * wide[at] * ahead)
    shifts = seen.imag[at] + sides.imag * (wide[at] + (room - BODY).clip(0, parties.width[rows]))
    best = (abs(shifts) + 20 * (BODY - room).clip(0)).argmin(axis=0), np.arange(len(rows))
    aim = np.maximum(front[at] - BODY, 0.4) + 1j * shifts[best]
    turned = parties.velocity.copy()
    turned[rows] *= unit(aim)
    return turned


def from_boxes(place: Array, boxes: Boxes) -> tuple[Array, Array]:
    """The metres from each place to its nearest thing, below 0 inside, and the direction away."""
    local = (place[:, None] - boxes.place) * boxes.turn.conj()
    x, y = abs(local.real) - boxes.half.real, abs(local.imag) - boxes.half.imag
    apart = np.hypot(x.clip(0), y.clip(0)) + np.maximum(x, y).clip(max=0)
    at = np.arange(len(place)), np.where(boxes.there, apart, np.inf).argmin(axis=1)
    x, y, local, apart = x[at], y[at], local[at], apart[at]
    x, y = np.where(apart > 0, (x.clip(0), y.clip(0)), (x > y, x <= y))
    away = unit(np.copysign(x, local.real) + 1j * np.copysign(y, local.imag)) * boxes.turn[at]
    return np.where(boxes.there[at], apart, np.inf), away
