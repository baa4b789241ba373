"""Patterns and comparisons in sentences and rows, for the terminal and the page alike."""

import math
from typing import TYPE_CHECKING

import numpy as np

from realgap.errors import percent, several
from realgap.people.patterns import Groups, Habit, Link, Passing, Patterns, drawn, time_of_day
from realgap.report.blocks import Table, Tone, Verdict

if TYPE_CHECKING:
    from realgap.people.comparing import CrowdComparison

_OVERLAPS = {
    "gates": "gates used",
    "routes": "routes taken",
    "ways": "ground walked on",
    "spots": "spots stood at",
    "hours": "hours of arrival",
}


def lasting(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def learned(patterns: Patterns) -> list[Verdict]:
    watched, walking, routes = patterns.watched, patterns.walking, patterns.routes.values()
    slow, fast = drawn(walking.speeds, np.array([0.1, 0.9]))
    found = [
        Verdict(
            f"{sum(route.per_hour for route in routes):.0f} parties an hour use "
            f"{several(len(patterns.gates), 'gate')} and {several(len(routes), 'route')}.",
            f"From {watched.evidence} over {lasting(watched.seconds)}, with "
            f"{watched.present:.1f} in view on average.",
        ),
        Verdict(
            f"They walk at {walking.median:.2f} m/s, and stand for {percent(watched.standing)} of "
            f"their time, at {several(len(patterns.spots), 'spot')}.",
            f"8 in 10 choose a speed from {slow:.2f} to {fast:.2f} m/s. From {walking.evidence}.",
        ),
        _passing(patterns.passing),
        _groups(patterns.groups, watched.grouped),
    ]
    for name, habit in patterns.habits.items():
        found.append(Verdict(f"{name}: {habit_sentence(habit)}", f"From {habit.evidence}."))
    for link in patterns.links.values():
        found.append(Verdict(link_sentence(link), f"From {link.evidence}."))
    return found


def _passing(passing: Passing) -> Verdict:
    source, share = f"From {passing.evidence}.", max(passing.right, 1 - passing.right)
    if (passing.right, passing.room) == (Passing.right, Passing.room):
        return Verdict(
            "The side that they keep to, and their room, are assumed.", source, tone="doubt"
        )
    side = "right" if passing.right > 0.5 else "left"
    keeping = (
        f"{percent(share)} keep to the {side}" if share >= 0.6 else "They keep to neither side"
    )
    return Verdict(f"{keeping}, and pass {passing.room:.2f} m apart.", source)


def _groups(groups: Groups, share: float) -> Verdict:
    space = (
        f", which claim {groups.claimed:.2f} m around their middle; {percent(groups.crossed, 1)} "
        "of near strangers pass between companions"
    )
    return Verdict(
        f"{percent(share)} are in groups{space * groups.measured}.", f"From {groups.evidence}."
    )


def habit_sentence(habit: Habit) -> str:
    parts = []
    if habit.share != 1 or not habit.usual:
        parts.append(f"there for {percent(habit.share)} of the watched time")
    if habit.usual:
        parts.append("usually from {} to {}".format(*map(time_of_day, habit.usual)))
    if habit.centre:
        parts.append("at ({:.1f}, {:.1f})".format(*habit.centre))
    if habit.angle is not None:
        angle, spread = (round(math.degrees(one)) for one in (habit.angle, habit.angle_spread))
        parts.append(f"at {angle % 180}° ± {spread}°")
    if habit.blocked is not None:
        parts.append(f"across {percent(habit.blocked)} of the way")
    return f"{', '.join(parts)}."


def link_sentence(link: Link) -> str:
    return (
        f"{link.then} goes with {link.given}: for {percent(link.chance)} of the time with it, and "
        f"{percent(link.otherwise)} without."
    )


def compared(comparison: "CrowdComparison") -> list[Verdict]:
    found, figures = [], comparison.figures.values()
    if aims := [figure for figure in figures if figure.within is not None]:
        missed = [figure.meaning for figure in aims if not figure.within]
        said = f"Simulated people meet {len(aims) - len(missed)} of {len(aims)} aims."
        detail = f"They miss: {'; '.join(missed)}." if missed else ""
        if comparison.real and comparison.real.seen.inferred:
            detail = f"{detail} The real groups are inferred.".strip()
        found.append(Verdict(said, detail, tone="bad" if missed else "good"))
    if not comparison.changes:
        tone: Tone = "doubt" if comparison.too_few else "good"
        return [*found, Verdict("No habit is seen to have changed.", "", tone=tone)]
    return found + [
        Verdict(f"Changed: {change.name} ({change.kind}).", change.message, tone="doubt")
        for change in comparison.changes
    ]


def figure_tables(comparison: "CrowdComparison") -> list[Table]:
    if not comparison.figures:
        return []
    rows = []
    for one in comparison.figures.values():
        scale = 100 if one.unit == "%" else 1
        aim = f"± {scale * one.tolerance:g}" if one.tolerance else ""
        met = {True: " met", False: " missed", None: ""}[one.within]
        name = f"{one.meaning} ({one.unit})" if one.unit else one.meaning
        rows.append((name, scale * one.real, scale * one.simulated, aim + met))
    shared = [(_OVERLAPS[key], 100 * share) for key, share in comparison.overlaps.items()]
    return [
        Table(("", "real", "simulated", "aim"), rows),
        Table(("real and simulated", "in common (%)"), shared),
    ]
