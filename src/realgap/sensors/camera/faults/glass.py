"""What happens at the front of the lens: drops, dust and glare."""

import math

import cv2
import numpy as np

from realgap.arrays import Array
from realgap.sensors.camera.faults.blur import softened
from realgap.sensors.camera.faults.shot import Shot

_COARSE = 96  # px along the longer side; all of this is far out of focus


def wet(shot: Shot, light: Array, depth: Array | None) -> Array:
    """Each drop is a small lens, which shows a wide and blurred view upside down."""
    height, width = light.shape[:2]
    small = cv2.resize(light, _coarse_size(light), interpolation=cv2.INTER_AREA)
    view = softened(small, 1.0)
    scale = small.shape[1] / width
    for x, y, radius in _spots(shot, "drops", (0.025, 0.07), width, height):
        left, top = max(int(x - radius), 0), max(int(y - 1.2 * radius), 0)
        patch = light[top : int(y + 1.2 * radius) + 2, left : int(x + radius) + 2]
        rows, columns = np.indices(patch.shape[:2], np.float32)
        across, down = columns + (left - x), rows + (top - y)
        out = np.hypot(across, down / 1.2) / radius
        bend = 2 + 3 * out**2
        sources = (x - across * bend) * scale, (y - down * bend) * scale
        inside = cv2.remap(view, *sources, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        rim = np.maximum(1.1 - 0.5 * out**6, 0)[..., None]
        patch += (inside * rim - patch) * ((1 - out) * 6).clip(0, 1)[..., None]
    return light


def dusty(shot: Shot, light: Array, depth: Array | None) -> Array:
    """Soft dark spots, and a film that scatters a little of the light everywhere."""
    width, height = (2 * side for side in _coarse_size(light))
    cover = np.zeros((height, width), np.uint8)
    spots = _spots(shot, "dust", (0.006, 0.035), width, height)
    levels = shot.random("dust's shade", lasting=True).uniform(60, 220, len(spots))
    for (x, y, radius), level in zip(spots, levels.tolist(), strict=True):
        cv2.circle(cover, (round(x * 16), round(y * 16)), round(radius * 16), level, -1, shift=4)
    film = 0.25 * shot["dust"]
    clear = (1 - softened(cover.astype(np.float32) / 255, 1.3)) * (1 - film)
    scattered = tuple(film * mean for mean in cv2.mean(light))
    return cv2.add(light * _spread(cv2.merge([clear] * 3), light), scattered)


def glaring(shot: Shot, light: Array, depth: Array | None) -> Array:
    """A lamp or the sun at the picture's edge: a veil, a halo with rays, and ghosts."""
    random, (width, height) = shot.random("glare", lasting=True), _coarse_size(light)
    rows, columns = np.indices((height, width), np.float32, sparse=True)
    places = (columns - width / 2 + 1j * (rows - height / 2)) / max(width, height)
    side = random.uniform(0, math.pi)  # above the middle, as lamps are
    source = complex(math.cos(side) * width, -math.sin(side) * height) / max(width, height)
    source *= random.uniform(0.3, 0.6)
    away = np.abs(places - source)
    rays = np.cos(3 * np.angle(places - source) + random.uniform(0, math.pi)) ** 20
    halo = 0.06 + (1 + (away / 0.2) ** 2) ** -1.5 * (1.5 + 0.6 * rays)
    added = halo[..., None] * (1.0, 0.92, 0.78)
    for along, radius, *tint in random.uniform((-1, 0.03, 0, 0, 0), (0.5, 0.1, 1, 1, 1), (3, 5)):
        disc = ((radius - np.abs(places - along * source)) * 60).clip(0, 1)
        added += disc[..., None] * (0.1 * np.array(tint))
    return light + _spread((added * shot["glare"]).astype(np.float32), light)


def _spots(
    shot: Shot, fault: str, radii: tuple[float, float], width: int, height: int
) -> list[list[float]]:
    """The x, y and radius of discs that fall at random until they cover the fault's share."""
    low, high = (radius * math.sqrt(width * height) for radius in radii)
    area = math.pi * (high**2 - low**2) / (2 * math.log(high / low))
    count = math.ceil(-math.log(1 - min(shot[fault], 0.98)) * width * height / area)
    x, y, size = shot.random(fault, lasting=True).uniform(0, 1, (count, 3)).T
    return np.stack([x * (width - 1), y * (height - 1), low * (high / low) ** size], -1).tolist()


def _coarse_size(light: Array) -> tuple[int, int]:
    height, width = (max(side * _COARSE // max(light.shape[:2]), 1) for side in light.shape[:2])
    return width, height


def _spread(coarse: Array, light: Array) -> Array:
    return cv2.resize(coarse, light.shape[1::-1])
