"""What single signals show: false limits, saturation, stuck sensors and joints that never move."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from realgap.arrays import Array
from realgap.errors import listed
from realgap.identification.checks.finding import Finding, Remap, exclusion
from realgap.identification.limits import false_limits
from realgap.identification.smoothing import noise
from realgap.logs import Log, Logs, Series, Stretch
from realgap.logs.log import samples
from realgap.parameters.names import split
from realgap.robot.model import motorised
from realgap.worlds.assembly import Assembly

_SATURATED = 0.03  # of the samples, at one extreme
_STUCK_FOR = 0.25  # s
_STILL = {"rad": 0.01, "m": 0.0005, "rad/s": 0.05, "m/s": 0.002}


def check_ranges(assembly: Assembly, logs: Logs, earlier: Sequence[Finding]) -> list[Finding]:
    """`earlier` findings may explain why a joint is past its limits."""
    robot = assembly.robot
    found: list[Finding] = []
    misread = {name for f in earlier if f.severity == "error" for name in f.remaps}
    for joint, evidence in false_limits(robot, logs.all).items():
        if f"joint.{joint}.position" not in misread:
            found += _past_limits(assembly, logs, joint, evidence)
    for name in robot.command_names:
        low, high = assembly.command_limits(name)
        sent = samples(logs.all, name)
        beyond = np.maximum(low - sent, sent - high) > 0.02 * (high - low)
        if name not in misread and beyond.any() and not name.endswith(".target"):
            message = (
                f"{name} runs from {sent.min():.3g} to {sent.max():.3g}, but the model cuts "
                "it off at "
                f"{low:.3g} and {high:.3g}. If the real drive does not, raise the limit in "
                "the model file."
            )
            found.append(Finding("limit", name, "warning", message))
    for name in (*robot.command_names, *robot.measurements):
        found += _first(_saturation(assembly, log, name) for log in logs.all)
    for name in robot.measurements:
        found += _first(_stuck(log, stretch, name) for log in logs.all for stretch in log.stretches)
    return [*found, *_unexcited(assembly, logs.fit)]


def _past_limits(assembly: Assembly, logs: Logs, joint: str, evidence: str) -> Iterator[Finding]:
    name = f"joint.{joint}.position"
    message = f"{evidence}. The limit is taken as false, and lifted."
    yield Finding("limit", f"joint.{joint}", "warning", message)
    (low, high), positions = assembly.robot.model.limits(joint) or (0, 0), samples(logs.all, name)
    least, most = low - positions.min(), high - positions.max()
    if least < most:
        message = (
            f"{evidence}. If the limit is true, the zero has moved, and {least:.3g} to {most:.3g} "
            "must be added. The logs cannot tell which."
        )
        remap = Remap(name, offset=float(f"{(least + most) / 2:.3g}"))
        yield Finding("offset", name, "warning", message, remaps={name: remap})


def without_stuck(log: Log) -> Log:
    """The log less the spans in which a reading is stuck, which would mislead the other checks."""
    parts: list[Stretch] = []
    for stretch in log.stretches:
        spans = [found[0] for name in stretch.measurements if (found := _stuck_span(stretch, name))]
        parts += replace(log, stretches=(stretch,)).without(spans).stretches
    return replace(log, stretches=tuple(parts))


def _first(findings: Iterator[Finding | None]) -> list[Finding]:
    first = next((finding for finding in findings if finding), None)
    return [first] if first else []


def _saturation(assembly: Assembly, log: Log, name: str) -> Finding | None:
    """A signal that varies freely, but is often at exactly its greatest or least value."""
    values, quantity = samples([log], name), split(name).quantity
    if len(values) < 50 or quantity in ("orientation", "target", "target_velocity"):
        return None
    levels = np.unique(values)
    for edge, nearby in ((levels[-1], levels[-6:-1]), (levels[0], levels[1:6])):
        at_edge = values == edge
        visits = np.count_nonzero(np.diff(at_edge.astype(int), prepend=0) == 1)
        piled = at_edge.sum() > 3 * np.isin(values, nearby).sum()
        if len(levels) > 20 and edge and at_edge.mean() > _SATURATED and piled and visits > 1:
            evidence = (
                f"In {log.path.name}, {name} is at exactly {edge:.4g} for "
                f"{100 * at_edge.mean():.0f} % of the time"
            )
            if name in assembly.robot.command_names:
                return Finding("limit", name, "note", f"{evidence}: the command saturates.")
            cause = "the sensor saturates" + ", or the joint rests on a stop" * (
                quantity == "position"
            )
            return Finding("limit", name, "warning", f"{evidence}: {cause}.")
    return None


def _stuck(log: Log, stretch: Stretch, name: str) -> Finding | None:
    if not (found := _stuck_span(stretch, name)):
        return None
    (start, end), evidence = found
    return Finding(
        "excitation",
        name,
        "warning",
        f"In {log.path.name}, {name} is stuck from {start:.4g} to {end:.4g} s, {evidence}.",
        (exclusion(log, start, end),),
    )


def _stuck_span(stretch: Stretch, name: str) -> tuple[tuple[float, float], str] | None:
    """Where a reading freezes, though its partner or its own leap afterwards shows motion."""
    series = stretch.measurements[name]
    changes = np.flatnonzero(np.diff(series.values))
    firsts, lasts = np.append(0, changes + 1), np.append(changes, len(series.values) - 1)
    lengths = series.time[lasts] - series.time[firsts]
    typical = np.percentile(np.abs(np.diff(series.values)), 99)
    for run in np.argsort(-lengths)[:20]:
        first, last = firsts[run], lasts[run]
        if lengths[run] < _STUCK_FOR or last - first < 8:
            break
        span = (series.time[first], series.time[last])
        evidence = _contradiction(stretch, name, span) or _abrupt(
            series, name, first, last, typical
        )
        if evidence:
            return (float(span[0]), float(span[1])), evidence
    return None


def _contradiction(stretch: Stretch, name: str, span: tuple[float, float]) -> str:
    quantity = split(name).quantity
    if quantity not in ("position", "velocity"):
        return ""
    stem, _, tail = name.rpartition(quantity)
    other = stem + ("velocity" if quantity == "position" else "position") + tail
    if (partner := stretch.measurements.get(other)) is None:
        return ""
    part = partner.cut(*span)
    if len(part.time) < 8:
        return ""
    if quantity == "position":
        # Neither the velocity's noise nor a small bias in it is motion.
        bias = np.clip(part.values.mean(), -0.02, 0.02)
        moved = np.ptp(np.cumsum((part.values[1:] - bias) * np.diff(part.time)))
        wander = 10 * noise(partner) * np.sqrt(np.ptp(span) * part.period)
        least = max(0.05, 0.1 * np.ptp(stretch.measurements[name].values), wander)
    else:  # a steady speed would make a straight line
        moved = np.ptp(part.values - np.interp(part.time, part.time[[0, -1]], part.values[[0, -1]]))
        moved = max(
            moved, np.ptp(part.values) * (not stretch.measurements[name].at(part.time[4:5]))
        )
        least = max(0.05, 0.1 * np.ptp(partner.values), 10 * noise(partner))
    return f"while {other} shows motion" if moved > least else ""


def _abrupt(series: Series, name: str, first: int, last: int, typical: float) -> str:
    """A position cannot leap, nor stop dead from full speed."""
    if split(name).quantity != "position" or not typical:
        return ""
    steps: Array = np.abs(np.diff(series.values))
    after = steps[last + 1 : last + 6].mean() if last + 1 < len(steps) else 0
    if last < len(steps) and steps[last] > max(
        8 * after, 5 * typical, 0.02 * np.ptp(series.values)
    ):
        return f"and then leaps by {steps[last]:.3g}"
    if first > 6 and steps[first - 5 : first - 1].min() > 0.1 * typical and last == len(steps):
        steady = np.ptp(steps[first - 5 : first - 1]) < 0.5 * steps[first - 2]
        return (
            "having stopped dead"
            if steady and steps[first - 2] > 3 * steps[steps > 0].min()
            else ""
        )
    return ""


def _unexcited(assembly: Assembly, logs: Sequence[Log]) -> Iterator[Finding]:
    robot = assembly.robot
    for joint in robot.model.names("joint"):
        own = [n for n in robot.measurements if split(n)[:2] == ("joint", joint)]
        if own and all(_is_still(logs, name, _STILL[robot.unit(name)]) for name in own):
            message = (
                f"{joint} never moves in the logs to be fitted, or its sensor is stuck. "
                "They cannot "
                "tell its friction, damping or inertia. Record a log that drives it."
            )
            yield Finding("excitation", f"joint.{joint}", "warning", message)
    if not robot.commands and (driven := motorised(robot.model.compiled)):
        message = (
            f"No command is mapped, so a fit takes {listed(driven)} to move freely. Unless the "
            "motors were off, add their columns to [commands]."
        )
        yield Finding("excitation", "commands", "warning", message)
    for name in robot.command_names:
        if not np.ptp(sent := samples(logs, name)):
            message = (
                f"{name} is {sent[0]:g} throughout the logs to be fitted, so they cannot tell its "
                "gain or delay. Record a log that varies it."
            )
            yield Finding("excitation", name, "warning", message)


def _is_still(logs: Sequence[Log], name: str, least: float) -> bool:
    for series in (stretch.measurements[name] for log in logs for stretch in log.stretches):
        low, high = np.percentile(series.values, [1, 99])
        size = high - low if name.endswith(".position") else max(high, -low)
        if size > max(least, 8 * noise(series)):
            return False
    return True
