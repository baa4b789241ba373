"""Pictures of worlds that move while the shutter is open.

Motion blur and a rolling shutter come from rendering several moments. So they hold for objects that
move as well as for the camera, and a gripper that moves with the camera stays sharp.
"""

import math
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from realgap.arrays import Array, Named
from realgap.parameters import Randomness
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.faults.developing import develop, margin, nudged
from realgap.sensors.camera.faults.shot import Motion
from realgap.sensors.camera.frames import Frames
from realgap.sensors.camera.rig import Rig
from realgap.sensors.camera.tones import encoded, linear
from realgap.sensors.camera.views import Views

_MOST_MOMENTS = 64
_MOST_OVERLAID = 16  # moments in one row's blur
_STILL = 0.25  # px
_PROBES = 64  # along the longer side, to find how far things move
_SKY = 1e4  # m


@dataclass(frozen=True, eq=False)
class Exposures:
    """One picture in each world, before it is drawn."""

    poses: Array  # (world, 3, signal): as the first row opens, halfway, and as the last one closes
    time: Array  # (world,) s
    keys: Array  # (world,), of this picture's randomness
    lasting: Array  # (world,), of the episode's

    def __getitem__(self, rows: Array) -> "Exposures":
        return Exposures(*(part[rows] for part in vars(self).values()))


def exposed(rig: Rig, parameters: Named, rows: Array, values: Named, taken: Exposures) -> Frames:
    """The pictures `taken` in the worlds `rows`, with each fault's `values`, (row,)."""
    lens, keys, still = rig.calibration, Randomness(taken.keys), Motion()
    views, rest = _views(rig, parameters, rows, values, taken.poses[:, 1])
    extra = margin(lens, rest, keys, motion=still)
    wide = lens.cropped(-extra, -extra, lens.width + 2 * extra, lens.height + 2 * extra)
    renderer = rig.renderer.through(wide) if extra else rig.renderer
    frames = renderer.render(views)
    assert frames.depth is not None and frames.labels is not None
    for k in np.flatnonzero(values["motion_blur"] + values["rolling_shutter"]).tolist():

        def at(shares: Array, k: int = k) -> Views:
            same, poses = np.full(len(shares), k), _between(rig.model, taken.poses[k], shares)
            own = {name: value[same] for name, value in values.items()}
            return _views(rig, parameters, rows[same], own, poses)[0]

        inner = np.s_[k, extra : extra + lens.height, extra : extra + lens.width]
        travel = _travel(lens, at(np.array([0, 0.5, 1])), frames.depth[inner], frames.labels[inner])
        if travel > _STILL:
            blur, readout = values["motion_blur"][k], values["rolling_shutter"][k]
            down = ((np.arange(wide.height) - extra + 0.5) / lens.height).clip(0, 1)
            shares, weights = _moments(travel, blur / (blur + readout), down)
            bands = [slice(band[0], band[-1] + 1) for band in map(np.flatnonzero, weights)]
            parts = renderer.render(at(shares), bands)
            frames.colour[k], frames.depth[k], frames.labels[k] = _merged(parts, weights, bands)
    lasting = Randomness(taken.lasting)
    return develop(frames, lens, rest, keys, motion=still, time=taken.time, lasting=lasting)


def _views(
    rig: Rig, parameters: Named, rows: Array, values: Named, poses: Array
) -> tuple[Views, Named]:
    """From the nudged mount, and the faults that are left."""
    views = rig.views(parameters, rows, poses)
    position, rotation, rest = nudged(
        np.asarray(views.camera_position), np.asarray(views.camera_rotation), values
    )
    return replace(views, camera_position=position, camera_rotation=rotation), rest


def _between(model: mujoco.MjModel, poses: Array, shares: Array) -> Array:
    """Poses at these shares of the exposure. What moves by jumps, such as a crowd, stands still."""
    found, joints = np.tile(poses[1], (len(shares), 1)), model.nq
    for column in range(joints):
        found[:, column] = np.interp(shares, (0, 0.5, 1), poses[:, column])
    return found


def _travel(lens: Calibration, views: Views, depth: Array, labels: Array) -> float:
    """The most pixels by which a point of the middle one of three views moves through them."""
    step = max(max(depth.shape) // _PROBES, 1)
    probed = np.zeros(depth.shape, bool)
    probed[::step, ::step] = True
    probed.flat[np.unique(labels, return_index=True)[1]] = True  # however small a geom is
    down, across = np.nonzero(probed)
    geoms, reach = labels[probed], np.where(depth > 0, depth, _SKY)[probed]
    origins, axes = np.asarray(views.camera_position), np.asarray(views.camera_rotation)
    # The label -1 picks a last frame that stands still.
    places = np.concatenate([np.asarray(views.positions), np.zeros((3, 1, 3))], 1)[:, geoms]
    fixed = np.tile(np.eye(3), (3, 1, 1, 1))
    turns = np.concatenate([np.asarray(views.rotations), fixed], 1)[:, geoms]
    points = origins[1] + lens.rays(np.c_[across, down]) * reach[:, None] @ axes[1].T
    own = np.einsum("pij,pi->pj", turns[1], points - places[1])
    moved = places + np.einsum("vpij,pj->vpi", turns, own)
    steps = np.linalg.norm(np.diff(lens.project((moved - origins[:, None]) @ axes), axis=0), axis=2)
    return float(np.nan_to_num(steps.sum(axis=0), nan=max(depth.shape)).max())


def _moments(travel: float, open_share: float, down: Array) -> tuple[Array, Array]:
    """Shares of the exposure to render, (moment,), and each one's weight in each row.

    A row is open for `open_share` of the whole, and the later the farther `down` it is.
    """
    count = min(math.ceil(2 * travel), _MOST_MOMENTS, int(_MOST_OVERLAID / max(open_share, 1e-9)))
    opens, edges = down * (1 - open_share), np.linspace(0, 1, count + 1)[:, None]
    opens = opens.clip(0, 1 - 1e-6)
    overlaps = np.diff(edges.clip(opens, opens + max(open_share, 1e-7)), axis=0)
    used = overlaps.any(axis=1)
    return ((np.arange(count) + 0.5) / count)[used], (overlaps / overlaps.sum(axis=0))[used]


def _merged(parts: Frames, weights: Array, bands: list[slice]) -> tuple[Array, Array, Array]:
    """Light is summed. Depth and labels are those of the middle of each row's exposure."""
    assert parts.depth is not None and parts.labels is not None
    light = np.zeros(parts.colour.shape[1:], np.float32)
    for colour, weight, band in zip(parts.colour, weights.astype(np.float32), bands, strict=True):
        light[band] += linear(colour[band]) * weight[band, None, None]
    middle = (weights.cumsum(axis=0) >= 0.5).argmax(axis=0), np.arange(len(light))
    return encoded(light), parts.depth[middle], parts.labels[middle]
