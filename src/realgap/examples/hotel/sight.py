"""How far a round robot could get by each heading. Lengths are in metres, in its own frame."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

Signals = Mapping[str, Any]

RADIUS = 0.2  # of the robot
SCANNER = "mount.laser.range"
ARC, MAX_RANGE = 4.7, 5.0  # as the project file has them
_STEPS = np.linspace(-1, 1, 23)
HEADINGS = _STEPS * (1.1 + 0.9 * _STEPS**2)  # rad; finest ahead
FRONT = 1.2  # rad to either side
_LEGS = (1.5, 2.0)  # at most: along a heading, and then on towards the waypoint
_SPARE, _TIGHT = 0.085, 0.04  # on each side of the robot, in a plan and straight ahead
_ROOMY = 0.25


class Prospect(NamedTuple):
    ahead: Any  # (world,): the free way straight on
    roomy: Any  # (world,): the same, with room on both sides
    free: Any  # (world, heading): the first leg
    gain: Any  # (world, heading): how much nearer to the waypoint both legs bring it


def scan(measured: Signals) -> tuple[Any, np.ndarray]:
    """The ranges, (world, beam), and each beam's angle."""
    count = sum(name.startswith(f"{SCANNER}[") for name in measured)
    ranges = np.stack([measured[f"{SCANNER}[{k}]"] for k in range(count)], axis=1)
    return ranges, np.linspace(-ARC / 2, ARC / 2, count)


def pooled(ranges: Any, angles: np.ndarray) -> tuple[Any, np.ndarray]:
    """The least range of each two beams, and their mean angle."""
    return np.minimum(ranges[:, :-1:2], ranges[:, 1::2]), (angles[:-1:2] + angles[1::2]) / 2


def bearing(measured: Signals) -> tuple[Any, Any, Any]:
    """The cosine and sine of the waypoint's direction, and its distance."""
    x, y = measured["goal.waypoint[x]"], measured["goal.waypoint[y]"]
    far = np.maximum(np.hypot(x, y), 1e-3)
    return x / far, y / far, far


def prospect(measured: Signals, ranges: Any, angles: np.ndarray, radii: Any) -> Prospect:
    """Among discs, (world, disc). With a second leg, the pocket behind a cart is no trap.

    `angles` may be (disc,). That keeps a policy within the operations that `export` allows.
    """
    cos, sin, far = (part[:, None] for part in bearing(measured))
    x, y = ranges * np.cos(angles), ranges * np.sin(angles)
    ahead, roomy = (_way(x, y, radii + spare, _LEGS[0]) for spare in (_TIGHT, _ROOMY))
    width, (east, north) = (radii + _SPARE)[:, :, None], (np.cos(HEADINGS), np.sin(HEADINGS))
    turned = np.exp(1j * angles)[..., None] * np.exp(-1j * HEADINGS)
    free = _way(ranges[:, :, None] * turned.real, ranges[:, :, None] * turned.imag, width, _LEGS[0])
    first = np.minimum(np.maximum(free - 0.1, 0), far)
    on, off = first * (east * cos + north * sin), first * (north * cos - east * sin)
    along = (x * cos + y * sin)[:, :, None] - on[:, None]
    aside = (y * cos - x * sin)[:, :, None] - off[:, None]
    on = np.minimum(on + _way(along, aside, width, _LEGS[1]), far)
    return Prospect(ahead, roomy, free, on - abs(off) * (0.2 + np.clip(2 - far, 0, 1)))


def _way(along: Any, aside: Any, radii: Any, most: float) -> Any:
    """How far the robot gets on a straight line, by the discs on axis 1."""
    depth = (RADIUS + radii) ** 2 - aside * aside
    met = np.where(np.minimum(depth, along) > 0, along - np.sqrt(abs(depth)), most)
    return np.clip(met.min(axis=1), 0, most)
