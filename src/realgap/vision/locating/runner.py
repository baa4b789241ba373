"""Finds an object in pictures with a locator that realgap exported.

It needs only NumPy, OpenCV and ONNX Runtime.

    runner = Runner("locator.onnx")
    seen = runner.locate(picture)  # uint8 RGB, (row, column, 3), of the calibrated size
    if seen.pixel is not None:
        reach_for(seen.position)  # m; x right, y down, z ahead

The network knows the object only at about `RADIUS` pixels. So the picture is searched at several
sizes, and each find is then looked at again through a virtual camera that points straight at it.
That takes the lens and the place in the picture out of the measurement.

`python locator_runner.py MODEL PHOTO...` prints what it sees.
"""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
import onnxruntime

FORMAT, VERSION = "realgap.locator", 1
CELL, CELL_CENTRE = 16, 4.0  # px: the network answers once for each cell, as seen from here in it
RADIUS, RADII = 42.0, (30.0, 58.0)  # px, of the sphere that holds the object: usual, and trained
CORE = 0.45  # radii from the centre, within which every cell should say that the object is there
FOUND = 0.5  # the least confidence of a sighting

_STEP = 1.5  # between the sizes that are searched
_AT_ONCE, _MOST_PIXELS = 500_000, 4_200_000  # sizes between these are searched only after a miss
_CROP = 144
_FIRST_LOOK = ((RADIUS, 0.0, 0.0, 0.0),)
_CLOSE_LOOKS = (  # radius in px, roll in rad, and a shift in px, so that cells fall differently
    (38.0, -0.15, 0.0, 8.0),
    (38.0, 0.15, 8.0, 0.0),
    (44.0, 0.0, -4.0, -4.0),
    (44.0, 0.0, 4.0, 4.0),
    (50.0, -0.15, 8.0, 8.0),
    (50.0, 0.15, 0.0, 0.0),
)


@dataclass(frozen=True)
class Sighting:
    """Where the object's origin is. Without a `pixel` it was not found."""

    pixel: tuple[float, float] | None  # column, row; (0, 0) is the centre of the top left pixel
    position: tuple[float, float, float] | None  # m, in the camera's frame: right, down, ahead
    confidence: float  # from 0 to 1


class Find(NamedTuple):
    confidence: float
    centre: Any  # (3,) m, of the sphere that holds the object
    origin: Any  # (3,) m


