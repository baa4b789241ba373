"""How many take each way, by time of day, in what parties, and how long they stand."""

import itertools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from realgap.arrays import Array
from realgap.people.crowd.lures import Lure, lures_of
from realgap.people.crowd.ways import Ways
from realgap.people.patterns import DAY, MOVING, Hours, Patterns, Quantiles, at_hour, drawn

_MOST_PARTS = 144  # of the day
_CHANCES = (np.arange(256) + 0.5) / 256


@dataclass(frozen=True, eq=False)
class Choice:
    """Weighted options, with a row of weights for each part of the day."""

    total: Array  # (part,)
    _edges: Array  # each row's running shares, raised by its number, end to end

    @classmethod
    def of(cls, weights: Array) -> Self:
        sums = weights.cumsum(axis=1)
        shares = (sums + 1e-300) / (sums[:, -1:] + 1e-300)
        return cls(sums[:, -1], (shares + np.arange(len(sums))[:, None]).ravel())

    def pick(self, part: Array, chance: Array) -> Array:
        count = len(self._edges) // len(self.total)
        return (np.searchsorted(self._edges, part + chance) - part * count).clip(0, count - 1)


@dataclass(frozen=True, eq=False)
class Demand:
    order: Array  # the ways, by how long one stands on them: near chances then give like parties
    coming: Choice  # parties a second on each way, in that order
    there: Choice  # parties in view, for each stop and then the walk, of each way in that order
    people: Array  # (part,): in view on average
    standing: Array  # (part,): those of them who stand
    sizes: Array  # (way, size): running shares
    pace: Array  # (way,)
    speeds: Array  # (chance,) m/s
    met_speeds: Array  # the same of those who are in view, among whom are more of the slow
    stays: Array  # (spot, chance) s
    met_stays: Array  # what is left of a stay that is under way
    longer: Array  # (part, spot): factors on the stays
    lures: dict[str, Lure]
    lure: Array  # (spot,): which of them, from 1; or 0

    @classmethod
    def of(cls, patterns: Patterns, ways: Ways) -> Self:
        spots, routes = list(patterns.spots.values()), patterns.routes.values()
        hours = [r.hours for r in routes] + [h for s in spots for h in (s.hours, s.stay_hours)]
        parts = min(math.lcm(*(len(h) for h in hours if h)), _MOST_PARTS)
        lures, names = lures_of(patterns), list(patterns.spots) or [""]
        lure = np.array([list(lures).index(name) + 1 if name in lures else 0 for name in names])
        kept = np.array([1.0, *(one.usual for one in lures.values())])[lure]
        rates, sizes = _rates(patterns, ways, parts, dict(zip(names, kept, strict=True)))
        stays = np.array([_values(spot.seconds) for spot in spots] or [_CHANCES])
        longer = np.array(
            [_by_part(spot.stay_hours, parts) for spot in spots] or [np.ones(parts)]
        ).T
        speeds = np.maximum(_values(patterns.walking.speeds), 1.5 * MOVING)
        pace = np.array([patterns.routes[way.route].pace for way in ways.each])
        stood = (longer * stays.mean(axis=1))[:, ways.spots] * np.isfinite(ways.halts)
        walked = np.broadcast_to(ways.length / pace * np.mean(1 / speeds), rates.shape)
        order = np.argsort(stood.sum(axis=(0, 2)), kind="stable")
        there = rates[..., None] * np.dstack([stood[..., :-1], walked])
        people = there * (sizes @ np.arange(1, sizes.shape[1] + 1))[:, None]
        people[..., :-1] *= kept[ways.spots[:, :-1]]
        return cls(
            order,
            Choice.of(rates[:, order]),
            Choice.of(there[:, order].mT.reshape(parts, -1)),
            people.sum(axis=(1, 2)),
            people[..., :-1].sum(axis=(1, 2)),
            sizes.cumsum(axis=1),
            pace,
            speeds,
            np.interp(_CHANCES, (1 / speeds).cumsum() / (1 / speeds).sum(), speeds),
            stays,
            np.array([_left_of(own) for own in stays]),
            longer,
            lures,
            lure,
        )

    def part(self, daytime: Array) -> Array:
        """Which part of the day each time is in."""
        return (daytime * (len(self.people) / DAY)).astype(int) % len(self.people)


def looked_up(chance: Array) -> Array:
    """Where a chance from 0 to 1 lies along the last axis of a table of `Demand`."""
    return (chance * len(_CHANCES)).astype(int)


def _values(quantiles: Quantiles) -> Array:
    return drawn(quantiles, _CHANCES)


def _left_of(stays: Array) -> Array:
    """The time still to go when one looks in at a random moment, by chance."""
    times = np.linspace(0, stays[-1], 1024)
    shares = np.minimum.outer(times, stays).mean(axis=1) / max(stays.mean(), 1e-9)
    return np.interp(_CHANCES, shares, times)


def _by_part(hours: Hours, parts: int) -> Array:
    return at_hour(hours, (np.arange(parts) + 0.5) * DAY / parts)


def _rates(
    patterns: Patterns, ways: Ways, parts: int, kept: dict[str, float]
) -> tuple[Array, Array]:
    """Parties a second, (part, way), and the shares of their sizes, (way, size)."""
    listed = [patterns.groups.sizes, *(spot.sizes for spot in patterns.spots.values())]
    most = max(map(len, listed))

    def shares(given: tuple[float, ...]) -> Array:
        return np.pad(given, (0, most - len(given))) / sum(given) + 1e-9

    usual, rates, sizes = shares(patterns.groups.sizes), [], []
    for name, grouped in itertools.groupby(ways.each, lambda way: way.route):
        route, own = patterns.routes[name], list(grouped)
        chances, by_size = np.ones((len(own), parts)), np.tile(usual, (len(own), 1))
        for key, chance in route.stops.items():
            spot, stops = patterns.spots[key], np.array([[key in way.spots] for way in own])
            now = (chance / kept[key] * _by_part(spot.hours, parts)).clip(0, 1 - 1e-6)
            chances *= np.where(stops, now, 1 - now)
            if spot.sizes:
                keen = shares(spot.sizes) / usual
                by_size *= np.where(stops, keen, (1 - chance * keen).clip(1e-6))
        chances *= np.array([[way.stands_for] for way in own])
        rate = route.per_hour / 3600 * _by_part(route.hours, parts)
        rates.append(rate * chances / chances.sum(axis=0).clip(1e-300))
        sizes.append(by_size / by_size.sum(axis=1, keepdims=True))
    return np.vstack(rates).T, np.vstack(sizes)
