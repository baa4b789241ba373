"""The task: carry a load between the service lift and a room, among people."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from realgap.parameters import Randomness
from realgap.tasks import Navigate

from . import sight
from .sight import Signals

_BESIDE = (2, 4, 7, 11)  # beams to either side, at which to look past a thing
_SLIM, _CLEAR = 0.6, 0.3  # m: how wide such a thing is at most, and how far it stands out
_RUDE = 0.4  # m from the line between companions, within which the reward falls to 0


@dataclass(frozen=True, kw_only=True)
class Deliver(Navigate):
    """The policy gets a scan, its own speeds and the planner's waypoint. Nothing tells it what is
    a person, who belongs with whom, where it is, or the time of day."""

    rate: float = 5.0
    seconds: float = 60.0
    shortest: float = 15.0
    route: float = 30.0
    speed: float = 0.8
    tolerance: float = 0.6
    lookahead: float = 4.5

    def practise(self, randomness: Randomness) -> Signals:
        """Short episodes must begin all along the way."""
        return replace(self, shortest=0.0).start(randomness)

    def observe(self, measured: Signals, previous: Signals) -> Signals:
        """What each heading would gain, and how near each sector has a slim thing, such as a
        person or a cart's corner. A lost beam keeps its last range."""
        ranges, angles = sight.scan(measured)
        ranges = np.where(ranges < sight.MAX_RANGE, ranges, sight.scan(previous)[0])
        slim = np.where(_stands_out(ranges, angles), ranges, sight.MAX_RANGE)
        (near, looks), slim = sight.pooled(ranges, angles), sight.pooled(slim, angles)[0]
        seen = sight.prospect(measured, near, looks, 0 * near)
        cos, sin, far = sight.bearing(measured)
        best = seen.gain.max(axis=1)
        rows = {
            "free": seen.free,
            "worth": np.exp(np.maximum(seen.gain - best[:, None], -2.5)),
            "slim": np.clip(1 - sight.pooled(slim, looks)[0] / 3, 0, 1),
        }
        return {
            **{f"{n}[{k}]": row[:, k] for n, row in rows.items() for k in range(row.shape[1])},
            "ahead": np.minimum(seen.ahead, 1.2),
            "blocked": np.exp(-5 * seen.ahead),
            "roomy": np.minimum(seen.roomy, 1.0),
            "best": np.minimum(best, 2.0),
            "close": np.minimum(slim[:, abs(looks) < sight.FRONT].min(axis=1), 1.4),
            "bearing[x]": cos,
            "bearing[y]": sin,
            "near": np.clip(2 - far, 0, 2),
        }

    def reward(self, state: Signals, commands: Signals) -> Any:
        polite = np.clip(state.get("people.group_gap", _RUDE) / _RUDE, 0, 1)
        return super().reward(state, commands) * polite


def _stands_out(ranges: Any, angles: np.ndarray) -> Any:
    """(world, beam): whether beams close by on both sides reach further."""
    beams, sides = np.arange(len(angles)), []
    for side in (-1, 1):
        past = [
            (ranges[:, (beams + side * k).clip(0, len(beams) - 1)] > ranges + _CLEAR)
            & (ranges * k * (angles[1] - angles[0]) < _SLIM)
            for k in _BESIDE
        ]
        sides.append(np.stack(past, axis=2).any(axis=2))
    return sides[0] & sides[1]