class Runner:
    def __init__(self, model: str | bytes, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        facts = json.loads(self._session.get_modelmeta().custom_metadata_map.get(FORMAT, "{}"))
        if not 1 <= facts.get("version", 0) <= VERSION:
            raise ValueError(
                f"not a locator of format {VERSION}. Use the runner that came with it."
            )
        camera = facts["camera"]
        self.size = camera["width"], camera["height"]
        self._matrix, self._terms = np.array(camera["matrix"]), np.array(camera["distortion"])
        self._lens: Any = cv2.fisheye if camera["model"] == "fisheye" else cv2
        self._focal = float(self._matrix[[0, 1], [0, 1]].mean())
        self._radius, self._offset = facts["radius"], facts["offset"]
        self._near, self._far = facts["distance"] or (0.0, math.inf)

    def locate(self, picture: Any) -> Sighting:
        """The likeliest place of the object in a picture."""
        best = next(iter(self.finds(picture)), None)
        if best is None or best.confidence < FOUND or best.origin[2] <= 0:
            return Sighting(None, None, min(best.confidence, FOUND) if best else 0.0)
        return Sighting(
            tuple(self._pixel(best.origin)), tuple(best.origin.tolist()), best.confidence
        )

    def finds(self, picture: Any) -> list[Find]:
        """All that may be the object, likeliest first."""
        if picture.shape != (*self.size[::-1], 3) or picture.dtype != np.uint8:
            raise ValueError(
                f"a picture must be uint8 RGB of shape {(*self.size[::-1], 3)}, as calibrated, "
                f"not {picture.dtype} of shape {picture.shape}."
            )
        copies, finds = halved(picture), []
        for scales in self._stages():
            rough = [find for scale in scales for find in self._search(picture, scale)]
            finds += self._confirmed(copies, self._apart(rough)[:8])
            if any(find.confidence > 0.8 for find in finds):
                break
        return self._apart(finds)

    def view(self, copies: Sequence[Any], turn: Any, matrix: Any, side: int) -> Any:
        """What a square pinhole camera sees from the same place, in a `halved` picture.

        The columns of `turn` are its axes. What lies outside the picture is grey.
        """
        level = int(np.clip(math.log2(self._focal / matrix[0, 0]), 0, len(copies) - 1))
        own = _stretch(0.5**level) @ self._matrix
        maps = self._lens.initUndistortRectifyMap(
            own, self._terms, turn.T, _stretch(2) @ matrix, (2 * side, 2 * side), cv2.CV_32FC1
        )
        large = cv2.remap(copies[level], *maps, cv2.INTER_LINEAR, borderValue=(128, 128, 128))
        return cv2.resize(large, (side, side), interpolation=cv2.INTER_AREA)

    def look(
        self, copies: Sequence[Any], centre: Any, looks: Sequence[Sequence[float]] = _CLOSE_LOOKS
    ) -> Find:
        """The mean of several looks at an object that is about at `centre`."""
        finds = []
        for radius, roll, *shift in looks:
            turn, focal = facing(centre, roll), radius * np.linalg.norm(centre) / self._radius
            middle = (_CROP - 1) / 2 + np.array(shift)
            matrix = np.array([[focal, 0, middle[0]], [0, focal, middle[1]], [0, 0, 1]])
            votes = self._votes(self.view(copies, turn, matrix, _CROP))
            share, pixel, seen, offset = votes.agreed(middle, radius)
            ray = np.append((pixel - middle) / focal, 1)
            place = turn @ ray / np.linalg.norm(ray) * focal * self._radius / seen
            finds.append(Find(share, place, place + turn @ offset * self._offset))
        shares, centres, origins = map(np.array, zip(*finds, strict=True))
        weights = (shares + 1e-9) / (shares + 1e-9).sum()
        return Find(float(shares.mean()), weights @ centres, weights @ origins)

    def _stages(self) -> list[list[float]]:
        """The sizes to search, as shares of the picture's: first those at once, then one by one."""
        pixels, reach = math.prod(self.size), self._focal * self._radius
        finest = min(_STEP, math.sqrt(_MOST_PIXELS / pixels))
        count = max(math.ceil(math.log(finest * min(self.size) / 80, _STEP)), 1)
        scales = [finest / _STEP**index for index in range(count)][::-1]
        # A size serves the radii within half a step of the usual one.
        low, high = RADIUS / _STEP**0.5, RADIUS * _STEP**0.5
        far_enough = [s for s in scales if reach * s >= low * self._near] or scales[-1:]
        scales = [s for s in far_enough if reach * s <= high * self._far] or far_enough[:1]
        first = [s for s in scales if s <= 1.01 and pixels * s * s <= _AT_ONCE]
        return [first, *([s] for s in scales[len(first) :])]

    def _search(self, picture: Any, scale: float) -> list[Find]:
        size = np.maximum(np.rint(np.array(self.size) * scale).astype(int), 1)
        how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        resized = cv2.resize(picture, tuple(size.tolist()), interpolation=how)
        across, down = -size % CELL
        votes = self._votes(np.pad(resized, ((0, down), (0, across), (0, 0)), constant_values=128))
        finds, left = [], votes.presence.copy()
        while len(finds) < 4 and left.max() > 0.05:
            cell = left.argmax()
            share, pixel, radius, _ = votes.agreed(votes.centres[cell], votes.radii[cell])
            left[cell] = left[np.linalg.norm(votes.cells - pixel, axis=1) < radius] = 0
            rim = radius * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
            ray, *rims = self._rays((pixel + rim + 0.5) * self.size / size - 0.5)
            centre = ray * self._radius / np.linalg.norm(rims - ray, axis=1).mean()
            finds.append(Find(share, centre, centre))
        return finds

    def _confirmed(self, copies: Sequence[Any], finds: Sequence[Find]) -> list[Find]:
        """Look at each again, and the longest at those that may be the best."""
        for margin, looks in (1.0, _FIRST_LOOK), (0.6, _FIRST_LOOK), (0.25, _CLOSE_LOOKS):
            least = max((find.confidence for find in finds), default=0) - margin
            again = [find for find in finds if find.confidence > least]
            again = again[:3] if looks is _CLOSE_LOOKS else again
            finds = self._apart([self.look(copies, find.centre, looks) for find in again])
        return list(finds)

    def _apart(self, finds: Sequence[Find]) -> list[Find]:
        """Those at a possible distance, likeliest first, and each object once."""
        kept: list[Find] = []
        for find in sorted(finds, key=lambda find: -find.confidence):
            distance = np.linalg.norm(find.centre)
            possible = max(self._near / 1.3, self._radius) < distance < 1.3 * self._far
            if possible and not any(self._same(find.centre, other.centre) for other in kept):
                kept.append(find)
        return kept

    def _same(self, one: Any, other: Any) -> bool:
        ratio = np.linalg.norm(one) / np.linalg.norm(other)
        return bool(
            1 / 1.4 < ratio < 1.4 and np.linalg.norm(one - other * ratio) < self._radius / 2
        )

    def _votes(self, picture: Any) -> Votes:
        return Votes(self._session.run(None, {"pictures": picture[None].astype(np.float32)})[0][0])

    def _rays(self, pixels: Any) -> Any:
        plane = self._lens.undistortPoints(pixels[:, None], self._matrix, self._terms)
        rays = np.column_stack([plane.reshape(-1, 2), np.ones(len(pixels))])
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def _pixel(self, point: Any) -> Any:
        still = np.zeros(3)
        seen = self._lens.projectPoints(point[None, None], still, still, self._matrix, self._terms)
        return seen[0].ravel().tolist()


class Votes:
    """The network's answer for one picture, (row, column, 8), as a list of cells.

    A cell gives the log odds that the object's centre is near; the way to that centre, in `RADIUS`;
    the logarithms of the object's radius and of its own likely error, in the same unit; and the
    direction from the centre to the origin.
    """

    def __init__(self, answer: Any) -> None:
        self.cells = cell_centres(*answer.shape[:2]).reshape(-1, 2)
        answer = answer.reshape(len(self.cells), -1).astype(float)
        self.presence = (1 + np.tanh(answer[:, 0] / 2)) / 2
        self.centres = self.cells + RADIUS * answer[:, 1:3]
        self.radii, self.errors = RADIUS * np.exp(answer[:, 3:5].clip(-5, 2)).T
        self.offsets = answer[:, 5:8]

    def agreed(self, pixel: Any, radius: float) -> tuple[float, Any, float, Any]:
        """The confidence, centre, radius and way to the origin of an object about at `pixel`."""
        for _ in range(3):
            near = np.exp(-2 * np.sum((self.centres - pixel) ** 2, axis=1) / radius**2)
            near *= np.linalg.norm(self.cells - pixel, axis=1) < max(radius, CELL)
            weights = near * self.presence / self.errors**2
            if not weights.sum() > 0:
                return 0.0, pixel, radius, np.zeros(3)
            weights /= weights.sum()
            pixel, radius = weights @ self.centres, float(weights @ self.radii)
        apart = np.linalg.norm(self.cells - pixel, axis=1)
        core = apart <= max(CORE * radius, apart.min())
        return float(self.presence[core].mean()), pixel, radius, weights @ self.offsets


def cell_centres(rows: int, columns: int) -> Any:
    """(row, column, 2): the pixel of each cell, as column and row."""
    return CELL_CENTRE + CELL * np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1)


def facing(point: Any, roll: float = 0.0) -> Any:
    """The axes, as columns, of a camera that turns the least way to face a point, then rolls."""
    axis = np.cross([0.0, 0.0, 1.0], point)
    sine = np.linalg.norm(axis)
    turn = cv2.Rodrigues(axis * math.atan2(sine, point[2]) / max(sine, 1e-12))[0]
    return turn @ cv2.Rodrigues(np.array([0.0, 0.0, roll]))[0]


def halved(picture: Any) -> list[Any]:
    """The picture, and copies of half the size each, from which small views are smooth."""
    copies = [np.ascontiguousarray(picture)]
    while min(copies[-1].shape[:2]) > 64:
        rows, columns = (side // 2 for side in copies[-1].shape[:2])
        even = copies[-1][: 2 * rows, : 2 * columns]
        copies.append(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
    return copies


def _stretch(factor: float) -> Any:
    return np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit("usage: python locator_runner.py MODEL PHOTO...")
    runner = Runner(sys.argv[1])
    for path in sys.argv[2:]:
        photo = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
        print(path, "cannot be read" if photo is None else runner.locate(photo))
