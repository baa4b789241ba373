"""The true poses of objects in photos, from a scene in BOP's form."""

import json
import re
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from realgap import files
from realgap.arrays import Array
from realgap.errors import InputError, at, listed, several
from realgap.progress import logger
from realgap.sensors.camera.photos import photos_in

MOST_BYTES = 256 << 20  # of each JSON file
_POSES, _SHARES = "scene_gt.json", "scene_gt_info.json"


@dataclass(frozen=True, eq=False)
class Label:
    """One object in one photo."""

    photo: Path
    object: int  # BOP's `obj_id`
    position: Array  # m: the mesh's origin in the camera's frame (x right, y down, z ahead)
    rotation: Array = field(repr=False)  # (3, 3), from the mesh's frame to the camera's
    _: KW_ONLY
    visible: float = 1.0  # the share of its outline that shows; 1 where the scene does not say


def read_labels(
    folder: Path | str, *, object: int | None = None, least_visible: float = 0.0
) -> list[Label]:
    """The labels of a folder with `scene_gt.json` and `rgb/`, in the order of the photos' numbers.

    With `object`, only that one's. Labels of photos that are absent are passed over with a warning.
    """
    scene = _scene(Path(folder))
    poses = _by_photo(scene / _POSES)
    shares = _by_photo(scene / _SHARES) if (scene / _SHARES).exists() else {}
    photos = _photos(scene)
    present = sorted(poses.keys() & photos.keys())
    if not present:
        raise InputError(f"{scene}: rgb/ holds none of the photos that {_POSES} numbers.")
    if absent := len(poses) - len(present):
        logger.warning(f"{scene}: {absent} of the {len(poses)} labelled photos are absent.")
    labels: list[Label] = []
    for number in present:
        with at(f'{scene / _SHARES}: photo "{number}"'):
            visible = _shares(shares.get(number), len(poses[number]))
        with at(f'{scene / _POSES}: photo "{number}"'):
            labels += map(_label, [photos[number]] * len(visible), poses[number], visible)
    known = sorted({label.object for label in labels})
    if object is not None and object not in known:
        raise InputError(
            f"{scene / _POSES}: no object has the number {object}. "
            f"Its objects are {listed(map(str, known)) or 'none'}."
        )
    return [one for one in labels if object in (None, one.object) and one.visible >= least_visible]


def object_number(folder: Path, name: str, given: int | None) -> int:
    """The `given` one, that in a mesh's `name` such as obj_000005, or the folder's only one."""
    if given is not None:
        return given
    if named := re.fullmatch(r"obj_(\d{1,6})", name):
        return int(named[1])
    known = sorted({label.object for label in read_labels(folder)})
    if len(known) != 1:
        raise InputError(
            f"{folder}: its objects are {listed(map(str, known)) or 'none'}. Say with --object "
            f'which is "{name}".'
        )
    return known[0]


def _scene(folder: Path) -> Path:
    """The folder that holds the poses, given it, a file or `rgb/` in it, or a set of one scene."""
    if not folder.exists():
        raise InputError(f"{folder}: no such folder.")
    for near in (folder, folder.parent) if folder.is_file() or folder.name == "rgb" else (folder,):
        if (near / _POSES).is_file():
            return near
    below = sorted(
        path.parent for depth in ("*", "*/*") for path in folder.glob(f"{depth}/{_POSES}")
    )
    if len(below) == 1:
        return below[0]
    if below:
        raise InputError(f"{folder}: it holds several scenes. Give one: {listed(map(str, below))}.")
    raise InputError(f"{folder}: it has no {_POSES}, which holds the labels in BOP's form.")


def _photos(scene: Path) -> dict[int, Path]:
    found = photos_in(scene / "rgb") or photos_in(scene / "gray") or photos_in(scene)
    return {int(photo.stem): photo for photo in found if photo.stem.isdecimal()}


def _by_photo(path: Path) -> dict[int, list[Any]]:
    text = files.read_text(path, MOST_BYTES)
    with at(path):
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not JSON: {error}.") from None
        if not isinstance(document, dict):
            raise InputError("it must map each photo's number to a list of objects.")
        for key, entries in document.items():
            if not (key.isdecimal() and len(key) < 19 and isinstance(entries, list)):
                raise InputError(f'"{key[:50]}" must be a photo\'s number, with a list of objects.')
        return {int(key): entries for key, entries in document.items()}


def _shares(entries: list[Any] | None, count: int) -> list[float]:
    if entries is None:
        return [1.0] * count
    if len(entries) != count:
        raise InputError(f"it has {len(entries)} objects, and {_POSES} has {count}.")
    return [float(_numbers(entry, "visib_fract", 1)[0]) for entry in entries]


def _label(photo: Path, entry: Any, visible: float) -> Label:
    rotation = _numbers(entry, "cam_R_m2c", 9).reshape(3, 3)
    # Published labels are rounded, and some are off by a few per cent.
    if np.abs(rotation @ rotation.T - np.eye(3)).max() > 0.1:
        raise InputError('"cam_R_m2c" is no rotation matrix.')
    position = _numbers(entry, "cam_t_m2c", 3) / 1000
    if np.linalg.norm(position) < 0.01:
        raise InputError('"cam_t_m2c" puts the object within 10 mm of the lens. It must be in mm.')
    return Label(photo, int(_numbers(entry, "obj_id", 1)[0]), position, rotation, visible=visible)


def _numbers(entry: Any, key: str, count: int) -> Array:
    try:
        numbers = np.array(entry[key], float).reshape(count)
        if (np.abs(numbers) < 1e12).all():
            return numbers
    except (KeyError, TypeError, ValueError, OverflowError):
        pass
    raise InputError(f'each object needs "{key}", with {several(count, "finite number")}.')
