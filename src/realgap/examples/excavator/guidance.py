"""A timed plan for digging a trench, as machine guidance would show it."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

import realgap as rg

Array = NDArray[np.float64]

AXES = ("swing", "boom", "arm", "bucket")
FOOT = (0.228, 1.957)  # m: the boom's pivot, ahead of the swing axis and above the ground
BOOM, ARM, BUCKET = 5.648, 2.889, 1.562  # m, from pivot to pivot, and to the cutting edge
# The bucket's pitch in rad: how far the line from its pivot to its edge points down.
_ENTERING, _CUTTING, _CARRYING, _DUMPING = 1.3, 1.55, 2.85, 1.1
_RAMP = 1.4  # m of run for each metre that the edge goes down into the ground
_CLEAR = 0.25  # m above the ground, where a pass begins
_OVERRUN = 0.2  # m of level cut beyond each end, since the ends slump
_DRAG = 0.6  # m/s
_GRID = 0.05  # s
_ROUNDING = 0.35  # s over which corners are rounded


def pose(swing: Array, boom: Array, arm: Array, bucket: Array) -> tuple[Array, ...]:
    """The cutting edge's swing (rad), reach and height (m), and the bucket's pitch (rad)."""
    xp = rg.namespace(boom)
    down, pitch = arm - boom, arm - boom + bucket
    reach = FOOT[0] + BOOM * xp.cos(boom) + ARM * xp.cos(down) + BUCKET * xp.cos(pitch)
    height = FOOT[1] + BOOM * xp.sin(boom) - ARM * xp.sin(down) - BUCKET * xp.sin(pitch)
    return swing, reach, height, pitch


def angles(swing: Array, reach: Array, height: Array, pitch: Array) -> tuple[Array, ...]:
    """The inverse of `pose`."""
    x, z = reach - BUCKET * np.cos(pitch) - FOOT[0], height + BUCKET * np.sin(pitch) - FOOT[1]
    folded = (x * x + z * z - BOOM**2 - ARM**2) / (2 * BOOM * ARM)
    if np.abs(folded).max() > 1:
        raise rg.InputError(
            "[task]: the plan is out of the arm's reach. Lessen near, length or depth."
        )
    arm = np.arccos(folded)
    boom = np.arctan2(z, x) + np.arctan2(ARM * np.sin(arm), BOOM + ARM * np.cos(arm))
    return swing, boom, arm, pitch + boom - arm


@dataclass(frozen=True)
class Plan:
    """Passes towards the machine along x, each of which ends on the heap."""

    near: float  # m from the swing axis
    length: float  # m
    layers: tuple[float, ...]  # m: the depth of each pass
    heap: tuple[float, float]  # m: x and y
    pace: float = 1.0  # above 1, all of it goes faster

    @property
    def seconds(self) -> float:
        return float(self._table[0][-1])

    def check(self, model: Any, edge: tuple[float, ...]) -> None:
        """Raise InputError unless the model, with this cutting edge, can follow the plan."""
        foot = model.body("house").pos + model.body("boom").pos
        own = (foot, model.body("arm").pos, model.body("bucket").pos, edge)
        known = [(FOOT[0], 0, FOOT[1]), *((length, 0, 0) for length in (BOOM, ARM, BUCKET))]
        if not np.allclose(own, known, atol=0.005):
            raise rg.InputError(
                "the pivots of the model, or the soil's edge, are not where guidance.py has them. "
                "Set FOOT, BOOM, ARM and BUCKET there."
            )
        for axis, planned in zip(AXES, self._table[1], strict=True):
            (low, high), limited = model.joint(axis).range, model.joint(axis).limited[0]
            if limited and (past := max(low - planned.min(), planned.max() - high)) > 0:
                raise rg.InputError(
                    f"[task]: the plan takes the {axis} {past:.2g} rad past its stops. Change "
                    "near or heap, or lessen length or depth."
                )

    def angles(self, time: Array) -> list[Array]:
        """Of each axis, in rad. After its end the plan stands still."""
        times, planned, _ = self._table
        return [rg.namespace(time).interp(time, times, row) for row in planned]

    def speeds(self, time: Array) -> list[Array]:
        times, _, planned = self._table
        return [rg.namespace(time).interp(time, times, row) for row in planned]

    def _marks(self) -> Array:
        """Rows of: seconds from the last, swing, the edge's reach and height, and pitch."""
        near, far = self.near - _OVERRUN, self.near + self.length + _OVERRUN
        aside, out = np.arctan2(self.heap[1], self.heap[0]), np.hypot(*self.heap)

        def curled(pivot: tuple[float, float], pitch: float) -> tuple[float, float, float]:
            return pivot[0] + BUCKET * np.cos(pitch), pivot[1] - BUCKET * np.sin(pitch), pitch

        marks: list[tuple[float, ...]] = []
        for depth in self.layers:
            above = (0.0, far + _RAMP * (depth + _CLEAR), _CLEAR, _ENTERING)
            marks += [(2.5, *above) if marks else (0.0, *above), (0.8 if marks else 2.0, *above)]
            marks += [
                (2.4, 0.0, far, -depth, _CUTTING - 0.1),
                ((far - near) / _DRAG, 0.0, near, -depth, _CUTTING),
            ]
            # It curls about a pivot that rises, so that the heel stays out of the ground.
            for share in np.linspace(0, 1, 6)[1:]:
                pivot = near, BUCKET - depth + 0.35 * share**2
                marks.append((0.6, 0.0, *curled(pivot, _CUTTING + share * (_CARRYING - _CUTTING))))
            marks.append((3.5, aside, *curled((out, 2.9), _CARRYING)))
            for pitch in np.linspace(_CARRYING, _DUMPING, 6)[1:]:
                marks.append((0.6, aside, *curled((out, 2.9), pitch)))
            marks.append((2.2, 0.15 * aside, (out + far) / 2 + 0.8, 1.3, _ENTERING))
        return np.array([*marks, (1.0, 0.0, *marks[-1][2:]), (1.0, 0.0, *marks[-1][2:])])

    @functools.cached_property
    def _table(self) -> tuple[Array, Array, Array]:
        spans, *path = self._marks().T
        marked = np.cumsum(spans) / self.pace
        times = np.arange(0, marked[-1], _GRID)
        rounded = (
            gaussian_filter1d(np.interp(times, marked, row), _ROUNDING / _GRID, mode="nearest")
            for row in path
        )
        planned = np.array(angles(*rounded))
        speeds = np.gradient(planned, _GRID, axis=1)
        speeds[:, -1] = 0
        return times, planned, speeds
