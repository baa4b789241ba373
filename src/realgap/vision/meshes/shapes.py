"""Meshes that need no file: a few everyday objects, and endless nameless ones."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from realgap.arrays import Array
from realgap.vision.meshes.mesh import Mesh
from realgap.vision.meshes.painting import from_corners

_Part = tuple[Array, Array]  # vertices and faces
_AROUND = 24  # sides of what is round
_SIDEWAYS = Rotation.from_euler("x", 90, degrees=True).as_matrix()


def random_shape(rng: Generator) -> Mesh:
    """A box, a vessel, a ring, a lump or several joined, of radius 1 about its origin."""
    parts = [_any_part(rng)]
    for _ in range(rng.choice((0, 0, 1, 2, 3))):
        joint = parts[-1][0][rng.integers(len(parts[-1][0]))]
        turn = Rotation.random(rng=rng).as_matrix() * rng.uniform(0.35, 0.9)
        parts.append(_moved(_any_part(rng), 0.8 * joint, turn))
    shape = Mesh.plain("shape", *_joined(parts))
    return Mesh.plain("shape", (shape.vertices - shape.centre) / shape.radius, shape.faces)


def everyday_objects() -> tuple[Mesh, ...]:
    """A mug, a bottle and a mallet, at their usual sizes, each with its origin in its middle."""
    cup = [(0, 0), (36, 0), (40, 5), (42, 50), (42, 95), (38, 95), (36, 10), (0, 8)]
    flask = [
        (0, 0),
        (28, 0),
        (32, 5),
        (32, 30),
        (32, 90),
        (30, 110),
        (14, 135),
        (13, 150),
        (0, 150),
    ]
    return (
        _coloured(
            "mug",
            (_turned(cup), (40, 90, 190)),
            (_moved(_ring(5.5, 26, 0.56), (40, 0, 50), _SIDEWAYS), (235, 235, 225)),
        ),
        _coloured(
            "bottle",
            (_turned(flask), (40, 140, 70)),
            (_moved(_rod(32.6, 55), (0, 0, 35)), (240, 230, 200)),
            (_moved(_rod(15, 18), (0, 0, 146)), (200, 40, 35)),
        ),
        _coloured(
            "mallet",
            (_moved(_lump((42, 22, 22), 0.25), (0, 85, 0)), (55, 55, 60)),
            (_moved(_rod(9, 170), (0, 80, 0), _SIDEWAYS), (200, 150, 85)),
            (_moved(_rod(12, 75), (0, -25, 0), _SIDEWAYS), (235, 120, 20)),
        ),
    )


def _coloured(name: str, *parts: tuple[_Part, tuple[int, int, int]]) -> Mesh:
    """From parts in millimetres, each of one colour."""
    vertices, faces = _joined([part for part, _ in parts])
    colours = np.vstack([np.full(part[0].shape, colour, np.uint8) for part, colour in parts])
    middle = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    return Mesh(
        name, (vertices - middle) / 1000, faces, *from_corners(colours[faces]), True, colours
    )


def _any_part(rng: Generator) -> _Part:
    kind, halves = rng.random(), rng.uniform(0.2, 1, 3)
    if kind < 0.3:
        return _lump(halves, 0.1)
    if kind < 0.55:
        return _lump(halves, rng.uniform(0.3, 1.3))
    if kind < 0.65:
        return _ring(rng.uniform(0.06, 0.3), 0.8, rng.choice((0.5, 0.75, 1.0)))
    radii = halves[0] * rng.uniform(rng.choice((0.3, 0.9)), 1, 5)
    wall = list(zip(radii, np.linspace(-1, 1, 5) * rng.uniform(0.3, 1.2), strict=True))
    inside = [(0.85 * radius, 0.1 + 0.9 * height) for radius, height in wall[::-1]]
    outline = wall + inside * int(rng.integers(2))
    return _turned([(0, outline[0][1]), *outline, (0, outline[-1][1])])


def _lump(halves: ArrayLike, roundness: float) -> _Part:
    """A superellipsoid: a box as `roundness` nears 0, and an ellipsoid at 1."""
    angles = np.linspace(0, np.pi, 13)
    vertices, faces = _turned(np.stack([np.sin(angles), -np.cos(angles)], 1).round(12))
    return np.sign(vertices) * np.abs(vertices.round(12)) ** roundness * np.asarray(halves), faces


def _rod(radius: float, length: float) -> _Part:
    bevel = radius / 10
    wall = [
        (radius - bevel, 0),
        (radius, bevel),
        (radius, length - bevel),
        (radius - bevel, length),
    ]
    return _turned([(0, 0), *wall, (0, length)])


def _ring(thickness: float, radius: float, share: float) -> _Part:
    """That `share` of a torus about z, to either side of x."""
    section = np.linspace(0, 2 * np.pi, 11)
    outline = np.stack([radius + thickness * np.cos(section), thickness * np.sin(section)], 1)
    return _turned(outline, share)


def _turned(outline: ArrayLike, share: float = 1.0) -> _Part:
    """An outline of (radius, height), from the bottom and up the outside, turned about z."""
    radii, heights = np.asarray(outline, float).T[..., None]
    around = np.exp(2j * np.pi * share * np.linspace(-0.5, 0.5, _AROUND + 1))
    grid = np.stack(np.broadcast_arrays(radii * around.real, radii * around.imag, heights), -1)
    firsts = np.arange(grid.size // 3).reshape(grid.shape[:2])[:-1, :-1].reshape(-1, 1, 1)
    faces = firsts + np.array([[0, 1, _AROUND + 2], [0, _AROUND + 2, _AROUND + 1]])
    vertices, welded = np.unique(grid.reshape(-1, 3).round(9) + 0.0, axis=0, return_inverse=True)
    faces = welded[faces.reshape(-1, 3)]
    return vertices, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def _moved(part: _Part, shift: ArrayLike, turn: Array | None = None) -> _Part:
    return (part[0] if turn is None else part[0] @ turn.T) + shift, part[1]


def _joined(parts: Sequence[_Part]) -> _Part:
    firsts = np.cumsum([0, *(len(vertices) for vertices, _ in parts)])
    faces = [part[1] + first for part, first in zip(parts, firsts, strict=False)]
    return np.vstack([vertices for vertices, _ in parts]), np.vstack(faces)
