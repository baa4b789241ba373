"""A comparison of scans with a site: in words, as a picture and as a page."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from realgap.errors import several
from realgap.report.blocks import Figure, Section, Table, Text, Verdict
from realgap.report.page import number, write_page
from realgap.report.pictures import write_png
from realgap.report.sites import plots
from realgap.report.sites.plans import draw_plan
from realgap.sites.comparing import Comparison
from realgap.sites.regions import KINDS, Region
from realgap.sites.sight import THERE, UNSEEN

PICTURE, PAGE = "changes.png", "changes.html"
_COLOURS = {
    "missing": "#d62a1e",
    "gone": "#1769c2",
    "raised": "#c77c11",
    "lowered": "#12948c",
    "ground": "#a05fc4",
}
_THERE, _UNSEEN = "#59636e", "#e8cf5a"
_NUMBERED, _LISTED = 15, 200


def verdicts(found: Comparison) -> Iterator[Verdict]:
    for doubt in found.doubts:
        advice = "Until they are, what follows means little. Try --align search, and check --unit."
        yield Verdict(f"The scans may not be in the right place. {doubt}", advice, tone="doubt")
    counts, shares = Counter(change.kind for change in found.changes), found.shares
    kinds = ", ".join(f"{counts[kind]} {kind}" for kind in KINDS if counts[kind])
    seen = (
        f"Of the surface of its pieces, {_share(shares['there'])} is still there, "
        f"{_share(shares['gone'])} is gone and {_share(shares['unseen'])} was not seen. "
    )
    yield Verdict(
        f"{several(len(found.changes), 'change')} from version {found.site.version}: {kinds}."
        if kinds
        else f"No change from version {found.site.version} was found.",
        f"{seen}The tolerance is {number(found.tolerance)} m."
        if len(found.states)
        else "The site has no pieces.",
        tone="bad" if kinds else "good",
    )
    apart, ranges = found.distance, found.ranges
    distance = (
        f"Distance from the new points to the site: median {number(apart.median)} m, and "
        f"{_share(apart.within_10_cm)} within 10 cm."
    )
    yield (
        Verdict(
            f"Range error: median {number(ranges.median)} m, and {_share(ranges.within_10_cm)} "
            f"within 10 cm, over {ranges.count:,} real returns."
            if np.isfinite(ranges.median)
            else f"Range error: most of {ranges.count:,} real returns have no virtual one.",
            distance,
        )
        if ranges
        else Verdict(distance, "With no poses there are no ranges to compare.")
    )
    if heights := found.heights:
        yield Verdict(
            f"Change in the ground's height: median {heights.median:+.2f} m, from "
            f"{heights.least:+.2f} to {heights.most:+.2f} m.",
            f"Over {number(heights.area)} m² that both have seen, {number(heights.raised)} m³ was "
            f"added and {number(heights.lowered)} m³ removed. The ground's tolerance is "
            f"{number(heights.tolerance)} m.",
        )


def _share(share: float) -> str:
    return f"{100 * share:.1f} %"


def notes(found: Comparison) -> Iterator[str]:
    for scan, fit in zip(found.scans, found.registrations, strict=True):
        if fit:
            turn = np.degrees(Rotation.from_matrix(fit.pose[:3, :3]).magnitude())
            x, y, z = fit.pose[:3, 3]
            yield (
                f"{scan.path} was turned by {turn:.2f}° and moved by ({x:.2f}, {y:.2f}, {z:.2f}) m "
                "to fit the site. A change of the whole place by that much does not show."
            )
    yield from found.notes
    if any(origin := found.site.frame.origin):
        yield f"Places are given from the site's origin, ({origin[0]:.12g}, {origin[1]:.12g}) m."


def listing(found: Comparison, regions: Sequence[Region]) -> tuple[list[str], list[list[Any]]]:
    """The headers and the rows of a table."""
    size = "outline (m)" if found.height else "area (m²)"
    rows = [
        [index, r.kind, *(f"{v:.2f}" for v in (*r.centre, r.length, r.width, r.height)), r.size]
        for index, r in enumerate(regions, 1)
    ]
    headers = ["", "kind", "x", "y", "z", "length", "width", "height", size]
    kept = [
        i for i, header in enumerate(headers) if not found.height or header not in ("z", "height")
    ]
    return [headers[i] for i in kept], [[row[i] for i in kept] for row in rows]


def write_changes(folder: Path, found: Comparison) -> None:
    panels = [_plan] * bool(len(found.states) or not found.heights) + [_heights] * bool(
        found.heights
    )
    write_png(folder / PICTURE, functools.partial(_draw, found, panels), (4 + 6 * len(panels), 9))
    meanings = " ".join(f"{kind.capitalize()}: {meaning}." for kind, meaning in KINDS.items())
    figures = [Figure(functools.partial(_draw, found, [panel]), "", height=8) for panel in panels]
    sections = [Section("Map", figures)]
    for title, regions, caption in (
        ("Changes", found.changes, meanings),
        ("Not seen", found.unseen, "The scans say nothing of these, and an update leaves them."),
    ):
        caption = f"The largest {min(len(regions), _LISTED)} of {len(regions)}, in m. {caption}"
        sections += [Section(title, [Table(*listing(found, regions[:_LISTED]), caption)])] * bool(
            regions
        )
    if found.ranges:
        caption = "Real less virtual range. Below 0, the beam met something that the site lacks."
        sections.append(
            Section("Range error", [Figure(functools.partial(_errors, found), caption)])
        )
    if said := [Text(note) for note in notes(found)]:
        sections.append(Section("Notes", said))
    write_page(folder / PAGE, "Scans beside the site", list(verdicts(found)), sections)


def _draw(found: Comparison, panels: Sequence[Any], canvas: Any) -> None:
    everything = np.vstack([found.survey.rest, found.survey.ground, found.spots.points])
    for axes, panel in zip(canvas.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        kinds = panel(axes, found)
        for index, change in enumerate(found.changes[:_NUMBERED], 1):
            if change.kind in kinds:
                at = change.points[np.linalg.norm(change.points - change.centre, axis=1).argmin()]
                box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": _COLOURS[change.kind]}
                axes.annotate(index, at[:2], (5, 5), textcoords="offset points", bbox=box)
        plots.frame(axes, everything)


def _plan(axes: Any, found: Comparison) -> Sequence[str]:
    points, states = found.spots.points, found.states
    draw_plan(axes, found.site)
    plots.dots(axes, points[states == UNSEEN], _UNSEEN, "not seen")
    plots.dots(axes, points[states == THERE], _THERE, "still there", 1.5)
    for kind, colour in reversed(_COLOURS.items()):
        plots.dots(axes, found.points(kind), colour, KINDS[kind], 6)
    plots.legend(axes)
    axes.set_title(f"Changes from version {found.site.version}; the largest are numbered")
    return list(_COLOURS)


def _heights(axes: Any, found: Comparison) -> Sequence[str]:
    assert found.heights
    grid = found.heights.map
    low = np.array(grid.corner) - grid.cell / 2
    extent = np.transpose([low, low + grid.cell * np.array(grid.heights.shape[::-1])]).ravel()
    most = max(np.nanmax(np.abs(grid.heights)), 2 * found.heights.tolerance)
    drawn = axes.imshow(
        grid.heights, "BrBG_r", vmin=-most, vmax=most, origin="lower", extent=extent, zorder=0.2
    )
    draw_plan(axes, replace(found.site, terrain=None))
    axes.set_facecolor("#b9c0c8")
    axes.figure.colorbar(drawn, ax=axes, label="m", shrink=0.6)
    axes.set_title("The ground's height, new less old; grey where either is unknown")
    return ("raised", "lowered")


def _errors(found: Comparison, canvas: Any) -> None:
    axes, most = canvas.subplots(), 5 * found.tolerance
    axes.hist(found.range_errors.clip(-most, most), 81, range=(-most, most), color=_COLOURS["gone"])
    axes.set(xlabel="m; the outer bars hold all that lies beyond", ylabel="returns", axisbelow=True)
