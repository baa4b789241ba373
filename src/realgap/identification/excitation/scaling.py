"""Making commands as large as the limits allow, and checking that across the spread."""

from dataclasses import dataclass, replace

import numpy as np

from realgap.arrays import Array, Named
from realgap.errors import InputError
from realgap.identification.excitation.experiment import Limit
from realgap.identification.excitation.rig import Rig, described
from realgap.parameters import Randomness
from realgap.progress import progress

WORLDS = 200  # in the last check
FULL = 0.96  # the share of a limit to aim for; the rest is for worlds that were not tried
_MOST_NUMBERS = 8_000_000  # in one batch's trace
_TRIES = 16


@dataclass(frozen=True)
class Checked:
    swings: Array  # (command, row)
    scale: float  # by which they had to be multiplied
    limits: dict[str, Limit]
    bands: dict[str, Array]


def to_limits(
    rig: Rig, shapes: Array, sizes: Array, values: Named, state: Named | None, tries: int
) -> tuple[Array, Array]:
    """Scale each trial's sizes alike, each at most to its command's limit, until another is met.

    Returns the largest swings that were tried and kept the limits, and their usage. For a trial
    of which none did, they are the smallest.
    """
    most, count = -np.log(sizes.min(axis=(1, 2))), len(shapes)
    scale = np.minimum(0.0, most)  # all of these are logarithms
    low, high = np.full(count, -np.inf), np.full(count, np.inf)
    at_low, at_high = np.zeros(count), np.zeros(count)

    def swings(scale: Array) -> Array:
        return shapes * np.minimum(sizes * np.exp(scale)[:, None, None], 1)

    going = np.ones(count, bool)
    for _ in range(tries):
        over = np.zeros(count)
        usage = rig.worst(rig.motion(swings(scale)[going], values, state)).max(axis=1)
        over[going] = np.log(usage.clip(1e-3) / FULL)
        kept, broke = going & (over <= 0), going & (over > 0)
        low, at_low = np.where(kept, scale, low), np.where(kept, over, at_low)
        high, at_high = np.where(broke, scale, high), np.where(broke, over, at_high)
        going &= ~(kept & ((over > -0.03) | (scale >= most)))
        if not going.any():
            break
        scale = np.minimum(scale - (1.1 * over + 0.02).clip(-1.2, 1.5), most)
        both = np.isfinite(high - low)
        share = ((at_low[both] + 0.015) / (at_low - at_high)[both]).clip(0.1, 0.9)
        scale[both] = low[both] + share * (high - low)[both]
    found = np.isfinite(low)
    return swings(np.where(found, low, high)), FULL * np.exp(np.where(found, at_low, at_high))


def checked(rig: Rig, swings: Array, seed: int) -> Checked:
    """Play the swings in newly drawn worlds, and scale them down until all keep every limit."""
    scale = 1.0
    with progress("Checking across the spread", None, "batch") as advance:
        for attempt in range(_TRIES):
            keys = Randomness.seeded(seed, WORLDS, f"excite check {attempt}")
            values = rig.twin.spread.draw_with(keys)
            width = swings.shape[1] * rig.ticks * (len(rig.limits) + 4 * len(rig.start))
            step, usage, parts = max(1, _MOST_NUMBERS // width), 0.0, list[Array]()
            for first in range(0, WORLDS, step):
                some = {name: column[first : first + step] for name, column in values.items()}
                motion = rig.motion(scale * swings[None], some)
                usage = max(usage, float(rig.worst(motion).max()))
                parts = [_envelope(rig, motion, parts)]
                advance()
            if usage <= 1:
                limits = {
                    name: replace(limit, least=float(band.min()), most=float(band.max()))
                    for (name, limit), band in zip(rig.limits.items(), parts[0], strict=True)
                }
                bands = dict(zip(rig.limits, parts[0][..., :: rig.ticks], strict=True))
                return Checked(scale * swings, scale, limits, bands)
            if not attempt:
                require_still(rig, values, swings.shape[1])
            scale *= max(0.6, min(0.98 / usage, 0.98 - 0.02 * attempt))
    raise InputError(
        "however small the commands, some worlds of the spread break a limit. Widen [excite] "
        "limits, or choose a start at which the robot stays by itself."
    )


def require_still(rig: Rig, values: Named, rows: int) -> None:
    """Raise InputError if the robot breaks a limit under the commands that should hold it."""
    rows = min(rows, round(5 * rig.rate))
    motion = rig.motion(np.zeros((1, len(rig.twin.robot.commands), rows)), values)
    for name, usage in rig.usage(motion).items():
        if usage.max() > 1:
            raise InputError(
                f"even under commands that only hold the start pose, {name} leaves "
                f"{described(rig.limits[name])}, in {(usage > 1).sum()} of {usage.size} simulated "
                "worlds. The commands play without feedback, so choose an [excite] start at which "
                "the robot stays by itself, widen its limits, or command targets."
            )


def _envelope(rig: Rig, motion: Named, earlier: list[Array]) -> Array:
    """The least and greatest of each limited signal so far, (signal, 2, tick)."""
    every = np.concatenate([np.stack([motion[name][0] for name in rig.limits]), *earlier], axis=1)
    return np.stack([every.min(axis=1), every.max(axis=1)], axis=1)
