"""A sharper estimate of a small chance, by importance sampling around known failures."""

import math

import numpy as np
import scipy

from realgap.arrays import Array
from realgap.evaluation.rates import Chance
from realgap.evaluation.splitting import JUMPS, Judge, Tried
from realgap.parameters.distributions import SCORE_95

_CENTRES = 40
_BROAD = (0.3, 2.5)  # the share drawn far and wide, to meet other kinds of failure; its deviation
_TELLING = 3.3  # standard errors, for a score's correlation with the danger
_OFF = 0.5  # a score's mean among the failures, past which it is steered too
_EFFECTIVE = 12  # failures after their weights, at the least; half as many in the last round
_WIDER = 1.25  # on the interval, since weights have a long tail


def weigh(
    judge: Judge, plain: Tried, failures: Tried, rough: Chance, generator: np.random.Generator
) -> tuple[Chance, int]:
    """The better estimate, and the episodes spent. It stays `rough` unless many failures share the
    weight and the two agree, since weights can look steady while they miss most failures."""
    count, telling = min(len(plain.keys), 2000), _telling(plain)
    scores, weights, spent = failures.scores, np.ones(len(failures.keys)), 0
    for size in (count // 2, count, 2 * count):
        pull = np.sqrt(weights) / np.sqrt(weights).sum()  # a few heavy ones must not take all
        # Some scores matter only far out, where plain episodes never were.
        bar = _OFF if spent else 2 * _OFF
        off = (
            n for n, values in scores.items() if abs(pull @ values) > bar and not n.endswith(JUMPS)
        )
        if not (names := list(dict.fromkeys([*telling, *off]))):
            break
        picked = generator.choice(len(pull), _CENTRES, p=pull)
        points, weights = _drawn(
            np.stack([scores[n][picked] for n in names], axis=1), size, generator
        )
        scores = {name: generator.standard_normal(size) for name in plain.scores}
        scores |= dict(zip(names, points.T, strict=True))
        weights *= judge(scores, generator.integers(2**64, size=size, dtype=np.uint64)) == np.inf
        spent += size
        if not weights.any():
            break
        value, effective = float(weights.mean()), weights.sum() ** 2 / np.square(weights).sum()
        if size >= count and effective > _EFFECTIVE * count / size and value > rough.low / 2:
            factor = math.exp(_WIDER * SCORE_95 * weights.std() / value / math.sqrt(size))
            return Chance(value, value / factor, value * factor), spent
    return rough, spent


def _telling(plain: Tried) -> list[str]:
    """The scores whose value or size goes with the danger."""
    ranks = np.searchsorted(np.sort(plain.danger), plain.danger)
    ranks = (ranks - ranks.mean()) / ranks.std()
    found = []
    for name, scores in plain.scores.items():
        ties = (np.mean(ranks * part) / part.std() for part in (scores, np.abs(scores)))
        if not name.endswith(JUMPS) and max(map(abs, ties)) * math.sqrt(len(ranks)) > _TELLING:
            found.append(name)
    return found


def _drawn(centres: Array, size: int, generator: np.random.Generator) -> tuple[Array, Array]:
    """Points around the centres, and how much likelier each is among plain episodes."""
    (share, wide), dimensions = _BROAD, centres.shape[1]
    points, broad = generator.standard_normal((size, dimensions)), generator.random(size) < share
    points = np.where(broad[:, None], wide * points, points + generator.choice(centres, size))
    square = np.square(points).sum(axis=1) / 2
    near = scipy.special.logsumexp(
        -np.square(points[:, None] - centres).sum(axis=2) / 2, axis=1, b=1 / len(centres)
    )
    far = -square / wide**2 - dimensions * math.log(wide)
    return points, np.exp(-square - np.logaddexp(near + math.log(1 - share), far + math.log(share)))
