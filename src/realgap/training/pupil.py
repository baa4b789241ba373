"""A network that learns to give the commands that it is shown."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np

from realgap.arrays import Array
from realgap.descent import descent
from realgap.tasks.policy import NeuralPolicy, through
from realgap.training.learner import network

_UPDATES = 6000  # over all lessons
_ROWS = (50, 256)  # the updates in one compiled call, and the steps in each
_RATE = 0.003
_MOST_PASSES = 400  # over a small lesson


class Pupil:
    """Each of its `lessons` adds to what it has been shown. The first sets its inputs' scale."""

    def __init__(
        self,
        policy: NeuralPolicy,
        sizes: Sequence[int],
        lessons: int,
        generator: np.random.Generator,
    ) -> None:
        self._policy, self._sizes, self._generator = policy, sizes, generator
        self._updates = _UPDATES // lessons
        self._shown: list[tuple[Array, Array]] = []

    def learn(self, features: Array, shares: Array) -> NeuralPolicy:
        policy, generator, chunk = self._policy, self._generator, math.prod(_ROWS)
        if not policy.layers:
            deviation = features.std(axis=0)
            # An input that never moved may do so later, and `observe` scales it to about 1.
            deviation[deviation < 1e-6] = 1.0
            layers = network([features.shape[1], *self._sizes, shares.shape[1]], 0.01, generator)
            layers[0] *= 0.3
            layers[-1][-1] = shares.mean(axis=0)
            policy = replace(
                policy, mean=features.mean(axis=0), deviation=deviation, layers=tuple(layers)
            )
        self._shown.append((policy.normalised(features), shares))
        data = [np.vstack(part, dtype=np.float32) for part in zip(*self._shown, strict=True)]
        calls = max(min(self._updates // _ROWS[0], _MOST_PASSES * len(data[0]) // chunk), 4)
        layers, state, places = list(policy.layers), None, np.arange(chunk).reshape(_ROWS)
        for call in range(calls):
            rows = generator.integers(len(data[0]), size=chunk)
            batch = [part[rows] for part in data]
            layers, state = _descend(layers, state, batch, places, 1 - call / calls)
        self._policy = replace(policy, layers=tuple(layer.astype(float) for layer in layers))
        return self._policy


def _loss(layers: Sequence[Array], batch: Any) -> Any:
    features, shares = batch
    return jnp.square(through(layers, features) - shares).mean()


_descend = descent(_loss, None, _RATE, decay=0.01)  # compiled once for each shape of network
