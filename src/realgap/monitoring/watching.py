"""Whether the robot in a new log still matches its twin."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from realgap.arrays import Array, even_indices
from realgap.errors import InputError, listed
from realgap.identification.comparing import without_physics
from realgap.identification.limits import lift_limits
from realgap.identification.windows import Windows
from realgap.logs import Log, Logs
from realgap.monitoring.changes import Reading, find_changes
from realgap.monitoring.lens import MISFIT, Lens, Values, short_windows
from realgap.parameters.distributions import SCORE_95
from realgap.parameters.names import matches
from realgap.worlds import Twin
from realgap.worlds.reach import excursions, outside
from realgap.worlds.twin import Estimate, LogRecord

_FOREIGN = 0.7  # of the error that no physics at all would make
_FEWEST = 5  # windows
_MOST = 100
_SAMPLES = 100  # of the spread; with a quarter of that, readings vary with the twin's seed


@dataclass(frozen=True)
class Watched:
    """What one new log says of the robot: whether it has drifted, and which parameters moved."""

    path: str
    drift: bool
    changed: tuple[str, ...]
    verdict: str  # "matches", "changed", "unexplained", "another robot", "new motion", "too little"
    message: str
    misfit: float | None = None  # the typical error, in units of the twin's expected one
    readings: Mapping[str, Reading] = field(default_factory=dict)
    fingerprint: str = ""
    simulated: bool = False
    seconds: float = 0.0


def watch(twin: Twin, log: Log) -> Watched:
    """Only motion of a kind that the twin was fitted on can show a change in the robot."""
    twin, (log,) = Twin.of(twin), Logs.of(log).fit
    if not twin.logs:
        raise InputError("only a fitted twin can be watched.")
    twin = replace(twin, robot=lift_limits(twin.robot, [log]))

    def result(verdict: str, message: str, **more: Any) -> Watched:
        drift = verdict in ("changed", "unexplained", "another robot")
        known = Watched(str(log.path), drift, (), verdict, message, simulated=log.simulated)
        return replace(known, fingerprint=log.fingerprint, seconds=log.seconds, **more)

    with threadpool_limits(1):
        windows = short_windows(twin.robot, [log])
        familiar = np.flatnonzero(~unfamiliar(twin, windows))
        known = len(familiar) >= max(_FEWEST, len(windows) / 2)
        rows = familiar if known else np.arange(len(windows))
        lens = Lens(twin, thinned(windows, rows), samples=_SAMPLES)
        # New motion excuses wide errors, but not a prediction that is of no use at all.
        if not known and not _is_foreign(lens, {}):
            if len(familiar) == len(windows):
                return result("too little", "The log is too short to tell.")
            misfit = float(np.median(lens.misfit(lens.base)))
            wide = f" Errors are {misfit**0.5:.1f} times the usual. Try `realgap diagnose`."
            message = "The log cannot tell, since its motion is of a new kind: "
            message += f"{_beyond(twin, windows)}.{wide * (misfit > MISFIT)}"
            return result("new motion", message, misfit=misfit**0.5)
        found = find_changes(lens)
        values = {name: reading.value for name, reading in found.changed.items()}
        foreign = np.median(found.after) > MISFIT and _is_foreign(lens, values)
    before, after = (float(np.median(misfit)) for misfit in (found.before, found.after))
    figures = {"misfit": before**0.5, "readings": found.readings}
    moved = "; ".join(_in_words(name, reading) for name, reading in found.changed.items())
    if foreign:
        return result("another robot", _NOT_OURS, misfit=before**0.5)
    # Beyond the twin's logs, several parameters together could mimic what its model lacks.
    if not known and len(familiar) < len(windows) and len(found.changed) != 1:
        message = (
            f"Errors are {before**0.5:.1f} times the usual, more than new motion accounts for: "
            f"{_beyond(twin, windows)}. Try `realgap diagnose`."
        )
        return result("unexplained", message, misfit=before**0.5)
    if after > MISFIT:
        message = f"Errors are {before**0.5:.1f} times the usual, and no few parameters explain it."
        nearest = f" The nearest: {moved}." * bool(moved)
        return result(
            "unexplained",
            f"{message}{nearest} Try `realgap diagnose`.",
            changed=tuple(found.changed),
            **figures,
        )
    if found.changed:
        rivals = f" {listed(found.rivals)} would explain it about as well." * bool(found.rivals)
        gains = [name for name in twin.parameters if matches("actuator.*.gain", name)]
        if gains[1:] and set(gains) <= found.changed.keys():
            rivals += " Another payload would look much the same."
        return result("changed", f"{moved}.{rivals}", changed=tuple(found.changed), **figures)
    if odd := _odd_episode(lens.windows, found.before):
        return result("unexplained", f"{odd} Try `realgap diagnose`.", **figures)
    if not found.readings:
        return result("too little", "The robot moves too little to tell.", **figures)
    return result("matches", "It matches the twin.", **figures)


def _odd_episode(windows: Windows, misfits: Array) -> str:
    """Of a log that matches on the whole: its worst episode, in words, if that does not."""
    episodes = np.array([stretch.episode for stretch in windows.stretches])
    numbers, counts = np.unique(episodes, return_counts=True)
    each = [(np.median(misfits[episodes == n]), n) for n in numbers[counts >= _FEWEST]]
    worst, number = max(each, default=(0.0, 0))
    told = f"In episode {number}, errors are {worst**0.5:.1f} times the usual; the rest matches."
    return told if worst > MISFIT else ""


_NOT_OURS = (
    "The twin predicts this log little better than no physics would. It is of another robot, or "
    "its signals are mapped wrongly."
)


def updated(
    twin: Twin, logs: Iterable[LogRecord], changed: Mapping[str, Reading], seed: int = 0
) -> Twin:
    """The twin with these parameters moved, and the doubt about each move added to its spread."""
    spread, generator = twin.spread, np.random.default_rng(seed)
    samples, best, estimates = dict(spread.samples), dict(spread.best), dict(twin.parameters)
    count = max(map(len, samples.values()), default=1)
    for name, reading in changed.items():
        parameter, doubt = spread.parameters[name], (reading.high - reading.low) / (2 * SCORE_95)
        moved = samples.get(name, reading.was) + reading.value - reading.was
        samples[name] = np.clip(
            moved + doubt * generator.standard_normal(count), parameter.low, parameter.high
        )
        best[name], (low, high) = reading.value, np.quantile(samples[name], [0.05, 0.95]).tolist()
        old = estimates.get(name) or Estimate(
            0, 0, 0, True, False, parameter.unit, parameter.nominal, low, high
        )
        estimates[name] = replace(
            old,
            value=reading.value,
            low=min(low, reading.value),
            high=max(high, reading.value),
            held=False,
        )
    known = {record.fingerprint for record in twin.logs}
    new = {record.fingerprint: record for record in logs}
    note = f"{listed(changed)} moved after the fit. The validation is of the twin before that."
    return replace(
        twin,
        spread=replace(spread, samples=samples, best=best),
        parameters=estimates,
        logs=(*twin.logs, *(record for key, record in new.items() if key not in known)),
        combinations={} if any(n.startswith("body.") for n in changed) else twin.combinations,
        notes=(*twin.notes, note) if changed else twin.notes,
    )


def unfamiliar(twin: Twin, windows: Windows) -> Array:
    """Which windows hold motion beyond that of the twin's logs."""
    beyond = np.zeros(len(windows), bool)
    for row, name in enumerate(windows.signals):
        if name in twin.coverage:
            out = outside(twin.robot, name, twin.coverage[name], windows.measured[:, row])
            beyond |= (out & windows.valid[:, row]).any(axis=1)
    return beyond


