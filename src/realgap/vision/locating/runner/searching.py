"""From a whole picture to the object's place.

The network knows the object only at about `RADIUS` pixels, so the picture is searched at several
sizes. Each find is then looked at again through a virtual camera that points straight at it, which
takes the lens and the place in the picture out of the measurement, and the mesh is matched there.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
import onnxruntime

from .matching import SPOT, VIEW_RADIUS, Matcher, evidence
from .optics import OUTSIDE, Optics, facing, halved
from .voting import CELL, RADIUS, Votes

FORMAT, VERSION = "realgap.locator-onnx", 1
FOUND = 0.5  # the least confidence of a sighting

_STEP = 1.5  # between the sizes that are searched
_AT_ONCE, _MOST_PIXELS = 500_000, 4_200_000  # sizes between these are searched only after a miss
_SURE = 0.8
_VOTED = 0.35  # the share of the centre that comes from the votes
_EVEN, _DOUBT = 0.26, 0.1  # the score at a confidence of 0.5, and how far above it 0.88 lies
_CROP = 144
# The object's radius and shift in px, so that the network's spots fall differently in each look.
_LOOKS = (VIEW_RADIUS, 0, 0), (VIEW_RADIUS, 4, 4), (45, 0, 4), (60, 4, 0)
_MOST_GLANCES = 12


@dataclass(frozen=True)
class Sighting:
    """Where the object's origin is. Without a `pixel` it was not found."""

    pixel: tuple[float, float] | None  # column, row; (0, 0) is the centre of the top left pixel
    position: tuple[float, float, float] | None  # m, in the camera's frame: right, down, ahead
    confidence: float  # from 0 to 1


class Find(NamedTuple):
    confidence: float
    centre: Any  # (3,) m, of the sphere that holds the object
    rotation: Any = None  # (3, 3) from the mesh's frame to the camera's, once it has been matched


def finest(pixels: int) -> float:
    """The largest size at which a picture is searched, as a share of its own."""
    return min(_STEP, math.sqrt(_MOST_PIXELS / pixels))


