"""Real against simulated motion: the traces, the gap by horizon, and the animation."""

from typing import Any

import numpy as np

from realgap.arrays import Array
from realgap.errors import several
from realgap.identification import Comparison
from realgap.parameters.names import split
from realgap.report.blocks import Animation, Figure, Section, Table
from realgap.report.scenes import FRAME_RATE, MOST_SECONDS, Actor, scene
from realgap.robot import Robot

REAL, MODEL, TWIN, BASELINE = "#1d2630", "#e07b00", "#1769c2", "#98a2ad"
_MOST_SIGNALS = 14


def gap_section(robot: Robot, before: Comparison, after: Comparison, real: str) -> Section:
    """`real` is what to call the logged robot."""
    windows, rows = after.replayed, _liveliest(after)
    name = after.logs[windows.logs[rows[0]]].replace("\\", "/").rpartition("/")[2]
    restart = f"Each simulation restarts from the measured state every {after.seconds:g} s."
    shown = min(len(windows.signals), _MOST_SIGNALS)
    signals = list(dict.fromkeys(gap.signal for gap in after.gaps))[:_MOST_SIGNALS]
    table = [
        (old.signal, old.unit, old.horizon, old.gap, new.gap, old.baseline)
        for old, new in zip(before.gaps, after.gaps, strict=True)
    ]
    return Section(
        "The gap, before and after",
        [
            Figure(
                lambda figure: _draw_traces(figure, robot, before, after, rows, real),
                f"The liveliest part of {after.data}, in {name}. {restart}",
                height=0.8 + 1.25 * shown,
            ),
            Figure(
                lambda figure: _draw_horizons(figure, signals, before, after),
                "RMS error by time since the start of a window, over "
                f"{several(after.windows, 'window')} of {after.data}. Without physics is the "
                "better of standing still and keeping speed.",
                height=0.5 + 1.9 * -(-len(signals) // 4),
            ),
            Table(
                ("Signal", "Unit", "Horizon (s)", "Model", "Twin", "Without physics"),
                table,
                folded="The same as numbers",
            ),
            Animation(
                _scene(robot, before, after, rows, real), f"The same part of {name}. {restart}"
            ),
        ],
    )


def _liveliest(comparison: Comparison) -> Array:
    """The run of neighbouring windows in which the most signals move the most."""
    windows = comparison.replayed
    travel = np.where(windows.valid, windows.measured, windows.measured[..., :1]).std(axis=2)
    liveliness = np.sqrt(travel / (travel.mean(axis=0) + 1e-12)).sum(axis=1)
    joined = [
        windows.stretches[i] is windows.stretches[i + 1]
        and windows.starts[i + 1] - windows.starts[i] < 1.01 * windows.seconds
        for i in range(len(windows) - 1)
    ]
    count = max(1, int(MOST_SECONDS / windows.seconds))
    runs = np.split(np.arange(len(windows)), np.flatnonzero(np.logical_not(joined)) + 1)
    parts = [run[i : i + count] for run in runs for i in range(max(1, len(run) - count + 1))]
    return max(parts, key=lambda part: liveliness[part].sum())


def _series(comparison: Comparison, values: Array, rows: Array, signal: int) -> tuple[Array, Array]:
    """Time and values over some windows, with a NaN between each two."""
    windows = comparison.replayed
    time = np.where(windows.valid, windows.starts[:, None, None] + windows.offsets, np.nan)
    padded = (
        np.pad(a[rows, signal], ((0, 0), (0, 1)), constant_values=np.nan) for a in (time, values)
    )
    return next(padded).ravel(), next(padded).ravel()


def _draw_traces(
    figure: Any, robot: Robot, before: Comparison, after: Comparison, rows: Array, real: str
) -> None:
    windows = after.replayed
    signals = windows.signals[:_MOST_SIGNALS]
    grid = figure.subplots(len(signals), 2, sharex=True, sharey="row", squeeze=False)
    for signal, (name, pair) in enumerate(zip(signals, grid, strict=True)):
        time, measured = _series(after, windows.measured, rows, signal)
        known = np.isfinite(time)
        for axes, comparison, colour in zip(pair, (before, after), (MODEL, TWIN), strict=True):
            axes.plot(time[known], measured[known], color=REAL, linewidth=1.0, label=real)
            label = "model" if comparison is before else "twin"
            simulated = _series(comparison, comparison.predicted, rows, signal)
            axes.plot(*simulated, color=colour, linewidth=1.2, label=label)
            axes.set_title(f"{name}, {'before' if comparison is before else 'after'}")
        pair[0].set_ylabel(robot.unit(name))
    for axes in grid[-1]:
        axes.set_xlabel("time (s)")
    lines = [*grid[0, 0].lines, grid[0, 1].lines[1]]
    figure.legend(handles=lines, loc="outside upper center", ncols=3)


def _draw_horizons(figure: Any, signals: list[str], before: Comparison, after: Comparison) -> None:
    grid = figure.subplots(
        max(1, -(-len(signals) // 4)), min(max(len(signals), 1), 4), squeeze=False
    )
    for axes in grid.ravel()[len(signals) :]:
        axes.set_visible(False)
    for name, axes in zip(signals, grid.ravel(), strict=False):
        old, new = ([gap for gap in of.gaps if gap.signal == name] for of in (before, after))
        horizons = [gap.horizon for gap in old]
        axes.plot(
            horizons,
            [g.baseline for g in old],
            "o--",
            color=BASELINE,
            ms=3,
            label="without physics",
        )
        axes.plot(horizons, [g.gap for g in old], "o-", color=MODEL, ms=3, label="model")
        axes.plot(horizons, [g.gap for g in new], "o-", color=TWIN, ms=3, label="twin")
        axes.set(title=name, xlabel="horizon (s)", ylabel=old[0].unit)
        if all(min(gap.gap, gap.baseline) > 0 for gap in (*old, *new)):
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter("")
            axes.yaxis.get_major_locator().set_params(subs=(1, 2, 5))
    figure.legend(handles=list(grid[0, 0].lines), loc="outside upper center", ncols=3)


def _scene(
    robot: Robot, before: Comparison, after: Comparison, rows: Array, real: str
) -> dict[str, Any]:
    windows = after.replayed
    start = float(windows.starts[rows[0]])
    seconds = min(windows.seconds * windows.filled[rows].sum(), MOST_SECONDS)
    frames = start + np.arange(max(2, int(seconds * FRAME_RATE))) / FRAME_RATE
    actors = []
    for name, colour, values in (
        (real, REAL, windows.measured),
        ("model", MODEL, before.predicted),
        ("twin", TWIN, after.predicted),
    ):
        state = {}
        for signal, signal_name in enumerate(windows.signals):
            time, series = _series(after, values, rows, signal)
            known = np.isfinite(time) & np.isfinite(series)
            if split(signal_name).quantity in ("position", "orientation") and known.any():
                state[signal_name] = np.interp(frames, time[known], series[known])
        actors.append(Actor(name, colour, state))
    return scene(robot.model.compiled, actors, start, len(frames))
