"""Procedural textures, for backgrounds and for everything whose real look is not known."""

import colorsys
import string
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from realgap.arrays import Array
from realgap.errors import InputError, choices

Shape = tuple[int, int]  # rows, columns
_LETTERS = np.array(list(string.ascii_lowercase * 3 + string.ascii_uppercase + string.digits))


def random_texture(rng: Generator, size: int | Shape, family: str | None = None) -> Array:
    """uint8 RGB, square or (rows, columns), of the named one of `FAMILIES` or of any."""
    if family is None:
        family = list(FAMILIES)[rng.integers(len(FAMILIES))]
    elif family not in FAMILIES:
        raise InputError(f'"{family}" is no texture. {choices(family, FAMILIES, "Textures")}')
    shape = (size, size) if isinstance(size, int) else size
    picture = FAMILIES[family](rng, shape)
    if rng.random() < 0.6:  # no real surface is evenly lit and spotless
        stains = 128 + rng.uniform(10, 70) * (fractal(rng, shape, 3, 0.6) - 0.5)
        picture = cv2.multiply(picture, cv2.merge([stains.astype(np.uint8)] * 3), scale=1 / 128)
    return picture


def random_colour(rng: Generator) -> Array:
    """RGB from 0 to 255. As in rooms, most colours are dull, and some are nearly black or white."""
    hue, vivid, saturation, value = rng.random(4)
    saturation = 0.4 + 0.6 * saturation if vivid < 0.4 else 0.5 * saturation**2
    return 255 * np.array(colorsys.hsv_to_rgb(hue, saturation, 0.04 + 0.96 * value**0.8))


def fractal(rng: Generator, shape: Shape, cells: float, roughness: float) -> Array:
    """Noise from 0 to 1, `cells` blobs across, each finer octave `roughness` times as strong."""
    side = max(round(cells), 2)
    field: Array = rng.random((side, side), np.float32)
    strength = 1.0
    while (side := 2 * side) <= max(shape) // 2:
        strength *= roughness
        field = cv2.resize(field, (side, side), interpolation=cv2.INTER_CUBIC)
        field = field + strength * rng.random((side, side), np.float32)
    field = cv2.resize(field, shape[::-1], interpolation=cv2.INTER_CUBIC)
    return (field - field.min()) / max(np.ptp(field), 1e-6)


def _dyed(field: Array, colours: list[Array]) -> Array:
    """A field from 0 to 1, through a ramp of colours."""
    stops = np.linspace(0, 255, len(colours))
    ramp = np.stack([np.interp(np.arange(256), stops, part) for part in np.transpose(colours)], -1)
    levels = (255 * field.clip(0, 1)).astype(np.uint8)
    return cv2.LUT(cv2.merge([levels] * 3), ramp.astype(np.uint8)[None])


def _palette(rng: Generator, count: int) -> list[Array]:
    """Unrelated colours, or shades of one."""
    if rng.random() < 0.6:
        return [random_colour(rng) for _ in range(count)]
    base = random_colour(rng)
    return [(base * rng.uniform(0.4, 1.4)).clip(0, 255) for _ in range(count)]


