"""Episodes of driving, on the plan of their site."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from realgap.report.blocks import Figure
from realgap.sites.layout import Patch
from realgap.tasks import Navigate, Outcomes
from realgap.worlds import Twin

_THING, _AREA = "#d9a05b", "#5b9bd9"
_AROUND = 2.5  # m


def route_map(
    runs: Mapping[str, tuple[str, Outcomes]], task: Navigate, twin: Twin, caption: str
) -> Figure:
    """Each run has a colour and traced episodes. Things stand as in the first run's first world."""
    from realgap.report.sites.plans import draw_plan  # these two need the extra "sites"
    from realgap.sites.surroundings import surroundings_of

    around, body = surroundings_of(twin.robot), task.prepare(twin).reads[0]
    assert around is not None
    values = {name: float(v[0]) for name, v in next(iter(runs.values()))[1].values.items()}

    def patch(stem: str, scale: float) -> Patch:
        x, y, length, width = (
            values[f"{stem}.{q}[{a}]"] for q in ("position", "size") for a in "xy"
        )
        return Patch(x, y, values[f"{stem}.yaw"], scale * length, scale * width, 0)

    def draw(figure: Any) -> None:
        axes, shown = figure.subplots(), []
        draw_plan(axes, around.site)
        for name in around.layout.areas:
            area = patch(f"area.{name}", 1)
            axes.fill(*area.corners.T, color=_AREA, alpha=0.2, lw=0)
            axes.text(area.x, area.y, name, color=_AREA, ha="center", clip_on=True)
        for name in around.things:
            if around.present(values, name):
                axes.fill(*patch(f"object.{name}", 2).corners.T, color=_THING, zorder=3)
        for label, (colour, outcomes) in runs.items():
            trace = outcomes.trace
            for world, path in enumerate(np.stack([trace[f"{body}[{a}]"] for a in "xy"], 2)):
                path = path[np.isfinite(path[:, 0])]
                goal = around.floor.places[int(trace["goal.place"][world, 0])]
                axes.plot(*path.T, color=colour, lw=1.3, label=None if world else label, zorder=4)
                axes.plot(*path[0], "o", color=colour, ms=4, zorder=4)
                axes.plot(*goal, "*", color="#333333", ms=9, zorder=4)
                if not outcomes.success[world]:
                    axes.plot(*path[-1], "x", color=colour, ms=9, mew=2, zorder=5)
                shown += [path, goal[None]]
        low, high = np.vstack(shown).min(axis=0) - _AROUND, np.vstack(shown).max(axis=0) + _AROUND
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)

    return Figure(
        draw, f"{caption} A dot is a start, a star a goal, and a cross a failure.", height=5.5
    )
