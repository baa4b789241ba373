"""Where things are left, at what angle, across how much of the way, and when."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from realgap.arrays import Array
from realgap.errors import InputError, listed, several
from realgap.people.learning.gates import knots
from realgap.people.learning.links import learn_links
from realgap.people.learning.presence import MINUTES, Presence, presences
from realgap.people.observations import NOTHING, WATCHED, Entry, Observations
from realgap.people.patterns import FEWEST, Area, Habit, Link, Point, point, quantiles_of, shape_of

MOST_HABITS = 200
_SAME_PLACE = 1.0  # m between sightings
_SAME_ANGLE = math.radians(25)
_WIDEST = 12.0  # m: anything wider is no passage
_BINS = 48


def learn_habits(
    observations: Observations, area: Area, people: Mapping[str, Array], too_few: list[str]
) -> tuple[dict[str, Habit], dict[str, Link]]:
    """`people` has, for each spot, the clock times at which someone stood there, and under the
    name WATCHED those at which the recordings ran.
    """
    sorted_out = dict(_sorted_out(observations, too_few))
    if len(sorted_out) > MOST_HABITS:
        raise InputError(
            f"{observations.name}: its {len(sorted_out)} things and places are past the limit of "
            f"{MOST_HABITS}. Call each thing and each place by one name."
        )
    if not sorted_out:
        return {}, {}
    present, shape, habits = presences(observations.entries, sorted_out), shape_of(area), {}
    for name, entries in sorted_out.items():
        habit = _timed(_posed(entries), entries, present[name])
        habits[name] = habit = replace(habit, blocked=_blocked(habit, entries, shape, area))
        if habit.size and habit.blocked is None:
            too_few.append(
                f'Habits: how much of the way "{name}" blocks is not known. That takes an angle, '
                "and the passage's width or a site whose walls are near."
            )
        if present[name].there.any(1).sum() < FEWEST:
            too_few.append(f'Habits: "{name}" was seen on too few days to be sure of its hours.')
    return habits, learn_links(habits, present, people)


def turn(a: Any, b: Any) -> Any:
    """From the direction of one line to that of another: within a quarter turn either way."""
    return (b - a + math.pi / 2) % math.pi - math.pi / 2


def _sorted_out(
    observations: Observations, too_few: list[str]
) -> Iterator[tuple[str, list[Entry]]]:
    """The entries of each habit, by its name."""
    named, rare = defaultdict[tuple[str, str], list[Entry]](list), defaultdict[str, int](int)
    for entry in observations.entries:
        if entry.thing not in (NOTHING, WATCHED):
            named[entry.thing, entry.place].append(entry)
    for (thing, place), entries in named.items():
        kept = [own for here in _by_place(entries) for own in _by_angle(here) if len(own) >= FEWEST]
        name = f"{thing} at {place}" if place else thing
        for number, own in enumerate(sorted(kept, key=len, reverse=True), 1):
            yield (f"{name} {number}" if len(kept) > 1 else name), own
        if left := len(entries) - sum(map(len, kept)):
            rare[f"{name} elsewhere" if kept else name] += left
    if rare:
        counts = listed(f"{name} ({count})" for name, count in rare.items())
        too_few.append(f"Habits: too few sightings (under {FEWEST} at one place) of {counts}.")


def _by_place(entries: list[Entry]) -> list[list[Entry]]:
    """Something that keeps to no place, as a pet may, is one habit with a wide spread."""
    located = [entry for entry in entries if entry.position]
    if len(located) < FEWEST:
        return [entries]
    places = np.array([entry.position for entry in located])
    labels = knots(places, _SAME_PLACE, max(FEWEST, min(len(places) // 20, 10)))
    if (labels < 0).mean() > 0.5:
        return [entries]
    found = defaultdict[int, list[Entry]](list)
    for entry, label in zip(located, labels.tolist(), strict=True):
        found[label].append(entry)
    if (labels < 0).mean() < 0.15:
        found.pop(-1, None)
    max(found.values(), key=len).extend(entry for entry in entries if not entry.position)
    return list(found.values())


def _mode(angles: Array) -> float:
    tried = np.radians(np.arange(0, 180, 2.0))
    closeness = np.exp(-0.5 * (turn(tried[:, None], angles) / (_SAME_ANGLE / 2)) ** 2)
    return float(tried[closeness.sum(1).argmax()])


def _by_angle(entries: list[Entry]) -> list[list[Entry]]:
    """Two ways of parking at one place are two habits: their mean is an angle that nobody uses."""
    angles = np.array([entry.angle for entry in entries if entry.angle is not None])
    first = _mode(angles)
    rest = angles[np.abs(turn(first, angles)) > _SAME_ANGLE]
    second = _mode(rest)
    apart = turn(first, second)
    near = (np.abs(turn(one, angles)) < _SAME_ANGLE / 2 for one in (second, first + apart / 2))
    peak, valley = (int(own.sum()) for own in near)
    if peak < max(FEWEST + 1, 0.15 * len(angles), 3 * valley + 2) or abs(apart) < 1.4 * _SAME_ANGLE:
        return [entries]
    other = [
        e.angle is not None and abs(turn(second, e.angle)) < abs(turn(first, e.angle))
        for e in entries
    ]
    return [
        [e for e, own in zip(entries, other, strict=True) if own == side] for side in (False, True)
    ]


def _deviation(offsets: Array) -> Array:
    """A standard deviation that a few slips of the pen do not widen."""
    return np.minimum(offsets.std(0), 2 * np.median(np.abs(offsets), 0) + 0.05)


def _posed(entries: list[Entry]) -> Habit:
    habit = Habit(entries[0].thing, place=entries[0].place)
    if len(places := np.array([entry.position for entry in entries if entry.position])):
        centre = np.median(places, 0)
        habit = replace(habit, centre=point(centre), spread=point(_deviation(places - centre)))
    if len(angles := np.array([entry.angle for entry in entries if entry.angle is not None])):
        angle = _mode(angles)
        angle += float(np.median(turn(angle, angles)))
        offsets = turn(angle, angles)
        spread = float(_deviation(offsets))
        # People note angles in steps, as of 15°: a mean can fall between those, a median cannot.
        angle += float(offsets[np.abs(offsets) <= 2.5 * spread + np.abs(offsets).min()].mean())
        habit = replace(habit, angle=angle % math.pi, angle_spread=spread)
    sizes = [entry.size for entry in entries if entry.size]
    return replace(habit, size=point(np.median(sizes, 0))) if sizes else habit


def _timed(habit: Habit, entries: list[Entry], presence: Presence) -> Habit:
    there, watched = (own.sum(0).reshape(_BINS, -1).sum(1) for own in vars(presence).values())
    stays = [entry.end - entry.start for entry in entries if entry.end is not None]
    seen, days = (int(own.any(1).sum()) for own in (presence.there, presence.watched))
    return replace(
        habit,
        share=float(there.sum() / max(watched.sum(), 1)),
        hours=tuple((there / watched.clip(1)).tolist()),
        usual=_usual(presence),
        seconds=quantiles_of(np.array(stays or 60.0 * presence.runs)) if there.any() else (),
        days=days,
        seen=len(entries),
        evidence=f"{several(len(entries), 'sighting')}, on {seen} of "
        f"{several(days, 'watched day')}",
    )


def _usual(presence: Presence) -> Point | None:
    """The stretch of the day in which it is there at least half as often as in its middle."""
    share = np.tile(presence.by_minute, 2)
    level = np.convolve(share, np.ones(15) / 15).max() / 2
    for _ in range(3):
        total = np.r_[0, np.cumsum(share - level)]
        last = int((total - np.minimum.accumulate(total)).argmax())
        first = int(total[: last + 1].argmin())
        if not 0 < last - first < MINUTES:
            return None
        level = share[first:last].mean() / 2
    most = max(0.75 * presence.watched.any(0).sum(), 240)
    if last - first > most or share[first:last].sum() < 0.7 * presence.by_minute.sum():
        return None
    return 60.0 * (first % MINUTES), 60.0 * (last % MINUTES)


def _blocked(habit: Habit, entries: list[Entry], shape: Any, area: Area) -> float | None:
    """As it was written down; else its outline's reach across the passage, over that width."""
    if said := [entry.blocked for entry in entries if entry.blocked is not None]:
        return float(np.median(said))
    if not habit.size or habit.angle is None:
        return None
    across, width = _passage(shape, habit.centre) if habit.centre else (math.pi / 2, math.inf)
    if stated := [entry.passage for entry in entries if entry.passage]:
        width = float(np.median(stated))
    elif not area.site or width > _WIDEST:
        return None
    (length, breadth), off = habit.size, habit.angle - across
    return min((length * abs(math.cos(off)) + breadth * abs(math.sin(off))) / width, 1.0)


def _passage(shape: Any, centre: Point) -> tuple[float, float]:
    """The direction and the length of the shortest line from wall to wall through a place."""
    middle = shapely.get_coordinates(
        shapely.shortest_line(shapely.Point(centre), shape.buffer(-0.05))
    )
    if not len(middle) or math.dist(middle[1], centre) > _SAME_PLACE:
        return math.pi / 2, math.inf
    angles = np.radians(np.arange(0, 180, 2.0))
    reach = _WIDEST * np.c_[np.cos(angles), np.sin(angles)]
    widths, here = np.zeros(len(angles)), shapely.Point(middle[1])
    for side in (reach, -reach):
        rays = shapely.linestrings(np.stack([middle[1] + 0 * side, middle[1] + side], 1))
        widths += np.nan_to_num(
            shapely.distance(here, shapely.intersection(rays, shape.boundary)), nan=_WIDEST
        )
    return float(angles[widths.argmin()]), float(widths.min())
