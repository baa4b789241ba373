"""How a standing vehicle's weight is shared among its tyres."""

from collections.abc import Sequence

import mujoco
import numpy as np

from realgap.arrays import Array

_LEAST = 0.01  # of an even share, for a tyre that the balance would lift


def static_loads(model: mujoco.MjModel, root: int, mounts: Sequence[int]) -> Array:
    """The newtons on each mount, were they equal springs under the body `root` on level ground."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    places = data.site_xpos[list(mounts), :2]
    middle = places.mean(axis=0)
    # The springs' forces differ by a tilt, which must balance the weight's moment.
    tilt = np.linalg.lstsq((places - middle).T, data.subtree_com[root, :2] - middle, rcond=1e-6)[0]
    shares = (1 / len(places) + tilt).clip(_LEAST / len(places))
    return shares / shares.sum() * model.body_subtreemass[root] * np.linalg.norm(model.opt.gravity)
