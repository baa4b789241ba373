"""Which habits have changed since they were learned: by enough to matter, and beyond chance."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, bdtrc

from realgap.errors import percent, several
from realgap.people.learning.habits import learn_habits, turn
from realgap.people.learning.hours import watched_hours
from realgap.people.learning.manners import ENOUGH
from realgap.people.observations import Observations
from realgap.people.patterns import DAY, MIDDLES, Habit, Patterns, at_hour, time_of_day
from realgap.people.portraits import Portrait

_CHANCE = 0.002  # for each test: a place has some dozens
_SURE = 3.3  # standard errors
_MEDIAN = 1.25  # the standard error of a median over that of a mean
_FACTOR = 1.5  # on a rate
_SPEED, _SHARE = 0.15, 0.2  # m/s, and a difference of shares
_MOVED, _TURNED, _BLOCKED, _LATER = 0.5, math.radians(10), 0.1, 1800.0  # m, rad, a share, s
_SAME_PLACE = 2.0  # m
_SIGHTINGS = 10  # that a new table must be expected to hold, for their absence to mean anything


@dataclass(frozen=True)
class Change:
    kind: str  # such as "angle"; docs/how-to/people.md lists them
    name: str  # of the pattern
    message: str


def changed_people(patterns: Patterns, now: Portrait, too_few: list[str]) -> Iterator[Change]:
    parties, before = len(now.seen.sizes), sum(route.seen for route in patterns.routes.values())
    if parties < ENOUGH:
        too_few.append(f"Changes: too few parties ({parties}, of {ENOUGH} needed) to tell of any.")
        return
    before = before or parties  # patterns that were written by hand
    usual = _usual_rate(patterns, now)
    if usual and _differ(before, before / usual, len(now.uses) / 2, now.seen.seconds / 3600):
        said = f"{now.per_hour:.0f} parties come in an hour, and {usual:.0f} did."
        yield Change("arrivals", "routes", said)
    total = sum(gate.seen for gate in patterns.gates.values())
    uses = np.bincount(now.uses, minlength=len(patterns.gates))
    for (name, gate), count in zip(patterns.gates.items(), uses, strict=True):
        if total and uses.any() and _differ(gate.seen, total, count, uses.sum()):
            share, was = count / uses.sum(), gate.seen / total
            said = f"{percent(share)} of comings and goings are here, and {percent(was)} were."
            yield Change("gate", name, said)
    for (name, spot), count in zip(patterns.spots.items(), now.visits[:-1], strict=True):
        # Visits are counted in a wider ring than the spot was learned in, so more must differ.
        if spot.seen and _differ(spot.seen, before, count, parties, 2 * _FACTOR):
            said = (
                f"{count} of {several(parties, 'party')} stand here, and {spot.seen} of "
                f"{before} did."
            )
            yield Change("spot", name, said)
    if len(places := now.elsewhere[:2000]):
        near = np.linalg.norm(places - places[:, None], axis=2) < _SAME_PLACE
        most = near[near.sum(1).argmax()]
        if _differ(1, before, most.sum(), parties):
            x, y = places[most].mean(0)
            yield Change("new", "spots", f"{most.sum()} parties stand near ({x:.1f}, {y:.1f}).")
    yield from _manners(patterns, now, 1 / before + 1 / parties)


def _manners(patterns: Patterns, now: Portrait, noise: float) -> Iterator[Change]:
    """`noise` is the variance of a difference of means, for a variance of 1 between parties."""
    speed, was = now.measures.speed, patterns.walking.median
    if abs(speed - was) > max(
        _SPEED, _SURE * _MEDIAN * np.std(patterns.walking.speeds) * noise**0.5
    ):
        yield Change("speed", "walking", f"People walk at {speed:.2f} m/s, and did at {was:.2f}.")
    grouped, was = now.measures.grouped, patterns.watched.grouped
    if abs(grouped - was) > max(_SHARE, _SURE * 0.5 * noise**0.5):
        yield Change(
            "groups", "groups", f"{percent(grouped)} are in groups, and {percent(was)} were."
        )
    right, was = now.measures.right, patterns.passing.right
    if abs(right - was) > max(_SHARE, _SURE * 0.5 * max(noise, 2 / max(len(now.passes), 1)) ** 0.5):
        yield Change(
            "side", "passing", f"{percent(right)} keep to the right, and {percent(was)} did."
        )


def _usual_rate(patterns: Patterns, now: Portrait) -> float:
    """Parties an hour, at the hours that were watched now."""
    hours, routes = watched_hours(now.seen), patterns.routes.values()
    if not hours.any():
        return sum(route.per_hour for route in routes)
    rates = [route.per_hour * at_hour(route.hours, MIDDLES) @ hours for route in routes]
    return float(sum(rates) / hours.sum())


def _differ(
    before: float, watched: float, now: float, since: float, factor: float = _FACTOR
) -> bool:
    """Whether two counts, each over its own exposure, show different rates."""
    count, total, share = round(now), round(now) + round(before), since / (since + watched)
    if now / since > factor * before / watched:
        return count > 0 and bdtrc(count - 1, total, share) < _CHANCE / 2
    return factor * now / since < before / watched and bdtr(count, total, share) < _CHANCE / 2


def changed_habits(patterns: Patterns, table: Observations, too_few: list[str]) -> list[Change]:
    old, found = dict(patterns.habits), learn_habits(table, patterns.area, {}, [])[0]
    days, changes = len({entry.start // DAY for entry in table.entries}), list[Change]()
    due = {name: one.seen * days / one.days if one.days else days for name, one in old.items()}
    pairs = [(_unlike(a, b), was, now) for was, a in old.items() for now, b in found.items()]
    for unlike, was, now in sorted(pairs):
        # A far-off habit is this one moved only if this one should have been seen by now.
        reach = math.inf if due[was] >= _SIGHTINGS else _SAME_PLACE
        if unlike < reach and was in old and now in found:
            differences = _differences(old.pop(was), found.pop(now))
            changes += [Change(kind, was, message) for kind, message in differences]
    for name in old:
        if due[name] >= _SIGHTINGS:
            changes.append(
                Change("gone", name, f"It was hardly or never seen in {several(days, 'day')}.")
            )
        else:
            too_few.append(f'Habits: too few sightings of "{name}" to tell whether it has changed.')
    before = max((habit.days for habit in patterns.habits.values()), default=0)
    for name, habit in found.items():
        if not before or _differ(0, before, habit.seen, days):
            place = " near ({:.1f}, {:.1f})".format(*habit.centre) if habit.centre else ""
            changes.append(Change("new", name, f"It is seen{place}: {habit.evidence}."))
    return changes


def _unlike(old: Habit, new: Habit) -> float:
    """In metres, with a quarter turn as one."""
    if old.thing != new.thing:
        return math.inf
    away = math.dist(old.centre, new.centre) if old.centre and new.centre else 0.0
    return away + _turned(old, new) / (math.pi / 2) + _SAME_PLACE * (old.place != new.place)


def _turned(old: Habit, new: Habit) -> float:
    return 0.0 if old.angle is None or new.angle is None else abs(turn(old.angle, new.angle))


def _differences(old: Habit, new: Habit) -> Iterator[tuple[str, str]]:
    error = _SURE * _MEDIAN * math.sqrt(1 / (old.seen or new.seen) + 1 / new.seen)
    if old.centre and new.centre:
        (x, y), away = new.centre, math.dist(old.centre, new.centre)
        if away > max(_MOVED, error * max(old.spread)):
            yield "place", f"It has moved by {away:.1f} m, to ({x:.1f}, {y:.1f})."
    elif old.place != new.place:
        yield "place", f'It is now at "{new.place}".'
    if _turned(old, new) > max(_TURNED, error * old.angle_spread):
        now, was = (math.degrees(habit.angle or 0) for habit in (new, old))
        yield "angle", f"It is left at {now:.0f}°, and was at {was:.0f}°."
    if old.blocked and new.blocked and abs(new.blocked - old.blocked) > _BLOCKED:
        yield (
            "blocked",
            f"It blocks {percent(new.blocked)} of the way, and did {percent(old.blocked)}.",
        )
    if old.usual and new.usual:
        (first, length), (second, lasts) = ((a, (b - a) % DAY) for a, b in (old.usual, new.usual))
        later = (second + lasts / 2 - first - length / 2 + DAY / 2) % DAY - DAY / 2
        if abs(later) > max(_LATER, error * max(length, lasts) / 3):
            times = map(time_of_day, (*new.usual, *old.usual))
            yield "time", "It is there from {} to {}, and was from {} to {}.".format(*times)
    apart = max(old.share, new.share) > _FACTOR * min(old.share, new.share)
    if apart and old.days and _differ(old.seen, old.days, new.seen, new.days):
        yield (
            "share",
            f"It is there for {percent(new.share)} of the time, and was for {percent(old.share)}.",
        )
