"""What `watch` saw, and each parameter over time."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from realgap.monitoring import Watched
from realgap.project.watching import Course
from realgap.report import terminal
from realgap.report.blocks import Figure, Section, Table, Verdict
from realgap.report.page import number, write_page
from realgap.report.photos import photo_section, photo_verdict
from realgap.report.traces import TWIN

_MOST = 12  # plots


def forecasts(courses: Sequence[Course]) -> list[str]:
    said = []
    for course in sorted(courses, key=_interest):
        if (line := course.trend) and line.clear:
            step = "log" if course.by_log else "day"
            amount = f"{number(abs(line.slope))} {course.unit}".rstrip()
            text = f"{course.name} {'rises' if line.slope > 0 else 'falls'} by {amount} a {step}."
            margin = f"the policy's margin, {number(line.margin)} {course.unit}".rstrip()
            if line.passes_in:
                text += f" It passes {margin}, in about {number(line.passes_in)} {step}s."
            elif line.passes_in is not None:
                text += f" It has passed {margin}."
            said.append(text)
    return said


def show_watched(seen: Watched) -> str:
    simulated = " (simulated)" * seen.simulated
    return f"{seen.path}{simulated}: {seen.verdict}\n{terminal.wrapped(_message(seen), '  ')}"


def write_watch(
    path: Path,
    name: str,
    seen: Sequence[Watched],
    photos: Sequence[Watched],
    courses: Sequence[Course],
    versions: Sequence[tuple],
) -> None:
    distinct: dict[str, Watched] = {}
    for own in seen:
        distinct.setdefault(own.fingerprint or own.path, own)
    said = [_verdict(list(distinct.values()))] if seen or not photos else []
    if photos:
        said.append(photo_verdict(photos))
    if trends := forecasts(courses):
        said.append(Verdict(trends[0], " ".join(trends[1:]), tone="doubt"))
    rows = [
        (own.path + " (simulated)" * own.simulated, own.verdict, own.misfit, _message(own))
        for own in distinct.values()
    ]
    logs = Table(("Log", "Verdict", "Error, times the usual", ""), rows)
    sections = [Section("Logs", [logs])] if rows else []
    if photos:
        sections.append(photo_section(photos))
    if courses:
        sections.append(_over_time(sorted(courses, key=_interest)))
    if versions:
        table = Table(("Version", "Stored", "Why", "Notes"), versions)
        sections.append(Section("Versions of the twin", [table]))
    write_page(path, f"realgap watch: {name}", said, sections)


def _message(seen: Watched) -> str:
    return seen.message.removeprefix(f"{seen.path}: ")


def _verdict(seen: Sequence[Watched]) -> Verdict:
    counts = Counter(own.verdict for own in seen)
    detail = "; ".join(f"{verdict}: {count}" for verdict, count in counts.most_common())
    detail = f"Logs by verdict. {detail[:1].upper()}{detail[1:]}." * bool(seen)
    if any(own.drift for own in seen):
        return Verdict("The robot no longer matches its twin.", detail, tone="bad")
    if not counts["matches"]:
        return Verdict("No log tells whether the robot matches its twin.", detail, tone="doubt")
    if counts["matches"] < len(seen):
        return Verdict(
            "The robot matches its twin, but not every log can tell.", detail, tone="doubt"
        )
    return Verdict("The robot matches its twin.", detail, tone="good")


def _over_time(courses: Sequence[Course]) -> Section:
    shown = [course for course in courses if len(course.times) > 1][:_MOST]
    height = -(-len(shown) // 3)

    def draw(figure: Any) -> None:
        grid = figure.subplots(height, 3, squeeze=False).ravel()
        for axes in grid[len(shown) :]:
            axes.remove()
        for axes, course in zip(grid, shown, strict=False):
            _draw_course(axes, course)

    caption = (
        "With 90 % intervals. The twin of the time is grey, a clear trend is dashed, and the "
        "policy's margin is red."
    )
    rows = [
        (c.name, c.unit, last.was, last.value, last.low, last.high)
        for c in courses
        for last in c.readings[-1:]
    ]
    table = Table(
        ("Parameter", "Unit", "In the twin", "Last reading", "Low", "High"),
        rows,
        "Each is read with the others where the twin has them. Low to high is a 90 % interval.",
        folded=f"Show the last reading of all {len(rows)}" * bool(shown),
    )
    return Section(
        "Parameters", [Figure(draw, caption, height=2.0 * height), table] if shown else [table]
    )


def _draw_course(axes: Any, course: Course) -> None:
    low, value, high, was = np.array([(r.low, r.value, r.high, r.was) for r in course.readings]).T
    axes.step(course.times, was, where="post", color="#b8c2cc", lw=1)
    bars = np.abs([value - low, high - value])
    axes.errorbar(course.times, value, bars, fmt="o", ms=3, elinewidth=0.6, color=TWIN)
    if (line := course.trend) and line.clear:
        last = course.times[-1]
        span = np.array([line.since, min(line.passes_in or 0, -2 * line.since)])
        axes.plot(last + span, line.now + line.slope * span, "--", color="#1c2733", lw=1)
        if line.margin is not None:
            axes.axhline(line.margin, color="#c0392b", lw=1)
    axes.set(
        title=f"{course.name}, {course.unit}".rstrip(", "),
        xlabel=f"{'logs' if course.by_log else 'days'} from the newest",
    )
    axes.locator_params(axis="x", integer=True)


def _interest(course: Course) -> float:
    """Those that have moved furthest, for their intervals, come first."""
    first = course.readings[0].was
    return -max(abs(r.value - first) / (r.high - r.low + 1e-12) for r in course.readings)
