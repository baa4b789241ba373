"""Pictures with the right answer for each cell, and the loss that holds the network to them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from realgap.arrays import Array
from realgap.vision.locating.runner.matching import PARTS, SPOT, SPOT_CENTRE
from realgap.vision.locating.runner.voting import CELL, CORE, RADIUS, cell_centres

SIDE = 224  # px, of a training picture
UNKNOWN = 255  # in place of a part, where nothing is taught
_CELLS = cell_centres(SIDE // CELL, SIDE // CELL)
_FRINGE = 0.8  # radii from the centre, where the right presence has fallen to 0
_ENOUGH = 0.35  # of an object must show; less is neither the object nor something else
_SAMPLED = 0, round(2 * SPOT_CENTRE)  # pixels of a spot, down and across


class Instance(NamedTuple):
    """One object in a training picture."""

    pixel: Array  # of its centre
    radius: float  # px
    visible: float = 1.0  # 0 for one that teaches nothing


class Answers(NamedTuple):
    """Each is (row, column, ...) for one picture, or has the pictures as a first axis."""

    presence: Array  # from 1 in an object's core to 0 beyond its fringe
    counted: Array  # 0 where nothing is taught
    vote: Array  # (3,): the way to the centre in RADIUS, and the logarithm of the radius
    parts: Array  # by spots, (4,): the part that each of four pixels shows, from 1, or 0


class Lessons(NamedTuple):
    inputs: Array  # as `network.inputs` gives them
    answers: Answers

    def rows(self, chosen: Array) -> "Lessons":
        return Lessons(self.inputs[chosen], Answers(*(part[chosen] for part in self.answers)))


def answers_for(instances: Sequence[Instance], parts: Array) -> Answers:
    """The right answers in a picture, given the part in each of its pixels."""
    presence, counted = (
        np.zeros(_CELLS.shape[:2], np.float32),
        np.ones(_CELLS.shape[:2], np.float32),
    )
    vote = np.zeros((*presence.shape, 3), np.float32)
    for pixel, radius, visible in instances:
        ways = pixel - _CELLS
        apart = np.linalg.norm(ways, axis=-1) / radius
        if visible < _ENOUGH:
            counted[apart < _FRINGE] = 0
            continue
        own = ((_FRINGE - apart) / (_FRINGE - CORE)).clip(0, 1)
        mine = own > presence
        presence[mine] = own[mine]
        vote[mine, :2], vote[mine, 2] = ways[mine] / RADIUS, np.log(radius / RADIUS)
    spots = [parts[row::SPOT, column::SPOT] for row in _SAMPLED for column in _SAMPLED]
    return Answers(presence, counted, vote, np.stack(spots, -1))


def mistakes(votes: Any, parts: Any, right: Answers) -> Any:
    """The loss of a batch's answers."""
    # Most cells are plainly empty, so each counts by how wrong it is (a quality focal loss).
    wrong = jnp.abs(jax.nn.sigmoid(votes[..., 0]) - right.presence)
    found = (
        right.counted * wrong * optax.sigmoid_binary_cross_entropy(votes[..., 0], right.presence)
    )
    # A cell says how far off its vote may be, and is believed accordingly (a Laplace likelihood).
    apart = jnp.sqrt(jnp.sum((votes[..., 1:3] - right.vote[..., :2]) ** 2, axis=-1) + 1e-4)
    apart += 2 * jnp.abs(votes[..., 3] - right.vote[..., 2])
    scale = jnp.exp(votes[..., 4].clip(-4, 2))
    placed = (apart / scale + jnp.log(scale)) * jax.lax.stop_gradient(jnp.sqrt(scale))
    shown = sum(right.parts[..., [pixel]] == np.arange(1 + PARTS) for pixel in range(4)) / 4
    named = -jnp.sum(shown * jax.nn.log_softmax(parts))
    weights = right.presence * right.counted
    total = 2 * found.sum() + 0.5 * jnp.sum(weights * placed) + 0.5 * named
    return total / (weights.sum() + len(weights))
