"""Given the logged measurements, would the policy have sent the logged commands?"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from realgap.arrays import Array
from realgap.errors import listed
from realgap.logs import Stretch
from realgap.monitoring.causes import Cause, from_the_start
from realgap.monitoring.wiring import UNITS, Wiring, scalings, signal_sets, swaps
from realgap.parameters.names import split
from realgap.robot.signals import sensor_of
from realgap.tasks import Policy, Task, TrainedPolicy
from realgap.tasks.controllers import caller
from realgap.tasks.sensing import observed
from realgap.tasks.task import command_ranges, prepared
from realgap.worlds import Twin

_SAME = 0.1  # of the commands' own size
_EXPLAINED = 0.7
_RATE = 0.2
_STEPS = 400
_STALE = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20)
_OFFSETS = np.geomspace(0.01, 3.3, 30)
_FACTORS = np.geomspace(1.15, 10, 16)


@dataclass(frozen=True)
class Deployed:
    """`mismatch` is the RMS difference from the policy's commands, as a share of their size."""

    mismatch: float | None  # None if the log is too slow to tell
    causes: tuple[Cause, ...]  # none if they match, or if no known mistake accounts for it

    @property
    def matches(self) -> bool:
        return self.mismatch is not None and self.mismatch < _SAME and not self.causes


@dataclass(frozen=True)
class _Feed:
    """What the policy may have been given in place of the logged measurements."""

    wiring: Wiring | None = None
    stale: tuple[str, ...] = ()
    steps: int = 0


