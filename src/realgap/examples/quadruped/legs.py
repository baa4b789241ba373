"""The legs' names and geometry, as in quadruped.xml. Arrays are (leg, world)."""

from typing import Any

import numpy as np

import realgap as rg

LEGS = ("front_left", "front_right", "hind_left", "hind_right")
PARTS = ("hip", "thigh", "knee")
FRONT = np.array([[1.0], [1.0], [-1.0], [-1.0]])
LEFT = np.array([[1.0], [-1.0], [1.0], [-1.0]])
BEAT = (1 - FRONT * LEFT) / 4  # in a trot, the share of a cycle by which each leg lifts later
STANDING = {"hip": 0.0, "thigh": 0.8, "knee": -1.6}  # rad
LINK = 0.21  # m, of a thigh and of a calf
SIDE = 0.08  # m from a hip's axis out to its leg
HIPS = (0.19, 0.05)  # m ahead of the trunk's centre, and beside it
FOOT = 0.023  # m, its radius


def angles(x: Any, y: Any, z: Any) -> tuple[Any, Any, Any]:
    """The hip, thigh and knee angles that put each foot there, from its hip in the trunk's axes."""
    xp = rg.namespace(x)
    down = xp.sqrt(xp.maximum(y**2 + z**2 - SIDE**2, 0.01))
    knee = -2 * xp.arccos(xp.minimum(xp.hypot(x, down) / (2 * LINK), 0.97))
    return xp.arctan2(y, -z) - xp.arctan2(LEFT * SIDE, down), xp.arctan2(-x, down) - knee / 2, knee


def odometry(now: Any, before: Any, rate: float) -> tuple[Any, Any]:
    """The trunk's velocity in m/s, ahead and to its left, if the feet that the gait clock has on
    the ground did not slip during the last period."""
    roll, pitch, yaw = vector(now, "gyro")
    xp, (x, y, z), (old_x, old_y, _) = rg.namespace(roll), _feet(now), _feet(before)
    first = xp.sin(now["goal.phase"]) + xp.sin(before["goal.phase"]) < 0
    stands = xp.where(first, 0.5 - BEAT, BEAT)
    ahead, aside = (old_x - x) * rate - pitch * z + yaw * y, (old_y - y) * rate - yaw * x + roll * z
    return (stands * ahead).sum(axis=0), (stands * aside).sum(axis=0)


def _feet(signals: Any) -> tuple[Any, Any, Any]:
    joints = [[signals[f"joint.{leg}_{part}.position"] for leg in LEGS] for part in PARTS]
    xp = rg.namespace(*joints[0])
    hip, thigh, knee = map(xp.stack, joints)
    down, cos, sin = LINK * (xp.cos(thigh) + xp.cos(thigh + knee)), xp.cos(hip), xp.sin(hip)
    x = -LINK * (xp.sin(thigh) + xp.sin(thigh + knee))
    return x, LEFT * SIDE * cos + down * sin, LEFT * SIDE * sin - down * cos


def vector(signals: Any, name: str, parts: str = "xyz") -> list[Any]:
    return [signals[f"body.trunk.{name}[{part}]"] for part in parts]


def upward(signals: Any) -> tuple[Any, Any, Any]:
    """The world's upward direction, in the trunk's axes."""
    w, x, y, z = vector(signals, "orientation", "wxyz")
    return 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)


def travel(signals: Any) -> tuple[Any, Any]:
    """The trunk's level velocity in m/s: ahead, and to its left."""
    w, x, y, z = vector(signals, "orientation", "wxyz")
    xp = rg.namespace(w)
    heading = xp.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    (east, north), cos, sin = vector(signals, "velocity", "xy"), xp.cos(heading), xp.sin(heading)
    return cos * east + sin * north, cos * north - sin * east