def thinned(windows: Windows, rows: Sequence[int] | Array) -> Windows:
    picked = even_indices(len(rows), _MOST)
    return windows.only(np.asarray(rows)[picked])


def _beyond(twin: Twin, windows: Windows) -> str:
    measured = np.where(windows.valid, windows.measured, np.nan).swapaxes(0, 1)
    beyond = excursions(
        twin.robot, twin.coverage, dict(zip(windows.signals, measured, strict=True))
    )
    return "; ".join(map(str, beyond[:2]))


def _is_foreign(lens: Lens, changes: Values) -> bool:
    """Whether the twin, even with these changes, predicts little better than no physics."""
    windows = lens.windows
    ours, *plain = (
        np.sqrt(
            np.square(np.nan_to_num(guess - windows.measured, nan=1e9) * windows.valid).sum(axis=2)
        ).mean(axis=0)
        for guess in (lens.prediction(changes), *without_physics(windows))
    )
    share = np.max(ours / (np.min(plain, axis=0) + 1e-12))
    return bool(share > _FOREIGN and np.median(lens.misfit(lens.base)) > MISFIT)


def _in_words(name: str, reading: Reading) -> str:
    return (
        f"{name} has moved from {reading.was:.3g} to {reading.value:.3g} {reading.unit}".rstrip()
        + f" ({reading.low:.3g} to {reading.high:.3g})"
    )
