"""The small U-Net of street.py, which gives each pixel a class, and its score."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from realgap.arrays import Array
from realgap.descent import Layers, descent
from realgap.errors import InputError
from realgap.progress import progress

_PATCH = 4  # px. It works on cells of this side, and of twice and four times that
_WIDTHS = (24, 48, 64)  # channels, at those three scales
_HEAD, _BATCH, _RATE, _AT_ONCE = 48, 8, 6e-3, 50


@dataclass(frozen=True, eq=False)
class Segmenter:
    layers: Layers  # each is a matrix whose last row is its bias

    def classes(self, pictures: Array) -> Array:
        """(picture, row, column), of RGB bytes with sides that 16 divides."""
        batches = np.split(pictures, range(_AT_ONCE, len(pictures), _AT_ONCE))
        return np.concatenate([_likeliest(self.layers, batch) for batch in batches])


def train(pictures: Array, classes: Array, count: int, updates: int, seed: int = 0) -> Segmenter:
    """From scratch, on pictures and their mirror images. `classes` run from 0 up to `count`."""
    if pictures.shape[1] % (4 * _PATCH) or pictures.shape[2] % (4 * _PATCH):
        raise InputError(f"a segmenter needs pictures whose sides {4 * _PATCH} divides.")
    rng = np.random.default_rng(seed)
    # Unweighted, people and poles are so few pixels that it pays never to find them.
    weights = (np.bincount(classes.ravel(), minlength=count) / classes.size + 1e-3) ** -0.5
    weights = (weights / weights[classes].mean()).astype(np.float32)
    pictures, classes = (np.concatenate([own, own[:, :, ::-1]]) for own in (pictures, classes))
    cells = _gathered(classes[..., None], _PATCH)
    data, rounds = jax.device_put((pictures, cells, weights[cells])), -(-updates // _AT_ONCE)
    descend, layers, state = _descent(rounds * _AT_ONCE), _drawn(count, rng), None
    with progress("Training the segmenter", rounds, "round") as advance:
        for rows in rng.integers(len(pictures), size=(rounds, _AT_ONCE, _BATCH)):
            layers, state = descend(layers, state, data, rows)
            advance()
    return Segmenter(layers)


def overlaps(found: Array, true: Array, count: int) -> Array:
    """Each class's intersection over union, over all pixels; NaN for one that is in neither."""
    pairs = np.bincount((true.astype(int) * count + found).ravel(), minlength=count**2)
    confusion = pairs.reshape(count, count)
    union = confusion.sum(axis=0) + confusion.sum(axis=1) - confusion.diagonal()
    return confusion.diagonal() / np.where(union, union, np.nan)


@functools.cache
def _descent(updates: int) -> Callable[..., Any]:
    """Compiled once for all seeds."""

    def loss(layers: Layers, batch: Any) -> Any:
        pictures, classes, weights = batch
        scores = _scores(layers, pictures).reshape(*classes.shape, -1)
        true = jax.nn.one_hot(classes, scores.shape[-1])
        return (weights * optax.softmax_cross_entropy(scores, true)).mean()

    return descent(loss, updates, _RATE)


def _drawn(count: int, rng: np.random.Generator) -> list[Array]:
    """In the order in which `_scores` takes them."""
    (fine, middle, coarse), cell = _WIDTHS, _PATCH**2
    shapes = [(3 * cell + 1, fine), (9 * fine, fine), (4 * fine, middle), (9 * middle, middle)]
    shapes += [(4 * middle, coarse), (9 * coarse, coarse), (9 * coarse, coarse)]
    shapes += [(coarse, 4 * middle), (9 * middle, middle), (middle, 4 * fine), (9 * fine, fine)]
    shapes += [(fine + 3 * cell + 1, _HEAD), (_HEAD, count * cell)]
    return [np.pad(rng.normal(0, (2 * a) ** -0.5, (a, b)), ((0, 1), (0, 0))) for a, b in shapes]


def _scores(layers: Layers, pictures: Any) -> Any:
    """(picture, row of cells, column of cells, the cell's pixels × classes)."""
    remaining = iter(layers)

    def dense(flow: Any) -> Any:
        layer = next(remaining)
        return flow @ layer[:-1] + layer[-1]

    def around(flow: Any) -> Any:
        """A 3 × 3 convolution and a skip. On a CPU, XLA's own is far slower inside a scan."""
        (_, rows, columns, _), padded = flow.shape, jnp.pad(flow, ((0, 0), (1, 1), (1, 1), (0, 0)))
        shifted = [padded[:, i : i + rows, j : j + columns] for i in range(3) for j in range(3)]
        return flow + jax.nn.relu(dense(jnp.concatenate(shifted, -1)))

    cells = _gathered(pictures / 64 - 2, _PATCH)
    heights = np.linspace(-2, 2, cells.shape[1], dtype=np.float32)[:, None, None]
    cells = jnp.concatenate([cells, jnp.broadcast_to(heights, (*cells.shape[:3], 1))], -1)
    fine = around(jax.nn.relu(dense(cells)))
    middle = around(dense(_gathered(fine, 2)))
    coarse = around(around(dense(_gathered(middle, 2))))
    middle = around(middle + _scattered(dense(coarse), 2))
    fine = around(fine + _scattered(dense(middle), 2))
    return dense(jax.nn.relu(dense(jnp.concatenate([fine, cells], -1))))


@jax.jit
def _likeliest(layers: Layers, pictures: Any) -> Any:
    scores = _scores(layers, pictures)
    return _scattered(scores.reshape(*scores.shape[:3], _PATCH**2, -1).argmax(-1), _PATCH)[..., 0]


def _gathered(flow: Any, side: int) -> Any:
    """Squares of so many places a side become the channels of one place."""
    count, rows, columns, _ = flow.shape
    split = flow.reshape(count, rows // side, side, columns // side, -1)
    return split.swapaxes(2, 3).reshape(count, rows // side, columns // side, -1)


def _scattered(flow: Any, side: int) -> Any:
    """The inverse of `_gathered`."""
    count, rows, columns, _ = flow.shape
    split = flow.reshape(count, rows, columns, side, -1)
    return split.swapaxes(2, 3).reshape(count, rows * side, columns * side, -1)
