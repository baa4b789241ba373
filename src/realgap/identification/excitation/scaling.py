"""Making commands as large as the limits allow, and checking that across the spread."""

from collections.abc import Callable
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
_TAIL = 1.0  # s after the commands end for which the limits must hold too, as the robot coasts
_MOST_NUMBERS = 8_000_000  # in one batch's trace
_TRIES = 24


@dataclass(frozen=True)
class Checked:
    swings: Array  # (command, row)
    scale: float  # the least factor that a phrase needed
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
        motion = rig.motion(_with_tail(rig, swings(scale)[going]), values, state)
        usage = rig.worst(motion).max(axis=(1, 2))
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


def checked(rig: Rig, swings: Array, phrase: int, seed: int) -> Checked:
    """Play the swings in newly drawn worlds, and scale them down until all keep every limit.

    Only the phrases, each of `phrase` rows, that lead up to a broken limit are scaled.
    """
    rows = swings.shape[1]
    of_row = np.minimum(np.arange(rows), rows - 2) // phrase
    scales = np.ones(of_row[-1] + 1)
    with progress("Checking across the spread", None, "batch") as advance:
        for attempt in range(_TRIES):
            keys = Randomness.seeded(seed, WORLDS, f"excite check {attempt}")
            values, scaled = rig.twin.spread.draw_with(keys), scales[of_row] * swings
            usage, bands = _across(rig, _with_tail(rig, scaled[None]), values, advance)
            if usage.max() <= 1:
                limits = {
                    name: replace(limit, least=float(band.min()), most=float(band.max()))
                    for (name, limit), band in zip(rig.limits.items(), bands, strict=True)
                }
                at_rows = dict(zip(rig.limits, bands[..., :: rig.ticks][..., :rows], strict=True))
                return Checked(scaled, float(scales.min()), limits, at_rows)
            if not attempt:
                require_still(rig, values, rows)
            blamed = of_row[np.minimum(np.arange(len(usage)) // rig.ticks, rows - 1)]
            worst = np.zeros(len(scales))
            np.maximum.at(worst, blamed, usage)
            factors = np.where(worst > 1, np.maximum(0.98 / worst.clip(1), 0.6), 1)
            # What a phrase inherits may be the cause, so blame reaches back as the tries go on.
            last = np.flatnonzero(worst > 1)[-1]
            reach = 2 ** (attempt // 2) if attempt > 1 else 0
            factors[max(0, last + 1 - reach) : last + 1] *= 1 - 0.012 * attempt
            scales *= factors
    raise InputError(
        "however small the commands, some worlds of the spread break a limit. Widen [excite] "
        "limits, or choose a start at which the robot stays by itself."
    )


def require_still(rig: Rig, values: Named, rows: int) -> None:
    """Raise InputError if the robot breaks a limit under the commands that should hold it."""
    rows = min(rows, round(5 * rig.rate))
    motion = rig.motion(np.zeros((1, len(rig.twin.robot.commands), rows)), values)
    for name, usage in rig.usage(motion).items():
        if broken := (usage > 1).any(axis=2).sum():
            raise InputError(
                f"even under commands that only hold the start pose, {name} leaves "
                f"{described(rig.limits[name])}, in {broken} of {usage.shape[1]} simulated "
                "worlds. The commands play without feedback, so choose an [excite] start at which "
                "the robot stays by itself, widen its limits, or command targets."
            )


def _with_tail(rig: Rig, swings: Array) -> Array:
    return np.pad(swings, ((0, 0), (0, 0), (0, round(_TAIL * rig.rate))))


def _across(
    rig: Rig, swings: Array, values: Named, advance: Callable[[], None]
) -> tuple[Array, Array]:
    """The worst usage, (tick,), and each limited signal's least and greatest, (signal, 2, tick)."""
    width = swings.shape[2] * rig.ticks * (len(rig.limits) + 4 * len(rig.start))
    step, usage, bands = max(1, _MOST_NUMBERS // width), np.zeros(1), list[Array]()
    for first in range(0, WORLDS, step):
        motion = rig.motion(swings, {name: v[first : first + step] for name, v in values.items()})
        usage = np.maximum(usage, rig.worst(motion)[0].max(axis=0))
        every = np.concatenate([np.stack([motion[name][0] for name in rig.limits]), *bands], axis=1)
        bands = [np.stack([every.min(axis=1), every.max(axis=1)], axis=1)]
        advance()
    return usage, bands[0]
