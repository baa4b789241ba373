"""Adam on a network's layers, many updates to one compiled call."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
import optax

from realgap.arrays import Array

Layers = Sequence[Array]


def descent(
    loss: Callable[[Layers, Any], Any], updates: int | None, rate: float, decay: float = 0.1
) -> Callable[..., tuple[list[Array], Any]]:
    """A function of the layers, the optimiser's state (arrays; None at first), data and `rows`.

    It makes one update for each batch in `rows`, (update, row), and returns the new layers and
    state. The step size rises to `rate`, and falls again by the last of `updates`. Without
    `updates` it is steady, and a fifth argument scales it. Layers that are JAX's own arrays stay
    on their device.
    """
    schedule = optax.constant_schedule(rate)
    if updates:
        warm_up = updates // 20 + 1
        schedule = optax.warmup_cosine_decay_schedule(0.0, rate, warm_up, updates, rate / 30)
    optimiser = optax.chain(
        optax.zero_nans(),
        optax.clip_by_global_norm(1.0),
        optax.adamw(schedule, b2=0.99, weight_decay=decay),
    )
    optimiser = optax.flatten(optimiser)

    @jax.jit
    def run(layers: Layers, state: Any, data: Any, rows: Array, pace: float) -> tuple[Layers, Any]:
        def update(carried: Any, batch: Array) -> tuple[Any, None]:
            slopes = jax.grad(loss)(carried[0], jax.tree.map(lambda array: array[batch], data))
            change, state = optimiser.update(slopes, carried[1], carried[0])
            change = jax.tree.map(lambda part: pace * part, change)
            return (optax.apply_updates(carried[0], change), state), None

        state = jax.tree.unflatten(jax.tree.structure(optimiser.init(layers)), state)
        layers, state = jax.lax.scan(update, (layers, state), rows)[0]
        return layers, jax.tree.leaves(state)

    # JAX compiles each operation outside `run` on its own, which is slow. So NumPy does those.
    def descend(
        layers: Layers, state: Any, data: Any, rows: Array, pace: float = 1.0
    ) -> tuple[list[Array], Any]:
        device = layers[0].device if isinstance(layers[0], jax.Array) else None
        layers = list(layers) if device else [np.asarray(layer, np.float32) for layer in layers]
        if state is None:
            shapes = jax.tree.leaves(jax.eval_shape(optimiser.init, layers))
            state = [np.zeros(like.shape, like.dtype) for like in shapes]
            state = jax.device_put(state, device) if device else state
        result = run(layers, state, data, rows, float(pace))
        return result if device else jax.device_get(result)

    return descend
