"""What goes with what, more often than the time of day alone would have it."""

import itertools
import math
import operator
from collections.abc import Mapping
from functools import reduce

import numpy as np
from scipy.special import ndtr

from realgap.arrays import Array
from realgap.errors import percent, several
from realgap.people.learning.presence import Presence
from realgap.people.observations import WATCHED
from realgap.people.patterns import FEWEST, Habit, Link

_CHANCE = 0.05  # of any false link at all, among those that are tried
_LEAST_RISE = 0.25  # in the chance of one, with the other there
_DAYS = 7  # that it takes to shuffle them
_SHUFFLES = (200, 20_000)  # the second only where the first leaves it open
_MOST_TRIED = 40  # habits, the most often seen


def learn_links(
    habits: Mapping[str, Habit], present: Mapping[str, Presence], people: Mapping[str, Array]
) -> dict[str, Link]:
    """Links are between habits, or between things where no one habit of theirs shows it."""
    names = sorted(habits, key=lambda name: -habits[name].seen)[:_MOST_TRIED]
    kinds = {name: habits[name].thing for name in names}
    masks = {name: present[name] for name in names}
    for thing in dict.fromkeys(kinds.values()):
        if len(several := [present[name] for name in names if habits[name].thing == thing]) > 1:
            masks.setdefault(thing, reduce(operator.or_, several))
            kinds.setdefault(thing, thing)
    pairs = [(a, b) for a, b in itertools.combinations(masks, 2) if kinds[a] != kinds[b]]
    spots = _spots(people, masks[names[0]].there.shape)
    families, masks = (pairs, list(itertools.product(masks, spots))), masks | spots
    links, linked = {}, set()
    for (a, b), tried in ((pair, len(family)) for family in families for pair in family):
        both = frozenset((kinds[a], kinds.get(b, b)))
        if both in linked and not {a, b} <= habits.keys() | spots.keys():
            continue
        watched = masks[a].watched & masks[b].watched
        own = {name: Presence(masks[name].there & watched, watched) for name in (a, b)}
        found = (_link(*way, own, habits) for way in [(a, b), (b, a)][: 1 + (b not in spots)])
        link = max(filter(None, found), key=lambda link: link.chance, default=None)
        if link and _by_chance(own[a], own[b]) <= _CHANCE / tried:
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
    given: str, then: str, masks: Mapping[str, Presence], habits: Mapping[str, Habit]
) -> Link | None:
    first, second = masks[given], masks[then]
    without = first.watched & ~first.there
    if (stays := len(first.runs)) < FEWEST or not without.any():
        return None
    chance, otherwise = (float(second.there[own].mean()) for own in (first.there, without))
    if chance < otherwise + _LEAST_RISE:
        return None
    a, b = (habits[name].centre if name in habits else None for name in (given, then))
    due = np.average(second.by_minute, weights=first.there.sum(0))
    evidence = f"{several(stays, 'stay')} of {given}"
    if first.watched.any(1).sum() >= _DAYS:
        evidence += f"; the time of day alone would give {percent(due)}"
    apart = math.dist(a, b) if a and b else None
    return Link(given, then, chance, otherwise, apart, seen=stays, evidence=evidence)


def _by_chance(first: Presence, second: Presence) -> float:
    """How often they would be together as much if the days of one were shuffled.

    With too few days for that, one is slid along the watched time instead.
    """
    days = first.watched.any(1)
    if (count := int(days.sum())) < _DAYS:
        a, b = (np.fft.rfft(one.there[one.watched]) for one in (first, second))
        slid = np.fft.irfft(a * b.conj(), first.watched.sum())
        return float(ndtr((slid.mean() - slid[0]) / max(slid.std(), 1e-9)))
    a, b = (((one.there - one.by_minute) * one.watched)[days] for one in (first, second))
    together, generator = a @ b.T, np.random.default_rng(0)
    for shuffles in _SHUFFLES:
        orders = generator.random((shuffles, count)).argsort(1)
        share = (together[np.arange(count), orders].sum(1) >= together.trace() - 1e-9).mean()
        if share > _CHANCE:
            break
    return float(share)
