"""A small neural network, in whichever array library its inputs belong to."""

from collections.abc import Sequence

from realgap.arrays import Array, namespace

Layers = Sequence[Array]
"""Matrices, each with its bias as the last row. The last one also sees the network's inputs."""

_MARGIN = 0.5  # of half an input's range: how far past it the output stays whole
_FADE = 0.5  # and how much further it takes to fall to a third


def forward(layers: Layers, inputs: Array) -> Array:
    """(..., output) from (..., input). Inputs are scaled to span -1 to 1 in the logs."""
    xp, hidden = namespace(inputs), inputs
    for layer in layers[:-1]:
        hidden = xp.tanh(hidden @ layer[:-1] + layer[-1])
    return xp.concat([hidden, inputs], axis=-1) @ layers[-1][:-1] + layers[-1][-1]


def familiarity(inputs: Array) -> Array:
    """(..., 1): 1 where the logs have been, and falling smoothly to 0 beyond."""
    xp = namespace(inputs)
    beyond = xp.maximum(xp.abs(inputs) - 1 - _MARGIN, 0) / _FADE
    return xp.exp(-xp.sum(beyond**2, axis=-1, keepdims=True))
