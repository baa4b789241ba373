"""What `watch` saw, and each parameter over time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from realgap.monitoring import Watched
from realgap.project.watching import Course
from realgap.report import terminal
from realgap.report.blocks import Figure, Section, Table, Verdict
from realgap.report.page import number, write_page
from realgap.report.traces import TWIN

_MOST = 12  # plots


def forecasts(courses: Sequence[Course]) -> list[str]:
    said = []
    for course in courses:
        if (line := course.trend) and line.clear:
            step = "log" if course.by_log else "day"
            amount = f"{number(abs(line.slope))} {course.unit}".rstrip()
            text = f"{course.name} {'rises' if line.slope > 0 else 'falls'} by {amount} a {step}."
            if line.passes_in is not None:
                when = f"in about {number(line.passes_in)} {step}s" if line.passes_in else "already"
                text += f" It passes the policy's margin, {number(line.margin)}, {when}."
            said.append(text)
    return said


def show_watched(seen: Watched) -> str:
    simulated = " (simulated)" * seen.simulated
    return f"{seen.path}{simulated}: {seen.verdict}\n{terminal.wrapped(seen.message, '  ')}"


def write_watch(
    path: Path,
    name: str,
    seen: Sequence[Watched],
    courses: Sequence[Course],
    versions: Sequence[tuple],
) -> None:
    drifted = sum(own.drift for own in seen)
    headline = f"{drifted} of {len(seen)} logs no longer match the twin."
    said = [Verdict(headline, " ".join(forecasts(courses)), "bad" if drifted else "good")]
    rows = [
        (own.path + " (simulated)" * own.simulated, own.verdict, own.misfit, own.message)
        for own in seen
    ]
    sections = [Section("Logs", [Table(("Log", "Verdict", "Error, times the usual", ""), rows)])]
    shown = sorted(courses, key=_interest)[:_MOST]
    height = -(-len(shown) // 3)

    def draw(figure: Any) -> None:
        grid = figure.subplots(height, 3, squeeze=False).ravel()
        for axes in grid[len(shown) :]:
            axes.remove()
        for axes, course in zip(grid, shown, strict=False):
            low, value, high = np.array([(r.low, r.value, r.high) for r in course.readings]).T
            axes.errorbar(
                course.times, value, np.abs([value - low, high - value]), fmt="o", ms=3, color=TWIN
            )
            if (line := course.trend) and line.clear:
                span = np.array([course.times[0], min(line.passes_in or 0, -2 * course.times[0])])
                axes.plot(span, line.now + line.slope * span, "--", color="#1c2733", lw=1)
                if line.margin is not None:
                    axes.axhline(line.margin, color="#c0392b", lw=1)
            axes.set(
                title=f"{course.name}, {course.unit}".rstrip(", "),
                xlabel=f"{'logs' if course.by_log else 'days'} from the newest",
            )
            axes.locator_params(axis="x", integer=True)

    if shown:
        caption = "With 90 % intervals. A clear trend is dashed, and the policy's margin is red."
        sections.append(Section("Over time", [Figure(draw, caption, 2.0 * height)]))
    if versions:
        sections.append(
            Section(
                "Versions of the twin", [Table(("Version", "Stored", "Why", "Notes"), versions)]
            )
        )
    write_page(path, f"realgap watch: {name}", said, sections)


def _interest(course: Course) -> float:
    """Those that have moved furthest, for their intervals, come first."""
    first = course.readings[0].was
    return -max(abs(r.value - first) / (r.high - r.low + 1e-12) for r in course.readings)
