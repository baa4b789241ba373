"""A crowd with nothing learned in it but its density: the baseline that patterns must beat."""

from dataclasses import replace

import numpy as np

from realgap.people.crowd.rehearsing import scene_of
from realgap.people.patterns import Groups, Passing, Patterns, Point, Route, Spot, Walking

_ROUTES = 48


def unstructured(patterns: Patterns) -> Patterns:
    """As many people on average, standing for as much of their time, and things as often.

    Everyone is alone, goes between any two gates by way of anywhere, stands anywhere, keeps to
    neither side, and walks at any speed. No hour differs from another.
    """
    scene, rng = scene_of(patterns), np.random.default_rng(0)
    present, standing = scene.demand.people.mean(), scene.demand.standing.mean()
    places = scene.space.anywhere((rng.permutation(2 * _ROUTES) + 0.5) / (2 * _ROUTES), 0.4)
    gates = np.array(list(patterns.gates))
    regions = scene.space.region(
        np.array([np.mean(g.ends, 0) @ [1, 1j] for g in patterns.gates.values()])
    )
    spots, routes = {}, {}
    for k, place in enumerate(places):
        reached = gates[regions == scene.space.region(np.array(place))]
        if len(reached):
            point: Point = (float(place.real), float(place.imag))
            ends = map(str, rng.choice(reached, 2, replace=len(reached) < 2))
            if k % 2:
                spots[str(k)] = Spot(point, (0.5, 0.5), (1.0, 2.0))
            routes[str(k)] = Route(
                next(ends), next(ends), 1.0, (point,), stops={str(k): 1.0} if k % 2 else {}
            )
    habits = {
        name: replace(habit, hours=(), usual=None, share=float(np.mean(habit.hours or habit.share)))
        for name, habit in patterns.habits.items()
    }
    loose = replace(
        patterns, routes=routes, spots=spots, walking=Walking((0.5, 1.8)), passing=Passing(),
        groups=Groups(), habits=habits, links={},
    )  # fmt: skip
    demand = scene_of(loose).demand
    busier = (present - standing) / (demand.people - demand.standing).mean()
    longer = standing / max(busier * demand.standing.mean(), 1e-12)
    return replace(
        loose,
        routes={name: replace(route, per_hour=busier) for name, route in routes.items()},
        spots={name: replace(spot, seconds=(0.0, 3 * longer)) for name, spot in spots.items()},
    )