class Runner:
    """Opens an exported locator, and finds its object in pictures."""

    def __init__(self, model: str | bytes, *, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        facts = json.loads(self._session.get_modelmeta().custom_metadata_map.get(FORMAT, "{}"))
        if "version" not in facts:
            raise ValueError("it is not a locator that realgap exported.")
        if facts["version"] > VERSION:
            raise ValueError("a newer realgap exported it. Use the runner that it came with.")
        self.optics = Optics(facts["camera"])
        self._radius, self._centre = facts["radius"], np.array(facts["centre"])
        self._near, self._far = map(float, facts["distance"] or (0, math.inf))
        self.scales = self._scales()
        views = self._asked(np.zeros((CELL, CELL, 3)), "points", "rotations", "areas")
        self._matcher = Matcher(*views)

    def locate(self, picture: Any) -> Sighting:
        """The likeliest place of the object in a picture."""
        return self.sighting(next(iter(self.finds(picture)), None))

    def sighting(self, find: Find | None) -> Sighting:
        if find is None or find.confidence < FOUND:
            return Sighting(None, None, find.confidence if find else 0.0)
        origin = find.centre - find.rotation @ self._centre
        if origin[2] <= 0:  # only an origin far outside its mesh can be behind the camera
            return Sighting(None, None, 0.0)
        pixel = self.optics.pixel(origin)
        return Sighting(tuple(pixel.tolist()), tuple(origin.tolist()), find.confidence)

    def finds(self, picture: Any) -> list[Find]:
        """All that may be the object, likeliest first."""
        shape = (*self.optics.size[::-1], 3)
        if picture.shape != shape or picture.dtype != np.uint8:
            raise ValueError(
                f"a picture must be uint8 RGB of shape {shape}, as calibrated, "
                f"not {picture.dtype} of shape {picture.shape}."
            )
        copies, finds = halved(picture), []
        for scales in self._stages():
            rough = self._apart([find for s in scales for find in self._search(picture, s)])
            likely = [find for find in rough if find.confidence > 0.2 * rough[0].confidence]
            glanced = self._apart(
                [self.look(copies, f.centre, False) for f in likely[:_MOST_GLANCES]]
            )
            close = [find for find in glanced[:3] if find.confidence > glanced[0].confidence - 0.25]
            finds += [self.look(copies, find.centre) for find in close] + glanced[len(close) :]
            if any(find.confidence > _SURE for find in finds):
                break
        return self._apart(finds)

    def look(self, copies: Sequence[Any], centre: Any, thorough: bool = True) -> Find:
        """The pose of an object that is about at `centre`, in a `halved` picture."""
        turn, distance = facing(centre), float(np.linalg.norm(centre)) / self._radius
        fields, presences, voted = [], [], []
        for radius, *shift in _LOOKS if thorough else _LOOKS[:1]:
            middle = (_CROP - 1) / 2 + np.array(shift)
            view = self.optics.view(copies, turn, radius * distance, middle, _CROP)
            votes, parts, words = self._asked(view, "votes", "parts", "words")
            inside = (view[::SPOT, ::SPOT] != OUTSIDE).any(axis=-1, keepdims=True)
            fields.append(evidence(parts[0], words[0], inside, middle, radius))
            presence, pixel, _ = Votes(votes[0]).agreed(middle, radius)
            presences.append(presence)
            voted.append((pixel - middle) / radius)
        match = self._matcher.best(sum(fields[1:], fields[0]) / len(fields), thorough)
        # The votes err apart from the match, so they steady it, the less the more the two differ.
        apart = np.mean(voted, axis=0) - match.shift
        ray = np.append(match.shift + _VOTED * apart * np.exp(-(apart @ apart) / 0.1), distance)
        place = turn @ ray / np.linalg.norm(ray) * distance * self._radius / match.size
        # A photo has more places for a small object, so a small match is likelier to be chance.
        seen = min(self.optics.focal * match.size / distance / VIEW_RADIUS, 1.5)
        score = match.score + 0.1 * np.mean(presences) + 0.03 * math.log(seen)
        confidence = (1 + math.tanh((score - _EVEN) / _DOUBT)) / 2
        return Find(confidence, place, turn @ match.rotation)

    def _scales(self) -> list[float]:
        """The sizes to search, as shares of the picture's, smallest first."""
        largest, reach = finest(math.prod(self.optics.size)), self.optics.focal * self._radius
        count = max(math.ceil(math.log(largest * min(self.optics.size) / 80, _STEP)), 1)
        scales = [largest / _STEP**index for index in range(count)][::-1]
        # A size serves the radii within half a step of the usual one.
        low = RADIUS / _STEP**0.5
        far_enough = [s for s in scales if reach * s >= low * self._near] or scales[-1:]
        return [s for s in far_enough if reach * s / _STEP <= low * self._far] or far_enough[:1]

    def _stages(self) -> list[list[float]]:
        """Those that are searched at once, and then the larger ones one by one."""
        pixels, scales = math.prod(self.optics.size), self.scales
        first = [s for s in scales if s <= 1.01 and pixels * s * s <= _AT_ONCE]
        return [first, *([s] for s in scales[len(first) :])]

    def _search(self, picture: Any, scale: float) -> list[Find]:
        size = np.maximum(np.rint(np.array(self.optics.size) * scale).astype(int), 1)
        how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        resized = cv2.resize(picture, tuple(size.tolist()), interpolation=how)
        across, down = -size % CELL
        padded = np.pad(resized, ((0, down), (0, across), (0, 0)), constant_values=OUTSIDE)
        finds = []
        for presence, pixel, radius in Votes(self._asked(padded, "votes")[0][0]).peaks(4):
            rim = radius * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
            ray, *rims = self.optics.rays((pixel + rim + 0.5) * self.optics.size / size - 0.5)
            angle = np.linalg.norm(rims - ray, axis=1).mean()
            finds.append(Find(presence, ray * self._radius / max(angle, 1e-9)))
        return finds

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
        return bool(1 / 1.3 < ratio < 1.3 and math.dist(one, other * ratio) < 0.4 * self._radius)

    def _asked(self, picture: Any, *outputs: str) -> Any:
        return self._session.run(outputs, {"pictures": picture[None].astype(np.float32)})
