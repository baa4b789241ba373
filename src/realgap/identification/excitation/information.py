"""What a log would tell of the spread: a linear forecast, made in windows like the fit's."""

import copy
from collections.abc import Mapping, Sequence

import numpy as np

from realgap.arrays import Array, Named
from realgap.effects.body import Body
from realgap.identification.combinations import combinations
from realgap.identification.replay import Replay
from realgap.identification.windows import SAMPLES, cut_windows
from realgap.logs import Log
from realgap.robot.inertias import from_moments, to_components
from realgap.robot.signals import sensor_of
from realgap.worlds import Twin
from realgap.worlds.assembly import assemble

_STEP = 1e-5
_INEXACT = 0.005  # of a value: no fit claims less
_FAINT = 0.05  # a direction with less information than this, beside the spread's 1, is left out
_MOST_DIRECTIONS = 40
_LEAST_ERROR = 1e-4  # of a signal's range


class Forecast:
    """The spread as a normal distribution: `centre + axes @ z`, with z standard normal."""

    def __init__(self, twin: Twin) -> None:
        assembly, spread = assemble(twin.robot), twin.spread
        self._twin = twin
        self._names = [
            n for n, v in spread.samples.items() if np.ptp(v) and not n.endswith(".noise")
        ]
        straight = _straightened(twin)
        apart = np.column_stack([straight[name] for name in self._names])
        scales = apart.std(axis=0) + 1e-300
        _, sizes, axes = np.linalg.svd((apart - apart.mean(axis=0)) / scales, full_matrices=False)
        self._axes = scales[:, None] * axes.T * sizes / np.sqrt(len(apart))
        # A value on its bound could not be moved both ways.
        lows = np.array([assembly.parameters[name].low for name in self._names])
        self._centre = np.maximum([spread.best[n] for n in self._names], lows + 1e-3 * scales)
        self._directions = np.eye(len(sizes))
        drawn, near = dict(spread.samples), self._values(self._directions, 0)
        self.units = {name: assembly.parameters[name].unit for name in self._names}
        for values in (drawn, near):
            for found, column in list(combinations(assembly, values)):
                values[found.name] = column
                if np.ptp(drawn[found.name]):
                    self.units[found.name] = found.unit
        self.widths = {n: float(np.ptp(np.percentile(drawn[n], [5, 95]))) for n in self.units}
        """The 90 % interval of each parameter and combination that is not certain."""
        self._slopes = {name: (near[name][:-1] - near[name][-1]) / _STEP for name in self.units}
        self._floors = {name: (_INEXACT * near[name][-1]) ** 2 for name in self.units}
        self._errors, self.noise = _errors(twin)

    def informations(self, logs: Sequence[Log], timestep: float) -> Array:
        """What each log adds to the precision of z, (log, direction, direction)."""
        robot, validation = self._twin.robot, self._twin.validation
        windows = cut_windows(robot, logs, validation and validation.seconds, most=10**6)  # type: ignore[arg-type]
        replay = Replay(robot, windows, timestep)
        along, states = self._directions.shape[1], len(replay.starts.errors)
        nudges = _STEP * np.eye(along + states + 1, states, -along)[:, None].repeat(len(windows), 1)
        inside = windows.offsets <= windows.seconds * windows.filled[:, None, None]
        roots = (windows.valid & inside) / (_STEP * self._errors[:, None])
        total = np.zeros((len(logs), along, along))
        for rows, predicted in replay.in_parts(self._values(self._directions, states), nudges):
            slopes = (predicted[:-1] - predicted[-1]) * roots[rows]
            slopes = slopes.reshape(*slopes.shape[:2], -1).swapaxes(0, 1)
            slopes[~np.isfinite(slopes).all(axis=(1, 2))] = 0
            products = slopes @ slopes.swapaxes(1, 2)
            # Each window's start is unknown too, within its noise.
            own, shared = products[:, along:, along:] + np.eye(states), products[:, along:, :along]
            left = products[:, :along, :along] - shared.swapaxes(1, 2) @ np.linalg.solve(
                own, shared
            )
            np.add.at(total, windows.logs[rows], left)
        return total

    def narrowed(self, information: Array) -> "Forecast":
        """This forecast with only the directions that `information` can see, which is faster."""
        sizes, axes = np.linalg.eigh(information)
        count = int(np.clip((sizes > _FAINT).sum(), 1, _MOST_DIRECTIONS))
        other = copy.copy(self)
        other._directions = self._directions @ axes[:, -count:]
        return other

    def shares(self, informations: Array, names: Sequence[str]) -> Array:
        """Each interval after a log as a share of what it is now, (log, name)."""
        slopes = np.array([self._slopes[name] for name in names])
        before, seen = (slopes**2).sum(axis=1) + 1e-300, slopes @ self._directions
        sizes, axes = np.linalg.eigh(informations)
        learnt = sizes.clip(0) / (1 + sizes.clip(0))
        gained = np.einsum("lnd,ld->ln", (seen @ axes) ** 2, learnt) / before
        floors = np.minimum([self._floors[name] for name in names] / before, 1)
        return np.sqrt(np.clip(1 - gained * (1 - floors), 1e-12, 1))

    def _values(self, directions: Array, idle: int) -> dict[str, Array]:
        """A step along each direction, and then the centre `idle` + 1 times."""
        along = directions.shape[1]
        moved = self._centre + _STEP * np.eye(along + idle + 1, along) @ (self._axes @ directions).T
        held = {name: np.full(len(moved), v) for name, v in self._twin.spread.best.items()}
        return held | dict(zip(self._names, moved.T, strict=True))


def _straightened(twin: Twin) -> Named:
    """Each sample less the best world, with the curves of its bodies' ridges taken out.

    Logs fix a body's first moment and its inertia about its origin. Samples with the same such
    values lie on a curve, which a covariance would take for a doubt that a log could remove.
    """
    assembly, spread = assemble(twin.robot), twin.spread
    count = len(next(iter(spread.samples.values())))
    best = assembly.complete(spread.best, 1)
    drawn = assembly.complete({**spread.best, **spread.samples}, count)
    apart = {name: drawn[name] - best[name] for name in drawn}
    for body in (effect for effect in assembly.effects if isinstance(effect, Body)):
        mass, centre = drawn[body.mass], np.stack([apart[name] for name in body.centre], axis=1)
        shift = to_components(from_moments(centre[:, :, None] * centre[:, None, :]))
        apart |= {n: apart[n] + mass * part for n, part in zip(body.inertia, shift.T, strict=True)}
        apart |= {name: apart[name] * mass / best[body.mass] for name in body.centre}
    return apart


def _errors(twin: Twin) -> tuple[Array, Mapping[str, float]]:
    """The white error that would hide as much as each signal's real one; and each noise."""
    signals = twin.robot.measurements
    noise = {f"{sensor_of(n)}.noise": 0.0 for n in signals}
    noise = {name: twin.spread.best.get(name, 0.0) for name in noise}
    white = np.array([noise[f"{sensor_of(name)}.noise"] for name in signals])
    gaps = twin.validation.twin if twin.validation else {}
    squares = np.nan_to_num([gaps.get(name) or 0.0 for name in signals]) ** 2
    ranges = np.array([np.ptp(twin.coverage.get(name, 0.0)) for name in signals])
    # Noise makes a gap twice: in the samples, and through each window's start. The rest is the
    # model's own error, which changes little within a window.
    own = np.maximum(squares - 3 * white**2, np.maximum(_LEAST_ERROR * ranges, 1e-6) ** 2)
    return np.sqrt(white**2 + SAMPLES / 4 * own), noise
