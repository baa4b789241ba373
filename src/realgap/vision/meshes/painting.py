"""Every way of colouring a mesh, as the one that the renderer knows: a single texture."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from realgap.arrays import Array

GREY = np.full((2, 2, 3), 180, np.uint8)
WIDEST = 2048  # texels


class Paint(NamedTuple):
    uv: Array  # (face, 3, 2), from the image's top left corner; it repeats beyond 0 and 1
    image: Array  # uint8 (row, column, 3)

    def at(self, faces: Array, weights: Array) -> Array:
        """The colours at points that are given by a face, and by weights for its three corners."""
        size = np.array(self.image.shape[1::-1])
        texels = np.einsum("pc,pcx->px", weights, self.uv[faces]) * size - 0.5
        corner = np.floor(texels).astype(int)
        (u, v), colours = (texels - corner).T, np.zeros((len(faces), 3))
        for step, share in zip(
            ((0, 0), (1, 0), (0, 1), (1, 1)),
            ((1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v),
            strict=True,
        ):
            columns, rows = ((corner + step) % size).T
            colours += share[:, None] * self.image[rows, columns]
        return colours


def wrapped(vertices: Array, faces: Array) -> Array:
    """Texture coordinates that project any picture onto each side of a shape."""
    corners = (vertices[faces] - vertices.min(axis=0)) / np.ptp(vertices, axis=0).max()
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    across = np.array([[1, 2], [0, 2], [0, 1]])[np.abs(normals).argmax(axis=1)]
    return 0.01 + 0.98 * np.take_along_axis(corners, across[:, None], axis=2)


def block_weights(side: int) -> Array:
    """(texel, 3): where on its triangle each texel of a block lies. Half lie beyond it."""
    rows, columns = np.mgrid[:side, :side].reshape(2, -1) / (side - 1)
    return np.stack([1 - rows - columns, columns, rows], axis=1)


def baked(texels: Array) -> Paint:
    """A square block for each face, from (face, texel, 3) colours as `block_weights` orders them.

    A face's corners lie on the centres of texels, so no colour bleeds in from the next block.
    """
    count, side = len(texels), math.isqrt(texels.shape[1])
    across = math.ceil(math.sqrt(count))
    blocks = np.zeros((across * across, side * side, 3), np.uint8)
    blocks[:count] = np.rint(texels).clip(0, 255)
    image = blocks.reshape(across, across, side, side, 3).swapaxes(1, 2)
    rows, columns = np.divmod(np.arange(count), across)
    corners = np.array([[0, 0], [side - 1, 0], [0, side - 1]]) + 0.5
    uv = (side * np.stack([columns, rows], axis=1)[:, None] + corners) / (across * side)
    return Paint(uv, image.reshape(across * side, across * side, 3))


def from_corners(colours: Array) -> Paint:
    """From (face, 3, 3) colours, which blend across each face as vertex colours do."""
    return baked(block_weights(2) @ colours.astype(float))


def merged(paints: Sequence[Paint]) -> Paint:
    """One texture for the faces of several parts, in their order."""
    if len(paints) == 1:
        return Paint(paints[0].uv, _shrunk(paints[0].image, WIDEST))
    detailed = sum(paint.image.size > GREY.size for paint in paints)
    tiles = [_tile(paint, 2 * WIDEST // (1 + math.isqrt(detailed))) for paint in paints]
    area = sum(tile.image.size // 3 for tile in tiles)
    width = max(math.isqrt(area), *(tile.image.shape[1] for tile in tiles))
    places, x, y, bottom = {}, 0, 0, 0
    for index in sorted(range(len(tiles)), key=lambda index: -len(tiles[index].image)):
        rows, columns, _ = tiles[index].image.shape
        x, y = (x, y) if x + columns <= width else (0, bottom)
        places[index], x, bottom = (x, y), x + columns, max(bottom, y + rows)
    atlas, uv = np.zeros((bottom, width, 3), np.uint8), []
    for index, tile in enumerate(tiles):
        (x, y), (rows, columns, _) = places[index], tile.image.shape
        atlas[y : y + rows, x : x + columns] = tile.image
        uv.append((tile.uv * (columns, rows) + (x, y)) / (width, bottom))
    return Paint(np.concatenate(uv), atlas)


def _tile(paint: Paint, widest: int) -> Paint:
    """The stretch of a repeating image that its faces use, with a border of one texel."""
    uv = paint.uv - np.floor(paint.uv.min(axis=1, keepdims=True))
    repeats = max(float(uv.max()), 1.0)
    image = _shrunk(paint.image, max(int(widest / repeats), 1))
    size = np.array(image.shape[1::-1])
    texels = (uv * size).clip(0, 2 * widest)
    columns, rows = (np.arange(-1, math.ceil(most) + 1) for most in texels.max(axis=(0, 1)))
    tile = image[np.ix_(rows % size[1], columns % size[0])]
    return Paint((texels + 1) / (len(columns), len(rows)), tile)


def _shrunk(image: Array, widest: int) -> Array:
    factor = widest / max(image.shape[:2])
    if factor >= 1:
        return np.ascontiguousarray(image)
    size = [max(round(length * factor), 1) for length in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)
