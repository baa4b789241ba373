"""Things that are like the object without being it, and heaps of things as backgrounds.

Among plain shapes, a scanned object is the only thing with fine detail. A network then learns to
find fine detail, and in a photo it finds that everywhere.
"""

import cv2
import numpy as np
from numpy.random import Generator

from realgap.arrays import Array
from realgap.vision.locating import cutouts
from realgap.vision.locating.canvas import Canvas, turned

_MIDDLE = (cutouts.SIDE - 1) / 2
_SIZE = cutouts.SIDE, cutouts.SIDE
_OWN_COLOURS = 0.4  # of the patchworks keep the object's


def patchwork(objects: Array, others: Array, rng: Generator) -> Array:
    """A cut-out that is put together from torn pieces of the object, and of other things."""
    whole: Array = np.zeros((*_SIZE, 4), np.uint8)
    own = rng.random() < _OWN_COLOURS
    for _ in range(rng.integers(3, 7)):
        source = others if rng.random() < 0.25 else objects
        piece = _torn(source[rng.integers(len(source))], rng)
        if source is objects and not (own and rng.random() < 0.8):
            piece = cv2.transform(piece, _recolouring(piece, rng))
        clear = cv2.merge([255 - piece[..., 3]] * 4)
        whole = cv2.add(cv2.multiply(whole, clear, scale=1 / 255), piece)
    return whole


def heap(background: Array, others: Array, rng: Generator) -> Array:
    """A texture under things of all sizes, most of them small, as in a cluttered room."""
    canvas = Canvas(background)
    few = others[rng.integers(len(others), size=rng.choice((3, 12, 60)))]
    smallest, gain = rng.uniform(4, 12), rng.uniform(0.6, 1.3)
    for _ in range(rng.integers(40, 200)):
        radius = min(smallest / rng.random() ** 0.7, 60)
        long = 1 if rng.random() < 0.7 else rng.uniform(1.5, 3)  # rods, rims and cables
        canvas.paste(
            few[rng.integers(len(few))],
            rng.uniform(0, len(background), 2),
            radius * np.array([long, 1 / long]),
            rng.uniform(0, 2 * np.pi),
            gain=gain * np.exp(rng.normal(0, 0.55)),
        )
    return canvas.picture


def _torn(cutout: Array, rng: Generator) -> Array:
    """A patch from around some point of a cut-out, stretched, turned and moved."""
    solid = np.argwhere(cutout[::3, ::3, 3] > 127)[:, ::-1] * 3
    start = solid[rng.integers(len(solid))] if len(solid) else np.full(2, _MIDDLE)
    end = _MIDDLE + rng.uniform(-20, 20, 2)
    zoom = np.exp(rng.uniform(-0.3, 0.7))
    stretch = turned(rng.uniform(0, 7)) * zoom * np.exp(rng.normal(0, 0.25, 2))
    moved = cv2.warpAffine(cutout, np.column_stack([stretch, end - stretch @ start]), _SIZE)
    inside = np.zeros((*_SIZE, 4), np.uint8)
    sides = np.minimum(rng.uniform(18, 46, 2) * zoom, 60)
    cv2.ellipse(
        inside, (tuple(end), tuple(sides), rng.uniform(0, 180)), (255,) * 4, -1, cv2.LINE_AA
    )
    return cv2.multiply(moved, inside, scale=1 / 255)


def _recolouring(piece: Array, rng: Generator) -> Array:
    """A matrix that keeps the opacity, mixes up the colours, and gives any brightness."""
    matrix, greyed = np.eye(4), rng.random()
    mixed = (1 - greyed) * np.eye(3)[rng.permutation(3)] + greyed / 3
    red, green, blue, opacity = cv2.sumElems(piece)
    level = (red + green + blue + 1) / (3 * opacity + 1)
    gain = min(np.exp(rng.uniform(np.log(0.08), np.log(0.8))) / level, 5)
    matrix[:3, :3] = mixed * gain * np.exp(rng.normal(0, 0.5 * rng.random(), (3, 1)))
    return matrix
