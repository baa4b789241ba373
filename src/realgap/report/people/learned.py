"""The page of a place's patterns, drawn from them alone: a picture and the evidence for each."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from realgap.people.patterns import BODY, MIDDLES, Habit, Hours, Patterns, at_hour, drawn
from realgap.report.blocks import Figure, Section, Table, Text
from realgap.report.page import write_page
from realgap.report.people import plans, wording
from realgap.report.people.plans import REAL, SIMULATED, THING
from realgap.report.pictures import write_png

PAGE, PICTURE = "patterns.html", "patterns.png"
_MOST_DRAWN = 40  # habits, spots or links


def write_learned(folder: Path, patterns: Patterns) -> None:
    plan, height = partial(plans.draw_plan, patterns=patterns), plans.height_of(patterns)
    write_png(folder / PICTURE, plan, (10, height))
    caption = f"The area is {patterns.area.evidence}. {patterns.area.note}"
    gates = [(name, one.evidence, one.note) for name, one in patterns.gates.items()]
    routes = [(n, r.per_hour, r.pace, r.evidence, r.note) for n, r in patterns.routes.items()]
    where: list[Figure | Table] = [
        Figure(
            plan, f"Routes are straight between bends, and wider with use. {caption}", height=height
        ),
        Table(("gate", "evidence", "note"), gates, folded="Each gate"),
        Table(("route", "an hour", "pace", "evidence", "note"), routes, folded="Each route"),
    ]
    sections = [Section("Where people come and go", where), *_sections(patterns)]
    if patterns.too_few:
        sections.insert(0, Section("Too few observations", [Text(s) for s in patterns.too_few]))
    write_page(folder / PAGE, "How people use this place", wording.learned(patterns), sections)


def _sections(patterns: Patterns) -> Iterator[Section]:
    def figure(draw: Any, caption: str, height: float = 2.8) -> Figure:
        return Figure(partial(draw, patterns=patterns), caption, height=height)

    if spots := patterns.spots:
        rows = [
            (n, s.standing, float(drawn(s.seconds, 0.5)), s.evidence, s.note)
            for n, s in spots.items()
        ]
        table = Table(
            ("spot", "people", "median stay (s)", "evidence", "note"), rows, folded="Each spot"
        )
        height = max(plans.height_of(patterns, 2), 0.8 + 0.17 * min(len(spots), _MOST_DRAWN))
        yield Section(
            "Where they stand", [figure(_spots, "Bars span 8 in 10 stays.", height), table]
        )
    changing = [route.hours for route in patterns.routes.values()]
    if any(changing + [spot.hours or spot.stay_hours for spot in spots.values()]):
        caption = "Only what differs between hours by more than chance is drawn."
        yield Section("The time of day", [figure(_hours, caption)])
    for title, draw, one in (
        ("Speeds", _speeds, patterns.walking),
        ("Passing strangers", _passing, patterns.passing),
        ("Groups", _groups, patterns.groups),
    ):
        yield Section(title, [figure(draw, f"From {one.evidence}. {one.note}")])
    if patterns.habits:
        pictures = []
        for name, habit in list(patterns.habits.items())[:_MOST_DRAWN]:
            caption = f"{name}: {wording.habit_sentence(habit)} From {habit.evidence}. {habit.note}"
            pictures.append(figure(partial(_habit, name=name, habit=habit), caption))
        yield Section("Habits", pictures)
    if links := patterns.links:
        linked = [(name, one.apart, one.evidence, one.note) for name, one in links.items()]
        picture = figure(_links, "", 1 + 0.4 * min(len(links), _MOST_DRAWN))
        yield Section(
            "What goes with what", [picture, Table(("", "apart (m)", "evidence", "note"), linked)]
        )


def _spots(figure: Any, patterns: Patterns) -> None:
    plan, stays = figure.subplots(1, 2, width_ratios=(3, 2))
    plans.draw_area(plan, patterns)
    plans.draw_spots(plan, patterns)
    shown = list(patterns.spots.items())[:_MOST_DRAWN]
    for name, spot in shown:
        low, middle, high = drawn(spot.seconds, np.array([0.1, 0.5, 0.9]))
        stays.errorbar(
            middle, name[:30], xerr=[[middle - low], [high - middle]], fmt="o", color=SIMULATED
        )
    stays.set(xlabel="stay (s)", xlim=(0, None), ylim=(len(shown) - 0.5, -0.5))


def by_hour(axes: Any, values: Sequence[float] | Hours, **style: Any) -> None:
    axes.stairs(values, np.linspace(0, 24, len(values) + 1), baseline=None, **style)
    axes.set(xlabel="hour of the day", xlim=(0, 24), xticks=range(0, 25, 3))


def _hours(figure: Any, patterns: Patterns) -> None:
    arrivals, stops, stays = figure.subplots(1, 3)
    rates = [route.per_hour * at_hour(route.hours, MIDDLES) for route in patterns.routes.values()]
    by_hour(arrivals, np.sum([np.zeros(24), *rates], 0), color=REAL)
    arrivals.set(title="Parties an hour", ylim=(0, None))
    for axes, key, title in ((stops, "hours", "chance of stopping"), (stays, "stay_hours", "stay")):
        changing = {n: getattr(s, key) for n, s in patterns.spots.items() if getattr(s, key)}
        for name, hours in (changing or {"every spot": (1.0,)}).items():
            by_hour(axes, hours, label=f" {name}")
        axes.set(title=f"Factor on the {title}", ylim=(0, None))
        axes.legend()


def _speeds(figure: Any, patterns: Patterns) -> None:
    (own, crowded), walking = figure.subplots(1, 2), patterns.walking
    own.plot(walking.speeds, np.linspace(0, 100, len(walking.speeds)), color=REAL)
    own.set(title="Parties that choose a slower speed (%)", xlabel="m/s")
    crowded.plot(*np.reshape(walking.crowding, (-1, 2)).T, "o-", color=REAL)
    crowded.set(title="Median speed in a crowd (m/s)", xlabel="people a square metre")
    crowded.set(
        xlim=(0, None), ylim=(0, 1.15 * max([walking.median, *(v for _, v in walking.crowding)]))
    )


def _ring(axes: Any, x: float, y: float, radius: float, **style: Any) -> None:
    turn = np.linspace(0, 2 * np.pi, 50)
    axes.fill(x + radius * np.cos(turn), y + radius * np.sin(turn), **style)
    axes.set(aspect="equal", xlabel="m")


def _passing(figure: Any, patterns: Patterns) -> None:
    (side, room), passing = figure.subplots(1, 2), patterns.passing
    side.bar(
        ["keep left", "keep right"], [100 - 100 * passing.right, 100 * passing.right], color=REAL
    )
    side.set(title="Head-on meetings (%)", ylim=(0, 100))
    _ring(room, 0, 0, passing.least, fc=(SIMULATED, 0.2))
    for x, way, colour in (
        (0, 1, REAL),
        (passing.room * (-1 if passing.right >= 0.5 else 1), -1, SIMULATED),
    ):
        _ring(room, x, 0, BODY, fc=colour)
        room.arrow(x, 0, 0, 0.6 * way, width=0.02, color=colour)
    room.set_title("The usual pass; 1 in 20 come inside the ring")


def _groups(figure: Any, patterns: Patterns) -> None:
    (sizes, walking, standing), groups = figure.subplots(1, 3), patterns.groups
    counts = np.arange(1, len(groups.sizes) + 1)
    sizes.bar(counts, 100 * np.array(groups.sizes), color=REAL)
    sizes.set(title="Parties by size (%)", xticks=counts[:: 1 + len(counts) // 12])
    for axes, half, title in (
        (walking, groups.spacing / 2, "A pair walking, and the space that it claims"),
        (standing, groups.circle, "A pair standing"),
    ):
        _ring(axes, 0, 0, groups.claimed, fc=(SIMULATED, 0.2))
        for x in (-half, half):
            _ring(axes, x, 0, BODY, fc=REAL)
        axes.set_title(title)


def _habit(figure: Any, patterns: Patterns, name: str, habit: Habit) -> None:
    *plan, hours = figure.subplots(1, 2 if habit.centre else 1, squeeze=False)[0]
    if habit.centre:
        (x, y), reach = habit.centre, 2 + max(habit.size or (0,)) / 2 + 2 * max(habit.spread)
        plans.draw_area(plan[0], patterns)
        plans.draw_habits(plan[0], [(name, habit)])
        plan[0].set(xlim=(x - 2 * reach, x + 2 * reach), ylim=(y - reach, y + reach))
    by_hour(hours, [100 * share for share in habit.hours or (habit.share,)], color=THING)
    hours.set(title="There (% of the watched time)", ylim=(0, 105))


def _links(figure: Any, patterns: Patterns) -> None:
    axes, links = figure.subplots(), list(patterns.links.items())[:_MOST_DRAWN]
    rows = np.arange(len(links))
    axes.barh(rows - 0.2, [100 * one.chance for _, one in links], 0.4, color=THING, label="with it")
    without = [100 * one.otherwise for _, one in links]
    axes.barh(rows + 0.2, without, 0.4, color=plans.WALL, label="without it")
    axes.set_yticks(rows, [name[:60] for name, _ in links])
    axes.set(xlabel="there (% of the time)", xlim=(0, 100), ylim=(len(links) - 0.5, -0.5))
    figure.legend(loc="outside right")
