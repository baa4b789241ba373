"""Measuring a gait, to tell walking from shuffling."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import realgap as rg
from realgap.parameters import Randomness
from realgap.tasks import Policy, run_episodes

from .ground import MATERIALS
from .legs import FOOT, LEGS

_FEET = [f"mount.{leg}_foot.position" for leg in LEGS]
_SET_DOWN = 1  # the cycles that are left out at the start


@dataclass(frozen=True)
class Gait:
    """Over some episodes. All but the first three are of those without a fall, or None."""

    trials: int
    successes: int
    falls: int
    error: float | None = None  # m/s, the task's mean
    turn_error: float | None = None  # rad/s
    front_lift: float | None = None  # m over the ground at the top of a swing; the median stride
    hind_lift: float | None = None
    duty: float | None = None  # the share of the time for which a foot touches the ground
    slip: float | None = None  # m that its centre moves meanwhile, in a stride; rolling counts too


def on_each_ground(
    policy: Policy, task: Any, twin: rg.Twin, trials: int, seed: int = 0
) -> dict[str, Gait]:
    """The gait in a `Walk` on each material, in `trials` worlds of the twin."""
    keys = Randomness.seeded(seed, trials * len(MATERIALS), "gait")
    kinds = np.repeat(np.arange(len(MATERIALS)), trials)
    values = {**twin.spread.draw_with(keys), "world.ground": kinds + 1.0}
    steps: list[Any] = []  # each (x y z touching, leg, world, tick)

    def keep(episodes: Any) -> None:
        true = episodes.trace.true
        places = [[true[f"{foot}[{axis}]"] for foot in _FEET] for axis in "xyz"]
        steps.append(np.array([*places, [true[f"body.{leg}_calf.contacts"] > 0 for leg in LEGS]]))

    found = run_episodes(policy, task, twin, keys, values, trace=True, after_step=keep, reads=_FEET)
    stood = found.seconds > task.seconds - 0.5 / task.rate
    (x, y, z, touching), gaits = np.concatenate(steps, axis=-1), {}
    z = (
        z
        - FOOT
        - sum(found.values[f"world.slope[{a}]"][:, None] * v for a, v in (("x", x), ("y", y)))
    )
    cycle = round(steps[0].shape[-1] * task.rate / task.cadence)
    first, last = _SET_DOWN * cycle, z.shape[-1] // cycle * cycle
    strides = z[..., first:last].reshape(*z.shape[:2], -1, cycle)
    # A foot's lowest point in a stride is the top of a step, but in soft ground it is too deep.
    lifts = strides.max(axis=-1) - strides.min(axis=-1).clip(0)
    slid = np.hypot(np.diff(x), np.diff(y)) * touching[..., 1:] * touching[..., :-1]
    for kind, name in enumerate(MATERIALS):
        here = kinds == kind
        counts, rows = (
            (trials, int(found.success[here].sum()), int((here & ~stood).sum())),
            here & stood,
        )
        if not (rows.any() and lifts.size):
            gaits[name] = Gait(*counts)
            continue
        figures = (
            *(found.trace[f"mean.{error}"][rows, -1].mean() for error in ("error", "turn_error")),
            np.median(lifts[:2, rows]),
            np.median(lifts[2:, rows]),
            touching[:, rows, first:].mean(),
            slid[:, rows, first:].mean() * cycle,
        )
        gaits[name] = Gait(*counts, *map(float, figures))
    return gaits
