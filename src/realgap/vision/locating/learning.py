"""Turning pictures into lessons, and lessons into better layers."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from realgap.arrays import Array
from realgap.descent import Layers, descent
from realgap.progress import progress
from realgap.vision.backbone import Backbone
from realgap.vision.locating.lessons import Answers, Lessons
from realgap.vision.locating.network import inputs
from realgap.worlds.worlds import thread_count

BATCH = 16  # pictures in an update
_AT_ONCE = 8  # pictures through the backbone
_UPDATES = 20  # in one compiled call
_DROPPED = 0.15  # of the backbone's features, so that no few of them are relied on

Source = Callable[[range], tuple[Array, Sequence[Answers]]]
"""From the numbers of pictures to those pictures and their answers."""


def lessons_from(source: Source, count: int, backbone: Backbone | None, doing: str) -> Lessons:
    """The first `count` pictures of a source, through the backbone on every core."""

    def made(first: int) -> Lessons:
        pictures, answers = source(range(first, min(first + _AT_ONCE, count)))
        return Lessons(
            inputs(backbone, pictures), Answers(*map(np.array, zip(*answers, strict=True)))
        )

    firsts, parts = range(0, count, _AT_ONCE), []
    with progress(doing, len(firsts), "batch") as advance:
        pool = ThreadPoolExecutor(thread_count() or None)
        try:
            for first, part in zip(firsts, pool.map(made, firsts), strict=True):
                if not first:  # filled as it comes, so that it is never held twice
                    whole = np.empty((count, *part.inputs.shape[1:]), np.uint8)
                whole[first : first + _AT_ONCE] = part.inputs
                parts.append(part._replace(inputs=whole[:0]))
                advance()
        finally:
            pool.shutdown(cancel_futures=True)
    return Lessons.joined(parts)._replace(inputs=whole)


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


def _shuffled(count: int, length: int, rng: np.random.Generator) -> Array:
    return np.concatenate([rng.permutation(count) for _ in range(-(-length // count))])
