"""Whether a new photo shows changed lighting, a nudged camera or a lost focus."""

import hashlib
import math
import os
from typing import NamedTuple

import numpy as np

from realgap.arrays import Array
from realgap.errors import at
from realgap.monitoring.changes import Reading
from realgap.monitoring.photos import landmarks
from realgap.monitoring.photos.landmarks import Move
from realgap.monitoring.photos.lighting import change_of_light, light_of
from realgap.monitoring.photos.reference import Reference, own_readings
from realgap.monitoring.watching import Watched
from realgap.parameters.distributions import SCORE_95
from realgap.sensors.camera.photos import read_sized, shrunk

_SURE = 3.0  # deviations of the reference's own photos


class _Watch(NamedTuple):
    name: str
    unit: str
    least: float  # a change that matters; pixels are those of the picture that is matched
    up: str
    down: str = ""  # empty for an amount, whose fall is no change


_LIGHT = "The lighting has changed: it is {:.2f} stops "
_WATCHED = {
    "mount": _Watch("camera.main.mount", "px", 1.2, "The camera has been nudged, by {:.1f} px."),
    "exposure": _Watch(
        "camera.main.exposure", "stops", 0.3, _LIGHT + "brighter.", _LIGHT + "darker."
    ),
    "red": _Watch(
        "camera.main.white_balance[red]", "stops", 0.15, _LIGHT + "redder.", _LIGHT + "less red."
    ),
    "blue": _Watch(
        "camera.main.white_balance[blue]", "stops", 0.15, _LIGHT + "bluer.", _LIGHT + "yellower."
    ),
    "pattern": _Watch(
        "light.scene.pattern", "stops", 0.5,
        "The lighting has changed: some parts have gained {:.2f} stops on others.",
    ),
    "blur": _Watch("camera.main.defocus", "px", 0.5, "It is {:.1f} px more blurred."),
}  # fmt: skip
_UNKNOWN = (
    "Little of the reference's view is recognised: the camera is covered, or looks elsewhere."
)
_NOT_FIXED = "The reference shows no fixed view, so a nudge cannot be told."


def watch_photo(reference: Reference, path: str | os.PathLike[str]) -> Watched:
    """Compare one photo with the reference. Exposure and light cannot be told apart."""
    photo = read_sized(path, reference.size, "the reference's photos")
    picture = shrunk(photo, landmarks.SIDE)
    with at(path):
        found, move = own_readings(picture), None
    if reference.landmarks is not None and reference.light is not None:
        move = landmarks.move_between(reference.landmarks, landmarks.landmarks_of(picture))
        found |= change_of_light(reference.light, light_of(picture, move.matrix if move else None))
        found["mount"] = move.distance if move else math.nan
    pixel = max(photo.shape) / max(picture.shape)
    readings, said = {}, {}
    for key, watch in _WATCHED.items():
        if key in found and (judged := _judged(watch, found[key], reference.usual[key], pixel)):
            readings[watch.name], sentence = judged
            if sentence:
                said[watch.name] = sentence + (_way(move, pixel) if key == "mount" and move else "")
    verdict, message = "changed" if said else "matches", " ".join(said.values())
    if reference.landmarks is None:
        message = f"{message or 'Its light matches the reference.'} {_NOT_FIXED}"
    elif not move:
        verdict, message = "another view", f"{_UNKNOWN} {message}".strip()
        said = {_WATCHED["mount"].name: _UNKNOWN} | said
    return Watched(
        str(path),
        bool(said),
        tuple(said),
        verdict,
        message or "It matches the reference.",
        readings=readings,
        fingerprint=hashlib.sha256(photo.tobytes()).hexdigest()[:16],
    )


def _judged(watch: _Watch, value: float, usual: Array, pixel: float) -> tuple[Reading, str] | None:
    """A reading, and what to say if it is beyond the usual; None if there is none to judge."""
    usual = usual[np.isfinite(usual)]
    if math.isnan(value) or not len(usual):
        return None
    was, count = float(usual.mean()), len(usual)
    scatter = float(usual.std(ddof=1)) * math.sqrt(1 + 1 / count) if count > 1 else 0.0
    limit = max(watch.least, _SURE * scatter)
    scale, doubt = pixel if watch.unit == "px" else 1, SCORE_95 * limit / _SURE
    low = value - doubt if watch.down else max(value - doubt, 0)
    reading = Reading(scale * value, scale * low, scale * (value + doubt), scale * was, watch.unit)
    sentence = watch.up if value > was + limit else watch.down * (value < was - limit)
    return reading, sentence.format(scale * abs(value - was))


def _way(move: Move, pixel: float) -> str:
    right, down = move.shift * pixel
    return (
        f" The scene lies {abs(right):.1f} px further {'right' if right > 0 else 'left'} and "
        f"{abs(down):.1f} px {'lower' if down > 0 else 'higher'}, and is turned by "
        f"{abs(math.degrees(move.roll)):.1f}°."
    )
