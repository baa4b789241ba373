"""Whether a log would match its twin if it were read another way."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from realgap.arrays import Array
from realgap.effects import SensorOffset
from realgap.errors import InputError, listed
from realgap.identification.checks.clocks import check_clocks
from realgap.identification.checks.filtered import filter_logs
from realgap.identification.checks.frames import check_frames
from realgap.identification.smoothing import smooth
from realgap.logs import Log, Series, Stretch
from realgap.logs.log import samples
from realgap.monitoring.causes import Cause
from realgap.monitoring.dials import cost_of, turned
from realgap.monitoring.lens import Lens, short_windows
from realgap.monitoring.wiring import UNITS, Wiring, by_part, scalings, swaps
from realgap.parameters.names import split
from realgap.robot.signals import sensor_of
from realgap.tasks import Task
from realgap.tasks.cases import usual_starts
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

_ODDS = 1.5  # nats against any one mistake
_ZEROS = np.concatenate([-np.geomspace(3.2, 0.025, 8), [0], np.geomspace(0.025, 3.2, 8)])
_PACES = (0.5, 2.0)
_DISAGREEING = 6.0  # nats


def misreadings(lens: Lens, log: Log) -> Iterator[Cause]:
    twin = lens.twin
    for wiring in _wirings(twin, log):
        yield _cause(wiring, twin, log, _misfits(lens, wiring.undone(log), 1.0))
    for pace in (paces := _paces(twin, log)):
        # Positions that disagree with their speeds are evidence apart from the twin.
        odds = _ODDS + 1 if len(paces) > 1 else -_DISAGREEING
        message = f"The log's clock runs {1 / pace:.3g} times as fast as true time."
        mended = _paced(log, pace)
        cost = float(cost_of(_misfits(lens, mended, pace)))
        yield Cause("clock", "time", message, "convention", cost=cost, odds=odds, mended=mended)
    yield from _zeros(lens, log)


def checked(twin: Twin, log: Log) -> Iterator[Cause]:
    """What `check` finds wrong with this log's clocks and frames."""
    findings = list(check_clocks([log]))
    if any(split(name).component for name in twin.robot.measurements) and (
        filtered := filter_logs([log])
    ):
        findings += check_frames(assemble(twin.robot), filtered)
    for found in findings:
        if found.severity != "note":
            yield Cause(
                found.kind,
                found.name,
                found.message,
                "convention",
                cost=float(found.severity != "error"),
            )


def whole_turns(task: Task, twin: Twin, log: Log) -> Cause | None:
    """Angles that start whole turns from the task's own starts. The physics cannot show those."""
    first, starts = log.stretches[0], usual_starts(task, twin)
    wirings, mended = [], log
    for name, series in first.measurements.items():
        if name in starts and twin.robot.unit(name) == "rad":
            turns = round((series.at(np.array([first.start]))[0] - starts[name].mean()) / math.tau)
            if turns:
                wirings.append(Wiring("offset", {name: name}, offset=turns * math.tau))
                mended = wirings[-1].undone(mended)
    if not wirings:
        return None
    message = (
        f"Against the task's starts, {listed(map(str, wirings))}, which is whole turns. "
        "Take those off before the policy is given the angle."
    )
    return Cause("offset", listed(w.name for w in wirings), message, "convention", mended=mended)


def _cause(wiring: Wiring, twin: Twin, log: Log, misfits: Array) -> Cause:
    cost, odds = float(cost_of(misfits)), _ODDS + 0.1 * len(wiring.reads)
    message, events = f"In the log, {wiring}.", wiring.events(twin.robot)
    return Cause(
        wiring.kind,
        wiring.name,
        message,
        "convention",
        events=events,
        cost=cost,
        odds=odds,
        mended=wiring.undone(log),
    )


def _misfits(lens: Lens, log: Log, pace: float) -> Array:
    """Of the windows that lie where the lens's own do."""
    try:
        windows = short_windows(lens.twin.robot, [log], lens.windows.seconds)
    except InputError:
        return np.full(len(lens.windows), np.inf)
    rows = np.abs(windows.starts - pace * lens.windows.starts[:, None]).argmin(axis=1)
    other = Lens(lens.twin, windows.only(rows), like=lens)
    return other.misfit(other.base)


def _wirings(twin: Twin, log: Log) -> Iterator[Wiring]:
    commands, measured = twin.robot.command_names, twin.robot.measurements
    for signals in (commands, measured):
        yield from scalings(signals, "sign", [-1.0])
        yield from swaps(signals)
        # Shrinking a motion to nothing would fit too, so a unit must bring its size nearer.
        for wiring in scalings(signals, "unit", UNITS):
            sizes = [
                np.abs(samples([log], n)).max()
                / max(map(abs, twin.coverage.get(n, (1,))), default=1)
                for n in wiring.reads
            ]
            apart = np.log(np.array(sizes) + 1e-12)
            if (np.abs(apart - np.log(wiring.factor)) < np.abs(apart) - 1).all():
                yield wiring
    for names in by_part([*commands, *measured]):
        if set(names) & set(commands) and set(names) & set(measured):
            yield Wiring("sign", {name: name for name in names}, -1.0)
    yield from (
        w
        for w in swaps([*commands, *measured])
        if set(w.reads) & set(commands) and set(w.reads) & set(measured)
    )


def _zeros(lens: Lens, log: Log) -> Iterator[Cause]:
    robot = lens.twin.robot
    names = [
        name
        for name in robot.measurements
        if name.startswith("joint.") and name.endswith(".position")
    ]
    if not names:
        return
    added = [SensorOffset(name) for name in names if f"{sensor_of(name)}.offset" not in lens.usual]
    usual = {f"{sensor_of(n)}.offset": lens.usual.get(f"{sensor_of(n)}.offset", 0.0) for n in names}
    settings = [lambda by, key=key: {key: usual[key] + by} for key in usual]
    found = turned(
        lens, settings, cost_of, usual, replace(robot, effects=(*robot.effects, *added)), _ZEROS
    )
    for name, offset, errors in zip(names, *found, strict=True):
        if offset:
            yield _cause(
                Wiring("offset", {name: name}, offset=float(offset)),
                lens.twin,
                log,
                lens.misfit(errors),
            )


def _paces(twin: Twin, log: Log) -> list[float]:
    """True seconds for each of the log's: as positions and speeds tell, or else the usual slips."""
    products = []
    for stretch in log.stretches:
        for name, series in stretch.measurements.items():
            if name.endswith(".velocity") and (
                place := stretch.measurements.get(f"{name[:-8]}position")
            ):
                time = series.time[:: 1 + len(series.time) // 300]
                rate, speed = smooth(place, time).rate, smooth(series, time).value
                products.append([rate @ rate, rate @ speed])
    if not products:
        return list(_PACES)
    square, mixed = np.sum(products, axis=0)
    pace = float(square / mixed) if mixed > 0 else 1.0
    return [pace] if 0.05 < abs(np.log(pace)) < np.log(5) else []


def _paced(log: Log, pace: float) -> Log:
    def edit(stretch: Stretch) -> Stretch:
        commands, measured, goals = (
            {name: Series(pace * s.time, s.values) for name, s in of.items()}
            for of in (stretch.commands, stretch.measurements, stretch.goals)
        )
        span = pace * stretch.start, pace * stretch.end
        return Stretch(*span, commands, measured, episode=stretch.episode, goals=goals)

    return log.edited(edit)
