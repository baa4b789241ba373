"""The faults that move things in the picture: a nudged mount, a rolling shutter, distortion."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from realgap.arrays import Array
from realgap.sensors.camera import lens
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.faults.shot import USUAL_DEPTH, Shot

_MOVING = (
    *(f"{name}[{axis}]" for name in ("turn", "shift") for axis in "xyz"),
    *("rolling_shutter", "distortion[k1]", "distortion[k2]"),
)
_CELLS = 64  # along the longer side. Between their corners, a smooth map is interpolated


def warped(
    shot: Shot, colour: Array, depth: Array | None = None, labels: Array | None = None
) -> tuple[Array, Array | None, Array | None]:
    """A picture, its depth and its labels, moved together and cut to the calibration's size."""
    extra = (len(colour) - shot.calibration.height) // 2
    if not any(map(shot.faults.get, _MOVING)):
        inside = np.s_[extra : len(colour) - extra, extra : colour.shape[1] - extra]
        depth, labels = (None if a is None else a[inside] for a in (depth, labels))
        return colour[inside], depth, labels

    def sampled(image: Array, how: int = cv2.INTER_NEAREST) -> Array:
        return cv2.remap(image, sources, None, how, borderMode=cv2.BORDER_REPLICATE)

    rays, origins = _sight(shot, lattice(shot.calibration))
    sources = filled(shot.calibration.project(origins + rays * USUAL_DEPTH), shot) + extra
    if depth is not None:
        ideal = np.asarray(depth, np.float32)
        if origins.any():
            # What a pixel sees depends on how far away that is, so look, and look again.
            far = filled(shot.calibration.project(rays), shot) + extra
            parallax = (sources - far) * USUAL_DEPTH
            for _ in range(3):
                sources = far + parallax / shot.distances(sampled(ideal))[..., None]
        seen = sampled(ideal)
        ahead, slant = filled(origins[..., 2], shot), filled(rays[..., 2], shot)
        depth = np.where(seen > 0, np.maximum((seen - ahead) / slant, 0), np.float32(0))
    if labels is not None:
        labels = sampled(labels.astype(np.float32)).astype(np.int32)
    return sampled(colour, cv2.INTER_LINEAR), depth, labels


def pixels_of(shot: Shot, points: Array) -> Array:
    """Where the faulty camera sees points (..., 3) of the ideal camera's frame."""
    velocity, spin = shot.twist
    turn = Rotation.from_rotvec(shot.vector("turn"))
    flat = turn.apply(points.reshape(-1, 3) - shot.vector("shift"), inverse=True)
    lag = np.zeros((len(flat), 1))
    # The row says when a point was seen, and that says in which row.
    for _ in range(20 if shot["rolling_shutter"] else 1):
        then = Rotation.from_rotvec(spin * lag).apply(flat - velocity * lag, inverse=True)
        pixels = _bent(shot, shot.calibration.project(then))
        lag = shot.lag(np.nan_to_num(pixels[:, 1:]).clip(-1, shot.calibration.height))
    return pixels.reshape(*points.shape[:-1], 2)


def overreach(shot: Shot) -> float:
    """How far beyond the ideal picture the faulty camera sees, in pixels."""
    if not any(map(shot.faults.get, _MOVING)):
        return 0.0
    last = np.array([shot.calibration.width, shot.calibration.height]) - 1
    rays, origins = _sight(shot, np.stack(np.meshgrid(*np.linspace(0, last, 5).T), -1))
    sources = shot.calibration.project([origins + rays * depth for depth in (0.5, 1e4)])
    return float(np.nan_to_num(np.maximum(-sources, sources - last), nan=1e9).max(initial=0))


def lattice(calibration: Calibration, cells: int = _CELLS) -> Array:
    """Pixels (row, column, 2) at even steps, from just outside the picture on every side."""
    step = _step(calibration, cells)
    sides = calibration.width, calibration.height
    axes = [(np.arange(-(-side // step) + 2) - 0.5) * step - 0.5 for side in sides]
    return np.stack(np.meshgrid(*axes), -1)


def filled(coarse: Array, shot: Shot, cells: int = _CELLS) -> Array:
    """Values on the `lattice`, interpolated for every pixel, as float32."""
    step = _step(shot.calibration, cells)
    fine = cv2.resize(np.nan_to_num(coarse).astype(np.float32), None, fx=step, fy=step)
    return fine[step : step + shot.calibration.height, step : step + shot.calibration.width]


def _step(calibration: Calibration, cells: int) -> int:
    return max(max(calibration.width, calibration.height) // cells, 4)


def _sight(shot: Shot, pixels: Array) -> tuple[Array, Array]:
    """The rays of the faulty camera's pixels, and where they start, in the ideal one's frame."""
    velocity, spin = shot.twist
    lag = shot.lag(pixels[..., 1]).reshape(-1, 1)
    rays = shot.calibration.rays(_bent(shot, pixels, back=True)).reshape(-1, 3)
    if shot["rolling_shutter"]:
        rays = Rotation.from_rotvec(spin * lag).apply(rays)
    turn = Rotation.from_rotvec(shot.vector("turn")).as_matrix()
    origins = shot.vector("shift") + (velocity * lag) @ turn.T
    shape = *pixels.shape[:-1], 3
    return (rays @ turn.T).reshape(shape), origins.reshape(shape)


def _bent(shot: Shot, pixels: Array, back: bool = False) -> Array:
    """Pixels with the distortion that the calibration does not know of, or `back` without it."""
    terms = shot["distortion[k1]"], shot["distortion[k2]"]
    if not any(terms):
        return pixels
    centre, focal = shot.calibration.centre, shot.calibration.focal
    through = lens.undistorted if back else lens.distorted
    return through((pixels - centre) / focal, "opencv", terms) * focal + centre
