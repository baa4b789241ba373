"""The commands for the next experiment, as text and as a picture."""

from pathlib import Path
from typing import Any

from realgap.identification.excitation.experiment import Excitation
from realgap.report.page import number
from realgap.report.pictures import write_png
from realgap.report.terminal import bullets, paragraphs, table, wrapped
from realgap.report.traces import MODEL, REAL, TWIN

_SOURCES = {"given": "[excite]", "model": "the model", "logs": "the logs"}
_TALLEST = 9  # panels in a column


def show_excitation(found: Excitation) -> str:
    aims = [(name, aim.unit, aim.now, aim.expected) for name, aim in found.aims.items()]
    limits = [
        (name, limit.unit, limit.low, limit.least, limit.most, limit.high, _SOURCES[limit.source])
        for name, limit in found.limits.items()
    ]
    start = ", ".join(f"{name} = {number(value)}" for name, value in found.start.items())
    return paragraphs(
        wrapped(
            f"Designed {found.seconds:g} s of commands at {found.rate:g} Hz on {found.subject}. "
            "The width of each 90 % interval, and a forecast of it with the new log:"
        ),
        table(("aimed at", "unit", "now", "forecast"), aims),
        wrapped(f"The worst of {found.worlds} simulated worlds, newly drawn from the spread:"),
        table(("signal", "unit", "low limit", "least", "most", "high limit", "limit from"), limits),
        bullets(found.notes),
        wrapped(f"Start at rest{start and ', with '}{start}."),
    )


def write_picture(path: Path, found: Excitation) -> None:
    """A PNG of each command and limited signal, with its band across the spread and its limits."""
    columns = -(-len(found.limits) // _TALLEST)
    rows = -(-len(found.limits) // columns)

    def draw(figure: Any) -> None:
        _draw(figure, figure.subplots(rows, columns, sharex=True, squeeze=False), found)

    write_png(path, draw, (4 + 6 * columns, 1 + 1.3 * rows))


def _draw(figure: Any, grid: Any, found: Excitation) -> None:
    legend = {}
    for axes in grid.T.ravel()[len(found.limits) :]:
        axes.set_visible(False)
    for axes, (name, limit) in zip(grid.T.ravel(), found.limits.items(), strict=False):
        if name in found.commands:
            (legend["command"],) = axes.plot(
                found.time, found.commands[name], color=REAL, lw=1, drawstyle="steps-post"
            )
        else:
            legend[f"least to greatest of {found.worlds} simulated worlds"] = axes.fill_between(
                found.time, *found.bands[name], color=TWIN, alpha=0.7, lw=0.8
            )
        for level in (limit.low, limit.high):
            legend["limit"] = axes.axhline(level, color=MODEL, lw=1, ls="--")
        axes.set(title=f"{name}, limits from {_SOURCES[limit.source]}", ylabel=limit.unit)
        axes.set(xlim=(0, found.seconds), axisbelow=True)
    for axes in grid[-1]:
        axes.set_xlabel("time (s)")
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=3)
    figure.suptitle(f"The next experiment, on {found.subject}")
