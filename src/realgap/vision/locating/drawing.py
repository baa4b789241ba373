"""A photo with what a locator found in it."""

import cv2
import numpy as np

from realgap.arrays import Array
from realgap.vision.locating.locator import Locator
from realgap.vision.locating.runner.searching import Find

_SIDES = 480, 1280  # px, the longer one's range; a smaller picture has no room for its caption
_SURE, _UNSURE, _ORIGIN = (0, 255, 90), (255, 170, 0), (255, 0, 200)


def drawn_on(picture: Array, locator: Locator, find: Find | None) -> Array:
    """The outline of the mesh in its matched pose, a cross at its origin, and a caption."""
    scale = float(np.clip(max(picture.shape), *_SIDES) / max(picture.shape))
    lens, seen, mesh = (
        locator.calibration.scaled(scale),
        locator.runner.sighting(find),
        locator.mesh,
    )
    picture = cv2.resize(picture, (lens.width, lens.height), interpolation=cv2.INTER_AREA)
    caption, ink = f"not found (confidence {seen.confidence:.2f})", _UNSURE
    if find and seen.position:
        place = ", ".join(f"{length:.3f}" for length in seen.position)
        caption, ink = f"({place}) m, confidence {seen.confidence:.2f}", _SURE
        points = (mesh.vertices - mesh.centre) @ find.rotation.T + find.centre
        pixels = np.nan_to_num(lens.project(points)).clip(-1e4, 1e4).round().astype(np.int32)
        solid = np.zeros(picture.shape[:2], np.uint8)
        for corners in pixels[mesh.faces]:
            cv2.fillConvexPoly(solid, corners, 1)
        picture[cv2.dilate(solid, np.ones((3, 3), np.uint8)) > solid] = ink
        origin = lens.project(seen.position).clip(-1e4, 1e4).round().astype(int).tolist()
        cv2.drawMarker(picture, origin, _ORIGIN, cv2.MARKER_CROSS, 14, 2)
    picture[:22] = picture[:22] // 3
    cv2.putText(picture, caption, (5, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, ink, 1, cv2.LINE_AA)
    return picture
