"""The scores of each logged work cycle."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import scipy

from realgap.arrays import Array
from realgap.errors import InputError, listed
from realgap.identification.smoothing import smooth
from realgap.logs import Log, Stretch
from realgap.logs.log import samples
from realgap.monitoring.cycles.weighing import Scales
from realgap.monitoring.cycles.work import Span, Work
from realgap.parameters.names import split
from realgap.robot import Robot
from realgap.worlds import Twin

UNITS = {"time": "s", "load": "kg", "fill": "", "smoothness": "", "effort": "J"}
_POINTS = 1000  # on which a cycle is scored
_CALM = 0.05  # of a cycle; what a command does and undoes within that time is fidgeting
_SHOWN = 200  # points of each cycle's path


@dataclass(frozen=True)
class Cycle:
    """What the settings give no way to score is None."""

    log: str
    start: float  # s, on the log's clock
    time: float  # s
    load: float | None  # kg, on the way out
    fill: float | None  # that, as a share of `full`
    smoothness: float | None  # the share of the commands' travel that is not fidgeting
    effort: float | None  # J: the joints' work, with braking counted as driving is
    path: Array = field(repr=False)  # the signal that marks cycles, evenly over this one


@dataclass(frozen=True)
class Shift:
    """One operator's cycles."""

    name: str
    signal: str
    cycles: tuple[Cycle, ...]
    simulated: bool

    @property
    def scores(self) -> dict[str, Array]:
        """Each score that there is, (cycle,)."""
        found = {name: [getattr(cycle, name) for cycle in self.cycles] for name in UNITS}
        return {name: np.array(values) for name, values in found.items() if None not in values}

    @property
    def output(self) -> float | None:
        """kg an hour."""
        scores = self.scores
        return 3600 * scores["load"].sum() / scores["time"].sum() if "load" in scores else None


def score_cycles(
    twin: Twin | Robot, logs: Log | Iterable[Log], work: Work, *, name: str = "the operator"
) -> Shift:
    """Find and score the whole cycles in some logs. The twin's masses are the tare of each load."""
    twin, logs = Twin.of(twin), [logs] if isinstance(logs, Log) else list(logs)
    work.check(robot := twin.robot)
    found = [(log, s, span) for log in logs for s in log.stretches for span in work.spans(s)]
    if not found:
        seen = samples(logs, work.signal)
        raise InputError(
            f"{listed(str(log.path) for log in logs) or 'no log'}: there is no whole cycle, from "
            f"home ({work.home:g}) to away ({work.away:g}) and back."
            + (
                f" {work.signal} runs from {seen.min():.3g} to {seen.max():.3g}."
                if len(seen)
                else ""
            )
        )
    scales = Scales(twin, work.weigh, work.body) if work.weigh and work.body else None
    loads = {
        split(command).owner: command
        for command in robot.command_names
        if split(command).quantity in ("force", "torque")
        if f"joint.{split(command).owner}.position" in robot.measurements
    } | dict(work.loads)
    cycles = []
    for log, stretch, span in found:
        load = scales.weigh(stretch, span.leaves, span.arrives) if scales else None
        cycles.append(
            Cycle(
                log.path.name,
                span.start,
                span.end - span.start,
                load,
                load / work.full if load is not None and work.full else None,
                _smoothness(stretch, span, robot.command_names),
                _effort(stretch, span, loads),
                stretch.measurements[work.signal].at(np.linspace(span.start, span.end, _SHOWN)),
            )
        )
    return Shift(name, work.signal, tuple(cycles), any(log.simulated for log in logs))


def _smoothness(stretch: Stretch, span: Span, commands: Iterable[str]) -> float | None:
    """Each command counts by its own range in the cycle, so that units do not matter."""
    calm = whole = 0.0
    for series in (stretch.commands[name] for name in commands):
        sent = series.cut(span.start, span.end, hold=True).values
        if size := np.ptp(sent):
            means = series.mean_between(np.linspace(span.start, span.end, _POINTS + 1))
            means = scipy.ndimage.uniform_filter1d(
                np.pad(means, _POINTS // 10, "edge"), int(_CALM * _POINTS)
            )
            calm += np.abs(np.diff(means)).sum() / size
            whole += np.abs(np.diff(sent)).sum() / size
    return min(float(calm / whole), 1.0) if whole else None


def _effort(stretch: Stretch, span: Span, loads: Mapping[str, str]) -> float | None:
    edges, work = np.linspace(span.start, span.end, _POINTS + 1), 0.0
    for joint, name in loads.items():
        moved = np.diff(smooth(stretch.measurements[f"joint.{joint}.position"], edges).value)
        if name in stretch.commands:
            load = stretch.commands[name].mean_between(edges)
        else:
            load = stretch.measurements[name].at((edges[1:] + edges[:-1]) / 2)
        work += float(np.abs(load * moved).sum())
    return work if loads else None
