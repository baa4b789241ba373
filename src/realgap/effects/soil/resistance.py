"""The soil's forces on the bucket, as limits that the engine's own solver applies.

Soil resists with whatever force it takes, up to the one at which it fails. A force of that size,
held between two slow steps, would throw a stalled bucket back. So each is a tendon to a distant
anchor: its spring pulls with the middle of the range, and its dry friction covers the rest.
"""

from typing import NamedTuple

import mujoco
import numpy as np

from realgap.arrays import Array, namespace
from realgap.effects.soil.bucket import Bucket, Pose
from realgap.effects.soil.grid import Grid, share
from realgap.effects.soil.strength import Strength
from realgap.effects.vectors import by_axis

_FAR = 1e4  # m to an anchor
_BEYOND = 1.5  # cells from the edge to ground whose nodes it has not begun to cut
_BLUNT = 0.03  # the edge's thickness, as a share of its width
_SETTLING = 0.1  # a footing bears in full once it has sunk by this share of its breadth
_SLICING = 0.2  # m/s ahead, from which the edge cuts its way down and no longer bears

# Where the ground is felt: three places ahead, one behind, left, right, and two under the floor.
_AHEAD = np.array([1, 1, 1, -1, 0, 0, 0, 0])[:, None] * _BEYOND
_LEFT = np.array([-0.25, 0, 0.25, 0, 0.5, -0.5, 0, 0])[:, None]
_ASIDE = np.array([0, 0, 0, 0, 1, -1, 0, 0])[:, None]
_ALONG = np.array([0, 0, 0, 0, 0, 0, 0.5, 1])[:, None]
_BEARING = np.array([1, 6, 7])  # the middle of the edge, and the floor


class Depths(NamedTuple):
    """Of the ground above each place where it is felt, (place, world), in m."""

    whole: Array
    intact: Array  # of the bank alone

    @property
    def ahead(self) -> Array:
        return self.whole[:3].sum(axis=0) / 3


def add_tendons(spec: mujoco.MjSpec, body: str, bucket: Bucket) -> None:
    for name in ("soil.cut", "soil.press", "soil.side"):
        spec.body(body).add_site(name=name, pos=bucket.edge, group=5)
        # An offset keeps MuJoCo from taking a site for its body's frame, and ignoring its moves.
        spec.site(name).pos[0] += 1e-4 * (name == "soil.press")
        spec.worldbody.add_site(name=f"{name}.anchor", pos=[0, 0, -1], group=5)
        tendon = spec.add_tendon(name=name, springlength=[0, 0], group=5)
        tendon.solimp_friction[:2] = 0.9999
        tendon.wrap_site(name)
        tendon.wrap_site(f"{name}.anchor")


def depths(grid: Grid, bucket: Bucket, heights: Array, bank: Array, pose: Pose) -> Depths:
    x, y, z = (
        pose.edge[:, None]
        + pose.left[:, None] * (_LEFT * bucket.width + _ASIDE * grid.cell)
        + pose.floor[:, None] * _ALONG
    )
    x, y = x + _AHEAD * grid.cell * pose.ahead[0], y + _AHEAD * grid.cell * pose.ahead[1]
    probes, inside = grid.probes(x, y), grid.holds(x, y)
    return Depths(*(namespace(z).fmax(probes.of(maps) - z, 0) * inside for maps in (heights, bank)))


def resist(
    bucket: Bucket, pose: Pose, depth: Depths, soil: Strength, speed: Array
) -> tuple[Array, dict[str, Array]]:
    """The cutting force in N, and the tendons' signals. `speed` is the edge's, ahead."""
    xp = namespace(speed)
    each, angle = soil.cutting(depth.whole[:3], depth.intact[:3], pose.pitch)
    cutting = each.sum(axis=0) * (bucket.width / 3)
    behind, left, right = soil.passive(depth.whole[3:6], depth.intact[3:6])

    # The edge bears, and so does each half of the floor.
    sunk, firm = depth.whole[_BEARING], depth.intact[_BEARING]
    breadth, blunt = min(bucket.width, bucket.length), _BLUNT * bucket.width
    pressure = soil.bearing(sunk, firm / (sunk + 1e-9), np.array([[blunt], [breadth], [breadth]]))
    half = bucket.length / 2 * abs(xp.cos(pose.pitch))
    spans = xp.asarray([blunt * share(1 - speed / _SLICING), half, half])
    borne = pressure * spans * bucket.width * share(sunk / (_SETTLING * breadth))
    pressing = borne.sum(axis=0)
    centre = (0.25 * borne[1] + 0.75 * borne[2]) / (pressing + 1e-9)

    zero, up = xp.zeros_like(cutting), np.array([[0.0], [0.0], [1.0]])
    against = xp.asarray([*(-xp.sin(angle) * pose.ahead), -xp.cos(angle)])
    return cutting, {
        **_tendon("soil.cut", pose.edge, against, -behind * bucket.width, cutting),
        **_tendon("soil.press", pose.edge, up, zero, pressing),
        **_tendon("soil.side", pose.edge, pose.left, -left * bucket.length, right * bucket.length),
        **by_axis("mount.soil.press.move", [part * centre for part in bucket.floor]),
    }


def _tendon(name: str, place: Array, direction: Array, low: Array, high: Array) -> dict[str, Array]:
    """A force along `direction`: `high` on a bucket that moves against it, and `low` with it."""
    return {
        **by_axis(f"mount.{name}.anchor.move", list(place + _FAR * direction)),
        f"tendon.{name}.stiffness": (high + low) / (2 * _FAR),
        f"tendon.{name}.friction": (high - low) / 2,
    }
