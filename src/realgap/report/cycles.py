"""Work cycles, of one operator or of two."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from realgap.errors import several
from realgap.monitoring.cycles.comparing import Operators
from realgap.monitoring.cycles.scoring import UNITS, Shift
from realgap.report.blocks import Figure, Section, Table, Verdict
from realgap.report.page import number, write_page
from realgap.report.terminal import paragraphs, table, wrapped

_COLOURS = ("#1769c2", "#d9822b")
_MOST_DRAWN = 60  # cycles of each operator
_MEANING = (
    "Means over cycles. Smoothness is the share of the commands' travel that is not fidgeting, "
    "and effort is the work of the joints."
)


def cycles_verdict(result: Shift | Operators) -> Verdict:
    """One line for the top of a page, on a shift or on two operators."""
    shifts = _shifts(result)
    counts = " and ".join(
        f"{several(len(shift.cycles), 'cycle')} of {shift.name}" for shift in shifts
    )
    made = ", on a simulated stand-in" * any(shift.simulated for shift in shifts)
    if isinstance(result, Operators):
        return Verdict(result.verdict, f"From {counts}{made}.")
    return Verdict(f"A cycle takes {result.scores['time'].mean():.3g} s.", f"From {counts}{made}.")


def cycles_section(result: Shift | Operators) -> Section:
    """The scores in a table and a figure, for `write_page` or `write_report`."""
    shifts = _shifts(result)
    rows: list[tuple[Any, ...]] = [
        (shift.name, cycle.log, cycle.start, *(getattr(cycle, name) for name in UNITS))
        for shift in shifts
        for cycle in shift.cycles
    ]
    each = Table(("Operator", "Log", "Start (s)", *map(_label, UNITS)), rows, folded="Each cycle")
    figure = Figure(functools.partial(_draw, shifts), "A line or a dot is one cycle.", height=2.6)
    return Section("Work cycles", [_summary(result), figure, each])


def write_cycles(path: Path, result: Shift | Operators) -> None:
    write_page(path, "Work cycles", [cycles_verdict(result)], [cycles_section(result)])


def show_cycles(result: Shift | Operators) -> str:
    verdict, summary = cycles_verdict(result), _summary(result)
    return paragraphs(
        wrapped(f"{verdict.headline} {verdict.detail}"),
        table(summary.headers, summary.rows),
        wrapped(summary.caption),
    )


def _shifts(result: Shift | Operators) -> tuple[Shift, ...]:
    return (result.first, result.second) if isinstance(result, Operators) else (result,)


def _label(score: str) -> str:
    return score.capitalize() + (f" ({UNITS[score]})" if UNITS[score] else "")


def _summary(result: Shift | Operators) -> Table:
    outputs = [shift.output / 1000 for shift in _shifts(result) if shift.output is not None]
    rows: list[tuple[Any, ...]]
    if isinstance(result, Shift):
        headers = ["Score", "Mean", "Least", "Most"]
        rows = [(_label(n), v.mean(), v.min(), v.max()) for n, v in result.scores.items()]
    else:
        headers = ["Score", result.first.name, result.second.name, "Difference (90 %)", ""]
        rows = [
            (
                _label(n),
                d.first,
                d.second,
                f"{number(d.low)} to {number(d.high)}",
                "clear" * d.clear,
            )
            for n, d in result.differences.items()
        ]
    if outputs:
        rows.append(("Output (t/h)", *outputs, *[""] * (len(headers) - len(outputs) - 1)))
    return Table(headers, rows, _MEANING)


def _draw(shifts: Sequence[Shift], canvas: Any) -> None:
    scores = [shift.scores for shift in shifts]
    names = [n for n in scores[0] if all(n in own for own in scores)]
    names = [n for n in names if n != "load" or "fill" not in names]
    paths, *panels = canvas.subplots(1, 1 + len(names), width_ratios=[3] + [1] * len(names))
    paths.set(title=shifts[0].signal, xlabel="s")
    for place, (shift, own, colour) in enumerate(zip(shifts, scores, _COLOURS, strict=False)):
        for i, cycle in enumerate(shift.cycles[:_MOST_DRAWN]):
            time = np.linspace(0, cycle.time, len(cycle.path))
            paths.plot(time, cycle.path, color=colour, lw=0.7, label=None if i else shift.name)
        for axes, name in zip(panels, names, strict=True):
            across = place + np.linspace(-0.25, 0.25, len(own[name]))
            axes.plot(across, own[name], "o", color=colour, markersize=3)
            axes.set(title=_label(name), xticks=[], xlim=(-0.6, len(shifts) - 0.4))
    paths.legend(loc="upper left")
