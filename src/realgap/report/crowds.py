"""People, things and robots from above, as the page's animation plays them."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from realgap.arrays import Array
from realgap.people.crowd.effect import Crowd
from realgap.people.crowd.footage import Footage
from realgap.people.crowd.people import People
from realgap.people.learning.manners import MANY
from realgap.people.measures import Measures
from realgap.people.patterns import BODY, Area, Patterns
from realgap.report.blocks import Animation, Section, Table, Verdict
from realgap.report.page import write_page
from realgap.sites.layout import Patch
from realgap.sites.site import Site
from realgap.tasks import Outcomes, Task
from realgap.worlds import Twin

_MOST_ROWS = 100_000  # in one animation
_RATE = 5.0  # frames a second, at most; the page fills in between them
_AROUND = 4.0  # m
_LEGEND = "Companions share a colour and a line; people alone are grey."


def figure_rows(patterns: Patterns, made: Measures) -> Table:
    watched, passing = patterns.watched, patterns.passing
    crossed = 100 * patterns.groups.crossed if patterns.groups.measured else None
    speed = patterns.walking.median if patterns.walking.seen else None
    brushed = 100 * passing.brushed if passing.seen >= MANY else None
    rows = [
        ("people in view", watched.present, made.present),
        ("median speed of those who move, m/s", speed, made.speed),
        ("time spent standing, %", 100 * watched.standing, 100 * made.standing),
        ("people in groups, %", 100 * watched.grouped, 100 * made.grouped),
        ("strangers who pass between companions, %", crossed, 100 * made.crossed),
        ("strangers who come within 0.3 m, %", brushed, 100 * made.brushed),
    ]
    return Table(("Figure", "Learned from", "Simulated"), rows)


def write_simulated(
    path: Path,
    headline: str,
    patterns: Patterns,
    footage: Footage,
    episode: int,
    figures: Table | None,
) -> None:
    panel = _panel(
        [footage],
        episode,
        "simulated",
        "#e0782f",
        [BODY],
        range(footage.people["frame"].max(initial=0) + 1),
    )
    corners = np.vstack(patterns.area.outlines)
    scene = _scene(
        [panel], footage.step, corners.min(0) - 0.5, corners.max(0) + 0.5, patterns.area, ()
    )
    shown = (scene["count"] - 1) / scene["rate"]
    blocks: list[Any] = [
        Animation(scene, f"The first {shown:.0f} s. {_LEGEND}"),
        *filter(None, [figures]),
    ]
    write_page(
        path, "realgap people simulate", [Verdict(headline)], [Section("The people", blocks)]
    )


def among_people(
    runs: Mapping[str, tuple[str, Outcomes]], task: Task, twin: Twin, caption: str
) -> Animation:
    """The first episode of each run, in a panel of its own."""
    from realgap.sites.surroundings import surroundings_of  # it needs the extra "sites"

    crowds = [effect for effect in twin.robot.effects if isinstance(effect, Crowd)]
    panels, paths = [], []
    for name, (colour, outcome) in runs.items():
        films = [Footage.of(outcome.trace, outcome.values, task.rate, name=c.name) for c in crowds]
        path = np.stack([outcome.trace[f"{crowds[0].reads[0]}[{axis}]"][0] for axis in "xy"], 1)
        paths.append(path := path[np.isfinite(path[:, 0])])
        panel = _panel(
            films, 0, name, colour, [crowd.radius for crowd in crowds], range(1, len(path) + 1)
        )
        ends = None if outcome.success[0] else len(panel["frames"]) - 1
        path = path[:: _stride(1 / task.rate)].round(2).tolist()
        panels.append(panel | {"path": path, "reach": crowds[0].reach, "ends": ends})
    around, seen = surroundings_of(twin.robot), np.vstack(paths)
    area = next((c.patterns.area for c in crowds if isinstance(c, People) and not around), None)
    walls = list(_walls(around.site, crowds[0].height)) if around else []
    low, high = seen.min(0) - _AROUND, seen.max(0) + _AROUND
    if walls:
        built = np.vstack([seen, *walls])
        low, high = np.maximum(low, built.min(0) - 0.5), np.minimum(high, built.max(0) + 0.5)
    scene = _scene(panels, 1 / task.rate, low, high, area, walls)
    return Animation(scene | {"start": 1 / task.rate}, f"{caption} {_LEGEND}")


def _walls(site: Site, height: float) -> Iterator[Array]:
    """The outline of each piece that is in the way of people so tall."""
    for piece in site.pieces:
        if piece[:, 2].min() < site.ground_at(piece[0]) + height:
            yield shapely.get_coordinates(shapely.multipoints(piece[:, :2]).convex_hull)


def _stride(step: float) -> int:
    return max(1, round(1 / (_RATE * step)))


def _panel(
    films: list[Footage], episode: int, name: str, colour: str, radii: list[float], shown: range
) -> dict[str, Any]:
    """A frame lists x, y, yaw, radius, id and group for each person."""
    parts, stride = [], _stride(films[0].step)
    for k, (film, radius) in enumerate(zip(films, radii, strict=True)):
        own = film.rows(episode)
        who = (np.where(own[n] < 0, -1, own[n] * len(films) + k) for n in ("id", "group"))
        table = np.column_stack(
            [own["frame"], own["x"], own["y"], own["yaw"], radius + 0 * own["x"], *who]
        )
        parts.append(table[(own["frame"] - shown.start) % stride == 0])
    table = np.vstack(parts)
    table = table[np.argsort(table[:, 0], kind="stable")]
    end = shown.stop if len(table) <= _MOST_ROWS else table[_MOST_ROWS, 0]
    ends = np.searchsorted(table[:, 0], np.arange(shown.start, end, stride), side="right")
    things = (own[episode] for own in films[0].things().values() if np.isfinite(own[episode, 0]))
    return {
        "name": name,
        "colour": colour,
        "frames": [part.ravel().tolist() for part in np.split(table[:, 1:].round(2), ends)[:-1]],
        "things": [Patch._make([*thing, 0, ""]).corners.round(2).tolist() for thing in things],
    }


def _scene(
    panels: list[dict[str, Any]],
    step: float,
    low: Array,
    high: Array,
    area: Area | None,
    walls: Iterable[Array],
) -> dict[str, Any]:
    near = (wall for wall in walls if (wall.max(0) > low).all() and (wall.min(0) < high).all())
    return {
        "start": 0.0,
        "rate": 1 / (step * _stride(step)),
        "count": max(len(panel["frames"]) for panel in panels),
        "robots": panels,
        "plan": {
            "low": low.tolist(),
            "high": high.tolist(),
            "floor": [*area.outlines, *area.holes] if area else [],
            "walls": [wall.round(2).tolist() for wall in near],
        },
    }
