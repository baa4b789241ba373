"""The locator's network, written once for JAX, which trains it, and for ONNX, which runs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import jax.numpy as jnp
import numpy as np
import onnx

from realgap.arrays import Array
from realgap.deployment.tracing.graph import Graph, Value, joined
from realgap.vision.backbone import Backbone, channels_first
from realgap.vision.locating.runner import CELL

ANSWERS = 9  # a cell's vote, and whether it shows the object, which only helps learning
WIDTH = 128
_NARROW, _REACHES = 64, (1, 2, 1)  # of each residual block: its inner width, and its dilation
_STEM = 32, 48  # widths at every 4th and 8th pixel, where there is no backbone
_LEVELS = 60.0  # a feature is kept as one byte: its square root times this
_COLOURS = 4  # px in a side of the squares whose mean colours go with the backbone's features


@dataclass(frozen=True, eq=False)
class Network:
    """Layers on top of a frozen backbone, or on the pixels themselves."""

    backbone: Backbone | None
    layers: Sequence[Array]  # kernels (row, column, in, out), each followed by its bias
    mean: Array  # of each of `inputs`' channels
    scatter: Array

    @classmethod
    def fresh(cls, backbone: Backbone | None, sample: Array, seed: int) -> "Network":
        """An untrained one, scaled to a `sample` of `inputs`."""
        rng, layers, channels = np.random.default_rng(seed), [], sample.shape[-1]

        def add(size: int, entering: int, leaving: int, gain: float = 2.0) -> None:
            scale = np.sqrt(gain / (size * size * entering))
            layers.extend(
                [rng.normal(0, scale, (size, size, entering, leaving)), np.zeros(leaving)]
            )

        if backbone is None:
            add(1, 16 * channels, _STEM[0])
            add(1, 4 * _STEM[0], _STEM[1])
            add(3, _STEM[1], _STEM[1], 0.5)
            channels = 4 * _STEM[1]
        add(1, channels, WIDTH, 1.0)
        for _ in _REACHES:
            add(1, WIDTH, _NARROW)
            add(3, _NARROW, _NARROW)
            add(1, _NARROW, WIDTH, 0.1)
        add(1, WIDTH, ANSWERS, 0.01)
        layers[-1][[0, 4, 8]] = -2.0, -1.0, -2.0
        flat = sample.reshape(-1, sample.shape[-1]).astype(np.float32)
        # A channel that hardly stirs in renders must not be made loud for photos.
        scatter = np.hypot(flat.std(axis=0), flat.std(axis=0).mean() / 2 + 1e-3)
        return cls(backbone, layers, flat.mean(axis=0), scatter)

    def answers(self, layers: Sequence[Array], given: Array, kept: Any = 1.0) -> tuple[Any, Any]:
        """In JAX, the answers to a batch of `inputs`, and the first features of each cell.

        `kept` scales the channels, to drop some in training.
        """
        flow = (given.astype(jnp.float32) - self.mean) * (kept / self.scatter)
        return _through(flow, layers, self.backbone is None, _multiplied, _relu, _folded)

    def exported(self) -> onnx.ModelProto:
        """From "pictures", RGB from 0 to 255 with sides that 16 divides, to "votes"."""
        graph = Graph()
        pictures = Value(graph, "pictures")
        flow = pictures.then("Transpose", perm=(0, 3, 1, 2))
        if self.backbone is not None:
            fine, coarse = self.backbone.applied(channels_first(pictures))
            square = (_COLOURS, _COLOURS)
            colours = flow.then("AveragePool", kernel_shape=square, strides=square)
            roots = joined([coarse, _to_depth(fine, 2)]).then("Sqrt") * np.array(_LEVELS, "f")
            flow = joined([roots, _to_depth(colours, CELL // _COLOURS)])
        flow = (flow - self.mean[:, None, None]) / self.scatter[:, None, None]
        parts = _convolved, lambda value: value.then("Relu"), _to_depth
        votes = _through(flow, self.layers, self.backbone is None, *parts)[0].columns(
            0, ANSWERS - 1
        )
        shape = "cell_rows", "cell_columns", ANSWERS - 1
        outputs = {"votes": (votes.then("Transpose", perm=(0, 2, 3, 1)), shape)}
        return graph.model({"pictures": ("rows", "columns", 3)}, outputs, "locator")


def inputs(backbone: Backbone | None, pictures: Array) -> Array:
    """What the trained layers take, as bytes. It is computed once, and learned from many times."""
    if backbone is None:
        return pictures
    fine, coarse = backbone.features(pictures)
    roots = np.sqrt(np.concatenate([coarse, _folded(fine, 2)], -1)) * _LEVELS
    tall = pictures.reshape(-1, *pictures.shape[2:])
    small = cv2.resize(tall, None, fx=1 / _COLOURS, fy=1 / _COLOURS, interpolation=cv2.INTER_AREA)
    colours = _folded(small.reshape(len(pictures), -1, *small.shape[1:]), CELL // _COLOURS)
    return np.concatenate([np.rint(roots.clip(0, 255)).astype(np.uint8), colours], -1)


def _through(
    flow: Any,
    layers: Sequence[Array],
    stem: bool,
    convolved: Callable[[Any, Array, Array, int], Any],
    relu: Callable[[Any], Any],
    folded: Callable[[Any, int], Any],
) -> tuple[Any, Any]:
    waiting = iter(layers)

    def layer(flow: Any, reach: int = 1) -> Any:
        return convolved(flow, next(waiting), next(waiting), reach)

    if stem:
        flow = relu(layer(folded(relu(layer(folded(flow, 4))), 2)))
        flow = folded(relu(flow + layer(flow)), 2)
    flow = first = relu(layer(flow))
    for reach in _REACHES:
        flow = flow + layer(relu(layer(relu(layer(flow)), reach)))
    return layer(relu(flow)), first


def _relu(flow: Any) -> Any:
    return jnp.maximum(flow, 0.0)


def _multiplied(flow: Any, kernel: Array, bias: Array, reach: int) -> Any:
    """A convolution as one product, which on a CPU is many times faster than XLA's own."""
    (count, rows, columns, _), size = flow.shape, len(kernel)
    if size > 1:
        wide = jnp.pad(flow, ((0, 0), (reach, reach), (reach, reach), (0, 0)))
        starts = range(0, size * reach, reach)
        flow = jnp.concatenate(
            [wide[:, row : row + rows, left : left + columns] for row in starts for left in starts],
            -1,
        )
    product = flow.reshape(count * rows * columns, -1) @ kernel.reshape(-1, len(bias))
    return (product + bias).reshape(count, rows, columns, -1)


def _folded(flow: Any, side: int) -> Any:
    """Each square of `side` becomes one place with that many more channels."""
    count, rows, columns, channels = flow.shape
    squares = flow.reshape(count, rows // side, side, columns // side, side, channels)
    return squares.swapaxes(2, 3).reshape(count, rows // side, columns // side, -1)


def _convolved(flow: Value, kernel: Array, bias: Array, reach: int) -> Value:
    parts = np.asarray(kernel, np.float32).transpose(3, 2, 0, 1), np.asarray(bias, np.float32)
    return flow.then("Conv", *parts, dilations=(reach,) * 2, pads=(len(kernel) // 2 * reach,) * 4)


def _to_depth(flow: Value, side: int) -> Value:
    return flow.then("SpaceToDepth", blocksize=side)
