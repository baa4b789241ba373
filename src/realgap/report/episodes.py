"""Episodes of a policy, as an animation and as curves."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from realgap.parameters.names import split
from realgap.report.blocks import Animation, Figure
from realgap.report.films import Shown, film
from realgap.report.sites.drives import route_map
from realgap.tasks import Navigate, Outcomes, Task
from realgap.tasks.events import Event
from realgap.worlds import Twin

_MOST_CURVES = 3  # of positions, and again of commands


def animation(
    runs: Mapping[str, tuple[str, Outcomes]], task: Task, twin: Twin, caption: str
) -> Animation | Figure:
    """Traced episodes side by side: by name, a colour as "#rrggbb" and the outcomes. A robot that
    drives about a site is shown on the site's plan, and one among people from above."""
    if any(effect.crowd for effect in twin.robot.effects):
        from realgap.report.crowds import among_people  # it needs the extra "people"

        return among_people(runs, task, twin, caption)
    if isinstance(task, Navigate):
        return route_map(runs, task, twin, caption)
    return Animation(film(runs, task, twin), caption)


def curves(runs: Mapping[str, Shown], task: Task, twin: Twin, events: tuple[Event, ...]) -> Figure:
    """The positions and commands that move most, in the first run."""
    trace, commands = next(iter(runs.values())).outcome.trace, twin.robot.command_names
    places = [n for n in trace if split(n).quantity == "position" and n in twin.robot.measurements]
    names = [
        name
        for group in (places, [name for name in commands if name in trace])
        for name in sorted(group, key=lambda name: -np.ptp(trace[name]))[:_MOST_CURVES]
    ]
    last = min(task.seconds, 1.25 * trace[names[0]].shape[1] / task.rate)

    def draw(figure: Any) -> None:
        rows = 1 + (len(names) > 3)
        grid = figure.subplots(rows, -(-len(names) // rows), squeeze=False).ravel()
        for axes in grid[len(names) :]:
            axes.remove()
        for axes, name in zip(grid, names, strict=False):
            for label, (colour, outcome) in runs.items():
                (values,) = outcome.trace[name]
                axes.plot(
                    (1 + np.arange(len(values))) / task.rate,
                    values,
                    color=colour,
                    label=label,
                    lw=1,
                )
            for event in events:
                axes.axvspan(
                    event.time, event.time + (event.lasts or last), color="#f2c14e", alpha=0.3, lw=0
                )
            axes.set(
                title=f"{name}, {twin.robot.unit(name)}".rstrip(", "), xlabel="s", xlim=(0, last)
            )
        figure.legend(handles=list(grid[0].lines), loc="outside upper center", ncols=2)

    caption = "Positions and commands." + " Events are shaded." * bool(events)
    return Figure(draw, caption, height=2.2 * (1 + (len(names) > 3)))
