"""Training a residual through a simulator that has no derivatives.

Each round replays the windows with small force pulses added, which shows how their errors depend
on the force at each moment. The network is trained against that local model, and the step is kept
only as far as a true replay bears it out. Any sensor, effect or contact may lie in between.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np

from realgap.arrays import Array
from realgap.descent import descent
from realgap.effects.learned.effect import Learned
from realgap.effects.learned.network import Layers, familiarity, forward
from realgap.identification.learning.blocks import OVERLAP, Blocks, thinned
from realgap.identification.learning.layout import numbers, rescaled, speed_moved_by, with_layers
from realgap.identification.learning.probe import KNOTS, Trials, pulse
from realgap.identification.learning.scoring import share_of, window_squares
from realgap.identification.windows import Windows
from realgap.parameters.names import whole
from realgap.worlds import Twin, Worlds
from realgap.worlds.assembly import assemble

_SIZE = 0.2  # an output of 1, as a share of the force that the logged accelerations take
_PULSE = 0.1  # in units of an output
_SIMULATIONS = 1600  # of a window in each round, where that leaves enough windows
_WINDOWS = (48, 120)  # the fewest and the most
_POINTS = 50  # along a window at which the network is trained, roughly
_UPDATES = 300  # in a round
_BATCH = 24  # windows
_RATE = 6e-3
_DAMPING = 0.05  # the first price on a change in force, beside its usual effect on the errors


def train_grey(
    twin: Twin,
    blank: Learned,
    blocks: Blocks,
    rounds: int,
    generator: np.random.Generator,
    advance: Callable[[], object],
) -> tuple[Learned, float]:
    """The residual that does best on the left-out blocks, and its gap there beside the twin's."""
    network = replace(
        blank, box="grey", sizes=numbers(_SIZE * _inertias(twin, blank) * blank.sizes)
    )
    count = int(np.clip(_SIMULATIONS // (KNOTS * len(network.outputs)), *_WINDOWS))
    train, choose = Trials(twin, thinned(blocks.train, count)), Trials(twin, blocks.choose)
    # The twin's own effects may change a command before the network sees it.
    network = rescaled(network, train.listen(network)[1])
    white = window_squares(choose.windows, choose.predict(network))
    predicted, seen = train.listen(network)
    train.coarsen(network, predicted)
    descend, damping = descent(_loss, _UPDATES, _RATE), _DAMPING
    best = (network, 1.0)
    for turn in range(rounds):
        if turn and len(blocks.train) > OVERLAP * count:  # more log than one round can cover
            rows = generator.choice(len(blocks.train), count, replace=False)
            train.windows = blocks.train.only(np.sort(rows))
            predicted, seen = train.listen(network)
        size = _PULSE * (-1) ** turn  # a joint that sticks answers a push and a pull differently
        slopes = train.slopes(network, size)
        local = _local_model(train.windows, predicted, slopes, seen, network, damping)
        before = [np.array(layer) for layer in network.layers]
        rows = generator.integers(len(seen), size=(_UPDATES, _BATCH))
        after = descend(before, None, local, rows)[0]
        squares = window_squares(train.windows, predicted)
        for step in (1.0, 0.5, 0.2):
            tried = with_layers(
                network, [a + step * (b - a) for a, b in zip(before, after, strict=True)]
            )
            outcome = train.listen(tried)
            if share_of(window_squares(train.windows, outcome[0]), squares) < 1:
                network, (predicted, seen) = tried, outcome
                damping /= 2
                break
            damping *= 4
        share = float(share_of(window_squares(choose.windows, choose.predict(network)), white))
        if share < best[1]:
            best = (network, share)
        advance()
    return best


def _inertias(twin: Twin, network: Learned) -> Array:
    """What each output has to accelerate, in the model's pose."""
    model, state = Worlds(twin.robot, twin.spread.best).model_of(0), assemble(twin.robot).state
    return model.dof_M0[[state[speed_moved_by(name)].slot for name in network.outputs]]


def _local_model(
    windows: Windows, predicted: Array, slopes: Array, seen: Array, network: Learned, damping: float
) -> dict[str, Array]:
    """Each window's cost as a quadratic in the heights of the pulses."""
    sound = np.isfinite(slopes.sum(axis=(0, 2, 3)) + seen.sum(axis=(1, 2)))  # did not blow up
    weights = _weights(windows, predicted) * sound[:, None, None]
    errors = (np.nan_to_num(predicted - windows.measured) * weights).reshape(len(windows), -1, 1)
    slopes = (np.nan_to_num(slopes) * weights).reshape(len(slopes), len(windows), -1).swapaxes(0, 1)
    curvature = slopes @ slopes.swapaxes(1, 2)
    usual = (
        np.einsum("wii->wi", curvature).reshape(len(windows), KNOTS, -1).sum(axis=1).mean(axis=0)
    )
    stride = max(1, seen.shape[1] // _POINTS)
    shares = np.arange(0, seen.shape[1], stride) * network.period / windows.seconds
    heights = np.linalg.pinv(pulse(np.arange(KNOTS), shares[:, None]))
    seen = np.where(sound[:, None, None], seen[:, ::stride], 0)
    return {
        "seen": seen,
        "before": network.respond(seen),
        "heights": np.broadcast_to(heights, (len(windows), *heights.shape)),
        "curvature": curvature,
        "gradient": (slopes @ errors)[..., 0],
        "price": np.broadcast_to(damping * usual, (len(windows), len(usual))),
    }


def _weights(windows: Windows, predicted: Array) -> Array:
    """(window, signal, sample): each gap in units of its usual size; a wild one has less say."""
    names = list(dict.fromkeys(map(whole, windows.signals)))
    squares = window_squares(windows, predicted)
    usual = np.sqrt(squares).mean(axis=1, keepdims=True) ** 2 + 1e-24
    weights = 1 / (usual * np.sqrt(np.maximum(squares / usual, 1)) * len(names))
    weights = weights[[names.index(whole(signal)) for signal in windows.signals]].T[..., None]
    return np.sqrt(weights * windows.valid / windows.valid.sum(axis=2, keepdims=True).clip(1))


def _loss(layers: Layers, local: Any) -> Any:
    change = forward(layers, local["seen"]) * familiarity(local["seen"]) - local["before"]
    pulses = (local["heights"] @ change).reshape(len(change), -1)
    slope = jnp.einsum("wij,wj->wi", local["curvature"], pulses) + 2 * local["gradient"]
    price = (local["price"] * (change**2).mean(axis=1)).sum(axis=1)
    return ((slope * pulses).sum(axis=1) + price).mean()
