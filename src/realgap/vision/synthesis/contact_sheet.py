"""The first pictures of a set with their labels, drawn from the files that were written."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from realgap.arrays import Array
from realgap.sensors.camera.photos import read_photo
from realgap.vision.synthesis.scene import Scene, numbers

PICTURES = 20
_ACROSS, _WIDTH = 4, 400  # tiles, and the pixels of each
_INKS = (
    (255, 214, 0),
    (0, 229, 255),
    (255, 64, 160),
    (118, 255, 3),
    (255, 128, 0),
    (190, 150, 255),
)


def contact_sheet(scene: Scene, folder: Path, records: Sequence[Mapping[str, Any]]) -> Array:
    """Each visible mask is outlined and named, and a dot marks each origin."""
    names = dict(zip(numbers(scene), (one.name for one in scene.categories), strict=True))
    tiles = [_tile(folder, n, record, names) for n, record in enumerate(records[:PICTURES])]
    across = min(_ACROSS, len(tiles))
    tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % across)
    return np.vstack([np.hstack(tiles[at : at + across]) for at in range(0, len(tiles), across)])


def _tile(folder: Path, picture: int, record: Mapping[str, Any], names: Mapping[int, str]) -> Array:
    photo = read_photo(folder / f"rgb/{picture:06d}.png")
    scale = _WIDTH / max(photo.shape[:2])
    size = [max(round(side * scale), 1) for side in photo.shape[1::-1]]
    tile, named = cv2.resize(photo, size, interpolation=cv2.INTER_AREA), set()
    for index, (pose, seen) in enumerate(
        zip(record["scene_gt"], record["scene_gt_info"], strict=True)
    ):
        if not seen["px_count_visib"]:
            continue
        number = pose["obj_id"]
        ink = _INKS[list(names).index(number) % len(_INKS)]
        visible = read_photo(folder / f"mask_visib/{picture:06d}_{index:06d}.png")[..., 0]
        small = (cv2.resize(visible, size, interpolation=cv2.INTER_AREA) > 127).astype(np.uint8)
        tile[cv2.dilate(small, np.ones((3, 3), np.uint8)) > small] = ink
        if None not in seen["origin"]:
            origin = np.clip((np.array(seen["origin"]) + 0.5) * scale, -10, 2 * _WIDTH)
            cv2.circle(tile, origin.astype(int).tolist(), 2, ink, -1)
        if number not in named:  # once, or a crowd's names would cover it
            named.add(number)
            left, top = (round(scale * side) for side in seen["bbox_visib"][:2])
            _write(tile, names[number][:24], (left, max(top - 4, 10)), ink)
    _write(tile, str(picture), (4, size[1] - 5), (255, 255, 255))
    return np.pad(tile, ((1, 1), (1, 1), (0, 0)), constant_values=255)


def _write(tile: Array, text: str, place: tuple[int, int], ink: tuple[int, int, int]) -> None:
    for shift, colour in (1, (0, 0, 0)), (0, ink):
        at = place[0] + shift, place[1] + shift
        cv2.putText(tile, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)
