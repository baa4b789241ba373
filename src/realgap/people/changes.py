"""Which habits have changed since they were learned: by enough to matter, and beyond chance."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, bdtrc

from realgap.people.learning.habits import learn_habits, turn
from realgap.people.learning.hours import watched_hours
from realgap.people.learning.manners import ENOUGH
from realgap.people.observations import Observations
from realgap.people.patterns import DAY, Habit, Patterns, at_hour, time_of_day
from realgap.people.portraits import Portrait

_CHANCE = 0.002  # for each test: a place has some dozens
_SURE = 3.3  # standard errors
_FACTOR = 1.5  # on a rate
_SPEED, _SHARE = 0.15, 0.2  # m/s, and a difference of shares
_MOVED, _TURNED, _BLOCKED, _LATER = 0.5, math.radians(10), 0.1, 1800.0  # m, rad, a share, s
_SAME_PLACE = 2.0  # m
_SIGHTINGS = 6  # that a new table must be expected to hold, for their absence to mean anything


@dataclass(frozen=True)
class Change:
    kind: str  # such as "angle"; docs/people.md lists them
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
            said = f"{count / uses.sum():.0%} of comings and goings are here, and {gate.seen / total:.0%} were."
            yield Change("gate", name, said)
    for (name, spot), count in zip(patterns.spots.items(), now.visits[:-1], strict=True):
        # Visits are counted over a wider ring than the spot was learned in, so a rise must be large.
        if spot.seen and _differ(spot.seen, before, count, parties, 2 * _FACTOR):
            said = f"{count} of {parties} parties stand here, and {spot.seen} of {before} did."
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
    if abs(speed - was) > max(_SPEED, _SURE * 1.25 * np.std(patterns.walking.speeds) * noise**0.5):
        yield Change("speed", "walking", f"People walk at {speed:.2f} m/s, and did at {was:.2f}.")
    grouped, was = now.measures.grouped, patterns.watched.grouped
    if abs(grouped - was) > max(_SHARE, _SURE * 0.5 * noise**0.5):
        yield Change("groups", "groups", f"{grouped:.0%} are in groups, and {was:.0%} were.")
    right, was = now.measures.right, patterns.passing.right
    if abs(right - was) > max(_SHARE, _SURE * 0.5 * max(noise, 2 / max(len(now.passes), 1)) ** 0.5):
        yield Change("side", "passing", f"{right:.0%} keep to the right, and {was:.0%} did.")


def _usual_rate(patterns: Patterns, now: Portrait) -> float:
    """Parties an hour, at the hours that were watched now."""
    hours = watched_hours(now.seen)
    middles = 3600 * np.arange(24) + 1800 if hours.any() else None
    return sum(
        route.per_hour
        * float(np.average(at_hour(route.hours, middles), weights=hours if hours.any() else None))
        for route in patterns.routes.values()
    )


def _differ(
    before: float, watched: float, now: float, since: float, factor: float = _FACTOR
) -> bool:
    """Whether two counts, each over its own exposure, show different rates."""
    count, total, share = round(now), round(now) + round(before), since / (since + watched)
    if now / since > factor * before / watched:
        return count > 0 and bdtrc(count - 1, total, share) < _CHANCE / 2
    return factor * now / since < before / watched and bdtr(count, total, share) < _CHANCE / 2


def changed_habits(patterns: Patterns, table: Observations, too_few: list[str]) -> list[Change]:
    found = learn_habits(table, patterns.area, {}, [])[0]
    days, old, changes = (
        len({entry.start // DAY for entry in table.entries}),
        dict(patterns.habits),
        [],
    )
    pairs = [(_unlike(a, b), was, now) for was, a in old.items() for now, b in found.items()]
    for unlike, was, now in sorted(pairs):
        if math.isfinite(unlike) and was in old and now in found:
            # A far-off habit is this one moved only if this one should have been seen by now.
            if unlike < _SAME_PLACE or _due(old[was], days) >= _SIGHTINGS:
                changes += _differences(was, old.pop(was), found.pop(now))
    for name, habit in old.items():
        if _due(habit, days) >= 2 * _SIGHTINGS or (
            _due(habit, days) >= _SIGHTINGS
            and not any(e.thing == habit.thing for e in table.entries)
        ):
            changes.append(Change("gone", name, f"It was hardly or never seen in {days} days."))
        else:
            too_few.append(f'Habits: too few sightings of "{name}" to tell whether it has changed.')
    before = max((habit.days for habit in patterns.habits.values()), default=0)
    for name, habit in found.items():
        if not before or _differ(0, before, habit.seen, days):
            place = " near ({:.1f}, {:.1f})".format(*habit.centre) if habit.centre else ""
            changes.append(Change("new", name, f"It is seen{place}: {habit.evidence}."))
    return changes


def _due(habit: Habit, days: int) -> float:
    return habit.seen * days / habit.days if habit.days else days


def _unlike(old: Habit, new: Habit) -> float:
    """In metres, with a quarter turn as one."""
    if old.thing != new.thing:
        return math.inf
    away = math.dist(old.centre, new.centre) if old.centre and new.centre else 0.0
    turned = 0.0 if old.angle is None or new.angle is None else abs(turn(old.angle, new.angle))
    return away + turned / (math.pi / 2) + _SAME_PLACE * (old.place != new.place)


def _differences(name: str, old: Habit, new: Habit) -> Iterator[Change]:
    error = (
        _SURE * 1.25 * math.sqrt(1 / max(old.seen, new.seen if not old.seen else 1) + 1 / new.seen)
    )
    if old.centre and new.centre:
        if (away := math.dist(old.centre, new.centre)) > max(_MOVED, error * max(old.spread)):
            said = "It has moved by {:.1f} m, to ({:.1f}, {:.1f}).".format(away, *new.centre)
            yield Change("place", name, said)
    elif old.place != new.place:
        yield Change("place", name, f'It is now at "{new.place}".')
    if old.angle is not None and new.angle is not None:
        if abs(turn(old.angle, new.angle)) > max(_TURNED, error * old.angle_spread):
            said = f"It is left at {math.degrees(new.angle):.0f}°, and was at {math.degrees(old.angle):.0f}°."
            yield Change("angle", name, said)
    if (
        old.blocked is not None
        and new.blocked is not None
        and abs(new.blocked - old.blocked) > _BLOCKED
    ):
        yield Change(
            "blocked", name, f"It blocks {new.blocked:.0%} of the way, and did {old.blocked:.0%}."
        )
    if old.usual and new.usual:
        (first, length), (second, lasts) = ((a, (b - a) % DAY) for a, b in (old.usual, new.usual))
        later = (second + lasts / 2 - first - length / 2 + DAY / 2) % DAY - DAY / 2
        if abs(later) > max(_LATER, error * max(length, lasts) / 3):
            times = map(time_of_day, (*new.usual, *old.usual))
            yield Change(
                "time", name, "It is there from {} to {}, and was from {} to {}.".format(*times)
            )
    if old.days and _differ(old.seen, old.days, new.seen, new.days):
        if max(old.share, new.share) > _FACTOR * min(old.share, new.share):
            yield Change(
                "share",
                name,
                f"It is there for {new.share:.0%} of the time, and was for {old.share:.0%}.",
            )
