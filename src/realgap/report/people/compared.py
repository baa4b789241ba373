"""The page that sets real people beside simulated ones."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from realgap.arrays import Array
from realgap.people.comparing import CELL, CrowdComparison
from realgap.people.patterns import Patterns
from realgap.people.portraits import Portrait
from realgap.report.blocks import Figure, Section, Text
from realgap.report.page import write_page
from realgap.report.people import plans, wording
from realgap.report.people.learned import by_hour

PAGE = "compare.html"
_KINDS = (("real", plans.REAL), ("simulated", plans.SIMULATED))
_MOST_BARS = 12
_MOST_CELLS = 150  # along a map

Both = tuple[Portrait, Portrait]


def write_compared(path: Path, patterns: Patterns, comparison: CrowdComparison) -> None:
    sections = []
    if comparison.too_few:
        sections.append(Section("Too few observations", [Text(s) for s in comparison.too_few]))
    if comparison.real and comparison.simulated:
        both = comparison.real, comparison.simulated

        def figure(draw: Any, caption: str, height: float = 2.8) -> Figure:
            return Figure(partial(draw, patterns=patterns, both=both), caption, height=height)

        def maps(moving: bool, caption: str) -> Figure:
            return figure(partial(_maps, moving=moving), caption, plans.height_of(patterns, 2))

        going = [figure(_gates, ""), maps(True, "Darker where more time is spent walking.")]
        if "hours" in comparison.overlaps:
            going.append(figure(_hours, "In the hours that were watched."))
        standing = [maps(False, "Darker where more time is spent standing."), figure(_stops, "")]
        sections += [
            Section("Real beside simulated", wording.figure_tables(comparison)),
            Section("Where people come and go", going),
            Section("Where they stand", standing),
            Section("Speeds, sides and room", [figure(_manners, "Distances are between centres.")]),
            Section("Groups", [figure(_groups, "")]),
        ]
    write_page(path, "Real and simulated people", wording.compared(comparison), sections)


def _legend(axes: Any) -> None:
    axes.set_ylim(0, 1.2 * axes.get_ylim()[1])
    axes.legend(loc="upper right", ncols=2)


def _bars(axes: Any, names: Sequence[str], counts: Sequence[Array], title: str) -> None:
    """The shares of each of the commonest, in their order."""
    shares = [100 * own / max(own.sum(), 1) for own in counts]
    kept = np.sort(np.argsort(-np.maximum(*shares), kind="stable")[:_MOST_BARS])
    for own, off, (label, colour) in zip(shares, (-0.2, 0.2), _KINDS, strict=True):
        axes.bar(np.arange(len(kept)) + off, own[kept], 0.4, color=colour, label=label)
    axes.set_xticks(range(len(kept)), [names[index][:12] for index in kept], fontsize=8)
    axes.set_title(title)
    _legend(axes)


def _spread(
    axes: Any, both: Both, of: Callable[[Portrait], Array], bins: Array, *words: str
) -> None:
    for one, (label, colour) in zip(both, _KINDS, strict=True):
        values = of(one)
        counts = np.histogram(values.clip(bins[0], bins[-1]), bins)[0]
        axes.stairs(100 * counts / max(len(values), 1), bins, color=colour, label=label, lw=1.5)
    axes.set(title=f"{words[0]} (%)", xlabel=words[1])
    _legend(axes)


def _gates(figure: Any, patterns: Patterns, both: Both) -> None:
    (gates, routes), names = (
        figure.subplots(1, 2),
        [n.removeprefix("gate ") for n in patterns.gates],
    )
    count = len(names)
    _bars(gates, names, [np.bincount(one.uses, None, count) for one in both], "Use of gates (%)")
    pairs = [one.journeys[(one.journeys >= 0).all(1)] @ [count, 1] for one in both]
    ways = [f"{a}→{b}" for a in names for b in names]
    _bars(routes, ways, [np.bincount(own, None, count**2) for own in pairs], "Routes (%)")


def _maps(figure: Any, patterns: Patterns, both: Both, moving: bool) -> None:
    corners = np.vstack(patterns.area.outlines)
    cell = max(CELL / 2, np.ptp(corners, axis=0).max() / _MOST_CELLS)
    edges = [np.arange(axis.min(), axis.max() + cell, cell) for axis in corners.T]
    motions = [one.seen.motion for one in both]
    times = [np.histogramdd(m.tracks.position[m.moving == moving], edges)[0] for m in motions]
    shades = [np.sqrt(own / max(own.sum(), 1)) for own in times]
    box = [edges[0][0], edges[0][-1], edges[1][0], edges[1][-1]]
    for axes, shade, (label, _) in zip(figure.subplots(1, 2), shades, _KINDS, strict=True):
        colours, most = "Blues" if label == "real" else "Oranges", np.max(shades) or 1
        picture = np.ma.masked_equal(shade.T, 0)
        axes.imshow(
            picture, colours, vmin=0, vmax=most, origin="lower", extent=box, interpolation="none"
        )
        plans.draw_area(axes, patterns, floor=False)
        axes.set_title(label)


def _hours(figure: Any, patterns: Patterns, both: Both) -> None:
    axes = figure.subplots()
    for one, (label, colour) in zip(both, _KINDS, strict=True):
        by_hour(axes, one.hourly.tolist(), color=colour, label=label, lw=2)
    axes.set(title="Parties an hour", ylim=(0, None))
    axes.legend()


def _stops(figure: Any, patterns: Patterns, both: Both) -> None:
    spots, stays = figure.subplots(1, 2)
    names = [*(name.removeprefix("spot ") for name in patterns.spots), "other"]
    _bars(spots, names, [one.visits for one in both], "Stops by spot (%)")
    longest = max(one.stays.max(initial=10) for one in both)
    _spread(stays, both, lambda one: one.stays, np.geomspace(1, longest, 10), "Stays", "s")
    stays.set_xscale("log")
    stays.xaxis.set_major_formatter("{x:g}")
    stays.tick_params(which="minor", labelbottom=False)


def _manners(figure: Any, patterns: Patterns, both: Both) -> None:
    speeds, sides, room = figure.subplots(1, 3)

    def moving(one: Portrait) -> Array:
        return one.seen.motion.speed[one.seen.motion.moving]

    _spread(speeds, both, moving, np.linspace(0.2, 2.4, 23), "Moving time", "m/s")
    across = "m apart: keeping left (−) or right (+)"
    _spread(sides, both, lambda one: one.passes, np.linspace(-2, 2, 17), "Head-on meetings", across)
    _spread(room, both, lambda one: one.nearest, np.linspace(0, 2, 21), "Near strangers", "m")


def _groups(figure: Any, patterns: Patterns, both: Both) -> None:
    sizes, spacing, claimed = figure.subplots(1, 3)
    most, bins = max(one.seen.sizes.max() for one in both), np.linspace(0, 2, 21)
    counts = [np.bincount(one.seen.sizes - 1, None, most) for one in both]
    _bars(sizes, [str(size + 1) for size in range(most)], counts, "Parties by size (%)")
    _spread(spacing, both, lambda one: one.spacings, bins, "Walking companions", "m apart")
    _spread(
        claimed, both, lambda one: one.approaches, bins, "Near strangers", "m from a pair's middle"
    )
