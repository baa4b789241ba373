"""Learning all the patterns of one place."""

from collections.abc import Sequence

import numpy as np

from realgap.arrays import Array
from realgap.errors import several
from realgap.people import measures
from realgap.people.companions import TOO_DENSE
from realgap.people.learning import manners
from realgap.people.learning.area import learn_area
from realgap.people.learning.gates import learn_gates
from realgap.people.learning.habits import learn_habits
from realgap.people.learning.hours import watched_hours
from realgap.people.learning.routes import journeys_of, learn_routes
from realgap.people.learning.seen import Seen, seen_in
from realgap.people.learning.spots import learn_spots, stands_of
from realgap.people.observations import WATCHED, Observations
from realgap.people.patterns import (
    DAY,
    FEWEST,
    Area,
    Habit,
    Link,
    Patterns,
    Route,
    Spot,
    Watched,
    shape_of,
)
from realgap.people.tracks import Tracks
from realgap.progress import progress
from realgap.sites.site import Site


def learn(
    tracks: Tracks | Sequence[Tracks],
    observations: Observations | None = None,
    *,
    site: Site | None = None,
    area: Area | None = None,
) -> Patterns:
    """The patterns in recordings of one place, which share a frame with the table and the site.

    Groups are inferred for tracks that have none. An `area` takes the place of the learned one.
    """
    return learn_from(
        seen_in([tracks] if isinstance(tracks, Tracks) else tracks), observations, site, area
    )


def learn_from(
    seen: Seen,
    observations: Observations | None,
    site: Site | None,
    area: Area | None = None,
    name: str = "site",
) -> Patterns:
    too_few: list[str] = []
    with progress("Learning", 4, "step") as advance:
        area = area or learn_area(seen, site, name)
        shape = shape_of(area)
        advance()
        whole = seen.ends[~seen.cut] if (~seen.cut).sum() >= 2 * FEWEST else seen.ends.ravel()
        gates = learn_gates(seen.motion.tracks.position[whole], shape)
        journeys, speeds = journeys_of(seen, gates), manners.own_speeds(seen)
        paces = manners.paces_of(speeds, journeys.route)
        routes = learn_routes(seen, gates, journeys, paces, shape)
        advance()
        stands = stands_of(seen)
        spots, routes, rows = learn_spots(seen, stands, journeys.route, routes, shape)
        too_few += _thin(seen, routes, spots)
        advance()
        speeds = speeds / paces[journeys.route]
        walking = manners.learn_walking(seen, speeds, too_few)
        passing = manners.learn_passing(seen, too_few)
        groups = manners.learn_groups(seen, stands, speeds, too_few)
        advance()
    watched, habits, links = _watched(seen), dict[str, Habit](), dict[str, Link]()
    if observations and observations.entries:
        people = _standing(seen, rows, observations)
        habits, links = learn_habits(observations, area, people, too_few)
    else:
        too_few.append(
            "Habits: no table of what was where and when was given (see --observations)."
        )
    return Patterns(
        area, gates, routes, spots, walking, passing, groups, habits, links, watched, tuple(too_few)
    )


def _standing(seen: Seen, rows: dict[str, Array], observations: Observations) -> dict[str, Array]:
    """On the table's clock: when someone stood at each spot, and when the recordings ran."""
    dated = observations.date is not None
    if not seen.timed or any((one.date is not None) != dated for one in seen.recordings):
        return {}
    ran = [
        np.arange(0, length, 30) + at for at, length in zip(seen.clocks, seen.lengths, strict=True)
    ]
    clocks = {name: seen.clock[own] for name, own in rows.items()} | {WATCHED: np.concatenate(ran)}
    return {name: clock - (observations.date or 0) * DAY for name, clock in clocks.items()}


def _watched(seen: Seen) -> Watched:
    motion, clips = seen.motion, len(seen.starts)
    parts = f", in {clips} clips" if clips > 1 else ""
    return Watched(
        seen.seconds - clips * motion.step,
        float(f"{min(one.step or motion.step for one in seen.recordings):.4g}"),
        float(seen.clocks[0] % DAY) if seen.timed else None,
        present=len(motion.frame) * motion.step / seen.seconds,
        standing=measures.mean(~motion.moving),
        grouped=float((seen.sizes[seen.party] > 1).mean()),
        seen=len(seen.party),
        evidence=f"{len(seen.party)} {'person' if len(seen.party) == 1 else 'people'}{parts}",
    )


def _thin(seen: Seen, routes: dict[str, Route], spots: dict[str, Spot]) -> list[str]:
    """What too little was seen of, among places and hours."""
    said = []
    if len(seen.sizes) < manners.ENOUGH:
        said.append(
            f"Gates, routes and the area: too few parties ({len(seen.sizes)}, of "
            f"{manners.ENOUGH} needed), so these are rough."
        )
    if off := len(seen.starts) - len(seen.recordings):
        said.append(
            f"Time: in {several(off, 'long gap')} nobody is in view, so the recording is taken to "
            f"have been off. Rates are over the other {seen.seconds:.0f} s, and a simulation "
            "lasts that long (see --seconds)."
        )
    if rare := sum(route.seen < FEWEST for route in routes.values()):
        said.append(
            f"Routes: {rare} of {len(routes)} had too few parties (under {FEWEST}) to show their "
            "way, pace or stops. They take the shortest way, and share their chances of stopping."
        )
    if any(TOO_DENSE in one.notes for one in seen.recordings):
        said.append(f"Groups: {TOO_DENSE}")
    if not spots:
        said.append("Stops: nobody stood for as long as a second, so nobody stops.")
    elif vague := [name for name, spot in spots.items() if spot.seen < FEWEST]:
        said.append(f"Stops: too few parties (under {FEWEST}) at {', '.join(vague)} to place them.")
    hours = np.count_nonzero(watched_hours(seen))
    if not seen.timed:
        said.append(
            "Time of day: the tracks do not tell it (see --daytime), so all hours are alike."
        )
    elif hours < 2:
        said.append("Time of day: too few hours were watched (under 2), so all hours are alike.")
    elif hours < 24:
        said.append(
            f"Time of day: {24 - hours} hours of the day were not watched. They are taken to lie "
            "between the hours on either side."
        )
    return said
