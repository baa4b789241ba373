"""The gap between a simulation and the logs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from realgap.arrays import Array
from realgap.identification.coverage import beyond
from realgap.identification.gaps import distances, gap_units, root_mean_square
from realgap.identification.limits import lift_limits
from realgap.identification.replay import Replay
from realgap.identification.windows import Windows, cut_windows
from realgap.logs import Log, Logs
from realgap.parameters.names import split, whole
from realgap.robot import Robot
from realgap.worlds import Twin
from realgap.worlds.reach import Excursion

_HORIZONS = (0.1, 0.2, 0.5, 1.0)  # shares of a window


@dataclass(frozen=True)
class Gap:
    """The RMS error of one signal at one time after the start of a window."""

    signal: str
    unit: str
    horizon: float  # s
    gap: float
    baseline: float  # without physics: the better of standing still and keeping the same speed


@dataclass(frozen=True)
class Comparison:
    """The gap between simulated and logged signals, for each signal and horizon."""

    subject: str  # what was simulated
    data: str  # on which logs
    logs: tuple[str, ...]
    windows: int
    seconds: float  # the length of a window
    gaps: tuple[Gap, ...]
    overall: Mapping[str, float]  # each signal's RMS error over whole windows
    diverged: int  # windows in which the simulation blew up
    beyond_reach: Mapping[str, tuple[Excursion, ...]]  # by log: where it leaves a twin's own logs
    replayed: Windows = field(repr=False, metadata={"stored": False})
    predicted: Array = field(repr=False, metadata={"stored": False})

    def __str__(self) -> str:
        units = {gap.signal: gap.unit for gap in self.gaps}
        gaps = (f"{n}: {gap:.3g} {units.get(n, '')}".rstrip() for n, gap in self.overall.items())
        title = f"RMS gap of {self.subject} on {self.data}, in windows of {self.seconds:.3g} s:"
        return "\n".join([title, *gaps])


def compare(robot: Robot | Twin, logs: Logs | Log | Iterable[Log]) -> Comparison:
    """Replay the logged commands in short windows, and measure how far the simulation strays.

    A robot is compared on all the logs. A twin is compared on the held-out ones, if there are any.
    """
    logs = Logs.of(logs)
    twin = Twin.of(robot)
    chosen = logs.holdout if twin.logs and logs.holdout else logs.all
    lifted = lift_limits(twin.robot, chosen)
    windows = cut_windows(lifted, chosen, logs.window)
    values = {name: np.array([value]) for name, value in twin.spread.best.items()}
    predicted = Replay(lifted, windows).predict(values)[0]
    errors = distances(windows, predicted)
    baselines = [distances(windows, guess) for guess in without_physics(windows)]
    gaps = []
    for signal, unit in gap_units(lifted).items():
        row = [whole(name) for name in windows.signals].index(signal)
        for horizon in windows.seconds * np.array(_HORIZONS):
            apart = np.where(
                windows.valid[:, row], np.abs(windows.offsets[:, row] - horizon), np.inf
            )
            reached = np.flatnonzero(apart.min(axis=1) <= horizon / 3)
            at = (reached, apart.argmin(axis=1)[reached])
            if len(reached):
                baseline = min(root_mean_square(guess[signal][at]) for guess in baselines)
                gap = root_mean_square(errors[signal][at])
                gaps.append(Gap(signal, unit, round(float(horizon), 6), gap, baseline))
    return Comparison(
        twin.origin,
        describe_logs(chosen, {record.fingerprint for record in twin.logs} if twin.logs else None),
        tuple(str(log.path) for log in chosen),
        len(windows),
        windows.seconds,
        tuple(gaps),
        {signal: root_mean_square(error) for signal, error in errors.items()},
        int(np.isnan(predicted).any(axis=(1, 2)).sum()),
        {str(log.path): found for log, found in beyond(lifted, twin.coverage, chosen)},
        windows,
        predicted,
    )


def describe_logs(logs: Sequence[Log], fitted: set[str] | None = None) -> str:
    """Such as "2 held-out logs of the real robot". `fitted` holds a twin's fingerprints."""
    used = {log.fingerprint in fitted for log in logs} if fitted is not None else set()
    role = {(True,): "fit ", (False,): "held-out ", (False, True): "fit and held-out "}
    robot = "a simulated stand-in" if any(log.simulated for log in logs) else "the real robot"
    plural = "" if len(logs) == 1 else "s"
    return f"{len(logs)} {role.get(tuple(sorted(used)), '')}log{plural} of {robot}"


def without_physics(windows: Windows) -> list[Array]:
    start = [windows.at_start[name] for name in windows.signals]
    still = np.stack([part.value for part in start], axis=1) + np.zeros_like(windows.offsets)
    moves = np.array([split(n).quantity in ("position", "orientation") for n in windows.signals])
    rates = np.stack([part.rate for part in start], axis=1) * moves[:, None]
    return [still, still + rates * windows.offsets]