def _scale(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _axes(rng: Generator, shape: Shape) -> tuple[Array, Array]:
    """Two coordinates at right angles, which span about 1, and are turned half of the time."""
    angle = rng.uniform(0, np.pi) if rng.random() < 0.5 else rng.integers(2) * np.pi / 2
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    y, x = (np.arange(side, dtype=np.float32) / max(shape) for side in shape)
    return cos * x + sin * y[:, None], cos * y[:, None] - sin * x


def _filled(shape: Shape, colour: Array) -> Array:
    return cv2.repeat(np.asarray(colour, np.uint8)[None, None], *shape)


def _flat(rng: Generator, shape: Shape) -> Array:
    return _filled(shape, random_colour(rng))


def _gradient(rng: Generator, shape: Shape) -> Array:
    along = _axes(rng, shape)[0]
    return _dyed((along - along.min()) / max(np.ptp(along), 1e-6), _palette(rng, 3))


def _stripes(rng: Generator, shape: Shape) -> Array:
    waves = np.sin(_axes(rng, shape)[0] * _scale(rng, 12, 160)) + rng.uniform(-0.7, 0.7)
    return _dyed(0.5 + waves * _scale(rng, 0.4, 6), _palette(rng, int(rng.integers(2, 4))))


def _checks(rng: Generator, shape: Shape) -> Array:
    (u, v), pitch = _axes(rng, shape), _scale(rng, 8, 90)
    first, second = ((4 * np.sin(pitch * axis)).clip(-1, 1) for axis in (u, v))
    field = first * second if rng.random() < 0.6 else (first + second) / 2  # or a gingham
    return _dyed((1 + field) / 2, _palette(rng, 2))


def _tiles(rng: Generator, shape: Shape) -> Array:
    (u, v), count = _axes(rng, shape), _scale(rng, 2, 14)
    v = v * count
    u = u * (count / int(rng.integers(1, 4))) + np.floor(v) * (int(rng.integers(2)) / 2)
    tile = (7 * np.floor(u) + 13 * np.floor(v)).astype(np.int32) & 63
    joints = np.minimum(u - np.floor(u), v - np.floor(v)) < rng.uniform(0.02, 0.1)
    return _dyed((0.5 + rng.random(64, np.float32) / 2)[tile] * ~joints, _palette(rng, 3))


def _noise(rng: Generator, shape: Shape) -> Array:
    field = fractal(rng, shape, _scale(rng, 2, 24), rng.uniform(0.35, 0.9))
    return _dyed(0.5 + (field - 0.5) * _scale(rng, 1, 6), _palette(rng, int(rng.integers(2, 6))))


def _speckle(rng: Generator, shape: Shape) -> Array:
    grains = rng.random([max(int(side / _scale(rng, 1, 5)), 1) for side in shape], np.float32)
    return _dyed(cv2.resize(grains, shape[::-1]), _palette(rng, 2))


def _wood(rng: Generator, shape: Shape) -> Array:
    rings = _axes(rng, shape)[0] * _scale(rng, 6, 40) + 2.5 * fractal(rng, shape, 2, 0.3)
    fibres = cv2.resize(rng.random((shape[0], 5), np.float32), shape[::-1])
    hue, saturation, value = rng.uniform((0.04, 0.2, 0.3), (0.12, 0.7, 0.95))
    light = 255 * np.array(colorsys.hsv_to_rgb(hue, saturation, value))
    field = 0.75 * (rings - np.floor(rings)) + 0.25 * fibres
    return _dyed(field, [light, light * 0.9, light * rng.uniform(0.45, 0.8)])


def _marble(rng: Generator, shape: Shape) -> Array:
    phase = _axes(rng, shape)[0] * _scale(rng, 3, 20) + 9 * fractal(rng, shape, 3, 0.55)
    return _dyed(np.sqrt(np.abs(np.sin(phase))), _palette(rng, 2))


def _leaves(rng: Generator, shape: Shape) -> Array:
    """Dead leaves: shapes of all sizes that cover each other, with the statistics of photos."""
    picture, count = _flat(rng, shape), int(_scale(rng, 40, 300))
    colours = np.array([random_colour(rng) for _ in range(rng.integers(4, 16))])
    colours = colours[rng.integers(len(colours), size=count)] * rng.uniform(0.6, 1.2, (count, 1))
    radii = np.sort(max(shape) * (0.025 / np.sqrt(rng.uniform(0.004, 1, count))))[::-1]
    middles = rng.random((count, 2)) * shape[::-1]
    for radius, middle, colour in zip(radii, middles, colours.tolist(), strict=True):
        corners = rng.choice((3, 4, 4, 16))
        turn = np.exp(2j * np.pi * (np.arange(corners) + 0.5) / corners)
        outline = (turn.real + 1j * turn.imag * _scale(rng, 0.25, 1)) * 1j ** rng.uniform(0, 4)
        points = middle + 1.5 * radius * np.stack([outline.real, outline.imag], 1)
        cv2.fillConvexPoly(picture, points.astype(np.int32), colour)
    return cv2.GaussianBlur(picture, (3, 3), 0.6)


def _lines(rng: Generator, shape: Shape) -> Array:
    """Like cables and the edges of furniture."""
    picture, steps = _gradient(rng, shape), np.linspace(0, 1, 16)[:, None]
    for _ in range(rng.integers(3, 16)):
        start, bend, end = rng.uniform(-0.3, 1.3, (3, 2)) * shape[::-1]
        bend = bend if rng.random() < 0.5 else (start + end) / 2
        curve = (1 - steps) ** 2 * start + 2 * steps * (1 - steps) * bend + steps**2 * end
        width, colour = max(round(max(shape) * _scale(rng, 0.004, 0.04)), 1), random_colour(rng)
        cv2.polylines(picture, [curve.astype(np.int32)], False, colour.tolist(), width)
    return cv2.GaussianBlur(picture, (3, 3), 0.6)


def _print(rng: Generator, shape: Shape) -> Array:
    """Lines of text and blocks of colour, as on paper and packaging."""
    paper = np.full(3, rng.uniform(190, 255)) if rng.random() < 0.5 else random_colour(rng)
    picture, top = _filled(shape, paper), 0
    for _ in range(rng.integers(4)):
        corners = (rng.uniform(-0.2, 1.2, (2, 2)) * shape[::-1]).astype(int).tolist()
        cv2.rectangle(picture, corners[0], corners[1], random_colour(rng).tolist(), -1)
    while top < shape[0]:
        height = max(shape) * _scale(rng, 0.03, 0.16) + 3
        top += round(1.3 * height)
        letters = rng.choice(_LETTERS, int(rng.uniform(0.6, 1.6) * shape[1] / height) + 1)
        text = "".join(np.where(rng.random(len(letters)) < 0.15, " ", letters))
        ink = random_colour(rng) if rng.random() < 0.4 else np.full(3, 255 * (paper.mean() < 110))
        place = int(rng.uniform(0, 0.2) * shape[1]), top
        cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, height / 24, ink.tolist(), 1)
    turns = int(rng.integers(4 if shape[0] == shape[1] else 1))
    return np.ascontiguousarray(np.rot90(picture, turns))


