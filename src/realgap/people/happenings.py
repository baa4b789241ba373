"""Things drawn from habits: what is there at a time of day, and where."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from realgap.arrays import Array
from realgap.people.patterns import DAY, Habit, Link, Patterns, at_hour

_TAIL = 0.005  # of a normal spread, which is never drawn


@dataclass(frozen=True, eq=False)
class Placed:
    """One habit's thing in each world. What the habit does not say is NaN."""

    there: Array  # (world,)
    position: Array  # (world, 2) m
    angle: Array  # (world,) rad


def _share(habit: Habit, daytime: Array | None) -> Array:
    """With `usual` times but no `hours`, its share of the day falls within those."""
    if habit.hours or not habit.usual or daytime is None:
        return at_hour(habit.hours, daytime, habit.share)
    (first, last), time = habit.usual, np.asarray(daytime)
    length = (last - first) % DAY or DAY
    return ((time - first) % DAY < length) * min(habit.share * DAY / length, 1.0)


def placed(patterns: Patterns, daytime: Array | None, chance: Array) -> dict[str, Placed]:
    """At times of day, (world,), from even chances between 0 and 1, (world, habit, 4).

    Those decide whether it is there, its x and y, and its angle. Links change which things are
    there together, and not how often each one is.
    """
    habits = patterns.habits
    own = dict(zip(habits, np.moveaxis(chance, -2, 0), strict=True))
    shares = {name: _share(one, daytime) for name, one in habits.items()}
    there = {name: own[name][..., 0] < shares[name] for name in habits}
    for link in _in_order(patterns):
        leaders = _members(patterns, link.given)
        given = np.any([there[name] for name in leaders], 0)
        often = 1 - np.prod([1 - shares[name] + 0 * given for name in leaders], 0)
        for name in (followers := _members(patterns, link.then)):
            total = sum(shares[other] for other in followers)
            wanted = link.chance * shares[name] / np.maximum(total, 1e-9)
            joint = np.clip(wanted * often, shares[name] + often - 1, shares[name])
            odds = np.where(given, joint, shares[name] - joint)
            there[name] = own[name][..., 0] * np.where(given, often, 1 - often) < odds
    return {name: _placed(habit, there[name], own[name]) for name, habit in habits.items()}


def _placed(habit: Habit, there: Array, chance: Array) -> Placed:
    normal = ndtri(chance[..., 1:4].clip(_TAIL, 1 - _TAIL))
    position = np.array(habit.centre or (np.nan, np.nan)) + normal[..., :2] * habit.spread
    angle = (np.nan if habit.angle is None else habit.angle) + normal[..., 2] * habit.angle_spread
    return Placed(there, position, angle)


def _members(patterns: Patterns, name: str) -> list[str]:
    if name in patterns.habits:
        return [name]
    return [own for own, habit in patterns.habits.items() if habit.thing == name]


def _in_order(patterns: Patterns) -> list[Link]:
    """The strongest link to each habit, after those to its leaders, and with no circle."""
    waiting = sorted(patterns.links.values(), key=lambda link: link.otherwise - link.chance)
    ordered, settled = [], set[str]()
    while waiting:
        led = {name for link in waiting for name in _members(patterns, link.then)}
        ready = (link for link in waiting if led.isdisjoint(_members(patterns, link.given)))
        waiting.remove(link := next(ready, waiting[0]))
        followers = _members(patterns, link.then)
        if followers and settled.isdisjoint(followers):
            ordered.append(link)
            settled |= {*followers, *_members(patterns, link.given)}
    return ordered
