"""White, grey and black boxes side by side."""

from typing import Any

import numpy as np

from realgap.identification.gaps import distances
from realgap.identification.learning.learning import Boxes
from realgap.report.blocks import Figure, Section, Table, Text, Tone, Verdict
from realgap.report.traces import TWIN

HEADERS = ("Signal", "Unit", "Without physics", "Unfitted", "White", "Grey", "Black")
_STYLES: dict[str, dict[str, Any]] = {
    "white": {"color": TWIN, "markerfacecolor": "white"},
    "grey": {"color": "#7d8792"},
    "black": {"color": "#11161c"},
}
_MOST_SIGNALS = 12
_PARTS = 10  # of a window, each of which is a point on a curve


def boxes_verdict(boxes: Boxes) -> Verdict:
    gains = [box for box in ("grey", "black") if boxes.standing(box) == "better than"]
    headline = "Neither learned model is shown to predict better than the fitted physics."
    if gains:
        who = "grey and black boxes predict" if len(gains) > 1 else f"{gains[0]} box predicts"
        headline = f"The {who} better than the fitted physics alone."
    tone: Tone = "doubt" if not boxes.held_out else "good" if gains else "plain"
    detail = f"{boxes.verdict('grey')} {boxes.verdict('black')} Measured on {boxes.data}."
    return Verdict(headline, detail, tone=tone)


def boxes_section(boxes: Boxes) -> Section:
    shown = min(len(boxes.gaps), _MOST_SIGNALS)
    return Section(
        "White, grey and black",
        [
            Text(
                "White is the fitted physics. Grey adds forces from a small network to it. Black "
                "is a network alone, with no physics."
            ),
            Table(HEADERS, gap_rows(boxes), f"{boxes.caption}."),
            Figure(
                lambda figure: _draw_growth(figure, boxes),
                f"RMS error by time since the start of a window, on {boxes.data}.",
                height=0.6 + 2.2 * -(-shown // 4),
            ),
            *map(Text, boxes.notes),
        ],
    )


def gap_rows(boxes: Boxes) -> list[tuple[str | float, ...]]:
    return [
        (g.signal, g.unit, g.baseline, g.unfitted, g.white, g.grey, g.black) for g in boxes.gaps
    ]


def _draw_growth(figure: Any, boxes: Boxes) -> None:
    windows, gaps = boxes.replayed, boxes.gaps[:_MOST_SIGNALS]
    grid = figure.subplots(-(-len(gaps) // 4), min(len(gaps), 4), squeeze=False).ravel()
    for axes in grid[len(gaps) :]:
        axes.set_visible(False)
    for box, style in _STYLES.items():
        errors = distances(windows, boxes.predicted[box])
        for gap, axes in zip(gaps, grid, strict=False):
            row = next(i for i, name in enumerate(windows.signals) if name.startswith(gap.signal))
            known = np.isfinite(errors[gap.signal])
            times, squares = windows.offsets[:, row][known], errors[gap.signal][known] ** 2
            parts = np.minimum(times / windows.seconds * _PARTS, _PARTS - 1).astype(int)
            curve = [
                (times[parts == p].mean(), squares[parts == p].mean() ** 0.5)
                for p in np.unique(parts)
            ]
            axes.plot(*zip(*curve, strict=True), "o-", ms=4, label=box, **style)
            axes.set(title=gap.signal, xlabel="horizon (s)", ylabel=gap.unit)
    for axes in grid:
        axes.set_ylim(bottom=0)
    figure.legend(handles=list(grid[0].lines), loc="outside upper center", ncols=3)
