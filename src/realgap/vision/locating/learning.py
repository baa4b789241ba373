"""Turning pictures into lessons, and lessons into better layers."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from realgap.arrays import Array
from realgap.descent import Layers, descent
from realgap.parallel.pieces import side_by_side
from realgap.progress import progress
from realgap.vision.locating.eye import Eye
from realgap.vision.locating.lessons import SIDE, Answers, Lessons, mistakes
from realgap.vision.locating.network import Network

BATCH = 8  # pictures in an update
_AT_ONCE = 4  # pictures through the backbone
_UPDATES = 40  # in one compiled call
_DROPPED = 0.1  # of the backbone's features, so that no few of them are relied on

Source = Callable[[range], tuple[Array, Sequence[Answers]]]
"""From the numbers of pictures to those pictures and their answers."""


def lessons_from(
    source: Source, count: int, eye: Eye, doing: str, *, here: bool = False
) -> Lessons:
    """The first `count` pictures of a source, as the eye sees them. One that reads files must
    stay `here`."""
    shape = eye(np.zeros((1, SIDE, SIDE, 3))).shape[1:]
    seen, answers = np.empty((count, *shape), np.uint8), list[Answers]()

    def made(numbers: range) -> tuple[Array, Sequence[Answers]]:
        pictures, own = source(numbers)
        return eye(pictures), own

    batches = [range(count)[first : first + _AT_ONCE] for first in range(0, count, _AT_ONCE)]
    for pictures, own in side_by_side(made, batches, doing, "batch", here=here):
        seen[len(answers) : len(answers) + len(own)] = pictures
        answers += own
    return Lessons(seen, Answers(*map(np.array, zip(*answers, strict=True))))


def learned(
    layers: Layers,
    loss: Callable[[Layers, Any], Any],
    courses: Sequence[Lessons],
    updates: int,
    rate: float,
    seed: int,
    doing: str,
) -> list[Array]:
    """The layers after about so many updates, each on an equal part of every course.

    `loss` takes the layers, and for each course its lessons and the scales of their channels.
    """
    # XLA splits a long sum among its threads, so their number must not follow the cores'. JAX reads
    # this once, before the process's first computation.
    os.environ.setdefault("PJRT_NPROC", "2")
    rng, calls = np.random.default_rng([seed, 3]), -(-updates // _UPDATES)
    each = _UPDATES * BATCH // len(courses)
    orders = [_shuffled(len(course.inputs), calls * each, rng) for course in courses]
    channels = courses[0].inputs.shape[-1]
    dropped = _DROPPED if channels > 3 else 0.0
    descend, state, result = descent(loss, calls * _UPDATES, rate, decay=0.05), None, list(layers)
    with progress(doing, calls, "round") as advance:
        for call in range(calls):
            kept = rng.random((len(courses), each, 1, 1, channels)) >= dropped
            data = [
                (course.rows(order[call * each :][:each]), (own / (1 - dropped)).astype(np.float32))
                for course, order, own in zip(courses, orders, kept, strict=True)
            ]
            result, state = descend(result, state, data, np.arange(each).reshape(_UPDATES, -1))
            advance()
    return result


def taught(network: Network, fixed: list[Array], layers: Layers, batches: Any) -> Any:
    """The loss of each course's answers, by the `fixed` layers and then the trained ones."""
    total = 0.0
    for batch, kept in batches:
        answer = network.answers([*fixed, *layers], batch.inputs, kept)
        total += mistakes(answer.votes, answer.parts, batch.answers)
    return total


def _shuffled(count: int, length: int, rng: np.random.Generator) -> Array:
    return np.concatenate([rng.permutation(count) for _ in range(-(-length // count))])
