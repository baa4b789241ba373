"""How far each fault of a camera can go before a locator fails."""

import math
from dataclasses import astuple
from pathlib import Path
from typing import Any

from realgap.evaluation.margins import HOLDS, Margin
from realgap.report import terminal
from realgap.report.blocks import Figure, Section, Verdict
from realgap.report.margins import margin_tables
from realgap.report.page import number, write_page
from realgap.vision.stressing.sweeping import LocatorStress

_ACROSS = 4
_CEILING = 2  # of the curves, in tolerances
_ERROR, _LOST, _TRAINED = "#1f5fa8", "#c2410c", "#e3e8ee"


def write_locator_stress(path: Path, stress: LocatorStress) -> None:
    caption = (
        f"Each fault is simulated alone. The locator holds where it locates {100 * HOLDS:g} % "
        f"as many of the {stress.located.trials} pictures as with no fault. Tightest first."
    )
    curves = Figure(
        lambda figure: _draw(figure, stress),
        "Blue: the median lateral error, a triangle where it is off the scale. Orange: the share "
        "of pictures that are not located. The dashed line is the tolerance, and grey was seen in "
        "training. Only the marked values were tried.",
        height=1.9 * math.ceil(len(stress.margins) / _ACROSS),
    )
    sections = [
        Section("Margins", margin_tables(stress.margins, caption)),
        Section("Error against each fault", [curves]),
    ]
    title = f"Stress test of the locator for {stress.object}"
    write_page(path, title, _verdicts(stress), sections if stress.margins else [])


def show_locator_stress(stress: LocatorStress) -> str:
    rows = [
        (m.name, m.unit, *m.holds, m.fails_below, m.fails_above) for m in stress.margins if m.breaks
    ]
    spare = ", ".join(margin.name for margin in stress.margins if not margin.breaks)
    headers = ("fault", "unit", "holds from", "to", "fails below", "fails above")
    return terminal.paragraphs(
        terminal.show_verdicts(_verdicts(stress)),
        terminal.table(headers, rows) * bool(rows),
        terminal.wrapped(f"It holds even when these are severe: {spare}.") * bool(spare),
    )


def _verdicts(stress: LocatorStress) -> list[Verdict]:
    error = f"{number(100 * stress.error)} cm" if math.isfinite(stress.error) else "a miss"
    clean = Verdict(
        f"With no fault, it is within {number(100 * stress.tolerance)} cm in {stress.located}.",
        f"On {stress.tested_on}. The median lateral error is {error}.",
        tone="good" if stress.located.share >= HOLDS else "doubt" if stress.margins else "bad",
    )
    if not stress.margins:
        mend = "It locates too few to have margins. Check the object and the camera, or adapt it."
        return [clean, Verdict("No fault was swept.", mend, tone="bad")]
    breaking = [margin for margin in stress.margins if margin.breaks]
    within = ", ".join(margin.name for margin in breaking if _fails_where_trained(margin))
    return [
        clean,
        Verdict(
            f"Simulated faults that broke the locator: {len(breaking)} of {len(stress.margins)}.",
            f"These did so within the range that it was trained on: {within}."
            if within
            else "It held wherever it was tried within the range that it was trained on.",
            tone="doubt" if within else "plain",
        ),
    ]


def _fails_where_trained(margin: Margin) -> bool:
    low, high = margin.trained or (margin.centre, margin.centre)
    return any(v is not None and low <= v <= high for v in (margin.fails_below, margin.fails_above))


def _draw(figure: Any, stress: LocatorStress) -> None:
    rows, top = math.ceil(len(stress.margins) / _ACROSS), 100 * _CEILING * stress.tolerance
    for index, margin in enumerate(stress.margins):
        values, errors, located = zip(*map(astuple, stress.curves[margin.name]), strict=True)
        heights = [min(100 * error, top) for error in errors]
        axes = figure.add_subplot(rows, _ACROSS, index + 1)
        axes.plot(values, heights, ".-", color=_ERROR)
        if off := [value for value, height in zip(values, heights, strict=True) if height == top]:
            axes.plot(off, [top] * len(off), "^", color=_ERROR, clip_on=False)
        axes.axhline(100 * stress.tolerance, color="#98a2ad", linestyle="--", linewidth=1)
        if margin.trained:
            axes.axvspan(*margin.trained, color=_TRAINED, zorder=0)
        unit = f" ({margin.unit})" * bool(margin.unit)
        axes.set(
            title=margin.name + unit, ylim=(0, top), ylabel="error (cm)" * (index % _ACROSS == 0)
        )
        lost = axes.twinx()
        lost.plot(
            values, [100 * (1 - share) for share in located], ".-", color=_LOST, clip_on=False
        )
        last = index % _ACROSS == _ACROSS - 1 or index == len(stress.margins) - 1
        lost.set(ylim=(0, 100), ylabel="not located (%)" * last)
        lost.tick_params(right=last, labelright=last, colors=_LOST)
        lost.grid(False)