def check_deployed(policy: Policy, task: Task, twin: Twin, stretch: Stretch) -> Deployed:
    task, ranges = prepared(task, twin), command_ranges(task, twin)
    time, rate = _steps(stretch, list(ranges), task.rate)
    if len(time) < 4:
        return Deployed(None, ())
    causes = [_slow(rate, task)] if abs(rate / task.rate - 1) > _RATE else []
    signals = list(twin.robot.measurements)
    feeds = [_Feed(), *_feeds(signals)]
    low, high = np.array(list(ranges.values())).T[..., None]
    logged = np.array([stretch.commands[name].held(time) for name in ranges])
    sent = _commands(policy, task, stretch, time, feeds, signals, list(ranges)).clip(low, high)
    half = (high - low) / 2
    size = (
        _rms((logged - (low + high) / 2) / half) + _rms((sent[0] - (low + high) / 2) / half) + 0.02
    )
    gaps = np.nan_to_num(2 * _rms((sent - logged) / half) / size, nan=9.0)
    if gaps[0] < _SAME or causes:
        return Deployed(float(gaps[0]), tuple(causes))
    found = [
        _fed_cause(feed, gap, twin, 1 / rate)
        for feed, gap in zip(feeds[1:], gaps[1:], strict=True)
        if gap < gaps[0] * (1 - _EXPLAINED)
    ]
    for wiring, mapped in _outputs(sent[0], logged, list(ranges), low, high):
        message = f"The logged commands are not the policy's: {wiring}."
        gap = float(2 * _rms((mapped - logged) / half) / size)
        found.append(
            Cause(
                wiring.kind,
                wiring.name,
                message,
                "deployment",
                events=wiring.events(twin.robot, False),
                cost=0.9 * gap,
            )
        )
    for every in range(2, min(len(time) // 2, 25)):  # too few changes to time may still show it
        held = sent[0][:, np.arange(len(time)) // every * every]
        found.append(
            replace(_slow(rate / every, task), cost=float(2 * _rms((held - logged) / half) / size))
        )
    best: dict[str, Cause] = {}
    for cause in sorted(found, key=lambda cause: cause.cost):
        if (explains := 1 - cause.cost / gaps[0]) > _EXPLAINED:
            best.setdefault(cause.kind, replace(cause, explains=float(explains)))
    return Deployed(
        float(gaps[0]),
        tuple(c for c in best.values() if c.cost < 3 * min(o.cost for o in found) + 0.01)[:2],
    )


def _slow(rate: float, task: Task) -> Cause:
    message = f"The commands change {rate:.3g} times a second, and the policy is for {task.rate:g}."
    slower = (from_the_start("slow_loop", size=task.rate / rate),) * (rate < task.rate)
    return Cause("rate", "the control loop", message, "deployment", events=slower)


def _rms(values: Array) -> Array:
    return np.sqrt(np.square(values).mean(axis=(-2, -1)))


def _steps(stretch: Stretch, commands: Sequence[str], rate: float) -> tuple[Array, float]:
    """When the policy acted, on the log's clock, and how often."""
    rows = stretch.commands[commands[0]]
    series = (stretch.commands[name] for name in commands)
    changes = np.unique(np.concatenate([s.time[1:][np.diff(s.values) != 0] for s in series]))
    if rows.period * rate > 1 + _RATE:  # a slow log, or a slow loop that logs each of its steps
        return rows.time[:_STEPS], 1 / rows.period
    if len(changes) < 4:
        return np.arange(rows.time[0], stretch.end, 1 / rate)[:_STEPS], rate
    # A command at its limit does not change, so the shorter gaps tell the period.
    gaps = np.diff(changes)
    period = float(gaps[gaps < 1.5 * np.quantile(gaps, 0.25) + rows.period / 2].mean())
    edges = [rows.time[0], *changes[:_STEPS]]
    filled = [
        np.linspace(a, b, max(round((b - a) / period), 1), endpoint=False)
        for a, b in itertools.pairwise(edges)
    ]
    return np.concatenate([*filled, np.arange(edges[-1], stretch.end, period)])[:_STEPS], 1 / period


def _feeds(signals: Sequence[str]) -> Iterator[_Feed]:
    for names in dict.fromkeys([tuple(signals), *signal_sets(signals)]):
        yield from (_Feed(None, names, steps) for steps in _STALE)
    wirings = [*swaps(signals), *swaps(signals, singly=True), *scalings(signals, "sign", [-1.0])]
    wirings += [
        *scalings(signals, "unit", UNITS),
        *scalings(signals, "scale", [*_FACTORS, *1 / _FACTORS]),
    ]
    for name in (name for name in signals if split(name).quantity == "position"):
        wirings += [Wiring("offset", {name: name}, offset=by) for by in (*_OFFSETS, *-_OFFSETS)]
    yield from map(_Feed, wirings)


def _commands(
    policy: Policy,
    task: Task,
    stretch: Stretch,
    time: Array,
    feeds: Sequence[_Feed],
    signals: Sequence[str],
    names: Sequence[str],
) -> Array:
    """What the policy makes of each feed, all at once: (feed, command, step)."""
    logged = {name: stretch.measurements[name].held(time) for name in signals}
    logged |= {name: series.held(time) for name, series in stretch.goals.items()}
    fed = {name: np.tile(values, (len(feeds), 1)) for name, values in logged.items()}
    for row, feed in enumerate(feeds):
        for name in feed.stale:
            fed[name][row] = logged[name][(np.arange(len(time)) - feed.steps).clip(0)]
        for name, true in feed.wiring.reads.items() if feed.wiring else ():
            fed[name][row] = feed.wiring.factor * logged[true] + feed.wiring.offset  # type: ignore[union-attr]
    call, sent = caller(policy), []
    for step in range(len(time)):
        now, before = (
            {n: v[:, k].copy() for n, v in fed.items()} for k in (step, max(step - 1, 0))
        )
        with np.errstate(all="ignore"):
            given = call(
                observed(task, now, before, len(feeds))
                if isinstance(policy, TrainedPolicy)
                else now
            )
        sent.append([np.broadcast_to(given.get(name, 0.0), len(feeds)) for name in names])
    return np.transpose(sent)


def _fed_cause(feed: _Feed, gap: float, twin: Twin, period: float) -> Cause:
    if wiring := feed.wiring:
        message = f"The policy is not given what is logged: in its input, {wiring}."
        return Cause(
            wiring.kind,
            wiring.name,
            message,
            "deployment",
            events=wiring.events(twin.robot),
            cost=gap + 1e-3 * len(wiring.reads),
        )
    age, centre = feed.steps * period, twin.spread.centre()
    values = {
        name: centre.get(name, 0.0) + age for name in (f"{sensor_of(n)}.delay" for n in feed.stale)
    }
    message = f"The policy acts on {listed(feed.stale)} as logged {1000 * age:.3g} ms earlier."
    return Cause("stale", listed(feed.stale), message, "deployment", values=values, cost=gap)


def _outputs(
    sent: Array, logged: Array, names: Sequence[str], low: Array, high: Array
) -> Iterator[tuple[Wiring, Array]]:
    """Mistakes after the policy, each with the commands that it would give."""
    for wiring in swaps(names, singly=True):
        yield wiring, sent[[names.index(wiring.reads.get(name, name)) for name in names]]
    free = (low < logged) & (logged < high) | (np.abs(logged) > np.maximum(-low, high))
    for chosen in dict.fromkeys([*((name,) for name in names), tuple(names)]):
        rows = np.isin(names, chosen)[:, None]
        used = rows & (free if (rows & free).sum() > 2 else True) & np.ones(sent.shape, bool)
        own, theirs, reads = sent[used], logged[used], {name: name for name in chosen}
        factor, offset = float(own @ theirs / (own @ own + 1e-12)), float(np.median(theirs - own))
        scaled = (
            Wiring("sign", reads, -1.0) if abs(factor + 1) < 0.1 else Wiring("scale", reads, factor)
        )
        for wiring in (scaled, Wiring("offset", reads, offset=offset)):
            mapped = np.where(rows, sent * wiring.factor + wiring.offset, sent)
            yield wiring, mapped.clip(np.minimum(low, logged.min()), np.maximum(high, logged.max()))
