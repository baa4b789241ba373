"""Applying every fault, in the order in which light meets them."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from realgap.arrays import Array
from realgap.errors import InputError
from realgap.parameters import Randomness
from realgap.sensors.camera.calibration import Calibration
from realgap.sensors.camera.faults import blur, geometry, glass, sensor, weather
from realgap.sensors.camera.faults.catalogue import by_quantity
from realgap.sensors.camera.faults.depth import measured_depth
from realgap.sensors.camera.faults.shot import Motion, Shot
from realgap.sensors.camera.frames import Frames
from realgap.sensors.camera.tones import encoded, linear

Values = Mapping[str, ArrayLike]

# Each takes linear light, which it may overwrite, and runs only if one of its faults is not 0.
_ON_LIGHT = (
    (weather.hazy, ("fog", "rain")),
    (weather.streaked, ("rain",)),
    (blur.smeared, ("motion_blur",)),
    (blur.shallow, ("aperture",)),
    (blur.defocused, ("defocus",)),
    (glass.wet, ("drops",)),
    (glass.dusty, ("dust",)),
    (glass.glaring, ("glare",)),
    (sensor.exposed, sensor.GAINS),
    (sensor.noisy, ("shot_noise", "read_noise")),
)


def develop(
    frames: Frames,
    calibration: Calibration,
    values: Values,
    randomness: Randomness,
    *,
    camera: str | None = None,
    motion: Motion | None = None,
    time: ArrayLike | None = None,
    lasting: Randomness | None = None,
) -> Frames:
    """Ideal frames as a camera with these faults would give them. Depth and labels follow.

    `values` holds one number, or one for each picture, under `camera.<name>.<fault>` or the bare
    fault; `camera` picks the name if there are several. `randomness` has a key for each picture.
    `frames` may reach beyond the calibration by the same `margin` on every side.

    For a film, give the camera's `motion`, the `time` in seconds, and `lasting` keys that stay the
    same, which place dust, drops and glare. `delay` is left to whoever takes the pictures.
    """
    extra = frames.colour.shape[1] - calibration.height
    size = calibration.height + extra, calibration.width + extra, 3
    if frames.colour.shape[1:] != size or extra < 0 or extra % 2 or frames.colour.dtype != np.uint8:
        raise InputError(
            f"the pictures must be bytes of shape (picture, {calibration.height}, "
            f"{calibration.width}, 3), as the calibration says; not {frames.colour.dtype} of "
            f"{frames.colour.shape}."
        )
    count = len(frames)
    if len(randomness.keys) != count:
        raise InputError(f"{count} pictures need as many random keys, not {len(randomness.keys)}.")
    shape = count, calibration.height, calibration.width
    colours = np.empty((*shape, 3), np.uint8)
    depths = None if frames.depth is None else np.empty(shape, np.float32)
    labels = None if frames.labels is None else np.empty(shape, np.int32)
    shots = _shots(calibration, values, randomness, camera, motion, time, lasting)
    for index, shot in enumerate(shots):
        ideal = (None if a is None else a[index] for a in (frames.depth, frames.labels))
        colour, depth, label = geometry.warped(shot, frames.colour[index], *ideal)
        colours[index] = _photographed(shot, colour, depth)
        if depths is not None and depth is not None:
            depths[index] = measured_depth(shot, depth, colour)
        if labels is not None and label is not None:
            labels[index] = label
    return Frames(colours, depths, labels)


def follow(
    points: ArrayLike,
    calibration: Calibration,
    values: Values,
    randomness: Randomness,
    *,
    camera: str | None = None,
    motion: Motion | None = None,
) -> Array:
    """Where `develop`, given the same, shows points (picture, ..., 3) of the ideal camera's frame.

    Returns pixels (picture, ..., 2), with NaN for points behind the camera.
    """
    shots = _shots(calibration, values, randomness, camera, motion)
    pairs = zip(shots, np.asarray(points, float), strict=True)
    return np.array([geometry.pixels_of(shot, own) for shot, own in pairs])


def margin(
    calibration: Calibration,
    values: Values,
    randomness: Randomness,
    *,
    camera: str | None = None,
    motion: Motion | None = None,
) -> int:
    """The pixels `m` beyond each side that `develop` would look at, up to half the picture.

    Render with `calibration.cropped(-m, -m, width + 2 * m, height + 2 * m)` to supply them.
    Otherwise the outermost pixels are repeated.
    """
    shots = _shots(calibration, values, randomness, camera, motion)
    most = max(map(geometry.overreach, shots), default=0.0)
    return math.ceil(min(most, max(calibration.width, calibration.height) / 2))


def nudged(
    positions: Array, rotations: Array, values: Values, camera: str | None = None
) -> tuple[Array, Array, dict[str, Array]]:
    """Camera poses with `turn` and `shift` applied, and the faults that are left for `develop`.

    Rendering from there is exact and costs nothing, whereas `develop` cannot see round an object.
    Positions are (picture, 3). The columns of rotations (picture, 3, 3) are right, down and ahead.
    """
    faults = by_quantity(values, len(positions), camera)
    turn, shift = (
        np.stack([faults.pop(f"{name}[{axis}]") for axis in "xyz"], -1)
        for name in ("turn", "shift")
    )
    moved = positions + (rotations @ shift[..., None])[..., 0]
    return moved, rotations @ Rotation.from_rotvec(turn).as_matrix(), faults


def _shots(
    calibration: Calibration,
    values: Values,
    randomness: Randomness,
    camera: str | None,
    motion: Motion | None,
    time: ArrayLike | None = None,
    lasting: Randomness | None = None,
) -> Iterator[Shot]:
    count = len(randomness.keys)
    faults = by_quantity(values, count, camera)
    twists = motion and [np.broadcast_to(v, (count, 3)) for v in (motion.velocity, motion.spin)]
    for index, row in enumerate(np.array(list(faults.values())).T.tolist()):
        yield Shot(
            calibration,
            dict(zip(faults, row, strict=True)),
            int(randomness.keys[index]),
            int((lasting or randomness).keys[index]),
            np.concatenate([part[index] for part in twists], dtype=float) if twists else None,
            None if time is None else float(np.broadcast_to(time, count)[index]),
        )


def _photographed(shot: Shot, colour: Array, depth: Array | None) -> Array:
    steps = [step for step, faults in _ON_LIGHT if any(map(shot.faults.get, faults))]
    if steps:
        light = linear(colour)
        for step in steps:
            light = step(shot, light, depth)
        colour = encoded(light)
    return sensor.processed(shot, colour)
