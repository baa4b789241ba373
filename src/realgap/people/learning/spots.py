"""Where parties stand, for how long, and on which routes they stop there."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from realgap.arrays import Array
from realgap.errors import several
from realgap.people.learning.area import inside
from realgap.people.learning.hours import factors, hour_of, stay_factors
from realgap.people.learning.seen import Seen
from realgap.people.patterns import FEWEST, Route, Spot, mean_of, point, quantiles_of

_RADII = ((1.2, 16), (3.0, 6))  # m and the most spots of that size: tight ones are found first
_BIN = 0.5  # m
SHORTEST = 1.0  # s: anything less is a hesitation
_PACKED, _HELD_UP = 1.9, 8.0  # people a square metre, and seconds: a short stand there is a jam
_LEAST_SPREAD, _VAGUE = 0.15, 1.0  # m


@dataclass(frozen=True, eq=False)
class Stands:
    """One entry for each party and frame in which any of it stands."""

    party: Array
    place: Array  # (entry, 2): the middle of those who stand
    people: Array
    row: Array  # of one of them


def stands_of(seen: Seen) -> Stands:
    motion = seen.motion
    rows = np.flatnonzero(~motion.moving)
    stood = np.bincount(motion.tracks.who[rows], minlength=len(seen.party)) * motion.step
    brief = stood[motion.tracks.who[rows]] < _HELD_UP
    rows = rows[~(brief & (motion.density[rows] > _PACKED))]
    keys = motion.party[rows] * (motion.frame.max() + 1) + motion.frame[rows]
    _, first, which, people = np.unique(keys, True, True, True)
    sums = [np.bincount(which, axis, len(people)) for axis in motion.tracks.position[rows].T]
    return Stands(
        motion.party[rows[first]], np.stack(sums, 1) / people[:, None], people, rows[first]
    )


def learn_spots(
    seen: Seen, stands: Stands, route: Array, routes: dict[str, Route], shape: Any
) -> tuple[dict[str, Spot], dict[str, Route], dict[str, Array]]:
    """The spots, the routes with their stops, and each spot's rows. `route` is each party's."""
    step, sizes = seen.motion.step, seen.sizes
    stood = np.bincount(stands.party, stands.people, len(sizes)) * step / sizes
    real = stood[stands.party] >= SHORTEST
    if not real.any():
        return {}, routes, {}
    label = np.full(len(real), -1)
    label[real], centres = _clustered(stands.party[real], stands.place[real], step)
    label[~real] = cKDTree([centre for centre, _ in centres]).query(stands.place[~real])[1]
    # Rare routes share their chances: one party's own stops would be a sketch of its track.
    pool = np.where(np.bincount(route)[route] >= FEWEST, route, len(routes))
    pool_of = np.zeros(len(routes), int)
    pool_of[route] = pool
    rates = np.array([one.per_hour for one in routes.values()]) / 3600
    spots, rows = dict[str, Spot](), dict[str, Array]()
    stops: list[dict[str, float]] = [{} for _ in routes]
    for index in np.argsort(-np.bincount(label, stands.people), kind="stable"):
        own = label == index
        seconds = np.bincount(stands.party[own], stands.people[own], len(sizes)) * step / sizes
        came = seconds >= min(SHORTEST, seconds.max())
        chance = np.bincount(pool, came) / np.bincount(pool).clip(1)
        standing = float(seconds @ sizes / seen.seconds)
        # Stays that the recording cut off were longer than they look; the time stood says how much.
        stays = quantiles_of(seconds[came])
        longer = standing / (rates @ chance[pool_of] * sizes[came].mean() * mean_of(stays))
        name, (centre, spread) = f"spot {len(spots) + 1}", centres[index]
        few = "" if came.sum() >= FEWEST else ": too few to show just where"
        spots[name] = Spot(
            point(inside(shape, centre[None])[0]),
            point(spread),
            tuple(float(stay * longer) for stay in stays),
            tuple((np.bincount(sizes[came])[1:] / came.sum()).tolist()),
            standing,
            seen=int(came.sum()),
            evidence=f"{several(came.sum(), 'party')} stood here, for {seconds.sum():.0f} s "
            f"in all{few}",
        )
        if seen.timed:
            hour = hour_of(seen.clock[seen.ends[:, 0]])
            hours = factors(np.bincount(hour, came, 24), np.bincount(hour, chance[pool], 24))
            stay_hours = stay_factors(hour[came], seconds[came])
            spots[name] = replace(spots[name], hours=hours, stay_hours=stay_hours)
        rows[name] = stands.row[own]
        for which in np.flatnonzero(chance[pool_of]):
            stops[which][name] = float(chance[pool_of[which]])
    stopping = zip(routes.items(), stops, strict=True)
    return spots, {name: replace(one, stops=own) for (name, one), own in stopping}, rows


def _clustered(party: Array, place: Array, step: float) -> tuple[Array, list[tuple[Array, Array]]]:
    """Each entry's spot, and each spot's centre and spread."""
    keys, which, counts = np.unique(
        np.c_[party, np.round(place / _BIN)], axis=0, return_inverse=True, return_counts=True
    )
    whose = keys[:, 0].astype(int)
    places = np.stack([np.bincount(which, axis) for axis in place.T], 1) / counts[:, None]
    # A long stay says more than a short one, but not so much that one party makes a spot its own.
    total = np.bincount(whose, counts * step)[whose]
    weight = counts * step / np.sqrt(total)
    label, found = np.full(len(keys), -1), list[tuple[Array, Array]]()

    def take(members: Array) -> None:
        centre = np.average(places[members], 0, weight[members])
        spread = np.sqrt(np.average((places[members] - centre) ** 2, 0, weight[members]))
        if len(np.unique(whose[members])) < FEWEST:
            centre, spread = np.round(centre), spread.clip(_VAGUE)
        label[members] = len(found)
        found.append((centre, spread.clip(_LEAST_SPREAD)))

    for radius, most in _RADII:
        bins, home = np.unique(keys[:, 1:], axis=0, return_inverse=True)
        tree, tried, most = cKDTree(bins * _BIN), np.zeros(len(bins), bool), len(found) + most
        near = tree.sparse_distance_matrix(tree, radius, output_type="ndarray")
        for _ in range(4 * most):
            mass = np.bincount(home, weight * (label < 0), len(bins))
            score = np.bincount(near["i"], mass[near["j"]] * (2 - near["v"] / radius)) * ~tried
            if len(found) == most or not score.any():
                break
            around = np.linalg.norm(bins - bins[score.argmax()], axis=1) * _BIN
            members = np.flatnonzero((around <= radius)[home] & (label < 0))
            if len(np.unique(whose[members])) >= FEWEST:
                take(members)
            tried |= around <= radius / 2
    if len(left := np.flatnonzero(label < 0)):
        if found:
            away, label[left] = cKDTree([centre for centre, _ in found]).query(places[left])
            left = left[away > 2 * _RADII[0][0]]
        # The rest make one wide spot. A few who stood briefly only add their time to the nearest.
        if len(np.unique(whose[left])) >= FEWEST or weight[left].sum() > weight.sum() / 4:
            take(left)
    return label[which], found
