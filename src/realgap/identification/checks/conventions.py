"""Finding the fewest mistakes in order, sign, unit, zero, gain and timing that explain the logs."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from realgap.identification.checks.candidates import loop_mistakes, mapping_mistakes
from realgap.identification.checks.filtered import Filtered
from realgap.identification.checks.finding import Finding, Remap, Severity, rate_line
from realgap.identification.checks.judge import Judge
from realgap.identification.checks.mistake import Mistake
from realgap.identification.checks.open_questions import open_questions
from realgap.identification.checks.reading import Reading, axes_of
from realgap.progress import progress
from realgap.worlds.assembly import Assembly

_FAINT = 2.0  # nats gained below which nothing is said
_CLEAR = 10.0  # nats gained, beyond the odds against a mistake
_RIVAL = 3.5  # nats within which the logs cannot tell two mistakes apart
_FITS = 0.5  # the misfit below which a mended joint counts as explained
_SPOILS = ("order", "sign", "unit", "offset", "clock")
_LEAST = {"offset": 0.12, "delay": 0.02}  # rad or s; a fit copes with less
_LEAST_FACTOR = {"gain": 2.0, "inertia": 2.5, "clock": 1.1}


@dataclass(frozen=True)
class _Tried:
    mistake: Mistake
    size: float
    cost: float  # with the odds against it
    rivals: tuple["_Tried", ...] = ()

    def undo(self, reading: Reading) -> Reading:
        return self.mistake.undo(reading, self.size)


def check_conventions(assembly: Assembly, logs: Filtered) -> list[Finding]:
    axes = axes_of(assembly)
    if not axes:
        return []
    with progress("Checking", None, "guess") as advance:
        judge = Judge(assembly, axes, logs, loops=False)
        mistakes = _search(judge, Reading(), mapping_mistakes, advance)
        findings = list(_findings(judge, Reading(), mistakes, sure=True))
        if not mistakes:
            findings += open_questions(judge)
        if any("target" in axis.signals for axis in axes):
            mended, judge = _undone(Reading(), mistakes), Judge(assembly, axes, logs, loops=True)
            findings += _findings(
                judge, mended, _search(judge, mended, loop_mistakes, advance), sure=False
            )
    return findings


def _undone(reading: Reading, mistakes: Iterable[_Tried]) -> Reading:
    for tried in mistakes:
        reading = tried.undo(reading)
    return reading


def _search(
    judge: Judge,
    start: Reading,
    candidates: Callable[[Judge, Reading], Iterator[Mistake]],
    advance: Callable[[], None],
) -> list[_Tried]:
    """Undo the likeliest mistake, over and over; drop any that a later one made needless."""
    accepted: list[_Tried] = []
    for _ in range(4 + 2 * len(judge.axes)):
        reading = _undone(start, accepted)
        now = judge.cost(reading)
        distinct: dict[tuple, Mistake] = {}
        for mistake in candidates(judge, reading):
            key = (mistake.names, mistake.signals, mistake.claim, tuple(mistake.sizes))
            distinct.setdefault(key, mistake)
        tried = []
        for mistake in distinct.values():
            tried.append(_scanned(judge, reading, mistake, now))
            advance()
        tried.sort(key=_cost)
        # The size nearest to a real mistake's would hardly be worse than doing nothing.
        near = [t for t in tried[:6] if t.cost - t.mistake.odds < now + _FAINT]
        tried = [_refined(judge, reading, t) if t in near else t for t in tried]
        tried.sort(key=_cost)
        tried = [t for t in tried if t.cost < now - _FAINT and _matters(t)]
        tried = _without_vague([t for t in tried if _eases(judge, reading, t)], reading)
        if not tried:
            break
        best, mended = tried[0], tried[0].undo(reading)
        rivals = [
            other
            for other in tried[1:]
            if other.cost < best.cost + _RIVAL
            and judge.cost(other.undo(mended)) + other.mistake.odds + best.mistake.odds > best.cost
        ]
        accepted.append(replace(best, rivals=tuple(rivals[:4])))
        for earlier in accepted[:-1]:
            others = [t for t in accepted if t is not earlier]
            if (
                judge.cost(_undone(start, others))
                < judge.cost(_undone(start, accepted)) + earlier.mistake.odds
            ):
                accepted = others
    return accepted


def _without_vague(tried: list[_Tried], reading: Reading) -> list[_Tried]:
    """An estimated unit gives way to a named one, or a better estimate, of about its size."""
    kept: list[_Tried] = []
    for one in sorted(tried, key=lambda t: t.mistake.is_vague):
        signals = one.mistake.signals
        alike = (t for t in kept if t.mistake.kind == "unit" and t.mistake.signals == signals)
        factors = (
            t.undo(reading).remap(signals[0]).factor for t in alike if t.cost < one.cost + _CLEAR
        )
        if not (one.mistake.is_vague and any(0.75 < abs(f) / one.size < 1.33 for f in factors)):
            kept.append(one)
    return sorted(kept, key=_cost)


def _eases(judge: Judge, reading: Reading, tried: _Tried) -> bool:
    """A wrong gain, mass or zero makes the model look implausible; a mend must not add to that."""
    if tried.mistake.kind not in ("gain", "inertia", "offset"):
        return True
    before, after = (judge.torques.explain(r).strain for r in (reading, tried.undo(reading)))
    return after < before + _RIVAL


def _cost(tried: _Tried) -> float:
    return tried.cost


def _try(judge: Judge, reading: Reading, mistake: Mistake, sizes: Sequence[float] = ()) -> _Tried:
    costs = {size: judge.cost(mistake.undo(reading, size)) for size in sizes or mistake.sizes}
    size = min(costs, key=costs.__getitem__)
    return _Tried(mistake, size, costs[size] + mistake.odds)


def _scanned(judge: Judge, reading: Reading, mistake: Mistake, now: float) -> _Tried:
    """Try each size. Factors are tried outwards from 1, until one is clearly worse than none."""
    if mistake.kind not in _LEAST_FACTOR:
        return _try(judge, reading, mistake)
    sizes, tried = sorted(mistake.sizes), []
    for outwards in ([s for s in sizes[::-1] if s < 1], [s for s in sizes if s > 1]):
        for size in outwards:
            tried.append(_try(judge, reading, mistake, [size]))
            if tried[-1].cost - mistake.odds > now + _CLEAR:
                break
    return min(tried, key=_cost)


def _refined(judge: Judge, reading: Reading, tried: _Tried) -> _Tried:
    if len(tried.mistake.sizes) == 1:
        return tried
    for step in (1.4, 1.2, 1.09, 1.04, 1.02):
        sizes = [tried.size / step, tried.size * step]
        tried = min(tried, _try(judge, reading, tried.mistake, sizes), key=_cost)
    if tried.mistake.kind == "offset":  # a quarter turn is the commonest, so prefer it when near
        quarter = round(tried.size / (math.pi / 2)) * math.pi / 2
        if quarter and abs(quarter - tried.size) < 0.08:
            return replace(tried, size=quarter)
    return replace(tried, size=float(f"{tried.size:.3g}"))


def _matters(tried: _Tried) -> bool:
    kind, size = tried.mistake.kind, abs(tried.size)
    if kind in _LEAST_FACTOR:
        return max(size, 1 / size) >= _LEAST_FACTOR[kind]
    return size >= _LEAST.get(kind, 0) or len(tried.mistake.sizes) < 4


def _findings(
    judge: Judge, start: Reading, accepted: list[_Tried], sure: bool
) -> Iterator[Finding]:
    final = _undone(start, accepted)
    after = {(clue.joint, clue.topic): clue for clue in judge.clues(final)}
    for tried in accepted:
        without = _undone(start, [other for other in accepted if other is not tried])
        joints = tried.mistake.joints
        changed = [
            (clue, after.get((clue.joint, clue.topic)))
            for clue in judge.clues(without)
            if clue.misfit - getattr(after.get((clue.joint, clue.topic)), "misfit", 0) > 0.02
        ]
        changed.sort(
            key=lambda pair: (
                pair[0].joint not in joints,
                getattr(pair[1], "misfit", 0) - pair[0].misfit,
            )
        )
        evidence = "; ".join(
            old.text
            + (f" ({100 * new.misfit:.0f} % once mended)" if new and old.topic == "torque" else "")
            for old, new in changed[:3]
        )
        evidence = evidence or "only implausible masses and centres would explain the torques"
        gained = judge.cost(without) - judge.cost(final) - tried.mistake.odds
        mended = [new for _, new in changed if new] or [
            c for c in after.values() if c.topic == "torque"
        ]
        explained = not mended or any(
            c.misfit < _FITS + 0.2 * (c.topic == "torque") for c in mended
        )
        # If the rival is a fault that a fit copes with, the run need not stop.
        spoils = all(case.mistake.kind in _SPOILS for case in (tried, *tried.rivals))
        severity: Severity = (
            "error" if sure and spoils and explained and gained > _CLEAR else "warning"
        )
        for case in (tried, *tried.rivals):
            others = [c.mistake.says(c.size) for c in (tried, *tried.rivals) if c is not case]
            message = f"{case.mistake.says(case.size)}. As it is read now, {evidence}."
            if others:
                message += f" The logs cannot tell this from another cause. {'. Or '.join(others)}."
            reading = _undone(start, [case if other is tried else other for other in accepted])
            remaps = {
                n: reading.remap(n) for n in case.mistake.signals if reading.remap(n) != Remap(n)
            }
            kind, lines, is_rival = case.mistake.kind, _lines(judge, case), case is not tried
            for name in case.mistake.names:
                yield Finding(kind, name, severity, message, lines, remaps, is_rival=is_rival)


def _lines(judge: Judge, case: _Tried) -> tuple[str, ...]:
    """Mends that are not a change in how a signal is mapped."""
    mistake, size, assembly = case.mistake, case.size, judge.assembly
    if mistake.kind == "inertia":
        mass = assembly.parameters[mistake.names[0]].nominal * size
        return (
            f'[fit] "{mistake.names[0]}" = {{ log_uniform = [{mass / 2:.3g}, {mass * 2:.3g}] }}',
        )
    if mistake.kind == "clock":
        return (rate_line(1 / (judge.logs.period * size)),)
    if mistake.kind == "gain" and mistake.signals[0].endswith(".target"):
        name = f"actuator.{assembly.actuators[mistake.signals[0]]}.gain"
        return (f'[fit] "{name}" = {{ log_uniform = [{size / 5:.3g}, {size * 5:.3g}] }}',)
    if mistake.kind != "delay" or size < 0:
        return ()
    owners = [
        f"actuator.{assembly.actuators[name]}"
        if name in assembly.actuators
        else f"sensor{name[5:]}"
        for name in mistake.signals
    ]
    low, high = np.array([0.5, 1.5]) * size
    return tuple(
        f'[fit] "{owner}.delay" = {{ uniform = [{low:.3g}, {high:.3g}] }}' for owner in owners
    )
