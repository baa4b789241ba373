"""The page of a fleet."""

import functools
import math
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from realgap.errors import listed
from realgap.monitoring.fleet.result import Fleet
from realgap.report.blocks import Figure, Section, Table, Text, Verdict
from realgap.report.estimates import COMBINATIONS
from realgap.report.page import write_page

_COLUMNS = 3
_MOST_PLOTTED = 18
_USUAL, _ODD, _BAND = "#1769c2", "#c4352b", "#dde2e7"


def write_fleet(path: Path, fleet: Fleet) -> None:
    sections = [
        *([_quantities(fleet)] if fleet.quantities else []),
        _units(fleet),
        Section("Notes", [Text(note) for note in fleet.notes]),
    ]
    title = f"Fleet of {len(fleet.units)}: {fleet.twin.robot.model.name}"
    write_page(path, title, list(_verdicts(fleet)), [s for s in sections if s.blocks])


def _verdicts(fleet: Fleet) -> Iterator[Verdict]:
    detail = f"Fitted to {fleet.data}."
    if not fleet.odd:
        yield Verdict(fleet.verdict, detail, tone="good" if fleet.can_tell else "doubt")
    for name in fleet.odd:
        differences = "; ".join(map(str, fleet.units[name].differences))
        yield Verdict(f"{name} is odd.", f"{differences}. {detail}", tone="bad")
    differing = [name for name, found in fleet.quantities.items() if found.differs]
    yield Verdict(
        f"The spread for a unit not yet seen rests on {len(fleet.pooled)} units.",
        f"They differ in {listed(differing)}." if differing else "The logs do not tell them apart.",
    )


def _quantities(fleet: Fleet) -> Section:
    told = fleet.quantities
    rows = [
        (
            name,
            found.unit,
            "differs" if found.differs else "shared",
            found.value,
            found.low,
            found.high,
        )
        for name, found in told.items()
    ]
    caption = (
        "Low to high is the 90 % interval for a unit not yet seen. A quantity differs if two units "
        f"that are not odd are clearly apart in it. {COMBINATIONS}"
    )
    named = {found.name for unit in fleet.units.values() for found in unit.differences}
    names = sorted(told, key=lambda name: (name not in named, not told[name].differs))
    names = names[:_MOST_PLOTTED]
    figure = Figure(
        functools.partial(_draw, fleet, names),
        "Each unit's value with its 90 % interval; odd units are red. The grey band is the 90 % "
        "interval for a unit not yet seen.",
        height=math.ceil(len(names) / _COLUMNS) * (0.6 + 0.17 * len(fleet.units)),
    )
    table = Table(("Quantity", "Unit", "Between units", "Centre", "Low", "High"), rows, caption)
    return Section("What the units share, and what differs", [figure, table])


def _draw(fleet: Fleet, names: Sequence[str], canvas: Any) -> None:
    grid = canvas.subplots(math.ceil(len(names) / _COLUMNS), _COLUMNS, sharey=True, squeeze=False)
    for axes in grid.flat[len(names) :]:
        axes.set_visible(False)
    for axes, name in zip(grid.flat, names, strict=False):
        quantity = fleet.quantities[name]
        axes.axvspan(quantity.low, quantity.high, color=_BAND, linewidth=0)
        for row, unit in enumerate(fleet.units):
            if found := quantity.units.get(unit):
                colour = _ODD if unit in fleet.odd else _USUAL
                axes.plot([found.low, found.high], [row, row], color=colour)
                axes.plot(found.value, row, "o", color=colour, markersize=3.5)
        axes.set_title(f"{name} ({quantity.unit})" if quantity.unit else name)
        axes.locator_params(axis="x", nbins=4)
        axes.grid(False)
    labels = [textwrap.shorten(n, 24, placeholder="") or n[:24] for n in fleet.units]
    grid[0, 0].set_yticks(range(len(labels)), labels)
    grid[0, 0].set_ylim(len(labels) - 0.5, -0.5)


def _units(fleet: Fleet) -> Section:
    rows = [
        (
            name,
            len(unit.twin.logs),
            sum(log.seconds for log in unit.twin.logs),
            "yes" if name in fleet.pooled else "no",
            "\n".join(map(str, unit.differences)),
        )
        for name, unit in fleet.units.items()
    ]
    return Section("Units", [Table(("Unit", "Logs", "Seconds", "In the spread", "Odd in"), rows)])
