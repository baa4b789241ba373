"""A place from above, with its gates, routes, spots and habits. It shows no one's own track."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from realgap.people.patterns import Habit, Patterns

REAL, SIMULATED, THING, GATE, FLOOR, WALL = (
    "#1f6fb2", "#e0782f", "#8a4fb0", "#2a8f5a", "#f1f3f5", "#5b6670",
)  # fmt: skip
_LABEL = {"fontsize": 8, "ha": "center", "va": "center", "clip_on": True}


def height_of(patterns: Patterns, panels: int = 1) -> float:
    """Inches for plans side by side, on a page ten wide."""
    wide, high = np.ptp(np.vstack(patterns.area.outlines), axis=0) + 2
    return float(np.clip(9 / panels * high / wide + 0.7, 2.4, 7.0))


def draw_area(axes: Any, patterns: Patterns, floor: bool = True) -> None:
    area = patterns.area
    for rings, colour in ((area.outlines, FLOOR), (area.holes, "white")):
        for ring in rings:
            axes.fill(*np.transpose(ring), fc=colour if floor else "none", ec=WALL, lw=0.8)
    low, high = (end(np.vstack(area.outlines), 0) for end in (np.min, np.max))
    axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)")
    axes.set(xlim=(low[0] - 1, high[0] + 1), ylim=(low[1] - 1, high[1] + 1))
    axes.grid(False)


def draw_routes(axes: Any, patterns: Patterns) -> None:
    """Each keeps a little to its right, so that the two ways between two gates lie apart."""
    busiest = max((route.per_hour for route in patterns.routes.values()), default=0) or 1
    widest = 3.5 * min(1, 5 * busiest / (sum(r.per_hour for r in patterns.routes.values()) or 1))
    for route in patterns.routes.values():
        ends = [np.mean(patterns.gates[n].ends, 0) for n in (route.origin, route.destination)]
        way, share = np.array([ends[0], *route.via, ends[1]]), route.per_hour / busiest
        along = ends[1] - ends[0]
        way += 0.15 * np.array([along[1], -along[0]]) / max(np.linalg.norm(along), 1e-9)
        style = {"color": REAL, "alpha": 0.25 + 0.6 * share**0.5}
        axes.plot(*way.T, lw=0.4 + widest * share, **style)
        if widest * share > 0.6 and (length := np.linalg.norm(last := way[-1] - way[-2])):
            tip = way[-1] - last * min(0.3, 1.5 / length)
            arrow = {"arrowstyle": "-|>", "mutation_scale": 12 + 10 * share, "lw": 0, **style}
            axes.annotate("", tip, tip - 0.05 * last, arrowprops=arrow)
    for name, gate in patterns.gates.items():
        axes.plot(*np.transpose(gate.ends), color=GATE, lw=4, solid_capstyle="round")
        box = {"boxstyle": "round,pad=0.2", "fc": GATE, "lw": 0}
        axes.text(
            *np.mean(gate.ends, 0), name.removeprefix("gate "), color="white", bbox=box, **_LABEL
        )


def draw_spots(axes: Any, patterns: Patterns) -> None:
    turn = np.linspace(0, 2 * np.pi, 40)
    most = max((spot.standing for spot in patterns.spots.values()), default=0) or 1
    for name, spot in patterns.spots.items():
        ring = spot.centre + 1.5 * np.array(spot.spread) * np.c_[np.cos(turn), np.sin(turn)]
        shade = (0.2 + 0.5 * spot.standing / most) / max(1, math.prod(spot.spread))
        axes.fill(*ring.T, fc=(SIMULATED, shade), ec=SIMULATED, lw=0.6)
        axes.text(*spot.centre, name.removeprefix("spot "), **_LABEL)


def draw_habits(axes: Any, habits: Iterable[tuple[str, Habit]]) -> None:
    for name, habit in habits:
        if not habit.centre:
            continue
        if habit.size:
            corners = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2
            corners = corners.real * habit.size[0] + 1j * corners.imag * habit.size[1]
            for off, shade in ((-1, 0.15), (1, 0.15), (0, 0.6)):
                turn = np.exp(1j * ((habit.angle or 0) + off * habit.angle_spread))
                ring = complex(*habit.centre) + turn * corners
                axes.fill(ring.real, ring.imag, fc=THING, alpha=shade, lw=0)
        axes.errorbar(*habit.centre, *habit.spread[::-1], color=THING, marker=".", lw=0.8)
        axes.annotate(
            name[:30], habit.centre, (0, 14), textcoords="offset points", color=THING, **_LABEL
        )


def draw_plan(figure: Any, patterns: Patterns) -> None:
    axes = figure.subplots()
    draw_area(axes, patterns)
    draw_spots(axes, patterns)
    draw_routes(axes, patterns)
    draw_habits(axes, patterns.habits.items())
    axes.set_title("Gates (green), routes (blue), spots (orange), things (purple)")