def _markers(rng: Generator, shape: Shape) -> Array:
    """Square fiducial markers on paper."""
    across, bits, gap = int(rng.integers(1, 7)), int(rng.integers(3, 7)), int(rng.integers(1, 4))
    down = max(round(across * shape[0] / shape[1]), 1)
    marks = np.pad(rng.random((down, across, bits, bits)) < 0.5, [(0, 0)] * 2 + [(1, 1)] * 2)
    marks = np.pad(marks, [(0, 0)] * 2 + [(gap, gap)] * 2, constant_values=True)
    sheet = marks.swapaxes(1, 2).reshape(down * marks.shape[2], -1).astype(np.float32)
    field = cv2.resize(sheet, shape[::-1], interpolation=cv2.INTER_AREA)
    return _dyed(field, [np.full(3, rng.uniform(0, 60)), np.full(3, rng.uniform(150, 255))])


FAMILIES: dict[str, Callable[[Generator, Shape], Array]] = {
    "flat": _flat,
    "gradient": _gradient,
    "stripes": _stripes,
    "checks": _checks,
    "tiles": _tiles,
    "noise": _noise,
    "speckle": _speckle,
    "wood": _wood,
    "marble": _marble,
    "leaves": _leaves,
    "lines": _lines,
    "print": _print,
    "markers": _markers,
}
