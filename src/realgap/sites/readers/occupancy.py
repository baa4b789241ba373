"""ROS occupancy maps: a YAML file and the image that it names."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import Image

from realgap.arrays import Array
from realgap.errors import InputError, percent
from realgap.files import read_text
from realgap.logs.readers.formats import cause
from realgap.sites.readers.content import HEADER_BYTES, POINTS, Content, hold
from realgap.sites.scan import Scan, planar, transformed

_SAVED = (0, 205, 254)  # what map_saver writes for occupied, unknown and free
_MODES = ("trinary", "scale", "raw")


def read(path: Path, topic: str | None) -> Content:
    if path.suffix.lower() == ".pgm":
        raise InputError("a map's image has no scale. Name the YAML file that goes with it.")
    try:
        stated = yaml.safe_load(read_text(path, HEADER_BYTES))
    except yaml.YAMLError as error:
        raise InputError(f"it is not valid YAML: {cause(error)}.") from None
    if isinstance(stated, dict) and "rosbag2_bagfile_information" in stated:
        raise InputError("it only describes a bag. Name the bag's folder.")
    if not isinstance(stated, dict) or not isinstance(stated.get("image"), str):
        raise InputError('it is no ROS occupancy map: it names no "image".')
    cell, origin = _number(stated.get("resolution"), "resolution"), stated.get("origin")
    if cell <= 0:
        raise InputError(f'"resolution" is {cell:g}. Give the metres in one pixel.')
    if not isinstance(origin, list) or len(origin) != 3:
        raise InputError('"origin" must be [x, y, yaw], in metres and radians.')
    x, y, yaw = (_number(value, "origin") for value in origin)
    pose = planar(yaw, x, y)
    occupied, free = _cells(*_shades(path.parent / stated["image"].replace("\\", "/")), stated)
    if not occupied.any():
        raise InputError('no pixel of its image is occupied. Check "negate" and "occupied_thresh".')

    def centres(mask: Array) -> Array:
        rows, columns = np.nonzero(mask[::-1])  # The image's top row is the map's last.
        return transformed(np.c_[columns + 0.5, rows + 0.5, 0 * rows] * cell, pose)

    notes = []
    if occupied.mean() > 0.5:
        notes.append(f'{percent(occupied.mean())} of its pixels are occupied. Is "negate" right?')
    scan = Scan(centres(occupied), flat=True, cell=cell, free=centres(free), notes=tuple(notes))
    return Content(scan, 1.0, up="z")


def _number(value: Any, name: str) -> float:
    try:
        number = float(value)  # YAML takes 5e-2 for text.
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        found = "missing" if value is None else "no number"
        raise InputError(f'"{name}" is {found}. Write it as map_saver does, with a decimal point.')
    return number


def _shades(path: Path) -> tuple[Array, Array]:
    """Each pixel's grey, from 0 to 255, and whether it is opaque."""
    if not path.is_file():
        raise InputError(f"its image, {path}, is not there.")
    try:
        with Image.open(path) as image:
            hold(image.width * image.height, POINTS, "pixels")
            if image.mode.startswith("I"):
                return np.asarray(image) / 257, np.array(True)
            pixels = np.asarray(image.convert("RGBA"))
    except (OSError, ValueError) as error:
        raise InputError(f"its image, {path}, is damaged or cut short: {cause(error)}.") from None
    return pixels[..., :3].mean(axis=2, dtype=np.float32), pixels[..., 3] == 255


def _cells(shades: Array, opaque: Array, stated: dict[str, Any]) -> tuple[Array, Array]:
    """Which are occupied and which are free, as map_server has them."""
    mode = stated.get("mode", "trinary")
    if not isinstance(mode, str) or mode.lower() not in _MODES:
        raise InputError(f'"mode" must be one of {", ".join(_MODES)}.')
    high = _number(stated.get("occupied_thresh", 0.65), "occupied_thresh")
    low = _number(stated.get("free_thresh", 0.196), "free_thresh")
    if not 0 <= low <= high <= 1:
        raise InputError('"free_thresh" and then "occupied_thresh" must lie from 0 to 1.')
    if mode.lower() == "raw":
        chance, known = shades / 100, opaque & (shades <= 100)
    else:
        negated = _number(stated.get("negate", 0), "negate")
        chance, known = shades / 255 if negated else 1 - shades / 255, opaque
        if not negated and np.isin(shades, _SAVED).all():
            # Nav2 has saved maps with a free_thresh that makes their unknown cells free.
            known = known & (shades != _SAVED[1])
    return known & (chance > high), known & (chance < low)
