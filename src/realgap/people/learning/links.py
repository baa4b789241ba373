"""What goes with what, more often than the time of day alone would have it."""

import itertools
import math
import operator
from collections.abc import Mapping
from functools import reduce

import numpy as np
from scipy.special import betainc

from realgap.arrays import Array
from realgap.people.learning.presence import Presence
from realgap.people.observations import WATCHED
from realgap.people.patterns import FEWEST, Habit, Link

_CHANCE = 0.05  # of any false link at all, among those that are tried
_LEAST_RISE = 0.25  # in the chance of one, with the other there
_MOST_TRIED = 40  # habits, the most often seen


def learn_links(
    habits: Mapping[str, Habit], present: Mapping[str, Presence], people: Mapping[str, Array]
) -> dict[str, Link]:
    """Links are between habits, or between things where no one habit of theirs shows it."""
    names = sorted(habits, key=lambda name: -habits[name].seen)[:_MOST_TRIED]
    kinds = {name: habits[name].thing for name in names}
    masks = {name: present[name] for name in names}
    for thing in dict.fromkeys(kinds.values()):
        if len(own := [present[name] for name in names if habits[name].thing == thing]) > 1:
            masks.setdefault(thing, reduce(operator.or_, own))
            kinds.setdefault(thing, thing)
    pairs = [(a, b) for a, b in itertools.combinations(masks, 2) if kinds[a] != kinds[b]]
    spots = _spots(people, masks[names[0]].there.shape)
    pairs += itertools.product(list(masks), spots)
    masks |= spots
    links, linked = {}, set()
    for a, b in pairs:
        both = frozenset((kinds[a], kinds.get(b, b)))
        if both in linked and not {a, b} <= habits.keys() | spots.keys():
            continue
        ways = [(a, b)] if b in spots else [(a, b), (b, a)]
        found = (_link(*way, masks, habits, _CHANCE / len(pairs)) for way in ways)
        if link := max(filter(None, found), key=lambda link: link.chance, default=None):
            links[f"{link.then} with {link.given}"] = link
            linked.add(both)
    return links


def _spots(people: Mapping[str, Array], shape: tuple[int, ...]) -> dict[str, Presence]:
    def mask(clock: Array) -> Array:
        return np.isin(np.arange(math.prod(shape)), np.unique(clock // 60)).reshape(shape)

    watched = mask(people[WATCHED]) if people else None
    if watched is None or not watched.any():
        return {}
    return {n: Presence(mask(own) & watched, watched) for n, own in people.items() if n != WATCHED}


def _link(
    given: str, then: str, masks: Mapping[str, Presence], habits: Mapping[str, Habit], rarest: float
) -> Link | None:
    watched = masks[given].watched & masks[then].watched
    first, second = (Presence(masks[name].there & watched, watched) for name in (given, then))
    without = watched & ~first.there
    if (occasions := len(first.runs)) < FEWEST or not without.any():
        return None
    chance, otherwise = second.there[first.there].mean(), second.there[without].mean()
    if chance < otherwise + _LEAST_RISE:
        return None
    # Minutes of one stay are not independent, so each stay counts once in the binomial tail.
    due = float(np.average(second.by_minute, weights=first.there.sum(0)))
    if betainc(chance * occasions, (1 - chance) * occasions + 1, due) > rarest:
        return None
    centres = [habits[name].centre if name in habits else None for name in (given, then)]
    return Link(
        given,
        then,
        float(chance),
        float(otherwise),
        math.dist(centres[0], centres[1]) if centres[0] and centres[1] else None,
        seen=occasions,
        evidence=f"{occasions} stays of {given}; the time of day alone would give {due:.0%}",
    )
