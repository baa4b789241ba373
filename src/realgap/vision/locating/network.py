"""The locator's network, written once for JAX, which trains it, and for ONNX, which runs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np

from realgap.arrays import Array
from realgap.deployment.tracing.graph import Value, joined
from realgap.vision.backbone import COARSE
from realgap.vision.locating.eye import Eye
from realgap.vision.locating.runner.matching import PARTS

WIDTH = 128  # of a cell's features
_VOTE = 5
_NARROW, _REACHES = 64, (1, 2)  # of each residual block: its inner width, and its dilation
_STEM = 32, 48  # widths at every 4th and 8th pixel, where there is no backbone


@dataclass(frozen=True, eq=False)
class Network:
    """Layers on top of an eye, which is not trained."""

    eye: Eye
    layers: Sequence[Array]  # kernels (row, column, in, out), each followed by its bias
    mean: Array  # of each channel of the eye's
    scatter: Array

    @classmethod
    def fresh(cls, eye: Eye, sample: Array, seed: int) -> "Network":
        """An untrained one, scaled to a `sample` of what the eye gives."""
        rng, layers, channels = np.random.default_rng(seed), [], sample.shape[-1]

        def add(size: int, entering: int, leaving: int, gain: float = 2.0) -> None:
            kernel = rng.normal(size=(size, size, entering, leaving))
            layers.extend([kernel * np.sqrt(gain / (size * size * entering)), np.zeros(leaving)])

        if eye.backbone is None:
            add(1, 16 * channels, _STEM[0])
            add(1, 4 * _STEM[0], _STEM[1])
            add(3, _STEM[1], _STEM[1], 0.5)
        add(1, (channels - COARSE) // 4 if eye.backbone else _STEM[1], _NARROW)
        add(1, 4 * _NARROW + (COARSE if eye.backbone else 0), WIDTH, 1.0)
        for _ in _REACHES:
            add(1, WIDTH, _NARROW)
            add(3, _NARROW, _NARROW)
            add(1, _NARROW, WIDTH, 0.1)
        add(1, WIDTH, _VOTE, 0.01)
        layers[-1][[0, 4]] = -2.0, -1.0
        add(1, WIDTH, 4 * _NARROW, 1.0)
        add(1, _NARROW, _NARROW, 1.0)
        add(1, _NARROW, 1 + PARTS, 0.1)
        layers[-1][0] = 5.0
        flat = sample.reshape(-1, channels).astype(np.float32)
        # A channel that hardly stirs in renders must not be made loud for photos.
        scatter = np.hypot(flat.std(axis=0), flat.std(axis=0).mean() / 2 + 1e-3)
        return cls(eye, layers, flat.mean(axis=0), scatter)

    @property
    def stem(self) -> int:
        """How many of the layers come before the details."""
        return 0 if self.eye.backbone else 6

    def answers(self, layers: Sequence[Array], seen: Array, kept: Any = 1.0) -> "Answer":
        """In JAX, for a batch from the eye. `kept` scales the channels, to drop some."""
        flow = (seen.astype(jnp.float32) - self.mean) * (kept / self.scatter)
        if self.eye.backbone is None:
            return _through(flow, None, layers, _JAX)
        return _through(_unfolded(flow[..., COARSE:], 2), flow[..., :COARSE], layers, _JAX)

    def applied(self, pictures: Value) -> "Answer":
        """In an ONNX graph, with channels first."""
        fine, coarse = self.eye.applied(pictures)
        mean, scatter = self.mean[:, None, None], self.scatter[:, None, None]
        if coarse is None:
            return _through((fine - mean) / scatter, None, self.layers, _ONNX)
        fine = _ONNX.unfolded((fine - mean[COARSE:]) / scatter[COARSE:], 2)
        return _through(fine, (coarse - mean[:COARSE]) / scatter[:COARSE], self.layers, _ONNX)


class Answer(NamedTuple):
    votes: Any  # by cells
    parts: Any  # by spots: the logits of clutter, and of each part
    features: Any  # by cells, from which both are made
    details: Any  # by spots: the features that the layers start from


class _Operations(NamedTuple):
    convolved: Callable[[Any, Array, Array, int], Any]
    relu: Callable[[Any], Any]
    folded: Callable[[Any, int], Any]  # each square becomes one place with more channels
    unfolded: Callable[[Any, int], Any]
    joined: Callable[[list[Any]], Any]


def _through(fine: Any, coarse: Any, layers: Sequence[Array], operations: _Operations) -> Answer:
    waiting, (convolved, relu, folded, unfolded, together) = iter(layers), operations

    def layer(flow: Any, reach: int = 1) -> Any:
        return convolved(flow, next(waiting), next(waiting), reach)

    if coarse is None:
        fine = relu(layer(folded(relu(layer(folded(fine, 4))), 2)))
        fine = relu(fine + layer(fine))
    details, fine = fine, relu(layer(fine))
    flow = relu(layer(folded(fine, 2) if coarse is None else together([folded(fine, 2), coarse])))
    for reach in _REACHES:
        flow = flow + layer(relu(layer(relu(layer(flow)), reach)))
    flow = relu(flow)
    return Answer(layer(flow), layer(relu(unfolded(layer(flow), 2) + layer(fine))), flow, details)


def _multiplied(flow: Any, kernel: Array, bias: Array, reach: int) -> Any:
    """A convolution as one product, which on a CPU is many times faster than XLA's own."""
    (count, rows, columns, _), size = flow.shape, len(kernel)
    if size > 1:
        wide = jnp.pad(flow, ((0, 0), (reach, reach), (reach, reach), (0, 0)))
        starts = range(0, size * reach, reach)
        moved = [
            wide[:, top : top + rows, left : left + columns] for top in starts for left in starts
        ]
        flow = jnp.concatenate(moved, -1)
    product = flow.reshape(count * rows * columns, -1) @ kernel.reshape(-1, len(bias))
    return (product + bias).reshape(count, rows, columns, -1)


def _folded(flow: Any, side: int) -> Any:
    count, rows, columns, channels = flow.shape
    squares = flow.reshape(count, rows // side, side, columns // side, side, channels)
    return squares.swapaxes(2, 3).reshape(count, rows // side, columns // side, -1)


def _unfolded(flow: Any, side: int) -> Any:
    count, rows, columns, _ = flow.shape
    squares = flow.reshape(count, rows, columns, side, side, -1)
    return squares.swapaxes(2, 3).reshape(count, rows * side, columns * side, -1)


def _convolved(flow: Value, kernel: Array, bias: Array, reach: int) -> Value:
    parts = np.asarray(kernel, np.float32).transpose(3, 2, 0, 1), np.asarray(bias, np.float32)
    return flow.then("Conv", *parts, dilations=(reach,) * 2, pads=(len(kernel) // 2 * reach,) * 4)


_JAX = _Operations(
    _multiplied,
    lambda flow: jnp.maximum(flow, 0.0),
    _folded,
    _unfolded,
    lambda flows: jnp.concatenate(flows, -1),
)
_ONNX = _Operations(
    _convolved,
    lambda flow: flow.then("Relu"),
    lambda flow, side: flow.then("SpaceToDepth", blocksize=side),
    lambda flow, side: flow.then("DepthToSpace", blocksize=side),
    joined,
)
