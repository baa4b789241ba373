"""People, as jointed figures."""

import math
from typing import NamedTuple

import numpy as np

from realgap.vision.street.classes import Class
from realgap.vision.street.parts import CAPSULE, Look, Point, Prop


class Pose(NamedTuple):
    """Radians forward from hanging straight down; pairs are the right limb, then the left."""

    lean: float  # of the trunk, forward from upright
    thighs: tuple[float, float]
    shins: tuple[float, float]
    arms: tuple[float, float]
    forearms: tuple[float, float]


POSES = {
    "standing": Pose(0.0, (0.05, -0.05), (0.0, -0.05), (0.0, 0.0), (0.2, 0.2)),
    "walking": Pose(0.05, (0.42, -0.25), (0.3, -0.6), (-0.4, 0.35), (-0.1, 0.8)),
    "passing": Pose(0.05, (0.3, -0.05), (-0.55, -0.1), (-0.1, 0.1), (0.2, 0.4)),  # in mid step
    "running": Pose(0.2, (0.85, -0.4), (-0.1, -1.2), (-0.8, 0.6), (0.7, 2.1)),
    "waving": Pose(0.0, (0.1, -0.1), (0.0, -0.1), (2.2, 0.0), (2.9, 0.2)),
    "phoning": Pose(0.08, (0.12, -0.08), (0.05, -0.15), (0.35, 0.1), (2.7, 0.5)),
    "bending": Pose(1.05, (0.3, 0.15), (-0.1, -0.2), (0.3, 0.1), (0.5, 0.3)),
    "crouching": Pose(0.45, (1.75, 1.3), (-0.55, -1.0), (0.5, 0.3), (1.2, 1.0)),
}
MOVING = ("walking", "walking", "passing", "running")

_SKINS = ((0.92, 0.74, 0.62), (0.8, 0.6, 0.45), (0.58, 0.4, 0.28), (0.36, 0.24, 0.17))
_HAIRS = ((0.08, 0.07, 0.06), (0.28, 0.17, 0.1), (0.7, 0.56, 0.3), (0.7, 0.7, 0.7))
_DARKS = ((0.1, 0.1, 0.12), (0.16, 0.22, 0.38), (0.3, 0.38, 0.52), (0.55, 0.48, 0.36))
_TOPS = (
    *_DARKS,
    *((0.75, 0.15, 0.14), (0.9, 0.9, 0.88), (0.2, 0.45, 0.3), (0.9, 0.72, 0.2), (0.2, 0.45, 0.75)),
)


def person(name: str, rng: np.random.Generator) -> Prop:
    """Someone in about the pose `name`, whose origin is on the ground under their hips."""
    made, pose = Prop(Class.PERSON, name), POSES[name]
    child, coat, bag, hand = rng.random(4) < (0.12, 0.3, 0.3, 0.5)
    tall = rng.uniform(1.05, 1.4) if child else rng.uniform(1.52, 1.95)
    girth = tall * rng.uniform(0.9, 1.25)
    skin, hair, legs, top, other = (
        Look(shades[rng.integers(len(shades))]) for shades in (_SKINS, _HAIRS, _DARKS, _TOPS, _TOPS)
    )
    thighs, shins, arms, forearms = (np.array(pose[1:]) + rng.normal(0, 0.08, (4, 2))).tolist()

    def hung(start: Point, angle: float, length: float, out: float = 0.0) -> Point:
        x, z = length * tall * math.sin(angle), length * tall * math.cos(angle)
        return start[0] + x, start[1] + out * tall, start[2] - z

    drop = max(0.245 * (math.cos(a) + math.cos(b)) for a, b in zip(thighs, shins, strict=True))
    hips, up = (0.0, 0.0, (drop + 0.03) * tall), math.pi - pose.lean
    for limb, side in enumerate((1, -1) if hand else (-1, 1)):
        hip = hung(hips, 0, 0, 0.045 * side)
        knee = hung(hip, thighs[limb], 0.245, 0.008 * side)
        ankle = hung(knee, shins[limb], 0.245)
        made.rod(hip, knee, 0.043 * girth, legs, CAPSULE)
        made.rod(knee, ankle, 0.03 * tall, legs, CAPSULE)
        made.ball(
            hung(ankle, 1.3, 0.03), (0.075 * tall, 0.03 * tall, 0.022 * tall), Look(_DARKS[0])
        )

        shoulder = hung(hips, up, 0.28, 0.1 * side)
        elbow = hung(shoulder, arms[limb], 0.17, 0.03 * side)
        wrist = hung(elbow, forearms[limb], 0.15)
        made.rod(shoulder, elbow, 0.028 * girth, top, CAPSULE)
        made.rod(elbow, wrist, 0.023 * girth, top if coat or bag else skin, CAPSULE)
        made.ball(hung(wrist, forearms[limb], 0.03), (0.026 * tall,) * 3, skin)

        waist = hung(hips, up, -0.07 if coat else 0.06, 0.03 * side)
        made.rod(waist, hung(hips, up, 0.245, 0.042 * side), 0.062 * girth, top, CAPSULE)
    if bag:
        pack = hung(hung(hips, up, 0.19), up + math.pi / 2, 0.085)
        made.ball(pack, (0.06 * tall, 0.085 * tall, 0.12 * tall), other)
    head, size = hung(hips, up, 0.405), 0.065 * tall * (1.2 if child else 1)
    made.rod(hung(hips, up, 0.28), head, 0.028 * tall, skin)
    made.ball(head, (0.88 * size, 0.75 * size, size), skin)
    made.ball(hung(head, up + 0.9, 0.018), (0.88 * size, 0.82 * size, 0.88 * size), hair)
    return made
