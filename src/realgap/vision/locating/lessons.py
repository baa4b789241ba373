"""Pictures with the right answer for each cell, and the loss that holds the network to them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import jax
import jax.numpy as jnp
import numpy as np
import optax

from realgap.arrays import Array
from realgap.vision.locating.runner import CELL, CORE, RADIUS, cell_centres

SIDE = 224  # px, of a training picture
_CELLS = cell_centres(SIDE // CELL, SIDE // CELL)
_FRINGE = 0.8  # radii from the centre, where the right presence has fallen to 0
_ENOUGH = 0.35  # of an object must show; less is neither the object nor something else


class Instance(NamedTuple):
    """One object in a training picture."""

    pixel: Array  # of its centre
    radius: float  # px
    offset: Array  # (3,), the direction from its centre to its origin, as seen facing it
    visible: float = 1.0  # 0 for one that teaches nothing


class Answers(NamedTuple):
    """Each is (row, column, ...) for one picture, or has the pictures as a first axis."""

    presence: Array  # from 1 in an object's core to 0 beyond its fringe
    counted: Array  # 0 where nothing is taught
    vote: Array  # (2,) the way to the centre in RADIUS, the radius's logarithm, and (3,) the offset
    cover: Array  # the share of the cell that shows the object; -1 if that is not known


class Lessons(NamedTuple):
    inputs: Array  # as `network.inputs` gives them
    answers: Answers

    def rows(self, chosen: Array) -> "Lessons":
        return Lessons(self.inputs[chosen], Answers(*(part[chosen] for part in self.answers)))

    @classmethod
    def joined(cls, parts: Sequence["Lessons"]) -> "Lessons":
        answers = map(np.concatenate, zip(*(part.answers for part in parts), strict=True))
        return cls(np.concatenate([part.inputs for part in parts]), Answers(*answers))


def answers_for(instances: Sequence[Instance], mask: Array | None = None) -> Answers:
    """The right answers in a picture, whose `mask` (row, column) from 0 to 1 shows the objects."""
    presence, counted = np.zeros(_CELLS.shape[:2]), np.ones(_CELLS.shape[:2])
    vote = np.zeros((*presence.shape, 6))
    for pixel, radius, offset, visible in instances:
        ways = pixel - _CELLS
        apart = np.linalg.norm(ways, axis=-1) / radius
        if visible < _ENOUGH:
            counted[apart < _FRINGE] = 0
            continue
        own = ((_FRINGE - apart) / (_FRINGE - CORE)).clip(0, 1)
        mine = own > presence
        presence[mine] = own[mine]
        vote[mine, :2], vote[mine, 2:] = ways[mine] / RADIUS, (np.log(radius / RADIUS), *offset)
    cover = np.full(presence.shape, -1.0)
    if mask is not None:
        cover = cv2.resize(mask, presence.shape, interpolation=cv2.INTER_AREA)
    return Answers(*(part.astype(np.float32) for part in (presence, counted, vote, cover)))


def mistakes(given: Any, right: Answers, offset: float) -> Any:
    """The loss of a batch's answers. `offset` is from the centre to the origin, in radii."""
    entropy = optax.sigmoid_binary_cross_entropy
    # Most cells are plainly empty, so each counts by how wrong it is (a quality focal loss).
    wrong = jnp.abs(jnp.tanh(given[..., 0] / 2) / 2 + 0.5 - right.presence)
    found = right.counted * wrong * entropy(given[..., 0], right.presence)
    known = right.cover >= 0
    covered = known * entropy(given[..., 8], right.cover * known)
    # A cell says how far off its vote may be, and is believed accordingly (a Laplace likelihood).
    apart = _length(given[..., 1:3] - right.vote[..., :2])
    apart += 2 * jnp.abs(given[..., 3] - right.vote[..., 2])
    scale = jnp.exp(given[..., 4].clip(-4, 2))
    placed = (apart / scale + jnp.log(scale)) * jax.lax.stop_gradient(jnp.sqrt(scale))
    turned = min(offset, 1.0) * _length(given[..., 5:8] - right.vote[..., 3:])
    weights = right.presence * right.counted
    total = 3 * found.sum() + 0.5 * covered.sum() + jnp.sum(weights * (placed + 3 * turned))
    return total / (weights.sum() + len(weights))


def _length(ways: Any) -> Any:
    return jnp.sqrt(jnp.sum(ways**2, axis=-1) + 1e-4)
