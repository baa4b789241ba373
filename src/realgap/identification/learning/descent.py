"""Adam on a network's layers, many updates to one compiled call."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import optax

from realgap.arrays import Array
from realgap.effects.learned.network import Layers

_DECAY = 0.1


def descent(
    loss: Callable[[Layers, Any], Any], updates: int, rate: float
) -> Callable[[Layers, Any, Any, Array], tuple[Layers, Any]]:
    """A function of the layers, the optimiser's state (None at first), the data and `rows`.

    It makes one update for each batch in `rows`, (update, row), and returns the new layers and
    state. The step size rises to `rate`, and falls again by the last of `updates`.
    """
    schedule = optax.warmup_cosine_decay_schedule(0.0, rate, updates // 20 + 1, updates, rate / 30)
    optimiser = optax.chain(
        optax.zero_nans(),
        optax.clip_by_global_norm(1.0),
        optax.adamw(schedule, b2=0.99, weight_decay=_DECAY),
    )
    optimiser = optax.flatten(optimiser)

    @jax.jit
    def run(layers: Layers, state: Any, data: Any, rows: Array) -> tuple[Layers, Any]:
        def update(carried: Any, batch: Array) -> tuple[Any, None]:
            slopes = jax.grad(loss)(carried[0], jax.tree.map(lambda array: array[batch], data))
            change, state = optimiser.update(slopes, carried[1], carried[0])
            return (optax.apply_updates(carried[0], change), state), None

        return jax.lax.scan(update, (layers, state), rows)[0]

    # JAX compiles each operation outside `run` on its own, which is slow. So NumPy does those.
    def descend(layers: Layers, state: Any, data: Any, rows: Array) -> tuple[Layers, Any]:
        layers = [np.asarray(layer, np.float32) for layer in layers]
        if state is None:
            shapes = jax.eval_shape(optimiser.init, layers)
            state = jax.tree.map(lambda like: np.zeros(like.shape, like.dtype), shapes)
        return jax.device_get(run(layers, state, data, rows))

    return descend
